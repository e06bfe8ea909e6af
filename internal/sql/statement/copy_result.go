package statement

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

const copyColumns = "file VARCHAR, status VARCHAR, rows_parsed INT, rows_loaded INT, error_limit INT, errors_seen INT, " +
	"first_error VARCHAR, first_error_line INT, first_error_character INT, first_error_column_name VARCHAR"

func (s *Session) loadFiles(ctx context.Context, into *copyInto, c pipe.Copy) (*Result, error) {
	from, err := s.lake.Access.Stage(ctx, c.From, c.Access)
	if err != nil {
		return nil, err
	}
	t, err := catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, into.table)
	if err != nil {
		return nil, err
	}
	s.setLastLoad(into.table, uuid.Nil.String())
	loaded, err := s.pipes.BindAndCopy(ctx, func(ctx context.Context) (pipe.Copy, error) {
		current, _, err := s.bindCopy(ctx, into)
		return current, err
	})
	if err != nil {
		return nil, err
	}
	s.setLastLoad(into.table, cmp.Or(loaded.LoadID, s.last.id))
	s.noticeWarnings(loaded)
	// The load may have added columns. It is committed, so nothing may fail the statement now.
	if evolved, err := catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, into.table); err == nil {
		t = evolved
	}

	var rows [][]any
	root := shownRoot(into.from, from)
	for _, o := range loaded.Files {
		if o.Reason != loadmeta.OverSizeLimit && (o.Reason != loadmeta.AlreadyLoaded || len(c.Files) > 0) {
			rows = append(rows, copyRow(t, root+o.Path, o))
		}
	}
	if len(rows) == 0 && (loaded.LoadID == "" || !c.ReturnFailedOnly) {
		return status("Copy executed with 0 files processed."), nil
	}
	columns := copyColumns
	if isKeyed(t) {
		columns += upsertCountColumns
	}
	result := listed(columns, rows...)
	result.Affected = loaded.RowsLoaded
	return result, nil
}

func copyRow(t catalog.Table, file string, o loadmeta.Outcome) []any {
	row := outcomeCells(t, file, o)
	if isKeyed(t) {
		row = append(row, upsertCountCells(t, o.Upserts)...)
	}
	return row
}

// outcomeCells have the copyColumns.
func outcomeCells(t catalog.Table, file string, o loadmeta.Outcome) []any {
	if o.Status == loadmeta.Skipped {
		why := "File was skipped: " + string(o.Reason) + "."
		if o.Reason == loadmeta.AlreadyLoaded {
			why = "File was loaded before."
		}
		return []any{file, string(o.Status), 0, 0, nil, errorsOfSkip(o.Reason), why, nil, nil, nil}
	}
	first := &format.RowError{}
	if o.FirstError != nil {
		first = o.FirstError
	}
	return []any{
		file, string(o.Status), o.RowsParsed, o.RowsLoaded, o.ErrorLimit, o.ErrorsSeen,
		orNull(sqlWords(first.Message)), orNull(first.Line), orNull(first.Character), orNull(copyColumnName(t, first.Column)),
	}
}

// errorsOfSkip is 1, as in Snowflake, unless the skip leaves no rows out. A marker
// stays in its stage, and a script that checks errors_seen would fail at every COPY.
func errorsOfSkip(reason loadmeta.Reason) int {
	switch reason {
	case loadmeta.JobFile, loadmeta.Unfinished, loadmeta.SameFile:
		return 0
	default:
		return 1
	}
}

func copyColumnName(t catalog.Table, name string) string {
	at := slices.IndexFunc(t.Definition.Columns, func(c types.Column) bool { return c.Name == name })
	if at < 0 {
		return name
	}
	return fmt.Sprintf("%s[%s:%d]", syntax.QuoteName(t.Name.Object), syntax.QuoteName(name), at+1)
}

// noticeWarnings gives each warning once, however many files have it.
func (s *Session) noticeWarnings(loaded *pipe.Result) {
	for _, warning := range loaded.Warnings {
		s.notice("%s", sqlWords(warning))
	}
	var warnings []string
	paths := map[string][]string{}
	for _, o := range loaded.Files {
		for _, warning := range o.Warnings {
			if paths[warning] = append(paths[warning], o.Path); len(paths[warning]) == 1 {
				warnings = append(warnings, warning)
			}
		}
	}
	for _, warning := range warnings {
		where := types.Quote(paths[warning][0])
		if others := len(paths[warning]) - 1; others > 0 {
			where += fmt.Sprintf(" and %d more", others)
		}
		s.notice("file %s: %s", where, sqlWords(warning))
	}
}

// previewFiles is RETURN_n_ROWS.
func (s *Session) previewFiles(ctx context.Context, c pipe.Copy, n int) (*Result, error) {
	record, err := s.db.Preview(ctx, c, n)
	if err != nil {
		return nil, err
	}
	defer record.Release()
	columns, err := column.ColumnsOf(record.Schema())
	if err != nil {
		return nil, err
	}
	batch, importer := column.NewBatch(columns), column.NewImporter(columns, record)
	for row := range int(record.NumRows()) {
		if _, err := importer.Append(batch, row); err != nil {
			return nil, err
		}
	}
	return &Result{Columns: columns, batches: func(yield func(*column.Batch, error) bool) { yield(batch, nil) }}, nil
}
