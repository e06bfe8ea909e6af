package table

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/rowstruct"
)

// ColumnsFor returns a column for each field of the struct T, by the tags of channel.Structs.
// An untagged OrderID gives order_id. Every column is nullable.
//
//	OrderID  int64                                       // INT
//	Amount   string    `penstock:",type=NUMBER(10,2)"`   // a tag may state any type
//	PlacedAt time.Time                                   // TIMESTAMP_TZ(9)
//	Note     *string                                     // VARCHAR
//	Items    []Item                                      // VARIANT
//
// A type that does not settle its column's, such as a decimal, needs the tag.
func ColumnsFor[T any]() ([]Column, error) {
	derived, err := rowstruct.Columns[T]()
	if err != nil {
		return nil, fmt.Errorf("the columns for %s: %w", reflect.TypeFor[T](), err)
	}
	columns := make([]Column, len(derived))
	for i, c := range derived {
		columns[i] = Column{Name: c.Name, Type: format.Type(c.Type.String())}
	}
	return columns, nil
}

// Structs reads a table into T, a struct or a pointer to one, as the table is when the loop
// starts. Only the columns that T has are read, so the options take no Columns. Nothing
// needs releasing, and the first error ends the rows.
//
// Fields find their columns as those of channel.Structs do, and each must have a column.
// Times keep their offsets and nanoseconds. A VARIANT is read by encoding/json. A NUMBER is
// exact in a string, a json.Number, a big.Rat, an sql.Scanner or an encoding.TextUnmarshaler.
// A value that its field cannot hold is an error: an overflow, digits that a float would lose,
// or a NULL, unless the field can be nil, is an sql.Scanner or has the tag option omitzero.
func Structs[T any](ctx context.Context, t *Table, options ...ScanOptions) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		rows, err := openStructs[T](ctx, t, options)
		if err != nil {
			yield(*new(T), err)
			return
		}
		for row, err := range rows {
			if err != nil {
				err = fmt.Errorf("scan table %q: %w", t.Name(), err)
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

func openStructs[T any](ctx context.Context, t *Table, options []ScanOptions) (iter.Seq2[T, error], error) {
	o, err := lake.AtMostOne(options)
	if err != nil {
		return nil, err
	}
	if t == nil {
		return nil, errors.New("the table is nil")
	}
	if len(o.Columns) > 0 {
		return nil, fmt.Errorf("table %q: the option Columns does not go with Structs, whose fields choose the columns", t.Name())
	}
	current, err := t.snapshot(ctx, o)
	if err != nil {
		return nil, err
	}
	decoder, err := rowstruct.NewDecoder[T](current.State.Definition.Columns)
	if err != nil {
		return nil, fmt.Errorf("scan table %q: %w", t.Name(), err)
	}
	columns, decoder := decoder.Narrow()
	return decoder.Rows(current.Read(columns).Batches(ctx)), nil
}
