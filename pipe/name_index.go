package pipe

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/types"
)

// nameIndex remembers which file names each data file has rows of. Bounds rule a new name
// out of most data files only if names rise with time. Data files are immutable, so with
// the index a process reads the names of the others once, and not for each batch.
//
// It keeps hashes. Two names with one hash could spoil a count, but never delete a row.
type nameIndex struct {
	lake *lake.Lake
	seed maphash.Seed

	mu      sync.Mutex
	files   map[indexKey][]nameCount // each in the order of its hashes
	tables  map[string]catalog.Table // of the files, by id
	pruneAt int                      // the number of files at which those that are gone are forgotten
}

type indexKey struct {
	path     string
	columnID int
}

type nameCount struct {
	hash uint64
	rows int64
}

// fewestToPrune keeps a small index from being pruned at each new data file.
const fewestToPrune = 64

func newNameIndex(l *lake.Lake) *nameIndex {
	return &nameIndex{
		lake: l, seed: maphash.MakeSeed(),
		files: map[indexKey][]nameCount{}, tables: map[string]catalog.Table{}, pruneAt: fewestToPrune,
	}
}

// count returns how many rows a data file has of each name, and leaves out the names with none.
func (x *nameIndex) count(ctx context.Context, table catalog.Table, f datafile.File, c types.Column, names []string) (map[string]int64, error) {
	counts, err := x.countsOf(ctx, table, f, c)
	if err != nil {
		return nil, err
	}
	rows := map[string]int64{}
	for _, name := range names {
		i, found := slices.BinarySearchFunc(counts, maphash.String(x.seed, name), compareHash)
		if found {
			rows[name] = counts[i].rows
		}
	}
	return rows, nil
}

func compareHash(c nameCount, hash uint64) int { return cmp.Compare(c.hash, hash) }

func (x *nameIndex) countsOf(ctx context.Context, table catalog.Table, f datafile.File, c types.Column) ([]nameCount, error) {
	key := indexKey{path: f.Path, columnID: c.ID}
	x.mu.Lock()
	counts, isKnown := x.files[key]
	x.mu.Unlock()
	if isKnown {
		return counts, nil
	}
	counts, err := x.read(ctx, f, c)
	if err != nil {
		return nil, err
	}

	x.mu.Lock()
	defer x.mu.Unlock()
	x.files[key] = counts
	x.tables[table.ID] = table
	if len(x.files) < x.pruneAt {
		return counts, nil
	}
	return counts, x.prune(ctx)
}

func (x *nameIndex) read(ctx context.Context, f datafile.File, c types.Column) ([]nameCount, error) {
	rows := map[uint64]int64{} // by hash
	for batch, err := range scan.Files(x.lake, []datafile.File{f}, []types.Column{c}).Batches(ctx) {
		if err != nil {
			return nil, err
		}
		names := &batch.Vectors[0]
		for i := range batch.Rows {
			if !names.IsNull(i) {
				rows[maphash.Bytes(x.seed, names.Text(i))]++
			}
		}
	}
	counts := make([]nameCount, 0, len(rows))
	for hash, n := range rows {
		counts = append(counts, nameCount{hash: hash, rows: n})
	}
	slices.SortFunc(counts, func(a, b nameCount) int { return compareHash(a, b.hash) })
	return counts, nil
}

// prune forgets the data files that have left their tables. The caller has the lock.
func (x *nameIndex) prune(ctx context.Context) error {
	isLive := map[string]bool{} // by path
	for id, table := range x.tables {
		current, err := scan.Current(ctx, x.lake, table)
		if errors.Is(err, catalog.ErrNotFound) {
			delete(x.tables, id)
			continue
		}
		if err != nil {
			return err
		}
		for _, f := range current.Files {
			isLive[f.Path] = true
		}
	}
	for key := range x.files {
		if !isLive[key.path] {
			delete(x.files, key)
		}
	}
	x.pruneAt = max(2*len(x.files), fewestToPrune)
	return nil
}
