package datafile

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/internal/snappy"
)

const (
	// indexPageRows is the most rows in a page of dictionary indices.
	indexPageRows = 32 << 10
	// minDictionaryValues is about where a dictionary repays its page header.
	minDictionaryValues = 32
	// levelsRoom is kept free in a page for the levels of rows that are not NULL.
	levelsRoom = 16
)

// chunk is an encoded column chunk, or a part of a plain one.
type chunk struct {
	dictionary pages
	data       pages
	summary    summary
	checksum   uint32 // of its pieces
	sidecar    encodedSidecar
}

// pieces yields the chunk's bytes.
func (c *chunk) pieces(yield func([]byte) bool) {
	for _, part := range [...]*pages{&c.dictionary, &c.data} {
		for _, piece := range part.pieces {
			if !yield(piece) {
				return
			}
		}
	}
}

// encoder turns a column's rows into pages. It holds one goroutine's buffers.
type encoder struct {
	gatherer
	pageWriter
	dictionary dictionary
	indices    []int32
	levels     []byte
	runs       []byte
	page       []byte
}

// encodePlain encodes src as plain pages.
func (e *encoder) encodePlain(out *chunk, src source) error {
	fit := func(rest source) int { return rest.rowsWithin(e.codec.pageBytes() - levelsRoom) }
	var method snappy.Method
	for page := range src.pages(fit) {
		nulls := page.nulls()
		if err := e.startPage(page, nulls); err != nil {
			return err
		}
		start := len(e.page)
		var tail []byte
		for s := range page.spans() {
			v := e.gather(src.field, s)
			if src.physical == format.ByteArray && page.rows() == 1 && nulls == 0 {
				// A value that is alone in its page may be huge, so it stays where it is.
				tail = v.text[v.starts[0]:v.ends[0]]
				e.page = binary.LittleEndian.AppendUint32(e.page, uint32(len(tail)))
			} else {
				e.page = appendPlain(e.page, src.field, v)
			}
			out.summary.observe(src.field, v) // second, since the copy is better at filling the cache
		}
		switch src.physical {
		case format.Boolean:
			e.page = e.page[:start+packBits(e.page[start:])]
		case format.ByteArray:
			out.summary.textBytes += int64(len(e.page) - start + len(tail) - src.width*(page.rows()-nulls))
		}
		out.summary.nulls += int64(nulls)
		if out.data.count == 0 {
			method = e.methodFor(src.field, e.page)
		}
		if err := e.write(&out.data, dataPageHeader(format.Plain, page.rows(), nulls), method, e.page, tail); err != nil {
			return err
		}
	}
	return nil
}

// encodeIndexed encodes src as a dictionary and pages of indices into it. If
// the values do not suit a dictionary, it leaves out empty.
func (e *encoder) encodeIndexed(out *chunk, src source) error {
	count := src.rows() - src.nulls()
	if src.physical == format.Boolean || count < minDictionaryValues {
		return nil
	}
	// With more entries than this, plain values compress about as well.
	if src.physical == format.ByteArray {
		e.dictionary.reset(count / 2)
	} else {
		e.dictionary.reset(count / 5)
	}
	e.indices = sized(e.indices, count)
	if !e.sampleRepeats(src) {
		return nil
	}
	if _, ok := e.index(src); !ok {
		return nil
	}
	e.summarize(&out.summary, src)

	entries := e.dictionary.entries
	e.page = appendPlain(e.page[:0], src.field, entries)
	err := e.write(&out.dictionary, format.PageHeader{
		Type:                 format.DictionaryPage,
		DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(entries.len()), Encoding: format.Plain}),
	}, e.methodFor(src.field, e.page), e.page, nil)
	if err != nil {
		return err
	}
	return e.writeIndices(&out.data, src)
}

// sampleRepeats reports whether a sample repeats itself as it would if the
// dictionary could hold all of src. The sample's entries stay in the dictionary.
func (e *encoder) sampleRepeats(src source) bool {
	const windows, windowRows = 64, 16
	stride := src.rows() / windows
	if stride < 4*windowRows {
		return true
	}
	// Uneven steps cannot fall in or out of step with a cycle in the data.
	var random rand.PCG
	sampled := 0
	for i := range windows {
		from := src.from + i*stride + int(random.Uint64()%uint64(stride-windowRows))
		n, ok := e.index(src.slice(from, from+windowRows))
		if !ok {
			return false
		}
		sampled += n
	}
	// n draws from d values repeat about n²/2d times. A quarter of that will do.
	return sampled-e.dictionary.entries.len() >= sampled*sampled/(8*e.dictionary.limit)
}

// index fills e.indices for the values of src, unless the dictionary overflows.
func (e *encoder) index(src source) (count int, ok bool) {
	for s := range src.spans() {
		v := e.gather(src.field, s)
		if !e.dictionary.index(e.indices[count:], v) {
			return 0, false
		}
		count += v.len()
	}
	return count, true
}

// summarize takes from the dictionary what it can, since that is far shorter.
func (e *encoder) summarize(s *summary, src source) {
	s.nulls = int64(src.rows() - len(e.indices))
	s.observe(src.field, e.dictionary.entries)
	if s.nans > 0 {
		s.nans = 0
		for sp := range src.spans() {
			s.observe(src.field, e.gather(src.field, sp))
		}
	}
	if src.physical == format.ByteArray {
		for sp := range src.spans() {
			s.textBytes += int64(sp.Offsets[sp.to] - sp.Offsets[sp.from])
		}
	}
}

func (e *encoder) writeIndices(out *pages, src source) (err error) {
	hybrid := rle.Encoding{BitWidth: max(bits.Len(uint(e.dictionary.entries.len()-1)), 1)}
	indices := e.indices
	for page := range src.pages(func(rest source) int { return min(rest.rows(), indexPageRows) }) {
		nulls := page.nulls()
		if err = e.startPage(page, nulls); err != nil {
			return err
		}
		count := page.rows() - nulls
		if e.runs, err = hybrid.EncodeInt32(e.runs, indices[:count]); err != nil {
			return err
		}
		indices = indices[count:]
		e.page = append(append(e.page, byte(hybrid.BitWidth)), e.runs...)
		if err = e.write(out, dataPageHeader(format.RLEDictionary, page.rows(), nulls), snappy.Method{}, e.page, nil); err != nil {
			return err
		}
	}
	return nil
}

// startPage begins e.page with the levels that tell which rows have a value.
func (e *encoder) startPage(page source, nulls int) (err error) {
	e.page = e.page[:0]
	switch {
	case page.NotNull:
		return nil
	case nulls == 0:
		e.runs = append(binary.AppendUvarint(e.runs[:0], uint64(page.rows())<<1), 1)
	case nulls == page.rows():
		e.runs = append(binary.AppendUvarint(e.runs[:0], uint64(page.rows())<<1), 0)
	default:
		e.levels = sized(e.levels, page.rows())
		clear(e.levels)
		for s := range page.spans() {
			levels := e.levels[s.row-page.from:][:s.rows()]
			copy(levels, s.nullFlags())
			invert(levels)
		}
		if e.runs, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.runs, e.levels); err != nil {
			return err
		}
	}
	e.page = append(binary.LittleEndian.AppendUint32(e.page, uint32(len(e.runs))), e.runs...)
	return nil
}

func invert(flags []byte) {
	for ; len(flags) >= 8; flags = flags[8:] {
		binary.LittleEndian.PutUint64(flags, binary.LittleEndian.Uint64(flags)^0x0101010101010101)
	}
	for i := range flags {
		flags[i] ^= 1
	}
}

func dataPageHeader(encoding format.Encoding, rows, nulls int) format.PageHeader {
	return format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues:               int32(rows),
		Encoding:                encoding,
		DefinitionLevelEncoding: format.RLE,
		RepetitionLevelEncoding: format.RLE,
		Statistics:              format.Statistics{NullCount: int64(nulls)},
	})}
}
