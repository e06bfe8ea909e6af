package pipe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/types"
)

// How a pipe replaces a file's rows.
//
// A file's old rows are those that have its name in the column of METADATA$FILENAME. The
// table says which they are, since load metadata expires and a pipe can be made again. So
// every load of such a pipe is a delete by name and a load in one commit, as with
// Copy.DeleteWhere. For a new file the delete finds nothing, by bounds or by the nameIndex.
//
// A name is not proof that a row came from this file, since another stage can have a file of
// that name. The load metadata settles that, in ownership.go, and a file whose old rows are
// in doubt fails before it is read.
//
// The commit is refused if the table has gained a data file since the old rows were judged,
// or if another commit has recorded one of the batch's paths. The first keeps two versions
// from standing together, and the second keeps a slow worker from putting an older one back.

// replacesRows reports whether the batch's files take the place of their old rows.
func (b *batch) replacesRows() bool { return b.pipe.options.ReplaceRows || b.isReload }

// failUnreplaceable fails each undecided file whose old rows cannot be told from others.
func (b *batch) failUnreplaceable(ctx context.Context) error {
	items := b.undecided()
	if len(items) == 0 {
		return nil
	}
	judged, err := b.judgeOldRows(ctx, items)
	if err != nil {
		return err
	}
	for _, it := range items {
		if refusal := judged[it.entry.Path].refusal; refusal != "" {
			cause := &format.RowError{Code: types.CodeUnreadable, File: it.entry.Path, Message: refusal}
			outcome := unreadOutcome(cause, it.file.Size, b.pipe.compiled.spec.OnError)
			b.finishWith(it, &outcome)
		}
	}
	return nil
}

// loadedItems returns the items whose files have loaded, even in part.
func (b *batch) loadedItems() []*item {
	isLoaded := map[string]bool{} // by path
	for i := range b.records {
		isLoaded[b.records[i].Path] = b.records[i].IsLoaded()
	}
	return slices.DeleteFunc(slices.Clone(b.items), func(it *item) bool { return !isLoaded[it.entry.Path] })
}

// commitReplacing commits the batch, and deletes the old rows of each file that has loaded.
func (b *batch) commitReplacing(ctx context.Context, prepared *load.Prepared, commit *catalog.Commit) error {
	loaded := b.loadedItems()
	if len(loaded) == 0 {
		return prepared.Commit(ctx, commit)
	}
	rows, err := b.rowsNamed(itemNames(loaded))
	if err != nil {
		return errors.Join(err, prepared.Discard())
	}
	for i := range b.records {
		b.records[i].Replaces = b.records[i].IsLoaded()
	}
	// Another source may add rows of these names at any time, so the rows that are to be deleted
	// are judged again. A try that deletes the same rows as the last stays quick, to get by a busy writer.
	var judged []catalog.Deletion
	judge := func(replaced []catalog.Deletion) error {
		if slices.EqualFunc(judged, replaced, deleteSameRows) {
			return nil
		}
		judged = replaced
		return b.noteOldRows(ctx, loaded)
	}
	_, err = commitWithDeletion(ctx, prepared, commit, rows.deletion(), judge)
	return err
}

func deleteSameRows(a, b catalog.Deletion) bool {
	return a.Path == b.Path && a.Positions.Equals(b.Positions)
}

// noteOldRows says in each loaded file's record what the load replaces.
func (b *batch) noteOldRows(ctx context.Context, loaded []*item) error {
	judged, err := b.judgeOldRows(ctx, loaded)
	if err != nil {
		return err
	}
	for i := range b.records {
		record := &b.records[i]
		if !record.IsLoaded() {
			continue
		}
		old := judged[record.Path]
		if old.refusal != "" {
			return fmt.Errorf("%w: it loaded rows of the name %q", catalog.ErrConflict, record.Path)
		}
		record.RowsReplaced = old.count
		if old.isUnrecorded && !slices.Contains(record.Warnings, unrecordedWarning) {
			record.Warnings = append(slices.Clip(record.Warnings), unrecordedWarning)
		}
	}
	return nil
}

const unrecordedWarning = "it replaced rows of its name that no load on record accounts for"

func itemNames(items []*item) []string {
	names := make([]string, len(items))
	for i, it := range items {
		names[i] = load.NameOf(it.entry.Path)
	}
	return names
}
