package snappy

import (
	"encoding/binary"
	"math/bits"
)

// The generator of the other kernels has these constants too.
const (
	tableBits      = 14
	hashMultiplier = 0x9E3779B1
	// A match reaches this far before and after its anchor, which makes one vector.
	reachBefore, reachAfter = 8, 24
	// move is how many bytes of a literal the vector kernel copies at a time, wanted or not.
	move = 32

	// The rest are the format's.
	shortestMatch       = 4
	longestShortLiteral = 60      // whose length fits in its tag
	tagLongLiteral      = 63 << 2 // four bytes of length follow

	tagNearCopy  = 1 // a copy of two bytes
	longestNear  = 11
	farthestNear = 1<<11 - 1

	tagFarCopy = 2 // a copy of three
	farthest   = 1<<16 - 1
)

func comparePortable(c *comparisons, src []byte, anchors []uint32, base uint32, recent *recentAnchors) {
	for i, anchor := range anchors {
		at := base + anchor
		hash := binary.LittleEndian.Uint32(src[at:]) * hashMultiplier >> (32 - tableBits)
		earlier := recent[hash]
		recent[hash] = at
		var same uint32
		for n := range uint32(reachBefore + reachAfter) {
			if src[at-reachBefore+n] == src[earlier-reachBefore+n] {
				same |= 1 << n
			}
		}
		c.earlier[i], c.same[i] = earlier, same
	}
}

// choosePortable starts each match where those before it have ended. A match that is too
// short to keep counts for that too, since then no outcome waits for another.
func choosePortable(m *matches, c *comparisons, anchors []uint32, base, covered uint32) (count int) {
	for i, anchor := range anchors {
		at := base + anchor
		offset := at - c.earlier[i]
		if offset > farthest {
			continue
		}
		before := uint32(bits.LeadingZeros8(^uint8(c.same[i])))
		after := uint32(bits.TrailingZeros32(^(c.same[i] >> reachBefore)))
		start, end := max(at-before, covered), at+after
		covered = max(covered, end)
		if end < start+shortestMatch {
			continue
		}
		m.starts[count], m.ends[count] = start, end
		m.copies[count] = encodeCopy(end-start, offset)
		count++
	}
	return count
}

func encodeCopy(length, offset uint32) uint32 {
	if length <= longestNear && offset <= farthestNear {
		return 2<<24 | (offset&0xff)<<8 | (offset>>8)<<5 | (length-shortestMatch)<<2 | tagNearCopy
	}
	return 3<<24 | offset<<8 | (length-1)<<2 | tagFarCopy
}

func writePortable(dst, src []byte, m *matches, count int, covered uint32) (written int) {
	for i, start := range m.starts[:count] {
		written += putLiteral(dst[written:], src[covered:start])
		binary.LittleEndian.PutUint32(dst[written:], m.copies[i])
		written += int(m.copies[i] >> 24)
		covered = m.ends[i]
	}
	return written
}

func putLiteral(dst, literal []byte) (written int) {
	switch {
	case len(literal) == 0:
		return 0
	case len(literal) <= longestShortLiteral:
		dst[0] = byte(len(literal)-1) << 2
		return 1 + copy(dst[1:], literal)
	default:
		dst[0] = tagLongLiteral
		binary.LittleEndian.PutUint32(dst[1:], uint32(len(literal)-1))
		return 5 + copy(dst[5:], literal)
	}
}
