package json

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/jsonscan"
)

// keyCache remembers the field of each key as it is written, by the hash that
// the scanner made anyway. A key costs the same in any order.
type keyCache struct {
	names text.Names
	slots []keySlot // open addressing, at most a quarter full
	shift int
	used  int
	chunk int
	short []shortKey // the latest key of each hash that has a field
}

const shortKeyBytes = 24

// shortKey is a key padded with zeros, which no key has. It is found with no branch on its length.
type shortKey struct {
	a, b, c uint64
	field   int // plus one
}

// keyMask has, from position shortKeyBytes-n on, n bytes of ones and then zeros.
var keyMask = [2 * shortKeyBytes]byte(append(bytes.Repeat([]byte{0xff}, shortKeyBytes), make([]byte, shortKeyBytes)...))

// shortSlot takes a key of n bytes at the start of a text of at least shortKeyBytes.
func (c *keyCache) shortSlot(text []byte, n int) (slot *shortKey, key shortKey) {
	const odd = 0x9e3779b97f4a7c15
	le, head, mask := binary.LittleEndian, (*[shortKeyBytes]byte)(text), (*[shortKeyBytes]byte)(keyMask[shortKeyBytes-n:])
	key = shortKey{a: le.Uint64(head[:]) & le.Uint64(mask[:]), b: le.Uint64(head[8:]) & le.Uint64(mask[8:]), c: le.Uint64(head[16:]) & le.Uint64(mask[16:])}
	mixed := key.a + bits.RotateLeft64(key.b, 21) + bits.RotateLeft64(key.c, 43)
	return &c.short[int((mixed^mixed>>29)*odd>>48)&(len(c.short)-1)], key
}

// shortField returns a negative number unless addShort has had the key recently.
func (c *keyCache) shortField(text []byte, n int) int {
	if n <= shortKeyBytes {
		if slot, key := c.shortSlot(text, n); (slot.a^key.a)|(slot.b^key.b)|(slot.c^key.c) == 0 {
			return slot.field - 1
		}
	}
	return -1
}

func (c *keyCache) addShort(text []byte, n, field int) {
	if n <= shortKeyBytes {
		slot, key := c.shortSlot(text, n)
		*slot, slot.field = key, field+1
	}
}

type keySlot struct {
	written string // with its quotes, so never empty
	name    string
	field   int
	invalid bool // it is not UTF-8
	noted   int  // the last chunk in which it was reported as unmatched
}

func (c *keyCache) init(names text.Names, fields int) {
	size := bits.Len(uint(max(8*fields, 255)))
	*c = keyCache{names: names, slots: make([]keySlot, 1<<size), shift: 64 - size, short: make([]shortKey, 2<<size)}
}

func (c *keyCache) newChunk() { c.chunk++ }

func (c *keyCache) slot(written []byte, hash uint64) *keySlot {
	i := int(hash >> c.shift)
	for c.slots[i].written != string(written) {
		if c.slots[i].written == "" {
			i = c.insert(i, written, hash)
			break
		}
		i = (i + 1) & (len(c.slots) - 1)
	}
	return &c.slots[i]
}

// invalidKey is the field of a key that is not valid text. In its true encoding it may name a column.
const invalidKey = -4

// field returns the key's index in the plan's fields, as text.Names.Field does, or invalidKey.
func (c *keyCache) field(written []byte, hash uint64, rows *text.Rows) int {
	slot := c.slot(written, hash)
	if slot.invalid && !rows.ReplacesInvalid() {
		return invalidKey
	}
	if slot.field < 0 && slot.noted != c.chunk {
		slot.noted = c.chunk
		if slot.field != text.Unknown || !c.names.Refuses() {
			rows.Unmatched(slot.name)
		}
	}
	return slot.field
}

// insert starts afresh when the cache is full: larger, up to a bound, since
// some files have a new key in every record.
func (c *keyCache) insert(i int, written []byte, hash uint64) int {
	const mostSlots, bytesPerEntry = 1 << 15, 64
	if c.used += 1 + len(written)/bytesPerEntry; c.used > len(c.slots)/4 {
		if len(c.slots) < mostSlots {
			c.slots, c.shift = make([]keySlot, 2*len(c.slots)), c.shift-1
		}
		clear(c.slots)
		c.used, i = 1, int(hash>>c.shift)
	}
	name := string(jsonscan.AppendUnquoted(nil, written))
	c.slots[i] = keySlot{written: string(written), name: name, field: c.names.Field(name), invalid: !utf8.Valid(written)}
	return i
}
