package statement

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
)

// clauses are the parts of a statement that is being written. Each method leaves out what is empty.
type clauses []string

func (c clauses) String() string { return strings.Join(c, " ") }

func (c *clauses) add(parts ...string) {
	for _, part := range parts {
		if part != "" {
			*c = append(*c, part)
		}
	}
}

// option adds an option whose value is SQL text.
func (c *clauses) option(name, source string) {
	if source != "" {
		c.add(name, "=", source)
	}
}

// text adds an option whose value is a string.
func (c *clauses) text(name, text string) {
	if text != "" {
		c.option(name, syntax.QuoteString(text))
	}
}

// flag adds an option, unless it has its default.
func (c *clauses) flag(name string, value, otherwise bool) {
	if value != otherwise {
		c.option(name, strings.ToUpper(strconv.FormatBool(value)))
	}
}

// stored adds the options that are among the properties, which hold SQL text.
func (c *clauses) stored(properties catalog.Properties, names ...string) {
	for _, name := range names {
		c.option(name, properties[name])
	}
}

var (
	plainName = regexp.MustCompile(`^[A-Z_][A-Z0-9_$]*$`)
	// clauseWords are not reserved, but start a clause where a definition has a name.
	clauseWords = []string{"CHECK", "CONSTRAINT", "FOREIGN", "IDENTIFIER", "IF", "PRIMARY", "ROLE", "UNIQUE"}
)

// sqlName joins the parts of a name that are not empty, each in quotes if it needs them.
func sqlName(parts ...string) string {
	var written []string
	for _, part := range parts {
		isKeyword := syntax.IsReserved(syntax.Token{Kind: syntax.Word, Text: part}) || slices.Contains(clauseWords, part)
		switch {
		case part == "":
		case plainName.MatchString(part) && !isKeyword:
			written = append(written, part)
		default:
			written = append(written, syntax.QuoteName(part))
		}
	}
	return strings.Join(written, ".")
}

// nameList writes the names of columns in parentheses.
func nameList(names []string) string {
	written := make([]string, len(names))
	for i, name := range names {
		written[i] = sqlName(name)
	}
	return "(" + strings.Join(written, ", ") + ")"
}

// withoutLastComment makes an expression that was given in Go safe to write more text after.
func withoutLastComment(expression string) string {
	return syntax.ReplaceTokens(expression, func(t syntax.Token) string { return t.Raw })
}
