// Package simd finds structure in text 64 bytes at a time. Each kernel has a
// vector form, in AVX2 on amd64 and in NEON on arm64, and a portable twin that
// works a word at a time. The purego build tag leaves the assembly out.
//
// A mask has one bit for each byte of a block, the first byte in its lowest bit.
package simd

//go:generate go -C _generate run . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg simd

import (
	"math/bits"
	"runtime"
	"slices"
	"unicode/utf8"
)

// BlockSize is the number of bytes that one mask covers.
const BlockSize = 64

// Kernels is one set of the kernels. The zero value is the portable set.
type Kernels struct{ vector bool }

// Best returns the fastest set that this processor and build can run.
func Best() Kernels { return Kernels{vector: hasVector()} }

// HasAVX2 reports whether the set may use AVX2, with the bit instructions that come with it.
// Packages that have kernels of their own go by it.
func (k Kernels) HasAVX2() bool { return k.vector && runtime.GOARCH == "amd64" }

// Equal marks the bytes of data that equal c, and reports whether there are any.
// The masks reuse the memory of buffer.
func (k Kernels) Equal(buffer []uint64, data []byte, c byte) (masks []uint64, found bool) {
	masks, whole := sized(buffer, data)
	var union uint64
	if k.vector && whole > 0 {
		union = equalVector(masks[:whole], &data[0], c)
	} else {
		union = equalPortable(masks[:whole], data, c)
	}
	if block, wanted := lastBlock(data); wanted != 0 {
		equalPortable(masks[whole:], block[:], c)
		masks[whole] &= wanted
		union |= masks[whole]
	}
	return masks, union != 0
}

// StringStops marks the bytes at which a run of plain characters in a JSON
// string ends: quotes, backslashes and control characters. The masks reuse the
// memory of buffer.
func (k Kernels) StringStops(buffer []uint64, data []byte) []uint64 {
	masks, whole := sized(buffer, data)
	if k.vector && whole > 0 {
		stringStopsVector(masks[:whole], &data[0])
	} else {
		stringStopsPortable(masks[:whole], data)
	}
	if block, wanted := lastBlock(data); wanted != 0 {
		stringStopsPortable(masks[whole:], block[:])
		masks[whole] &= wanted
	}
	return masks
}

// WordBytes marks the digits, and the bytes from '@' on, which include all letters.
// The masks reuse the memory of buffer.
func (k Kernels) WordBytes(buffer []uint64, data []byte) []uint64 {
	masks, whole := sized(buffer, data)
	if k.vector && whole > 0 {
		wordBytesVector(masks[:whole], &data[0])
	} else {
		wordBytesPortable(masks[:whole], data)
	}
	if block, wanted := lastBlock(data); wanted != 0 {
		wordBytesPortable(masks[whole:], block[:])
	}
	return masks
}

// Positions appends the number of each set bit to out, in ascending order.
func (k Kernels) Positions(out []uint32, masks []uint64) []uint32 {
	const overrun = 8
	out = slices.Grow(out, len(masks)*BlockSize+overrun)
	free := out[len(out):cap(out)]
	switch {
	case !k.vector:
		return out[:len(out)+positionsPortable(free, masks)]
	case startsSparse(masks):
		return out[:len(out)+fewPositionsVector(&free[0], masks)]
	default:
		return out[:len(out)+positionsVector(&free[0], masks)]
	}
}

func startsSparse(masks []uint64) bool {
	sample, set := masks[:min(len(masks), 32)], 0
	for _, mask := range sample {
		set += bits.OnesCount64(mask)
	}
	return 4*set <= 5*len(sample)
}

// ValidUTF8 reports whether data is valid UTF-8.
func (k Kernels) ValidUTF8(data []byte) bool {
	const block, context = 32, utf8.UTFMax - 1
	if !k.vector || len(data) < 4*block {
		return utf8.Valid(data)
	}
	// The kernel judges a byte by those before it. The ends, which lack that
	// context, are checked from the nearest start of a character.
	blocks := (len(data) - context) / block
	head, tail := context, context+blocks*block-1
	for head < 2*context && !utf8.RuneStart(data[head]) {
		head++
	}
	for range context {
		if !utf8.RuneStart(data[tail]) {
			tail--
		}
	}
	return utf8.Valid(data[:head]) && validUTF8Vector(&data[context], blocks) && utf8.Valid(data[tail:])
}

// sized returns room for the masks of data, and the number of whole blocks.
func sized(buffer []uint64, data []byte) (masks []uint64, whole int) {
	n := (len(data) + BlockSize - 1) / BlockSize
	return slices.Grow(buffer[:0], n)[:n], len(data) / BlockSize
}

// lastBlock pads the part of data that fills no block, so that no kernel reads
// past the end. wanted has the bits of the real bytes.
func lastBlock(data []byte) (block [BlockSize]byte, wanted uint64) {
	n := copy(block[:], data[len(data)&^(BlockSize-1):])
	return block, 1<<n - 1
}
