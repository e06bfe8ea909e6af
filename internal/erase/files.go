package erase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/localfile"
	"github.com/penstock/penstock/stage"
)

func (e *erasure) isOfTable(path string) bool {
	return e.Table != nil && lake.TableOf(path) == e.Table.ID
}

// holdsText is false for a file that is gone.
func (e *erasure) holdsText(ctx context.Context, path string) (bool, error) {
	if e.Text == "" {
		return false, nil
	}
	found, err := datafile.Search(ctx, e.lake.Data, path, e.text.isIn)
	if errors.Is(err, stage.ErrNotFound) {
		return false, nil
	}
	return found, err
}

// isDoomed says whether a removed file must go now. Any file of the erasure's table may hold a
// deleted row. A file that is damaged or gone may have held anything, and the catalog still has its bounds.
func (e *erasure) isDoomed(ctx context.Context, path string) (bool, error) {
	if e.isOfTable(path) || e.Text == "" {
		return e.isOfTable(path), nil
	}
	found, err := datafile.Search(ctx, e.lake.Data, path, e.text.isIn)
	if errors.Is(err, datafile.ErrDamaged) || errors.Is(err, stage.ErrNotFound) {
		return true, nil
	}
	return found, err
}

// deleteReplacedFiles does not wait for the grace period, nor for Iceberg's snapshots to expire.
func (e *erasure) deleteReplacedFiles(ctx context.Context) error {
	removed, err := e.lake.Catalog.AllRemovedFiles(ctx)
	if err != nil {
		return err
	}
	doomed := map[string]bool{}
	pinnedUntil := map[string]int64{} // by table id
	for _, f := range removed {
		isDoomed, err := e.isDoomed(ctx, f.Path)
		if err != nil {
			return err
		}
		doomed[f.Path] = isDoomed
		if isDoomed && f.IsPinned {
			pinnedUntil[f.LedgerID] = max(pinnedUntil[f.LedgerID], f.RemovedSeq)
		}
	}
	unpinErr := e.expireSnapshots(ctx, pinnedUntil)
	stillPinned, err := e.deleteUnpinned(ctx, doomed)
	if err == nil && unpinErr == nil && stillPinned > 0 {
		return fmt.Errorf("%d files are still in Iceberg's snapshots", stillPinned)
	}
	return errors.Join(unpinErr, err)
}

// expireSnapshots also visits the erasure's table if none of its files is pinned,
// since a crash may have come between the expiry and the deletion of old manifests.
func (e *erasure) expireSnapshots(ctx context.Context, pinnedUntil map[string]int64) (err error) {
	publisher := e.lake.Publisher
	if publisher == nil {
		if len(pinnedUntil) > 0 {
			return fmt.Errorf("some are in Iceberg's snapshots, and %w", lake.ErrNoPublisher)
		}
		return nil
	}
	published, err := e.lake.Catalog.OpenPublications(ctx)
	if err != nil {
		return err
	}
	if e.Table != nil && slices.Contains(published, e.Table.ID) {
		pinnedUntil[e.Table.ID] = max(pinnedUntil[e.Table.ID], 1)
	}
	for _, id := range slices.Sorted(maps.Keys(pinnedUntil)) {
		err = errors.Join(err, publisher.Forget(ctx, e.lake, id, pinnedUntil[id]))
	}
	return err
}

func (e *erasure) deleteUnpinned(ctx context.Context, doomed map[string]bool) (stillPinned int, err error) {
	removed, err := e.lake.Catalog.AllRemovedFiles(ctx)
	if err != nil {
		return 0, err
	}
	var paths []string
	for _, f := range removed {
		switch {
		case !doomed[f.Path]:
		case f.IsPinned:
			stillPinned++
		default:
			paths = append(paths, f.Path)
		}
	}
	const filesPerTransaction = 1000
	for some := range slices.Chunk(paths, filesPerTransaction) {
		if err := e.lake.DeleteNow(ctx, some); err != nil {
			return 0, err
		}
		e.report.Files += int64(len(some))
	}
	return stillPinned, nil
}

// deleteOrphans deletes the files that hold the text, and that no commit has. It revokes
// their writers first, as a sweep does. A writer that is alive then does its work again.
func (e *erasure) deleteOrphans(ctx context.Context) error {
	notIcebergs := func(path string) bool { return !strings.Contains(path, "/metadata/") }
	return e.lake.EachUnreferenced(ctx, notIcebergs, func(path string) error {
		if e.lake.WriterOf(path) == "" {
			e.unreached("the file %q, which this lake did not write", e.locate(path))
			return nil
		}
		found, err := e.holdsText(ctx, path)
		if errors.Is(err, datafile.ErrDamaged) {
			return e.deleteOrphan(ctx, path)
		}
		mayHoldRows := e.Text == "" && e.isOfTable(path)
		if err != nil || !found && !mayHoldRows {
			return err
		}
		return e.deleteOrphan(ctx, path)
	})
}

func (e *erasure) deleteOrphan(ctx context.Context, path string) error {
	isKnown, err := e.lake.Catalog.RevokeWriter(ctx, e.lake.WriterOf(path))
	if err != nil {
		return err
	}
	if !isKnown {
		e.unreached("the file %q, whose writer the catalog does not know", e.locate(path))
		return nil
	}
	committed, err := e.lake.Catalog.Referenced(ctx, []string{datafile.OwnerOf(path)})
	if err != nil {
		return err
	}
	if len(committed) > 0 {
		e.unreached("the file %q, which was committed during the erasure; erase again", e.locate(path))
		return nil
	}
	if err := e.lake.Data.Delete(ctx, path, ""); err != nil && !errors.Is(err, stage.ErrNotFound) {
		return err
	}
	e.report.Files++
	return nil
}

func (e *erasure) locate(path string) string { return cmp.Or(e.lake.Locate(path), path) }

// An unfinished file has no footer, and cannot be searched. Its writer closes it just before it
// gives the file its name, so a file that is closed at the start and still there at the end is abandoned.

func (e *erasure) findAbandoned(ctx context.Context) error {
	e.abandoned = map[string]bool{}
	return e.lake.EachUnfinished(ctx, func(path string, _ fs.FileInfo) (err error) {
		e.abandoned[path], err = localfile.IsKnownClosed(path)
		return err
	})
}

func (e *erasure) deleteAbandoned(ctx context.Context) error {
	return e.lake.EachUnfinished(ctx, func(path string, _ fs.FileInfo) error {
		if !e.abandoned[path] {
			e.unreached("the file %q, which a load may still be writing", path)
			return nil
		}
		if err := os.Remove(path); err != nil {
			return err
		}
		e.report.Files++
		return nil
	})
}
