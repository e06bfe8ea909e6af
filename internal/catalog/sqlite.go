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
	guard, err := sqlitefile.Open(ctx, path)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	d := sqliteDialect{writers: make(chan struct{}, 1), path: path, guard: guard}
	if err := d.openFiles(ctx, db); err != nil {
		return nil, errors.Join(err, d.close(db))
	}
	c, err := open(ctx, db, d)
	if err != nil {
		return nil, err
	}
	if err := syncLog(path); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func addressOf(path string) string {
	options := url.Values{
		"_pragma": {
			"busy_timeout(200)", // short, so that a retry can notice cancellation
			"journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)",
			// A large commit then neither spills its pages nor checkpoints each time.
			"cache_size(-8192)", "wal_autocheckpoint(8192)",
		},
		"_txlock": {"immediate"},
	}
	return fileURI(path, options.Encode())
}

func fileURI(path, query string) string {
	address := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: query,
	}
	return address.String()
}

type driverKey struct{}

// WithDriver has OpenFile reach SQLite through connect, so that a test can fail any of its calls.
func WithDriver(ctx context.Context, connect func(address string) driver.Connector) context.Context {
	return context.WithValue(ctx, driverKey{}, connect)
}

func openSQLite(ctx context.Context, address string) (*sql.DB, error) {
	if connect, ok := ctx.Value(driverKey{}).(func(string) driver.Connector); ok {
		return sql.OpenDB(cachingConnector{connect(address)}), nil
	}
	return openDriver(address)
}

func openDriver(address string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(address)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(cachingConnector{connector}), nil
}

// OpenMemory makes a catalog that lasts until it is closed.
func OpenMemory(ctx context.Context) (*Catalog, error) {
	db, err := openDriver(":memory:")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // the database is the connection's own
	return open(ctx, db, sqliteDialect{writers: make(chan struct{}, 1)})
}

// sqliteDialect is the dialect of a catalog in a file, or in memory.
type sqliteDialect struct {
	// A write locks the whole catalog. This process's writes queue at writers, since
	// they would otherwise poll that lock.
	writers chan struct{}
	path    string            // empty in memory
	guard   *sqlitefile.Guard // nil in memory

	readOnly bool
}

func (d sqliteDialect) withAccess(ctx context.Context, kind txKind, transaction func() error) error {
	if !kind.onlyReads() {
		select {
		case d.writers <- struct{}{}:
			defer func() { <-d.writers }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if d.guard == nil {
		return transaction()
	}
	run := d.guard.Write
	if kind.onlyReads() {
		run = d.guard.Read
	}
	err := run(transaction)
	switch {
	case errors.Is(err, sqlitefile.ErrUnconfirmed):
		return commitError{err}
	case errors.Is(err, fs.ErrClosed):
		return ErrClosed
	default:
		return err
	}
}

func (sqliteDialect) matchKeys(query string, firstKey int, keys []any) string {
	return query + ` IN (` + placeholders(firstKey, len(keys)) + `)`
}

func (sqliteDialect) joinBytes(a, b string) string { return `CAST(` + a + ` || ` + b + ` AS BLOB)` }

func (sqliteDialect) classify(err error) failure {
	if hasCode(err, sqlite3.SQLITE_BUSY) || errors.Is(err, sqlitefile.ErrBusy) {
		return contended
	}
	return final
}

func hasCode(err error, primary int) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == primary
}

func (sqliteDialect) checkIntegrity(t tx) ([]string, error) {
	rows, err := collect(t, scanText, `PRAGMA integrity_check`)
	if hasCode(err, sqlite3.SQLITE_CORRUPT) {
		return []string{err.Error()}, nil
	}
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.Join(rows, "\n"), "\n")
	isNoFinding := func(line string) bool { return line == "ok" || line == "" || strings.HasPrefix(line, "***") }
	return slices.DeleteFunc(lines, isNoFinding), nil
}

func (sqliteDialect) hasTable(t tx, name string) (has bool, err error) {
	err = t.row(`SELECT COUNT(*) > 0 FROM sqlite_schema WHERE type = 'table' AND name = $1`, name).Scan(&has)
	return has, err
}

func (sqliteDialect) setUp(t tx, kind txKind) (version int, err error) {
	if !kind.needsVersion() {
		return 0, nil
	}
	err = t.row(`SELECT format_version FROM lake`).Scan(&version)
	return version, err
}

func (sqliteDialect) lockFormat(tx) error               { return nil }
func (sqliteDialect) invalidateSnapshots(tx) error      { return nil }
func (sqliteDialect) adaptDDL(statements string) string { return statements }

func (d sqliteDialect) close(db *sql.DB) error {
	if d.guard == nil {
		return db.Close()
	}
	return d.guard.Close(db.Close)
}
