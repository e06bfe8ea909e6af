package statement

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// filter is what a SHOW selects.
type filter struct {
	like *regexp.Regexp
	// prefix and after are those of STARTS WITH and LIMIT ... FROM. Case counts in both.
	prefix, after string
	// within is "ACCOUNT", "DATABASE", "SCHEMA" or one of the kind's parents, and in has
	// the parts of its name that apply. Unless given, it is the current schema.
	within string
	in     catalog.Name
	given  bool
}

// named reports whether a name fits the LIKE, the STARTS WITH and the FROM.
func (f filter) named(name string) bool {
	return (f.like == nil || f.like.MatchString(name)) && strings.HasPrefix(name, f.prefix) && (f.after == "" || name > f.after)
}

// takes judges something in a schema.
func (f filter) takes(name catalog.Name) bool {
	same := func(wanted, part string) bool { return wanted == "" || sameName(wanted, part) }
	return f.named(name.Object) && same(f.in.Database, name.Database) && same(f.in.Schema, name.Schema)
}

func (s *Session) parseShow(p *syntax.Parser) statement {
	p.Next()
	isTerse := p.Accept("TERSE")
	k := s.parseKind(p, func(k *kind) string { return k.plural })
	if k == nil || k.show == nil {
		return s.otherKind(p, "SHOW", k)
	}
	f := filter{within: "SCHEMA", in: catalog.Name{Database: s.database, Schema: s.schema}}
	if p.Accept("LIKE") {
		var err error
		wildcards := strings.NewReplacer(`\\%`, "%", `\\_`, "_", "%", ".*", "_", ".")
		f.like, err = regexp.Compile("(?is)^" + wildcards.Replace(regexp.QuoteMeta(p.StringValue())) + "$")
		p.Fail(err)
	}
	if f.given = p.Accept("IN"); f.given {
		s.parseWithin(p, k, &f)
	}
	if p.Accept("STARTS WITH") {
		f.prefix = p.StringValue()
	}
	var limit *int64
	if p.Accept("LIMIT") {
		limit = p.RowCount()
		if p.Accept("FROM") {
			f.after = p.StringValue()
		}
	}
	return func(ctx context.Context) (*Result, error) {
		if f.given && f.in.Database != "" {
			if err := s.requireSchema(ctx, f.in); err != nil {
				return nil, err
			}
		}
		all, err := k.show(ctx, f)
		if err != nil || !isTerse && limit == nil {
			return all, err
		}
		return s.shorten(ctx, all, k, isTerse, limit)
	}
}

func (s *Session) parseWithin(p *syntax.Parser, k *kind, f *filter) {
	f.within = p.AcceptOne(append([]string{"ACCOUNT", "DATABASE", "SCHEMA"}, k.parents...)...)
	switch {
	case f.within != "":
	case k.plural == "SCHEMAS":
		f.within = "DATABASE"
	case k.plural == "COLUMNS", k.plural == "PRIMARY KEYS":
		f.within = "TABLE"
	}
	isLimit := p.Is("LIMIT") && p.PeekAt(1).Kind != syntax.End && !p.PeekAt(1).Is(".")
	named := p.Peek().Kind != syntax.End && !p.Is("STARTS WITH") && !isLimit
	switch f.within {
	case "ACCOUNT":
		f.in = catalog.Name{}
	case "DATABASE":
		if f.in.Schema = ""; named {
			f.in.Database = p.Identifier()
		}
	case "SCHEMA", "":
		if named || f.within == "" {
			f.in = s.resolve(append(p.Name(), ""))
		}
		f.within = "SCHEMA"
	default:
		f.in = s.name(p)
	}
}

// shorten applies TERSE and LIMIT to a listing. A listing of columns or keys has no
// column "name", and keeps its columns and its order.
func (s *Session) shorten(ctx context.Context, all *Result, k *kind, isTerse bool, limit *int64) (*Result, error) {
	has := func(name string) bool {
		return slices.ContainsFunc(all.Columns, func(c types.Column) bool { return c.Name == name })
	}
	q := syntax.SelectAll(nil)
	q.Limit = limit
	// The order is the one in which FROM compares names, so that no page skips a name.
	for _, name := range []string{"database_name", "schema_name", "name"} {
		if limit != nil && has("name") && has(name) {
			q.OrderBy = append(q.OrderBy, syntax.SortKey{Node: &syntax.Node{Op: syntax.Column, Name: name}})
		}
	}
	if isTerse && has("name") {
		q.Items = nil
		for _, name := range []string{"created_on", "name", "kind", "database_name", "schema_name"} {
			n := &syntax.Node{Type: types.Of(types.Varchar), Value: column.Value{Null: true}}
			if has(name) {
				n = &syntax.Node{Op: syntax.Column, Name: name}
			} else if name == "kind" && k.singular == "VIEW" {
				n = syntax.Text(k.singular)
			}
			q.Items = append(q.Items, syntax.Item{Node: n, Text: name})
		}
	}
	rows, err := s.queryEnv().Select(ctx, q, all.relation().Source())
	return &Result{Columns: rows.Columns, batches: rows.Batches}, err
}
