package query

import (
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// mostAliasNodes bounds what aliases add to a query, since each that uses
// another twice doubles it.
const mostAliasNodes = 50_000

// names binds names to the columns that are read from a source, and to aliases.
type names struct {
	from     Source
	byName   map[string][]int // indexes in from.Columns
	used     []types.Column
	aliases  map[string]*syntax.Node
	expanded int
}

func newNames(from Source) *names {
	s := &names{from: from, byName: map[string][]int{}, aliases: map[string]*syntax.Node{}}
	for i, c := range from.Columns {
		s.byName[types.Fold(c.Name)] = append(s.byName[types.Fold(c.Name)], i)
	}
	return s
}

// bind is a replace function for Rewrite. A column wins over an alias.
func (s *names) bind(n *syntax.Node) (*syntax.Node, error) {
	if len(n.Args) == 1 && n.Args[0].Op == syntax.Star && strings.Contains(n.Name, "_CONSTRUCT") {
		return s.wholeRow(n)
	}
	if n.Op == syntax.Apply && syntax.IsUnsupportedAggregate(n.Name) {
		return nil, n.Unsupported("the aggregate " + n.Name)
	}
	if n.Op != syntax.Column && n.Op != syntax.Field {
		return nil, nil
	}
	within, err := s.qualified(n)
	if err != nil {
		return nil, err
	}
	if isField(n) && len(n.Qualifier) == 0 && (s.from.Hidden != nil || s.from.own().to > 0) {
		within = s.from.own()
	}
	found := slices.DeleteFunc(slices.Clone(s.byName[types.Fold(n.Name)]), func(i int) bool { return i < within.from || i >= within.to })
	switch {
	case isField(n) && within.from+n.Position <= within.to:
		return s.column(n.Place, within.from+n.Position-1), nil
	case !isField(n) && len(found) == 1:
		return s.column(n.Place, found[0]), nil
	case !isField(n) && len(found) > 1:
		return nil, ambiguous(n)
	}
	if s.from.Hidden != nil && (len(n.Qualifier) == 0 || within == s.from.own()) {
		if c, err := s.from.Hidden(n); err != nil {
			return nil, err
		} else if c != nil {
			return s.use(n.Place, *c), nil
		}
	}
	if isField(n) {
		return nil, n.Errorf(syntax.CodeIdentifier, "there is no field $%d here", n.Position)
	}
	return s.alias(n)
}

// wholeRow writes out the * of OBJECT_CONSTRUCT or ARRAY_CONSTRUCT.
func (s *names) wholeRow(call *syntax.Node) (*syntax.Node, error) {
	within, err := s.starred(call.Args[0])
	written := *call
	written.Args = nil
	for i := within.from; i < within.to; i++ {
		if strings.HasPrefix(call.Name, "OBJECT_") {
			written.Args = append(written.Args, syntax.Text(s.from.Columns[i].Name))
		}
		written.Args = append(written.Args, s.column(call.Place, i))
	}
	return &written, err
}

// starred returns the columns that a * stands for.
func (s *names) starred(star *syntax.Node) (span, error) {
	within, err := s.qualified(star)
	if err == nil && within.from == within.to {
		err = star.Errorf(syntax.CodeIdentifier, "there are no columns here for *; the fields of a staged file are $1, $2 and so on")
	}
	return within, err
}

func ambiguous(n *syntax.Node) error {
	return n.Errorf(syntax.CodeIdentifier, "more than one column is named %s", types.Quote(n.Name))
}

func (s *names) qualified(n *syntax.Node) (span, error) {
	within, found := s.from.named(n.Qualifier)
	if !found {
		return within, n.Errorf(syntax.CodeIdentifier, "nothing here is named %s", types.Quote(strings.Join(n.Qualifier, ".")))
	}
	return within, nil
}

func (s *names) column(at syntax.Place, i int) *syntax.Node {
	if s.from.untyped[i] {
		return &syntax.Node{Place: at, Name: s.from.Columns[i].Name, Value: column.Value{Null: true}}
	}
	return s.use(at, s.from.Columns[i])
}

func (s *names) use(at syntax.Place, c types.Column) *syntax.Node {
	i := slices.IndexFunc(s.used, func(used types.Column) bool { return used.ID == c.ID && used.Name == c.Name })
	if i < 0 {
		i, s.used = len(s.used), append(s.used, c)
	}
	n := field(at, i)
	n.Name = c.Name
	return n
}

// define makes an alias. One that is given to different things cannot be used.
func (s *names) define(alias string, bound *syntax.Node) {
	if earlier, taken := s.aliases[types.Fold(alias)]; taken && (earlier == nil || earlier.String() != bound.String()) {
		bound = nil
	}
	s.aliases[types.Fold(alias)] = bound
}

func (s *names) alias(n *syntax.Node) (*syntax.Node, error) {
	bound, known := s.aliases[types.Fold(n.Name)]
	if !known || len(n.Qualifier) > 0 {
		var all []string
		within, _ := s.from.named(n.Qualifier)
		for _, c := range s.from.Columns[within.from:within.to] {
			all = append(all, c.Name)
		}
		return nil, n.Errorf(syntax.CodeIdentifier, "there is no column %s%s", types.Quote(n.Name), syntax.Nearest(n.Name, all))
	}
	if bound == nil {
		return nil, ambiguous(n)
	}
	if search(func(*syntax.Node) bool { s.expanded++; return s.expanded > mostAliasNodes }, bound) != nil {
		return nil, n.Errorf(syntax.CodeSyntax, "written out, the aliases are over the limit of %d terms", mostAliasNodes)
	}
	return bound, nil
}
