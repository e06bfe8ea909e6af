package statement

import (
	"cmp"
	"context"
	"maps"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/define"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// parseComment consumes a COMMENT ON, which is an ALTER with SET COMMENT.
func (s *Session) parseComment(p *syntax.Parser) statement {
	p.Next()
	ifExists := p.Accept("IF EXISTS")
	if p.Expect("ON"); p.Accept("COLUMN") {
		return tableStatements{s}.parseColumnComment(p, ifExists)
	}
	k := s.parseKind(p, singular)
	if k == nil || k.alter == nil {
		return s.otherKind(p, "COMMENT ON", k)
	}
	name, _ := s.nameFor(k, p), p.Expect("IS")
	set := parserAt("SET COMMENT = " + syntax.QuoteString(p.StringValue()))
	alter := k.alter(set, name)
	p.Fail(set.Err())
	return alterFound(k, name, ifExists, alter)
}

func (ts tableStatements) parseColumnComment(p *syntax.Parser, ifExists bool) statement {
	parts := p.Name()
	if p.Accept(".") {
		parts = append(parts, p.Identifier())
	}
	last := len(parts) - 1
	if last == 0 || parts[last-1] == "" {
		p.Expected("a table's name, a dot and a column's name")
		return nil
	}
	p.Expect("IS")
	name, comment := ts.session.resolve(parts[:last]), p.StringValue()
	edit := func(_ context.Context, d *change.Draft) error { return d.SetColumnComment(parts[last], comment) }
	return alterFound(new(ts.kind()), name, ifExists, ts.alter(name, edit))
}

// alterComment is the alter of a kind that has only its comment to change.
func alterComment[D define.Definition](s *Session, properties func(*D) *catalog.Properties) func(*syntax.Parser, catalog.Name) statement {
	return func(p *syntax.Parser, name catalog.Name) statement {
		if p.Is("RENAME TO") || p.Is("SWAP WITH") {
			p.Unsupported("ALTER ... " + p.Peek().Text + " " + p.PeekAt(1).Text + " for " + types.Quote(name.Object))
		}
		set, unset := parseSetOrUnset(p)
		return func(ctx context.Context) (*Result, error) {
			o, given := cmp.Or(set, unset), catalog.Properties{}
			s.takeStorageOptions(given, o)
			if err := o.done(); err != nil {
				return nil, err
			}
			return succeeded(), define.Alter(ctx, s.lake, name, func(stored catalog.Object[D]) (D, error) {
				d := stored.Definition
				if *properties(&d) == nil {
					*properties(&d) = catalog.Properties{}
				}
				maps.Copy(*properties(&d), given) // UNSET gives an empty comment
				return d, nil
			})
		}
	}
}
