package snappy

import (
	"math/bits"
	"slices"

	"github.com/penstock/penstock/internal/simd"
)

const (
	// windowBytes is how much is searched at a time, so that the lists stay in the first-level cache.
	windowBytes = 4 << 10
	// lanes is how many anchors choose takes at once. Each list has that many entries to spare.
	lanes      = 8
	listLength = windowBytes/2 + lanes

	// No anchor lies within the margins of the input, so that the kernels may read whole vectors around each.
	startMargin, endMargin = 2 * reachBefore, 2 * move
)

// The generator of the kernels has this length, and the order of the lists in each struct, too.
var _ [2056]uint32 = list{}

// list has a number for each anchor of a window, or for each of its matches.
type list [listLength]uint32

// comparisons are what compare notes about the anchors of a window.
type comparisons struct {
	earlier list // the position of the anchor that each was compared with
	same    list // a bit for each equal byte, from reachBefore bytes before the anchor on
}

// matches are what choose makes of them. Each repeats earlier bytes from its start to its end.
type matches struct {
	starts, ends list
	copies       list // as Snappy writes it, with its size in the top byte
}

// recentAnchors has, by the hash of its first four bytes, the position of the latest anchor.
type recentAnchors [1 << tableBits]uint32

type quickEncoder struct {
	kernels simd.Kernels

	recent      recentAnchors
	masks       []uint64
	anchors     []uint32 // within the window
	comparisons comparisons
	matches     matches
}

func (q *quickEncoder) append(dst, src []byte, m Method) []byte {
	// Only a long literal and the copy after it can outgrow their input, by four bytes.
	room := len(src) + 4*(len(src)/longestShortLiteral) + 2*move
	written := len(dst)
	dst = slices.Grow(dst, room)[:written+room]
	q.recent.reset()

	first, last := startMargin, len(src)-endMargin
	if m.content == Numbers {
		first += len(src)%8 + m.anchorByte
		q.anchorNumbers()
	}
	var covered uint32 // the bytes of src that have been written
	for from := first; from < last; from += windowBytes {
		window := src[from:min(from+windowBytes, last)]
		if m.content == Numbers {
			q.anchors = q.anchors[:(len(window)+7)/8]
		} else {
			q.anchorWords(window, m.longWordsOnly)
		}
		count := q.match(src, uint32(from), covered)
		if count == 0 {
			continue
		}
		written += q.write(dst[written:], src, count, covered)
		covered = q.matches.ends[count-1]
	}
	written += putLiteral(dst[written:], src[covered:])
	return dst[:written]
}

// reset points every entry at a position before the first anchor.
func (r *recentAnchors) reset() {
	r[0] = reachBefore
	for done := 1; done < len(r); done *= 2 {
		copy(r[done:], r[:done])
	}
}

// anchorNumbers makes every eighth byte of a window an anchor.
func (q *quickEncoder) anchorNumbers() {
	q.anchors = slices.Grow(q.anchors[:0], listLength)
	for at := uint32(0); at < windowBytes; at += 8 {
		q.anchors = append(q.anchors, at)
	}
}

// anchorWords makes an anchor of the start of each word of three bytes or more, or of each long word, which has five.
func (q *quickEncoder) anchorWords(window []byte, longWordsOnly bool) {
	q.masks = q.kernels.WordBytes(q.masks, window)
	var lastBit uint64 // a word that began in the window before counts as beginning again
	for i, mask := range q.masks {
		starts := mask &^ (mask<<1 | lastBit)
		starts &= ahead(mask, 1) & ahead(mask, 2)
		if longWordsOnly {
			starts &= ahead(mask, 3) & ahead(mask, 4)
		}
		q.masks[i] = starts
		lastBit = mask >> 63
	}
	q.anchors = slices.Grow(q.kernels.Positions(q.anchors[:0], q.masks), lanes)
}

// ahead has a bit for each byte that lies so far before a byte of a word. Past the end of the block, a word is taken to go on.
func ahead(wordBytes uint64, distance int) uint64 { return ^(^wordBytes >> distance) }

// match fills q.matches for the window that starts at base, and returns their number.
func (q *quickEncoder) match(src []byte, base, covered uint32) int {
	c := &q.comparisons
	if !q.kernels.HasAVX2() || len(q.anchors) == 0 {
		comparePortable(c, src, q.anchors, base, &q.recent)
		return choosePortable(&q.matches, c, q.anchors, base, covered)
	}
	compareAVX2(&c.earlier[0], &src[0], q.anchors, base, &q.recent[0])
	clear(c.same[len(q.anchors):][:lanes]) // so that the spare lanes have no match
	return chooseAVX2(&q.matches.starts[0], &c.earlier[0], q.anchors, base, covered, &setLanes[0])
}

// write returns the number of bytes that it has written for the first count matches.
func (q *quickEncoder) write(dst, src []byte, count int, covered uint32) int {
	if !q.kernels.HasAVX2() {
		return writePortable(dst, src, &q.matches, count, covered)
	}
	return writeAVX2(&dst[0], &src[0], q.matches.starts[:count], covered)
}

// setLanes has, for each mask of eight lanes, the numbers of the set ones, a byte each.
var setLanes = func() (table [1 << lanes]uint64) {
	for mask := range table {
		for rest, n := uint(mask), 0; rest != 0; rest, n = rest&(rest-1), n+1 {
			table[mask] |= uint64(bits.TrailingZeros(rest)) << (8 * n)
		}
	}
	return table
}()
