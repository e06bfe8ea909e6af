package change

import (
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
)

// BackfillDefaults rewrites those of the files that are older than a column with a default,
// whose value only our own scans would supply. It reports whether there were any.
func BackfillDefaults(ctx context.Context, l *lake.Lake, state *catalog.TableState, files []catalog.AddedFile) (found bool, err error) {
	for _, f := range files {
		lacksDefault := func(c types.Column) bool { return c.Initial != "" && f.Extent().Stats(c.ID) == nil }
		if !slices.ContainsFunc(state.Definition.Columns, lacksDefault) {
			continue
		}
		found = true
		if err := merge(ctx, l, state, []datafile.File{f.File}); err != nil && !errors.Is(err, catalog.ErrFilesChanged) {
			return true, err
		}
	}
	return found, nil
}
