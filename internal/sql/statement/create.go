package statement

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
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
func making[D catalog.Definition](ctx context.Context, s *Session, d D) maker {
	return func(how catalog.Creation) error {
		_, droppedTables, err := catalog.Create(ctx, s.lake.Catalog, how, d)
		if err == nil && how.Replace {
			s.lake.CleanUp(ctx, droppedTables...)
		}
		return err
	}
}

// finish makes the object as the creation asks. If the object exists and alter is
// not nil, alter is called in place of a replacement, with a context that finds it.
func (s *Session) finish(ctx context.Context, c creation, create maker, alter func(context.Context) error) (*Result, error) {
	if c.name.Database != "" {
		if err := s.requireSchema(ctx, c.name); err != nil {
			return nil, err
		}
	}
	if c.isTemporary() {
		if err := s.lake.StartSession(ctx, s.id); err != nil {
			return nil, err
		}
	}
	exists, err := s.exists(ctx, c)
	if err != nil {
		return nil, err
	}
	for {
		switch {
		case exists && c.ifNotExists:
			return status("%s already exists, statement succeeded.", c.name.Object), nil
		case exists && !c.replace && !c.orAlter:
			return nil, c.at.Errorf(syntax.CodeExists, "%s %s already exists", strings.ToLower(c.kind.singular), types.Quote(c.name.Object))
		case exists && alter != nil:
			err = alter(catalog.InSession(ctx, s.owner(c)))
		default:
			err = create(catalog.Creation{Name: c.name, Time: s.now, Session: s.owner(c), Replace: exists})
		}
		if !errors.Is(err, catalog.ErrExists) && !errors.Is(err, catalog.ErrNotFound) {
			return status("%s %s successfully created.", c.noun(), c.name.Object), err
		}
		// If another session has made or dropped the object meanwhile, decide again.
		existsNow, findErr := s.exists(ctx, c)
		if findErr != nil {
			return nil, findErr
		}
		if existsNow == exists {
			return nil, err
		}
		exists = existsNow
	}
}

// exists reports whether the creation's name is taken. A temporary object and a
// permanent one may share a name.
func (s *Session) exists(ctx context.Context, c creation) (bool, error) {
	isTemporary, err := c.kind.find(catalog.InSession(ctx, s.owner(c)), c.name)
	if errors.Is(err, catalog.ErrNotFound) {
		return false, nil
	}
	return err == nil && isTemporary == c.isTemporary(), err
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
