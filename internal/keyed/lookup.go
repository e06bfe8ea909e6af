package keyed

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/keyindex"
)

var errKeyChanged = fmt.Errorf("%w: it changed a row that was read for an update", catalog.ErrConflict)

// Lookup is where some keys had their rows, as of one snapshot. A commit that
// was made from those rows holds for as long as no other writer changes one of the keys.
type Lookup struct {
	table    *Table
	keys     []keyindex.Entry // sorted and distinct; the Row of each is its index here
	rows     []place          // of the keys
	snapshot *catalog.TableFiles
	searched map[string]bool // the paths of the files that are known to have nothing new for the keys
}

// place is where a row is in the files of a snapshot.
type place struct {
	file     int32 // noFile if there is no row
	position uint32
}

const noFile = -1

// finding is a live row of a key, or a tombstone, whose file is noFile.
type finding struct {
	keyindex.Entry
	key  uint32
	file int32
}

// newLookup takes keys in any order, and keeps the slice.
func (t *Table) newLookup(ctx context.Context, keys []keyindex.Entry) (*Lookup, error) {
	keyindex.Sort(keys)
	keys = slices.CompactFunc(keys, func(a, b keyindex.Entry) bool { return a.Hash == b.Hash })
	l := &Lookup{table: t, keys: keys, rows: make([]place, len(keys)), searched: map[string]bool{}}
	for i := range keys {
		keys[i].Row = uint32(i)
		l.rows[i].file = noFile
	}
	var err error
	l.snapshot, err = l.current(ctx)
	return l, err
}

func (l *Lookup) indexOf(key keyindex.Hash) (index int, found bool) {
	return slices.BinarySearchFunc(l.keys, key, func(e keyindex.Entry, key keyindex.Hash) int { return e.Hash.Compare(key) })
}

func (l *Lookup) current(ctx context.Context) (*catalog.TableFiles, error) {
	t := l.table
	found, err := t.lake.Catalog.Snapshots(ctx, []catalog.FilesRequest{{Table: t.stored, WithTombstones: t.hasSequence()}})
	if err != nil {
		return nil, err
	}
	if found[0].Version != t.stored.Version {
		return nil, fmt.Errorf("%w: the table was changed", catalog.ErrConflict)
	}
	return &found[0], nil
}

// search looks for the keys in the files that it has not searched before. The newest
// come first, and no other file has a say about a key whose live row is found.
func (l *Lookup) search(ctx context.Context, in *catalog.TableFiles, found func(finding)) error {
	wanted := slices.Clone(l.keys)
	isLive := make([]bool, len(l.keys))
	for i, f := range slices.Backward(in.Files) {
		if !l.meets(f.Path) || len(wanted) == 0 {
			continue
		}
		var hits int
		err := l.table.FindLive(ctx, f, wanted, func(key *keyindex.Entry, live keyindex.Entry) {
			hits++
			isLive[key.Row] = true
			found(finding{live, key.Row, int32(i)})
		})
		if err != nil {
			return l.explain(ctx, in, err)
		}
		if hits > 0 {
			wanted = slices.DeleteFunc(wanted, func(key keyindex.Entry) bool { return isLive[key.Row] })
		}
	}
	oldest := l.table.oldestRemembered()
	noteTombstone := func(key *keyindex.Entry, tombstone keyindex.Entry) {
		if minuteOfTombstone(tombstone) >= oldest {
			found(finding{tombstone, key.Row, noFile})
		}
	}
	for _, f := range in.Tombstones {
		if !l.meets(f.Path) || len(wanted) == 0 {
			continue
		}
		err := l.table.withFile(ctx, f.Path, func(index *keyindex.Index) error { return index.Find(wanted, noteTombstone) })
		if err != nil {
			return l.explain(ctx, in, err)
		}
	}
	return nil
}

// meets reports whether a file is new to the lookup, which it is only once.
func (l *Lookup) meets(path string) bool {
	isNew := !l.searched[path]
	l.searched[path] = true
	return isNew
}

// explain makes a conflict of a failure to read a snapshot that has lost a file
// since, because an erasure deletes replaced files at once.
func (l *Lookup) explain(ctx context.Context, read *catalog.TableFiles, failure error) error {
	current, err := l.current(ctx)
	if errors.Is(err, catalog.ErrConflict) {
		return err
	}
	if err != nil {
		return failure
	}
	isLive := livePaths(current)
	for path := range livePaths(read) {
		if !isLive[path] {
			return errKeyChanged
		}
	}
	return failure
}

// Commit calls apply with a commit that is refused unless the keys are as they were read. A
// change to other keys costs only a search of its files, and a change to one of these is catalog.ErrConflict.
func (l *Lookup) Commit(ctx context.Context, commit *catalog.Commit, apply func() error) error {
	for {
		current, err := l.check(ctx)
		if err != nil {
			return err
		}
		commit.Expect.Seen = &current.TableState
		commit.Expect.FilesAsOf = &current.LedgerPosition
		commit.Expect.SameRows = true
		err = apply()
		if !errors.Is(err, catalog.ErrFilesChanged) && !errors.Is(err, catalog.ErrRowsChanged) {
			return err
		}
	}
}

// check returns the table as it is now, if the keys are as they were read.
func (l *Lookup) check(ctx context.Context) (*catalog.TableFiles, error) {
	current, err := l.current(ctx)
	if err != nil {
		return nil, err
	}
	if !l.rowsAreLiveIn(current) {
		return nil, errKeyChanged
	}
	hasNews := false
	err = l.search(ctx, current, func(f finding) { hasNews = hasNews || l.rows[f.key].file == noFile })
	if err != nil {
		return nil, err
	}
	if hasNews {
		return nil, errKeyChanged
	}
	return current, nil
}

func (l *Lookup) rowsAreLiveIn(current *catalog.TableFiles) bool {
	indexes := make(map[string]int, len(current.Files))
	for i, f := range current.Files {
		indexes[f.Path] = i
	}
	for _, row := range l.rows {
		if row.file == noFile {
			continue
		}
		i, isLive := indexes[l.snapshot.Files[row.file].Path]
		if !isLive || current.Files[i].IsDeleted(row.position) {
			return false
		}
	}
	return true
}
