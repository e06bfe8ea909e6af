package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/durable"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/stage"
)

// revokedFor is how long a revoked writer's files are looked for, since a
// frozen one may still wake and write some.
const revokedFor = 7 * 24 * time.Hour

// Sweep deletes the data files that no table has, and none can come to have.
func Sweep(ctx context.Context, l *lake.Lake) (err error) {
	ctx, end, err := l.Begin(ctx)
	if err == nil {
		defer end(&err)
		err = errors.Join(
			l.EndIdleSessions(ctx), l.EmptyDroppedStages(ctx), l.DeleteRemoved(ctx),
			sweepOrphans(ctx, l), sweepUnfinished(ctx, l), sweepFolders(ctx, l),
		)
	}
	if err != nil {
		return fmt.Errorf("sweep: %w", err)
	}
	return nil
}

// sweepOrphans revokes first. Whatever of a revoked writer's is not in the
// catalog after that never will be.
func sweepOrphans(ctx context.Context, l *lake.Lake) error {
	silentSince, err := l.GraceStart(ctx)
	if err != nil {
		return err
	}
	writers, err := l.Catalog.RevokeWriters(ctx, silentSince)
	if err != nil || len(writers) == 0 {
		return err
	}
	slices.Sort(writers)
	ofRevoked := func(path string) bool {
		_, revoked := slices.BinarySearch(writers, l.WriterOf(path))
		return revoked
	}
	err = l.EachUnreferenced(ctx, ofRevoked, func(path string) error {
		if err := l.Data.Delete(ctx, path, ""); err != nil && !errors.Is(err, stage.ErrNotFound) {
			return err
		}
		l.Logger.InfoContext(ctx, "deleted a data file that was never committed", "path", path)
		return nil
	})
	if err != nil {
		return err
	}
	return l.Catalog.ForgetWriters(ctx, silentSince.Add(-revokedFor))
}

// sweepUnfinished goes by age. Should a writer still own such a file, its commit
// of that file fails, so nothing rests on the clock. The system's clock stamped
// the files, so it judges their age: Options.Now may be far from it.
func sweepUnfinished(ctx context.Context, l *lake.Lake) error {
	settings, err := l.Catalog.Settings(ctx)
	if err != nil {
		return err
	}
	graceStart := time.Now().Add(-settings.GracePeriod)
	return l.EachUnfinished(ctx, func(path string, info fs.FileInfo) error {
		if durable.LastUse(info).After(graceStart) {
			return nil
		}
		return os.Remove(path)
	})
}
