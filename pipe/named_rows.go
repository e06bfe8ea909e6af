package pipe

import (
	"context"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// namedRows are the rows of a table that have one of some file names.
type namedRows struct {
	lake   *lake.Lake
	index  *nameIndex
	table  catalog.Table
	column types.Column
	names  []string
	filter *scan.Filter
}

// rowsNamed takes at least one name.
func (b *batch) rowsNamed(names []string) (*namedRows, error) {
	column, err := b.plan.FileNameColumn()
	if err != nil {
		return nil, err
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	list := []*syntax.Node{firstColumn()}
	for _, name := range names {
		list = append(list, syntax.Text(name))
	}
	// Bounds cannot judge a long list, and can judge its range.
	inRange := apply("BETWEEN", firstColumn(), syntax.Text(names[0]), syntax.Text(names[len(names)-1]))
	filter, err := scan.NewFilter(expr.Env{}, b.lake.Now(), []types.Column{column}, apply("AND", inRange, apply("IN", list...)))
	if err != nil {
		return nil, err
	}
	return &namedRows{lake: b.lake, index: b.pipe.engine.names, table: b.plan.Table(), column: column, names: names, filter: filter}, nil
}

func firstColumn() *syntax.Node { return &syntax.Node{Op: syntax.Field, Position: 1} }

func apply(operator string, args ...*syntax.Node) *syntax.Node {
	return &syntax.Node{Op: syntax.Apply, Name: operator, Args: args}
}

// count returns the number of rows by name, and leaves out the names with none.
func (r *namedRows) count(ctx context.Context) (map[string]int64, error) {
	candidates, err := scan.Take(ctx, r.lake, r.table, r.filter)
	if err != nil {
		return nil, err
	}
	total := map[string]int64{}
	for _, f := range candidates.Files {
		inFile, err := r.index.count(ctx, r.table, f, r.column, r.names)
		if err != nil {
			return nil, err
		}
		for name, rows := range inFile {
			total[name] += rows
		}
	}
	return total, nil
}

func (r *namedRows) deletion() *change.Deletion {
	deletion := change.NewDeletion(r.lake, r.table, r.filter)
	deletion.ExamineOnly(func(ctx context.Context, f datafile.File) (bool, error) {
		inFile, err := r.index.count(ctx, r.table, f, r.column, r.names)
		return len(inFile) > 0, err
	})
	return deletion
}

// tableHasUnnamed reports, by bounds alone, whether any row of the table has no file name.
func (r *namedRows) tableHasUnnamed(ctx context.Context) (bool, error) {
	filter, err := scan.NewFilter(expr.Env{}, r.lake.Now(), []types.Column{r.column}, apply("IS NULL", firstColumn()))
	if err != nil {
		return false, err
	}
	candidates, err := scan.Take(ctx, r.lake, r.table, filter)
	if err != nil {
		return false, err
	}
	return len(candidates.Files) > 0, nil
}
