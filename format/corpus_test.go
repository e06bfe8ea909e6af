package format_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/testenv"
)

// eachFile runs a subtest for each file of a corpus that matches the pattern.
func eachFile(t *testing.T, corpus, pattern string, check func(t *testing.T, name, text string, expected []byte)) {
	dir := testenv.Corpus(t, corpus)
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no %s in %s (%v)", pattern, dir, err)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			expected, _ := os.ReadFile(filepath.Join(dir, "json", name+".json")) // bad files have none
			check(t, name, string(text), expected)
		})
	}
}

func checkByName(t *testing.T, text string, expected []byte, names []string) {
	var objects []map[string]string
	if err := json.Unmarshal(expected, &objects); err != nil {
		t.Fatal(err)
	}
	var want result
	for _, object := range objects {
		var row []string
		for _, name := range names {
			row = append(row, object[name])
		}
		want.Rows = append(want.Rows, row)
	}
	in := input{text: text, format: format.CSV{Header: true, KeepEmpty: true}, columns: columns(strings.Join(names, " text, ") + " text")}
	if got := in.readEveryWay(t, 1, 9); !reflect.DeepEqual(got, want) {
		t.Errorf("got %s %q, want %s", got, got.Warnings, want)
	}
}

func TestCSVSpectrum(t *testing.T) {
	eachFile(t, "csv-spectrum", "csvs/*.csv", func(t *testing.T, _, text string, expected []byte) {
		header, _, _ := strings.Cut(text, "\n")
		checkByName(t, text, expected, strings.Split(strings.TrimSpace(header), ","))
	})
}

func TestCSVTestData(t *testing.T) {
	eachFile(t, "csv-test-data", "csv/*.csv", func(t *testing.T, name, text string, expected []byte) {
		switch {
		case strings.HasPrefix(name, "header-"):
			checkByName(t, text, expected, []string{"foo", "bar", "baz"})
		case strings.HasPrefix(name, "bad-"):
			got := input{text: text, format: format.CSV{Header: true}, columns: columns("foo text, bar text, baz text")}.readEveryWay(t, 1, 9)
			// As in Snowflake, a file of no bytes has no rows, and lacks no header.
			if refused := len(got.Rejects) > 0 || got.Fatal != nil; len(got.Rows) > 0 || refused == (text == "") {
				t.Errorf("got %s", got)
			}
		default:
			var want result
			if err := json.Unmarshal(expected, &want.Rows); err != nil {
				t.Fatal(err)
			}
			got := input{text: text, format: format.CSV{KeepEmpty: true}, columns: textColumns(len(want.Rows[0]))}.readEveryWay(t, 1, 9)
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}

func TestJSONTestSuite(t *testing.T) {
	eachFile(t, "json-test-suite", "test_parsing/*.json", func(t *testing.T, name, text string, _ []byte) {
		// A comma may follow a top-level value, as docs/snowflake.md says.
		want := strings.HasPrefix(name, "y_") || name == "n_array_comma_after_close"
		if accepts(t, text) != want {
			t.Errorf("%.80q: accepted should be %v", text, want)
		}
	})
}

func TestRealJSON(t *testing.T) {
	eachFile(t, "json-simdjson", "*.json", func(t *testing.T, _, text string, _ []byte) {
		got := input{text: text, format: format.JSON{}, columns: columns("v variant")}.readEveryWay(t, 1<<16)
		if len(got.Rows) != 1 || !reflect.DeepEqual(decodeJSON(t, got.Rows[0][0]), decodeJSON(t, text)) {
			t.Errorf("got %.200s", got)
		}
	})
}
