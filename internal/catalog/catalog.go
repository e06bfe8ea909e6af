// Package catalog holds all SQL against the catalog, the lake's record of truth.
//
// The statements are those that SQLite and PostgreSQL have in common; sqlite.go
// and postgres.go have the rest. No transaction or cursor outlives a call.
//
// PostgreSQL runs writes side by side, so each locks what it relies on, in this
// order: the names, a table's ledger, a pipe's ledger.
package catalog

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"
)

// Package penstock documents these errors.
var (
	ErrNotFound    = errors.New("does not exist")
	ErrClosed      = errors.New("the DB is closed")
	ErrNewerFormat = errors.New("the lake was written by a newer Penstock")
	ErrUnknown     = errors.New("the outcome of the commit is unknown")
)

// Catalog is safe for concurrent use, by any number of processes.
type Catalog struct {
	db      *sql.DB
	dialect dialect
	lakeID  string
	version int // of the format
	closed  atomic.Bool

	listings listings

	superseded     context.Context // ends when a transaction finds a newer format
	markSuperseded context.CancelCauseFunc

	// commit ends a transaction. Tests replace it to lose the reply.
	commit func(*sql.Tx) error

	mu      sync.Mutex
	settled []string // ids of our commits that nobody will ask about again
}

// dialect is what SQLite and PostgreSQL do differently.
type dialect interface {
	// admit runs a transaction once this process may begin one of that kind.
	admit(ctx context.Context, kind access, transaction func() error) error
	// setUp is the first step of every transaction. If that kind needs the format
	// version, it reads the version, and holds migrations off until the transaction ends.
	setUp(t tx, kind access) (version int, err error)
	// repeat is tx.countEach.
	repeat(t tx, query string, n int, args func(i int) []any) (changed int64, err error)
	// among completes a query of collectIn.
	among(query string, keys []any) string
	classify(err error) failure
	// explain adds what can be found out about a final failure.
	explain(err error) error
	hasTable(t tx, name string) (bool, error)
	damage(t tx) ([]string, error)
	// lockFormat waits for other migrations and transactions, and holds new ones off.
	lockFormat(t tx) error
	// voidSnapshots makes setUp fail the reads that began during this migration.
	voidSnapshots(t tx) error
	// define adapts statements that make tables.
	define(statements string) string
	close(db *sql.DB) error
}

func open(ctx context.Context, db *sql.DB, d dialect) (*Catalog, error) {
	c := &Catalog{db: db, dialect: d, commit: (*sql.Tx).Commit}
	c.superseded, c.markSuperseded = context.WithCancelCause(context.Background())
	if err := c.migrate(ctx, migrations); err != nil {
		return nil, errors.Join(err, d.close(db))
	}
	return c, nil
}

// LakeID identifies the lake for as long as it exists.
func (c *Catalog) LakeID() string { return c.lakeID }

// HasStorage reports whether SetStorage has been called, by any process.
func (c *Catalog) HasStorage(ctx context.Context) (has bool, err error) {
	err = c.read(ctx, func(t tx) error { return t.row(`SELECT has_storage FROM lake`).Scan(&has) })
	return has, err
}

// SetStorage records that some storage bears the lake's id.
func (c *Catalog) SetStorage(ctx context.Context) error {
	return c.write(ctx, func(t tx) error { return t.exec(`UPDATE lake SET has_storage = TRUE`) })
}

// Close makes every later call fail with ErrClosed.
func (c *Catalog) Close() error {
	c.closed.Store(true)
	return c.dialect.close(c.db)
}

// NewID returns a unique id that sorts by the time it was made.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }
