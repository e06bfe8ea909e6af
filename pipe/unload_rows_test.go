package pipe_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func arrayOf(t *testing.T, of arrow.DataType, values string) arrow.Array {
	t.Helper()
	a, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader(values), array.WithUseNumber())
	laketest.Check(t, err)
	return a
}

// rawArray has values that Arrow's own JSON would round or refuse.
func rawArray(of arrow.DataType, length int, data []byte) arrow.Array {
	return array.MakeFromData(array.NewData(of, length, []*memory.Buffer{nil, memory.NewBufferBytes(data)}, nil, 0, 0))
}

func recordOf(values arrow.Array) arrow.Record {
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: values.DataType()}}, nil)
	return array.NewRecord(schema, []arrow.Array{values}, int64(values.Len()))
}

func TestUnloadOfArrowTypes(t *testing.T) {
	l := laketest.New(t, "unused INT")
	numbers, fixed, text := arrow.PrimitiveTypes, arrow.FixedWidthTypes, arrow.BinaryTypes
	nested := arrow.StructOf(arrow.Field{Name: "a", Type: arrow.ListOf(&arrow.Decimal128Type{Precision: 38, Scale: 1})},
		arrow.Field{Name: "t", Type: fixed.Timestamp_ns})
	f := format.CSV{Quote: format.None, FieldDelimiter: "|", RecordDelimiter: " ", NullIf: []string{"NULL"}, Compression: format.Uncompressed}
	// The first value of each is sliced off.
	for _, c := range []struct {
		values arrow.Array
		want   string
	}{
		{arrayOf(t, numbers.Int8, `[0,-128,null]`), "-128 NULL"},
		{arrayOf(t, numbers.Uint32, `[0,4294967295]`), "4294967295"},
		{arrayOf(t, numbers.Uint64, `[0,18446744073709551615]`), "18446744073709551615"},
		{arrayOf(t, numbers.Float32, `[0,0.1]`), "0.10000000149011612"},
		{rawArray(fixed.Float16, 3, []byte{0, 0, 1, 0x80, 0, 0x3e}), "-5.960464477539063e-08 1.5"},
		{rawArray(&arrow.Decimal128Type{Precision: 3, Scale: -2}, 2, arrow.GetBytes([]decimal128.Num{{}, decimal128.FromI64(-12)})), "-1200"},
		{arrayOf(t, &arrow.Decimal256Type{Precision: 30, Scale: 2}, `["0","-1.25"]`), "-1.25"},
		{arrayOf(t, fixed.Boolean, `[false,true]`), "true"},
		{arrayOf(t, text.LargeString, `["","é"]`), "é"},
		{arrayOf(t, text.StringView, `["","longer_than_twelve_bytes"]`), "longer_than_twelve_bytes"},
		{arrayOf(t, &arrow.FixedSizeBinaryType{ByteWidth: 2}, `[null,"AP8="]`), "00ff"},
		{arrayOf(t, &arrow.DictionaryType{IndexType: numbers.Int8, ValueType: text.String}, `["a","b",null,"a"]`), "b NULL a"},
		{arrayOf(t, arrow.RunEndEncodedOf(numbers.Int32, text.String), `["a","a","b",null]`), "a b NULL"},
		{arrayOf(t, arrow.Null, `[null,null]`), "NULL"},
		{arrayOf(t, fixed.Date64, `[0,-86400000]`), "1969-12-31"},
		{arrayOf(t, fixed.Time32ms, `[0,1500]`), "00:00:01.5"},
		{arrayOf(t, &arrow.TimestampType{Unit: arrow.Second}, `[0,253402300799]`), "9999-12-31T23:59:59"},
		{arrayOf(t, fixed.Timestamp_ns, `[0,-1000,-1]`), "1969-12-31T23:59:59.999999Z 1969-12-31T23:59:59.999999999Z"},
		{arrayOf(t, nested, `[null,{"a":["1234567890123456789012345.6",null],"t":1},null]`),
			`{"a":[1234567890123456789012345.6,null],"t":"1970-01-01T00:00:00.000000001Z"} NULL`},
		{arrayOf(t, arrow.MapOf(numbers.Int8, numbers.Float32), `[[],[{"key":1,"value":0.1}],[]]`), `{"1":0.1} {}`},
		{arrayOf(t, arrow.ListOf(fixed.Date64), `[[],[0,1000]]`), `["1970-01-01","1970-01-01T00:00:01"]`},
		{arrayOf(t, arrow.FixedSizeListOf(1, numbers.Int16), `[[0],[1]]`), `[1]`},
	} {
		record := recordOf(c.values).NewSlice(1, int64(c.values.Len()))
		laketest.Equal(t, unloadedText(t, l, pipe.Unload{Rows: readerOf(t, record), Format: f}), c.want+" ")
	}

	l = laketest.New(t, "unused INT")
	invalid := array.NewStringBuilder(memory.DefaultAllocator)
	invalid.Append("\xff")
	for says, values := range map[string]arrow.Array{
		"Arrow type duration[s]":      arrayOf(t, arrow.ListOf(fixed.Duration_s), `[]`),
		"beyond a NUMBER":             arrayOf(t, &arrow.Decimal256Type{Precision: 39}, `[]`),
		"more digits than":            rawArray(&arrow.Decimal128Type{Precision: 2}, 1, arrow.GetBytes([]decimal128.Num{decimal128.FromI64(100)})),
		`row 2: column "v": the date`: arrayOf(t, fixed.Date64, `[0,1000]`),
		"has a time of day":           arrayOf(t, fixed.Date64, `[1000]`),
		"not within a day":            arrayOf(t, fixed.Time32s, `[86400]`),
		"check its unit":              arrayOf(t, fixed.Timestamp_s, `[1700000000000000000]`),
		"outside the years 1 to 9999": arrayOf(t, fixed.Date32, `[3000000]`),
		"not valid UTF-8":             invalid.NewArray(),
		"is repeated":                 arrayOf(t, arrow.MapOf(text.String, numbers.Int8), `[[{"key":"a","value":1},{"key":"a","value":2}]]`),
	} {
		laketest.Says(t, laketest.Err(tryUnload(t, l, pipe.Unload{Rows: readerOf(t, recordOf(values))})), says)
	}
	laketest.Equal(t, stagedPaths(t, l.In), "")
}
