package datafile

import (
	"bytes"
	"iter"
	"sort"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/raw"
)

// spanRows keeps a span's values in the first-level cache between passes.
const spanRows = 1024

// source is a range of rows of one column of a row group.
type source struct {
	*field
	position  int    // of the column in the row group
	stored    []span // all of the column's, in order; the rows between them are NULL
	blockRows int    // no page that has a value crosses a multiple of it
	from, to  int
}

// span is a range of rows of one vector.
type span struct {
	*column.Vector
	from, to int
	row      int // of the row group, at which it starts
}

// blockRowsFor bounds the rows of a page. A reader holds a page of every column
// at once, so the pages of a wider table must be shorter.
func blockRowsFor(columns int) int {
	const mostCells = 4 << 20
	return max(mostCells/max(columns, 1), 1)
}

func (s source) rows() int { return s.to - s.from }

func (s source) slice(from, to int) source {
	s.from, s.to = from, to
	return s
}

// spans yields the stored rows of s, at most spanRows at a time.
func (s source) spans() iter.Seq[span] {
	return func(yield func(span) bool) {
		first := sort.Search(len(s.stored), func(i int) bool { return s.stored[i].end() > s.from })
		for _, whole := range s.stored[first:] {
			if whole.row >= s.to {
				return
			}
			end := min(whole.end(), s.to)
			for row := max(whole.row, s.from); row < end; row += spanRows {
				from := whole.from + row - whole.row
				if !yield(span{whole.Vector, from, from + min(end-row, spanRows), row}) {
					return
				}
			}
		}
	}
}

// split yields ranges of as many rows as fit says, and of at least one.
func (s source) split(fit func(source) int) iter.Seq[source] {
	return func(yield func(source) bool) {
		for s.rows() > 0 {
			end := s.from + max(fit(s), 1)
			if !yield(s.slice(s.from, end)) {
				return
			}
			s.from = end
		}
	}
}

// pages is split within each block. Blocks with no value share one page, however
// many they are, since a reader only counts the rows of such a page.
func (s source) pages(fit func(source) int) iter.Seq[source] {
	return s.split(func(rest source) int {
		first := rest.firstValue()
		if first == rest.to {
			return rest.rows()
		}
		block := first - first%s.blockRows
		if block > rest.from {
			return block - rest.from
		}
		return fit(rest.slice(rest.from, min(rest.to, block+s.blockRows)))
	})
}

// firstValue returns the first row that is not NULL, or s.to.
func (s source) firstValue() int {
	for sp := range s.spans() {
		null := sp.nullFlags()
		if i := bytes.IndexByte(null, 0); i >= 0 {
			return sp.row + i
		}
		if len(null) < sp.rows() {
			return sp.row + len(null)
		}
	}
	return s.to
}

// rowsWithin returns how many of the first rows take at most size bytes as plain values.
func (s source) rowsWithin(size int) int {
	if s.layout != column.Bytes {
		return min(s.rows(), size/s.width)
	}
	for sp := range s.spans() {
		before := sp.row - s.from
		if before*s.width > size {
			break
		}
		textOf := func(n int) int { return int(sp.Offsets[sp.from+n] - sp.Offsets[sp.from]) }
		fits := func(n int) bool { return (before+n)*s.width+textOf(n) <= size }
		if !fits(sp.rows()) {
			return before + sort.Search(sp.rows(), func(i int) bool { return !fits(i + 1) })
		}
		size -= textOf(sp.rows())
	}
	return min(s.rows(), size/s.width)
}

func (s source) nulls() int {
	n := s.rows()
	for sp := range s.spans() {
		n -= sp.rows() - bytes.Count(sp.nullFlags(), []byte{1})
	}
	return n
}

func (s span) rows() int { return s.to - s.from }

// end is the row of the row group that follows the span.
func (s span) end() int { return s.row + s.rows() }

// nullFlags has a 1 for each NULL row. It may end before the span does.
func (s span) nullFlags() []byte {
	return raw.Bytes(s.Null[min(s.from, len(s.Null)):min(s.to, len(s.Null))])
}
