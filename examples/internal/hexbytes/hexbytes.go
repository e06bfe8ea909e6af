// Package hexbytes lets the command lines print binary values in hex, as Snowflake does.
package hexbytes

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/penstock/penstock/format"
)

// AsText returns the record with a column of text in place of each binary column.
func AsText(record arrow.Record) arrow.Record {
	fields := record.Schema().Fields()
	columns := make([]arrow.Array, len(fields))
	for i, values := range record.Columns() {
		columns[i] = values
		if values.DataType().ID() == arrow.BINARY {
			columns[i] = hexOf(values)
			fields[i] = arrow.Field{Name: fields[i].Name, Type: arrow.BinaryTypes.String, Nullable: true}
		}
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), columns, record.NumRows())
}

func hexOf(values arrow.Array) arrow.Array {
	text := array.NewStringBuilder(memory.DefaultAllocator)
	for row := range values.Len() {
		if values.IsNull(row) {
			text.AppendNull()
		} else {
			text.Append(format.Text(values, row))
		}
	}
	return text.NewArray()
}
