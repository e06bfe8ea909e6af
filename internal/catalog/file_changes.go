package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/penstock/penstock/internal/datafile"
)

// AddedFile is a data file, and the commit that added it.
type AddedFile struct {
	datafile.File
	Seq int64
	// LoadSeq is the commit that loaded the file's first row. A rewritten file inherits it.
	LoadSeq int64
}

// FileChange is what one commit did to a table's data files.
type FileChange struct {
	Seq       int64
	Loaded    []AddedFile // hold new rows
	Rewritten []AddedFile // hold rows of the removed files
	Removed   []AddedFile // come without their column bounds
	// Deletions are those in the files of a keyed table, which may be among the commit's own.
	Deletions []Deletion
}

// fileRecord is a row of data_files.
type fileRecord struct {
	file       AddedFile
	removedSeq int64
}

// A rewritten file inherits its place in the row order from an earlier commit, so only a
// file of new rows has the place of its own commit. A query adds the column for the bounds.
const selectFileRecords = `SELECT path, row_count, size, added_seq, COALESCE(removed_seq, 0), order_seq, `

func scanFileRecord(row scanner) (r fileRecord, err error) {
	var bounds []byte
	f := &r.file
	if err := row.Scan(&f.Path, &f.Rows, &f.Size, &f.Seq, &r.removedSeq, &f.LoadSeq, &bounds); err != nil {
		return r, err
	}
	err = json.Unmarshal(bounds, &f.Columns)
	return r, err
}

// FilesAsOf returns the files that a table had after a commit, which must be pinned.
func (c *Catalog) FilesAsOf(ctx context.Context, tableID string, seq int64) ([]AddedFile, error) {
	scan := func(row scanner) (AddedFile, error) {
		r, err := scanFileRecord(row)
		return r.file, err
	}
	return readRows(ctx, c, scan, selectFileRecords+`bounds FROM data_files
		WHERE ledger_id || '' = $1 AND content = $2 AND added_seq <= $3 AND COALESCE(removed_seq > $3, TRUE)
		ORDER BY added_seq, ordinal`, tableID, tableRows, seq)
}

// FileChanges returns, in order, the commits that changed a table's files after one
// commit, which must be pinned, and up to another.
func (c *Catalog) FileChanges(ctx context.Context, tableID string, after, upTo int64) ([]FileChange, error) {
	var added, removed []fileRecord
	var deletions []keyedDeletion
	err := c.read(ctx, func(t tx) (err error) {
		if err := t.requireLog(tableID); err != nil {
			return err
		}
		added, err = collect(t, scanFileRecord, selectFileRecords+`bounds FROM data_files
			WHERE ledger_id || '' = $1 AND content = $2 AND added_seq > $3 AND added_seq <= $4`, tableID, tableRows, after, upTo)
		if err != nil {
			return err
		}
		removed, err = collect(t, scanFileRecord, selectFileRecords+`'null' FROM data_files
			WHERE ledger_id = $1 AND content = $2 AND removed_seq > $3 AND removed_seq <= $4`, tableID, tableRows, after, upTo)
		if err != nil {
			return err
		}
		deletions, err = collect(t, scanKeyedDeletion, selectKeyedDeletions, tableID, after, upTo)
		return err
	})
	if err != nil {
		return nil, err
	}
	return groupByCommit(added, removed, deletions), nil
}

// requireLog gives a conflict if the table was dropped. A pin then still keeps its files, but not its deletions.
func (t tx) requireLog(tableID string) error {
	exists, err := t.exists(`SELECT 1 FROM ledgers WHERE id = $1`, tableID)
	if err != nil || exists {
		return err
	}
	return fmt.Errorf("%w: it dropped the table", ErrConflict)
}

func groupByCommit(added, removed []fileRecord, deletions []keyedDeletion) []FileChange {
	changes := map[int64]FileChange{}
	for _, r := range added {
		change := changes[r.file.Seq]
		change.Seq = r.file.Seq
		if r.file.LoadSeq == r.file.Seq {
			change.Loaded = append(change.Loaded, r.file)
		} else {
			change.Rewritten = append(change.Rewritten, r.file)
		}
		changes[change.Seq] = change
	}
	for _, r := range removed {
		change := changes[r.removedSeq]
		change.Seq = r.removedSeq
		change.Removed = append(change.Removed, r.file)
		changes[change.Seq] = change
	}
	for _, d := range deletions {
		change := changes[d.seq]
		change.Seq = d.seq
		change.Deletions = append(change.Deletions, d.Deletion)
		changes[change.Seq] = change
	}
	return slices.SortedFunc(maps.Values(changes), func(a, b FileChange) int { return cmp.Compare(a.Seq, b.Seq) })
}

// keyedDeletion is a row of deletions that is about a keyed table's file.
type keyedDeletion struct {
	Deletion
	seq int64
}

const selectKeyedDeletions = `SELECT seq, path, positions FROM deletions
	WHERE table_id = $1 AND seq > $2 AND seq <= $3 AND path LIKE '%` + datafile.KeyedEnding + `'`

func scanKeyedDeletion(row scanner) (d keyedDeletion, err error) {
	var deleted positions
	err = row.Scan(&d.seq, &d.Path, &deleted)
	d.Positions = deleted.Bitmap
	return d, err
}

// DeletedAsOf returns, by path, the deleted rows of the files that a table had after
// a commit, which must be pinned. A file that had no deleted row has no entry.
func (c *Catalog) DeletedAsOf(ctx context.Context, tableID string, seq int64) (map[string]*roaring.Bitmap, error) {
	return readValue(ctx, c, func(t tx) (map[string]*roaring.Bitmap, error) {
		if err := t.requireLog(tableID); err != nil {
			return nil, err
		}
		files, err := t.rowsAsOf(Table{ID: tableID}, seq)
		if err != nil {
			return nil, err
		}
		byPath := map[string]*roaring.Bitmap{}
		for _, f := range files {
			if f.HasDeleted() {
				byPath[f.Path] = f.Deleted
			}
		}
		return byPath, nil
	})
}
