package format_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/test/testenv"
)

// parquetPeers runs the script with those files, and returns the folder that it wrote to.
func parquetPeers(t *testing.T, files ...string) string {
	t.Helper()
	out := t.TempDir()
	arguments := append([]string{"internal/parquet/testdata/peers.py", out}, files...)
	if output, err := exec.CommandContext(t.Context(), testenv.Python(t), arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return out
}

func parquetFilesIn(t *testing.T, dir string) []string {
	t.Helper()
	top, _ := filepath.Glob(filepath.Join(dir, "*.parquet"))
	below, _ := filepath.Glob(filepath.Join(dir, "*", "*.parquet"))
	if len(top) < 40 {
		t.Fatalf("%s has only %d files", dir, len(top))
	}
	return append(top, below...)
}

func parquetText(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// parquetAgrees compares a file's rows with lines of JSON.
func parquetAgrees(t *testing.T, path, lines string, tuning parse.Tuning) {
	t.Helper()
	got, want := parquetInput(parquetText(t, path)).read(t, tuning, true), slices.Collect(strings.Lines(lines))
	if got.Fatal != nil || len(got.Rejects) > 0 || len(got.Rows) != len(want) {
		t.Errorf("%s: %d rows of %d; %v %.300v", filepath.Base(path), len(got.Rows), len(want), got.Fatal, fmt.Sprint(got.Rejects))
		return
	}
	for i, row := range got.Rows {
		if row[0] != strings.TrimSpace(want[i]) && !parquetSame(parquetJSON(t, row[0]), parquetJSON(t, want[i])) {
			t.Errorf("%s, row %d:\n got %.3000s\nwant %.3000s", filepath.Base(path), i+1, row[0], want[i])
			return
		}
	}
}

func parquetJSON(t *testing.T, text string) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// parquetSame compares numbers by their digits, except where Python has spelled a float in its own way.
func parquetSame(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		return ok && maps.EqualFunc(got, want, parquetSame)
	case []any:
		got, ok := got.([]any)
		return ok && slices.EqualFunc(got, want, parquetSame)
	case json.Number:
		if f, _ := want.Float64(); got != want && (strings.HasSuffix(want.String(), ".0") || strings.Contains(want.String(), "e")) {
			return got == json.Number(strconv.FormatFloat(f, 'f', -1, 64)) || got == json.Number(strconv.FormatFloat(f, 'e', -1, 64))
		}
	}
	return got == want
}

func TestParquetAgreesWithItsWriters(t *testing.T) {
	for i, path := range parquetFilesIn(t, parquetPeers(t)) {
		parquetAgrees(t, path, parquetText(t, path+".json"), parse.Tuning{ChunkSize: []int{0, 1, 13}[i%3]})
	}
}

func TestParquetCorpus(t *testing.T) {
	// What PyArrow cannot read. The timestamps are those of int96_from_spark.md.
	known := map[string]string{
		"incorrect_map_schema.parquet": `{"my_map":{"parent":"another","name":"report"}}`,
		"int96_from_spark.parquet": `{"a":"2024-01-01T20:34:56.123456Z"}
			{"a":"2024-01-01T01:00:00Z"}
			{"a":"9999-12-31T03:00:00Z"}
			{"a":"2024-12-30T23:00:00Z"}
			{"a":null}
			{"a":"290000-12-30T23:00:00Z"}`,
	}
	files := parquetFilesIn(t, testenv.Corpus(t, "parquet"))
	out := parquetPeers(t, slices.DeleteFunc(slices.Clone(files), func(path string) bool { return known[filepath.Base(path)] != "" })...)
	for _, path := range files {
		want, ok := known[filepath.Base(path)]
		if !ok {
			want = parquetText(t, filepath.Join(out, filepath.Base(path)+".json"))
		}
		parquetAgrees(t, path, want, parse.Tuning{})
	}
}
