package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/penstock/penstock/format"
)

// writeJSON writes a value as one line.
func writeJSON[T any](w io.Writer, value T) error {
	text, err := marshal(value)
	if err != nil {
		return err
	}
	_, err = w.Write(append(escapeControls(text), '\n'))
	return err
}

func marshal[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}

// escapeControls escapes the control characters that JSON allows in a string: DEL and the C1 set.
func escapeControls(text []byte) []byte {
	isUnescaped := func(r rune) bool { return r >= ' ' && unicode.IsControl(r) }
	if !bytes.ContainsFunc(text, isUnescaped) {
		return text
	}
	var escaped []byte
	for _, r := range string(text) {
		if isUnescaped(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}

// binaryAsHex returns the record with a column of hex digits, as Snowflake prints them, in place of each binary column.
func binaryAsHex(record arrow.Record) arrow.Record {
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
