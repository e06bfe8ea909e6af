package catalog

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/penstock/penstock/internal/sqlitefile"
)

// OpenFile opens or creates a catalog at an absolute path.
func OpenFile(ctx context.Context, path string) (*Catalog, error) {
	db, err := openSQLite(ctx, addressOf(path))
	if err != nil {
		return nil, err
	}
	const connections = 4 // each has a page cache
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	guard, err := sqlitefile.Open(ctx, path)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	e := embedded{writers: make(chan struct{}, 1), path: path, guard: guard}
	if err := e.openFiles(ctx, db); err != nil {
		return nil, errors.Join(err, e.close(db))
	}
	c, err := open(ctx, db, e)
	if err != nil {
		return nil, err
	}
	if err := syncLog(path); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func addressOf(path string) string {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		// The wait for a lock is short so that a retry can notice cancellation.
		"_pragma": {"busy_timeout(200)", "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)",
			// A large commit then neither spills its pages nor checkpoints each time.
			"cache_size(-8192)", "wal_autocheckpoint(8192)"},
		"_txlock": {"immediate"},
	}.Encode()}
	return address.String()
}

type driverKey struct{}

// WithDriver has OpenFile reach SQLite through connect, so that a test can fail any of its calls.
func WithDriver(ctx context.Context, connect func(address string) driver.Connector) context.Context {
	return context.WithValue(ctx, driverKey{}, connect)
}

func openSQLite(ctx context.Context, address string) (*sql.DB, error) {
	if connect, ok := ctx.Value(driverKey{}).(func(string) driver.Connector); ok {
		return sql.OpenDB(connect(address)), nil
	}
	return sql.Open("sqlite", address)
}

// OpenMemory makes a catalog that lasts until it is closed.
func OpenMemory(ctx context.Context) (*Catalog, error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // the database is the connection's own
	return open(ctx, db, embedded{writers: make(chan struct{}, 1)})
}

// embedded is SQLite's dialect.
type embedded struct {
	// writers queues this process's, which would else poll the lock that each
	// holds on the whole catalog.
	writers chan struct{}
	path    string            // empty in memory
	guard   *sqlitefile.Guard // nil in memory
}

func (e embedded) admit(ctx context.Context, kind access, transaction func() error) error {
	if !kind.onlyReads() {
		select {
		case e.writers <- struct{}{}:
			defer func() { <-e.writers }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if e.guard == nil {
		return transaction()
	}
	run := e.guard.Write
	if kind.onlyReads() {
		run = e.guard.Read
	}
	switch err := run(transaction); {
	case errors.Is(err, sqlitefile.ErrUnconfirmed):
		return commitError{err}
	case errors.Is(err, fs.ErrClosed):
		return ErrClosed
	default:
		return err
	}
}

func (embedded) among(query string, keys []any) string {
	return query + ` IN (` + placeholders(2, len(keys)) + `)`
}

func (embedded) classify(err error) failure {
	if hasCode(err, sqlite3.SQLITE_BUSY) || errors.Is(err, sqlitefile.ErrBusy) {
		return contended
	}
	return final
}

func hasCode(err error, primary int) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == primary
}

func (embedded) damage(t tx) ([]string, error) {
	findings, err := collect(t, scanText, `PRAGMA integrity_check`)
	if hasCode(err, sqlite3.SQLITE_CORRUPT) {
		return []string{err.Error()}, nil
	}
	lines := strings.Split(strings.Join(findings, "\n"), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return line == "ok" || line == "" || strings.HasPrefix(line, "***") }), err
}

func (embedded) hasTable(t tx, name string) (has bool, err error) {
	err = t.row(`SELECT COUNT(*) > 0 FROM sqlite_schema WHERE type = 'table' AND name = $1`, name).Scan(&has)
	return has, err
}

func (embedded) setUp(t tx, kind access) (version int, err error) {
	if !kind.needsVersion() {
		return 0, nil
	}
	err = t.row(`SELECT format_version FROM lake`).Scan(&version)
	return version, err
}

func (embedded) lockFormat(tx) error             { return nil }
func (embedded) voidSnapshots(tx) error          { return nil }
func (embedded) define(statements string) string { return statements }

func (e embedded) close(db *sql.DB) error {
	if e.guard == nil {
		return db.Close()
	}
	return e.guard.Close(db.Close)
}
