package catalog

import (
	"context"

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
		err = row.Scan(&f.Path, &f.Rows, &f.Size, &f.Checksum, &f.Owner.Database, &f.Owner.Schema, &f.Owner.Object)
		return f, err
	}
	return readRows(ctx, c, scan, `
		SELECT f.path, f.row_count, f.size, f.checksum, COALESCE(d.name, ''), COALESCE(s.name, ''), COALESCE(o.name, '')
		FROM data_files f
		LEFT JOIN objects o ON o.id = f.ledger_id
		LEFT JOIN objects s ON s.id = o.parent_id
		LEFT JOIN objects d ON d.id = s.parent_id
		WHERE f.path >= $2 AND (f.removed_at IS NULL OR `+isHeld+`) ORDER BY f.path LIMIT $3`, tableRows, from, n)
}

// Damage returns what the database's own check finds wrong with its files.
func (c *Catalog) Damage(ctx context.Context) ([]string, error) {
	return readValue(ctx, c, c.dialect.checkIntegrity)
}
