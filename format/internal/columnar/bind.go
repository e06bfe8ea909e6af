package columnar

import (
	"fmt"
	"slices"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// binding is a plan matched with the schema of one file.
type binding struct {
	*parser
	byName   bool
	schema   *Type
	fields   []*Type
	wanted   []int // the fields to decode
	sources  []int // by field of the plan: an index in wanted, text.Missing or text.LeftToCaller
	warnings []string
	limit    int // the rows of a batch
}

func (p *parser) bind(schema *Type, fallbacks parse.Fallbacks) (*binding, error) {
	b := &binding{parser: p, schema: schema, fields: schema.Fields()}
	b.byName = !p.takesRecords || b.isLoneFieldOfLoneColumn()
	if !b.byName {
		if feature := schema.repeatedName(); feature != "" {
			return nil, Unsupported(feature)
		}
		for i := range b.fields {
			b.wanted = append(b.wanted, i)
		}
	} else if err := b.matchNames(fallbacks); err != nil {
		return nil, err
	}
	width := len(p.plan.Fields)
	for _, i := range b.wanted {
		if feature := b.fields[i].unreadable(); feature != "" {
			return nil, Unsupported(fmt.Sprintf("%s in %s", feature, types.Quote(b.fields[i].Name)))
		}
		width += b.fields[i].nodes()
	}
	const mostRows, bytesPerValue = 32 << 10, 4 // half of 8, since width counts most values twice
	b.limit = min(max(BatchBytes/(bytesPerValue*width), 1), mostRows)
	if p.plan.Tuning.ChunkSize > 0 {
		b.limit = min(b.limit, p.plan.Tuning.ChunkSize)
	}
	return b, nil
}

// isLoneFieldOfLoneColumn reports whether the file's only field names the column that would
// take its records whole. That is how a table of one JSON column is unloaded.
func (b *binding) isLoneFieldOfLoneColumn() bool {
	return b.plan.Match == parse.MatchAuto && b.schema.Kind == Struct && len(b.fields) == 1 && b.names.Field(b.fields[0].Name) == 0
}

func (b *binding) matchNames(fallbacks parse.Fallbacks) *types.Error {
	names := make([]string, len(b.fields))
	for i, f := range b.fields {
		names[i] = f.Name
	}
	sources, warnings, err := b.names.Bind(names, fallbacks)
	if err != nil {
		return err
	}
	b.sources, b.warnings = sources, warnings
	b.wanted = slices.DeleteFunc(slices.Sorted(slices.Values(b.sources)), func(position int) bool { return position >= text.Missing })
	for i, position := range b.sources {
		if at, found := slices.BinarySearch(b.wanted, position); found {
			b.sources[i] = at
		}
	}
	return nil
}
