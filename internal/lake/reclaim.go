package lake

import (
	"context"
	"errors"
	"time"

	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/stage"
)

// GraceStart returns the time since which removed files, and silent writers, are spared.
func (l *Lake) GraceStart(ctx context.Context) (time.Time, error) {
	settings, err := l.Catalog.Settings(ctx)
	if err != nil {
		return time.Time{}, err
	}
	return l.Now().Add(-settings.GracePeriod), nil
}

// Reclaim deletes the data files that left their tables a grace period ago. It
// only logs a failure, since the next call tries again.
func (l *Lake) Reclaim(ctx context.Context) {
	if l.ReadOnly {
		return
	}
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
	if err := l.Catalog.ExpireConsumers(ctx, l.Now()); err != nil {
		return err
	}
	for {
		paths, err := l.Catalog.RemovedFiles(ctx, graceStart)
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			return nil
		}
		if err := l.DeleteNow(ctx, paths); err != nil {
			return err
		}
	}
}

// DeleteNow deletes data files that have been removed and are not pinned, and then their entries.
// A consumer that holds one of them becomes stale.
func (l *Lake) DeleteNow(ctx context.Context, paths []string) error {
	if err := l.Catalog.ReleaseFiles(ctx, paths); err != nil {
		return err
	}
	if err := l.deleteDataFiles(ctx, paths); err != nil {
		return err
	}
	return l.Catalog.ForgetFiles(ctx, paths)
}

// deleteDataFiles tries every path, and returns the first failure. A missing file is none.
func (l *Lake) deleteDataFiles(ctx context.Context, paths []string) error {
	results := make([]error, len(paths))
	ahead.Each(l.Data, ahead.Deleters, len(paths), func(i int) {
		results[i] = l.DeleteDataFile(ctx, paths[i])
	})
	for _, err := range results {
		if err != nil && !errors.Is(err, stage.ErrNotFound) {
			return err
		}
	}
	return nil
}

// DeleteDataFile deletes a data file with any index that it has. It is an error if the data file is missing.
func (l *Lake) DeleteDataFile(ctx context.Context, path string) error {
	if index, hasIndex := datafile.IndexOf(path); hasIndex {
		if err := l.Data.Delete(ctx, index, ""); err != nil && !errors.Is(err, stage.ErrNotFound) {
			return err
		}
	}
	return l.Data.Delete(ctx, path, "")
}

// DeleteUncommitted deletes files that no commit has, even if the context has ended.
func (l *Lake) DeleteUncommitted(ctx context.Context, files []datafile.File) (err error) {
	for _, f := range files {
		err = errors.Join(err, l.DeleteDataFile(context.WithoutCancel(ctx), f.Path))
	}
	return err
}
