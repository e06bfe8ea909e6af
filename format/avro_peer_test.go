package format_test

import (
	"encoding/json"
	"maps"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/test/testenv"
)

// avroExact replaces each number with its exact value, whatever its spelling.
func avroExact(value any) any {
	switch value := value.(type) {
	case json.Number:
		exact, _ := new(big.Rat).SetString(string(value))
		return [1]string{exact.String()}
	case []any:
		for i := range value {
			value[i] = avroExact(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = avroExact(value[key])
		}
	}
	return value
}

func avroRead(t *testing.T, path string, columns []format.Column, options format.ReaderOptions) result {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got := input{text: string(data), format: format.Avro{}, columns: columns, options: options}.read(t, parse.Tuning{ChunkSize: 7}, true)
	if got.Fatal != nil || len(got.Rejects) > 0 {
		t.Fatalf("%s: %v %v", path, got.Fatal, got.Rejects)
	}
	return got
}

// avroCompare checks whole records, and every third field by name.
func avroCompare(t *testing.T, arguments ...string) {
	script := exec.CommandContext(t.Context(), testenv.Python(t), append([]string{"testdata/avro_peer.py"}, arguments...)...)
	script.Stderr = t.Output()
	printed, err := script.Output()
	if err != nil {
		t.Fatal(err)
	}
	files := avroExact(decodeJSON(t, string(printed))).(map[string]any)
	if len(files) < 5 {
		t.Fatalf("only %d files were read", len(files))
	}
	for path, rows := range files {
		want, whole := rows.([]any), avroRead(t, path, columns("v variant"), format.ReaderOptions{})
		var some []format.Column
		for names := range slices.Chunk(slices.Sorted(maps.Keys(want[0].(map[string]any))), 3) {
			some = append(some, format.Column{Name: names[0], Type: format.Variant})
		}
		picked := avroRead(t, path, append(some, format.Column{Name: "absent", Type: format.Variant}), byName)
		if len(whole.Rows) != len(want) || len(picked.Rows) != len(want) {
			t.Fatalf("%s: got %d and %d rows, want %d", path, len(whole.Rows), len(picked.Rows), len(want))
		}
		for i, row := range want {
			if !reflect.DeepEqual(avroExact(decodeJSON(t, whole.Rows[i][0])), row) {
				t.Fatalf("%s, row %d:\n got %s\nwant %v", path, i, whole.Rows[i][0], row)
			}
			for c, column := range some {
				got, want := strings.ReplaceAll(picked.Rows[i][c], null, "null"), row.(map[string]any)[column.Name]
				if !reflect.DeepEqual(avroExact(decodeJSON(t, got)), want) {
					t.Fatalf("%s, row %d, %s: got %s, want %v", path, i, column.Name, got, want)
				}
			}
		}
	}
}

func TestAvroWrittenByFastavro(t *testing.T) { avroCompare(t, "write", t.TempDir()) }

func TestAvroCorporaAgreeWithFastavro(t *testing.T) {
	apache := testenv.Corpus(t, "avro")
	arrow, _ := filepath.Glob(filepath.Join(testenv.Corpus(t, "avro-arrow"), "*.avro"))
	weather, _ := filepath.Glob(filepath.Join(apache, "weather*.avro"))
	avroCompare(t, slices.Concat([]string{"read", filepath.Join(apache, "schemas", "withUnion", "data.avro")}, arrow, weather)...)
}

func TestAvroWeather(t *testing.T) {
	expected, err := os.ReadFile(filepath.Join(testenv.Corpus(t, "avro"), "weather.json"))
	if err != nil {
		t.Fatal(err)
	}
	eachFile(t, "avro", "weather*.avro", func(t *testing.T, name, text string, _ []byte) {
		got := slices.Concat(input{text: text, format: format.Avro{}, columns: columns("v variant")}.readEveryWay(t, 2).Rows...)
		want := strings.Fields(string(expected))
		if strings.HasSuffix(name, "sorted") {
			slices.Sort(got)
			slices.Sort(want)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

// Fastavro cannot read this file, whose metadata is not all text.
func TestAvroWithItsSyncMarkerInItsMetadata(t *testing.T) {
	got := avroRead(t, filepath.Join(testenv.Corpus(t, "avro"), "syncInMeta.avro"), columns("v variant"), format.ReaderOptions{})
	if len(got.Rows) != 6001 || !strings.HasPrefix(got.Rows[0][0], `{"ID":1,"First":"Dante",`) {
		t.Errorf("got %d rows: %.300s", len(got.Rows), got)
	}
}
