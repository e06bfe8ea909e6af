package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/datafile"
)

// RejectFile is a data file of rejected rows. A replay or an erasure puts a file with fewer
// rows in its place, and that file keeps its owner, its order and its age.
type RejectFile struct {
	datafile.File
	ledgerID string
	content  string
	order    rowOrder // whose seq is that of the load
	addedAt  time.Time
}

// IsOfChannels reports whether the rows were appended, and not read from files.
func (f RejectFile) IsOfChannels() bool { return f.content == streamRejects }

// RejectedAt returns the time of the load that rejected the rows.
func (f RejectFile) RejectedAt() time.Time { return f.addedAt }

const rejectFileColumns = `SELECT f.path, f.row_count, f.size, f.checksum, f.ledger_id, f.content, f.order_seq, f.ordinal, f.added_at`

func scanRejectFile(row scanner) (f RejectFile, err error) {
	err = row.Scan(&f.Path, &f.Rows, &f.Size, &f.Checksum, &f.ledgerID, &f.content, &f.order.seq, &f.order.ordinal, (*instant)(&f.addedAt))
	return f, err
}

// TableRejectFiles returns the files of the rows that a table has rejected since a time, oldest first.
func (c *Catalog) TableRejectFiles(ctx context.Context, table Table, since time.Time) ([]RejectFile, error) {
	const query = `SELECT path, row_count, size, checksum, ledger_id, content, order_seq, ordinal, added_at FROM (
		` + rejectFileColumns + `, l.table_seq FROM loads l CROSS JOIN data_files f
		WHERE l.table_id = $1 AND f.ledger_id = l.ledger_id AND f.content = $2 AND f.order_seq = l.seq AND f.removed_at IS NULL
		UNION ALL ` + rejectFileColumns + `, f.order_seq FROM data_files f
		WHERE f.ledger_id = $1 AND f.content = $3 AND f.removed_at IS NULL
		) files WHERE added_at >= $4 ORDER BY table_seq, ordinal`
	return readValue(ctx, c, func(t tx) ([]RejectFile, error) {
		if err := t.checkExists(table.Ledger()); err != nil {
			return nil, err
		}
		return collect(t, scanRejectFile, query, table.ID, rejectedRows, streamRejects, micros(since))
	})
}

// AllRejectFiles returns the reject files of every table and pipe.
func (c *Catalog) AllRejectFiles(ctx context.Context) ([]RejectFile, error) {
	return readRows(ctx, c, scanRejectFile, rejectFileColumns+` FROM data_files f WHERE f.content IN ($1, $2) AND f.removed_at IS NULL`,
		rejectedRows, streamRejects)
}

// CurrentRejects returns the file that is now in the place of a reject file, with the
// recipes of its load. It returns nil if none of the rejects is left.
func (c *Catalog) CurrentRejects(ctx context.Context, earlier RejectFile) (*Replay, error) {
	return readValue(ctx, c, func(t tx) (*Replay, error) {
		f, err := scanRejectFile(t.row(rejectFileColumns+` FROM data_files f
			WHERE f.ledger_id = $1 AND f.content = $2 AND f.order_seq = $3 AND f.ordinal = $4 AND f.removed_at IS NULL`,
			earlier.ledgerID, earlier.content, earlier.order.seq, earlier.order.ordinal))
		if errors.Is(err, sql.ErrNoRows) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		recipes, err := t.recipes(f)
		return &Replay{From: f, Recipes: recipes}, err
	})
}

// ReplaceRejects puts at most one file, which the writer wrote, in the place of a reject file.
func (c *Catalog) ReplaceRejects(ctx context.Context, writer string, old RejectFile, left []datafile.File, now time.Time) error {
	return c.write(ctx, func(t tx) error {
		if err := t.replaceRejects(old, left, now); err != nil {
			return err
		}
		return t.requireWriter(writer, now)
	})
}

func (t tx) replaceRejects(old RejectFile, left []datafile.File, now time.Time) error {
	if len(left) > 1 {
		return fmt.Errorf("%d reject files cannot take the place of one", len(left))
	}
	// Without the lock, a pruning could remove the old file's load and miss the new file.
	if err := t.lockLedger(old.ledgerID); err != nil {
		return err
	}
	err := t.row(removeLiveFile+` RETURNING path`, old.Path, old.order.seq, micros(now)).Scan(new(string))
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%w: it changed the rejected rows", ErrConflict)
	}
	if err != nil {
		return err
	}
	return t.addFiles(addition{old.ledgerID, old.content, old.order.seq, old.addedAt}, left, []rowOrder{old.order})
}
