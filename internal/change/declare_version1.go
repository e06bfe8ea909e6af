package change

import (
	"context"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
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

// makeExact gives effect to Exact where a declaration has it and a column of version 1 does not.
func makeExact(ctx context.Context, l *lake.Lake, table catalog.Table, wanted []types.Column) error {
	wantsExact := map[string]bool{}
	for _, c := range wanted {
		wantsExact[types.Fold(c.Name)] = c.Exact
	}
	lacksExact := func(c types.Column) bool {
		return c.FromVersion1 && !c.Exact && wantsExact[types.Fold(c.Name)]
	}
	if !slices.ContainsFunc(table.Definition.Columns, lacksExact) {
		return nil
	}
	return Alter(ctx, l, table, func(d *Draft) error {
		for i, c := range d.def.Columns {
			if lacksExact(c) {
				d.def.Columns[i].Exact = true
			}
		}
		return nil
	})
}
