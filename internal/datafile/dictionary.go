package datafile

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"
)

const (
	maxDictionaryBytes = 1 << 20
	// maxProbes gives up on values that collide too often, so that no input
	// takes quadratic time.
	maxProbes = 64
	// golden spreads evenly spaced numbers, such as ids and dates, over a table
	// with hardly a collision.
	golden = 0x9E3779B97F4A7C15
)

// dictionary numbers the distinct values of a column chunk. It is a hash table
// with open addressing, sized once for the most entries that are worth having.
type dictionary struct {
	slots   []uint16 // an entry's index plus one
	shift   uint     // takes a hash to a slot
	limit   int
	entries values
	heads   []head // of the entries, if they are text
	longest int    // of those
}

func (d *dictionary) reset(limit int) {
	d.limit = min(limit, math.MaxUint16)
	size := bits.Len(uint(d.limit)) + 2
	d.slots, d.shift = sized(d.slots, 1<<size), uint(64-size)
	clear(d.slots)
	d.longest = 0
	e := &d.entries
	e.words, e.starts, e.ends, e.text, d.heads = e.words[:0], e.starts[:0], e.ends[:0], e.text[:0], d.heads[:0]
}

// index sets out to the entry of each value, and reports whether all fitted.
func (d *dictionary) index(out []int32, v values) bool {
	if len(v.words) > 0 {
		return d.indexWords(out, v.words)
	}
	return d.indexText(out, v)
}

func (d *dictionary) indexWords(out []int32, words []int64) bool {
	for done := 0; ; done++ {
		done += matchWords(out[done:], words[done:], d.slots, d.entries.words, d.shift)
		if done == len(words) {
			return true
		}
		word := words[done]
		entry, ok := d.probe(uint64(word)*golden, func(i int) bool { return d.entries.words[i] == word })
		if !ok {
			return false
		}
		if entry == len(d.entries.words) {
			d.entries.words = append(d.entries.words, word)
		}
		out[done] = int32(entry)
	}
}

// matchWords indexes words for as long as each is in its first slot, and
// returns how many were. With no call in it or around it, the loop stays in registers.
//
//go:noinline
func matchWords(out []int32, words []int64, slots []uint16, entries []int64, shift uint) int {
	out = out[:len(words)]
	for i, word := range words {
		entry := uint(slots[uint64(word)*golden>>(shift&63)]) - 1
		if entry >= uint(len(entries)) || entries[entry] != word {
			return i
		}
		out[i] = int32(entry)
	}
	return len(words)
}

func (d *dictionary) indexText(out []int32, v values) bool {
	e := &d.entries
	for done := 0; ; done++ {
		if d.longest <= 8 {
			done += d.matchShortText(out[done:], v.starts[done:], v.ends[done:], v.text)
		}
		done += d.matchText(out[done:], v.starts[done:], v.ends[done:], v.text)
		if done == len(v.starts) {
			return true
		}
		value := v.text[v.starts[done]:v.ends[done]]
		var padded [headBytes]byte
		h := headOf(&padded, copy(padded[:], value))
		hash := h.hash()
		if h.length = len(value); h.length > headBytes {
			hash = xxh3.Hash(value)
		}
		entry, ok := d.probe(hash, func(i int) bool { return bytes.Equal(e.text[e.starts[i]:e.ends[i]], value) })
		if !ok {
			return false
		}
		if entry == len(d.heads) {
			if len(e.text)+len(value) > maxDictionaryBytes {
				return false
			}
			d.heads, e.starts = append(d.heads, h), append(e.starts, int32(len(e.text)))
			e.text = append(e.text, value...)
			d.longest = max(d.longest, len(value))
			e.ends = append(e.ends, int32(len(e.text)))
		}
		out[done] = int32(entry)
	}
}

// matchText is matchWords for values that fit in a head.
func (d *dictionary) matchText(out, starts, ends []int32, text []byte) int {
	out, ends = out[:len(starts)], ends[:len(starts)]
	for i, start := range starts {
		from, n := int(start), int(ends[i]-start)
		if uint(n) > headBytes || from+headBytes > len(text) {
			return i
		}
		h := headOf((*[headBytes]byte)(text[from:from+headBytes]), n)
		entry := uint(d.slots[h.hash()>>(d.shift&63)]) - 1
		if entry >= uint(len(d.heads)) || !d.heads[entry].equal(h) {
			return i
		}
		out[i] = int32(entry)
	}
	return len(starts)
}

// matchShortText is matchText for values that fit in one word, as flags and codes do.
//
//go:noinline
func (d *dictionary) matchShortText(out, starts, ends []int32, text []byte) int {
	out, ends = out[:len(starts)], ends[:len(starts)]
	slots, heads, shift := d.slots, d.heads, d.shift&63
	for i, start := range starts {
		from, n := int(start), int(ends[i]-start)
		if uint(n) > 8 || from+8 > len(text) {
			return i
		}
		word := binary.LittleEndian.Uint64(text[from:from+8]) & binary.LittleEndian.Uint64(headMask[headBytes-n:])
		entry := uint(slots[head{a: word, length: n}.hash()>>shift]) - 1
		if entry >= uint(len(heads)) || heads[entry].a != word || heads[entry].length != n {
			return i
		}
		out[i] = int32(entry)
	}
	return len(starts)
}

// probe returns the entry that matches, or else gives a slot to the next entry,
// which the caller must add.
func (d *dictionary) probe(hash uint64, matches func(entry int) bool) (entry int, ok bool) {
	slot := int(hash >> (d.shift & 63))
	for step := range maxProbes {
		slot = (slot + step) & (len(d.slots) - 1)
		if d.slots[slot] == 0 {
			entry = len(d.entries.words) + len(d.heads)
			d.slots[slot] = uint16(entry + 1)
			return entry, entry < d.limit
		}
		if entry = int(d.slots[slot]) - 1; matches(entry) {
			return entry, true
		}
	}
	return 0, false
}

const headBytes = 24

// head is the start of a value, padded with zeros. It lets short values be
// hashed and compared with no branch on their length.
type head struct {
	a, b, c uint64
	length  int
}

// headMask has, from position headBytes-n on, n bytes of ones and then zeros.
var headMask = [2 * headBytes]byte(append(bytes.Repeat([]byte{0xFF}, headBytes), make([]byte, headBytes)...))

func headOf(text *[headBytes]byte, n int) head {
	le, mask := binary.LittleEndian, (*[headBytes]byte)(headMask[headBytes-n:])
	return head{le.Uint64(text[:]) & le.Uint64(mask[:]), le.Uint64(text[8:]) & le.Uint64(mask[8:]), le.Uint64(text[16:]) & le.Uint64(mask[16:]), n}
}

func (h head) hash() uint64 {
	mixed := h.a*golden + bits.RotateLeft64(h.b*golden, 21) + bits.RotateLeft64(h.c*golden, 43) + uint64(h.length)
	return (mixed ^ mixed>>32) * golden
}

func (h head) equal(o head) bool {
	return (h.a^o.a)|(h.b^o.b)|(h.c^o.c)|uint64(h.length^o.length) == 0
}
