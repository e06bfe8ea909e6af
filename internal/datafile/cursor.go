package datafile

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sidecar"
)

// cursor moves the rows of one column from its pages to vectors.
type cursor struct {
	field
	position int  // of the column in the file
	absent   bool // from the file
	chunk    section
	pages    *parquet.FilePages
	sidecar  *sidecar.Reader // nil if the chunk has none

	page   parquet.Page
	values encoding.Values // the page's own, or its dictionary's
	// picks has, for each unread row of the page, the position of its value in
	// values, or nullPick. So plain and indexed pages are read alike.
	picks    []int32
	buffer   []int32
	hasNulls bool
}

const nullPick = -1

// ready returns how many of the next n rows lie in one page and have no more
// than textBytes of text. That is at least one.
func (c *cursor) ready(n, textBytes int) (int, error) {
	if c.absent {
		return n, nil
	}
	for len(c.picks) == 0 {
		if err := c.nextPage(); err != nil {
			return 0, err
		}
	}
	n = min(n, len(c.picks))
	if c.layout != column.Bytes {
		return n, nil
	}
	_, offsets := c.values.ByteArray()
	for i, pick := range c.picks[:n] {
		if pick == nullPick {
			continue
		}
		if textBytes -= int(offsets[pick+1] - offsets[pick]); textBytes < 0 {
			return max(i, 1), nil
		}
	}
	return n, nil
}

func (c *cursor) nextPage() error {
	parquet.Release(c.page)
	c.page = nil
	page, err := c.pages.ReadPage()
	if errors.Is(err, io.EOF) {
		return errors.New("it has fewer rows than its row group")
	} else if err != nil {
		return err
	}
	c.page, c.values, c.hasNulls = page, page.Data(), page.NumNulls() > 0
	c.buffer = sized(c.buffer, int(page.NumRows()))
	c.picks = c.buffer
	present := c.picks[:page.NumRows()-page.NumNulls()]
	if dictionary := page.Dictionary(); dictionary != nil {
		copy(present, c.values.Int32())
		c.values = dictionary.Page().Data()
	} else {
		for i := range present {
			present[i] = int32(i)
		}
	}
	if c.hasNulls {
		// From the end, so that no pick is overwritten before it has moved.
		left := len(present)
		for row, level := range slices.Backward(page.DefinitionLevels()) {
			pick := int32(nullPick)
			if level > 0 {
				left--
				pick = present[left]
			}
			c.picks[row] = pick
		}
	}
	return nil
}

// read appends n rows, which ready has allowed, to v.
func (c *cursor) read(v *column.Vector, n int) {
	if c.absent {
		v.AppendNulls(n)
		return
	}
	picks := c.picks[:n]
	c.picks = c.picks[n:]
	if c.hasNulls {
		first := v.Len()
		v.Null = append(v.Null, make([]bool, first+n-len(v.Null))...)
		for i, pick := range picks {
			v.Null[first+i] = pick == nullPick
		}
	}
	switch {
	case c.layout == column.Bools:
		v.Bools = appendBools(v.Bools, c.values.Boolean(), picks)
	case c.layout == column.Int32s:
		v.Int32s = appendNumbers(v.Int32s, c.values.Int32(), picks)
	case c.layout == column.Floats:
		v.Floats = appendNumbers(v.Floats, c.values.Double(), picks)
	case c.layout == column.Decimals:
		data, width := c.values.FixedLenByteArray()
		v.Decimals = appendDecimals(v.Decimals, data, width, picks)
	case c.layout == column.Bytes:
		data, offsets := c.values.ByteArray()
		appendTexts(v, data, offsets, picks)
	case c.physical == format.Int32:
		v.Int64s = appendNumbers(v.Int64s, c.values.Int32(), picks)
	default:
		v.Int64s = appendNumbers(v.Int64s, c.values.Int64(), picks)
	}
	if c.sidecar != nil {
		c.sidecar.Complete(v, n)
	}
}

func (c *cursor) close() {
	parquet.Release(c.page)
	if c.pages != nil {
		_ = c.pages.Close() // it only gives back buffers
	}
	c.page, c.pages, c.picks = nil, nil, nil
}

// extend appends n zero values, and returns them as well.
func extend[T any](s []T, n int) (all, added []T) {
	all = append(s, make([]T, n)...)
	return all, all[len(s):]
}

func appendNumbers[To, From int32 | int64 | float64](dst []To, numbers []From, picks []int32) []To {
	dst, added := extend(dst, len(picks))
	for i, pick := range picks {
		if pick != nullPick {
			added[i] = To(numbers[pick])
		}
	}
	return dst
}

func appendBools(dst []bool, bits []byte, picks []int32) []bool {
	dst, added := extend(dst, len(picks))
	for i, pick := range picks {
		added[i] = pick != nullPick && bits[pick/8]>>(pick%8)&1 != 0
	}
	return dst
}

func appendDecimals(dst []decimal128.Num, data []byte, width int, picks []int32) []decimal128.Num {
	dst, added := extend(dst, len(picks))
	for i, pick := range picks {
		if pick != nullPick {
			// A wide decimal has over 8 bytes, so the two words overlap or meet.
			value := data[int(pick)*width:][:width]
			high := int64(binary.BigEndian.Uint64(value)) >> (8 * (16 - width))
			added[i] = decimal128.New(high, binary.BigEndian.Uint64(value[width-8:]))
		}
	}
	return dst
}

func appendTexts(v *column.Vector, data []byte, offsets []uint32, picks []int32) {
	size := 0
	for _, pick := range picks {
		if pick != nullPick {
			size += int(offsets[pick+1] - offsets[pick])
		}
	}
	v.Bytes, v.Offsets = slices.Grow(v.Bytes, size), slices.Grow(v.Offsets, len(picks))
	for _, pick := range picks {
		var text []byte
		if pick != nullPick {
			text = data[offsets[pick]:offsets[pick+1]]
		}
		column.AppendText(v, text)
	}
}
