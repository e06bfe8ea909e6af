package change

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
)

// EraseDroppedColumns rewrites each live file that holds a dropped column,
// whatever its size. No later commit can add such a file, since a commit is
// refused if a column was dropped after its plan was made.
func EraseDroppedColumns(ctx context.Context, l *lake.Lake, table catalog.Table) error {
	return catalog.RetryOnConflict(func() error {
		state, files, err := l.Catalog.FilesWithDroppedColumns(ctx, table)
		if err != nil {
			return err
		}
		return rewriteEach(ctx, l, &state, files)
	})
}

// rewriteEach stops at a conflict. It goes on after another failure, so that one
// damaged file does not keep the column in the others, and returns the first.
func rewriteEach(ctx context.Context, l *lake.Lake, state *catalog.TableState, files []datafile.File) (first error) {
	for _, f := range files {
		err := merge(ctx, l, state, []datafile.File{f})
		switch {
		case err == nil:
		case errors.Is(err, catalog.ErrConflict), errors.Is(err, catalog.ErrNotFound), ctx.Err() != nil:
			return err
		case first == nil:
			first = fmt.Errorf("rewrite %s with the table's present columns: %w", f.Path, err)
		}
	}
	return first
}
