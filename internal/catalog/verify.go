package catalog

import (
	"context"
	"fmt"

	"github.com/penstock/penstock/internal/datafile"
)

// OwnedFile is a data file with the name of its table or pipe.
type OwnedFile struct {
	datafile.File
	Owner Name
}

// LiveFiles returns up to n of the data files that have not been removed, or that a consumer
// holds, of any content, in the order of their paths, from that path on.
func (c *Catalog) LiveFiles(ctx context.Context, from string, n int) ([]OwnedFile, error) {
	scan := func(row scanner) (f OwnedFile, err error) {
		var deleted positions
		err = row.Scan(&f.Path, &f.Rows, &f.Size, &f.Checksum, &deleted, &f.Owner.Database, &f.Owner.Schema, &f.Owner.Object)
		f.Deleted = deleted.Bitmap
		return f, err
	}
	return readRows(ctx, c, scan, `
		SELECT f.path, f.row_count, f.size, f.checksum, r.positions, COALESCE(d.name, ''), COALESCE(s.name, ''), COALESCE(o.name, '')
		FROM data_files f
		LEFT JOIN deleted_rows r ON r.path = f.path
		LEFT JOIN objects o ON o.id = f.ledger_id
		LEFT JOIN objects s ON s.id = o.parent_id
		LEFT JOIN objects d ON d.id = s.parent_id
		WHERE f.path >= $2 AND (f.removed_at IS NULL OR `+isHeld+`) ORDER BY f.path LIMIT $3`, tableRows, from, n)
}

// Damage returns what the database's own check finds wrong with its files, or
// else the lists of deleted rows that cannot be those of their data files.
func (c *Catalog) Damage(ctx context.Context) ([]string, error) {
	return readValue(ctx, c, func(t tx) ([]string, error) {
		findings, err := c.dialect.checkIntegrity(t)
		if err != nil || len(findings) > 0 {
			return findings, err
		}
		return t.checkDeletedRows()
	})
}

func (t tx) checkDeletedRows() (findings []string, err error) {
	check := func(row scanner) error {
		var path string
		var rows int64
		var stored []byte
		if err := row.Scan(&path, &rows, &stored); err != nil {
			return err
		}
		var deleted positions
		isReadable := deleted.Scan(stored) == nil
		if !isReadable || deleted.IsEmpty() || int64(deleted.Maximum()) >= rows {
			findings = append(findings, fmt.Sprintf("the list of deleted rows does not fit the data file %q", path))
		}
		return nil
	}
	err = t.forEachRow(check, `
		SELECT f.path, f.row_count, d.positions FROM deleted_rows d CROSS JOIN data_files f
		WHERE f.path = d.path AND f.removed_at IS NULL ORDER BY f.path`)
	return findings, err
}
