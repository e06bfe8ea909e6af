package column

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock/internal/types"
)

// ColumnsOf returns the columns that hold the values of Arrow fields. All admit
// NULL, since Arrow does not hold an array to its field's word.
func ColumnsOf(schema *arrow.Schema) ([]types.Column, error) {
	columns := make([]types.Column, schema.NumFields())
	for i, field := range schema.Fields() {
		t, err := typeOf(field.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		switch declared := types.Declared(field); {
		case t.Kind == types.Varchar && declared.Kind.IsJSON():
			t = declared
		case declared.Kind.HasClock() && arrow.TypeEqual(declared.Arrow(), field.Type):
			t = declared
		}
		columns[i] = types.Column{Name: field.Name, Type: t}
	}
	return columns, nil
}

var plainKinds = map[arrow.Type]types.Kind{
	arrow.BOOL: types.Boolean,
	arrow.INT8: types.Int, arrow.INT16: types.Int, arrow.INT32: types.Int, arrow.INT64: types.Int,
	arrow.UINT8: types.Int, arrow.UINT16: types.Int, arrow.UINT32: types.Int,
	arrow.FLOAT16: types.Float, arrow.FLOAT32: types.Float, arrow.FLOAT64: types.Float,
	arrow.STRING: types.Varchar, arrow.LARGE_STRING: types.Varchar, arrow.STRING_VIEW: types.Varchar, arrow.NULL: types.Varchar,
	arrow.BINARY: types.Binary, arrow.LARGE_BINARY: types.Binary, arrow.BINARY_VIEW: types.Binary, arrow.FIXED_SIZE_BINARY: types.Binary,
	arrow.DATE32: types.Date, arrow.DATE64: types.Date, arrow.TIME32: types.Time,
}

func typeOf(t arrow.DataType) (types.Type, error) {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return typeOf(t.StorageType())
	case *arrow.DictionaryType:
		return typeOf(t.ValueType)
	case *arrow.RunEndEncodedType:
		return typeOf(t.Encoded())
	case *arrow.Uint64Type:
		return types.Type{Kind: types.Number, Precision: 20}, nil
	case arrow.DecimalType:
		return numberType(t)
	case *arrow.Time64Type:
		return timeType(types.Time, t.Unit), nil
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return timeType(types.TimestampNTZ, t.Unit), nil
		}
		return timeType(types.TimestampLTZ, t.Unit), nil
	case *arrow.StructType:
		return nestedType(types.Object, t.Fields()...)
	case *arrow.MapType:
		return nestedType(types.Object, t.Fields()...)
	case arrow.ListLikeType:
		return nestedType(types.Array, t.ElemField())
	}
	if kind, ok := plainKinds[t.ID()]; ok {
		return types.Of(kind), nil
	}
	return types.Type{}, fmt.Errorf("no column type holds the Arrow type %s; cast it to a number or a string", t)
}

func timeType(k types.Kind, unit arrow.TimeUnit) types.Type {
	if unit == arrow.Nanosecond {
		return types.Finest(k)
	}
	return types.Of(k)
}

func numberType(t arrow.DecimalType) (types.Type, error) {
	precision, scale := int(t.GetPrecision()), int(t.GetScale())
	number := types.Type{Kind: types.Number, Precision: max(precision, scale, precision-scale), Scale: max(scale, 0)}
	if precision < 1 || number.Precision > types.MaxPrecision || number.Scale > types.MaxScale {
		return number, fmt.Errorf("the Arrow type %s is beyond a NUMBER, which has up to %d digits, %d after the point; cast it to a string",
			t, types.MaxPrecision, types.MaxScale)
	}
	return number, nil
}

func nestedType(kind types.Kind, fields ...arrow.Field) (types.Type, error) {
	for _, field := range fields {
		if _, err := typeOf(field.Type); err != nil {
			return types.Type{}, err
		}
	}
	return types.Of(kind), nil
}
