package lake

import (
	"cmp"
	"context"
	"errors"

	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// Prune drops a ledger's expired records. Like Reclaim, it only logs a failure.
func (l *Lake) Prune(ctx context.Context, ledger catalog.Ledger, rules func(context.Context) (Rules, error)) {
	r, err := rules(ctx)
	if err == nil && !r.Expiry.IsZero() {
		err = l.Catalog.Prune(ctx, ledger, r.Expiry, l.Now())
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, catalog.ErrNotFound) {
		l.Logger.WarnContext(ctx, "expired load records were not pruned", "of", ledger.Name.String(), "error", err)
	}
}

// Reclaim deletes the data files that left their tables a grace period ago. It
// only logs a failure, since the next call tries again.
func (l *Lake) Reclaim(ctx context.Context) {
	if err := l.DeleteRemoved(ctx); err != nil && ctx.Err() == nil {
		l.Logger.WarnContext(ctx, "removed data files were not deleted", "error", err)
	}
}

// DeleteRemoved is Reclaim for a caller that wants the error.
func (l *Lake) DeleteRemoved(ctx context.Context) error {
	graceStart, err := l.GraceStart(ctx)
	if err != nil {
		return err
	}
	for {
		paths, err := l.Catalog.RemovedFiles(ctx, graceStart)
		if err != nil || len(paths) == 0 {
			return err
		}
		faults := make([]error, len(paths))
		ahead.Each(l.Data, ahead.Deleters, len(paths), func(i int) {
			if err := l.Data.Delete(ctx, paths[i], ""); !errors.Is(err, stage.ErrNotFound) {
				faults[i] = err
			}
		})
		if err := cmp.Or(faults...); err != nil {
			return err
		}
		if err := l.Catalog.ForgetFiles(ctx, paths); err != nil {
			return err
		}
	}
}
