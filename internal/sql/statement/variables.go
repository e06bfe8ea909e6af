package statement

import (
	"bytes"
	"context"
	"strings"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/query"
	"github.com/penstock/penstock/internal/sql/syntax"
)

// parseSetVariable consumes SET name = value, or SET name = (SELECT ...).
func (s *Session) parseSetVariable(parser *syntax.Parser) statement {
	p := queryParser{s: s, Parser: parser}
	at := p.Next().Place
	if p.Is("(") {
		p.Unsupported("SET of several variables at once")
	}
	if p.Peek().Kind != syntax.Word {
		p.Expected("a variable's name, with no quotes")
	}
	name := p.Identifier()
	var bind parsedQuery
	if p.Expect("="); p.Is("( SELECT") || p.Is("( WITH") {
		bind = p.parenthesised()
	} else {
		bind = s.bindBlock(selectBlock{
			query.Select{Items: []query.Item{{Node: p.Expression(), Text: name}}},
			func(context.Context, *expansion) (query.Source, error) { return query.Nothing(), nil },
		})
	}
	return func(ctx context.Context) (*Result, error) {
		rows, err := s.bindQuery(ctx, bind)
		if err != nil {
			return nil, err
		}
		value, count := syntax.Null(), 0
		for batch, err := range rows.Batches {
			if err != nil {
				return nil, err
			}
			if count += batch.Rows; count > 1 || len(rows.Columns) > 1 {
				return nil, at.Errorf(syntax.CodeColumnCount, "a variable takes one value, and the query gives several")
			}
			if batch.Rows == 1 {
				value = &syntax.Node{Type: rows.Columns[0].Type, Value: column.ValueAt(&batch.Vectors[0], 0)}
				value.Value.Text = bytes.Clone(value.Value.Text)
			}
		}
		s.variables[name] = value
		return succeeded(), nil
	}
}

func (s *Session) parseUnsetVariable(p *syntax.Parser) statement {
	p.Next()
	name := strings.ToUpper(p.Identifier())
	return func(context.Context) (*Result, error) {
		delete(s.variables, name)
		return succeeded(), nil
	}
}
