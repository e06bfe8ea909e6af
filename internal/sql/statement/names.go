package statement

import (
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/query"
	"github.com/penstock/penstock/internal/sql/syntax"
)

// withoutSpace returns SQL text less the spaces and comments between its tokens.
func withoutSpace(source string) string {
	var text strings.Builder
	for p := parserAt(source); p.Peek().Kind != syntax.End; {
		text.WriteString(p.Next().Raw)
	}
	return text.String()
}

func (s *Session) current() query.Schema {
	return query.Schema{Database: s.database, Schema: s.schema}
}

// resolve completes the name of something in a schema.
func (s *Session) resolve(name syntax.Name) catalog.Name { return s.current().Resolve(name) }

// name consumes the name of something in a schema. Its Full is what the Go API takes.
func (s *Session) name(p *syntax.Parser) catalog.Name { return s.resolve(p.Name()) }

// nameOf is name for one that was given as a string.
func (s *Session) nameOf(text string) (catalog.Name, error) {
	parts, err := syntax.NameIn(text)
	if err != nil {
		return catalog.Name{}, err
	}
	return s.resolve(parts), nil
}
