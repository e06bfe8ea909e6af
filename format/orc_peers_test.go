package format_test

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/test/testenv"
)

func orcPeer(t *testing.T, command string, files ...string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	arguments := append([]string{filepath.Join("internal", "orc", "testdata", "peer.py"), command, dir}, files...)
	if output, err := exec.CommandContext(t.Context(), testenv.Python(t), arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir
}

func orcContent(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err == nil && filepath.Ext(path) == ".gz" {
		var plain io.Reader
		if plain, err = gzip.NewReader(bytes.NewReader(content)); err == nil {
			content, err = io.ReadAll(plain)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// orcCompare checks records against lines of JSON, token by token, with a rule
// for the tokens that are spelled differently.
func orcCompare(t *testing.T, got result, lines string, same func(got, want string) bool) {
	t.Helper()
	want := slices.Collect(strings.Lines(lines))
	if got.Fatal != nil || len(got.Rejects) > 0 || len(got.Rows) != len(want) {
		t.Fatalf("got %d rows, want %d: %v %.300v", len(got.Rows), len(want), got.Fatal, got.Rejects)
	}
	for i, row := range got.Rows {
		for ours, theirs := row[0], want[i]; ours != "" || strings.TrimSpace(theirs) != ""; {
			var a, b string
			a, ours = orcToken(ours, false)
			b, theirs = orcToken(theirs, strings.HasPrefix(a, `"`))
			if a != b && !same(a, b) {
				t.Fatalf("row %d has %s for %s:\n got %s\nwant %s", i+1, a, b, row[0], want[i])
			}
		}
	}
}

// orcToken cuts a token off JSON. A flat array is one token where a string is due.
func orcToken(text string, isString bool) (token, rest string) {
	text = strings.TrimLeft(text, " ")
	end := strings.IndexAny(text, "[]{}:,\n")
	switch {
	case strings.HasPrefix(text, `"`):
		token, _ = strconv.QuotedPrefix(text)
		end = len(token)
	case isString:
		end = strings.IndexByte(text, ']') + 1
	case end < 0:
		return text, ""
	}
	end = min(max(end, 1), len(text))
	return text[:end], text[end:]
}

func orcSameValue(got, want string) bool {
	if strings.HasPrefix(got, `"`) {
		a, _ := strconv.Unquote(got)
		b, err := strconv.Unquote(want)
		return err == nil && a == b
	}
	x, isNumber := new(big.Rat).SetString(got)
	y, isAlso := new(big.Rat).SetString(want)
	return isNumber && isAlso && x.Cmp(y) == 0
}

// orcSameAsPrinted allows for how the ORC project prints: bytes as numbers, a space in
// a timestamp, floats to seven digits, and a decimal of no declared type cut at six places.
func orcSameAsPrinted(got, want string) bool {
	if strings.HasPrefix(want, "[") {
		var value []byte
		return json.Unmarshal([]byte(want), &value) == nil && got == `"`+hex.EncodeToString(value)+`"`
	}
	if x, err := strconv.ParseFloat(got, 64); err == nil && float64(float32(x)) == x && strconv.FormatFloat(x, 'g', 7, 64) == want {
		return true
	}
	_, fraction, _ := strings.Cut(want, ".")
	return got == strings.Replace(strings.Replace(want, " ", "T", 1), `.0"`, `"`, 1) ||
		len(fraction) == 6 && len(got) == len(want)+1 && strings.HasPrefix(got, want) || orcSameValue(got, want)
}

func TestORCCorpus(t *testing.T) {
	dir := testenv.Corpus(t, "orc")
	refused := map[string]string{"TestVectorOrcFile.testLzo": "LZO compression", "version1999": "version 19.99"}
	// PyArrow does not open these. The numbers are what orc-contents prints.
	known := map[string]string{"zero": ""}
	for i := range 100 {
		known["TestOrcFile.testWithoutCompressionBlockSize"] += fmt.Sprintln(i + 1)
	}
	var unjudged []string
	eachFile(t, "orc", "*.orc", func(t *testing.T, name, file string, _ []byte) {
		expected := filepath.Join(dir, "expected", name+".jsn.gz")
		if lines, ok := known[name]; ok {
			orcCompare(t, orcRecords(t, file, parse.Tuning{}), lines, orcSameValue)
		} else if cause, ok := refused[name]; ok {
			orcWantRefusal(t, orcRecords(t, file, parse.Tuning{}), cause)
		} else if _, err := os.Stat(expected); err == nil {
			orcCompare(t, orcRecords(t, file, parse.Tuning{}), orcContent(t, expected), orcSameAsPrinted)
		} else {
			unjudged = append(unjudged, filepath.Join(dir, name+".orc"))
		}
	})
	t.Run("PyArrow", func(t *testing.T) {
		answers := orcPeer(t, "read", unjudged...)
		for _, path := range unjudged {
			name := strings.TrimSuffix(filepath.Base(path), ".orc")
			t.Run(name, func(t *testing.T) {
				file, want := orcContent(t, path), orcContent(t, filepath.Join(answers, name+".json"))
				if !strings.HasPrefix(want, "[") {
					orcCompare(t, orcRecords(t, file, parse.Tuning{}), want, orcSameValue)
				} else if got := orcChecksums(t, file); got != want {
					t.Errorf("got the checksums %s, want %s", got, want)
				}
			})
		}
	})
}

// orcChecksums sums the columns of the demo files, as peer.py does.
func orcChecksums(t *testing.T, file string) string {
	table := columns("_col0 int, _col1 text, _col2 text, _col3 text, _col4 int, _col5 text, _col6 int, _col7 int, _col8 int")
	reader, err := format.NewReader(t.Context(), strings.NewReader(file), format.ORC{}, table, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	sums := make([]uint32, len(table))
	var values []byte
	for reader.Next() {
		for c, column := range reader.Record().Columns() {
			switch values = values[:0]; column := column.(type) {
			case *array.Int64:
				values = append(values, arrow.Int64Traits.CastToBytes(column.Int64Values())...)
			case *array.String:
				for row := range column.Len() {
					values = append(append(values, column.Value(row)...), '\n')
				}
			}
			sums[c] = crc32.Update(sums[c], crc32.IEEETable, values)
		}
	}
	if err := reader.Err(); err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(fmt.Sprint(sums), " ", ", ")
}

func TestORCFromPyArrow(t *testing.T) {
	dir := orcPeer(t, "write")
	want := orcContent(t, filepath.Join(dir, "rows.json"))
	paths, _ := filepath.Glob(filepath.Join(dir, "*.orc"))
	if len(paths) == 0 {
		t.Fatal("no file was written")
	}
	first := orcRecords(t, orcContent(t, paths[0]), parse.Tuning{})
	orcCompare(t, first, want, orcSameValue)
	for i, path := range paths {
		got := orcRecords(t, orcContent(t, path), parse.Tuning{ChunkSize: []int{0, 7, 513}[i%3], Workers: 1 + i%4})
		if got.String() != first.String() {
			t.Errorf("%s differs from %s: %v", filepath.Base(path), filepath.Base(paths[0]), got.Fatal)
		}
	}
}
