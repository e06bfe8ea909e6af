package column

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/penstock/penstock/internal/raw"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// Record hands the batch's memory to an Arrow record for good: users keep
// strings that point into it, so it is never recycled.
func (b *Batch) Record(schema *arrow.Schema) arrow.Record {
	b.pool = nil
	arrays := make([]arrow.Array, len(b.Vectors))
	for i := range b.Vectors {
		arrays[i] = b.Vectors[i].array(schema.Field(i).Type)
		defer arrays[i].Release()
	}
	return array.NewRecord(schema, arrays, int64(b.Rows))
}

func (v *Vector) array(t arrow.DataType) arrow.Array {
	validity, nulls := v.validity()
	buffers := []*memory.Buffer{validity, memory.NewBufferBytes(v.values())}
	if LayoutOf(v.Type) == Bytes {
		buffers = append(buffers, memory.NewBufferBytes(v.Bytes))
	}
	data := array.NewData(t, v.Len(), buffers, spell.ExtrasChild(v.Extras), nulls, 0)
	defer data.Release()
	return array.MakeFromData(data)
}

func (v *Vector) validity() (bitmap *memory.Buffer, nulls int) {
	if len(v.Null) == 0 {
		return nil, 0
	}
	bits := make([]byte, bitutil.BytesForBits(int64(v.Len())))
	bitutil.SetBitsTo(bits, 0, int64(v.Len()), true)
	for i, null := range v.Null {
		if null {
			bitutil.ClearBit(bits, i)
			nulls++
		}
	}
	return memory.NewBufferBytes(bits), nulls
}

func (v *Vector) values() []byte {
	switch LayoutOf(v.Type) {
	case Bools:
		bits := make([]byte, bitutil.BytesForBits(int64(len(v.Bools))))
		for i, set := range v.Bools {
			bitutil.SetBitTo(bits, i, set)
		}
		return bits
	case Int32s:
		return raw.Bytes(v.Int32s)
	case Floats:
		return raw.Bytes(v.Floats)
	case Decimals:
		return raw.Bytes(v.Decimals)
	case Bytes:
		return raw.Bytes(v.Offsets)
	}
	if v.Type.Kind != types.Number {
		return raw.Bytes(v.Int64s)
	}
	wide := make([]decimal128.Num, len(v.Int64s))
	for i, n := range v.Int64s {
		wide[i] = decimal128.FromI64(n)
	}
	return raw.Bytes(wide)
}
