package statement

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/query"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// mostExpansions bounds the uses of views and of WITH's queries in a statement,
// since each that uses another twice doubles them.
const mostExpansions = 1000

// parsedSource binds what follows a FROM.
type parsedSource func(ctx context.Context, x *expansion) (query.Source, error)

func (p queryParser) from() (source parsedSource) {
	if at := p.Peek().Place; p.isFlatten() {
		source = p.flatten(noSource)
	} else {
		source = p.source()
		p.refuseAfterSource()
		if alias := p.alias(); alias != "" {
			source = renamed(at, source, alias, p.columnList())
		}
	}
	for p.Is(",") || p.Is("CROSS JOIN") {
		at := p.Peek().Place
		if link := p.AcceptOne(",", "CROSS JOIN"); !p.isFlatten() {
			p.Fail(at.Unsupported(strings.Replace(link, ",", "a second source in FROM", 1)))
		}
		source = p.flatten(source)
	}
	p.refuseAfterSource()
	return source
}

func noSource(context.Context, *expansion) (query.Source, error) { return query.Nothing(), nil }

func (p queryParser) refuseAfterSource() {
	p.refuse("AT (", "BEFORE (", "CHANGES (", "PIVOT (", "UNPIVOT", "MATCH_RECOGNIZE", "SAMPLE", "TABLESAMPLE", "START WITH", "CONNECT BY")
	if slices.ContainsFunc([]string{"JOIN", "INNER", "LEFT", "RIGHT", "FULL", "NATURAL", "ASOF JOIN"}, p.Is) {
		p.Unsupported("JOIN")
	}
}

func (p queryParser) source() parsedSource {
	s, t := p.s, p.Peek()
	switch {
	case p.Is("LATERAL"):
		p.Unsupported("LATERAL")
	case p.Is("VALUES"):
		return p.valuesSource()
	case p.Accept("( VALUES"):
		defer p.Expect(")")
		return p.valuesSource()
	case p.Is("("):
		return sourceOfQuery(p.parenthesised())
	case t.Kind == syntax.Location, t.Kind == syntax.String:
		return p.stageSource()
	case p.Accept("DIRECTORY ("):
		at := s.parseLocation(p.Parser)
		p.Expect(")")
		return sourceOfResult(func(ctx context.Context) (*Result, error) { return s.directory(ctx, at) })
	case p.Accept("ERROR_TABLE ("):
		name := s.name(p.Parser)
		p.Expect(")")
		return sourceOfResult(func(ctx context.Context) (*Result, error) { return s.errorTable(ctx, name) })
	case p.Accept("TABLE ("):
		return p.functionSource()
	case syntax.IsReserved(t):
		p.Expected("a table, a stage or a query")
	}
	return p.namedSource()
}

func (p queryParser) functionSource() parsedSource {
	var qualifier []string
	for p.PeekAt(1).Is(".") {
		qualifier = append(qualifier, p.Identifier())
		p.Next()
	}
	call := p.Call()
	call.Qualifier = qualifier
	p.Expect(")")
	return sourceOfResult(func(ctx context.Context) (*Result, error) {
		call, err := p.s.withSystemCalls(ctx, call)
		if err != nil {
			return nil, err
		}
		return p.s.tableFunction(ctx, call)
	})
}

// valueRows consumes what follows VALUES.
func (p queryParser) valueRows() (rows [][]*syntax.Node) {
	p.List(func() {
		at, row := p.Peek().Place, []*syntax.Node(nil)
		p.Expect("(")
		p.List(func() { row = append(row, p.Expression()) })
		if p.Expect(")"); len(rows) > 0 && len(row) != len(rows[0]) {
			p.Fail(at.Errorf(syntax.CodeColumnCount, "this row has %d values, and the first has %d", len(row), len(rows[0])))
		}
		rows = append(rows, row)
	})
	return rows
}

func (p queryParser) valuesSource() parsedSource {
	p.Accept("VALUES")
	rows := p.valueRows()
	return sourceOfQuery(func(ctx context.Context, _ *expansion) (query.Relation, error) { return p.s.values(ctx, rows, nil) })
}

func (s *Session) values(ctx context.Context, rows [][]*syntax.Node, into []types.Column) (_ query.Relation, err error) {
	bound := make([][]*syntax.Node, len(rows))
	for i, row := range rows {
		bound[i] = make([]*syntax.Node, len(row))
		for j, n := range row {
			if bound[i][j], err = s.withSystemCalls(ctx, n); err != nil {
				return query.Relation{}, err
			}
		}
	}
	return s.queryEnv().Values(bound, into)
}

func (p queryParser) namedSource() parsedSource {
	at, parts := p.Peek().Place, nameParts(p.Parser)
	for named := p.named; named != nil && len(parts) == 1; named = named.earlier {
		if types.Fold(named.name) == types.Fold(parts[0]) {
			return func(ctx context.Context, x *expansion) (query.Source, error) {
				if err := x.grow(); err != nil {
					return query.Source{}, err
				}
				return named.source(ctx, x)
			}
		}
	}
	name := p.s.resolve(parts)
	if p.used != nil {
		*p.used = append(*p.used, name)
	}
	return func(ctx context.Context, x *expansion) (query.Source, error) {
		source, err := p.s.sourceNamed(ctx, x, name)
		if errors.Is(err, errNoSource) && len(parts) == 1 && parts[0] == "DUAL" {
			return query.Nothing(), nil
		} else if errors.Is(err, errNoSource) {
			err = at.Errorf(syntax.CodeMissing, "table or view %q %w", name, catalog.ErrNotFound)
		}
		source.Name = []string{name.Database, name.Schema, name.Object}
		return source, err
	}
}

func (x *expansion) grow() error {
	if x.count++; x.count > mostExpansions {
		return syntax.Place{}.Errorf(syntax.CodeSyntax, "the query is over the limit of %d uses of views and of WITH's queries", mostExpansions)
	}
	return nil
}

var errNoSource = errors.New("nothing has the name")

func (s *Session) sourceNamed(ctx context.Context, x *expansion, name catalog.Name) (query.Source, error) {
	if table, err := catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, name); err == nil {
		return s.queryEnv().Table(ctx, x.snapshot, table), nil
	} else if !errors.Is(err, catalog.ErrNotFound) {
		return query.Source{}, err
	}
	if view, err := catalog.Find[catalog.ViewDefinition](ctx, s.lake.Catalog, name); err == nil {
		return s.viewSource(ctx, x, view)
	} else if !errors.Is(err, catalog.ErrNotFound) {
		return query.Source{}, err
	}
	return sourceOfResult(func(ctx context.Context) (*Result, error) {
		result, err := s.systemView(ctx, name)
		if result == nil && err == nil {
			err = errNoSource
		}
		return result, err
	})(ctx, x)
}

func (s *Session) viewSource(ctx context.Context, x *expansion, view catalog.Object[catalog.ViewDefinition]) (source query.Source, err error) {
	if slices.Contains(x.views, view.Name) {
		return source, syntax.Place{}.Errorf(syntax.CodeIdentifier, "view %q is defined by way of itself", view.Name)
	}
	if err := x.grow(); err != nil {
		return source, err
	}
	defer func(database, schema string, views []catalog.Name) {
		s.database, s.schema, x.views = database, schema, views
	}(s.database, s.schema, x.views)
	stored := view.Definition.Properties
	s.database, s.schema, x.views = stored["DATABASE"], stored["SCHEMA"], append(x.views, view.Name)

	var columns []string
	if list := stored["COLUMNS"]; list != "" {
		p := queryParser{Parser: syntax.NewParser("("+list+")", syntax.Arguments{})}
		p.NextStatement()
		columns = p.columnList()
	}
	p := queryParser{s: s, Parser: syntax.NewParser(stored["QUERY"], syntax.Arguments{})}
	p.NextStatement()
	bind := renamed(syntax.Place{}, sourceOfQuery(p.query()), view.Name.Object, columns)
	if p.ExpectEnd(); p.Err() == nil {
		source, err = bind(ctx, x)
	}
	if err = errors.Join(p.Err(), err); err != nil {
		err = fmt.Errorf("in view %q: %w", view.Name, err)
	}
	return source, err
}

func sourceOfQuery(bind parsedQuery) parsedSource {
	return func(ctx context.Context, x *expansion) (query.Source, error) {
		rows, err := bind(ctx, x)
		return rows.Source(), err
	}
}

func sourceOfResult(run statement) parsedSource {
	return func(ctx context.Context, _ *expansion) (query.Source, error) {
		result, err := run(ctx)
		if err != nil {
			return query.Source{}, err
		}
		return query.Relation{Columns: result.Columns, Batches: result.batches}.Source(), nil
	}
}

// renamed gives a source another name, and its first columns too.
func renamed(at syntax.Place, bind parsedSource, name string, columns []string) parsedSource {
	return func(ctx context.Context, x *expansion) (query.Source, error) {
		source, err := bind(ctx, x)
		if err == nil && len(columns) > len(source.Columns) {
			err = at.Errorf(syntax.CodeColumnCount, "%s names %d columns, and has %d", types.Quote(name), len(columns), len(source.Columns))
		}
		if err != nil {
			return source, err
		}
		source.Name, source.Columns = []string{name}, slices.Clone(source.Columns)
		for i, name := range columns {
			source.Columns[i].Name = name
		}
		return source, nil
	}
}
