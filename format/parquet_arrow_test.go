package format_test

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format"
)

func arrowMessage(t testing.TB, field arrow.Field) string {
	t.Helper()
	var message bytes.Buffer
	if err := ipc.NewWriter(&message, ipc.WithSchema(arrow.NewSchema([]arrow.Field{field}, nil))).Close(); err != nil {
		t.Fatal(err)
	}
	return message.String()
}

func (f parquetFile) withArrowSchema(message string) parquetFile {
	return f.edited(func(m *pq.FileMetaData) {
		m.KeyValueMetadata = []pq.KeyValue{{Key: "ARROW:schema", Value: base64.StdEncoding.EncodeToString([]byte(message))}}
	})
}

func arrowExtension(storage arrow.DataType, name, metadata string) arrow.Field {
	keys := []string{"ARROW:extension:name", "ARROW:extension:metadata"}
	return arrow.Field{Name: "x", Type: storage, Metadata: arrow.NewMetadata(keys, []string{name, metadata})}
}

func pandasPeriod(frequency string) arrow.Field {
	return arrowExtension(arrow.PrimitiveTypes.Int64, "pandas.period", `{"freq": "`+frequency+`"}`)
}

func parquetOfLongs(values ...int64) parquetFile {
	return parquetColumn(parquetRequired(pq.Int64), parquetData(len(values), parquetPlain(values...)))
}

func parquetOfInts(values ...int32) parquetFile {
	return parquetColumn(parquetRequired(pq.Int32), parquetData(len(values), parquetPlain(values...)))
}

func TestParquetTypesOfTheArrowSchema(t *testing.T) {
	as := func(field arrow.Field, file parquetFile) parquetFile {
		return file.withArrowSchema(arrowMessage(t, field))
	}
	x := func(kind arrow.DataType) arrow.Field { return arrow.Field{Name: "x", Type: kind} }
	fixed := arrow.FixedWidthTypes
	list := parquetColumn(parquetLeaf(pq.Repeated, "x", pq.Int64), parquetData(1, parquetLevels("0"), parquetLevels("1"), parquetPlain[int64](1)))
	id := parquetColumn(parquetRequired(pq.FixedLenByteArray).sized(16), parquetData(1, make([]byte, 16)))
	document := parquetColumn(parquetRequired(pq.ByteArray).converted(deprecated.UTF8), parquetData(1, parquetSized("[1]")))
	annotated := parquetColumn(parquetRequired(pq.Int64).converted(deprecated.TimestampMillis), parquetData(1, parquetPlain[int64](1000)))
	runParquetCases(t, []parquetCase{
		{"seconds", as(x(fixed.Duration_s), parquetOfLongs(90, -1<<63)), "90.000000000 -9223372036854775808.000000000", ""},
		{"milliseconds", as(x(fixed.Duration_ms), parquetOfLongs(-1500)), "-1.500000000", ""},
		{"nanoseconds", as(x(fixed.Duration_ns), parquetOfLongs(1<<63-1)), "9223372036.854775807", ""},
		{"in a list", as(x(arrow.ListOf(fixed.Duration_us)), list), "[0.000001000]", ""},
		{"an instant", as(x(fixed.Timestamp_s), parquetOfLongs(60, 1<<62)), `"1970-01-01T00:01:00Z" !2`, "out of the range"},
		{"a wall clock", as(x(&arrow.TimestampType{Unit: arrow.Second}), parquetOfLongs(60)), `"1970-01-01T00:01:00"`, ""},
		{"a time", as(x(fixed.Time32s), parquetOfInts(61, 86400)), `"00:01:01" !2`, "is 24:00:00"},
		{"a date", as(x(fixed.Date64), parquetOfLongs(-86400e3, 1)), `"1969-12-31" !2`, "has a time of day"},
		{"a boolean", as(arrowExtension(arrow.PrimitiveTypes.Int8, "arrow.bool8", ""), parquetOfInts(0, 2)), "false true", ""},
		{"a UUID", as(arrowExtension(&arrow.FixedSizeBinaryType{ByteWidth: 16}, "arrow.uuid", ""), id), `"00000000-0000-0000-0000-000000000000"`, ""},
		{"JSON", as(arrowExtension(arrow.BinaryTypes.String, "arrow.json", ""), document), "[1]", ""},
		{"days", as(pandasPeriod("D"), parquetOfLongs(1)), `"1970-01-02"`, ""},
		{"months", as(pandasPeriod("M"), parquetOfLongs(660, -1)), `"2025-01" "1969-12"`, ""},
		{"quarters", as(pandasPeriod("Q-DEC"), parquetOfLongs(221)), `"2025Q2"`, ""},
		{"years", as(pandasPeriod("Y-DEC"), parquetOfLongs(55)), `"2025"`, ""},
		{"Parquet's own type wins", as(x(fixed.Timestamp_s), annotated), `"1970-01-01T00:00:01Z"`, ""},
		{"the schema of another file", as(arrow.Field{Name: "y", Type: fixed.Duration_s}, parquetOfLongs(90)), "90", ""},
	})
	parquetFails(t, as(pandasPeriod("W-SUN"), parquetOfLongs(1)).input(t), `a pandas period of the frequency "W-SUN"`)
	cut := arrowMessage(t, x(fixed.Duration_s))[:60]
	parquetFails(t, parquetOfLongs(1).withArrowSchema(cut).input(t), "the Arrow schema in its footer")
}

func TestParquetOfTwoWritersFitsOneColumn(t *testing.T) {
	wait := func(unit arrow.DataType, n int64) parquetFile {
		return parquetOfLongs(n).withArrowSchema(arrowMessage(t, arrow.Field{Name: "x", Type: unit}))
	}
	city := func(field parquetField) parquetFile {
		return parquetColumn(field, parquetData(1, parquetSized("Oslo")))
	}
	plain := parquetRequired(pq.ByteArray)
	for want, files := range map[string][]parquetFile{
		"[90]":   {wait(arrow.FixedWidthTypes.Duration_s, 90), wait(arrow.FixedWidthTypes.Duration_ns, 90e9)},
		"[Oslo]": {city(plain), city(plain.converted(deprecated.UTF8)), city(plain)},
	} {
		var merged format.Schema
		for _, file := range files {
			schema, err := format.Infer(t.Context(), strings.NewReader(file.input(t).text), format.Parquet{}, nil)
			if err != nil {
				t.Fatal(err)
			}
			merged.Merge(schema)
		}
		for _, file := range files {
			in := file.input(t)
			in.columns, in.options.Match = merged.Columns(), merged.Match()
			if got := in.readEveryWay(t); got.String() != want {
				t.Errorf("as %v: got %s, want %s", in.columns, got, want)
			}
		}
	}
}

func FuzzParquetArrowSchema(f *testing.F) {
	fixed := arrow.FixedWidthTypes
	f.Add(arrowMessage(f, pandasPeriod("M")), int64(660))
	for _, kind := range []arrow.DataType{fixed.Duration_ms, fixed.Timestamp_s, fixed.Date64, fixed.Time64ns, arrow.ListOf(fixed.Duration_s)} {
		f.Add(arrowMessage(f, arrow.Field{Name: "x", Type: kind}), int64(86400e3))
	}
	f.Fuzz(func(t *testing.T, message string, value int64) {
		checkBinary(t, format.Parquet{}, parquetOfLongs(value).withArrowSchema(message).input(t).text)
	})
}
