package statement

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

func (s *Session) parseDelete(parser *syntax.Parser) statement {
	p := queryParser{s: s, Parser: parser}
	p.Next()
	p.Expect("FROM")
	name := s.name(parser)
	alias := p.alias()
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
		condition, err := s.withSystemCalls(ctx, where)
		if err != nil {
			return nil, err
		}
		rows, err := change.Delete(ctx, s.lake, table, func(current catalog.Table) (*scan.Filter, error) {
			return s.queryEnv().Filter(current, alias, condition)
		})
		return rowsAffected("deleted", rows), err
	}
}

func rowsAffected(how string, rows int64) *Result {
	result := listed("number of rows "+how+" INT", []any{rows})
	result.Affected = rows
	return result
}
