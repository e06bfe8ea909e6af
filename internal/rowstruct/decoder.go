// Package rowstruct reads batches into structs, and derives columns from a struct. It is
// the way back from package rowjson, which says what a struct's fields are and which
// columns they match. Each Go type reads what rowjson writes for that type.
package rowstruct

import (
	"errors"
	"fmt"
	"iter"
	"reflect"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/types"
)

// Decoder reads rows of one list of columns into T, a struct or a pointer to one.
// It is safe for concurrent use.
type Decoder[T any] struct {
	fields []field
}

type field struct {
	rowjson.Field
	column   types.Column
	position int // of the column, in a batch
	decode   decodeFunc
}

// NewDecoder matches each of T's fields with a column. Other columns are left out.
func NewDecoder[T any](columns []types.Column) (*Decoder[T], error) {
	t := reflect.TypeFor[T]()
	fields, err := new(rowjson.Encoder).Fields(t)
	if err != nil {
		return nil, err
	}
	positions, err := rowjson.Match(fields, columns)
	if err != nil {
		return nil, err
	}
	d := &Decoder[T]{}
	for i, f := range fields {
		if positions[i] == rowjson.Unmatched {
			return nil, noColumn(f, columns)
		}
		if !isSettable(t, f.Index) {
			return nil, fmt.Errorf("field %s cannot be set, since it is within an embedded pointer to an unexported struct", f.Name)
		}
		c := columns[positions[i]]
		decode, err := decoderOf(f.Type, c.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q, field %s: %w", c.Name, f.Name, err)
		}
		d.fields = append(d.fields, field{Field: f, column: c, position: positions[i], decode: decode})
	}
	return d, nil
}

func noColumn(f rowjson.Field, columns []types.Column) error {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	if nearest := types.Nearest(f.ColumnName(), names); nearest != "" {
		return fmt.Errorf("field %s has no column; did you mean %s?", f.Name, nearest)
	}
	return fmt.Errorf(`field %s has no column; the tag penstock:"-" leaves a field out`, f.Name)
}

func isSettable(row reflect.Type, index []int) bool {
	if row.Kind() == reflect.Pointer {
		row = row.Elem()
	}
	for depth := 1; depth < len(index); depth++ {
		if embedded := row.FieldByIndex(index[:depth]); embedded.Type.Kind() == reflect.Pointer && !embedded.IsExported() {
			return false
		}
	}
	return true
}

// Narrow returns the columns that T has fields for, and a decoder of batches that have just those.
func (d *Decoder[T]) Narrow() ([]types.Column, *Decoder[T]) {
	var columns []types.Column
	narrow := &Decoder[T]{}
	for i, f := range d.fields {
		f.position = i
		columns = append(columns, f.column)
		narrow.fields = append(narrow.fields, f)
	}
	return columns, narrow
}

// Rows yields the rows of some batches, and ends at the first error.
func (d *Decoder[T]) Rows(batches iter.Seq2[*column.Batch, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		into, count := new(T), 0
		for batch, err := range batches {
			if err != nil {
				yield(zero, err)
				return
			}
			for row := range batch.Rows {
				count++
				if err := d.Decode(into, batch, row); err != nil {
					yield(zero, fmt.Errorf("row %d: %w", count, err))
					return
				}
				if !yield(*into, nil) {
					return
				}
			}
		}
	}
}

// Decode replaces a value with one row of a batch. The row shares no memory with the batch or the old value.
func (d *Decoder[T]) Decode(into *T, batch *column.Batch, row int) error {
	*into = *new(T)
	whole := allocated(reflect.ValueOf(into).Elem())
	// Values go before NULLs, since an embedded pointer stays nil unless one of its fields has a value.
	for _, wantsNull := range [...]bool{false, true} {
		for i := range d.fields {
			f := &d.fields[i]
			v := &batch.Vectors[f.position]
			if v.IsNull(row) != wantsNull {
				continue
			}
			if err := f.set(whole, column.ValueAt(v, row)); err != nil {
				return fmt.Errorf("column %q, field %s: %w", f.column.Name, f.Name, err)
			}
		}
	}
	return nil
}

func (f *field) set(whole reflect.Value, value column.Value) error {
	to := whole
	for _, i := range f.Index {
		if value.Null && to.Kind() == reflect.Pointer && to.IsNil() {
			return nil
		}
		to = allocated(to).Field(i)
	}
	if value.Null && f.OmitZero {
		return nil // which is how its zero was appended
	}
	err := f.decode(value, to)
	if errors.Is(err, errNull) {
		return fmt.Errorf("%s cannot hold NULL; use a pointer, sql.Null or the tag option omitzero", f.Type)
	}
	return err
}

// allocated returns a struct itself, or the struct that a pointer leads to.
func allocated(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Pointer {
		return v
	}
	if v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return v.Elem()
}
