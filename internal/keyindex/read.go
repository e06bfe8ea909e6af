package keyindex

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/stage"
)

// mostPagesAtOnce bounds one read.
const mostPagesAtOnce = 1 << 20 / pageBytes

// Index is an open index. It is not safe for concurrent use.
type Index struct {
	layout
	path   string
	ofPath uint32 // its checksum
	src    stage.Reader
	pages  int64
	// widestGap is how many unwanted pages cost less to read than a second request.
	widestGap   int64
	wantedScale int

	window []byte // some pages, from the first on
	first  int64
}

// Open starts to read an index, whose sequences are wanted at a scale. The column may have been widened since.
func Open(ctx context.Context, b stage.Backend, path string, scale int) (*Index, error) {
	stored, err := b.Stat(ctx, path)
	if err != nil {
		return nil, err
	}
	src, err := b.Open(ctx, stored)
	if err != nil {
		return nil, err
	}
	x := &Index{path: path, ofPath: crc32.ChecksumIEEE([]byte(path)), src: src, pages: stored.Size / pageBytes, widestGap: 2, wantedScale: scale}
	if _, isRemote := b.(stage.Remote); isRemote {
		x.widestGap = mostPagesAtOnce
	}
	page, err := x.page(0, x.widestGap)
	if err != nil {
		return nil, errors.Join(err, x.Close())
	}
	x.layout = layout{homes: order.Uint32(page), sequenceBytes: int(page[6]), scale: int(page[7])}
	return x, nil
}

// Close releases the file.
func (x *Index) Close() error { return x.src.Close() }

func (x *Index) damaged(cause string) error {
	return fmt.Errorf("%w: the index %s %s", datafile.ErrDamaged, x.path, cause)
}

func (x *Index) holds(number int64) bool {
	return x.first <= number && number < x.first+int64(len(x.window)/pageBytes)
}

// page returns a page that has matched its checksum. If it has to read, it reads on to the page last.
func (x *Index) page(number, last int64) ([]byte, error) {
	if number >= x.pages {
		return nil, x.damaged("is too short")
	}
	if !x.holds(number) {
		size := int(min(last+1-number, x.pages-number, mostPagesAtOnce) * pageBytes)
		x.window = slices.Grow(x.window[:0], size)[:size]
		x.first = number
		if _, err := io.ReadFull(io.NewSectionReader(x.src, number*pageBytes, int64(size)), x.window); err != nil {
			x.window = x.window[:0]
			return nil, fmt.Errorf("reading the index %s: %w", x.path, err)
		}
	}
	page := x.window[(number-x.first)*pageBytes:][:pageBytes]
	if order.Uint32(page[pageBytes-crc32.Size:]) != checksum(x.ofPath, number, page) {
		return nil, x.damaged("does not match its checksums")
	}
	return page, nil
}

// entriesOf returns the bytes of a page's entries, and whether the page is full.
func (x *Index) entriesOf(page []byte) (stored []byte, isFull bool) {
	count := int(order.Uint16(page[4:]))
	return page[headerBytes:][:count*x.entryBytes()], count == x.capacity()
}

func (x *Index) decode(e *Entry, stored []byte) {
	x.getEntry(e, stored)
	if x.wantedScale > x.scale {
		e.Sequence = e.Sequence.IncreaseScaleBy(int32(x.wantedScale - x.scale))
	}
}

// Range is the hashes whose High is from First to Last.
type Range struct{ First, Last uint64 }

// Ranges cuts all hashes into n even ranges, in order.
func Ranges(n int) []Range {
	step := math.MaxUint64 / uint64(n)
	ranges := make([]Range, n)
	for i := range ranges {
		ranges[i] = Range{First: uint64(i) * step, Last: uint64(i+1)*step - 1}
	}
	ranges[n-1].Last = math.MaxUint64
	return ranges
}

// Append appends the entries of a range, in order. After an error it has appended only some.
func (x *Index) Append(entries []Entry, r Range) ([]Entry, error) {
	lastHome := x.home(Hash{High: r.Last})
	for number := x.home(Hash{High: r.First}); ; number++ {
		page, err := x.page(number, max(number, lastHome)+1)
		if err != nil {
			return entries, err
		}
		stored, isFull := x.entriesOf(page)
		for ; len(stored) > 0; stored = stored[x.entryBytes():] {
			if high := hashAt(stored).High; r.First <= high && high <= r.Last {
				entries = append(entries, Entry{})
				x.decode(&entries[len(entries)-1], stored)
			}
		}
		if number >= lastHome && !isFull {
			return entries, nil
		}
	}
}

// Find calls found for each of the wanted keys that the index has. Those are sorted and distinct.
// Its time follows the keys or the index, whichever is the smaller.
func (x *Index) Find(wanted []Entry, found func(wanted *Entry, stored Entry)) error {
	for number := int64(0); len(wanted) > 0; number++ {
		number = max(number, x.home(wanted[0].Hash))
		page, err := x.page(number, x.lastPageToRead(number, wanted))
		if err != nil {
			return err
		}
		stored, isFull := x.entriesOf(page)
		for ; len(stored) > 0 && len(wanted) > 0; stored = stored[x.entryBytes():] {
			hash := hashAt(stored)
			if hash.High < wanted[0].Hash.High {
				continue
			}
			wanted = dropBelow(wanted, hash)
			if len(wanted) > 0 && wanted[0].Hash == hash {
				var e Entry
				x.decode(&e, stored)
				found(&wanted[0], e)
				wanted = wanted[1:]
			}
		}
		if !isFull {
			wanted = dropWhile(wanted, func(e *Entry) bool { return x.home(e.Hash) <= number })
		}
	}
	return nil
}

// lastPageToRead looks ahead for as long as the homes of the wanted keys lie close together.
func (x *Index) lastPageToRead(number int64, wanted []Entry) int64 {
	last := number
	for !x.holds(number) && last < number+mostPagesAtOnce {
		wanted = dropWhile(wanted, func(e *Entry) bool { return x.home(e.Hash) <= last })
		if len(wanted) == 0 || x.home(wanted[0].Hash) > last+x.widestGap {
			break
		}
		last = x.home(wanted[0].Hash)
	}
	return last
}

// dropBelow is dropWhile for the usual case, in which few entries go.
func dropBelow(entries []Entry, hash Hash) []Entry {
	const few = 8
	for i := range min(len(entries), few) {
		if entries[i].Hash.High > hash.High || entries[i].Hash == hash {
			return entries[i:]
		}
		if entries[i].Hash.High == hash.High {
			break
		}
	}
	return dropWhile(entries, func(e *Entry) bool { return e.Hash.Compare(hash) < 0 })
}

// dropWhile takes the leading entries for which a test holds off a list, in steps that double.
func dropWhile(entries []Entry, holds func(*Entry) bool) []Entry {
	step := 1
	for step <= len(entries) && holds(&entries[step-1]) {
		entries = entries[step:]
		step *= 2
	}
	return entries[sort.Search(min(step-1, len(entries)), func(i int) bool { return !holds(&entries[i]) }):]
}
