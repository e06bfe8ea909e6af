package statement

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/sql/syntax"
)

const insertColumns = "number of rows inserted INT"

func (s *Session) runInsert(ctx context.Context, in *syntax.Insert) (*Result, error) {
	table, err := s.targetTable(ctx, in.Table)
	if err != nil {
		return nil, err
	}
	var rows int64
	err = catalog.RetryOnConflict(func() error {
		state, err := s.lake.Catalog.State(ctx, table)
		if err != nil {
			return err
		}
		rows, err = s.insert(ctx, state, in, nil)
		return err
	})
	return rowsAffected(insertColumns, rows), err
}

// insert adds the rows to a commit, or makes a commit of their own if that is nil.
func (s *Session) insert(ctx context.Context, state catalog.TableState, in *syntax.Insert, commit *catalog.Commit) (int64, error) {
	ctx = s.lake.Budget.WithJob(ctx) // for the query and the load that it feeds
	bound, err := s.binder().Insert(ctx, in, state.Definition.Columns)
	if err != nil {
		return 0, err
	}
	return load.Insert(ctx, s.lake, state, load.Insertion{
		Columns: bound.Columns, Rows: bound.Rows, Few: in.Query == nil, Location: s.zone, Commit: commit,
	})
}

// targetTable finds the table that a statement changes.
func (s *Session) targetTable(ctx context.Context, name syntax.Name) (catalog.Table, error) {
	return catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, s.resolve(name))
}
