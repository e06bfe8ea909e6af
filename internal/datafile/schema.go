package datafile

import (
	"math"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

const maxInt32Precision = 9

// field is a column with the form that its values take in a file.
type field struct {
	types.Column
	layout   column.Layout
	physical format.Type
	width    int // bytes of a plain value, or of the length before it
	asJSON   bool
	// needsSidecar writes a sidecar even of zeros, since only that shows an exported type to keep offsets.
	needsSidecar bool
}

func fieldsOf(columns []types.Column) []field {
	fields := make([]field, len(columns))
	for i, c := range columns {
		fields[i] = fieldOf(c)
	}
	return fields
}

func fieldOf(c types.Column) field {
	f := field{Column: c, layout: column.LayoutOf(c.Type)}
	f.physical, f.width = physicalType(c.Type)
	return f
}

func physicalType(t types.Type) (physical format.Type, width int) {
	switch layout := column.LayoutOf(t); {
	case layout == column.Bools:
		return format.Boolean, 1
	case layout == column.Floats:
		return format.Double, 8
	case layout == column.Bytes:
		return format.ByteArray, 4
	case layout == column.Decimals:
		bits := float64(t.Precision)*math.Log2(10) + 1
		return format.FixedLenByteArray, int(math.Ceil(bits / 8))
	case layout == column.Int32s, t.Kind == types.Number && t.Precision <= maxInt32Precision:
		return format.Int32, 4
	default:
		return format.Int64, 8
	}
}

// isText reports whether the encoder sees the values as bytes, not as words.
func (f *field) isText() bool {
	return f.physical == format.ByteArray || f.physical == format.FixedLenByteArray
}

func schemaOf(fields []field) []format.SchemaElement {
	schema := make([]format.SchemaElement, 1, 1+len(fields))
	schema[0] = format.SchemaElement{Name: "table", NumChildren: thrift.New(int32(len(fields)))}
	for i := range fields {
		schema = append(schema, fields[i].element())
	}
	return schema
}

func (f *field) element() format.SchemaElement {
	e := format.SchemaElement{
		Name:           f.Name,
		FieldID:        int32(f.ID),
		Type:           thrift.New(f.physical),
		RepetitionType: thrift.New(format.Optional),
	}
	if f.NotNull {
		e.RepetitionType = thrift.New(format.Required)
	}
	if f.physical == format.FixedLenByteArray {
		e.TypeLength = thrift.New(int32(f.width))
	}
	annotate := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
	}
	micros := format.TimeUnit{Value: &format.MicroSeconds{}}
	switch kind := f.Type.Kind; {
	case kind == types.Number:
		e.Precision, e.Scale = thrift.New(int32(f.Type.Precision)), thrift.New(int32(f.Type.Scale))
		annotate(&format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}, deprecated.Decimal)
	case f.asJSON:
		annotate(&format.JsonType{}, deprecated.Json)
	case kind == types.Varchar, kind.IsJSON():
		// Iceberg has no JSON type, and its strings are annotated as STRING.
		annotate(&format.StringType{}, deprecated.UTF8)
	case kind == types.Date:
		annotate(&format.DateType{}, deprecated.Date)
	case kind == types.Time:
		annotate(&format.TimeType{Unit: micros}, deprecated.TimeMicros)
	case kind.IsTimestamp():
		annotate(&format.TimestampType{Unit: micros, IsAdjustedToUTC: kind.IsZoned()}, deprecated.TimestampMicros)
	}
	return e
}
