package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/datafile"
)

// TableState is a table as of one commit.
type TableState struct {
	Table
	LedgerPosition
}

// What a data file holds.
const (
	tableRows     = "rows"
	rejectedRows  = "rejects"
	streamRejects = "stream rejects"
)

func (t tx) state(table Table) (s TableState, err error) {
	s.Table, s.LedgerPosition, err = current(t, table)
	return s, err
}

// State returns the table as it is now, or ErrNotFound if it was dropped.
func (c *Catalog) State(ctx context.Context, table Table) (s TableState, err error) {
	err = c.read(ctx, func(t tx) error {
		s, err = t.state(table)
		return err
	})
	return s, err
}

const selectFiles = `
	SELECT path, row_count, size, checksum FROM data_files
	WHERE ledger_id = $1 AND content = $2 AND removed_at IS NULL`

func scanFile(row scanner) (f datafile.File, err error) {
	err = row.Scan(&f.Path, &f.Rows, &f.Size, &f.Checksum)
	return f, err
}

func (a applying) redefine() error {
	if a.Definition == nil {
		return nil
	}
	if a.Expect.Empty {
		if files, err := collect(a.tx, scanFile, selectFiles+` LIMIT 1`, a.Table.ID, tableRows); err != nil {
			return err
		} else if len(files) > 0 {
			return fmt.Errorf("%w: it loaded rows", ErrConflict)
		}
	}
	return a.storeDefinition(a.Table.ID, a.Definition)
}

// place is where a file's rows stand among its table's.
type place struct{ seq, ordinal int64 }

// addFiles puts the files at those places, or if there are none, last.
func (a applying) addFiles(ledgerID, content string, seq int64, files []datafile.File, places []place) error {
	bounds := make([]string, len(files))
	for i, f := range files {
		text, err := json.Marshal(f.Columns)
		if err != nil {
			return err
		}
		bounds[i] = string(text)
	}
	return a.execEach(`
		INSERT INTO data_files (path, ledger_id, content, added_seq, added_at, order_seq, ordinal, row_count, size, checksum, bounds)
		VALUES (`+placeholders(1, 11)+`)`, len(files), func(i int) []any {
		f, at := files[i], place{seq, int64(i)}
		if places != nil {
			at = places[i]
		}
		return []any{f.Path, ledgerID, content, seq, micros(a.Time), at.seq, at.ordinal, f.Rows, f.Size, f.Checksum, bounds[i]}
	})
}

func (a applying) judgeFiles() error {
	if a.Expect.FilesAsOf == nil {
		return nil
	}
	added, err := collect(a.tx, scanFile, selectFiles+` AND added_seq > $3 LIMIT 1`, a.Table.ID, tableRows, a.Expect.FilesAsOf.Seq)
	if err == nil && len(added) > 0 {
		return ErrFilesChanged
	}
	return err
}

func (a applying) replace(r Replacement) error {
	if len(r.New) > len(r.Old) {
		return fmt.Errorf("%d files cannot take the places of %d", len(r.New), len(r.Old))
	}
	// Only the first files hand on their places.
	rest := r.Old[len(r.New):]
	const remove = `UPDATE data_files SET removed_seq = $2, removed_at = $3 WHERE path = $1 AND removed_seq IS NULL`
	removed, err := a.countEach(remove, len(rest), func(i int) []any { return []any{rest[i], a.tableSeq, micros(a.Time)} })
	if err != nil {
		return err
	} else if removed < int64(len(rest)) {
		return ErrFilesChanged
	}
	var places []place
	for _, path := range r.Old[:len(r.New)] {
		var at place
		err := a.row(remove+` RETURNING order_seq, ordinal`, path, a.tableSeq, micros(a.Time)).Scan(&at.seq, &at.ordinal)
		if errors.Is(err, sql.ErrNoRows) {
			err = ErrFilesChanged
		}
		if err != nil {
			return err
		}
		places = append(places, at)
	}
	return a.addFiles(a.Table.ID, tableRows, a.tableSeq, r.New, places)
}

// RemovedFiles returns some of the data files that left their tables at or before
// that time, and that no publication pins.
func (c *Catalog) RemovedFiles(ctx context.Context, until time.Time) (paths []string, err error) {
	err = c.read(ctx, func(t tx) error {
		paths, err = collect(t, scanText, `
			SELECT path FROM data_files f WHERE removed_at <= $1 AND NOT EXISTS (
				SELECT 1 FROM publications p
				WHERE p.table_id = f.ledger_id AND f.content = $2 AND p.pinned_to >= 0 AND f.removed_seq > p.pinned_since)
			LIMIT 1000`, micros(until), tableRows)
		return err
	})
	return paths, err
}

// ForgetFiles drops the entries of removed files that have been deleted.
func (c *Catalog) ForgetFiles(ctx context.Context, paths []string) error {
	return c.write(ctx, func(t tx) error {
		return t.execEach(`DELETE FROM data_files WHERE path = $1`, len(paths), func(i int) []any { return []any{paths[i]} })
	})
}
