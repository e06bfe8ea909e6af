package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
)

// A service declares its tables at every start, so the declaration that made a table
// in format version 1 must still match the table, though it now gives other columns.

// asDeclaredInVersion1 returns a stored column as the wanted one, as far as version 1
// would have stored the wanted one so.
func asDeclaredInVersion1(stored, wanted types.Column) types.Column {
	kind := wanted.Type.Kind
	// A time with no precision had 9.
	wasBare := wanted.Type == types.Of(kind) && stored.Type == types.Finest(kind)
	// Inference kept a time with nanoseconds as text.
	wasText := wanted.Exact && wanted.Type.HasNanos() && stored.Type == types.Of(types.Varchar)
	if wasBare || wasText {
		stored.Type = wanted.Type
	}
	// ColumnsOf made only whole numbers Exact.
	stored.Exact = stored.Exact || wanted.Exact
	return stored
}

// typeName returns a column's type. A time of version 1 has the name that it had then,
// when a precision of 9 went without saying.
func typeName(c types.Column) format.Type {
	switch t := c.Type; {
	case !c.FromVersion1 || !t.Kind.HasClock():
		return format.Type(t.String())
	case t.Precision == types.MaxTimePrecision:
		return format.Type(t.Kind.String())
	default:
		return format.Type(fmt.Sprintf("%s(%d)", t.Kind, t.Precision))
	}
}

// makeExact gives effect to Exact where a declaration has it and a column of version 1 does not.
func (t *Table) makeExact(ctx context.Context, wanted []types.Column) error {
	exact := map[string]bool{}
	for _, c := range wanted {
		exact[types.Fold(c.Name)] = c.Exact
	}
	lacksExact := func(c types.Column) bool { return c.FromVersion1 && !c.Exact && exact[types.Fold(c.Name)] }
	if !slices.ContainsFunc(t.stored.Definition.Columns, lacksExact) {
		return nil
	}
	return t.alter(ctx, func(d *catalog.TableDefinition, _ bool) error {
		for i, c := range d.Columns {
			if lacksExact(c) {
				d.Columns[i].Exact = true
			}
		}
		return nil
	})
}
