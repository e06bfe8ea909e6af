package format_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/test/leaktest"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

// columns reads "name type, name type!", where ! is NOT NULL.
func columns(list string) (all []format.Column) {
	for item := range strings.SplitSeq(list, ", ") {
		name, declared, _ := strings.Cut(item, " ")
		declared, notNull := strings.CutSuffix(declared, "!")
		all = append(all, format.Column{Name: name, Type: format.Type(declared), NotNull: notNull})
	}
	return all
}

func textColumns(n int) (all []format.Column) {
	for i := range n {
		all = append(all, format.Column{Name: fmt.Sprint("c", i), Type: format.Varchar})
	}
	return all
}

// null is how a result shows NULL.
const null = "∅"

// result is all that a reader gives.
type result struct {
	Rows     [][]string
	Rejects  []format.RowError
	Fatal    *format.RowError
	Warnings []string
}

// String shows rows, then each reject as code@line:character/column, then a
// fatal error likewise after "!".
func (r result) String() string {
	var parts []string
	for _, row := range r.Rows {
		parts = append(parts, "["+strings.Join(row, "|")+"]")
	}
	place := func(e *format.RowError) string {
		return strings.TrimSuffix(fmt.Sprintf("%s@%d:%d/%s", e.Code, e.Line, e.Character, e.Column), "/")
	}
	for i := range r.Rejects {
		parts = append(parts, place(&r.Rejects[i]))
	}
	if r.Fatal != nil {
		parts = append(parts, "!"+place(r.Fatal))
	}
	return strings.Join(parts, " ")
}

// byName leaves out the fields that have no column.
var byName = format.ReaderOptions{Match: format.ByName}

type input struct {
	text    string
	format  format.Format
	columns []format.Column
	options format.ReaderOptions
	most    int // the size of a result at which to stop, unless it is 0
}

func (in input) read(t testing.TB, tuning parse.Tuning, ranged bool) (got result) {
	t.Helper()
	source := parse.Source{Name: in.options.Name, Reader: strings.NewReader(in.text)}
	if ranged {
		source = parse.Source{Name: in.options.Name, ReaderAt: strings.NewReader(in.text), Size: int64(len(in.text))}
	}
	in.options.OnError = func(e *format.RowError) error {
		if got.Rejects = append(got.Rejects, *e); in.hasEnough(got) {
			return e
		}
		return nil
	}
	reader, err := format.NewTunedReader(t.Context(), source, in.format, in.columns, &in.options, tuning)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	for !in.hasEnough(got) && reader.Next() {
		record := reader.Record()
		for i := range int(record.NumRows()) {
			row := make([]string, record.NumCols())
			for c := range row {
				if row[c] = format.Text(record.Column(c), i); record.Column(c).IsNull(i) {
					row[c] = null
				}
			}
			got.Rows = append(got.Rows, row)
		}
	}
	if err := reader.Err(); err != nil && !errors.As(err, &got.Fatal) {
		t.Fatalf("reading %q with %+v: %v", in.text, tuning, err)
	}
	got.Warnings = reader.Warnings()
	return got
}

func (r result) records() int { return len(r.Rows) + len(r.Rejects) }

// size is about the bytes that the result's records have.
func (r result) size() (n int) {
	for _, row := range r.Rows {
		for _, cell := range row {
			n += len(cell) + 8
		}
	}
	for _, reject := range r.Rejects {
		n += len(reject.Record) + len(reject.Message)
	}
	return n
}

func (in input) hasEnough(got result) bool { return in.most > 0 && got.size() >= in.most }

// readEveryWay returns what the scalar parser makes of the input in one chunk,
// and fails if any other way of reading it differs.
func (in input) readEveryWay(t testing.TB, chunkSizes ...int) result {
	t.Helper()
	whole := max(len(in.text), 1<<10)
	want := in.read(t, parse.Tuning{Scalar: true, Portable: true, Workers: 1, ChunkSize: whole}, true)
	for i, size := range append(chunkSizes, whole, whole) {
		tuning := parse.Tuning{ChunkSize: size, Workers: 1 + (i+size)%4, Portable: i%2 == 1}
		if got := in.read(t, tuning, (i+len(in.text))%3 != 0); !reflect.DeepEqual(got, want) {
			t.Fatalf("%#v of %v\non %.2000q\nwith %+v\n got %.2000v\nwant %.2000v\n%s", in.format, in.columns, in.text, tuning, got, want, firstDifference(got, want))
		}
	}
	return want
}

func firstDifference(got, want result) string {
	for i := range min(len(got.Rejects), len(want.Rejects)) {
		if got.Rejects[i] != want.Rejects[i] {
			return fmt.Sprintf(" got %#v\nwant %#v", got.Rejects[i], want.Rejects[i])
		}
	}
	return fmt.Sprintf(" got %#v %q\nwant %#v %q", got.Fatal, got.Warnings, want.Fatal, want.Warnings)
}

// example is one case of a table of them.
type example struct {
	name    string
	format  format.Format
	columns string
	text    string
	want    string
}

func runExamples(t *testing.T, examples []example) {
	runExamplesWith(t, format.ReaderOptions{}, examples)
}

func runExamplesWith(t *testing.T, options format.ReaderOptions, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			got := input{text: e.text, format: e.format, columns: columns(e.columns), options: options}.readEveryWay(t, 1, 2, 3, 7, 16)
			if got.String() != e.want {
				t.Errorf("%q\n got %s\nwant %s\n%+v %+v", e.text, got, e.want, got.Rejects, got.Fatal)
			}
		})
	}
}
