package table

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/upkeep"
)

// Delete removes the rows for which an SQL condition holds, such as
// "origin LIKE 'day1/%'", in one commit, and returns how many they were. Times
// are in UTC. Text from elsewhere belongs in a DELETE statement's parameters.
//
// Only the data files that have such a row are rewritten. The other rows keep
// their order, and loads, scans and other deletes may go on meanwhile. The load
// metadata stays, so a file loads again only by force: see pipe.Copy.DeleteWhere.
func (t *Table) Delete(ctx context.Context, where string) (rows int64, err error) {
	condition := upkeep.Condition{Env: expr.Env{Spelling: convert.Options{StrictEpochs: true}, Functions: t.lake.Functions}}
	if strings.TrimSpace(where) == "" {
		err = errors.New(`the condition is empty; "TRUE" deletes every row`)
	} else if condition.Where, err = syntax.Parse(where); err == nil {
		rows, err = upkeep.Delete(ctx, t.lake, t.stored, condition)
	}
	if err != nil {
		return 0, fmt.Errorf("delete from table %q: %w", t.Name(), err)
	}
	return rows, nil
}
