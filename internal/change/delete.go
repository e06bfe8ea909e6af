package change

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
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
		return NewDeletion(l, current, filter), nil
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
	return deletion.Commit(ctx, writer, func(replaced []catalog.Replacement, seen *catalog.TableState) error {
		if len(replaced) == 0 {
			return nil
		}
		return writer.Apply(ctx, &catalog.Commit{
			ID: catalog.NewID(), Table: seen.Table, Time: l.Now(), Expect: catalog.Expectations{Seen: seen}, Replaces: replaced,
		})
	})
}

// Deletion removes the rows that match a filter from one version of a table.
type Deletion struct {
	lake     *lake.Lake
	table    catalog.Table
	filter   *scan.Filter
	only     FileTest             // nil to examine every file that may have a matching row
	examined map[string]remainder // by the path of a data file
}

// FileTest reports whether a data file is worth reading.
type FileTest func(ctx context.Context, f datafile.File) (bool, error)

// remainder is what a deletion makes of one data file.
type remainder struct {
	deleted int64
	kept    []datafile.File // none if no row is deleted, or all are
}

// NewDeletion takes a filter that is bound to that version of the table.
func NewDeletion(l *lake.Lake, table catalog.Table, filter *scan.Filter) *Deletion {
	return &Deletion{lake: l, table: table, filter: filter, examined: map[string]remainder{}}
}

// ExamineOnly leaves the files that fail the test as they are, unless their bounds show every row to match.
func (d *Deletion) ExamineOnly(test FileTest) { d.only = test }

// Applier commits the files that take the place of others, as of a state of the table.
type Applier func(replaced []catalog.Replacement, seen *catalog.TableState) error

// Commit writes what is left of each file that has a matching row, and has apply
// commit those. After catalog.ErrFilesChanged it examines only the files that are
// new, and tries again. If it fails, and the outcome is known, it leaves no file behind.
func (d *Deletion) Commit(ctx context.Context, writer *lake.Writer, apply Applier) (rows int64, err error) {
	err = catalog.RetryOn(catalog.ErrFilesChanged, func() (err error) {
		rows, err = d.tryCommit(ctx, writer, apply)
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

func (d *Deletion) tryCommit(ctx context.Context, writer *lake.Writer, apply Applier) (rows int64, err error) {
	seen, err := d.catchUp(ctx, writer)
	if err != nil {
		return 0, err
	}
	var replaced []catalog.Replacement
	for _, path := range slices.Sorted(maps.Keys(d.examined)) {
		if r := d.examined[path]; r.deleted > 0 {
			replaced = append(replaced, catalog.Replacement{Old: []string{path}, New: r.kept})
			rows += r.deleted
		}
	}
	return rows, apply(replaced, seen)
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
		if _, done := d.examined[f.Path]; done {
			continue
		}
		if current.MatchesAll[i] {
			d.examined[f.Path] = remainder{deleted: f.Rows}
			continue
		}
		writer.Touch(ctx)
		r, err := d.examine(ctx, writer, f)
		if err != nil {
			return nil, err
		}
		d.examined[f.Path] = r
	}
	return &current.State, d.forgetAllBut(ctx, live)
}

func (d *Deletion) forgetAllBut(ctx context.Context, live map[string]bool) (err error) {
	for path, r := range d.examined {
		if !live[path] {
			err = errors.Join(err, deleteFiles(ctx, d.lake, r.kept))
			delete(d.examined, path)
		}
	}
	return err
}

func (d *Deletion) examine(ctx context.Context, writer *lake.Writer, f datafile.File) (remainder, error) {
	if d.only != nil {
		if isWorthReading, err := d.only(ctx, f); err != nil || !isWorthReading {
			return remainder{}, err
		}
	}
	matched, err := d.count(ctx, f)
	if err != nil || matched == 0 || matched == f.Rows {
		return remainder{deleted: matched}, err
	}
	old := []datafile.File{f}
	others := scan.Others(d.lake, old, d.table.Definition.Columns, d.filter)
	kept, err := rewrite(ctx, d.lake, writer, d.table, old, others)
	return remainder{deleted: f.Rows - countRows(kept), kept: kept}, err
}

// count reads only the columns of the condition.
func (d *Deletion) count(ctx context.Context, f datafile.File) (matched int64, err error) {
	share, err := d.lake.Budget.Reserve(ctx, int(min(f.Size*usualExpansion, datafile.RowGroupBytes)))
	if err != nil {
		return 0, err
	}
	defer share.Close()
	for batch, err := range scan.Matching(d.lake, []datafile.File{f}, nil, d.filter).Batches(ctx) {
		if err != nil {
			return 0, err
		}
		matched += int64(batch.Rows)
	}
	return matched, nil
}
