package table

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/query"
	"github.com/penstock/penstock/internal/sql/syntax"
)

// Delete removes the rows for which an SQL condition holds, such as
// "customer = ?" or "id IN (?)", in one commit, and returns how many they were.
// The args are as for penstock.DB.Exec. Times are in UTC.
//
// Only the data files that have such a row are rewritten. The other rows keep
// their order, and loads, scans and other deletes may go on meanwhile. The load
// metadata stays, so a file loads again only by force: see pipe.Copy.DeleteWhere.
func (t *Table) Delete(ctx context.Context, where string, args ...any) (rows int64, err error) {
	rows, err = t.delete(ctx, where, args)
	if err != nil {
		return 0, fmt.Errorf("delete from table %q: %w", t.Name(), err)
	}
	return rows, nil
}

func (t *Table) delete(ctx context.Context, where string, args []any) (rows int64, err error) {
	condition, err := t.condition(where, args)
	if err != nil {
		return 0, err
	}
	return change.Delete(ctx, t.lake, t.stored, condition)
}

func (t *Table) condition(where string, args []any) (change.Condition, error) {
	if strings.TrimSpace(where) == "" {
		return nil, errors.New(`the condition is empty; "TRUE" deletes every row`)
	}
	parsed, err := syntax.ParseWith(where, args)
	if err != nil {
		return nil, err
	}
	return func(current catalog.Table) (*scan.Filter, error) { return t.filter(current, parsed) }, nil
}

// filter binds a condition to a version of the table.
func (t *Table) filter(current catalog.Table, condition *syntax.Node) (*scan.Filter, error) {
	env := expr.Env{Spelling: convert.Options{StrictEpochs: true}, Functions: t.lake.Functions}
	return query.Env{Env: env, Now: t.lake.Now()}.Filter(current, "", condition)
}
