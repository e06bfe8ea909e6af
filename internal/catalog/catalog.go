// Package catalog holds all SQL against the catalog, the lake's record of truth.
//
// The statements are those that SQLite and PostgreSQL have in common; sqlite.go
// and postgres.go have the rest. No transaction or cursor outlives a call.
//
// PostgreSQL runs writes side by side, so each write locks what it relies on, in
// this order: the names, a table's ledger, a pipe's ledger.
//
// Start with commit.go, which explains how a table changes. transaction.go has the
// retries and the commit whose reply is lost, and schema.go has the tables.
package catalog

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/wake"
)

// Package penstock documents these errors.
var (
	ErrNotFound    = errors.New("does not exist")
	ErrClosed      = errors.New("the DB is closed")
	ErrNewerFormat = errors.New("the lake was written by a newer Penstock")
	ErrReadOnly    = errors.New("the DB is read-only")
	ErrUnknown     = errors.New("the outcome of the commit is unknown")
)

// Catalog is safe for concurrent use, by any number of processes.
type Catalog struct {
	db      *sql.DB
	dialect dialect
	lakeID  string
	version int // of the format
	closed  atomic.Bool

	readOnly bool

	listings  listings
	committed wake.Signal

	superseded     context.Context // ends when a transaction finds a newer format
	markSuperseded context.CancelCauseFunc

	// commit ends a transaction. Tests replace it to lose the reply.
	commit func(*sql.Tx) error

	mu sync.Mutex
	// finishedIDs are this process's commits whose outcome is known. The next write
	// deletes their rows from the table commits.
	finishedIDs []string
}

// dialect is what SQLite and PostgreSQL do differently.
type dialect interface {
	// withAccess runs a transaction once this process may begin one of that kind.
	withAccess(ctx context.Context, kind txKind, transaction func() error) error
	// setUp is the first step of every transaction. If that kind needs the format
	// version, it reads the version, and holds migrations off until the transaction ends.
	setUp(t tx, kind txKind) (version int, err error)
	// countEach implements tx.countEach in as few round trips as it can.
	countEach(t tx, query string, n int, args func(i int) []any) (changed int64, err error)
	// matchKeys completes a query that ends with a column, which must equal one of the keys.
	// Those are the parameters from number firstKey on.
	matchKeys(query string, firstKey int, keys []any) string
	// joinBytes returns an expression for one BYTEA value followed by another.
	joinBytes(a, b string) string
	// classify says whether an error is worth a retry.
	classify(err error) failure
	// explain adds what can be found out about a final failure.
	explain(err error) error
	hasTable(t tx, name string) (bool, error)
	// checkIntegrity returns what the database finds wrong with its own files.
	checkIntegrity(t tx) ([]string, error)
	// vacuumSteps implements Catalog.Vacuum.
	vacuumSteps() []vacuumStep
	// lockFormat waits for other migrations and transactions, and holds new ones off.
	lockFormat(t tx) error
	// invalidateSnapshots makes setUp fail the reads that began during this migration.
	invalidateSnapshots(t tx) error
	// adaptDDL adapts statements that make tables.
	adaptDDL(statements string) string
	close(db *sql.DB) error
}

func newCatalog(db *sql.DB, d dialect) *Catalog {
	c := &Catalog{db: db, dialect: d, commit: (*sql.Tx).Commit}
	c.superseded, c.markSuperseded = context.WithCancelCause(context.Background())
	return c
}

func open(ctx context.Context, db *sql.DB, d dialect) (*Catalog, error) {
	c := newCatalog(db, d)
	if err := c.migrate(ctx, migrations); err != nil {
		return nil, errors.Join(err, d.close(db))
	}
	return c, nil
}

// LakeID identifies the lake for as long as it exists.
func (c *Catalog) LakeID() string { return c.lakeID }

// HasStorage reports whether SetStorage has been called, by any process.
func (c *Catalog) HasStorage(ctx context.Context) (bool, error) {
	return readRow(ctx, c, scanBool, `SELECT has_storage FROM lake`)
}

// SetStorage records that some storage bears the lake's id.
func (c *Catalog) SetStorage(ctx context.Context) error {
	return c.writeStatement(ctx, `UPDATE lake SET has_storage = TRUE`)
}

// Close makes every later call fail with ErrClosed.
func (c *Catalog) Close() error {
	c.closed.Store(true)
	return c.dialect.close(c.db)
}

// NewID returns a unique id that sorts by the time it was made.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }
