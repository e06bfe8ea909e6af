package orc

import (
	"bytes"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/raw"
	"github.com/penstock/penstock/internal/types"
)

// wordSize is the least that a value is taken to weigh. That bounds what is
// decoded ahead to weigh a batch.
const wordSize = 8

// decoder reads the values of a column that are not NULL.
type decoder interface {
	// weigh returns the bytes that the next n values take beyond their column's
	// width, or any number over room.
	weigh(n, room int) int
	// read puts the next n values, which were weighed, in an empty array. It
	// returns those that the array cannot hold, in order.
	read(a *columnar.Array, n int) []misfit
}

type misfit struct {
	at  int
	err *types.Error
}

// columnReader is a decoder with NULLs.
type columnReader struct {
	present *runs[bool] // nil if all are
	width   int
	values  decoder
	merged  []bool
}

// weigh returns the bytes that the next n rows take, or any number over room.
func (c *columnReader) weigh(n, room int) int {
	if n > room/c.width {
		return room + 1
	}
	size := n * c.width
	if c.present != nil {
		n = countTrue(c.present.peek(n))
	}
	return size + c.values.weigh(n, room-size)
}

func weighAll(columns []*columnReader, n, room int) (size int) {
	for i := 0; i < len(columns) && size <= room; i++ {
		size += columns[i].weigh(n, room-size)
	}
	return size
}

func (c *columnReader) read(a *columnar.Array, n int) {
	if c.present == nil {
		c.fill(a, n, nil)
	} else {
		c.fill(a, n, c.present.take(n))
	}
}

// readWithin reads n rows, of which the column has only those that are present
// in its parent. That is all of them if parent is nil.
func (c *columnReader) readWithin(a *columnar.Array, n int, parent []bool) {
	switch {
	case parent == nil:
		c.read(a, n)
	case c.present == nil:
		c.fill(a, n, parent)
	default:
		c.merged = spread(c.present.read(c.merged, countTrue(parent)), parent)
		c.fill(a, n, c.merged)
	}
}

func (c *columnReader) fill(a *columnar.Array, n int, present []bool) {
	values := n
	if present != nil {
		values = countTrue(present)
	}
	misfits := c.values.read(a, values)
	if values < n {
		insertNulls(a, present)
	}
	for row, at := 0, 0; len(misfits) > 0; row++ {
		if a.IsNull(row) {
			continue
		}
		if misfits[0].at == at {
			a.Fail(row, misfits[0].err)
			misfits = misfits[1:]
		}
		at++
	}
}

func countTrue(values []bool) int { return bytes.Count(raw.Bytes(values), []byte{1}) }

// insertNulls moves the array's values to the rows that are present.
func insertNulls(a *columnar.Array, present []bool) {
	if len(a.Extras) > 0 {
		a.Extras = spread(append(a.Extras, make([]types.Extra, a.Len()-len(a.Extras))...), present)
	}
	switch column.LayoutOf(a.Type) {
	case column.Bools:
		a.Bools = spread(a.Bools, present)
	case column.Int32s:
		a.Int32s = spread(a.Int32s, present)
	case column.Int64s:
		a.Int64s = spread(a.Int64s, present)
	case column.Floats:
		a.Floats = spread(a.Floats, present)
	case column.Decimals:
		a.Decimals = spread(a.Decimals, present)
	case column.Bytes:
		a.Offsets = spreadOffsets(a.Offsets, present)
	}
	a.Null = resize(a.Null, len(present))
	for row, is := range present {
		a.Null[row] = !is
	}
}

func spread[T any](values []T, present []bool) []T {
	var zero T
	last := len(values) - 1
	values, _ = extend(values, len(present)-len(values))
	for row := len(present) - 1; row > last; row-- {
		if values[row] = zero; present[row] {
			values[row] = values[last]
			last--
		}
	}
	return values
}

func spreadOffsets(offsets []int32, present []bool) []int32 {
	last := len(offsets) - 1
	offsets, _ = extend(offsets, len(present)-last)
	for end := len(present); end > last; end-- {
		if offsets[end] = offsets[last]; present[end-1] {
			last--
		}
	}
	return offsets
}
