package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/examples/internal/hexbytes"
	"github.com/penstock/penstock/format"
)

type printer func(w io.Writer, rows *penstock.Rows) error

func namesOf(rows *penstock.Rows) (names []string) {
	for _, field := range rows.Schema().Fields() {
		names = append(names, field.Name)
	}
	return names
}

// printTable aligns a page of rows at a time, so that a large result streams.
func printTable(w io.Writer, rows *penstock.Rows) error {
	const page = 1000
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(cells []string) {
		for i := range cells {
			cells[i] = printable(cells[i])
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	line(namesOf(rows))
	for shown := 0; rows.Next(); {
		record := rows.Record()
		for row := range int(record.NumRows()) {
			cells := make([]string, record.NumCols())
			for i := range cells {
				cells[i] = format.Text(record.Column(i), row)
			}
			line(cells)
			if shown++; shown%page == 0 {
				if err := aligned.Flush(); err != nil {
					return err
				}
			}
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	fmt.Fprintln(aligned)
	return aligned.Flush()
}

// printJSON holds the line until it is whole, so that an error gives no half of one.
func printJSON(w io.Writer, rows *penstock.Rows) (err error) {
	line := append(append([]byte(`{"columns":`), marshal(namesOf(rows))...), `,"rows":[`...)
	for rows.Next() {
		record := hexbytes.AsText(rows.Record())
		for row := range int(record.NumRows()) {
			line = append(line, '[')
			for i, values := range record.Columns() {
				if line, err = format.AppendJSON(line, record.Schema().Field(i), values, row); err != nil {
					return err
				}
				line = append(line, ',')
			}
			line = append(bytes.TrimSuffix(line, []byte(",")), "],"...)
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	_, err = w.Write(append(bytes.TrimSuffix(line, []byte(",")), "]}\n"...))
	return err
}

func printJSONError(w io.Writer, err error) {
	var code string
	if fault, ok := errors.AsType[*penstock.StatementError](err); ok {
		code = fault.Code
	}
	fmt.Fprintf(w, "{\"error\":%s,\"code\":%s}\n", marshal(err.Error()), marshal(code))
}

func marshal[T string | []string](value T) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings always encode
	return bytes.TrimSpace(text.Bytes())
}

// printable keeps a value on its line, and from acting on the terminal.
func printable(s string) string {
	if strings.ContainsFunc(s, unicode.IsControl) {
		return strconv.Quote(s)
	}
	return s
}
