package format_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/internal/types"
)

func wantNoPanic(t *testing.T, fatal *format.RowError) {
	t.Helper()
	if fatal != nil && strings.Contains(fatal.Message, "a decoder gave up") {
		t.Fatal(fatal)
	}
}

// readFrugally fails on a recovered panic, and on memory that is out of
// proportion to what goes in and comes out.
func (in input) readFrugally(t *testing.T, tuning parse.Tuning) (got result) {
	t.Helper()
	used := testenv.Allocated(func() { got = in.read(t, tuning, true) })
	wantNoPanic(t, got.Fatal)
	size, isTooLarge := len(in.text)+got.size(), func(e format.RowError) bool { return e.Code == types.CodeTooLarge }
	if got.Fatal != nil && isTooLarge(*got.Fatal) || slices.ContainsFunc(got.Rejects, isTooLarge) {
		size += format.MaxRecordSize / 4
	} else if got.Fatal != nil { // a row may claim up to the limit before its data is found missing
		size += format.MaxRecordSize / 8
	}
	if used > 64<<20+64*size {
		t.Fatalf("%d bytes took %d MiB, and gave %.200s (%v)", len(in.text), used>>20, got, got.Fatal)
	}
	return got
}

// checkBinary reads a file as documents, in batches of two sizes, and into its own columns.
func checkBinary(t *testing.T, f format.Format, file string) {
	// A few bytes can stand for any number of rows.
	in := input{text: file, format: f, columns: columns("v variant"), most: 32 << 10}
	documents := in.readFrugally(t, parse.Tuning{Workers: 1, ChunkSize: 200})
	wantSoundJSON(t, in.columns, documents)
	if documents.Fatal != nil || in.hasEnough(documents) {
		return
	}
	wantNumbered(t, documents)
	if got := in.readFrugally(t, parse.Tuning{Workers: 2, ChunkSize: 3}); !reflect.DeepEqual(got, documents) {
		t.Fatalf("in small batches %s\n   in large ones %s\n%s", got, documents, firstDifference(got, documents))
	}
	if in.most = 0; in.infer(t) {
		got := in.readFrugally(t, parse.Tuning{Workers: 1})
		if wantSoundJSON(t, in.columns, got); got.Fatal != nil || got.records() != documents.records() {
			t.Fatalf("as %v: %s (%v)\nas documents: %s", in.columns, got, got.Fatal, documents)
		}
	}
}

// With no rows, the bytes are a file. Else they are a page of a column that the seed picks.
func FuzzParquet(f *testing.F) {
	for i, codec := range append(parquetCodecs, &parquet.Uncompressed) {
		in, _ := parquetSample(f, 5, parquet.Compression(codec), parquet.DataPageVersion(2-i/6))
		f.Add(parquetWithoutChecksums(f, in.text), uint8(0), uint64(0))
	}
	const deltas = "\x80\x01\x04\x02\x04\x00\x00\x00\x00\x00"
	for seed := range uint64(40) {
		page := pick(diceOf(seed+1), string(parquetSized("ab", "cd"))+"0123456789abcdef", deltas+"abcd", deltas+deltas+"abcd", "\x01\x04\x01")
		f.Add(page, uint8(2), seed)
		f.Add(parquetOfOnePage(diceOf(seed), page, 2).input(f).text, uint8(0), uint64(0))
	}
	f.Fuzz(func(t *testing.T, data string, rows uint8, seed uint64) {
		if rows > 0 && !strings.HasPrefix(data, "PAR1") {
			data = parquetOfOnePage(diceOf(seed), data, int(rows)).input(t).text
		}
		checkBinary(t, format.Parquet{}, data)
	})
}

func parquetOfOnePage(d dice, body string, rows int) parquetFile {
	leaf := func(physical pq.Type) parquetField { return parquetLeaf(pq.Required, "x", physical) }
	decimal := func(physical pq.Type, precision int32) parquetField {
		return leaf(physical).logical(&pq.DecimalType{Precision: precision, Scale: 2})
	}
	field := pick(d,
		leaf(pq.Boolean), leaf(pq.Int32), leaf(pq.Int64), leaf(pq.Int96), leaf(pq.Float), leaf(pq.Double), leaf(pq.ByteArray),
		leaf(pq.ByteArray).converted(deprecated.UTF8), leaf(pq.ByteArray).converted(deprecated.Json), leaf(pq.Int64).converted(deprecated.Uint64),
		leaf(pq.Int32).converted(deprecated.Date), leaf(pq.Int32).converted(deprecated.TimeMillis), leaf(pq.Int64).converted(deprecated.TimestampMillis),
		leaf(pq.FixedLenByteArray).sized(12).converted(deprecated.Interval), leaf(pq.FixedLenByteArray).sized(2).logical(&pq.Float16Type{}),
		decimal(pq.Int32, 5), decimal(pq.ByteArray, 50), decimal(pq.FixedLenByteArray, 20).sized(9),
	)
	var levels []byte
	switch d.IntN(4) {
	case 0:
		field.RepetitionType.V, levels = pq.Optional, parquetLevels(strings.Repeat("1", rows-1)+"0")
	case 1: // the levels are the fuzzer's too
		field.RepetitionType.V = pq.Repeated
		field = parquetGroup(pq.Optional, "g", field)
	}
	encoding := pick(d, pq.Plain, pq.Plain, pq.RLE, pq.RLEDictionary, pq.DeltaBinaryPacked, pq.DeltaLengthByteArray, pq.DeltaByteArray, pq.ByteStreamSplit)
	page := parquetData(rows, levels, []byte(body)).encoded(encoding)
	if encoding == pq.RLEDictionary {
		return parquetColumn(field, parquetDictionary(2, parquetSized("12345678", "{}      ")), page)
	}
	return parquetColumn(field, page)
}

// With no rows, data is a file. Else it and more are the streams of a column that the seed picks.
func FuzzORC(f *testing.F) {
	for _, codec := range []int{0, orcZlib, orcSnappy, orcLZ4, orcZstd, orcBrotli} {
		sample := orcSample()
		sample.codec, sample.blockSize = codec, 200
		f.Add(sample.String(), "", uint8(0), uint64(0))
	}
	for seed := range uint64(40) {
		runs := string(orcHex(pick(diceOf(seed+1), "01 00 02", "09 2711", "44 03 05 3e", "c0 03 14 05", "86 03 03 21 8a 12 34 bc")))
		f.Add(runs, "\x01\x00\x01", uint8(4), seed)
		f.Add(orcOfOneColumn(diceOf(seed), runs, "\x01\x00\x01", 4).String(), "", uint8(0), uint64(0))
	}
	f.Fuzz(func(t *testing.T, data, more string, rows uint8, seed uint64) {
		if rows > 0 && !strings.HasPrefix(data, "ORC") {
			data = orcOfOneColumn(diceOf(seed), data, more, int(rows)).String()
		}
		checkBinary(t, format.ORC{}, data)
	})
}

func orcOfOneColumn(d dice, data, more string, rows int) orcFile {
	c := orcColumn{name: "x", kind: d.IntN(orcInstant + 1), encoding: orcDirectV2 * d.IntN(2), data: []byte(data)}
	element := orcColumn{name: "e", kind: pick(d, orcLong, orcBoolean, orcByte), data: c.data}
	switch c.kind {
	case orcDecimal, orcTimestamp, orcInstant:
		c.secondary, c.precision, c.scale = []byte(more), pick(d, 0, 5, 18, 38), pick(d, 0, 2)
	case orcString, orcBinary:
		if c.lengths = []byte(more); d.oneIn(2) {
			c.encoding, c.dictionarySize, c.dictionary = c.encoding+orcDictionary, 4, []byte("abcd")
		}
	case orcList, orcMap:
		c.data, c.lengths, c.children = nil, []byte(more), slices.Repeat([]orcColumn{element}, 1+c.kind-orcList)
	case orcUnion:
		c.data, c.children = []byte(more), []orcColumn{element, element}
	default:
		c.present = pick(d, nil, []byte(more))
	}
	file := orcTable(rows, c)
	file.zone, file.footer = pick(d, "", "America/Los_Angeles", "GMT+01:00"), pick(d, nil, orcHybrid)
	return file
}

// With no schema, data is a file. Else it is a block of that many rows.
func FuzzAvro(f *testing.F) {
	for _, codec := range avroCodecs {
		f.Add("", avroSample(f, 3, 2, codec), uint8(0))
	}
	for _, schema := range []string{
		`["null","int","string",{"type":"array","items":"long"}]`, `{"type":"map","values":"boolean"}`, avroList,
		`{"type":"enum","name":"n.E","symbols":["A","B"]}`, `"float"`, avroLogical("bytes", "decimal", `,"precision":3,"scale":2`),
		avroLogical("bytes", "big-decimal", ""), avroLogical("fixed", "duration", `,"name":"D","size":12`), avroLogical("string", "uuid", ""),
		avroLogical("int", "date", ""), avroLogical("long", "time-micros", ""), avroLogical("long", "local-timestamp-nanos", ""),
	} {
		for _, data := range []string{"\x02", "\x02\x00", "\x06\x02\x07\x00"} {
			f.Add(avroRecord(schema), data, uint8(1))
		}
	}
	f.Fuzz(func(t *testing.T, schema, data string, rows uint8) {
		if schema != "" && !strings.HasPrefix(data, "Obj") {
			data = avroHeader(schema) + avroBlock(int(rows), []byte(data))
		}
		checkBinary(t, format.Avro{}, data)
	})
}
