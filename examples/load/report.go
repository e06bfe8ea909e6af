package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock/examples/internal/hexbytes"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// progressLine rewrites one line of a terminal, and writes nothing elsewhere.
type progressLine struct {
	terminal io.Writer
	shown    time.Time
}

func newProgressLine(w io.Writer) *progressLine {
	if f, ok := w.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) {
		w = io.Discard
	}
	return &progressLine{terminal: w}
}

func (l *progressLine) show(p pipe.Progress) {
	if time.Since(l.shown) > 100*time.Millisecond {
		l.shown = time.Now()
		fmt.Fprintf(l.terminal, "\r\x1b[K%3d%%  %d of %s  %s",
			100*p.BytesRead/max(p.Bytes, 1), p.FilesDone, count(p.Files, "file"), count(p.RowsParsed, "row"))
	}
}

func (l *progressLine) clear() { fmt.Fprint(l.terminal, "\r\x1b[K") }

func reportFile(w io.Writer, file loadmeta.Outcome) {
	name := printable(file.Path)
	var how string
	if file.Detected != nil {
		how = fmt.Sprintf(", read as %v", file.Detected)
	}
	switch {
	case file.Status == loadmeta.Skipped:
		fmt.Fprintf(w, "%s: %s, because %s\n", name, file.Status, file.Reason)
	case file.FirstError != nil:
		fmt.Fprintf(w, "%s: %s, %d of %s, %s%s; %v\n", name, file.Status,
			file.RowsLoaded, count(file.RowsParsed, "row"), count(file.ErrorsSeen, "error"), how, file.FirstError)
	default:
		fmt.Fprintf(w, "%s: %s, %s%s\n", name, file.Status, count(file.RowsLoaded, "row"), how)
	}
	for _, warning := range file.Warnings {
		fmt.Fprintf(w, "%s: warning: %s\n", name, warning)
	}
}

func printJSON(ctx context.Context, w io.Writer, t *table.Table) error {
	rows, err := t.Scan(ctx)
	if err != nil {
		return err
	}
	defer rows.Release()
	var lines []byte
	for rows.Next() {
		if lines, err = appendObjects(lines[:0], hexbytes.AsText(rows.Record())); err != nil {
			return err
		}
		if _, err := w.Write(lines); err != nil {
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
		var key bytes.Buffer
		encoder := json.NewEncoder(&key)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(field.Name); err != nil {
			return nil, err
		}
		keys[c] = append(bytes.TrimSpace(key.Bytes()), ':')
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
	files, err := t.Files(ctx)
	if err != nil {
		return err
	}
	var total int64
	var paths []string
	for _, f := range files {
		// DuckDB takes each path for a glob, in which brackets make a character literal.
		literal := strings.NewReplacer("'", "''", "[", "[[]", "*", "[*]", "?", "[?]").Replace(f.Path)
		total, paths = total+f.Rows, append(paths, "  '"+literal+"'")
	}
	fmt.Fprintf(w, "\nTable %s has %s.\n\n", printable(t.Name()), count(total, "row"))
	if err := showFirstRows(ctx, w, t); err != nil {
		return err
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

	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(cell func(c int) string) {
		cells := make([]string, len(columns))
		for c := range cells {
			if cells[c] = printable(cell(c)); len([]rune(cells[c])) > widest {
				cells[c] = string([]rune(cells[c])[:widest-3]) + "..."
			}
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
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
	return aligned.Flush()
}

// printable keeps a file's text from acting on the terminal.
func printable(s string) string {
	if strings.ContainsFunc(s, unicode.IsControl) {
		return strconv.Quote(s)
	}
	return strings.ToValidUTF8(s, "\ufffd")
}

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
