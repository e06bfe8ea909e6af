package format_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/testenv"
)

// hollow is a large file that takes no memory: zeros, between a head and a tail.
type hollow struct {
	head, tail string
	zeros      int64
}

func (h hollow) ReadAt(p []byte, at int64) (int, error) {
	clear(p)
	copy(p, h.head[min(at, int64(len(h.head))):])
	if start := int64(len(h.head)) + h.zeros - at; start < int64(len(p)) {
		copy(p[max(start, 0):], h.tail[max(-start, 0):])
	}
	return len(p), nil
}

func (h hollow) open() io.Reader {
	return io.NewSectionReader(h, 0, int64(len(h.head)+len(h.tail))+h.zeros)
}

func after(start string, r io.Reader) io.Reader { return io.MultiReader(strings.NewReader(start), r) }

func nestedArrays(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func objectOfKeys(n int) string {
	var members strings.Builder
	for i := range n - 1 {
		fmt.Fprintf(&members, `"%d":null,`, i)
	}
	return "{" + members.String() + `"a":1}`
}

// overLimit is a file past a limit, and the MiB that may be allocated to find that out.
type overLimit struct {
	want    string
	mostMiB int
	source  io.Reader
}

func wantRefusals(t *testing.T, f format.Format, list string, cases ...overLimit) {
	t.Helper()
	for _, c := range cases {
		var err error
		used := testenv.Allocated(func() { _, err = drain(t.Context(), t, c.source, f, columns(list)) })
		if _, isFault := errors.AsType[*format.RowError](err); !isFault || !strings.Contains(err.Error(), c.want) || used > c.mostMiB<<20 {
			t.Errorf("%T: got %.300v after %d MiB, want %q within %d", f, err, used>>20, c.want, c.mostMiB)
		}
	}
}

func TestLimitsOfText(t *testing.T) {
	const record, mostMiB = "record size limit of 64 MiB", 400
	wantRefusals(t, format.CSV{}, "a text", overLimit{record, mostMiB, after("1\n\"", repeating("a line\n"))})
	wantRefusals(t, format.CSV{Header: true}, "a text", overLimit{record, mostMiB, after(`"`, repeating("x"))})
	wantRefusals(t, format.CSV{SkipTrailer: 1}, "a text", overLimit{record, mostMiB, after("1\n", repeating("x"))})
	if _, err := format.Infer(t.Context(), repeating("x"), format.Auto{}, nil); err == nil || !strings.Contains(err.Error(), record) {
		t.Errorf("inferring from a line with no end: %.300v", err)
	}
	wantRefusals(t, format.CSV{Ragged: true}, "a text",
		overLimit{"column count limit of 16384", 16, strings.NewReader("1" + strings.Repeat(",", format.MaxColumns) + "\n")})
	wantRefusals(t, format.JSON{}, "a int",
		overLimit{record, mostMiB, after("{\"a\":1}\n\"", repeating("x"))},
		overLimit{"depth limit of 1000", 16, strings.NewReader(nestedArrays(format.MaxJSONDepth + 1))},
		overLimit{"limit of 100000 keys", 64, strings.NewReader(objectOfKeys(100_001))})

	for list, text := range map[string]string{"a variant": nestedArrays(format.MaxJSONDepth), "a int": objectOfKeys(100_000)} {
		if rows, err := drain(t.Context(), t, strings.NewReader(text), format.JSON{}, columns(list)); rows != 1 || err != nil {
			t.Errorf("%.20s, at its limit: %d rows, %v", text, rows, err)
		}
	}
	widest := strings.NewReader(strings.Repeat(",", format.MaxColumns-1))
	if rows, err := drain(t.Context(), t, widest, format.CSV{}, textColumns(format.MaxColumns)); rows != 1 || err != nil {
		t.Errorf("at the column count limit: %d rows, %v", rows, err)
	}
	if _, err := format.NewReader(t.Context(), nil, nil, textColumns(format.MaxColumns+1), nil); err == nil || !strings.Contains(err.Error(), "column count limit") {
		t.Errorf("too many columns: %v", err)
	}
}

func TestLimitsOfXML(t *testing.T) {
	chain := `<!ENTITY e33 "x">`
	for i := range 33 {
		chain += fmt.Sprintf(`<!ENTITY e%d "&e%d;">`, i, i+1)
	}
	wantRefusals(t, format.XML{}, "v variant",
		overLimit{"DOCTYPE is over the limit of 1 MiB", 32, strings.NewReader("<!DOCTYPE a [" + strings.Repeat(`<!ENTITY e "x">`, 80_000) + "]><a/>")},
		overLimit{"nesting limit of 32 levels", 16, strings.NewReader("<!DOCTYPE a [" + chain + "]><a>&e0;</a>")})
}

func TestLimitsOfParquet(t *testing.T) {
	const overFooter, overStructs = 256<<20 + 1, 8<<20 + 1
	x := parquetRequired(pq.Int32)
	// A list in a field that no reader knows, each of whose zeros is an empty struct.
	list := string(binary.AppendUvarint([]byte("\xf9\xfc"), overStructs))
	// A page header whose unknown field is longer than any header may be.
	header := string(binary.AppendUvarint([]byte("\xf8"), 17<<20))
	chunk := parquetColumn(x, parquetData(1, parquetPlain[int32](7))).withChunk(func(c *pq.ColumnChunk) { c.MetaData.TotalCompressedSize = 18 << 20 })
	wantRefusals(t, format.Parquet{}, "v variant",
		overLimit{"footer is over the limit of 256 MiB", 1, hollow{"PAR1", parquetEnded("", overFooter), overFooter}.open()},
		overLimit{"limit of 8388608 entries", 16, hollow{"PAR1" + list, parquetEnded("", len(list)+overStructs), overStructs}.open()},
		overLimit{"limit of 100000 fields", 4, strings.NewReader(parquetFile{fields: slices.Repeat([]parquetField{x}, 100_000)}.input(t).text)},
		overLimit{"page header is over the limit of 16 MiB", 64, hollow{"PAR1" + header, chunk.input(t).text, 18 << 20}.open()},
		overLimit{"limit of 256 MiB for one that must be held", 700, after("PAR1", repeating("zero"))})
}

func TestLimitsOfORC(t *testing.T) {
	one := orcColumn{name: "n", kind: orcLong, data: orcSigned(1)}
	with := func(change func(f *orcFile)) io.Reader {
		f := orcTable(1, one)
		change(&f)
		return strings.NewReader(f.String())
	}
	wantRefusals(t, format.ORC{}, "v variant",
		overLimit{"footer is over the limit of 64 MiB", 400, with(func(f *orcFile) { f.codec, f.footer = orcSnappy, make([]byte, 65<<20) })},
		overLimit{"does not decompress", 64, with(func(f *orcFile) { f.codec, f.blockSize, f.footer = orcSnappy, 17<<20, make([]byte, 17<<20) })},
		overLimit{"limit of 100000 types", 32, with(func(f *orcFile) { f.footer = bytes.Repeat(orcMessage(4), 100_000) })},
		overLimit{"limit of 2147483647 rows", 4, with(func(f *orcFile) { f.rows = 1 << 31 })})
}

func TestLimitsOfAvro(t *testing.T) {
	decimal := avroHeader(avroLogical("bytes", "decimal", `,"precision":20000`)) + avroBlock(1, strings.Repeat("7", 4<<10+1))
	wantRefusals(t, format.Avro{}, "v variant", overLimit{"limit of 4096 bytes", 4, strings.NewReader(decimal)})
}
