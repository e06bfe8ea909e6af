package statement

import (
	"context"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/define"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

var temporaryWords = []string{"LOCAL", "GLOBAL", "TEMP", "TEMPORARY", "VOLATILE"}

// creation is the start of a CREATE.
type creation struct {
	kind                          *kind
	at                            syntax.Place
	name                          catalog.Name
	replace, orAlter, ifNotExists bool
	modifiers                     []string // such as TRANSIENT
}

func (s *Session) parseCreate(p *syntax.Parser) statement {
	c := creation{at: p.Next().Place, replace: p.Accept("OR REPLACE"), orAlter: p.Accept("OR ALTER")}
	for slices.ContainsFunc([]string{"LOCAL", "GLOBAL", "TEMP", "TEMPORARY", "VOLATILE", "TRANSIENT", "SECURE"}, p.Is) {
		c.modifiers = append(c.modifiers, p.Next().Text)
	}
	if c.kind = s.parseKind(p, singular); c.kind == nil || c.kind.create == nil {
		return s.otherKind(p, "CREATE", c.kind)
	}
	for _, modifier := range c.modifiers {
		if !slices.Contains(c.kind.modifiers, modifier) {
			p.Fail(c.at.Unsupported("CREATE " + modifier + " " + c.kind.singular))
		}
	}
	if c.orAlter && !slices.Contains(c.kind.modifiers, "OR ALTER") {
		p.Fail(c.at.Unsupported("CREATE OR ALTER " + c.kind.singular))
	}
	if c.ifNotExists = p.Accept("IF NOT EXISTS"); c.ifNotExists && (c.replace || c.orAlter) {
		p.Fail(c.at.Errorf(syntax.CodeSyntax, "IF NOT EXISTS cannot go with OR REPLACE or OR ALTER"))
	}
	c.name = s.nameFor(c.kind, p)
	return c.kind.create(p, c)
}

func (c creation) isTemporary() bool {
	return slices.ContainsFunc(c.modifiers, func(word string) bool { return slices.Contains(temporaryWords, word) })
}

// owner returns the session that the new object is to belong to, or "" for a permanent one.
func (s *Session) owner(c creation) string {
	if c.isTemporary() {
		return s.id
	}
	return ""
}

// maker stores a new object in one transaction, or returns catalog.ErrExists.
type maker func(how catalog.Creation) error

// making is the maker of an object that the catalog alone holds.
func making[D define.Definition](ctx context.Context, s *Session, d D) maker {
	return func(how catalog.Creation) error { return define.Create(ctx, s.lake, how, d) }
}

// finish makes the object as the creation asks. If the object exists and alter is
// not nil, alter is called in place of a replacement, with a context that finds it.
func (s *Session) finish(ctx context.Context, c creation, create maker, alter func(context.Context) error) (*Result, error) {
	if c.name.Database != "" {
		if err := s.requireSchema(ctx, c.name); err != nil {
			return nil, err
		}
	}
	claim := define.Claim{
		Name: c.name, Time: s.now, Session: s.owner(c), Overwrite: c.replace || c.orAlter,
		Find: c.kind.find, Create: create, Alter: alter,
	}
	made, err := claim.Make(ctx, s.lake)
	switch {
	case err != nil:
		return nil, err
	case made:
		return status("%s %s successfully created.", c.noun(), c.name.Object), nil
	case c.ifNotExists:
		return status("%s already exists, statement succeeded.", c.name.Object), nil
	default:
		return nil, c.at.Errorf(syntax.CodeExists, "%s %s already exists", strings.ToLower(c.kind.singular), types.Quote(c.name.Object))
	}
}

// noun is what Snowflake calls the new object in its status.
func (c creation) noun() string {
	switch kind := c.kind.singular; {
	case kind == "STAGE":
		return "Stage area"
	case strings.HasSuffix(kind, "INTEGRATION"):
		return "Integration"
	case kind == icebergTable:
		return "Table"
	default:
		return kind[:1] + strings.ToLower(kind[1:])
	}
}
