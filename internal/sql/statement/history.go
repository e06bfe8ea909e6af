package statement

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/loadmeta"
)

// historyReach is how far back INFORMATION_SCHEMA goes. A start of up to a day
// earlier is usual, and is not remarked on.
const (
	historyReach = 14 * 24 * time.Hour
	historySlack = 24 * time.Hour
)

const copyHistoryColumns = "FILE_NAME VARCHAR, STAGE_LOCATION VARCHAR, LAST_LOAD_TIME TIMESTAMP_LTZ, ROW_COUNT INT, ROW_PARSED INT, " +
	"FILE_SIZE INT, FIRST_ERROR_MESSAGE VARCHAR, FIRST_ERROR_LINE_NUMBER INT, FIRST_ERROR_CHARACTER_POS INT, FIRST_ERROR_COLUMN_NAME VARCHAR, " +
	"ERROR_COUNT INT, ERROR_LIMIT INT, STATUS VARCHAR, TABLE_CATALOG_NAME VARCHAR, TABLE_SCHEMA_NAME VARCHAR, TABLE_NAME VARCHAR, " +
	"PIPE_CATALOG_NAME VARCHAR, PIPE_SCHEMA_NAME VARCHAR, PIPE_NAME VARCHAR, PIPE_RECEIVED_TIME TIMESTAMP_LTZ, BYTES_BILLED INT"

const loadHistoryColumns = "SCHEMA_NAME VARCHAR, FILE_NAME VARCHAR, TABLE_NAME VARCHAR, LAST_LOAD_TIME TIMESTAMP_LTZ, STATUS VARCHAR, " +
	"ROW_COUNT INT, ROW_PARSED INT, FIRST_ERROR_MESSAGE VARCHAR, FIRST_ERROR_LINE_NUMBER INT, FIRST_ERROR_CHARACTER_POSITION INT, " +
	"FIRST_ERROR_COL_NAME VARCHAR, ERROR_COUNT INT, ERROR_LIMIT INT"

func (s *Session) tableToReport(ctx context.Context, name catalog.Name) (catalog.Table, error) {
	return catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, name)
}

// tablesWithin lists those of a schema, a database, or the lake, by the parts that the name has.
func (s *Session) tablesWithin(ctx context.Context, in catalog.Name) ([]catalog.Table, error) {
	return objectsWithin[catalog.TableDefinition](ctx, s, in)
}

// objectsWithin is tablesWithin for any kind of object in a schema.
func objectsWithin[D catalog.Definition](ctx context.Context, s *Session, in catalog.Name) ([]catalog.Object[D], error) {
	all, err := catalog.List[D](ctx, s.lake.Catalog)
	return slices.DeleteFunc(all, func(o catalog.Object[D]) bool { return !filter{in: in}.takes(o.Name) }), err
}

func (s *Session) metadataOf(t catalog.Table) *loadmeta.LoadMetadata {
	return wiring.Of[loadmeta.LoadMetadata]().NewForTable(s.lake, t, nil)
}

// systemView reads a view such as SNOWFLAKE.ACCOUNT_USAGE.COPY_HISTORY. It
// returns nil if the name is none.
func (s *Session) systemView(ctx context.Context, name catalog.Name) (*Result, error) {
	schema, view := types.Fold(name.Schema), types.Fold(name.Object)
	isUsage := types.Fold(name.Database) == "SNOWFLAKE" && schema == "ACCOUNT_USAGE"
	switch {
	case isUsage && view == "COPY_HISTORY":
		tables, err := s.tablesWithin(ctx, catalog.Name{})
		if err != nil {
			return nil, err
		}
		return s.copyHistoryOf(ctx, tables, time.Time{}, time.Time{}, catalog.Name{}), nil
	case schema == "INFORMATION_SCHEMA" && view == "LOAD_HISTORY":
		if err := s.requireSchema(ctx, catalog.Name{Database: name.Database}); err != nil {
			return nil, err
		}
		return s.loadHistory(ctx, catalog.Name{Database: name.Database}, s.now.Add(-historyReach))
	case isUsage && view == "LOAD_HISTORY":
		return s.loadHistory(ctx, catalog.Name{}, time.Time{})
	case schema == "INFORMATION_SCHEMA" && view == "TABLES":
		return s.tablesView(ctx, catalog.Name{Database: name.Database})
	case schema == "INFORMATION_SCHEMA" && view == "COLUMNS":
		return s.columnsView(ctx, catalog.Name{Database: name.Database})
	case schema == "INFORMATION_SCHEMA" && view == "PIPES":
		return s.pipesView(ctx, catalog.Name{Database: name.Database})
	case schema == "INFORMATION_SCHEMA" && view == "STAGES":
		return s.stagesView(ctx, catalog.Name{Database: name.Database})
	case isUsage && view == "PIPE_USAGE_HISTORY":
		return s.pipeUsageView(ctx)
	case isUsage || schema == "INFORMATION_SCHEMA":
		return nil, syntax.Place{}.Unsupported("the view " + schema + "." + view)
	}
	return nil, nil
}

// history has what row makes of each entry of the tables' histories, unless that is nil.
// If any of the tables is keyed, the counts of upserts follow the columns.
func (s *Session) history(ctx context.Context, columns string, tables []catalog.Table, from, to time.Time, row func(catalog.Table, *loadmeta.Entry) ([]any, error)) *Result {
	hasKeyed := slices.ContainsFunc(tables, isKeyed)
	if hasKeyed {
		columns += strings.ToUpper(upsertCountColumns)
	}
	return streamed(columns, func(yield func([]any, error) bool) {
		for _, t := range tables {
			for e, err := range s.metadataOf(t).History(ctx, from, to) {
				var cells []any
				if err == nil {
					cells, err = row(t, e)
				}
				if cells != nil && hasKeyed {
					cells = append(cells, upsertCountCells(t, e.Upserts)...)
				}
				if errors.Is(err, catalog.ErrNotFound) {
					break // dropped meanwhile, with its history
				}
				if (cells != nil || err != nil) && (!yield(cells, err) || err != nil) {
					return
				}
			}
		}
	})
}

// firstErrorCells are a message, a line, a character and a column.
func firstErrorCells(t catalog.Table, e *loadmeta.Entry) []any {
	first := e.FirstError
	if first == nil {
		first = &format.RowError{Message: string(e.Reason)}
	}
	return []any{orNull(sqlWords(first.Message)), orNull(first.Line), orNull(first.Character), orNull(copyColumnName(t, first.Column))}
}

func (s *Session) loadHistory(ctx context.Context, in catalog.Name, from time.Time) (*Result, error) {
	tables, err := s.tablesWithin(ctx, in)
	if err != nil {
		return nil, err
	}
	return s.history(ctx, loadHistoryColumns, tables, from, time.Time{}, func(t catalog.Table, e *loadmeta.Entry) ([]any, error) {
		if e.Pipe != "" {
			return nil, nil
		}
		head := []any{t.Name.Schema, e.Location + e.Path, t.Name.Object, e.Time, string(e.Status), e.RowsLoaded, e.RowsParsed}
		return slices.Concat(head, firstErrorCells(t, e), []any{e.ErrorsSeen, e.ErrorLimit}), nil
	}), nil
}

func (s *Session) copyHistory(ctx context.Context, a *callArguments) (*Result, error) {
	name, only := a.object("TABLE_NAME"), a.object("PIPE_NAME")
	from, to := a.span("START_TIME", "END_TIME")
	if a.err != nil {
		return nil, a.err
	}
	t, err := s.tableToReport(ctx, name)
	if err == nil && only.Object != "" {
		_, err = s.storedPipe(ctx, only)
	}
	if err != nil {
		return nil, err
	}
	if age := s.now.Sub(from); age > historyReach {
		if from = s.now.Add(-historyReach); age > historyReach+historySlack {
			s.notice("COPY_HISTORY reaches back 14 days; SNOWFLAKE.ACCOUNT_USAGE.COPY_HISTORY has all that is kept")
		}
	}
	return s.copyHistoryOf(ctx, []catalog.Table{t}, from, to, only), nil
}

// copyHistoryOf has the loads of only one pipe, unless that is zero.
func (s *Session) copyHistoryOf(ctx context.Context, tables []catalog.Table, from, to time.Time, only catalog.Name) *Result {
	words := map[loadmeta.Status]string{
		loadmeta.Loaded: "Loaded", loadmeta.PartiallyLoaded: "Partially loaded", loadmeta.Failed: "Load failed", loadmeta.Skipped: "Load skipped",
	}
	return s.history(ctx, copyHistoryColumns, tables, from, to, func(t catalog.Table, e *loadmeta.Entry) (_ []any, err error) {
		by, _ := catalog.ParseName(e.Pipe) // zero for bulk COPY
		if only.Object != "" && (e.Pipe == "" || !isSameObject(by, only)) {
			return nil, nil
		}
		var billed any
		if e.Pipe != "" {
			billed = e.BillableBytes
		}
		return slices.Concat(
			[]any{e.Path, e.Location, e.Time, e.RowsLoaded, e.RowsParsed, e.Size},
			firstErrorCells(t, e),
			[]any{e.ErrorsSeen, e.ErrorLimit, words[e.Status], t.Name.Database, t.Name.Schema, t.Name.Object},
			[]any{orNull(by.Database), orNull(by.Schema), orNull(by.Object), orNull(e.QueuedAt), billed},
		), nil
	})
}
