// Package rejects is the layout of the data files that hold rejected rows.
package rejects

import (
	"strings"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// The columns, in the order of their field ids, which are stored.
const (
	code = iota
	message
	file
	line
	character
	offset
	columnName
	row
	startLine
	record

	// Only in the files of channels.
	channel
	after
	through
	at
	pipe
	match // which the files of format version 1 lack, as they do the next
	operation
)

// Columns returns the columns of a reject file. A path and a record are bytes,
// since bad UTF-8 may be the very fault.
func Columns() []types.Column {
	text, bytes, number := types.Of(types.Varchar), types.Type{Kind: types.Binary, Length: types.MaxBinary}, types.Of(types.Int)
	columns := []types.Column{
		code:       {Name: "code", Type: text},
		message:    {Name: "error", Type: text},
		file:       {Name: "file", Type: bytes},
		line:       {Name: "line", Type: number},
		character:  {Name: "character", Type: number},
		offset:     {Name: "byte_offset", Type: number},
		columnName: {Name: "column_name", Type: text},
		row:        {Name: "row_number", Type: number},
		startLine:  {Name: "row_start_line", Type: number},
		record:     {Name: "rejected_record", Type: bytes},
	}
	return numbered(columns)
}

// StreamColumns returns the Columns, and those of an Origin.
func StreamColumns() []types.Column {
	text, bytes := types.Of(types.Varchar), types.Of(types.Binary)
	columns := numbered(append(Columns(),
		types.Column{Name: "channel", Type: text},
		types.Column{Name: "token_after", Type: bytes},
		types.Column{Name: "token_through", Type: bytes},
		types.Column{Name: "rejected_at", Type: types.Of(types.TimestampLTZ)},
		types.Column{Name: "pipe", Type: text},
		types.Column{Name: "match", Type: types.Of(types.Int)},
		types.Column{Name: "operation", Type: text}))
	columns[match].NotNull = false
	columns[operation].NotNull = false
	return columns
}

// ColumnsOf returns the StreamColumns or the Columns.
func ColumnsOf(channels bool) []types.Column {
	if channels {
		return StreamColumns()
	}
	return Columns()
}

func numbered(columns []types.Column) []types.Column {
	for i := range columns {
		columns[i].ID, columns[i].NotNull = i+1, true
	}
	return columns
}

// Origin is the append that a rejected row came in.
type Origin struct {
	Channel, After, Through string
	Time                    time.Time
	Pipe                    string
	Match                   parse.Match // of the table's default pipe
	Operation               string      // empty for a whole row
}

// AppendOrigin completes the row that Append added to a batch with the StreamColumns.
func AppendOrigin(b *column.Batch, o Origin) {
	column.AppendText(&b.Vectors[channel], o.Channel)
	column.AppendText(&b.Vectors[pipe], o.Pipe)
	column.AppendText(&b.Vectors[operation], o.Operation)
	column.AppendText(&b.Vectors[after], o.After)
	column.AppendText(&b.Vectors[through], o.Through)
	b.Vectors[at].Int64s = append(b.Vectors[at].Int64s, o.Time.UnixMicro())
	b.Vectors[match].Int64s = append(b.Vectors[match].Int64s, int64(o.Match))
}

// OriginAt returns that of row i of a batch with the StreamColumns.
func OriginAt(b *column.Batch, i int) Origin {
	text := func(c int) string { return string(b.Vectors[c].Text(i)) }
	o := Origin{
		Channel: text(channel), After: text(after), Through: text(through),
		Time: time.UnixMicro(b.Vectors[at].Int64s[i]).UTC(), Pipe: text(pipe), Operation: text(operation),
	}
	if !b.Vectors[match].IsNull(i) {
		o.Match = parse.Match(b.Vectors[match].Int64s[i])
	}
	return o
}

// Append adds a reject to a batch that has the Columns.
func Append(b *column.Batch, r *parse.Reject) {
	v := b.Vectors
	column.AppendText(&v[code], r.Code)
	column.AppendText(&v[message], strings.ToValidUTF8(r.Message, "\ufffd"))
	column.AppendText(&v[file], r.File)
	column.AppendText(&v[columnName], r.Column)
	column.AppendText(&v[record], r.Record)
	v[line].Int64s = append(v[line].Int64s, r.Line)
	v[character].Int64s = append(v[character].Int64s, r.Character)
	v[offset].Int64s = append(v[offset].Int64s, r.Offset)
	v[row].Int64s = append(v[row].Int64s, r.Row)
	v[startLine].Int64s = append(v[startLine].Int64s, r.StartLine)
	b.Rows++
}

// At returns row i of a batch that has the Columns.
func At(b *column.Batch, i int) parse.Reject {
	text := func(c int) string { return string(b.Vectors[c].Text(i)) }
	number := func(c int) int64 { return b.Vectors[c].Int64s[i] }
	return parse.Reject{
		Code: text(code), Message: text(message), File: text(file),
		Line: number(line), Character: number(character), Offset: number(offset), Column: text(columnName),
		Row: number(row), StartLine: number(startLine), Record: text(record),
	}
}
