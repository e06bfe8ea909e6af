package change

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
)

// Backfill rewrites those of the files that only our own scans read rightly: the files that are
// older than a column with a default, and the stale ones. It reports whether there were any.
func Backfill(ctx context.Context, l *lake.Lake, state *catalog.TableState, files []catalog.AddedFile) (found bool, err error) {
	var deleted map[string]*roaring.Bitmap
	for _, f := range files {
		lacksDefault := func(c types.Column) bool { return c.Initial != "" && !f.Extent().Has(c.ID) }
		if !slices.ContainsFunc(state.Definition.Columns, lacksDefault) && !isStale(f.File, state.Definition.Columns) {
			continue
		}
		if !found {
			if deleted, err = l.Catalog.DeletedAsOf(ctx, state.ID, state.Seq); err != nil {
				return false, err
			}
		}
		found = true
		f.Deleted = deleted[f.Path]
		if err := merge(ctx, l, state, []datafile.File{f.File}); err != nil && !errors.Is(err, catalog.ErrFilesChanged) {
			return true, err
		}
	}
	return found, nil
}
