package change

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/scan"
)

// Condition binds the condition of a delete to a table. It is called again if the table's definition changes.
type Condition func(table catalog.Table) (*scan.Filter, error)

// Delete removes the rows that match in one commit, and counts them.
func Delete(ctx context.Context, l *lake.Lake, table catalog.Table, c Condition) (rows int64, err error) {
	return deletePlanned(ctx, l, table, func(_ context.Context, current catalog.Table) (*Deletion, error) {
		filter, err := c(current)
		if err != nil {
			return nil, err
		}
		deletion := NewDeletion(l, current, filter)
		deletion.remembersKeys = true
		return deletion, nil
	})
}

// planner returns the deletion for a version of a table, or nil if there is nothing to delete.
type planner func(ctx context.Context, current catalog.Table) (*Deletion, error)

func deletePlanned(ctx context.Context, l *lake.Lake, table catalog.Table, plan planner) (rows int64, err error) {
	ctx, end, err := l.Begin(ctx)
	if err != nil {
		return 0, err
	}
	defer end(&err)
	err = catalog.RetryOnConflict(func() (err error) {
		rows, err = deleteOnce(ctx, l, table, plan)
		return err
	})
	l.Reclaim(ctx)
	return rows, err
}

func deleteOnce(ctx context.Context, l *lake.Lake, table catalog.Table, plan planner) (int64, error) {
	state, err := l.Catalog.State(ctx, table)
	if err != nil {
		return 0, err
	}
	deletion, err := plan(ctx, state.Table)
	if err != nil || deletion == nil {
		return 0, err
	}
	writer, err := l.Writer(ctx, table)
	if err != nil {
		return 0, err
	}
	commit := &catalog.Commit{}
	return deletion.Commit(ctx, writer, commit, func(seen *catalog.TableState) error {
		if len(commit.Deletions) == 0 {
			return nil
		}
		commit.ID = catalog.NewID()
		commit.Table = seen.Table
		commit.Time = l.Now()
		commit.Expect.Seen = seen
		if seen.Definition.Upsert != nil {
			// An upsert leaves the old row's file live, so only its new file shows that a row has changed.
			commit.Expect.FilesAsOf = &seen.LedgerPosition
			commit.Expect.LiveRows = true // so that only one of two deletions counts a row
		}
		return writer.Apply(ctx, commit)
	})
}

// Deletion removes the rows that match a filter from one version of a table.
type Deletion struct {
	lake     *lake.Lake
	table    catalog.Table
	filter   *scan.Filter
	only     FileTest             // nil to examine every file that may have a matching row
	examined map[string]remainder // by the path of a data file
	// remembersKeys keeps late rows from reviving the keys of a keyed table.
	remembersKeys bool
}

// FileTest reports whether a data file is worth reading.
type FileTest func(ctx context.Context, f datafile.File) (bool, error)

// remainder is what a deletion makes of one data file.
type remainder struct {
	deleted *roaring.Bitmap // nil if no row is
	// kept has the other rows. It is empty if there are none, and in a keyed table, where the file stays.
	kept       []datafile.File
	tombstones []datafile.File
}

// NewDeletion takes a filter that is bound to that version of the table.
func NewDeletion(l *lake.Lake, table catalog.Table, filter *scan.Filter) *Deletion {
	return &Deletion{lake: l, table: table, filter: filter, examined: map[string]remainder{}}
}

// ExamineOnly leaves the files that fail the test as they are, unless their bounds show every row to match.
func (d *Deletion) ExamineOnly(test FileTest) { d.only = test }

// Applier applies a commit that has the deletion, as of a state of the table.
type Applier func(seen *catalog.TableState) error

// Commit finds the matching rows, writes what is left of an ordinary table's files, puts those in the
// commit, and calls apply. After catalog.ErrFilesChanged it examines only the files that are
// new, and tries again. If it fails, and the outcome is known, it leaves no file behind.
func (d *Deletion) Commit(ctx context.Context, writer *lake.Writer, commit *catalog.Commit, apply Applier) (rows int64, err error) {
	err = catalog.RetryOn(catalog.ErrFilesChanged, func() (err error) {
		rows, err = d.tryCommit(ctx, writer, commit, apply)
		return err
	})
	if err == nil {
		return rows, nil
	}
	if errors.Is(err, catalog.ErrUnknown) {
		return 0, err
	}
	if cleanUp := d.forgetAllBut(ctx, nil); cleanUp != nil {
		return 0, errors.Join(err, cleanUp)
	}
	return 0, err
}

func (d *Deletion) tryCommit(ctx context.Context, writer *lake.Writer, commit *catalog.Commit, apply Applier) (rows int64, err error) {
	seen, err := d.catchUp(ctx, writer)
	if err != nil {
		return 0, err
	}
	commit.Deletions = nil
	commit.Replaces = nil
	commit.Tombstones = nil
	for _, path := range slices.Sorted(maps.Keys(d.examined)) {
		r := d.examined[path]
		if r.deleted == nil {
			continue
		}
		rows += int64(r.deleted.GetCardinality())
		commit.Deletions = append(commit.Deletions, catalog.Deletion{Path: path, Positions: r.deleted})
		commit.Tombstones = append(commit.Tombstones, r.tombstones...)
		if len(r.kept) > 0 {
			commit.Replaces = append(commit.Replaces, catalog.Replacement{Old: []string{path}, New: r.kept})
		}
	}
	return rows, apply(seen)
}

// catchUp makes the files that are examined those that may match in the table as it is now.
func (d *Deletion) catchUp(ctx context.Context, writer *lake.Writer) (*catalog.TableState, error) {
	current, err := scan.Take(ctx, d.lake, d.table, d.filter)
	if err != nil {
		return nil, err
	}
	live := make(map[string]bool, len(current.Files))
	for i, f := range current.Files {
		live[f.Path] = true
		if r, done := d.examined[f.Path]; done && !r.isOvertakenIn(f) {
			continue
		}
		if err := d.forget(ctx, f.Path); err != nil {
			return nil, err
		}
		writer.Touch(ctx)
		r, err := d.examine(ctx, writer, f, current.MatchesAll[i])
		if err != nil {
			return nil, err
		}
		d.examined[f.Path] = r
	}
	return &current.State, d.forgetAllBut(ctx, live)
}

// isOvertakenIn reports whether another commit has replaced or deleted some of the same rows of a keyed table's file.
func (r remainder) isOvertakenIn(f datafile.File) bool {
	return r.deleted != nil && f.Deleted != nil && r.deleted.Intersects(f.Deleted)
}

func (d *Deletion) forgetAllBut(ctx context.Context, live map[string]bool) (err error) {
	for path := range d.examined {
		if !live[path] {
			err = errors.Join(err, d.forget(ctx, path))
		}
	}
	return err
}

func (d *Deletion) forget(ctx context.Context, path string) error {
	r := d.examined[path]
	delete(d.examined, path)
	return d.lake.DeleteUncommitted(ctx, slices.Concat(r.kept, r.tombstones))
}

func (d *Deletion) examine(ctx context.Context, writer *lake.Writer, f datafile.File, matchesAll bool) (r remainder, err error) {
	deleted := f.Live()
	if !matchesAll {
		deleted, err = d.findMatches(ctx, f)
	}
	if err != nil || deleted.IsEmpty() {
		return remainder{}, err
	}
	r.deleted = deleted
	byKey, err := keyed.Of(d.lake, d.table)
	switch {
	case err != nil:
	case byKey != nil && d.remembersKeys:
		r.tombstones, err = byKey.WriteTombstones(ctx, writer, f.Only(deleted))
	case byKey == nil && int64(deleted.GetCardinality()) < f.Rows:
		f.Deleted = deleted
		r.kept, err = rewrite(ctx, d.lake, writer, d.table, []datafile.File{f})
	}
	return r, err
}

func (d *Deletion) findMatches(ctx context.Context, f datafile.File) (*roaring.Bitmap, error) {
	if d.only != nil {
		if isWorthReading, err := d.only(ctx, f); err != nil || !isWorthReading {
			return roaring.New(), err
		}
	}
	share, err := d.lake.Budget.Reserve(ctx, int(min(f.Size*usualExpansion, datafile.RowGroupBytes)))
	if err != nil {
		return nil, err
	}
	defer share.Close()
	return scan.Positions(ctx, d.lake, f, d.filter)
}
