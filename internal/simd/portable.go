package simd

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	ones = 0x0101010101010101
	low7 = 0x7f * ones
	tops = 0x80 * ones
)

// nonZero sets the top bit of each byte of word that is not zero. The other
// bits are noise.
func nonZero(word uint64) uint64 { return (word&low7 + low7) | word }

// gather packs the top bit of each byte into the low eight bits.
func gather(word uint64) uint64 { return (word & tops) * 0x0002040810204081 >> 56 }

func equalPortable(masks []uint64, data []byte, c byte) (union uint64) {
	if bytes.IndexByte(data, c) < 0 {
		clear(masks)
		return 0
	}
	needle := uint64(c) * ones
	for i := range masks {
		block := (*[BlockSize]byte)(data[i*BlockSize:])
		differ := func(at int) uint64 {
			return gather(nonZero(binary.LittleEndian.Uint64(block[at:])^needle)) << at
		}
		masks[i] = ^(differ(0) | differ(8) | differ(16) | differ(24) | differ(32) | differ(40) | differ(48) | differ(56))
		union |= masks[i]
	}
	return union
}

func stringStopsPortable(masks []uint64, data []byte) {
	for i := range masks {
		block := (*[BlockSize]byte)(data[i*BlockSize:])
		var plain uint64
		for at := BlockSize - 8; at >= 0; at -= 8 {
			word := binary.LittleEndian.Uint64(block[at:])
			low := word & low7
			notQuote, notBackslash, notControl := (low^'"'*ones)+low7, (low^'\\'*ones)+low7, low+(0x80-' ')*ones
			plain = plain<<8 | gather(notQuote&notBackslash&notControl|word)
		}
		masks[i] = ^plain
	}
}

func wordBytesPortable(masks []uint64, data []byte) {
	for i := range masks {
		block := (*[BlockSize]byte)(data[i*BlockSize:])
		var mask uint64
		for at := BlockSize - 8; at >= 0; at -= 8 {
			word := binary.LittleEndian.Uint64(block[at:])
			low := word & low7
			fromZero, pastNine := low+(0x80-'0')*ones, low+(0x7f-'9')*ones
			mask = mask<<8 | gather(word|word<<1|fromZero&^pastNine)
		}
		masks[i] = mask
	}
}

func positionsPortable(out []uint32, masks []uint64) (n int) {
	for i, mask := range masks {
		base := uint32(i * BlockSize)
		next := out[n:]
		n += bits.OnesCount64(mask)
		// Four at a time, wanted or not, spares most mispredicted branches.
		for ; mask != 0; next = next[4:] {
			four := (*[4]uint32)(next)
			four[0], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			four[1], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			four[2], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			four[3], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
		}
	}
	return n
}
