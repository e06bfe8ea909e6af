package pipe_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var everyType = []format.Type{
	"INT", "NUMBER(9,2)", "NUMBER(18,18)", "NUMBER(38,0)", "NUMBER(38,37)", "FLOAT", "BOOLEAN", "VARCHAR", "BINARY",
	"DATE", "TIME", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ", "VARIANT", "OBJECT", "ARRAY",
}

// awkward draws values and options that are hard to spell.
type awkward struct{ *rand.Rand }

func oneOf[T any](a awkward, choices ...T) T { return choices[a.IntN(len(choices))] }

func (a awkward) oneIn(n int) bool { return a.IntN(n) == 0 }

func (a awkward) text() string {
	var text string
	for range oneOf(a, 0, 1, 1, 1, 2, 2, 3, 5) {
		text += oneOf(a, "a", "b", "ab", "N", `\N`, "NULL", " ", "\t", ",", ";", "|", "||", `"`, "'", `\`, "^", "\r", "\n", "\r\n",
			"\ufeff", "¢", "£", "語", "\x00", "\x1a", "=", "-", "0", "'=", "@", "+", "\u00a0", "\ufffd", "😀", "#", "{", "[", "<", ".",
			"null", "true", "NaN", "1e1", "c0", "sep=", "x^", "PK\x03\x04", "PAR1", "Obj\x01")
	}
	return text
}

// name differs for each i, and has no NUL, which no name may.
func (a awkward) name(i int) string {
	name := oneOf(a, fmt.Sprint("c", i), fmt.Sprint(a.text(), "c", i), fmt.Sprint(a.text(), i+1, a.text()))
	return strings.ReplaceAll(name, "\x00", "")
}

func (a awkward) document(kind types.Kind) string {
	text, _ := json.Marshal(a.text())
	value := oneOf(a, string(text), string(text), "null", "-0", "1e400", "12345678901234567890.10", "true", "[]", "{}", `{"a":null}`,
		`{"a":1,"A":2}`, `{"c0":[{"b":1}]}`, `"\ud800"`)
	if kind == types.Variant {
		kind = oneOf(a, types.Variant, types.Variant, types.Object, types.Array)
	}
	switch kind {
	case types.Object:
		return fmt.Sprintf(`{%s:%s}`, text, value)
	case types.Array:
		return fmt.Sprintf(`[%s,null]`, value)
	}
	return value
}

func (a awkward) micros() int64 {
	first, end := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro(), time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	return oneOf(a, first, end-1, 0, -1, first+a.Int64N(end-first), a.Int64N(2e9)*1e6)
}

func (a awkward) appendValue(to array.Builder, t types.Type) {
	switch to := to.(type) {
	case *array.Int64Builder:
		to.Append(oneOf(a, 0, -1, 1, math.MinInt64, math.MaxInt64, a.Int64()))
	case *array.Decimal128Builder:
		n := decimal128.GetScaleMultiplier(oneOf(a, t.Precision, a.IntN(t.Precision))).Sub(decimal128.FromI64(1))
		to.Append(oneOf(a, n, n.Negate(), decimal128.GetScaleMultiplier(a.IntN(t.Precision))))
	case *array.Float64Builder:
		to.Append(oneOf(a, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 5e-324, math.MaxFloat64, 1.234, 1e21,
			math.Float64frombits(a.Uint64()), a.NormFloat64()))
	case *array.BooleanBuilder:
		to.Append(a.oneIn(2))
	case *array.BinaryBuilder:
		to.AppendString(a.text() + oneOf(a, "", "", "", "\xfb\xff"))
	case *array.Date32Builder:
		to.Append(arrow.Date32(time.UnixMicro(a.micros()).Truncate(laketest.Day).Unix() / 86400))
	case *array.Time64Builder:
		to.Append(arrow.Time64(oneOf(a, 0, 86400e6-1, 43200e6, a.Int64N(86400e6))))
	case *array.TimestampBuilder:
		to.Append(arrow.Timestamp(a.micros()))
	case *array.StringBuilder:
		if t.Kind.IsJSON() {
			to.Append(a.document(t.Kind))
		} else {
			to.Append(a.text())
		}
	}
}

func (a awkward) record(t *testing.T, kinds []format.Type, rows int) (arrow.Record, []table.Column) {
	declared, columns := make([]table.Column, len(kinds)), make([]types.Column, len(kinds))
	for i, kind := range kinds {
		parsed, err := types.Parse(string(kind))
		laketest.Check(t, err)
		name := a.name(i)
		declared[i], columns[i] = table.Column{Name: name, Type: kind}, types.Column{Name: name, Type: parsed}
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, types.Schema(columns))
	likeHeader := a.IntN(10 * rows) // the row, if any, whose texts are their columns' names
	for i, c := range columns {
		for row := range rows {
			switch {
			case row == likeHeader && c.Type.Kind == types.Varchar:
				builder.Field(i).(*array.StringBuilder).Append(c.Name)
			case a.oneIn(5):
				builder.Field(i).AppendNull()
			default:
				a.appendValue(builder.Field(i), c.Type)
			}
		}
	}
	return builder.NewRecord(), declared
}

// table draws a few rows of one column or many.
func (a awkward) table(t *testing.T) (arrow.Record, []table.Column) {
	kinds := make([]format.Type, oneOf(a, 1, 1, 1, 2, 2, 3, 8))
	for i := range kinds {
		kinds[i] = oneOf(a, "VARCHAR", oneOf(a, everyType...))
	}
	return a.record(t, kinds, 1+a.IntN(3))
}

func (a awkward) nullIf() []string {
	return oneOf(a, nil, nil, []string{`\N`}, []string{""}, []string{"", "NULL"}, []string{a.text(), a.text()})
}

func (a awkward) models() (date, clock, timestamp string) {
	return oneOf(a, "", "", "DD.MM.YYYY", "DY, D MMMM YYYY", "YYYYMMDD", "MM/DD/YY", "YYYYMOD"),
		oneOf(a, "", "", "H12:MI:SS.FF6 AM", "HH24MISSFF", "HH24:MI"),
		oneOf(a, "", "", `DD-MON-UUUU"T"HH24:MI:SS.FF TZH:TZM`, "YYYY/MM/DD HH12 P ME S.FF6", "YYYY-MM-DD HH24:MI:SS.FF3")
}

func (a awkward) csv() format.Format {
	f := format.CSV{
		FieldDelimiter:  oneOf(a, "", "", "\t", "|", "||", "¢", " ", ".", "aba", ";\r", format.None),
		RecordDelimiter: oneOf(a, "", "", "", "\r\n", "\r", ";;", "b\n", "£"),
		Quote:           oneOf(a, "", "", "'", format.None, format.None),
		Escape:          oneOf(a, "", `\`, "^", `"`), EscapeUnquoted: oneOf(a, "", `\`, `\`, "^"),
		Header: a.oneIn(3), UniqueNames: a.oneIn(4), SkipBlankLines: a.oneIn(3), SkipEmptyRows: a.oneIn(4), SingleLine: a.oneIn(5),
		Ragged: a.oneIn(4), TrimSpace: a.oneIn(3), KeepEmpty: a.oneIn(3), NullIf: a.nullIf(), KeepBOM: a.oneIn(3),
		BinaryFormat: oneOf(a, "", format.Base64, format.UTF8), Compression: a.compression(), ReplaceInvalid: a.oneIn(4),
		Encoding: a.encoding(), SkipLines: a.rarely(1), SkipTrailer: a.rarely(1),
		DateOrder: a.dateOrder(), Numbers: oneOf(a, "", format.DecimalPoint, format.DecimalComma),
	}
	f.UniqueNames, f.KeepFormulas = f.UniqueNames && f.Header, a.oneIn(8)
	if a.oneIn(30) {
		*oneOf(a, &f.Backslashes, &f.RowNames, &f.SkipRepeatedHeaders, &f.SkipTrailingEmptyRows) = true
	}
	f.DateFormat, f.TimeFormat, f.TimestampFormat = a.models()
	return f
}

func (a awkward) json() format.Format {
	f := format.JSON{
		StripOuterArray: a.oneIn(3), SingleLine: a.oneIn(2), StripNulls: a.oneIn(5), AllowDuplicate: a.oneIn(2), EnableOctal: a.oneIn(2),
		TrimSpace: a.oneIn(3), NullIf: a.nullIf(), BinaryFormat: oneOf(a, "", format.Base64, format.UTF8), Compression: a.compression(),
		DateOrder: a.dateOrder(), Encoding: a.encoding(), ReplaceInvalid: a.oneIn(4), KeepBOM: a.oneIn(4), AllowNaN: a.oneIn(3),
	}
	if a.oneIn(30) {
		f.RecordsKey = "c0"
	}
	f.DateFormat, f.TimeFormat, f.TimestampFormat = a.models()
	return f
}

func (a awkward) parquet() format.Format {
	f := format.Parquet{TrimSpace: a.oneIn(12), BinaryAsText: a.oneIn(12), ReplaceInvalid: a.oneIn(4), DateOrder: a.dateOrder()}
	if a.oneIn(6) {
		f.NullIf = a.nullIf()
	}
	f.DateFormat, f.TimeFormat, f.TimestampFormat = a.models()
	return f
}

func (a awkward) format() format.Format { return oneOf(a, a.csv, a.csv, a.csv, a.json, a.parquet)() }

func (a awkward) compression() format.Compression {
	if a.oneIn(4) {
		return oneOf(a, "", "", format.Gzip, format.Zstd, format.Brotli, format.Deflate, format.RawDeflate)
	}
	return format.Uncompressed
}

func (a awkward) dateOrder() format.DateOrder {
	return oneOf(a, "", format.DayFirst, format.MonthFirst, format.EitherOrder)
}

func (a awkward) encoding() string {
	if a.oneIn(20) {
		return oneOf(a, "UTF8", "WINDOWS1252", "UTF16")
	}
	return ""
}

func (a awkward) rarely(n int) int {
	if a.oneIn(30) {
		return n
	}
	return 0
}

func readerOf(t *testing.T, records ...arrow.Record) array.RecordReader {
	t.Helper()
	reader, err := array.NewRecordReader(records[0].Schema(), records)
	laketest.Check(t, err)
	return reader
}

// exactly renders rows so that no two values look alike.
func exactly(t *testing.T, reader array.RecordReader) []string {
	t.Helper()
	rows, err := exactlyUntilError(reader)
	laketest.Check(t, err)
	return rows
}

func exactlyUntilError(reader array.RecordReader) (rows []string, err error) {
	defer reader.Release()
	for reader.Next() {
		for i := range int(reader.Record().NumRows()) {
			var row string
			for _, values := range reader.Record().Columns() {
				if decimals, ok := values.(*array.Decimal128); values.IsNull(i) {
					row += " NULL"
				} else if ok {
					row += " " + decimals.Value(i).BigInt().String()
				} else {
					row += fmt.Sprintf(" %q", values.ValueStr(i))
				}
			}
			rows = append(rows, row)
		}
	}
	return rows, reader.Err()
}

func TestEveryTypeLoadsBackEqual(t *testing.T) {
	a := awkward{rand.New(rand.NewPCG(1, 2))}
	for name, u := range map[string]pipe.Unload{
		"csv":     {},
		"header":  {Format: &format.CSV{Header: true, TrimSpace: true, Compression: format.Brotli}},
		"escapes": {Format: format.CSV{Escape: `\`, EscapeUnquoted: `\`, NullIf: []string{`\N`}, KeepEmpty: true, Compression: format.Deflate}},
		"long":    {Format: format.CSV{FieldDelimiter: "||", RecordDelimiter: "¢¢", Quote: "'", Compression: format.RawDeflate}},
		"json":    {Format: format.JSON{Compression: format.Zstd}},
		"snappy":  {Format: format.Parquet{}},
		"zstd":    {Format: format.Parquet{}, ParquetCompression: format.Zstd},
		"none":    {Format: format.Parquet{}, ParquetCompression: format.Uncompressed},
	} {
		record, columns := a.record(t, everyType, 300)
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "unused INT")
			want := exactly(t, readerOf(t, record))
			u.Rows, u.Into, u.MaxFileSize = readerOf(t, record), "in", 20_000
			// The second round unloads the table that the first one loaded.
			for _, into := range []string{"first", "second"} {
				u.Prefix = into + "/"
				laketest.Check(t, laketest.Err(l.Unload(t.Context(), u)))
				loaded, err := l.CreateTable(t.Context(), into, columns)
				laketest.Check(t, err)
				result, err := l.Copy(t.Context(), pipe.Copy{Into: into, From: "in", Prefix: u.Prefix, Format: u.Format})
				laketest.Check(t, err)
				laketest.Equal(t, fmt.Sprint(result.Files[0].Warnings), "[]")
				scan, err := loaded.Scan(t.Context())
				laketest.Check(t, err)
				sameRows(t, exactly(t, scan), want)
				u.Rows, u.From = nil, into
			}
		})
	}
}

func sameRows(t *testing.T, got, want []string) {
	t.Helper()
	laketest.Equal(t, len(got), len(want))
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d:\n got%s\nwant%s", i+1, got[i], want[i])
		}
	}
}
