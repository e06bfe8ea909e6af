// Package avro_test loads files that another Go library wrote.
package avro_test

import (
	"bytes"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/pipe"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

const schema = `{"type": "record", "name": "R", "fields": [
	{"name": "a", "type": "long"},
	{"name": "b", "type": ["null", "string"]},
	{"name": "c", "type": {"type": "map", "values": {"type": "array", "items": ["boolean", "double"]}}},
	{"name": "d", "type": {"type": "record", "name": "L", "fields": [{"name": "n", "type": "int"}, {"name": "next", "type": ["null", "L"]}]}},
	{"name": "e", "type": {"type": "fixed", "logicalType": "decimal", "name": "D", "size": 4, "precision": 9}},
	{"name": "f", "type": {"type": "enum", "name": "E", "symbols": ["A", "B"]}}
]}`

func TestAnotherLibrarysFilesLoad(t *testing.T) {
	for codec, options := range map[string][]ocf.WriterOpt{
		"null":      nil,
		"deflate":   {ocf.WithCodec(ocf.DeflateCodec(1))},
		"snappy":    {ocf.WithCodec(ocf.SnappyCodec())},
		"zstandard": {ocf.WithCodec(ocf.MustZstdCodec(nil, nil))},
	} {
		t.Run(codec, func(t *testing.T) {
			var file bytes.Buffer
			w, err := ocf.NewWriter(&file, avro.MustParse(schema), append(options, ocf.WithBlockCount(30))...)
			laketest.Check(t, err)
			var want []string
			for i := range 100 {
				text := strings.Repeat("text", i%9)
				laketest.Check(t, w.Encode(map[string]any{
					"a": i, "b": text, "c": map[string][]any{"k": {true, float64(i) + 0.5}},
					"d": map[string]any{"n": i, "next": map[string]any{"n": 1, "next": nil}}, "e": big.NewRat(int64(i), 1), "f": "B",
				}))
				want = append(want, fmt.Sprintf(`%d|%s|{"k":[true,%[1]d.5]}|{"n":%[1]d,"next":{"n":1,"next":null}}|%[1]d|B`, i, text))
			}
			laketest.Check(t, w.Close())

			l := laketest.New(t, "a INT, b TEXT, c OBJECT, d OBJECT, e INT, f TEXT")
			l.Put("rows.avro", file.String())
			l.Load(pipe.Copy{Format: format.Avro{}})
			laketest.Equal(t, l.Rows(), strings.Join(want, " "))
		})
	}
}
