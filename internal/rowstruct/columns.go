package rowstruct

import (
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"

	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/types"
)

// Columns derives a column from each of T's fields, such that a row which is appended reads back the same.
func Columns[T any]() ([]types.Column, error) {
	fields, err := new(rowjson.Encoder).Fields(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	columns := make([]types.Column, len(fields))
	for i, f := range fields {
		t, err := typeOfField(f)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		columns[i] = types.Column{Name: f.ColumnName(), Type: t}
	}
	return columns, types.CheckColumns(columns)
}

func typeOfField(f rowjson.Field) (types.Type, error) {
	if f.SQLType != "" {
		return types.Parse(f.SQLType)
	}
	t := typeOf(f.Type)
	if t.Kind == 0 {
		return t, fmt.Errorf(`%s implies no column type; state one in a tag, as in penstock:",type=NUMBER(10,2)"`, f.Type)
	}
	return t, nil
}

// typeOf goes by how rowjson writes a type. It returns the zero Type where that does not settle the column's.
func typeOf(t reflect.Type) types.Type {
	switch {
	case t.Kind() == reflect.Pointer:
		return typeOf(t.Elem())
	case rowjson.IsSQLNull(t):
		return typeOfNullable(t.Field(0).Type)
	case isTime(t) && rowjson.IsPlain(t):
		return types.Finest(types.TimestampTZ)
	case t == bigIntType:
		return types.Of(types.Number)
	case t == numberType, t == reflect.TypeFor[big.Rat]():
		return types.Type{} // nothing tells the scale
	case rowjson.IsPlain(t):
		return typeOfPlain(t)
	}
	isText, isJSON := implements[encoding.TextMarshaler](t), implements[json.Marshaler](t)
	switch {
	case isText && !isJSON:
		return types.Of(types.Varchar)
	case isJSON && !implements[driver.Valuer](t):
		return types.Of(types.Variant)
	default:
		return types.Type{} // it has an SQL type in mind, as a decimal does, and does not say which
	}
}

// typeOfNullable refuses nested values, which sql.Null cannot write.
func typeOfNullable(value reflect.Type) types.Type {
	if t := typeOf(value); t.Kind != types.Variant {
		return t
	}
	return types.Type{}
}

func typeOfPlain(t reflect.Type) types.Type {
	const uint64Digits = 20
	switch kind, zero := t.Kind(), reflect.Zero(t); {
	case kind == reflect.Bool:
		return types.Of(types.Boolean)
	case kind == reflect.Uint || kind == reflect.Uint64 || kind == reflect.Uintptr:
		return types.Type{Kind: types.Number, Precision: uint64Digits}
	case zero.CanInt() || zero.CanUint():
		return types.Of(types.Int)
	case zero.CanFloat():
		return types.Of(types.Float)
	case kind == reflect.String:
		return types.Of(types.Varchar)
	case isBytes(t):
		return types.Of(types.Binary)
	case isNested(t), kind == reflect.Interface && t.NumMethod() == 0:
		return types.Of(types.Variant)
	default:
		return types.Type{}
	}
}
