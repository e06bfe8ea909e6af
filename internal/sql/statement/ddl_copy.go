package statement

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/pipe"
)

// explicitCopy returns a pipe's Copy that was made in Go as a statement would bind
// it. The two have different defaults, so those of Go are filled in.
func explicitCopy(c pipe.Copy) pipe.Copy {
	c.From = cmp.Or(c.From, "%"+c.Into)
	c.Format = explicitFormat(c.Format)
	c.Select = slices.Clone(c.Select)
	for i, expression := range c.Select {
		c.Select[i] = strings.TrimSpace(withoutLastComment(expression))
	}
	csv, isCSV := c.Format.(format.CSV)
	hasNoNames := len(c.Select) > 0 || isCSV && !csv.Header
	if c.Match == format.MatchAuto && hasNoNames {
		c.Match = format.ByPosition
	}
	if c.TimeZone == "UTC" {
		c.TimeZone = ""
	}
	return c
}

// copyStatement writes the result of explicitCopy as a COPY.
func copyStatement(c pipe.Copy) string {
	words := clauses{"COPY INTO", fullSQLName(c.Into)}
	if len(c.Columns) > 0 {
		words.add(nameList(c.Columns))
	}
	if len(c.Select) > 0 {
		words.add("FROM (SELECT", strings.Join(c.Select, ", "), "FROM", sourceText(c)+")")
	} else {
		words.add("FROM", sourceText(c))
	}
	if c.Format != nil {
		words.option("FILE_FORMAT", "("+formatClauses(c.Format).String()+")")
	}
	words.text("PATTERN", c.Pattern)
	_, detects := c.Format.(format.Auto)
	for word, match := range matchWords {
		if match == c.Match && (match != format.ByPosition || detects) {
			words.option("MATCH_BY_COLUMN_NAME", word)
		}
	}
	var metadata []string
	for _, column := range slices.Sorted(maps.Keys(c.IncludeMetadata)) {
		metadata = append(metadata, sqlName(column)+" = "+string(c.IncludeMetadata[column]))
	}
	if len(metadata) > 0 {
		words.option("INCLUDE_METADATA", "("+strings.Join(metadata, ", ")+")")
	}
	words.text("ON_ERROR", string(c.OnError))
	words.flag("TRUNCATECOLUMNS", c.TruncateColumns, false)
	words.flag("LOAD_UNCERTAIN_FILES", c.LoadUncertainFiles, false)
	words.flag("DEDUP_BY_CONTENT", c.DedupByContent, false)
	words.flag("ANY_EPOCH", c.AnyEpoch, true)
	return words.String()
}

var plainLocation = regexp.MustCompile(`^@[\w%$./=-]+$`)

func sourceText(c pipe.Copy) string {
	switch {
	case c.From == pipe.Streaming:
		return "TABLE(DATA_SOURCE(TYPE => 'STREAMING'))"
	case access.IsURL(c.From):
		return syntax.QuoteString(strings.TrimSuffix(c.From, "/") + "/" + c.Prefix)
	}
	at := "@" + fullSQLName(c.From)
	if table, ok := strings.CutPrefix(c.From, "%"); ok {
		at = "@%" + fullSQLName(table)
	}
	if c.Prefix != "" {
		at += "/" + c.Prefix
	}
	if plainLocation.MatchString(at) {
		return at
	}
	return syntax.QuoteString(at)
}

// fullSQLName writes a name of the Go API with all its parts, so that it means the same in any schema.
func fullSQLName(text string) string {
	name, err := catalog.ParseName(text)
	if err != nil {
		return syntax.QuoteName(text)
	}
	return sqlName(name.Database, name.Schema, name.Object)
}
