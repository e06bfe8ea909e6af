package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/durable"
)

// openFiles has SQLite open the log and its index, which it does at its first read, and pins both.
func (d sqliteDialect) openFiles(ctx context.Context, db *sql.DB) error {
	const connections = 4 // each has a page cache
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	err := retry(ctx, d, func() error {
		return db.QueryRowContext(context.WithoutCancel(ctx), `SELECT COUNT(*) FROM sqlite_schema`).Scan(new(int))
	})
	if err != nil {
		return err
	}
	return d.guard.Pin()
}

// syncLog makes the log and its name durable, which SQLite does not ensure. SQLite
// shows the last commit of a killed process even if the commit was never synced, and
// no file may be purged because of such a commit. SQLite also ignores a failure to
// sync the log's folder.
func syncLog(path string) error {
	if err := syncIfWritable(path + "-wal"); err != nil {
		return err
	}
	if err := durable.Name(path); err != nil {
		return err
	}
	return durable.Name(filepath.Dir(path))
}

func syncIfWritable(path string) error {
	err := durable.File(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil // and so this process cannot commit either
	}
	return err
}

// explain adds what the system says to a write beside the catalog, since SQLite
// does not tell a full disk from a read-only one.
func (d sqliteDialect) explain(err error) error {
	if hasCode(err, sqlite3.SQLITE_CORRUPT) || hasCode(err, sqlite3.SQLITE_NOTADB) {
		return fmt.Errorf("%w: %w; restore the catalog from a backup", datafile.ErrDamaged, err)
	}
	ofTheDisk := []int{sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL}
	if d.path == "" || d.readOnly || !slices.ContainsFunc(ofTheDisk, func(code int) bool { return hasCode(err, code) }) {
		return err
	}
	const page = 4096
	probe := d.path + "-probe"
	probeErr := os.WriteFile(probe, make([]byte, page), 0o600)
	_ = os.Remove(probe) // if it stays, the next probe replaces it
	cause, ok := errors.AsType[*fs.PathError](probeErr)
	if !ok {
		return err
	}
	return fmt.Errorf("%w; writing in the catalog's folder: %w", err, cause.Err)
}
