package format_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
)

const avroSync = "0123456789abcdef"

// avroData encodes each int as a long and each string with its length. Bytes go as they are.
func avroData(values ...any) (data []byte) {
	for _, value := range values {
		switch value := value.(type) {
		case int:
			data = binary.AppendVarint(data, int64(value))
		case string:
			data = append(binary.AppendVarint(data, int64(len(value))), value...)
		case []byte:
			data = append(data, value...)
		}
	}
	return data
}

// avroHeader takes metadata as keys and values in turn.
func avroHeader(schema string, metadata ...any) string {
	return "Obj\x01" + string(avroData(1+len(metadata)/2, "avro.schema", schema, avroData(metadata...), 0)) + avroSync
}

func avroBlock(rows int, values ...any) string {
	return string(avroData(rows, string(avroData(values...)))) + avroSync
}

// avroRecord has fields of those types, named a, b and so on.
func avroRecord(types ...string) string {
	for i := range types {
		types[i] = fmt.Sprintf(`{"name":"%c","type":%s}`, 'a'+i, types[i])
	}
	return `{"type":"record","name":"R","fields":[` + strings.Join(types, ",") + "]}"
}

func avroLogical(base, name, more string) string {
	return fmt.Sprintf(`{"type":%q,"logicalType":%q%s}`, base, name, more)
}

const avroList = `{"type":"record","name":"L","fields":[{"name":"n","type":"int"},{"name":"next","type":["null","L"]}]}`

func TestAvroTypes(t *testing.T) {
	one := func(name, schema, column string, rows int, want string, values ...any) example {
		return example{name, format.Avro{}, "a " + column + ", z int", avroHeader(avroRecord(schema)) + avroBlock(rows, values...),
			strings.NewReplacer("«", "[", "»", "|"+null+"]", "✗", "@0:0/a").Replace(want)}
	}
	const longs = `{"type":"array","items":"long"}`
	runExamples(t, []example{
		one("null first", `["null","int"]`, "int", 2, "«∅» «5»", 0, 1, 5),
		one("null last", `["int","null"]`, "int!", 2, "«5» 100072✗", 0, 5, 1),
		one("one branch", `["int"]`, "int", 1, "«5»", 0, 5),
		one("union", `["null","int","string",`+longs+`]`, "variant", 4, `«∅» «5» «"x"» «[1]»`, 0, 1, 5, 2, "x", 3, 1, 1, 0),
		one("union to a number", `["int","string"]`, "int", 3, "«5» «6» 100038✗", 0, 5, 1, "6", 1, "x"),
		one("enum", `{"type":"enum","name":"E","symbols":["A","B"]}`, "text", 2, "«B» «A»", 1, 0),
		one("runs of items", longs, "array", 2, "«[1,2,3]» «[]»", -2, 2, 1, 2, 1, 3, 0, 0),
		one("runs of entries", `{"type":"map","values":"int"}`, "object", 1, `«{"k":1,"":2}»`, -1, 3, "k", 1, 1, "", 2, 0),
		one("recursive", avroList, "object", 1, `«{"n":1,"next":{"n":2,"next":null}}»`, 1, 1, 2, 0),
		one("invalid UTF-8", `"string"`, "text", 2, "«x» 100144✗", "\xff", "x"),
		one("invalid default", `"double","default":NaN`, "float", 1, "«0»", make([]byte, 8)),

		one("decimal", avroLogical("bytes", "decimal", `,"precision":3,"scale":2`), "number(5,2)", 5, "«-0.01» «9.99» «0.01» 100039✗ 100039✗",
			"\xff", "\x03\xe7", "\x03\xe8", strings.Repeat("\x00", 30)+"\x01", "\x01"+strings.Repeat("\x00", 16)),
		one("wide decimal", avroLogical("bytes", "decimal", `,"precision":50,"scale":1`), "text", 1,
			"«-4355614296588012332331194975126633106636.8»", "\x80"+strings.Repeat("\x00", 16)),
		one("scale over precision", avroLogical("bytes", "decimal", `,"precision":1,"scale":2`), "variant", 1, `«"01"»`, "\x01"),
		one("precision over size", avroLogical("fixed", "decimal", `,"name":"F","size":1,"precision":3`), "variant", 1, `«"01"»`, []byte{1}),
		one("big-decimal", avroLogical("bytes", "big-decimal", ""), "variant", 4, "«-0.01» «5e3» «1e-2000000000» 100038✗",
			string(avroData("\xff", 2)), string(avroData("\x05", -3)), string(avroData("\x01", 2_000_000_000)), "\x7e"),
		one("uuid", avroLogical("fixed", "uuid", `,"name":"U","size":16`), "text", 1, "«30313233-3435-3637-3839-616263646566»", []byte(avroSync)),
		one("duration", avroLogical("fixed", "duration", `,"name":"D","size":12`), "object", 1,
			`«{"months":1,"days":2,"milliseconds":4294967295}»`, []byte{1, 0, 0, 0, 2, 0, 0, 0, 255, 255, 255, 255}),
		one("date", avroLogical("int", "date", ""), "date", 2, "«1969-12-31» 100040✗", -1, 1<<31),
		one("time", avroLogical("int", "time-millis", ""), "time", 3, "«00:00:01.5» 100108✗ 100108✗", 1500, -1, 86_400_000),
		one("millis", avroLogical("long", "timestamp-millis", ""), "text", 2, "«1969-12-31T23:59:59.999Z» 100035✗", -1, math.MaxInt64),
		one("nanos", avroLogical("long", "timestamp-nanos", ""), "text", 1, "«1969-12-31T23:59:59.999999999Z»", -1),
		one("local nanos", avroLogical("long", "local-timestamp-nanos", ""), "text", 1, "«1970-01-01T00:00:00.000001001»", 1001),
		one("range within an array", `{"type":"array","items":`+avroLogical("int", "time-millis", "")+"}", "array", 2, "«[]» 100108✗", 1, -1, 0, 0),
		one("range within a recursive value", strings.Replace(avroList, `"int"`, avroLogical("int", "time-millis", ""), 1), "object", 2,
			`«{"n":"00:00:00","next":null}» 100108✗`, 0, 1, -1, 1, 0, 0, 0, 0),
		one("misplaced logical type", avroLogical("int", "timestamp-millis", ""), "text", 1, "«5»", 5),
		one("unknown logical type", avroLogical("string", "colour", ""), "text", 1, "«red»", "red"),
	})
}

func TestAvroFiles(t *testing.T) {
	var wrapped bytes.Buffer
	w := gzip.NewWriter(&wrapped)
	fmt.Fprint(w, avroHeader(`"long"`), avroBlock(1, 7))
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	named := avroRecord(`{"type":"fixed","name":"x.F","size":1}`, `{"type":"fixed","name":"F","size":2}`,
		`{"type":"record","name":"S","namespace":"x","fields":[{"name":"f","type":"F"}]}`, `"F"`, `{"type":"x.F"}`)
	skipped := avroRecord(`{"type":"map","values":["null","string","float"]}`, avroList, `{"type":"array","items":"null"}`, `"int"`)
	texts := avroHeader(avroRecord(`"string"`, `"string"`)) + avroBlock(2, " x\xff ", "31.01.2026", "-", "-")
	runExamples(t, []example{
		{"no blocks", format.Avro{}, "v variant", avroHeader(`"int"`), ""},
		{"empty blocks", format.Avro{}, "value int", avroHeader(`"int"`) + avroBlock(0) + avroBlock(1, 7) + avroBlock(0), "[7]"},
		{"no record", format.Avro{}, "v variant", avroHeader(`{"type":"array","items":"int"}`) + avroBlock(1, 1, 7, 0), "[[7]]"},
		{"no fields", format.Avro{}, "v variant", avroHeader(avroRecord()) + avroBlock(2), "[{}] [{}]"},
		{"nullable record", format.Avro{}, "a int", avroHeader(`["null",`+avroRecord(`"int"`)+"]") + avroBlock(2, 1, 7, 0), "[7] [∅]"},
		{"recursive root", format.Avro{}, "n int, next object", avroHeader(avroList) + avroBlock(1, 1, 1, 2, 0), `[1|{"n":2,"next":null}]`},
		{"namespaces", format.Avro{}, "v variant", avroHeader(named) + avroBlock(1, []byte{1, 2, 3, 4, 5, 6, 7}),
			`[{"a":"01","b":"0203","c":{"f":"04"},"d":"0506","e":"07"}]`},
		{"wrapper detected", format.Avro{}, "v variant", wrapped.String(), "[7]"},
		{"wrapper named", format.Avro{Compression: format.Gzip}, "v variant", wrapped.String(), "[7]"},
		{"wrapper denied", format.Avro{Compression: format.Uncompressed}, "v variant", wrapped.String(), "!100000@0:0"},
		{"options", format.Avro{TrimSpace: true, NullIf: []string{"-"}, ReplaceInvalid: true, DateFormat: "DD.MM.YYYY"}, "a text, b date",
			texts, "[x\ufffd|2026-01-31] [∅|∅]"},
	})
	runExamplesWith(t, byName, []example{
		{"skipped fields", format.Avro{}, "d int", avroHeader(skipped) + avroBlock(1, -1, 5, "k", 1, "v", 0, 1, 1, 2, 0, 1<<60, 0, 7), "[7]"},
	})
}

func TestAvroInSparksHybridCalendar(t *testing.T) {
	const day, julianYear1, version = 86_400_000, -719164, "org.apache.spark.version"
	file := func(metadata ...any) string {
		return avroHeader(avroRecord(avroLogical("int", "date", ""), avroLogical("long", "timestamp-millis", "")), metadata...) +
			avroBlock(3, julianYear1, 0, -141428, -25567*day, -141427, julianYear1*day+1000)
	}
	const first, zoned = "[0001-01-01|1970-01-01T00:00:00Z] [1582-10-04|1900-01-01T00:00:00Z] ", "100035@0:0/b"
	legacy := []any{version, "3.5.0", "org.apache.spark.legacyDateTime", "", "org.apache.spark.timeZone"}
	runExamples(t, []example{
		{"Spark 2", format.Avro{}, "a date, b text", file(version, "2.4.8"), first + zoned},
		{"legacy in a zone", format.Avro{}, "a date, b text", file(append(legacy, "Asia/Tokyo")...), first + zoned},
		{"legacy in UTC", format.Avro{}, "a date, b text", file(append(legacy, "UTC")...), first + "[1582-10-15|0001-01-01T00:00:01Z]"},
		{"leap days", format.Avro{}, "a date", avroHeader(avroRecord(avroLogical("int", "date", "")), version, "2.4.8") +
			avroBlock(3, -171596, -171595, -171596+1461), "[1500-03-01] [1504-02-29] 100040@0:0/a"},
	})
	runExamplesWith(t, byName, []example{
		{"corrected", format.Avro{}, "a text", file(version, "3.5.0"), "[0000-12-30] [1582-10-14] [1582-10-15]"},
	})
}

// avroDoubling is a record of 2^levels values of the leaf type.
func avroDoubling(leaf string, levels int) string {
	schema, name := leaf, leaf
	for i := range levels {
		schema = fmt.Sprintf(`{"type":"record","name":"T%d","fields":[{"name":"l","type":%s},{"name":"r","type":%s}]}`, i, schema, name)
		name = fmt.Sprintf(`"T%d"`, i)
	}
	return schema
}

func TestAvroSchemaOfExponentialSize(t *testing.T) {
	in := input{format: format.Avro{}, columns: columns("b int"), options: byName}
	in.text = avroHeader(avroRecord(avroDoubling(`"null"`, 80), `"int"`)) + avroBlock(1, 7)
	if got := in.read(t, parse.Tuning{}, true); got.String() != "[7]" {
		t.Errorf("passing over it: got %s %v", got, got.Fatal)
	}
	const levels = 14
	want := "0"
	for range levels {
		want = `{"l":` + want + `,"r":` + want + "}"
	}
	in.options = format.ReaderOptions{}
	in.columns, in.text = columns("v variant"), avroHeader(avroDoubling(`"int"`, levels))+avroBlock(1, make([]byte, 1<<levels))
	if got := in.read(t, parse.Tuning{}, true); got.String() != "["+want+"]" {
		t.Errorf("reading it: got %.200s %v", got, got.Fatal)
	}
}

func TestAvroRowsOverALimitAreRejected(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	enums := `{"type":"array","items":{"type":"enum","name":"E","symbols":["` + long + `"]}}`
	children := `{"type":"record","name":"N","fields":[{"name":"` + long + `","type":"null"},{"name":"c","type":{"type":"array","items":"N"}}]}`
	for name, c := range map[string]struct{ file, want string }{
		"symbols": {avroHeader(avroRecord(enums, `"int"`)) + avroBlock(2, 1000, make([]byte, 1000), 0, 1, 0, 2), "limit of 64 MiB"},
		"names":   {avroHeader(avroRecord(children, `"int"`)) + avroBlock(2, 1000, make([]byte, 1000), 0, 1, 0, 2), "limit of 64 MiB"},
		"depth":   {avroHeader(avroRecord(avroList, `"int"`)) + avroBlock(2, bytes.Repeat([]byte{0, 2}, 2000), 0, 0, 1, 0, 0, 2), "900 levels"},
	} {
		got := input{text: c.file, format: format.Avro{}, columns: columns("a variant, b int")}.read(t, parse.Tuning{}, true)
		if len(got.Rows) != 1 || got.Rows[0][1] != "2" || len(got.Rejects) != 1 || !strings.Contains(got.Rejects[0].Message, c.want) {
			t.Errorf("%s: got %.200s %.200v %v", name, got, got.Rejects, got.Fatal)
		}
	}
}

// Values that have much of their block after them take a quicker path.
func TestAvroValuesReadAlikeAnywhereInABlock(t *testing.T) {
	var longs, texts, decimals []any
	for size := range 70 {
		longs = append(longs, 1<<(size%63), 1<<(size%63)-1, -1<<(size%64))
		texts = append(texts, strings.Repeat("x", size))
		decimals = append(decimals, strings.Repeat("\xff", size%11), "\x0d"+strings.Repeat("\xe1", size%9))
	}
	for schema, values := range map[string][]any{
		`"long"`: longs, avroLogical("int", "date", ""): longs, avroLogical("long", "timestamp-micros", ""): longs, `"string"`: texts,
		avroLogical("bytes", "decimal", `,"precision":18`): decimals, avroLogical("bytes", "decimal", `,"precision":3`): decimals,
	} {
		header, apart, together := avroHeader(avroRecord(`["null",`+schema+"]", `"int"`)), "", []byte{}
		for i, value := range values {
			apart, together = apart+avroBlock(1, 1, value, i), avroData(together, 1, value, i)
		}
		for _, wanted := range []string{"a text, b int", "b int"} {
			want := input{text: header + apart, format: format.Avro{}, columns: columns(wanted), options: byName}.read(t, parse.Tuning{}, true)
			got := input{text: header + avroBlock(len(values), together), format: format.Avro{}, columns: columns(wanted), options: byName}.readEveryWay(t, 5)
			if got.String() != want.String() || len(got.Rows)+len(got.Rejects) != len(values) {
				t.Errorf("%s:\n got %s\nwant %s", schema, got, want)
			}
		}
	}
}
