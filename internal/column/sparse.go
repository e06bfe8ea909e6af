package column

import (
	"bytes"

	"github.com/penstock/penstock/internal/raw"
)

// ValueRange returns the rows from the first that is not NULL to the last such row.
// The range is empty if every row is NULL.
func (v *Vector) ValueRange() (from, to int) {
	null, rows := raw.Bytes(v.Null), v.Len()
	from = bytes.IndexByte(null, 0)
	if from < 0 {
		from = len(null)
	}
	if len(null) < rows || from == rows {
		return from, rows
	}
	return from, bytes.LastIndexByte(null, 0) + 1
}

// Fill gives an empty vector of a sparse batch its NULL rows.
func (b *Batch) Fill(position int) {
	if v := &b.Vectors[position]; v.Len() == 0 {
		v.AppendNulls(b.Rows)
	}
}

// FillAll makes a sparse batch an ordinary one.
func (b *Batch) FillAll() {
	for i := range b.Vectors {
		b.Fill(i)
	}
	b.Sparse = false
}

// FilledSize returns what Size will be after FillAll.
func (b *Batch) FilledSize() int {
	valueBytes := [...]int{Bools: 1, Int32s: 4, Int64s: 8, Floats: 8, Decimals: 16, Bytes: 4}
	size := 0
	for i := range b.Vectors {
		v := &b.Vectors[i]
		size += v.Size()
		if v.Len() == 0 {
			size += b.Rows * (1 + valueBytes[LayoutOf(v.Type)])
		}
	}
	return size
}
