package format_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
)

func compress(t testing.TB, c format.Compression, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	var err error
	switch c {
	case format.Gzip:
		w = gzip.NewWriter(&out)
	case format.Deflate:
		w = zlib.NewWriter(&out)
	case format.Brotli:
		w = brotli.NewWriter(&out)
	case format.RawDeflate:
		w, err = flate.NewWriter(&out, flate.DefaultCompression)
	case format.Zstd:
		w, err = zstd.NewWriter(&out)
	}
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	if err != nil || w.Close() != nil {
		t.Fatalf("compress with %s: %v", c, err)
	}
	return out.String()
}

func numbered(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%d\n", i*7919)
	}
	return text.String()
}

func TestCompressedInput(t *testing.T) {
	plain := input{text: numbered(3000), format: format.CSV{}, columns: columns("a int")}
	want := plain.readEveryWay(t).String()
	for c, name := range map[format.Compression]string{format.Gzip: "", format.Zstd: "", format.Deflate: "", format.Brotli: "a.br", format.RawDeflate: "a.raw_deflate"} {
		in := plain
		in.text, in.options.Name = compress(t, c, plain.text), name
		if got := in.readEveryWay(t, 100, 5000).String(); got != want {
			t.Errorf("%s, detected: got %.80s", c, got)
		}
		in.format, in.options.Name = format.CSV{Compression: c}, ""
		if got := in.readEveryWay(t).String(); got != want {
			t.Errorf("%s, named: got %.80s", c, got)
		}
		for _, missing := range []int{1, len(in.text) / 2} {
			cut := in
			cut.text = in.text[:len(in.text)-missing]
			got := cut.read(t, parse.Tuning{ChunkSize: 1000}, true)
			if got.Fatal == nil || got.Fatal.Code != "100079" || !strings.HasPrefix(want, result{Rows: got.Rows}.String()) {
				t.Errorf("%s less %d bytes: %d rows, error %v", c, missing, len(got.Rows), got.Fatal)
			}
		}
	}
}

func TestCompressedFileCutWithinItsSignature(t *testing.T) {
	for name, text := range map[string]string{"a.gz": "\x1f", "a.zst": "(", "a.bz2": "BZh9"} {
		in := input{text: text, columns: textColumns(1), options: format.ReaderOptions{Name: name}}
		if got := in.readEveryWay(t).String(); got != "!100079@1:1" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestRowErrorHasThePlaceAndTheValue(t *testing.T) {
	source := strings.NewReader("name,n\nok,1\n\"é\nè\",heavy\r\nlast,3\n")
	reader, err := format.NewReader(t.Context(), source, format.CSV{Header: true}, columns("name text, n int"), &format.ReaderOptions{Name: "f.csv"})
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	rows := int64(0)
	for reader.Next() {
		rows += reader.Record().NumRows()
	}
	got, _ := errors.AsType[*format.RowError](reader.Err())
	if rows != 1 || got == nil {
		t.Fatalf("got %d rows and %v, want the row before the bad one, and its error", rows, reader.Err())
	}
	want := format.RowError{
		Code: "100038", Message: got.Message, File: "f.csv", Line: 4, Character: 4, Offset: 20, Column: "n",
		Row: 2, StartLine: 3, Record: "\"é\nè\",heavy\r\n",
	}
	if *got != want || got.SQLState() != "22018" || got.Category() != "conversion" {
		t.Errorf("got %#v", *got)
	}
	if text := got.Error(); !strings.HasPrefix(text, `file "f.csv", line 4, character 4, column "n": `) || !strings.Contains(text, `"heavy"`) {
		t.Errorf("got %s", text)
	}
}

func TestReaderOptions(t *testing.T) {
	got := input{
		text: "héllo,2024-01-01 12:00\n", columns: columns("a varchar(2), b timestamp_ltz"),
		options: format.ReaderOptions{TruncateColumns: true, Location: time.FixedZone("", 3600)},
	}.readEveryWay(t)
	if got.String() != "[hé|2024-01-01T11:00:00Z]" {
		t.Errorf("got %s", got)
	}
}

func drain(ctx context.Context, t testing.TB, source io.Reader, f format.Format, list []format.Column) (rows int64, err error) {
	reader, err := format.NewReader(ctx, source, f, list, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	for reader.Next() {
		rows += reader.Record().NumRows()
	}
	return rows, reader.Err()
}

func TestAFaultOfTheSourceIsNoRowError(t *testing.T) {
	for _, text := range []string{"", "1\n2", numbered(20000), compress(t, format.Gzip, numbered(20000))[:9000]} {
		source := io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF))
		_, err := drain(t.Context(), t, source, nil, columns("a int"))
		if _, isRowError := errors.AsType[*format.RowError](err); isRowError || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("after %d bytes: got %v", len(text), err)
		}
	}
}

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func repeating(text string) io.Reader { return &endless{text: strings.Repeat(text, 1<<14)} }

func TestCancellationEndsReading(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	reader, err := format.NewReader(ctx, repeating("1\n"), nil, columns("a int"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	first := reader.Next()
	if cancel(); !first || reader.Next() || !errors.Is(reader.Err(), context.Canceled) {
		t.Errorf("first record %v, then error %v", first, reader.Err())
	}
}

func TestNarrowTextMakesRecordsOfBoundedSize(t *testing.T) {
	const width, lines = 1000, 20000
	reader, err := format.NewReader(t.Context(), strings.NewReader(strings.Repeat("\n", lines)), format.CSV{Ragged: true}, textColumns(width), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	var total, most int64
	for reader.Next() {
		total, most = total+reader.Record().NumRows(), max(most, reader.Record().NumRows())
	}
	if total != lines || most*width > 1<<20 {
		t.Errorf("%d rows, up to %d at a time (%v)", total, most, reader.Err())
	}
}

func TestNoAllocationPerValue(t *testing.T) {
	const rows = 20000
	list := columns("a int, b number(9,2), c date, d text, e variant")
	for text, f := range map[string]format.Format{
		"17,1.25,2024-01-31,\"a \"\"b\"\"\",[1]\n":                    format.CSV{},
		`{"a":17,"b":1.25,"c":"2024-01-31","d":"a\n","e":[1]}` + "\n": format.JSON{},
	} {
		text = strings.Repeat(text, rows)
		allocations := testing.AllocsPerRun(2, func() {
			if n, err := drain(t.Context(), t, strings.NewReader(text), f, list); n != rows || err != nil {
				t.Fatal(n, err)
			}
		})
		if allocations > rows/10 {
			t.Errorf("%T: %v allocations for %d rows", f, allocations, rows)
		}
	}
}
