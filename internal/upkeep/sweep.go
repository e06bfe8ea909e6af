package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/stage"
)

// revokedFor is how long a revoked writer's files are looked for, since a
// frozen one may still wake and write some.
const revokedFor = 7 * 24 * time.Hour

// Sweep deletes the data files that no table has, and none can come to have.
func Sweep(ctx context.Context, l *lake.Lake) error {
	ctx, end, err := l.Begin(ctx)
	if err == nil {
		defer end()
		err = errors.Join(l.DeleteRemoved(ctx), sweepOrphans(ctx, l), sweepUnfinished(ctx, l))
	}
	if err != nil {
		return fmt.Errorf("sweep: %w", err)
	}
	return nil
}

// sweepOrphans revokes first. Whatever of a revoked writer's is not in the
// catalog after that never will be.
func sweepOrphans(ctx context.Context, l *lake.Lake) error {
	silentSince := l.Now().Add(-l.GracePeriod)
	writers, err := l.Catalog.RevokeWriters(ctx, silentSince)
	if err != nil || len(writers) == 0 {
		return err
	}
	slices.Sort(writers)
	for token, more := "", true; more; more = token != "" {
		var page []stage.File
		if page, token, err = l.Data.List(ctx, "", token); errors.Is(err, stage.ErrNotFound) {
			break
		} else if err != nil {
			return err
		}
		var suspects []string
		for _, file := range page {
			if _, revoked := slices.BinarySearch(writers, l.WriterOf(file.Path)); revoked {
				suspects = append(suspects, file.Path)
			}
		}
		if err := deleteUnreferenced(ctx, l, suspects); err != nil {
			return err
		}
	}
	return l.Catalog.ForgetWriters(ctx, silentSince.Add(-revokedFor))
}

func deleteUnreferenced(ctx context.Context, l *lake.Lake, paths []string) error {
	referenced, err := l.Catalog.Referenced(ctx, paths)
	if err != nil {
		return err
	}
	slices.Sort(referenced)
	for _, path := range paths {
		if _, found := slices.BinarySearch(referenced, path); found {
			continue
		}
		if err := l.Data.Delete(ctx, path, ""); err != nil && !errors.Is(err, stage.ErrNotFound) {
			return err
		}
		l.Logger.InfoContext(ctx, "deleted a data file that was never committed", "path", path)
	}
	return nil
}

// sweepUnfinished deletes the temporary files that a crash left in the lake's
// folder, which no listing shows. Should a writer still own one, its commit of
// that file fails, so nothing rests on the clock.
func sweepUnfinished(ctx context.Context, l *lake.Lake) (err error) {
	if l.Dir() == "" {
		return nil
	}
	visit := func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil && strings.HasPrefix(entry.Name(), wiring.TemporaryPrefix) {
			if info, err = entry.Info(); err == nil && l.Now().Sub(info.ModTime()) >= l.GracePeriod {
				err = os.Remove(path)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return context.Cause(ctx)
	}
	for _, folder := range []string{"data", "stages"} {
		err = errors.Join(err, filepath.WalkDir(filepath.Join(l.Dir(), folder), visit))
	}
	return err
}
