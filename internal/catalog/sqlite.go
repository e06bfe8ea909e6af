package catalog

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// OpenFile opens or creates a catalog at an absolute path.
func OpenFile(ctx context.Context, path string) (*Catalog, error) {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		// The wait for a lock is short so that a retry can notice cancellation.
		"_pragma": {"busy_timeout(200)", "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)",
			// A large commit then neither spills its pages nor checkpoints each time.
			"cache_size(-8192)", "wal_autocheckpoint(8192)"},
		"_txlock": {"immediate"},
	}.Encode()}
	db, err := openSQLite(ctx, address.String())
	if err != nil {
		return nil, err
	}
	const connections = 4 // each has a page cache
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	c, err := open(ctx, db, embedded{make(chan struct{}, 1), path})
	if err != nil {
		return nil, err
	}
	if err := syncLog(path); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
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
	path    string // empty in memory
}

func (e embedded) admit(ctx context.Context) (done func(), err error) {
	select {
	case e.writers <- struct{}{}:
		return func() { <-e.writers }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (embedded) repeat(t tx, query string, n int, args func(i int) []any) (changed int64, err error) {
	// The driver looks up a numbered parameter by its name at every run.
	if list := placeholders(1, strings.Count(query, "$")); list != "" {
		query = strings.Replace(query, list, "?"+strings.Repeat(", ?", strings.Count(list, ",")), 1)
	}
	statement, err := t.PrepareContext(t.ctx, query)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, statement.Close()) }()
	for i := range n {
		result, err := statement.ExecContext(t.ctx, args(i)...)
		if err != nil {
			return 0, err
		}
		rows, err := result.RowsAffected()
		if changed += rows; err != nil {
			return 0, err
		}
	}
	return changed, nil
}

func (embedded) among(query string, keys []any) string {
	return query + ` IN (` + placeholders(2, len(keys)) + `)`
}

func (embedded) classify(err error) failure {
	if hasCode(err, sqlite3.SQLITE_BUSY) {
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

func (embedded) setUp(tx, access) error          { return nil }
func (embedded) lockFormat(tx) error             { return nil }
func (embedded) define(statements string) string { return statements }
func (embedded) close(db *sql.DB) error          { return db.Close() }
