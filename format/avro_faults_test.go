package format_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
)

func TestAvroFaultsAreNamed(t *testing.T) {
	ints, block := avroHeader(`"int"`), avroBlock(1, 7)
	deep := strings.Repeat(`{"type":"array","items":`, 101) + `"int"` + strings.Repeat("}", 101)
	twice := `{"type":"fixed","name":"F","size":1}`
	for _, c := range []struct{ file, want string }{
		{"id,name\n1,x\n", "this is plain text, not Avro"},
		{"PAR1\x15\x00\x15\x00", "this is Parquet, not Avro"},
		{"\xc3\x01fingerpr\x06abc", "single-object encoding"},
		{"\xc3\x01fingerpr\x0aabcde", "single-object encoding"},
		{"\x00\x00\x00\x00\x2a\x06abc", "Schema Registry (schema id 42)"},
		{"Obj\x00\x02\x02", "Avro 1.2"},
		{ints[:20], "ends too soon"},
		{"Obj\x01" + string(avroData(1, 1<<40)), "header, unless it is corrupt, is over the limit of 16 MiB"},
		{"Obj\x01\x00" + avroSync, "no schema"},
		{avroHeader(`"int"`, "avro.codec", "lz4"), `the Avro codec "lz4", which is not supported`},
		{avroHeader(`{"type"`), "not JSON"},
		{avroHeader(`"Order"`), `unknown type "Order"`},
		{avroHeader(avroRecord(twice, twice, `"F"`)), `defines the type "F" twice`},
		{avroHeader(strings.Replace(avroRecord(`"int"`, `"int"`), `"b"`, `"a"`, 1)), `the field "a" twice`},
		{avroHeader(deep), "nesting limit of 100 levels"},
		{ints + block + strings.Replace(block, "abc", "abd", 1), "block 2: its sync marker"},
		{ints + block + block[:5], "ends too soon"},
		{ints + block + "\x02", "ends too soon"},
		{ints + avroBlock(1, 7, 8), "1 bytes follow its 1 rows"},
		{ints + avroBlock(0, 7), "1 bytes follow its 0 rows"},
		{ints + avroBlock(1<<60, 7), "rows need more bytes"},
		{ints + avroBlock(-1, 7), "negative"},
		{ints + string(avroData(1, 1<<40)), "block, unless it is corrupt, is over the limit of 256 MiB"},
		{ints + avroBlock(1, bytes.Repeat([]byte{0xff}, 11)), "more than 64 bits"},
		{avroHeader(`"null"`) + avroBlock(1<<60), "rows that take no bytes"},
		{avroHeader(`"boolean"`) + avroBlock(1, 1), "neither 0 nor 1"},
		{avroHeader(`"string"`) + avroBlock(1, -1), "rows need more bytes"},
		{avroHeader(`["null","int"]`) + avroBlock(1, 2), "no branch 2"},
		{avroHeader(`["int"]`) + avroBlock(1, -1), "no branch -1"},
		{avroHeader(`{"type":"enum","name":"E","symbols":["A"]}`) + avroBlock(1, 1), "has the index 1"},
		{avroHeader(`{"type":"array","items":"int"}`) + avroBlock(1, -1, 2, 7, 0), "stated size"},
		{avroHeader(avroRecord(`"R"`)) + avroBlock(1, 0), "nesting limit of 10000 levels"},
		{avroHeader(`"int"`, "avro.codec", "snappy") + avroBlock(1, []byte("\x01\x00\x0e1234")), "checksum does not match"},
		{avroHeader(`"int"`, "avro.codec", "snappy") + avroBlock(1, []byte("\xff\xff\xff\x7f1234")), "not valid snappy"},
	} {
		got := input{text: c.file, format: format.Avro{}, columns: columns("v variant")}.readEveryWay(t)
		if got.Fatal == nil || !strings.Contains(got.Fatal.Message, c.want) {
			t.Errorf("%.100q: got %s %v, want %q", c.file, got, got.Fatal, c.want)
		}
	}
	if _, err := format.NewReader(t.Context(), strings.NewReader(""), format.Avro{Compression: "LZ4"}, columns("v variant"), nil); err == nil {
		t.Error("an unknown Compression was accepted")
	}
}

func TestAvroPartsKeepTheirOrder(t *testing.T) {
	const rows = 30_000
	got := input{text: avroSample(t, rows, 100, "null"), format: format.Avro{}, columns: columns("a int, e int"), options: byName}.readEveryWay(t, 999)
	for i, row := range got.Rows {
		if want := fmt.Sprint(i); row[0] != want || row[1] != want {
			t.Fatalf("row %d is %v", i, row)
		}
	}
	if len(got.Rows) != rows {
		t.Errorf("got %d rows and %v", len(got.Rows), got.Fatal)
	}
}

func TestDamagedAvro(t *testing.T) {
	for _, codec := range avroCodecs {
		good, dice := avroSample(t, 60, 30, codec), rand.New(rand.NewPCG(1, 2))
		in := input{text: good, format: format.Avro{}, columns: columns("v variant")}
		want, header := in.read(t, parse.Tuning{}, true), strings.Index(good, avroSync)+len(avroSync)
		if len(want.Rows) != 60 {
			t.Fatalf("%s: got %d rows and %v", codec, len(want.Rows), want.Fatal)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		const tries = 200
		for try := range tries {
			damaged, at := []byte(good), dice.IntN(len(good))
			cut := try%4 == 0
			if damaged[at] ^= byte(1 + dice.IntN(255)); cut {
				damaged = damaged[:at]
			}
			in.text = string(damaged)
			got := in.read(t, parse.Tuning{}, try%2 == 0)
			hasChecksum := at >= header && codec != "null" && codec != "deflate"
			switch {
			case got.Fatal != nil && strings.Contains(got.Fatal.Message, "gave up"):
				t.Fatalf("%s, at %d: %v", codec, at, got.Fatal)
			case got.Fatal != nil:
			case cut && at > 0 && !strings.HasSuffix(in.text, good[header-16:header]):
				t.Fatalf("%s: a cut at %d went unnoticed", codec, at)
			case !cut && hasChecksum && !reflect.DeepEqual(got, want):
				t.Fatalf("%s: damage at %d went unnoticed", codec, at)
			}
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > tries*4<<20 {
			t.Errorf("%s: %d bytes were allocated", codec, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestAvroBlockFarLargerThanItIsStored(t *testing.T) {
	long := strings.Repeat("ab", 9<<19) // too large for the buffer to be left from another block
	plain := avroData(long)
	for _, c := range []struct {
		name, codec string
		stored      []byte
	}{
		{"deflate", "deflate", avroCompress(t, "deflate", plain)},
		{"snappy", "snappy", avroCompress(t, "snappy", plain)},
		{"a zstd frame that states its size", "zstandard", zstd.EncodeTo(nil, plain)},
		{"a streamed zstd frame", "zstandard", avroCompress(t, "zstandard", plain)},
	} {
		file := avroHeader(`"string"`, "avro.codec", c.codec) + avroBlock(1, c.stored)
		got := input{text: file, format: format.Avro{}, columns: columns("value text")}.read(t, parse.Tuning{}, true)
		if len(got.Rows) != 1 || got.Rows[0][0] != long {
			t.Errorf("%s: got %.50v %v", c.name, got, got.Fatal)
		}
	}
}
