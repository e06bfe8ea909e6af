package catalog

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"

	"github.com/penstock/penstock/internal/datafile"
)

// CopyTo writes the catalog, as of one moment, to a file, which it replaces. Commits
// go on meanwhile. The catalog must be in a SQLite file.
func (c *Catalog) CopyTo(ctx context.Context, path string) error {
	err := c.retry(ctx, func() error {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return c.withConnection(ctx, reading, func(conn *sql.Conn) error {
			defer discard(conn) // cancellation interrupts the statement, which may spoil its connection
			_, err := conn.ExecContext(ctx, `VACUUM INTO $1`, fileURI(path, ""))
			return err
		})
	})
	if err != nil {
		return err
	}
	// No process is running the copy.
	db, err := openDriver(fileURI(path, "mode=rw"))
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `DELETE FROM workers; DELETE FROM worker_reports`)
	return errors.Join(err, db.Close())
}

// StoredFile is a data file of any content, which may have left its table.
type StoredFile struct {
	datafile.File
	IsNeeded bool // it is live, a publication pins it, or a consumer holds it
}

// StoredFiles returns up to n data files, in the order of their paths, after a path.
func (c *Catalog) StoredFiles(ctx context.Context, after string, n int) ([]StoredFile, error) {
	scan := func(row scanner) (f StoredFile, err error) {
		err = row.Scan(&f.Path, &f.Rows, &f.Size, &f.Checksum, &f.IsNeeded)
		return f, err
	}
	return readRows(ctx, c, scan, `
		SELECT path, row_count, size, checksum, removed_at IS NULL OR `+isPinned+` OR `+isHeld+`
		FROM data_files f WHERE path > $2 ORDER BY path LIMIT $3`, tableRows, after, n)
}

// StoredSize returns the bytes of all that StoredFiles lists.
func (c *Catalog) StoredSize(ctx context.Context) (int64, error) {
	return readRow(ctx, c, scanNumber, `SELECT COALESCE(SUM(size), 0) FROM data_files`)
}

// PublicationRevisions returns the revision of each publication, by the id of its table.
func (c *Catalog) PublicationRevisions(ctx context.Context) (map[string]int64, error) {
	return c.numbersByID(ctx, `SELECT table_id, revision FROM publications`)
}
