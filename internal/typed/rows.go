// Package typed takes structs and Arrow records to a table's columns with no text in between.
//
// What such rows load as is defined by the general path: package rowjson spells them as
// lines of JSON, and the parser of files reads those. This package gives the same result
// sooner, or none, in two steps.
//
// An Encoder first copies each field to a vector of the field's own type. The copy knows
// nothing of any table and loses nothing, so it can still be spelled as the very lines
// that rowjson would have written. A field with no such type is kept as its JSON.
//
// Bind then converts the vectors for the columns of a Target. Most need only a check, and
// are used as they are. Bind rejects no row: if the parser could have anything to say
// about one, Bind fails, and the caller hands the lines to the parser.
package typed

import (
	"slices"
	"sync"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// Encoder remembers how to copy each type. It is safe for concurrent use.
type Encoder struct {
	// JSON spells the fields that have no type of vector. No Rows are made
	// whose lines could be over its Limit, which must be set.
	JSON rowjson.Encoder

	structs sync.Map  // of *structType, by *rowjson.Layout
	records sync.Pool // of *Rows
}

// Rows is a copy of some structs or of a record. It has one owner at a time.
type Rows struct {
	count  int
	fields []field
	target *Target // nil unless the rows are bound
	pool   *sync.Pool
}

// field is one field of every row.
type field struct {
	label
	values    column.Vector // a VARIANT holds JSON
	isFloat32 bool          // its floats are spelled with the digits of 32 bits
	absent    []int32       // the rows that lack the field, in order; their values are NULL

	// Bind sets the rest.
	slot        int // in the target
	converted   column.Vector
	isConverted bool // or else the column takes the values as they are
	isShortened bool
}

// label is a field's name in each form that is needed.
type label struct {
	name, folded string
	key          string // as it stands before a value in JSON
}

func labelOf(name string) label {
	return label{name: name, folded: types.Fold(name), key: string(spell.Quoted(nil, name)) + ":"}
}

// newRows returns rows whose fields must each be reset.
func newRows(pool *sync.Pool, count, fields int) *Rows {
	r, ok := pool.Get().(*Rows)
	if !ok {
		r = &Rows{pool: pool}
	}
	if len(r.fields) != fields {
		r.fields = make([]field, fields)
	}
	r.count, r.target = count, nil
	return r
}

func (f *field) reset(l label, t types.Type) {
	f.label = l
	f.isFloat32 = false
	f.absent = f.absent[:0]
	empty(&f.values, t)
}

// empty keeps the vector's memory if that suits the type.
func empty(v *column.Vector, t types.Type) {
	if v.Type != t {
		*v = column.NewVector(t)
	}
	v.Truncate(0)
}

func (f *field) markAbsent(row int) {
	f.absent = append(f.absent, int32(row))
	f.values.SetNull(row)
}

func (f *field) isAbsent(row int) bool {
	_, found := slices.BinarySearch(f.absent, int32(row))
	return found
}

// Len returns the number of rows.
func (r *Rows) Len() int { return r.count }

// Size returns the bytes of the values as they were given.
func (r *Rows) Size() (size int) {
	for i := range r.fields {
		size += r.fields[i].values.Size()
	}
	return size
}

// Footprint returns the memory that the rows hold.
func (r *Rows) Footprint() (size int) {
	for i := range r.fields {
		f := &r.fields[i]
		size += f.values.Footprint() + f.converted.Footprint() + 4*cap(f.absent)
	}
	return size
}

// trim lets go of the memory that is left over from larger rows.
func (r *Rows) trim() {
	for i := range r.fields {
		f := &r.fields[i]
		trimVector(&f.values)
		trimVector(&f.converted)
		if cap(f.absent) > 2*r.count {
			f.absent = append([]int32(nil), f.absent...)
		}
	}
}

func trimVector(v *column.Vector) {
	const slack = 1 << 10
	if v.Footprint() > 2*v.Size()+slack {
		tight := column.NewVector(v.Type)
		tight.Append(v, 0, v.Len())
		*v = tight
	}
}

// Rename gives each field the name that to returns, and drops those for which
// that is empty. The rows must then be bound again.
func (r *Rows) Rename(to func(name string) string) {
	for i := range r.fields {
		if f := &r.fields[i]; to(f.name) != f.name {
			f.label = labelOf(to(f.name))
		}
	}
	r.fields = slices.DeleteFunc(r.fields, func(f field) bool { return f.name == "" })
	r.target = nil
}

// Release recycles the rows, which must not be used afterwards.
func (r *Rows) Release() {
	const mostKept = 16 << 20
	r.target = nil
	if r.Footprint() <= mostKept {
		r.pool.Put(r)
	}
}

// keepIf returns the rows if they were copied whole and are sure to be within the limit.
func (e *Encoder) keepIf(isWhole bool, r *Rows) *Rows {
	if isWhole && r.linesFitIn(e.JSON.Limit) {
		return r
	}
	r.Release()
	return nil
}
