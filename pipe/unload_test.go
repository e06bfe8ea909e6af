package pipe_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

var plainCSV = format.CSV{Compression: format.Uncompressed}

// filled returns a lake whose table has the rows of that CSV, and whose stage "in" is empty.
func filled(t *testing.T, columns, rows string) *laketest.Lake {
	t.Helper()
	l := laketest.New(t, columns)
	l.Put("rows.csv", rows)
	l.Load(pipe.Copy{Purge: true})
	return l
}

// tryUnload unloads to the stage "in", by default from the table "t".
func tryUnload(t *testing.T, l *laketest.Lake, u pipe.Unload) (*pipe.UnloadResult, error) {
	if u.Into = "in"; u.Rows == nil {
		u.From = "t"
	}
	return l.Unload(t.Context(), u)
}

func unload(t *testing.T, l *laketest.Lake, u pipe.Unload) *pipe.UnloadResult {
	t.Helper()
	result, err := tryUnload(t, l, u)
	laketest.Check(t, err)
	return result
}

func stagedPaths(t *testing.T, s *stage.Stage) string {
	t.Helper()
	var paths []string
	for _, file := range laketest.Collect(t, s.List(t.Context(), "")) {
		paths = append(paths, file.Path)
	}
	return strings.Join(paths, " ")
}

func stagedText(t *testing.T, l *laketest.Lake, path string) string {
	t.Helper()
	file, err := l.In.Get(t.Context(), path)
	laketest.Check(t, err)
	text, err := io.ReadAll(file)
	laketest.Check(t, errors.Join(err, file.Close()))
	return string(text)
}

func unloadedText(t *testing.T, l *laketest.Lake, u pipe.Unload) string {
	t.Helper()
	u.Single, u.Overwrite = true, true
	return stagedText(t, l, unload(t, l, u).Files[0].Path)
}

// noise returns rows of an id and a text that compresses to about half.
func noise(rows int) string {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for id := range rows {
		fmt.Fprintf(&text, "%d,%x%x\n", id, random.Uint64(), random.Uint64())
	}
	return text.String()
}

func TestUnloadedText(t *testing.T) {
	l := filled(t, "n NUMBER(5,2), s VARCHAR, at TIMESTAMP_TZ, v VARIANT",
		`1.5,"a,""b""",2026-04-03 14:05:00.5 +02:00,null`+"\n"+`,"",0001-01-01 00:00 +05:00,`+"\n")
	for want, u := range map[string]pipe.Unload{
		"1.50,\"a,\"\"b\"\"\",2026-04-03T14:05:00.5+02:00,null\n,\"\",0001-01-01T00:00:00+05:00,\n": {Format: plainCSV},
		"v;n\r\nnull;1.50\r\n\\N;\\N\r\n": {Columns: []string{"V", "n"}, Format: format.CSV{
			Header: true, FieldDelimiter: ";", RecordDelimiter: "\r\n", NullIf: []string{`\N`, "x"}, EscapeUnquoted: `\`, Compression: format.Uncompressed,
		}},
		"col1\na\\,\"b\"\n\n": {Columns: []string{"s"}, GenericNames: true, Format: format.CSV{
			Header: true, Quote: format.None, EscapeUnquoted: `\`, KeepEmpty: true, Compression: format.Uncompressed,
		}},
		"Fri 3 Apr 2026 2:05:00.500 PM +0200\nMon 1 Jan 0001 12:00:00.000 AM +0500\n": {Columns: []string{"at"}, Format: format.CSV{
			TimestampFormat: "DY D MON YYYY H12:MI:SS.FF3 AM TZHTZM", Compression: format.Uncompressed,
		}},
		`{"n":1.50,"s":"a,\"b\"","v":null}` + "\n" + `{"n":null,"s":""}` + "\n": {
			Columns: []string{"n", "s", "v"}, Format: format.JSON{Compression: format.Uncompressed},
		},
	} {
		laketest.Equal(t, unloadedText(t, l, u), want)
	}
	l = filled(t, "v VARIANT", "[1]\nnull\n")
	laketest.Equal(t, unloadedText(t, l, pipe.Unload{Format: format.JSON{Compression: format.Uncompressed}}), "[1]\nnull\n")
}

func TestLoneVariantLoadsBackFromParquetByName(t *testing.T) {
	l := filled(t, "v VARIANT", "[1]\nnull\n\n")
	unload(t, l, pipe.Unload{Format: format.Parquet{}})
	l.Load(pipe.Copy{Format: format.Parquet{}, Match: format.ByName})
	laketest.Equal(t, l.Rows(), "[1] null NULL [1] null NULL")
}

func TestUnloadedVariantStaysWithinTheNestingLimit(t *testing.T) {
	deepest := strings.Repeat("[", format.MaxJSONDepth) + strings.Repeat("]", format.MaxJSONDepth)
	l := filled(t, "id INT, v VARIANT", "1,"+deepest+"\n")
	laketest.Says(t, laketest.Err(tryUnload(t, l, pipe.Unload{Format: format.JSON{}})), "nesting limit")
	unload(t, l, pipe.Unload{Format: format.JSON{}, Columns: []string{"v"}})
}

func TestUnloadedNames(t *testing.T) {
	for want, u := range map[string]pipe.Unload{
		"data_0_0_0.csv.gz":             {},
		"out/data_0_0_0.json.gz":        {Prefix: "out/", Format: format.JSON{}},
		"out/t_0_0_0.csv.zst":           {Prefix: "out/t", Format: format.CSV{Compression: format.Zstd}},
		"data_0_0_0.snappy.parquet":     {Format: &format.Parquet{}},
		"out/t.csv":                     {Prefix: "out/t.csv", Single: true},
		"out/data":                      {Prefix: "out/", Single: true, Format: format.Parquet{}},
		"data_0_0_0.csv data_0_0_1.csv": {Format: plainCSV, MaxFileSize: 1},
	} {
		l := filled(t, "id INT", "1\n2\n")
		unload(t, l, u)
		laketest.Equal(t, stagedPaths(t, l.In), want)
	}
}

func TestUnloadAndCopyShareNoDefaultStage(t *testing.T) {
	l := filled(t, "id INT", "1\n")
	laketest.Says(t, laketest.Err(l.Unload(t.Context(), pipe.Unload{From: "t"})), "Into names no stage")
	laketest.Check(t, laketest.Err(l.Copy(t.Context(), pipe.Copy{Into: "t"})))
	laketest.Equal(t, l.Rows(), "1")

	l = laketest.New(t, "id INT")
	for _, f := range []format.Format{format.CSV{Header: true}, format.Parquet{}} {
		laketest.Equal(t, len(unload(t, l, pipe.Unload{Format: f, Single: true}).Files), 0)
	}
	laketest.Equal(t, stagedPaths(t, l.In), "")
}

func TestFilesFillUpToMaxFileSize(t *testing.T) {
	const rows, limit = 8000, 12_000
	text := noise(rows)
	for _, f := range []format.Format{
		plainCSV, format.CSV{Header: true}, format.JSON{Compression: format.Zstd}, format.CSV{Compression: format.Brotli}, format.Parquet{},
	} {
		l := filled(t, "id INT, s VARCHAR", text)
		want, result := l.Rows(), unload(t, l, pipe.Unload{Format: f, MaxFileSize: limit})
		laketest.Equal(t, result.Rows, rows)
		var size int64
		for i, listed := range laketest.Collect(t, l.In.List(t.Context(), "")) {
			laketest.Equal(t, result.Files[i], pipe.UnloadedFile{Path: listed.Path, Size: listed.Size, Rows: result.Files[i].Rows})
			if size += listed.Size; listed.Size > limit || listed.Size < limit/3 && i < len(result.Files)-1 {
				t.Errorf("%s has %d bytes", listed.Path, listed.Size)
			}
		}
		laketest.Equal(t, result.Size, size)
		laketest.Check(t, l.T.Truncate(t.Context()))
		for i, loaded := range l.Load(pipe.Copy{Format: f, Purge: true}).Files {
			laketest.Equal(t, loaded.RowsLoaded, result.Files[i].Rows)
		}
		laketest.Equal(t, l.Rows(), want)

		_, err := tryUnload(t, l, pipe.Unload{Format: f, MaxFileSize: limit, Single: true})
		laketest.Says(t, err, "over the MaxFileSize")
		laketest.Equal(t, stagedPaths(t, l.In), "")
	}
}

func TestOverwrite(t *testing.T) {
	l := filled(t, "id INT", "1\n")
	l.Put("out/other", "kept")
	laketest.Is(t, laketest.Err(tryUnload(t, l, pipe.Unload{Prefix: "out/"})), stage.ErrExists)
	laketest.Is(t, laketest.Err(tryUnload(t, l, pipe.Unload{Prefix: "out/other", Single: true})), stage.ErrExists)
	unload(t, l, pipe.Unload{Prefix: "out/o", Single: true})

	l.Put("out/data_0_0_0.csv", "old")
	unload(t, l, pipe.Unload{Prefix: "out/", Format: plainCSV, Overwrite: true})
	laketest.Equal(t, stagedText(t, l, "out/data_0_0_0.csv")+stagedText(t, l, "out/other"), "1\nkept")
}

// eventful calls then once its records are read, and ends with that error.
type eventful struct {
	array.RecordReader
	then func() error
}

func (e eventful) Err() error { return e.then() }

func TestFailedUnloadRemovesItsFiles(t *testing.T) {
	l := filled(t, "id INT, s VARCHAR", noise(300))
	run := func(ctx context.Context, u pipe.Unload, then func() error) error {
		scan, err := l.T.Scan(t.Context())
		laketest.Check(t, err)
		defer scan.Release()
		u.Rows, u.MaxFileSize = eventful{scan, then}, 4000
		return laketest.Err(l.Unload(ctx, u))
	}
	broken := errors.New("the source broke")
	for _, f := range []format.Format{plainCSV, format.Parquet{}} {
		dir := t.TempDir()
		u := pipe.Unload{Into: "file://" + filepath.ToSlash(dir), Format: f}
		laketest.Is(t, run(t.Context(), u, func() error { return broken }), broken)
		ctx, cancel := context.WithCancel(t.Context())
		laketest.Is(t, run(ctx, u, func() error { cancel(); return nil }), context.Canceled)
		left, err := os.ReadDir(dir)
		laketest.Check(t, err)
		laketest.Equal(t, fmt.Sprint(left), "[]")
	}

	// Another writer takes the name of the last file, and replaces the first.
	u := pipe.Unload{Into: "in", Format: plainCSV}
	laketest.Is(t, run(t.Context(), u, func() error {
		l.Put("data_0_0_0.csv", "a")
		l.Put("data_0_0_2.csv", "b")
		return nil
	}), stage.ErrExists)
	laketest.Equal(t, stagedPaths(t, l.In), "data_0_0_0.csv data_0_0_2.csv")

	// Removing a file that replaced another would leave neither.
	u.Overwrite = true
	laketest.Says(t, run(t.Context(), u, func() error { return broken }), `kept: "data_0_0_0.csv"`)
	laketest.Equal(t, stagedPaths(t, l.In), "data_0_0_0.csv data_0_0_2.csv")
	laketest.Equal(t, stagedText(t, l, "data_0_0_2.csv"), "b")
}

func TestUnloadRefusals(t *testing.T) {
	l := filled(t, "id INT, s VARCHAR, d DATE, v VARIANT", "1,a,2026-04-03,null\n2,\" a,\n\",1926-04-03,\n")
	for says, u := range map[string]pipe.Unload{
		"SkipLines":                   {Format: format.CSV{SkipLines: 1}},
		"SkipTrailer":                 {Format: format.CSV{SkipTrailer: 1}},
		"Encoding":                    {Format: format.CSV{Encoding: "UTF16"}},
		"Numbers":                     {Format: format.CSV{Numbers: format.EitherMark}},
		`Compression is "BZ2"`:        {Format: format.CSV{Compression: format.Bzip2}},
		"RecordDelimiter is None":     {Format: format.CSV{RecordDelimiter: format.None}},
		"FieldDelimiter is None":      {Format: format.CSV{FieldDelimiter: format.None}},
		"overlap":                     {Format: format.CSV{FieldDelimiter: "\n"}},
		"StripNulls":                  {Format: format.JSON{StripNulls: true}},
		"only in UTF-8":               {Format: format.JSON{Encoding: "UTF16"}},
		"Auto cannot be written":      {Format: format.Auto{}},
		"NullIf would":                {Format: format.Parquet{NullIf: []string{"x"}}},
		"Avro cannot be written":      {Format: format.Avro{}},
		"must be SNAPPY":              {Format: format.Parquet{}, ParquetCompression: format.Gzip},
		"ParquetCompression is for":   {ParquetCompression: format.Zstd},
		"EscapeFormulas is for CSV":   {Format: format.JSON{}, EscapeFormulas: true},
		"without KeepFormulas":        {Format: format.CSV{KeepFormulas: true}, EscapeFormulas: true},
		"MaxFileSize":                 {MaxFileSize: -1},
		`no column "x"`:               {Columns: []string{"x"}},
		`".." part`:                   {Prefix: "../x"},
		`row 1: column "s": "a"`:      {Format: format.CSV{NullIf: []string{"a"}}},
		`"2" would load back as NULL`: {Format: format.JSON{NullIf: []string{"2.0"}}},
		"set Quote or EscapeUnquoted": {Format: format.CSV{Quote: format.None}},
		"unset SingleLine":            {Format: format.CSV{SingleLine: true}},
		"unset TrimSpace":             {Format: format.JSON{TrimSpace: true}},
		"cannot spell 1926-04-03":     {Format: format.CSV{DateFormat: "DD.MM.YY"}},
		"stands for SQL's NULL":       {Format: format.JSON{}, Columns: []string{"v"}},
	} {
		laketest.Says(t, laketest.Err(tryUnload(t, l, u)), says)
	}
	laketest.Equal(t, stagedPaths(t, l.In), "")
	laketest.Says(t, laketest.Err(l.Unload(t.Context(), pipe.Unload{Into: "in"})), "From and Rows")

	l = filled(t, "s VARCHAR", "\"PK\x03\x04\"\n")
	laketest.Says(t, laketest.Err(tryUnload(t, l, pipe.Unload{Format: plainCSV})), "taken for a zip archive")
	laketest.Check(t, l.Close())
	laketest.Is(t, laketest.Err(tryUnload(t, l, pipe.Unload{})), penstock.ErrClosed)
}

func TestOthersReadWhatIsUnloaded(t *testing.T) {
	python, dir := testenv.Python(t), t.TempDir()
	l := filled(t, "n NUMBER(38,2), s VARCHAR, d DATE, v VARIANT", "1.5,\"a,\n\"\"\",9999-12-31,[1]\n,,,\n")
	for name, u := range map[string]pipe.Unload{
		"snappy": {Format: format.Parquet{}}, "none": {Format: format.Parquet{}, ParquetCompression: format.Uncompressed},
		"t.csv.gz": {Format: format.CSV{Header: true}}, "t.json.zst": {Format: format.JSON{Compression: format.Zstd}},
	} {
		u.From, u.Into, u.Prefix, u.Single = "t", "file://"+filepath.ToSlash(dir), name, true
		laketest.Check(t, laketest.Err(l.Unload(t.Context(), u)))
	}
	command := exec.CommandContext(t.Context(), python, "-c", `
import duckdb, pyarrow.parquet as pq
show = lambda rows: print([[v if v is None else str(v) for v in row] for row in rows])
for name in "snappy", "none":
    assert str(pq.ParquetFile(name).schema.column(3).logical_type) == "JSON"
    show(row.values() for row in pq.read_table(name).to_pylist())
for source in "read_parquet('snappy')", "read_parquet('none')", "'t.csv.gz'", "'t.json.zst'":
    show(duckdb.sql(f"SELECT n::DECIMAL(38,2), s, d, v FROM {source}").fetchall())`)
	command.Dir = dir
	out, err := command.CombinedOutput()
	laketest.Equal(t, string(out), strings.Repeat(`[['1.50', 'a,\n"', '9999-12-31', '[1]'], [None, None, None, None]]`+"\n", 6))
	laketest.Check(t, err)
}
