package statement

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/sql/query"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

func queryVerbs() map[string]verb {
	return map[string]verb{
		"SELECT": (*Session).parseQuery, "WITH": (*Session).parseQuery, "(": (*Session).parseQuery,
		"INSERT": (*Session).parseInsert, "DELETE": (*Session).parseDelete,
	}
}

// parseQuery consumes a SELECT. Running it binds it, and gives its columns, but
// reads no row until one is asked for.
func (s *Session) parseQuery(p *syntax.Parser) statement {
	bind := queryParser{s: s, Parser: p}.query()
	return func(ctx context.Context) (*Result, error) {
		rows, err := s.bindQuery(ctx, bind)
		if err != nil {
			return nil, err
		}
		return &Result{Columns: rows.Columns, batches: rows.Batches}, nil
	}
}

func (s *Session) queryEnv() query.Env {
	return query.Env{Env: s.env(), Now: s.now, Budget: s.lake.Budget}
}

// parsedQuery binds a query that has been parsed. It may be called more than once.
type parsedQuery func(ctx context.Context, x *expansion) (query.Relation, error)

// expansion is how far one statement has gone into views and the queries of WITH.
type expansion struct {
	views    []catalog.Name // being bound, outermost first
	count    int
	snapshot *scan.Snapshot
}

// bindQuery binds a whole query, and takes one snapshot of all its tables.
func (s *Session) bindQuery(ctx context.Context, bind parsedQuery) (rows query.Relation, err error) {
	err = catalog.RetryOnConflict(func() error {
		x := &expansion{snapshot: scan.NewSnapshot(s.lake)}
		rows, err = bind(ctx, x)
		if err != nil {
			return err
		}
		return x.snapshot.Take(ctx)
	})
	return rows, err
}

// queryParser is passed by value, so what WITH defines ends with its query.
type queryParser struct {
	*syntax.Parser
	s     *Session
	named *namedQuery
	// used gathers the names of the tables and views that are read, unless it is nil.
	used *[]catalog.Name
	// selectsAll says that the SELECT whose FROM is being read has a *.
	selectsAll bool
}

// namedQuery is one of those of WITH.
type namedQuery struct {
	name    string
	source  parsedSource
	earlier *namedQuery
}

// selectBlock is a SELECT with its FROM.
type selectBlock struct {
	query.Select
	from parsedSource
}

func (p queryParser) query() parsedQuery {
	if p.Is("WITH RECURSIVE") {
		p.Unsupported("WITH RECURSIVE")
	} else if p.Accept("WITH") {
		p.List(func() { p.named = p.namedQuery() })
	}
	block := p.union()
	if p.Accept("ORDER BY") {
		block.OrderBy = p.SortKeys()
	}
	p.limit(&block.Select)
	return p.s.bindBlock(block)
}

func (p queryParser) namedQuery() *namedQuery {
	at, name, columns := p.Peek().Place, p.Identifier(), p.columnList()
	p.Expect("AS")
	return &namedQuery{name, renamed(at, sourceOfQuery(p.parenthesised()), name, columns), p.named}
}

// columnList consumes names in parentheses, if there are any.
func (p queryParser) columnList() (names []string) {
	if p.Accept("(") {
		p.List(func() { names = append(names, p.Identifier()) })
		p.Expect(")")
	}
	return names
}

func (p queryParser) parenthesised() (inner parsedQuery) {
	p.Expect("(")
	p.Nested(func() { inner = p.query() })
	p.Expect(")")
	return inner
}

func (p queryParser) union() selectBlock {
	first := p.block()
	at, parts := p.Peek().Place, []parsedQuery{p.s.bindBlock(first)}
	for p.Accept("UNION ALL") {
		if p.Is("BY NAME") {
			p.Unsupported("UNION ALL BY NAME")
		}
		parts = append(parts, p.s.bindBlock(p.block()))
	}
	if p.Is("UNION") {
		p.Unsupported("UNION without ALL")
	}
	if p.refuse("EXCEPT", "MINUS", "INTERSECT"); len(parts) == 1 {
		return first
	}
	return selectBlock{query.Everything(), sourceOfQuery(func(ctx context.Context, x *expansion) (_ query.Relation, err error) {
		bound := make([]query.Relation, len(parts))
		for i, part := range parts {
			if bound[i], err = part(ctx, x); err != nil {
				return query.Relation{}, err
			}
		}
		return p.s.queryEnv().Union(at, bound)
	})}
}

// refuse names the one of the phrases that is next, if any is.
func (p queryParser) refuse(phrases ...string) {
	for _, phrase := range phrases {
		if p.Is(phrase) {
			p.Unsupported(strings.TrimSuffix(phrase, " ("))
		}
	}
}

func (p queryParser) block() (b selectBlock) {
	if p.Is("(") {
		return selectBlock{query.Everything(), sourceOfQuery(p.parenthesised())}
	}
	p.Expect("SELECT")
	if b.Distinct = p.AcceptOne("ALL", "DISTINCT") == "DISTINCT"; p.PeekAt(1).Kind == syntax.Numeral && p.Accept("TOP") {
		b.Limit = p.rowCount()
	}
	p.List(func() {
		if len(b.Items) == 0 || !p.Is("FROM") { // Snowflake allows a last comma
			b.Items = append(b.Items, p.item())
		}
	})
	b.from = noSource
	p.selectsAll = slices.ContainsFunc(b.Items, func(item query.Item) bool { return item.Op == syntax.Star })
	if p.Accept("FROM") {
		b.from = p.from()
	}
	if b.Where = p.clause("WHERE"); p.Accept("GROUP BY") {
		if p.refuse("ROLLUP (", "CUBE (", "GROUPING SETS"); p.Accept("ALL") {
			b.GroupByAll = true
		} else {
			p.List(func() { b.GroupBy = append(b.GroupBy, p.Expression()) })
		}
	}
	b.Having, b.Qualify = p.clause("HAVING"), p.clause("QUALIFY")
	return b
}

func (p queryParser) clause(word string) *syntax.Node {
	if !p.Accept(word) {
		return nil
	}
	return p.Expression()
}

func (p queryParser) item() query.Item {
	ahead := 0
	for p.PeekAt(ahead + 1).Is(".") {
		ahead += 2
	}
	if p.PeekAt(ahead).Is("*") {
		star := &syntax.Node{Op: syntax.Star, Place: p.Peek().Place}
		for range ahead / 2 {
			star.Qualifier = append(star.Qualifier, p.Identifier())
			p.Next()
		}
		p.Next()
		p.refuse("EXCLUDE", "RENAME", "REPLACE", "ILIKE")
		return query.Item{Node: star}
	}
	mark := p.Mark()
	item := query.Item{Node: p.Expression()}
	p.refuse("WITHIN GROUP")
	item.Text, item.Alias = strings.ToUpper(p.Since(mark)), p.alias()
	return item
}

// alias consumes one, if there is one.
func (p queryParser) alias() string {
	t := p.Peek()
	isWord := t.Kind == syntax.Word && !syntax.IsReserved(t) && !t.Is("LIMIT") && !t.Is("OFFSET") && !t.Is("FETCH")
	if p.Accept("AS") || isWord || t.Kind == syntax.Quoted {
		return p.Identifier()
	}
	return ""
}

func (p queryParser) limit(q *query.Select) {
	if q.Limit != nil && (p.Is("LIMIT") || p.Is("OFFSET") || p.Is("FETCH")) {
		p.Fail(p.Peek().Errorf(syntax.CodeSyntax, "TOP cannot go with %s", p.Peek().Text))
	}
	limited := p.Accept("LIMIT")
	if limited {
		q.Limit = p.rowCount()
	}
	if p.Accept("OFFSET") {
		if offset := p.rowCount(); offset != nil {
			q.Offset = *offset
		}
		p.AcceptOne("ROWS", "ROW")
	}
	if !limited && p.Accept("FETCH") {
		p.AcceptOne("FIRST", "NEXT")
		q.Limit = p.rowCount()
		p.AcceptOne("ROWS", "ROW")
		p.Accept("ONLY")
	}
}

// rowCount returns nil for NULL and for the empty string.
func (p queryParser) rowCount() *int64 {
	t := p.Peek()
	text := t.Text
	switch n := p.Parameter(); {
	case n != nil && n.Value.Null, n == nil && p.Accept("NULL"):
		return nil
	case n != nil:
		text = string(column.AppendAsText(nil, n.Type, n.Value, nil))
	case p.Next().Kind == syntax.String && text == "":
		return nil
	}
	count, err := strconv.ParseInt(text, 10, 64)
	if err != nil || count < 0 {
		p.Fail(t.Errorf(syntax.CodeSyntax, "syntax error: expected a number of rows, found %s", types.Quote(text)))
	}
	return &count
}

func (s *Session) bindBlock(b selectBlock) parsedQuery {
	return func(ctx context.Context, x *expansion) (query.Relation, error) {
		from, err := b.from(ctx, x)
		q := b.Select
		for _, slot := range q.Expressions() {
			if err == nil {
				*slot, err = s.withSystemCalls(ctx, *slot)
			}
		}
		if err != nil {
			return query.Relation{}, err
		}
		return s.queryEnv().Select(q, from)
	}
}

// withSystemCalls returns the node, which may be nil, with a literal for each
// function of the session or the lake.
func (s *Session) withSystemCalls(ctx context.Context, n *syntax.Node) (*syntax.Node, error) {
	return query.Rewrite(n, func(n *syntax.Node) (*syntax.Node, error) {
		if n.Op != syntax.Apply {
			return nil, nil
		}
		return s.systemCall(ctx, n)
	})
}
