package query

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/spill"
	"github.com/penstock/penstock/internal/types"
)

// A value in a sorter's record is a byte of these flags, and then its fields that are not
// zero. Unlike a key it keeps everything, such as a timestamp's offset and a zero's sign.
const (
	isNull byte = 1 << iota
	isTrue
	hasExtra
	hasInt
	hasFloat
	hasDecimal
	hasText
)

func encodeValue(dst []byte, v column.Value) []byte {
	flags := len(dst)
	dst = append(dst, 0)
	if v.Null {
		dst[flags] |= isNull
	}
	if v.Bool {
		dst[flags] |= isTrue
	}
	if v.Extra != 0 {
		dst[flags] |= hasExtra
		dst = binary.AppendVarint(dst, int64(v.Extra))
	}
	if v.Int != 0 {
		dst[flags] |= hasInt
		dst = binary.AppendVarint(dst, v.Int)
	}
	if math.Float64bits(v.Float) != 0 {
		dst[flags] |= hasFloat
		dst = binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Float))
	}
	if v.Decimal != (decimal128.Num{}) {
		dst[flags] |= hasDecimal
		dst = binary.AppendVarint(dst, v.Decimal.HighBits())
		dst = binary.AppendVarint(dst, int64(v.Decimal.LowBits()))
	}
	if len(v.Text) > 0 {
		dst[flags] |= hasText
		dst = encodeBytes(dst, v.Text)
	}
	return dst
}

func encodeBytes(dst, data []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(data))), data...)
}

func encodeRow(dst []byte, vectors []column.Vector, row int) []byte {
	for i := range vectors {
		dst = encodeValue(dst, column.ValueAt(&vectors[i], row))
	}
	return dst
}

// positionBytes is the size of an encoded position.
const positionBytes = 8

// encodePosition appends a row's number in a form that sorts as the numbers do.
func encodePosition(dst []byte, position int) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(position))
}

// decoder reads what was encoded. The bytes that it returns point into its own.
type decoder struct{ rest []byte }

func (d *decoder) take(n int) []byte {
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) int() int64 {
	value, n := binary.Varint(d.rest)
	d.take(n)
	return value
}

func (d *decoder) bytes() []byte { return d.take(int(d.int())) }

func (d *decoder) value() column.Value {
	flags := d.take(1)[0]
	v := column.Value{Null: flags&isNull != 0, Bool: flags&isTrue != 0}
	if flags&hasExtra != 0 {
		v.Extra = types.Extra(d.int())
	}
	if flags&hasInt != 0 {
		v.Int = d.int()
	}
	if flags&hasFloat != 0 {
		v.Float = math.Float64frombits(binary.BigEndian.Uint64(d.take(8)))
	}
	if flags&hasDecimal != 0 {
		high := d.int()
		v.Decimal = decimal128.New(high, uint64(d.int()))
	}
	if flags&hasText != 0 {
		v.Text = d.bytes()
	}
	return v
}

// emitRecords emits the rows of records, each of which has a value for every column.
func emitRecords(columns []types.Column, records spill.Records, emit func(*column.Batch) bool) error {
	batch := column.NewBatch(columns)
	for r, err := range records {
		if err != nil {
			return err
		}
		d := decoder{r.Row}
		for i := range batch.Vectors {
			column.AppendValue(&batch.Vectors[i], d.value())
		}
		batch.Rows++
		if batch.Size() < batchBytes {
			continue
		}
		if !emit(batch) {
			return nil
		}
		batch = column.NewBatch(columns)
	}
	if batch.Rows > 0 {
		emit(batch)
	}
	return nil
}
