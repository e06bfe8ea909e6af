package spill

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
)

// Record is what a Sorter sorts, by the bytes of its key.
type Record struct {
	Key, Row []byte
}

// maxHeaderBytes is the most that the lengths of a record's key and row take.
const maxHeaderBytes = 2 * binary.MaxVarintLen64

func (r Record) size() int { return len(r.Key) + len(r.Row) }

func appendHeader(dst []byte, r Record) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(r.Key)))
	return binary.AppendUvarint(dst, uint64(len(r.Row)))
}

// buffer holds records in memory. They are packed in blocks, so that growing copies
// none of them and the garbage collector has few pointers to follow.
type buffer struct {
	memory  *Memory
	blocks  [][]byte
	entries []entry
}

// entry says where a record is. It has the start of the key, which decides most comparisons.
type entry struct {
	high, low     uint64
	block, offset uint32
}

const entryBytes = 24

func (b *buffer) add(r Record) {
	last := b.blockFor(maxHeaderBytes + r.size())
	block := b.blocks[last]

	var prefix [16]byte
	copy(prefix[:], r.Key)
	before := cap(b.entries)
	b.entries = append(b.entries, entry{
		high:   binary.BigEndian.Uint64(prefix[:8]),
		low:    binary.BigEndian.Uint64(prefix[8:]),
		block:  uint32(last),
		offset: uint32(len(block)),
	})
	b.memory.Add((cap(b.entries) - before) * entryBytes)

	block = appendHeader(block, r)
	block = append(block, r.Key...)
	b.blocks[last] = append(block, r.Row...)
}

// blockFor returns the number of the last block, once that has room for n bytes.
func (b *buffer) blockFor(n int) int {
	last := len(b.blocks) - 1
	if last >= 0 && len(b.blocks[last])+n <= cap(b.blocks[last]) {
		return last
	}
	size := max(n, b.memory.pool.blockBytes())
	b.blocks = append(b.blocks, make([]byte, 0, size))
	b.memory.Add(size)
	return last + 1
}

func (b *buffer) record(e entry) Record {
	data := b.blocks[e.block][e.offset:]
	keyBytes, n := binary.Uvarint(data)
	rowBytes, m := binary.Uvarint(data[n:])
	data = data[n+m:]
	return Record{Key: data[:keyBytes], Row: data[keyBytes : keyBytes+rowBytes]}
}

// compare orders records by key, and then by arrival.
func (b *buffer) compare(x, y entry) int {
	if x.high != y.high {
		return cmp.Compare(x.high, y.high)
	}
	if x.low != y.low {
		return cmp.Compare(x.low, y.low)
	}
	byKey := bytes.Compare(b.record(x).Key, b.record(y).Key)
	return cmp.Or(byKey, cmp.Compare(x.block, y.block), cmp.Compare(x.offset, y.offset))
}

func (b *buffer) sort(ctx context.Context) error {
	const checkEvery = 1024
	comparisons := 0
	isCancelled := false
	slices.SortFunc(b.entries, func(x, y entry) int {
		comparisons++
		if comparisons%checkEvery == 0 {
			isCancelled = ctx.Err() != nil
		}
		if isCancelled {
			return 0 // a sort cannot be stopped, but it soon ends if all is equal
		}
		return b.compare(x, y)
	})
	return context.Cause(ctx)
}

// all yields the records in the order of their entries.
func (b *buffer) all(yield func(Record, error) bool) {
	for _, e := range b.entries {
		if !yield(b.record(e), nil) {
			return
		}
	}
}

// truncate keeps the records of the first n entries, and frees the rest.
func (b *buffer) truncate(n int) {
	old := *b
	b.reset()
	for _, e := range old.entries[:n] {
		b.add(old.record(e))
	}
}

func (b *buffer) reset() {
	b.blocks = nil
	b.entries = nil
	b.memory.Release()
}
