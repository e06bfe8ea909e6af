package format_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	codecs "github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
)

func TestParquetRefusesOnlyTheFieldsThatAreWanted(t *testing.T) {
	page := parquetData(1, parquetPlain[int32](7))
	with := func(field parquetField) parquetFile {
		return parquetFile{fields: []parquetField{field, parquetLeaf(pq.Required, "id", pq.Int32)}, rows: 1, chunks: [][]parquetPage{{page}, {page}}}
	}
	x := parquetRequired(pq.Int32)
	alp := with(x)
	alp.chunks[0] = []parquetPage{page.encoded(42)}
	for feature, file := range map[string]parquetFile{
		"LZO compression":                with(x).withChunk(func(c *pq.ColumnChunk) { c.MetaData.Codec = pq.LZO }),
		"unknown compression 99":         with(x).withChunk(func(c *pq.ColumnChunk) { c.MetaData.Codec = 99 }),
		"an encrypted column":            with(x).withChunk(func(c *pq.ColumnChunk) { c.CryptoMetadata.Value = &pq.EncryptionWithColumnKey{} }),
		"stored in another file":         with(x).withChunk(func(c *pq.ColumnChunk) { c.FilePath = "part-0.parquet" }),
		"a VARIANT whose fields":         with(parquetGroup(pq.Required, "x", x).logical(&pq.VariantType{})),
		"the logical type UUID on INT32": with(x.logical(&pq.UUIDType{})),
		"DECIMAL(5,-1)":                  with(x.logical(&pq.DecimalType{Precision: 5, Scale: -1})),
		"a group with no fields":         with(parquetGroup(pq.Required, "x", x, parquetGroup(pq.Optional, "y"))),
		"the unknown encoding 42":        alp,
	} {
		in := file.input(t)
		parquetFails(t, in, feature)
		in.columns, in.options = columns("id INT"), byName
		if in.readEveryWay(t).String() != "[7]" {
			t.Errorf("beside %s: %v", feature, in.readEveryWay(t))
		}
	}
}

func TestParquetFaultsAreNamed(t *testing.T) {
	x, repeated := parquetRequired(pq.Int32), parquetLeaf(pq.Repeated, "x", pq.Int32)
	page := parquetData(2, parquetPlain[int32](7, 8))
	good := parquetColumn(x, page)
	checked, inflated, huge := page, page, page
	checked.CRC, inflated.UncompressedPageSize, huge.UncompressedPageSize = 1, 200<<20, 1<<30
	deep := x
	for range format.MaxSchemaDepth {
		deep = parquetGroup(pq.Required, "x", deep)
	}
	list := func(repeats, definitions string) parquetPage {
		return parquetData(len(repeats), parquetLevels(repeats), parquetLevels(definitions), make([]byte, 16))
	}
	const many = 1 << 20
	endless := parquetData(many, parquetSized(string(slices.Concat(parquetRun(1, 0), parquetRun(many, 1)))), parquetSized(string(parquetRun(many, 1))), []byte{0})
	for cause, file := range map[string]parquetFile{
		"does not match its checksum": parquetColumn(x, checked),
		"fewer rows than":             good.withRows(3),
		"more rows than":              good.withRows(1),
		"has no rows":                 good.withRows(0),
		"lack 1 of the file's 3 rows": good.edited(func(m *pq.FileMetaData) { m.NumRows = 3 }),
		"its chunk has 1 left":        good.withChunk(func(c *pq.ColumnChunk) { c.MetaData.NumValues = 1 }),
		"outside the file's data":     good.withChunk(func(c *pq.ColumnChunk) { c.MetaData.DataPageOffset = 1 << 40 }),
		"a chunk is of INT64":         good.withChunk(func(c *pq.ColumnChunk) { c.MetaData.Type = pq.Int64 }),
		"rows and no columns":         {rows: 1 << 60},
		"ends before its values":      parquetColumn(x, parquetData(3, page.body)),
		"more values than":            parquetColumn(x, parquetData(1, page.body).encoded(pq.ByteStreamSplit)),
		"beyond the 2 values":         parquetColumn(x, parquetDictionary(2, page.body), parquetData(1, []byte{2}, parquetRun(1, 2)).encoded(pq.RLEDictionary)),
		"a level is 2":                parquetColumn(repeated, list("0", "2")),
		"a list that has not begun":   parquetColumn(repeated, list("01", "01")).withRows(1),
		"8 bytes cannot hold":         parquetColumn(x, inflated).in(pq.Zstd),
		"a page is over the limit":    parquetColumn(x, huge).in(pq.Brotli),
		"over the nesting limit":      parquetColumn(deep, page),
		"a row is over the limit": parquetColumn(parquetLeaf(pq.Repeated, "x", pq.ByteArray),
			parquetDictionary(1, parquetSized(strings.Repeat("x", 1<<20))), endless.encoded(pq.RLEDictionary)).withRows(1),
		"disagree on how it is nested": {
			fields: []parquetField{parquetGroup(pq.Repeated, "x", x, parquetLeaf(pq.Required, "y", pq.Int32))}, rows: 2,
			chunks: [][]parquetPage{{list("010", "111")}, {list("001", "111")}},
		},
	} {
		t.Run(cause, func(t *testing.T) { parquetFails(t, file.input(t), cause) })
	}
	footer := func(thrift string) string { return parquetEnded("PAR1"+thrift, len(thrift)) }
	for cause, file := range map[string]string{
		"an encrypted footer":       "PARE" + strings.Repeat("\x00", 20) + "PARE",
		"this is JSON, not Parquet": `{"a": "some text"}`,
		"does not end in PAR1":      good.input(t).text[:40],
		"larger than the file":      parquetEnded("PAR1", 1<<30),
		"ends too soon":             footer("\x29\xfc\xff\xff\xff\xff\x07"), // a list of 2^31 elements
		"nests beyond":              footer("\x15\x00" + strings.Repeat("\x1c", 1<<20)),
	} {
		t.Run(cause, func(t *testing.T) { parquetFails(t, parquetInput(file), cause) })
	}
}

// parquetBatches reads a file, and returns its rows and the most that a record had.
func parquetBatches(t *testing.T, file io.Reader, column string) (rows, most int64) {
	t.Helper()
	reader, err := format.NewReader(t.Context(), file, format.Parquet{}, columns(column), &byName)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	for reader.Next() {
		rows, most = rows+reader.Record().NumRows(), max(most, reader.Record().NumRows())
	}
	if err := reader.Err(); err != nil {
		t.Fatal(err)
	}
	return rows, most
}

func TestParquetBatchesOfLongValuesAreShort(t *testing.T) {
	const rows, length = 100, 100 << 10
	dictionary := parquetDictionary(1, parquetSized(strings.Repeat("x", length)))
	every := func(level byte) []byte { return parquetSized(string(parquetRun(rows, level))) }
	for repetition, page := range map[pq.FieldRepetitionType]parquetPage{
		pq.Required: parquetData(rows, []byte{0}),
		pq.Repeated: parquetData(rows, every(0), every(1), []byte{0}),
	} {
		in := parquetColumn(parquetLeaf(repetition, "x", pq.ByteArray).converted(deprecated.UTF8), dictionary, page.encoded(pq.RLEDictionary)).input(t)
		if got, most := parquetBatches(t, strings.NewReader(in.text), "x VARCHAR"); got != rows || most*length > 2<<20 {
			t.Errorf("%s: %d rows, and %d in one batch", repetition, got, most)
		}
	}
}

type parquetRow struct {
	ID     int64     `parquet:"id,delta"`
	Price  int64     `parquet:"price,decimal(2:15)"`
	Day    int32     `parquet:"day,date,dict"`
	Flag   *bool     `parquet:"flag"`
	Ratio  float64   `parquet:"ratio,split"`
	Name   *string   `parquet:"name,dict"`
	Note   string    `parquet:"note,delta"`
	Plain  string    `parquet:"plain,plain"`
	Length string    `parquet:"length"`
	Key    [16]byte  `parquet:"key,uuid"`
	Grid   [][]int32 `parquet:"grid,list"`
	Parts  []struct {
		A int32
		B *string
	} `parquet:"parts,list"`
}

const parquetRowColumns = "id INT, price NUMBER(15,2), day DATE, flag BOOLEAN, ratio FLOAT, name VARCHAR, note VARCHAR, " +
	"plain VARCHAR, length BINARY, key VARCHAR, grid ARRAY, parts VARIANT"

// parquetSample has another library write rows, and returns the file and what should come of it.
func parquetSample(t testing.TB, n int, options ...parquet.WriterOption) (in input, want [][]string) {
	t.Helper()
	rows := make([]parquetRow, n)
	for i := range rows {
		r, text := &rows[i], fmt.Sprint("text ", i%7)
		*r = parquetRow{ID: int64(i * i), Price: int64(-100*i - 1), Day: int32(i % 9), Ratio: float64(i) / 4, Note: text, Plain: text, Length: text}
		binary.BigEndian.PutUint32(r.Key[:], uint32(i))
		flag, name, grid, parts := null, null, "[]", "[]"
		if i%3 > 0 {
			r.Flag, r.Name, r.Grid, r.Parts = new(i%2 == 0), &text, [][]int32{{int32(i), 1}, {}}, slices.Grow(r.Parts, 2)[:2]
			r.Parts[1].A, r.Parts[1].B = int32(i), &text
			flag, name, grid, parts = fmt.Sprint(*r.Flag), text, fmt.Sprintf("[[%d,1],[]]", i), fmt.Sprintf(`[{"A":0,"B":null},{"A":%d,"B":%q}]`, i, text)
		}
		want = append(want, []string{
			fmt.Sprint(r.ID), fmt.Sprintf("-%d.01", i), fmt.Sprint("1970-01-0", r.Day+1), flag, fmt.Sprint(r.Ratio), name, text, text,
			fmt.Sprintf("%x", text), fmt.Sprintf("%08x-0000-0000-0000-000000000000", i), grid, parts,
		})
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return input{text: file.String(), format: format.Parquet{}, columns: columns(parquetRowColumns)}, want
}

var parquetCodecs = []codecs.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw}

func TestParquetIntoTypedColumns(t *testing.T) {
	for i, codec := range parquetCodecs {
		in, want := parquetSample(t, 300, parquet.Compression(codec), parquet.DataPageVersion(1+i%2), parquet.MaxRowsPerRowGroup(170), parquet.PageBufferSize(500))
		if got := in.readEveryWay(t, 7); !reflect.DeepEqual(got.Rows, want) {
			t.Errorf("%s:\n got %.900v %v\nwant %.900v", codec, got, got.Fatal, fmt.Sprint(want))
		}
	}
}

// parquetSurvives reads a damaged file, which may load or fail.
func parquetSurvives(t *testing.T, in input) result {
	t.Helper()
	got := in.read(t, parse.Tuning{Workers: 1}, true)
	if got.Fatal != nil && strings.Contains(got.Fatal.Message, "a decoder gave up") {
		t.Fatalf("%s\n%q", got.Fatal.Message, in.text)
	}
	return got
}

func TestParquetSurvivesDamage(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	const rounds, mostPerRound = 100, 4 << 20
	for i, codec := range append(parquetCodecs, &parquet.Uncompressed) {
		in, _ := parquetSample(t, 20, parquet.Compression(codec), parquet.DataPageVersion(2-i/6))
		good := parquetWithoutChecksums(t, in.text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range rounds {
			damaged := []byte(good)
			for range 1 + random.IntN(3) {
				damaged[random.IntN(len(damaged))] ^= []byte{1 << random.IntN(8), byte(random.Uint32())}[random.IntN(2)]
			}
			in.text = string(damaged)
			parquetSurvives(t, in)
			if in.text = good[:1+random.IntN(len(good)-1)]; parquetSurvives(t, in).Fatal == nil {
				t.Fatalf("%d of %d bytes loaded", len(in.text), len(good))
			}
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > rounds*mostPerRound {
			t.Errorf("%s: %d MiB were allocated", codec, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
}

// parquetWithoutChecksums lets damage reach the decoders. It gives the field of
// each CRC a type of the same encoding, for which a reader passes it over.
func parquetWithoutChecksums(t testing.TB, file string) string {
	t.Helper()
	const nextInt32, nextInt64 = 0x15, 0x16
	data := []byte(file)
	parsed, err := parquet.OpenFile(strings.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	var pages []int64
	for i, chunk := range parsed.Metadata().RowGroups[0].Columns {
		pages = append(pages, chunk.MetaData.DictionaryPageOffset, parsed.OffsetIndexes()[i].PageLocations[0].Offset)
	}
	for _, at := range slices.DeleteFunc(pages, func(at int64) bool { return at == 0 }) {
		for range 3 {
			_, n := binary.Varint(data[at+1:])
			at += 1 + int64(n)
		}
		if data[at] != nextInt32 {
			t.Fatalf("the page has no CRC at %d", at)
		}
		data[at] = nextInt64
	}
	return string(data)
}
