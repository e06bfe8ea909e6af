package lake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/stage"
)

// How a backup is consistent, although it locks nothing and writes nothing in the lake.
//
// A snapshot of the catalog decides what the copy holds. Three kinds of file go with it:
//
//   - Data files never change, so they are copied after the snapshot, which lists them. A
//     sweep may delete one first. The backup then takes a new snapshot, and keeps the
//     copies that it has, so each round is shorter than the last. A file that two
//     snapshots need and the lake lacks is lost, and fails the backup.
//   - The files of internal stages are copied before the snapshot, since a later load may
//     purge a file that the snapshot has yet to load. Those that arrive meanwhile are
//     added after it, since the snapshot's queues may name them.
//   - Iceberg's metadata is copied just before the snapshot. If no publication has been
//     revised in between, the metadata is as a crash at that moment would have left it.

// maxBackupRounds ends a backup that the lake's changes keep overtaking.
const maxBackupRounds = 100

// errOvertaken asks for another round.
var errOvertaken = errors.New("the lake changed faster than it could be copied; try again, or raise its GracePeriod")

type backup struct {
	lake     *Lake
	dir      string // where the copy is made
	progress func(copied, total int64)

	stages    *mirror
	metadata  map[string]*mirror // by table id
	revisions map[string]int64   // of the publications whose metadata has been copied

	mu            sync.Mutex
	round         int
	dataFiles     map[string]int  // those that have been copied, with the latest round that listed each
	missing       map[string]bool // the needed data files that a round did not find
	isOvertaken   bool
	copied, total int64 // bytes, in this round
}

// Backup is penstock.DB.Backup. progress may be nil.
func (l *Lake) Backup(ctx context.Context, dir string, progress func(copied, total int64)) (err error) {
	ctx, end, err := l.BeginRead(ctx)
	if err != nil {
		return err
	}
	defer end(&err)
	to, err := l.openDestination(dir)
	if err != nil {
		return err
	}
	b := &backup{
		lake:      l,
		dir:       to.draft,
		progress:  progress,
		stages:    newMirror(filepath.Join(l.Dir(), stagesFolder), filepath.Join(to.draft, stagesFolder)),
		metadata:  map[string]*mirror{},
		dataFiles: map[string]int{},
		missing:   map[string]bool{},
	}
	if err := b.run(ctx); err != nil {
		return errors.Join(err, to.discard())
	}
	if err := to.commit(); err != nil {
		return errors.Join(err, to.discard())
	}
	return nil
}

func (b *backup) run(ctx context.Context) error {
	if err := copyFile(ctx, filepath.Join(b.lake.Dir(), idFile), filepath.Join(b.dir, idFile)); err != nil {
		return err
	}
	// This pass is long, so that the one before the snapshot is short and keeps no file that was removed long before.
	if err := b.stages.update(ctx); err != nil {
		return err
	}
	for b.round = 1; ; b.round++ {
		err := b.copyOnce(ctx)
		if !errors.Is(err, errOvertaken) || b.round == maxBackupRounds {
			return err
		}
	}
}

func (b *backup) copyOnce(ctx context.Context) (err error) {
	if err := b.stages.update(ctx); err != nil {
		return err
	}
	if err := b.copyMetadata(ctx); err != nil {
		return err
	}
	path := filepath.Join(b.dir, catalogFile)
	if err := b.lake.Catalog.CopyTo(ctx, path); err != nil {
		return fmt.Errorf("copy the catalog: %w", err)
	}
	if err := b.stages.addNew(ctx); err != nil {
		return err
	}
	snapshot, err := catalog.ReadFile(ctx, path)
	if err != nil {
		return fmt.Errorf("open the catalog's copy: %w", err)
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	revisions, err := snapshot.PublicationRevisions(ctx)
	if err != nil {
		return err
	}
	b.isOvertaken = !maps.Equal(revisions, b.revisions)
	if err := b.copyDataFiles(ctx, snapshot); err != nil {
		return err
	}
	if b.isOvertaken {
		return errOvertaken
	}
	return b.dropUnlisted()
}

// copyMetadata goes on until no publication has been revised since its metadata was copied.
func (b *backup) copyMetadata(ctx context.Context) error {
	for range maxBackupRounds {
		revisions, err := b.lake.Catalog.PublicationRevisions(ctx)
		if err != nil {
			return err
		}
		if maps.Equal(revisions, b.revisions) {
			return nil
		}
		for id := range revisions {
			if b.metadata[id] == nil {
				folder := filepath.Join(dataFolder, id, "metadata")
				b.metadata[id] = newMirror(filepath.Join(b.lake.Dir(), folder), filepath.Join(b.dir, folder))
			}
		}
		for id, m := range b.metadata {
			if revisions[id] == b.revisions[id] {
				continue
			}
			if err := m.update(ctx); err != nil {
				return err
			}
		}
		b.revisions = revisions
	}
	return errOvertaken
}

func (b *backup) copyDataFiles(ctx context.Context, snapshot *catalog.Catalog) (err error) {
	const pageSize = 500
	b.copied = 0
	b.total, err = snapshot.StoredSize(ctx)
	if err != nil {
		return err
	}
	copies := stage.Local(filepath.Join(b.dir, dataFolder), nil)
	for after := ""; ; {
		page, err := snapshot.StoredFiles(ctx, after, pageSize)
		if err != nil || len(page) == 0 {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(copiesAtOnce)
		for _, f := range page {
			group.Go(func() error { return b.copyDataFile(ctx, copies, f) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		after = page[len(page)-1].Path
	}
}

func (b *backup) copyDataFile(ctx context.Context, copies stage.Backend, f catalog.StoredFile) error {
	if b.hasDataFile(f.Path) {
		b.noteCopied(f)
		return nil
	}
	if err := stage.CheckPath(f.Path); err != nil {
		return fmt.Errorf("%w: the catalog lists a data file at an %w", datafile.ErrDamaged, err)
	}
	from := b.lake.Locate(f.Path)
	err := copyFile(ctx, from, b.pathOfCopy(f.Path))
	if errors.Is(err, errNoSource) {
		return b.noteMissing(f)
	}
	if err != nil {
		return err
	}
	err = datafile.Check(ctx, copies, f.File)
	if _, differs := errors.AsType[*datafile.Mismatch](err); differs {
		return fmt.Errorf("%w: %s: %w", datafile.ErrDamaged, from, err)
	}
	if err != nil {
		return err
	}
	b.noteCopied(f)
	return nil
}

func (b *backup) pathOfCopy(dataPath string) string {
	return filepath.Join(b.dir, dataFolder, filepath.FromSlash(dataPath))
}

func (b *backup) hasDataFile(path string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.dataFiles[path] > 0
}

func (b *backup) noteCopied(f catalog.StoredFile) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dataFiles[f.Path] = b.round
	b.copied += f.Size
	b.report()
}

func (b *backup) noteMissing(f catalog.StoredFile) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f.IsNeeded && b.missing[f.Path] {
		return fmt.Errorf("%w: the catalog lists %s, which is missing", datafile.ErrDamaged, b.lake.Locate(f.Path))
	}
	if f.IsNeeded {
		b.missing[f.Path] = true
		b.isOvertaken = true
	}
	b.total -= f.Size
	b.report()
	return nil
}

// report needs the lock.
func (b *backup) report() {
	if b.progress != nil {
		b.progress(b.copied, b.total)
	}
}

// dropUnlisted deletes the copies that only earlier snapshots listed.
func (b *backup) dropUnlisted() error {
	for path, round := range b.dataFiles {
		if round == b.round {
			continue
		}
		if err := os.Remove(b.pathOfCopy(path)); err != nil {
			return err
		}
	}
	return nil
}
