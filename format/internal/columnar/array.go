package columnar

import (
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// Array is a run of values of one Type. A NULL has a row too, with a zero or
// empty value.
type Array struct {
	Of *Type
	column.Vector
	Children []Array

	bad map[int]*types.Error
}

// NewArray returns an empty array.
func NewArray(t *Type) Array {
	a := Array{Of: t, Vector: column.NewVector(t.stored()), Children: make([]Array, len(t.Children))}
	for i, child := range t.Children {
		a.Children[i] = NewArray(child)
	}
	return a
}

// AppendNull adds a NULL of any kind.
func (a *Array) AppendNull() {
	if !a.Of.hasOffsets() {
		a.AppendNulls(1)
		return
	}
	a.SetNull(a.Len())
	a.Offsets = append(a.Offsets, a.Offsets[len(a.Offsets)-1])
}

// AppendNested adds a List, Map or Struct of the next n rows of the children,
// which may be appended before or after. For a Struct, n is 1.
func (a *Array) AppendNested(n int) {
	a.Offsets = append(a.Offsets, a.Offsets[len(a.Offsets)-1]+int32(n))
}

// AppendBranch adds a value of a Union, which is that row of that child.
func (a *Array) AppendBranch(child, row int) {
	a.Int64s = append(a.Int64s, int64(child)<<32|int64(row))
}

func (a *Array) branch(row int) (child *Array, at int) {
	return &a.Children[a.Int64s[row]>>32], int(int32(a.Int64s[row]))
}

func (a *Array) isString(row int) bool {
	for a.Of.Kind == Union && !a.Of.Tagged && !a.IsNull(row) {
		a, row = a.branch(row)
	}
	kind := a.Of.Kind
	if kind == Variant {
		kind = a.variantKind(row)
	}
	return kind == String || kind == Binary
}

// SetNanos gives a row its nanoseconds beyond the microsecond.
func (a *Array) SetNanos(row int, nanos uint16) { a.SetExtra(row, types.NewExtra(0, int(nanos))) }

// Fail rejects the record that has this row, for a value that is well formed
// but cannot be held, such as a time out of range.
func (a *Array) Fail(row int, err *types.Error) {
	if a.bad == nil {
		a.bad = map[int]*types.Error{}
	}
	a.bad[row] = err
}

// Size returns the bytes that the values take, with their children.
func (a *Array) Size() int {
	n := a.Vector.Size()
	for i := range a.Children {
		n += a.Children[i].Size()
	}
	return n
}

// Reset empties the array, and keeps its memory.
func (a *Array) Reset() {
	a.Truncate(0)
	a.bad = nil
	for i := range a.Children {
		a.Children[i].Reset()
	}
}
