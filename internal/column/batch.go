package column

import (
	"sync"

	"github.com/penstock/penstock/internal/types"
)

// Batch is a run of rows, a vector for each column. It has one owner at a time.
type Batch struct {
	Rows    int
	Vectors []Vector
	// Sparse says that an empty vector stands for NULL in every row. Only code
	// that asks for such a batch gets one.
	Sparse bool
	pool   *Pool
}

// NewBatch returns an empty batch that belongs to no pool.
func NewBatch(columns []types.Column) *Batch {
	b := &Batch{Vectors: make([]Vector, len(columns))}
	for i, c := range columns {
		b.Vectors[i] = NewVector(c.Type)
	}
	return b
}

// Size returns the bytes that the rows take.
func (b *Batch) Size() int {
	n := 0
	for i := range b.Vectors {
		n += b.Vectors[i].Size()
	}
	return n
}

// Footprint returns the memory that the batch holds, used or not.
func (b *Batch) Footprint() int {
	n := 0
	for i := range b.Vectors {
		n += b.Vectors[i].Footprint()
	}
	return n
}

// Append adds the rows [from, to) of src, which has the same columns.
func (b *Batch) Append(src *Batch, from, to int) {
	for i := range b.Vectors {
		b.Vectors[i].Append(&src.Vectors[i], from, to)
	}
	b.Rows += to - from
}

// Expect makes room for the batch to reach that multiple of its present size,
// so that it does not get there by repeated copying.
func (b *Batch) Expect(multiple float64) {
	for i := range b.Vectors {
		v := &b.Vectors[i]
		v.Bools, v.Int32s, v.Int64s = expect(v.Bools, multiple), expect(v.Int32s, multiple), expect(v.Int64s, multiple)
		v.Floats, v.Decimals = expect(v.Floats, multiple), expect(v.Decimals, multiple)
		v.Offsets, v.Bytes = expect(v.Offsets, multiple), expect(v.Bytes, multiple)
		v.Extras = expect(v.Extras, multiple)
	}
}

// expect allows for an estimate that is an eighth off either way, so that a recycled
// slice is not thrown away for the next estimate.
func expect[T any](s []T, multiple float64) []T {
	n := int(float64(len(s)) * multiple)
	if n-n/8 <= cap(s) {
		return s
	}
	return append(make([]T, 0, n+n/8), s...)
}

// Truncate keeps the first n rows.
func (b *Batch) Truncate(n int) {
	for i := range b.Vectors {
		b.Vectors[i].Truncate(n)
	}
	b.Rows = min(b.Rows, n)
}

// DeleteFunc removes the rows for which isDoomed holds. The batch must not be sparse.
func (b *Batch) DeleteFunc(isDoomed func(row int) bool) {
	var doomed []int
	for row := range b.Rows {
		if isDoomed(row) {
			doomed = append(doomed, row)
		}
	}
	for i := range b.Vectors {
		b.Vectors[i].Delete(doomed)
	}
	b.Rows -= len(doomed)
}

// Release gives the batch's memory back to its pool. The batch must not be
// used afterwards.
func (b *Batch) Release() {
	// One huge record must not leave a huge buffer in circulation.
	const mostKept = 16 << 20
	if b.pool != nil && b.Footprint() <= mostKept {
		b.Truncate(0)
		b.pool.free.Put(b)
	}
}

// Pool recycles the batches of one set of columns. It is safe for concurrent use.
type Pool struct {
	columns []types.Column
	free    sync.Pool
}

// NewPool returns an empty pool.
func NewPool(columns []types.Column) *Pool { return &Pool{columns: columns} }

// Get returns an empty batch.
func (p *Pool) Get() *Batch {
	b, ok := p.free.Get().(*Batch)
	if !ok {
		b = NewBatch(p.columns)
		b.pool = p
	}
	return b
}
