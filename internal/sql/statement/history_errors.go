package statement

import (
	"context"
	"iter"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/pipe"
)

const errorRowColumns = "ERROR VARCHAR, FILE VARCHAR, LINE INT, CHARACTER INT, BYTE_OFFSET INT, CATEGORY VARCHAR, CODE INT, " +
	"SQL_STATE VARCHAR, COLUMN_NAME VARCHAR, ROW_NUMBER INT, ROW_START_LINE INT, REJECTED_RECORD VARCHAR"

// errorRows is the result of a validation of a load into that table.
func (s *Session) errorRows(ctx context.Context, into catalog.Name, rejects iter.Seq2[*format.RowError, error]) (*Result, error) {
	t, err := s.tableToReport(ctx, into)
	if err != nil {
		return nil, err
	}
	return errorRowsOf(t, rejects), nil
}

func errorRowsOf(t catalog.Table, rejects iter.Seq2[*format.RowError, error]) *Result {
	return streamed(errorRowColumns, func(yield func([]any, error) bool) {
		for r, err := range rejects {
			if err != nil {
				yield(nil, err)
				return
			}
			var offset any
			if r.Line > 0 {
				offset = r.Offset
			}
			row := []any{
				sqlWords(r.Message), r.File, orNull(r.Line), orNull(r.Character), offset, r.Category(), errorNumberOf(r), r.SQLState(),
				orNull(copyColumnName(t, r.Column)), orNull(r.Row), orNull(r.StartLine), orNull(r.Record),
			}
			if !yield(row, nil) {
				return
			}
		}
	})
}

func errorNumberOf(r *format.RowError) int {
	code, _ := strconv.Atoi(r.Code) // all are digits
	return code
}

func (s *Session) validateLoad(ctx context.Context, a *callArguments) (*Result, error) {
	name, id := a.object("TABLE_NAME"), a.text("JOB_ID")
	if a.err != nil {
		return nil, a.err
	}
	t, err := s.tableToReport(ctx, name)
	if err == nil && strings.EqualFold(id, "_last") {
		if id = s.last.id; id == "" {
			a.refuse("JOB_ID", "a load's id, since this connection has run no COPY")
			return nil, a.err
		}
		t, err = s.tableToReport(ctx, s.last.table)
	}
	switch {
	case err != nil:
		return nil, err
	case id == uuid.Nil.String():
		return listed(errorRowColumns), nil
	}
	// A load that is unknown fails the statement, rather than its first row.
	if _, err := s.lake.Catalog.RejectFiles(ctx, t.Ledger(), id); err != nil {
		return nil, err
	}
	return errorRowsOf(t, s.metadataOf(t).Rejects(ctx, id)), nil
}

func (s *Session) validatePipeLoad(ctx context.Context, a *callArguments) (*Result, error) {
	name := a.object("PIPE_NAME")
	from, to := a.span("START_TIME", "END_TIME")
	if a.err != nil {
		return nil, a.err
	}
	p, err := s.db.Pipe(ctx, name.Full())
	if err != nil {
		return nil, err
	}
	c, _, err := p.Definition(ctx)
	if err != nil {
		return nil, err
	}
	if c.From == pipe.Streaming {
		a.refuse("PIPE_NAME", "a pipe of files; ERROR_TABLE has the rows that a streaming pipe rejected")
		return nil, a.err
	}
	into, err := catalog.ParseName(c.Into)
	if err != nil {
		return nil, err
	}
	return s.errorRows(ctx, into, p.LoadMetadata().Errors(ctx, from, to))
}
