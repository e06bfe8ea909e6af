package pipetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/table"
)

// WantRows fails the test unless the table has just the rows of the grid, which
// the package's overview describes. An empty grid wants none.
func (l *Lake) WantRows(table, want string) {
	l.t.Helper()
	rows, err := l.table(table).Scan(l.t.Context())
	l.check(err)
	l.compare(fmt.Sprintf("the rows of table %q", table), l.gridOf(rows), want)
}

// gridOf releases the rows.
func (l *Lake) gridOf(rows array.RecordReader) (got grid) {
	l.t.Helper()
	defer rows.Release()
	fields := rows.Schema().Fields()
	for _, field := range fields {
		got.header = append(got.header, field.Name)
		got.kinds = append(got.kinds, types.KindOf(field))
	}
	for rows.Next() {
		got.rows = append(got.rows, cellsOf(rows.Record())...)
	}
	l.check(rows.Err())
	return got
}

func cellsOf(record arrow.Record) [][]string {
	fields := record.Schema().Fields()
	rows := make([][]string, record.NumRows())
	for i := range rows {
		rows[i] = make([]string, len(fields))
		for c, values := range record.Columns() {
			rows[i][c] = valueCell(fields[c], values, i)
		}
	}
	return rows
}

func valueCell(field arrow.Field, values arrow.Array, row int) string {
	text := format.Text(values, row)
	if values.IsNull(row) {
		return text
	}
	var compact bytes.Buffer
	if types.KindOf(field).IsJSON() && json.Compact(&compact, []byte(text)) == nil {
		return escapeBars(compact.String())
	}
	return textCell(text)
}

// WantFiles compares the table's load history, of pipes and bulk COPY alike. It
// has a row for each outcome, so a file that failed and then loaded has two.
//
// The columns are file, status, rows (loaded), errors, reason (for a skip) and pipe; and
// inserted, updated, deleted and late, which count what the rows did to a keyed table.
func (l *Lake) WantFiles(table, want string) {
	l.t.Helper()
	got := grid{header: append([]string{"file", "status", "rows", "errors", "reason", "pipe"}, upsertsHeader...)}
	for e, err := range l.DB.LoadMetadata(l.table(table)).History(l.t.Context(), time.Time{}, time.Time{}) {
		l.check(err)
		got.add(withUpserts(e.Upserts, e.Path, string(e.Status), decimal(e.RowsLoaded), decimal(e.ErrorsSeen), string(e.Reason), e.Pipe)...)
	}
	l.compare(fmt.Sprintf("the files of table %q", table), got, want)
}

// WantRejects compares the rows that loads of files into the table have rejected.
//
// The columns are file, line, column, code, message and record, as in
// [format.RowError], except that the record has no line ending.
func (l *Lake) WantRejects(table, want string) {
	l.t.Helper()
	got := grid{header: []string{"file", "line", "column", "code", "message", "record"}}
	for e, err := range l.DB.LoadMetadata(l.table(table)).Errors(l.t.Context(), time.Time{}, time.Time{}) {
		l.check(err)
		got.add(e.File, decimal(e.Line), e.Column, e.Code, e.Message, strings.TrimRight(e.Record, "\r\n"))
	}
	l.compare(fmt.Sprintf("the rejects of table %q", table), got, want)
}

// WantChannels compares what the table's named channels have committed.
//
// The columns are channel, token, rows (loaded), errors and replayed (appends); and
// inserted, updated, deleted and late, as in [Lake.WantFiles].
func (l *Lake) WantChannels(table, want string) {
	l.t.Helper()
	all, err := l.DB.Channels(l.t.Context(), l.table(table))
	l.check(err)
	got := grid{header: append([]string{"channel", "token", "rows", "errors", "replayed"}, upsertsHeader...)}
	for _, s := range all {
		got.add(withUpserts(s.Upserts, s.Name, s.OffsetToken, decimal(s.RowsLoaded), decimal(s.RowsRejected), decimal(s.Replayed))...)
	}
	l.compare(fmt.Sprintf("the channels of table %q", table), got, want)
}

// WantStreamRejects compares the rows that were rejected from the table's channels.
//
// The columns are channel, after, through, line, column, code, message and record,
// as in loadmeta.StreamReject, except that the record has no line ending.
func (l *Lake) WantStreamRejects(table, want string) {
	l.t.Helper()
	got := grid{header: []string{"channel", "after", "through", "line", "column", "code", "message", "record"}}
	for e, err := range l.DB.LoadMetadata(l.table(table)).StreamRejects(l.t.Context(), time.Time{}, time.Time{}) {
		l.check(err)
		got.add(e.Channel, e.After, e.Through, decimal(e.Line), e.Column, e.Code, e.Message, strings.TrimRight(e.Record, "\r\n"))
	}
	l.compare(fmt.Sprintf("the stream rejects of table %q", table), got, want)
}

var upsertsHeader = []string{"inserted", "updated", "deleted", "late"}

// withUpserts returns the cells, and then those of the upsertsHeader.
func withUpserts(u loadmeta.Upserts, cells ...string) []string {
	return append(cells, decimal(u.Inserted), decimal(u.Updated), decimal(u.Deleted), decimal(u.Late))
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

func (l *Lake) table(name string) *table.Table {
	l.t.Helper()
	return find(l, name, l.DB.Table)
}

func (l *Lake) compare(subject string, got grid, text string) {
	l.t.Helper()
	want, err := parseGrid(text)
	if err != nil {
		l.t.Fatalf("pipetest: %s: %v", subject, err)
	}
	if want.header != nil {
		got, err = got.choose(want.header)
		if err != nil {
			l.t.Fatalf("pipetest: %s: %v", subject, err)
		}
	}
	l.compareGrids(subject, got, want)
}

// compareGrids takes grids of the same columns.
func (l *Lake) compareGrids(subject string, got, want grid) {
	l.t.Helper()
	got.normalizeNumbers(got.kinds)
	want.normalizeNumbers(got.kinds)
	if d := diff(want, got); d != "" {
		l.t.Errorf("%s differ (-want +got):\n%s", subject, d)
		return
	}
	if !got.isOrdered {
		return
	}
	if d := diffOrder(want, got); d != "" {
		l.t.Errorf("%s are in another order (-want +got):\n%s", subject, d)
	}
}
