package format_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
)

// avroField is a file whose one field, a, has a row for each value.
func avroField(schema string, values ...any) string {
	return avroHeader(avroRecord(schema)) + avroBlock(len(values), values...)
}

// outcomes leaves out the places of rejects within a line, which only text has.
func (r result) outcomes() string {
	shown := fmt.Sprint(r.Rows, r.Fatal, r.Warnings)
	for _, reject := range r.Rejects {
		shown += fmt.Sprint(" ", reject.Row, ":", reject.Code)
	}
	return shown
}

var scalarTypes = []string{
	"boolean", "int", "float", "number(1,0)", "number(3,3)", "number(5,2)", "number(18,0)", "number(18,17)", "number(19,0)", "number(20,2)",
	"number(38,0)", "number(38,2)", "number(38,37)", "text", "varchar(3)", "date", "time", "time(0)",
	"timestamp_ntz", "timestamp_ntz(3)", "timestamp_ltz", "timestamp_tz",
}

// castsAsCSV tries each value alone, since one that does not fit sends its whole batch by way of text.
func castsAsCSV(t *testing.T, schema string, into []string, texts map[string]any) {
	t.Helper()
	for text, value := range texts {
		for _, to := range into {
			for _, zone := range []*time.Location{nil, time.FixedZone("east", 3600)} {
				if zone != nil && !strings.HasPrefix(to, "timestamp") {
					continue
				}
				options := format.ReaderOptions{Location: zone}
				got := input{text: avroField(schema, value), format: format.Avro{DateOrder: format.EitherOrder}, columns: columns("a " + to), options: options}.read(t, parse.Tuning{Workers: 1}, true)
				want := input{text: text + "\n", format: format.CSV{DateOrder: format.EitherOrder}, columns: columns("a " + to), options: options}.read(t, parse.Tuning{Workers: 1, ChunkSize: 256}, true)
				if got.outcomes() != want.outcomes() {
					t.Errorf("%s of %s into %s in %v: got %s, want %s", text, schema, to, zone, got.outcomes(), want.outcomes())
				}
			}
		}
	}
}

func TestEveryKindCastsAsItsTextDoes(t *testing.T) {
	double := func(f float64) []byte { return binary.LittleEndian.AppendUint64(nil, math.Float64bits(f)) }
	for schema, texts := range map[string]map[string]any{
		`"boolean"`: {"true": []byte{1}, "false": []byte{0}},
		`"long"`: {
			"0": 0, "1": 1, "-9": -9, "10": 10, "-1000": -1000, "20240115": 20240115, "999999999999999999": 999999999999999999,
			"1000000000000000000": 1000000000000000000, "9223372036854775807": math.MaxInt64, "-9223372036854775808": math.MinInt64,
		},
		`"double"`:                                        {"1.5": double(1.5), "-2": double(-2), "NaN": double(math.NaN())},
		`"string"`:                                        {"7": "7", "äöü": "äöü", "four": "four", "2024-01-15": "2024-01-15"},
		avroLogical("int", "date", ""):                    {"1969-12-31": -1, "9999-12-31": 2932896},
		avroLogical("int", "time-millis", ""):             {"00:00:01.5": 1500},
		avroLogical("long", "timestamp-nanos", ""):        {"1969-12-31T23:59:59.999999999Z": -1, "1970-01-01T00:00:01Z": 1_000_000_000},
		avroLogical("long", "local-timestamp-micros", ""): {"1970-01-01T00:00:00.000001": 1},
	} {
		castsAsCSV(t, schema, scalarTypes, texts)
	}
}

func TestDecimalsAtTheirBounds(t *testing.T) {
	for _, d := range []struct{ precision, scale int }{{3, 3}, {5, 2}, {6, 3}, {18, 0}, {18, 2}, {19, 0}, {21, 2}, {38, 0}, {38, 37}} {
		texts, ten := map[string]any{}, big.NewInt(10)
		unit := new(big.Int).Exp(ten, big.NewInt(int64(d.scale)), nil)
		limit := new(big.Int).Exp(ten, big.NewInt(int64(d.precision)), nil)
		most, round := new(big.Int).Sub(limit, big.NewInt(1)), new(big.Int).Div(limit, ten)
		for _, n := range []*big.Int{most, new(big.Int).Neg(most), round, new(big.Int).Neg(round), big.NewInt(5)} {
			stored := new(big.Int).Mod(n, new(big.Int).Lsh(big.NewInt(1), 128)).FillBytes(make([]byte, 16))
			texts[new(big.Rat).SetFrac(n, unit).FloatString(d.scale)] = string(stored)
		}
		castsAsCSV(t, avroLogical("bytes", "decimal", fmt.Sprintf(`,"precision":%d,"scale":%d`, d.precision, d.scale)), scalarTypes[1:14], texts)
	}
}

func TestCastsThatTextHasNot(t *testing.T) {
	const list, entries = `{"type":"array","items":"int"}`, `{"type":"map","values":{"type":"map","values":"int"}}`
	dashes := format.Avro{NullIf: []string{"-"}}
	one := func(name string, f format.Avro, column, schema, want string, values ...any) example {
		return example{name, f, "a " + column + ", z int", avroField(schema, values...),
			strings.NewReplacer("«", "[", "»", "|"+null+"]", "✗", "@0:0/a").Replace(want)}
	}
	runExamples(t, []example{
		one("bytes as text", format.Avro{}, "text", `"bytes"`, "«é» «» 100144✗ 100144✗", "é", "", "\xc3", "\xa9"),
		one("bytes as JSON", format.Avro{}, "variant", `"bytes"`, `«"ff"»`, "\xff"),
		one("a number as bytes", format.Avro{}, "binary", `"int"`, "100071✗", 1),
		one("a string is no document", format.Avro{}, "variant", `"string"`, `«"[1]"»`, "[1]"),
		one("a list as text", format.Avro{}, "text", list, "«[1]»", avroData(1, 1, 0)),
		one("a list as a number", format.Avro{}, "int", list, "100038✗", avroData(1, 1, 0)),
		one("a list as an object", format.Avro{}, "object", list, "100071✗", avroData(1, 1, 0)),
		one("NOT NULL, by a change of scale", format.Avro{}, "number(30,2)!", `["null","int"]`, "«1» 100072✗", avroData(0), avroData(1, 1)),
		one("NOT NULL, by way of text", format.Avro{}, "text!", `["null","int"]`, "«1» 100072✗", avroData(0), avroData(1, 1)),
		one("NullIf", dashes, "text", `"string"`, "«∅» «--» «»", "-", "--", ""),
		one("NullIf and NOT NULL", dashes, "int!", `"string"`, "«1» 100072✗", "-", "1"),
		one("options for the strings of a union", format.Avro{DateFormat: "MM/DD/YYYY"}, "date", `["null","string",`+avroLogical("int", "date", "")+"]",
			"«2026-03-04» «1970-01-02» «∅» «2026-05-06» 100097✗",
			avroData(1, "03/04/2026"), avroData(2, 1), avroData(0), avroData(1, "05/06/2026"), avroData(1, "31/01/2026")),
		one("repeated keys", format.Avro{}, "object", entries, `«{"k":{"k":1},"l":{"k":2}}» 100069✗ 100069✗`,
			avroData(3, "k", 0, "l", 0, "k", 0, 0), avroData(2, "k", 1, "k", 1, 0, "l", 1, "k", 2, 0, 0), avroData(1, "k", 2, "l", 1, "l", 2, 0, 0)),
		one("keys that become one", format.Avro{ReplaceInvalid: true}, "variant", entries, "100069✗", avroData(2, "\xfe", 0, "\xff", 0, 0)),
		{"NOT NULL and no field", format.Avro{}, "a int, z int!", avroField(`"int"`, 1), "100072@0:0/z"},
	})
}

func TestRepeatedKeyOfARecursiveValue(t *testing.T) {
	const tree = `{"type":"record","name":"T","fields":[{"name":"m","type":{"type":"map","values":["null","T"]}}]}`
	got := input{text: avroField(tree, avroData(2, "k", 0, "k", 0, 0)), format: format.Avro{}, columns: columns("v variant")}.readEveryWay(t)
	if len(got.Rejects) != 1 || got.Rejects[0].Message != `the key "k" is repeated` {
		t.Errorf("got %v %+v", got, got.Rejects)
	}
}

func TestFieldsOfOneNameAreNoObject(t *testing.T) {
	twins := orcTable(1, orcStrings("x", "a"), orcStrings("x", "b"))
	nested := twins.root
	nested.name = "s"
	for _, f := range []orcFile{twins, orcTable(1, nested)} {
		got := input{text: f.String(), format: format.ORC{}, columns: columns("v variant")}.readEveryWay(t)
		if got.Fatal == nil || !strings.Contains(got.Fatal.Message, `two fields named "x"`) {
			t.Errorf("got %v %v", got, got.Fatal)
		}
	}
}

func TestEmptyJSONValueIsNotNull(t *testing.T) {
	in := parquetColumn(parquetRequired(pq.ByteArray).converted(deprecated.Json), parquetData(3, parquetSized("", "1", ""))).input(t)
	in.columns = columns("x text")
	if got := in.readEveryWay(t, 1).String(); got != "[] [1] []" {
		t.Errorf("got %s", got)
	}
}

// partedFile has a field n that repeats a run of texts, in several parts.
type partedFile struct {
	format format.Format
	text   string
}

func partedFiles(t *testing.T, parts int, run ...string) map[string]partedFile {
	type row struct {
		N   string `parquet:"n"`
		Pad string `parquet:"pad"`
	}
	var file bytes.Buffer
	w := parquet.NewGenericWriter[row](&file, parquet.MaxRowsPerRowGroup(int64(len(run))))
	// An Avro part takes small blocks until it has enough, so a field that is not wanted fills each.
	avro := avroHeader(`{"type":"record","name":"R","fields":[{"name":"n","type":"string"},{"name":"pad","type":"string"}]}`)
	var values []any
	for _, text := range run {
		values = append(values, text, strings.Repeat("p", 512<<10/len(run)))
	}
	for i := range parts * len(run) {
		if _, err := w.Write([]row{{N: run[i%len(run)]}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	orc := orcTable(len(run), orcStrings("n", run...), orcStrings("pad", run...))
	orc.stripes = parts
	return map[string]partedFile{
		"Parquet": {format.Parquet{}, file.String()},
		"ORC":     {format.ORC{}, orc.String()},
		"Avro":    {format.Avro{}, avro + strings.Repeat(avroBlock(len(run), values...), parts)},
	}
}

func TestRejectsAreNumberedAcrossParts(t *testing.T) {
	for name, f := range partedFiles(t, 4, "x", "1", "2", "y") {
		got := input{text: f.text, format: f.format, columns: columns("n int"), options: byName}.readEveryWay(t, 1, 2, 3, 5, 8)
		var rows []int64
		for _, reject := range got.Rejects {
			rows = append(rows, reject.Row)
		}
		if fmt.Sprint(got.Rows) != "[[1] [2] [1] [2] [1] [2] [1] [2]]" || !reflect.DeepEqual(rows, []int64{1, 4, 5, 8, 9, 12, 13, 16}) ||
			got.Rejects[7].Record != `{"n":"y"}` {
			t.Errorf("%s: got %v, rejects %+v", name, got.Rows, got.Rejects)
		}
	}
}

// failingFile fails every read after so many.
type failingFile struct {
	*strings.Reader
	left atomic.Int64
	err  error
}

func (f *failingFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.left.Add(-1) < 0 {
		return 0, f.err
	}
	return f.Reader.ReadAt(p, offset)
}

// takeBlocks closes the stream after at most so many, and checks that the budget is whole again.
func (f partedFile) takeBlocks(t *testing.T, source parse.Source, limit, most int) (rows int, err error) {
	t.Helper()
	parser, err := wiring.Of[format.Reader]().NewParser(f.format, &parse.Plan{
		Columns: []types.Column{{Name: "n", Type: types.Of(types.Int)}}, Fields: parse.AllFields(1), Match: parse.ByName,
		Tuning: parse.Tuning{Workers: 3, ChunkSize: 1},
	})
	if err != nil {
		t.Fatal(err)
	}
	memory := budget.New(limit)
	stream := parser.Open(t.Context(), source, memory.Account())
	for range most {
		var block *parse.Block
		if block, err = stream.Next(); err != nil {
			break
		}
		rows += block.Batch.Rows
	}
	stream.Close()
	if now, _ := memory.Usage(); now != 0 {
		t.Errorf("%T: %d bytes are still charged after %d rows", f.format, now, rows)
	}
	return rows, err
}

func TestStorageFaultIsNoFaultOfTheFile(t *testing.T) {
	for name, f := range partedFiles(t, 4, "1", "2") {
		// The second is what a corrupt file gives too.
		for _, fault := range []error{errors.New("throttled"), io.ErrUnexpectedEOF} {
			for reads, whole := int64(0), false; !whole; reads++ {
				file := &failingFile{Reader: strings.NewReader(f.text), err: fault}
				file.left.Store(reads)
				for _, source := range []parse.Source{{Reader: io.NewSectionReader(file, 0, file.Size())}, {ReaderAt: file, Size: file.Size()}} {
					file.left.Store(reads)
					rows, err := f.takeBlocks(t, source, 64<<20, math.MaxInt)
					_, blamed := errors.AsType[*parse.Reject](err)
					if whole = file.left.Load() >= 0; whole && (rows != 8 || !errors.Is(err, io.EOF)) || !whole && (blamed || !errors.Is(err, fault)) {
						t.Fatalf("%s, failing after %d reads: %d rows and %v", name, reads, rows, err)
					}
				}
			}
		}
	}
}

func TestClosingGivesTheBudgetBack(t *testing.T) {
	for name, f := range partedFiles(t, 4, strings.Fields(strings.Repeat("1 ", 12))...) {
		for _, limit := range []int{1, 8 << 20, 64 << 20} {
			for _, blocks := range []int{0, 1, 12, 13, 48, 49} {
				source := parse.Source{ReaderAt: strings.NewReader(f.text), Size: int64(len(f.text))}
				if rows, err := f.takeBlocks(t, source, limit, blocks); rows != min(blocks, 48) || errors.Is(err, io.EOF) != (blocks > 48) {
					t.Errorf("%s within %d bytes: %d blocks gave %d rows and %v", name, limit, blocks, rows, err)
				}
			}
		}
	}
}
