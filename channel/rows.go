package channel

import (
	"bytes"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock/internal/load"
)

// Rows are what one append carries: [Structs], [Maps], [NDJSON] or a [Record].
// The zero value is no rows. For a keyed table, [Delete] and [Update] change what rows do.
//
// Fields find their columns by name, without regard to case, and are converted
// as those of a JSON file are, with base64 for BINARY. A column that a row lacks
// gets its default. A field that matches no column makes a bad row, unless the
// table evolves or [Options.Match] leaves the field out.
// In a streaming pipe with a Select, a row is $1 instead.
type Rows struct {
	lines     []byte
	encode    func(*encoding) error
	operation load.Operation
}

// NDJSON is a JSON object on each line, or several, and none across lines. Anything
// else is a bad row, to the end of its line. Blank lines are skipped.
func NDJSON(lines []byte) Rows { return Rows{lines: bytes.TrimPrefix(lines, []byte("\ufeff"))} }

// Structs makes a row of each struct, or pointer to one. A field's column is
// named by its penstock tag, else by its json tag, else as the field is. An untagged
// OrderID fills the column orderid, or else order_id. table.ColumnsFor derives the columns.
//
//	ID     int64     `penstock:"order_id"`
//	Placed time.Time `penstock:"placed_at,omitzero"` // if zero, the column's default
//	Secret string    `penstock:"-"`
//
// A nil pointer is NULL, except in a VARIANT, where it is JSON's null. A
// time.Time is cut to its column's precision, and keeps its own wall clock in a column
// that has no zone. Types such as sql.NullString give their value, and a big.Rat its
// decimal. Whatever else is not a plain value is written by encoding/json,
// which allocates.
//
// Many rows in one call are fastest, since they go straight to columns.
func Structs[T any](rows ...T) Rows {
	return Rows{encode: func(e *encoding) error { return encodeStructs(e, rows) }}
}

// Maps makes a row of each map. Values are treated as the fields of [Structs] are.
func Maps(rows ...map[string]any) Rows {
	return Rows{encode: func(e *encoding) error { return e.encodeMaps(rows) }}
}

// Record is the rows of an Arrow record, such as a table's scan gives.
func Record(record arrow.Record) Rows {
	return Rows{encode: func(e *encoding) error { return e.encodeRecord(record) }}
}

// Delete makes each row delete its key from a keyed table. A row needs the key, and the
// sequence if the table has one. Its other fields are not read. To delete a key that has no row is no error.
//
//	err := ch.Append(ctx, token, channel.Delete(channel.Maps(map[string]any{"id": 7})))
//
// An append of such rows is refused if the table is not keyed, or the channel has a Pipe.
func Delete(rows Rows) Rows {
	rows.operation = load.Delete
	return rows
}

// Update makes each row set the columns that it names in its key's row, and keep the
// others. A null is read as in a whole row, and an absent field keeps the value. A row needs
// the key, and the sequence if the table has one. If the key has no row, the update is
// a bad row, which even Strict finds only at the commit.
//
// An append of such rows is refused as one of [Delete] is.
func Update(rows Rows) Rows {
	rows.operation = load.Update
	return rows
}
