// Package snappy compresses the pages of a column in Snappy's block format, faster than
// a general encoder can, by using what is known of their content.
//
// A general encoder looks for a match at every byte, and cannot look for the next match
// until it knows where the last one ends. So it spends its time on mispredicted branches
// and on waiting for memory. The quick encoder here knows beforehand the few places where
// a match is worth looking for, its anchors: the start of each word of a text, or one byte
// of each number. It tries every anchor, independently of the others and with no branch on
// the outcome. Three kernels do that, a window of the page at a time:
//
//  1. compare finds the latest anchor that began with the same four bytes, and
//     notes which of the bytes around the two are equal.
//  2. choose turns those notes into matches that do not overlap.
//  3. write writes each match as a copy, and the bytes before it as a literal.
//
// Some pages have no such anchors, so a sample decides between the quick encoder and the
// general one. The quick encoder pays only with vector instructions, and without them
// is never chosen. Its portable kernels are the definition that the others are held to.
package snappy

//go:generate go -C ../simd/_generate run ./snappy -out ../../snappy/kernels_amd64.s -stubs ../../snappy/kernels_amd64.go -pkg snappy

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/penstock/penstock/internal/simd"
)

// Content is what a page holds.
type Content uint8

// The contents.
const (
	Other   Content = iota
	Text            // such as plain strings
	Numbers         // of eight bytes, in little-endian order, the last of which ends the page
)

// Method is a way to compress a page. The zero value is the general encoder.
type Method struct {
	content Content
	// anchorByte is the byte of each number that is its anchor. The bytes from there up should often repeat.
	anchorByte int
	// longWordsOnly gives a text no anchors at its short words, which cost as much time as long ones and save few bytes.
	longWordsOnly bool
}

// Encoder holds one goroutine's buffers. The zero value uses the portable kernels.
type Encoder struct {
	Kernels simd.Kernels

	quick  *quickEncoder // nil until it is needed
	sample []byte
}

// sampleBytes is how much of a page's end is tried with each method.
const sampleBytes = 12 << 10

// Choose returns the method for a page, and for others like it. That is a quick one if it
// finds matches in a sample, and leaves it at most an eighth larger than the general encoder does.
func (e *Encoder) Choose(page []byte, content Content) Method {
	if content == Other || len(page) < 4*sampleBytes || !e.Kernels.HasAVX2() {
		return Method{}
	}
	sample := page[len(page)-sampleBytes:]
	best, least := e.smallestQuickMethod(sample, content)
	if least > sampleBytes-sampleBytes/64 {
		return Method{} // the general encoder is quick too where it finds nothing
	}
	general := e.sizeBy(Method{}, sample)
	limit := general + general/8
	if least > limit {
		return Method{}
	}
	quickest := Method{content: Text, longWordsOnly: true}
	if content == Text && e.sizeBy(quickest, sample) <= min(limit, least+least/16) {
		return quickest
	}
	return best
}

func (e *Encoder) smallestQuickMethod(sample []byte, content Content) (best Method, least int) {
	const lastAnchorByte = 4
	best = Method{content: content}
	least = e.sizeBy(best, sample)
	for anchorByte := 1; content == Numbers && anchorByte <= lastAnchorByte; anchorByte++ {
		other := Method{content: content, anchorByte: anchorByte}
		if size := e.sizeBy(other, sample); size < least {
			best, least = other, size
		}
	}
	return best, least
}

func (e *Encoder) sizeBy(m Method, sample []byte) int {
	e.sample = e.Append(e.sample[:0], sample, m)
	return len(e.sample)
}

// Append appends the elements of a Snappy block that decode to src, which has 1 byte to 1 GiB.
// The block's leading length is left to the caller, so a block may take several calls.
func (e *Encoder) Append(dst, src []byte, m Method) []byte {
	if m.content == Other {
		return appendGeneral(dst, src)
	}
	if e.quick == nil {
		e.quick = new(quickEncoder)
	}
	e.quick.kernels = e.Kernels
	return e.quick.append(dst, src, m)
}

func appendGeneral(dst, src []byte) []byte {
	// The general encoder is slower on more, and this is the block size of Snappy's reference encoder.
	const stepBytes = 64 << 10
	for step := range slices.Chunk(src, stepBytes) {
		dst = slices.Grow(dst, s2.MaxEncodedLen(len(step)))
		block := s2.EncodeSnappy(dst[len(dst):cap(dst)], step)
		_, lengthBytes := binary.Uvarint(block)
		dst = append(dst, block[lengthBytes:]...)
	}
	return dst
}
