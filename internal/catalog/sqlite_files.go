package catalog

import (
	"cmp"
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

// syncLog does two things that SQLite leaves undone. It shows the last commit of
// a killed process even if that was never synced, and a file must not be purged on
// the strength of one. And it takes no notice if the log's name cannot be synced.
func syncLog(path string) error {
	log, err := os.OpenFile(path+"-wal", os.O_WRONLY, 0) // SQLite has no lock on it for Close to drop
	if err == nil {
		err = errors.Join(log.Sync(), log.Close())
	} else if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		err = nil // and so this process cannot commit either
	}
	return cmp.Or(err, durable.Name(path), durable.Name(filepath.Dir(path)))
}

// explain adds what the system says to a write beside the catalog, since SQLite
// does not tell a full disk from a read-only one.
func (e embedded) explain(err error) error {
	if hasCode(err, sqlite3.SQLITE_CORRUPT) || hasCode(err, sqlite3.SQLITE_NOTADB) {
		return fmt.Errorf("%w: %w; restore the catalog from a backup", datafile.ErrDamaged, err)
	}
	ofTheDisk := []int{sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL}
	if e.path == "" || !slices.ContainsFunc(ofTheDisk, func(code int) bool { return hasCode(err, code) }) {
		return err
	}
	const page = 4096
	probe := e.path + "-probe"
	cause, ok := errors.AsType[*fs.PathError](os.WriteFile(probe, make([]byte, page), 0o600))
	if _ = os.Remove(probe); !ok { // if it stays, the next one replaces it
		return err
	}
	return fmt.Errorf("%w; writing in the catalog's folder: %w", err, cause.Err)
}
