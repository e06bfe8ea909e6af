package statement

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/upkeep"
)

func (s *Session) parseDelete(parser *syntax.Parser) statement {
	p := queryParser{s: s, Parser: parser}
	p.Next()
	p.Expect("FROM")
	name, condition := s.name(parser), upkeep.Condition{Env: s.env()}
	if alias := p.alias(); alias != "" {
		condition.Name = []string{alias}
	}
	if p.Is("USING") {
		p.Unsupported("DELETE with USING")
	}
	where := p.clause("WHERE")
	if where == nil {
		where = &syntax.Node{Type: types.Of(types.Boolean), Value: column.Value{Bool: true}}
	}
	return func(ctx context.Context) (*Result, error) {
		table, err := catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, name)
		if err != nil {
			return nil, err
		}
		if condition.Where, err = s.withSystemCalls(ctx, where); err != nil {
			return nil, err
		}
		rows, err := upkeep.Delete(ctx, s.lake, table, condition)
		return rowsAffected("deleted", rows), err
	}
}

func rowsAffected(how string, rows int64) *Result {
	result := listed("number of rows "+how+" INT", []any{rows})
	result.Affected = rows
	return result
}
