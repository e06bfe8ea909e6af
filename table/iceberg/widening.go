package iceberg

import (
	"context"
	"slices"

	icetable "github.com/apache/iceberg-go/table"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/types"
)

// A widening that Iceberg has no promotion for gives a column a new field id. A reader takes
// a field that a file lacks for NULL, so all the files of a snapshot must have the column
// under the id of that snapshot's schema. A backlog with such a widening takes several versions:
//
//  1. The commits before the first file with the new id are published as usual, under the former id.
//  2. The crossing runs from that commit until no file has the former id. That is one commit
//     after most ALTERs, and several after a load has widened the column. No schema fits the states
//     in between, so the crossing is published as its net change: one snapshot replaces the files
//     of the published rows, and one appends the rows that were loaded meanwhile. No file holds
//     rows of both sorts, since nothing is merged while a file has a former id.
//     The crossing of a keyed table is a single snapshot, since its loads also delete published rows.
//  3. The later commits are published as usual, under the new id.

func hasUnpublishedID(columns []types.Column, base icetable.Metadata) bool {
	isPublished := fieldsOf(base)
	return slices.ContainsFunc(columns, func(c types.Column) bool { return len(c.Formers) > 0 && !isPublished(c.ID) })
}

// planWidening returns the first or the second of those steps. The first ends by the commit upTo.
func (j *job) planWidening(ctx context.Context, base icetable.Metadata, kinds map[int64]catalog.CommitKind, upTo int64) (plan, error) {
	if err := j.convertStaleFiles(ctx); err != nil {
		return plan{}, err
	}
	table := j.stored.Table
	published, err := j.lake.Catalog.FilesAsOf(ctx, table.ID, j.state.Seq)
	if err != nil {
		return plan{}, err
	}
	commits, err := j.lake.Catalog.FileChanges(ctx, table.ID, j.state.Seq, table.Seq)
	if err != nil {
		return plan{}, err
	}

	inUse := newFieldUse(table.Definition.Columns, published)
	p := plan{upTo: upTo}
	usual := 0 // commits
	for ; usual < len(commits) && commits[usual].Seq <= upTo; usual++ {
		c := commits[usual]
		if !inUse.addIfSame(slices.Concat(c.Loaded, c.Rewritten)) {
			p.upTo = c.Seq - 1
			break
		}
	}
	p.changes = groupChanges(commits[:usual], kinds)
	if usual == 0 && p.upTo < upTo {
		inUse = newFieldUse(table.Definition.Columns, published)
		p.changes, p.upTo = j.cross(inUse, commits, kinds)
	}
	p.columns = inUse.columnsFor(base, p.upTo == table.Seq)
	return p, nil
}

// convertStaleFiles makes sure that every crossing has an end. It returns errAgain if it had to rewrite a file.
func (j *job) convertStaleFiles(ctx context.Context) error {
	table := j.stored.Table
	live, err := j.lake.Catalog.FilesAsOf(ctx, table.ID, table.Seq)
	if err != nil {
		return err
	}
	rewritten, err := change.Backfill(ctx, j.lake, table, live)
	if rewritten {
		return again(err)
	}
	return err
}

// cross returns the net change of the commits up to the first after which the live files
// agree on every field id, and that commit. It brings inUse up to that commit.
func (j *job) cross(inUse fieldUse, commits []catalog.FileChange, kinds map[int64]catalog.CommitKind) (_ []difference, upTo int64) {
	old, loads := newDifference(icetable.OpReplace), newDifference(icetable.OpAppend)
	changeOf := func(f catalog.AddedFile) difference {
		if f.LoadSeq > j.state.Seq {
			return loads
		}
		return old
	}
	crossed := 0 // commits
	for _, c := range commits {
		for _, f := range c.Removed {
			changeOf(f).remove([]catalog.AddedFile{f})
			inUse.remove(f)
			if f.LoadSeq <= j.state.Seq && kinds[c.Seq] != catalog.Compaction {
				old.operation = icetable.OpOverwrite
			}
		}
		for _, f := range slices.Concat(c.Loaded, c.Rewritten) {
			changeOf(f).add([]catalog.AddedFile{f})
			inUse.add(f)
		}
		upTo = c.Seq
		crossed++
		if inUse.agrees() {
			break
		}
	}
	if slices.ContainsFunc(commits[:crossed], isKeyed) {
		return []difference{netChange(commits[:crossed], kinds)}, upTo
	}
	if len(old.added) == 0 {
		old.operation = icetable.OpDelete
	}
	return slices.DeleteFunc([]difference{old, loads}, difference.isEmpty), upTo
}

// fieldUse says under which field ids some files have the columns that were widened.
type fieldUse struct {
	columns []types.Column
	widened []types.Column
	paths   map[int]map[string]bool // of the files that have each field id
}

func newFieldUse(columns []types.Column, files []catalog.AddedFile) fieldUse {
	u := fieldUse{columns: columns, paths: map[int]map[string]bool{}}
	u.widened = slices.DeleteFunc(slices.Clone(columns), func(c types.Column) bool { return len(c.Formers) == 0 })
	for _, f := range files {
		u.add(f)
	}
	return u
}

func (u fieldUse) has(fieldID int) bool { return len(u.paths[fieldID]) > 0 }

func (u fieldUse) add(f catalog.AddedFile) {
	for _, c := range u.widened {
		stored, found := c.StoredAs(f.Extent().Has)
		if !found {
			continue
		}
		if u.paths[stored.ID] == nil {
			u.paths[stored.ID] = map[string]bool{}
		}
		u.paths[stored.ID][f.Path] = true
	}
}

func (u fieldUse) remove(f catalog.AddedFile) {
	for _, paths := range u.paths {
		delete(paths, f.Path)
	}
}

// addIfSame adds the files unless one of them has a column under another id than the rest.
func (u fieldUse) addIfSame(files []catalog.AddedFile) bool {
	for _, f := range files {
		u.add(f)
	}
	if u.agrees() {
		return true
	}
	for _, f := range files {
		u.remove(f)
	}
	return false
}

// agrees reports whether each column has at most one id in the files.
func (u fieldUse) agrees() bool {
	for _, c := range u.widened {
		latest, _ := c.StoredAs(u.has)
		if slices.ContainsFunc(latest.Formers, func(f types.Former) bool { return u.has(f.ID) }) {
			return false
		}
	}
	return true
}

// columnsFor returns the columns as the files have them. Any id fits a column that is in no file.
// Such a column takes its present id only in the last version, since earlier ids may still come.
func (u fieldUse) columnsFor(base icetable.Metadata, isLast bool) []types.Column {
	columns := make([]types.Column, len(u.columns))
	for i, c := range u.columns {
		stored, found := c.StoredAs(u.has)
		if !found && !isLast {
			stored, found = c.StoredAs(fieldsOf(base))
		}
		if !found && !isLast {
			stored, _ = c.StoredAs(func(id int) bool { return id == c.FirstID() })
		}
		columns[i] = stored
	}
	return columns
}
