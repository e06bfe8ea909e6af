package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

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
	err := c.read(ctx, func(t tx) (err error) {
		added, err = collect(t, scanFileRecord, selectFileRecords+`bounds FROM data_files
			WHERE ledger_id || '' = $1 AND content = $2 AND added_seq > $3 AND added_seq <= $4`, tableID, tableRows, after, upTo)
		if err != nil {
			return err
		}
		removed, err = collect(t, scanFileRecord, selectFileRecords+`'null' FROM data_files
			WHERE ledger_id = $1 AND content = $2 AND removed_seq > $3 AND removed_seq <= $4`, tableID, tableRows, after, upTo)
		return err
	})
	if err != nil {
		return nil, err
	}
	return groupByCommit(added, removed), nil
}

func groupByCommit(added, removed []fileRecord) []FileChange {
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
	return slices.SortedFunc(maps.Values(changes), func(a, b FileChange) int { return cmp.Compare(a.Seq, b.Seq) })
}
