package query

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// Table is the source of a table's rows as of a snapshot, which must be taken once
// the whole query is bound, and before a row is read.
func (e Env) Table(ctx context.Context, snapshot *scan.Snapshot, table catalog.Table) Source {
	read := func(used []types.Column, filter *scan.Filter) Batches {
		taken := snapshot.Add(table, filter)
		return func(yield func(*column.Batch, error) bool) { taken.ReadCandidates(used).Batches(ctx)(yield) }
	}
	return Source{
		Columns: table.Definition.Columns,
		Read:    func(used []types.Column) (Batches, error) { return read(used, nil), nil },
		readWhere: func(used []types.Column, condition *syntax.Node) (Batches, error) {
			filter, err := scan.NewFilter(e.Env, e.Now, used, condition)
			if err != nil {
				return nil, err
			}
			return read(used, filter), nil
		},
	}
}

// Filter binds the condition of a delete or a scan to a table, which may have an alias.
func (e Env) Filter(table catalog.Table, alias string, condition *syntax.Node) (*scan.Filter, error) {
	from := Source{Name: []string{table.Name.Database, table.Name.Schema, table.Name.Object}, Columns: table.Definition.Columns}
	if alias != "" {
		from.Name = []string{alias}
	}
	scope := newNames(from)
	bound, err := Rewrite(condition, scope.bind)
	if err != nil {
		return nil, err
	}
	if err := checkWhere(bound); err != nil {
		return nil, err
	}
	filter, err := scan.NewFilter(e.Env, e.Now, scope.used, bound)
	if err != nil {
		return nil, err
	}
	return filter, e.checkIsCondition(Relation{Columns: scope.used}, bound)
}

// checkIsCondition refuses what would only be cast to a condition: "id" holds for nearly every row.
func (e Env) checkIsCondition(rows Relation, n *syntax.Node) error {
	program, err := e.compile(rows, []*syntax.Node{n}, nil)
	if err != nil || n.Op == syntax.Literal && n.Value.Null {
		return err
	}
	if k := program.Types[0].Kind; k != types.Boolean && k != types.Variant {
		return n.Errorf(syntax.CodeTypes, "the condition must be BOOLEAN, and is %s; compare it with something", k)
	}
	return nil
}

// checkWhere takes a condition, which may be nil.
func checkWhere(condition *syntax.Node) error {
	if n := search(isSummary, condition); n != nil {
		return n.Errorf(syntax.CodeGrouping, "%s cannot stand in WHERE; HAVING and QUALIFY filter by its result", n.Name)
	}
	return nil
}
