package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func describeProgress(p pipe.Progress) string {
	percent := 100 * p.BytesRead / max(p.Bytes, 1)
	return fmt.Sprintf("%3d%%  %d of %s  %s", percent, p.FilesDone, count(p.Files, "file"), count(p.RowsParsed, "row"))
}

func reportFile(w io.Writer, file loadmeta.Outcome) {
	name := printable(file.Path)
	var how string
	if file.Detected != nil {
		how = ", read as " + printable(fmt.Sprint(file.Detected))
	}
	switch {
	case file.Status == loadmeta.Skipped:
		fmt.Fprintf(w, "%s: %s, because %s\n", name, file.Status, file.Reason)
	case file.FirstError != nil:
		fmt.Fprintf(w, "%s: %s, %d of %s, %s%s; %s\n", name, file.Status,
			file.RowsLoaded, count(file.RowsParsed, "row"), count(file.ErrorsSeen, "error"), how, errorText(file.FirstError))
	default:
		fmt.Fprintf(w, "%s: %s, %s%s\n", name, file.Status, count(file.RowsLoaded, "row"), how)
	}
	for _, warning := range file.Warnings {
		fmt.Fprintf(w, "%s: warning: %s\n", name, printable(warning))
	}
}

func printObjects(ctx context.Context, w io.Writer, t *table.Table) error {
	rows, err := t.Scan(ctx)
	if err != nil {
		return err
	}
	defer rows.Release()
	var lines []byte
	for rows.Next() {
		if lines, err = appendObjects(lines[:0], binaryAsHex(rows.Record())); err != nil {
			return err
		}
		if _, err := w.Write(escapeControls(lines)); err != nil {
			return err
		}
	}
	return rows.Err()
}

// appendObjects gives every row every key, as format.WriteJSON does not for a NULL VARIANT.
func appendObjects(lines []byte, record arrow.Record) (_ []byte, err error) {
	fields := record.Schema().Fields()
	keys := make([][]byte, len(fields))
	for c, field := range fields {
		key, err := marshal(field.Name)
		if err != nil {
			return nil, err
		}
		keys[c] = append(key, ':')
	}
	for row := range int(record.NumRows()) {
		separator := byte('{')
		for c, field := range fields {
			lines = append(append(lines, separator), keys[c]...)
			if lines, err = format.AppendJSON(lines, field, record.Column(c), row); err != nil {
				return nil, err
			}
			separator = ','
		}
		lines = append(lines, "}\n"...)
	}
	return lines, nil
}

// showTable prints the first rows, and how to query them all.
func showTable(ctx context.Context, w io.Writer, t *table.Table) error {
	size, err := t.Size(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "\nTable %s has %s.\n\n", printable(t.Name()), count(size.Rows, "row"))
	if err := showFirstRows(ctx, w, t); err != nil {
		return err
	}
	return showHowToQuery(ctx, w, t)
}

func showHowToQuery(ctx context.Context, w io.Writer, t *table.Table) error {
	files, err := t.Files(ctx)
	if errors.Is(err, table.ErrDeletedRows) {
		fmt.Fprintln(w, "\nQuery it with \"penstock sql\". Its Parquet files keep replaced and deleted rows until \"penstock compact\".")
		return nil
	}
	if err != nil {
		return err
	}
	var paths []string
	for _, f := range files {
		// DuckDB takes each path for a glob, in which brackets make a character literal.
		literal := strings.NewReplacer("'", "''", "[", "[[]", "*", "[*]", "?", "[?]").Replace(f.Path)
		paths = append(paths, "  "+printable("'"+literal+"'"))
	}
	if len(files) > 0 && files[0].Path != "" {
		fmt.Fprintf(w, "\nQuery it in DuckDB:\n\nSELECT * FROM read_parquet([\n%s\n], union_by_name = true);\n", strings.Join(paths, ",\n"))
	}
	return nil
}

func showFirstRows(ctx context.Context, w io.Writer, t *table.Table) error {
	const mostRows, widest = 5, 40
	columns, err := t.Columns(ctx)
	if err != nil {
		return err
	}
	rows, err := t.Scan(ctx)
	if err != nil {
		return err
	}
	defer rows.Release()

	aligned := newGrid(w)
	line := func(cell func(c int) string) {
		cells := make([]string, len(columns))
		for c := range cells {
			cells[c] = clip(printable(cell(c)), widest)
		}
		aligned.add(cells...)
	}
	line(func(c int) string { return columns[c].Name })
	line(func(c int) string { return string(columns[c].Type) })
	for shown := 0; shown < mostRows && rows.Next(); {
		record := rows.Record()
		for row := 0; row < int(record.NumRows()) && shown < mostRows; row, shown = row+1, shown+1 {
			line(func(c int) string { return format.Text(record.Column(c), row) })
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return aligned.flush()
}
