package statement

import (
	"cmp"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// nameParts consumes a name of up to three parts, or IDENTIFIER of a string that
// has one. The middle part of db..t is empty.
func nameParts(p *syntax.Parser) (parts []string) {
	at := p.Peek().Place
	if p.Accept("IDENTIFIER (") {
		parts, err := partsOf(text(p))
		if p.Expect(")"); err != nil {
			p.Fail(at.Errorf(syntax.CodeSyntax, "in IDENTIFIER, %w", err))
			return []string{""}
		}
		return parts
	}
	for parts = append(parts, p.Identifier()); len(parts) < 3 && p.Accept("."); {
		if len(parts) == 1 && p.Accept(".") {
			parts = append(parts, "")
		}
		parts = append(parts, p.Identifier())
	}
	for _, part := range parts {
		if err := types.CheckName(cmp.Or(part, catalog.DefaultSchema)); err != nil {
			p.Fail(at.Errorf(syntax.CodeSyntax, "%w", err))
		}
	}
	return parts
}

// partsOf reads a name that was given as a string. It splits the name as the Go
// API does, and not with the lexer, which would drop spaces and comments and so
// could arrive at another object's name.
func partsOf(name string) ([]string, error) {
	notAName := syntax.Place{}.Errorf(syntax.CodeIdentifier, "%s is not a name", types.Quote(name))
	written, err := catalog.SplitName(name)
	if err != nil || len(written) > 3 {
		return nil, notAName
	}
	parts := make([]string, len(written))
	for i, part := range written {
		omitsSchema := len(written) == 3 && i == 1 && part == catalog.NamePart{}
		looksLikeScript := !part.Quoted && strings.Contains(part.Text, ";")
		if looksLikeScript || !omitsSchema && types.CheckName(part.Text) != nil {
			return nil, notAName
		}
		parts[i] = part.Text
		if !part.Quoted {
			parts[i] = types.Fold(part.Text)
		}
	}
	return parts, nil
}

// withoutSpace returns SQL text less the spaces and comments between its tokens.
func withoutSpace(source string) string {
	var text strings.Builder
	for p := parserAt(source); p.Peek().Kind != syntax.End; {
		text.WriteString(p.Next().Raw)
	}
	return text.String()
}

// resolve completes the name of something in a schema.
func (s *Session) resolve(parts []string) catalog.Name {
	switch len(parts) {
	case 1:
		return catalog.Name{Database: s.database, Schema: s.schema, Object: parts[0]}
	case 2:
		return catalog.Name{Database: s.database, Schema: parts[0], Object: parts[1]}
	default:
		return catalog.Name{Database: parts[0], Schema: cmp.Or(parts[1], catalog.DefaultSchema), Object: parts[2]}
	}
}

// name consumes the name of something in a schema. Its Full is what the Go API takes.
func (s *Session) name(p *syntax.Parser) catalog.Name { return s.resolve(nameParts(p)) }

// nameOf is name for one that was given as a string.
func (s *Session) nameOf(text string) (catalog.Name, error) {
	parts, err := partsOf(text)
	if err != nil {
		return catalog.Name{}, err
	}
	return s.resolve(parts), nil
}

// text consumes a string, or a parameter that is one.
func text(p *syntax.Parser) string {
	at := p.Peek()
	if n := p.Parameter(); n != nil && n.Type.Kind == types.Varchar {
		return string(n.Value.Text)
	} else if n != nil {
		p.Fail(at.Errorf(syntax.CodeTypes, "this parameter must be a string"))
	} else if at.Kind != syntax.String {
		p.Expected("a string in single quotes")
	}
	return p.Next().Text
}
