package statement

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/pipe"
)

// star stands for * among the expressions that a COPY selects.
const star = "*"

var metadataNames = []string{load.FileName, load.RowNumber, load.ContentKey, load.LastModified, load.StartScanTime}

// fieldPosition reads a name such as $2, and returns zero for any other.
func fieldPosition(name string) int {
	position, err := strconv.Atoi(strings.TrimPrefix(name, "$"))
	if err != nil || position < 1 || position > types.MaxColumns || name != "$"+strconv.Itoa(position) {
		return 0
	}
	return position
}

// withBareFields writes each "$1" of an expression as $1. Tools that quote every name write fields so.
func withBareFields(expression string) string {
	return syntax.ReplaceTokens(expression, func(t syntax.Token) string {
		if t.Kind == syntax.Quoted && fieldPosition(t.Text) > 0 {
			return t.Text
		}
		return t.Raw
	})
}

// expandStar gives a meaning to a * that is selected beside other expressions.
func (s *Session) expandStar(ctx context.Context, into *copyInto, c pipe.Copy) (pipe.Copy, error) {
	if !slices.Contains(c.Select, star) {
		return c, nil
	}
	if _, isCSV := c.Format.(format.CSV); isCSV {
		return s.expandStarOfCSV(ctx, into, c)
	}
	c.Select = slices.Clone(c.Select)
	for i, expression := range c.Select {
		if expression == star {
			c.Select[i] = "$1" // the whole record
		}
	}
	return c, nil
}

// expandStarOfCSV makes a plain COPY that includes metadata. Written out as $1, $2
// and so on, the * would drop the further fields of a wider file with no error.
func (s *Session) expandStarOfCSV(ctx context.Context, into *copyInto, c pipe.Copy) (pipe.Copy, error) {
	targets := c.Columns
	if targets == nil {
		t, err := catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, into.table)
		if err != nil {
			return c, err
		}
		for _, column := range t.Definition.Columns {
			targets = append(targets, column.Name)
		}
	}
	fields := len(targets) - len(c.Select) + 1 // that the * stands for
	if fields < 1 {
		return c, into.Errorf(syntax.CodeColumnCount, "the SELECT has %d items, for %d columns", len(c.Select), len(targets))
	}
	if len(c.IncludeMetadata) > 0 {
		return c, into.Errorf(syntax.CodeOption, "INCLUDE_METADATA cannot go with a SELECT of * and more; select every METADATA$ column instead")
	}
	first := slices.Index(c.Select, star)
	others := slices.Concat(c.Select[:first], c.Select[first+1:])
	otherTargets := slices.Concat(targets[:first], targets[first+fields:])
	c.IncludeMetadata = map[string]pipe.Metadata{}
	for i, expression := range others {
		n, err := syntax.Parse(expression)
		if err != nil || n.Op != syntax.Column || !slices.Contains(metadataNames, types.Fold(n.Name)) {
			return c, into.Errorf(syntax.CodeUnsupported,
				"in a COPY of CSV, * goes only with METADATA$ columns, and not with %s; list the fields as $1, $2 and so on", types.Quote(expression))
		}
		c.IncludeMetadata[otherTargets[i]] = pipe.Metadata(types.Fold(n.Name))
	}
	c.Select = nil
	if c.Columns != nil {
		c.Columns = targets[first : first+fields]
	}
	return c, nil
}
