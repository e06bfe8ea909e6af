package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
)

func namesOf(rows *penstock.Rows) (names []string) {
	for _, field := range rows.Schema().Fields() {
		names = append(names, field.Name)
	}
	return names
}

func printTable(w io.Writer, rows *penstock.Rows) error {
	aligned := newGrid(w)
	aligned.add(namesOf(rows)...)
	for aligned.err == nil && rows.Next() {
		record := rows.Record()
		for row := range int(record.NumRows()) {
			cells := make([]string, record.NumCols())
			for i := range cells {
				cells[i] = format.Text(record.Column(i), row)
			}
			aligned.add(cells...)
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	aligned.add()
	return aligned.flush()
}

// printJSON holds the line until it is whole, so that an error gives no half of one.
func printJSON(w io.Writer, rows *penstock.Rows) error {
	names, err := marshal(namesOf(rows))
	if err != nil {
		return err
	}
	line := fmt.Appendf(nil, `{"columns":%s,"rows":[`, names)
	for rows.Next() {
		record := binaryAsHex(rows.Record())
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
	line = append(bytes.TrimSuffix(line, []byte(",")), "]}\n"...)
	_, err = w.Write(escapeControls(line))
	return err
}

func printJSONError(w io.Writer, err error) error {
	report := struct {
		Error string `json:"error"`
		Code  string `json:"code"`
	}{Error: err.Error()}
	if failure, ok := errors.AsType[*penstock.StatementError](err); ok {
		report.Code = failure.Code
	}
	return writeJSON(w, report)
}
