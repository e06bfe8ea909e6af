package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/sqlitefile"
)

// ErrNoLake is what a read-only open finds where a catalog should be.
var ErrNoLake = fmt.Errorf("the lake %w", ErrNotFound)

// ReadFile opens the catalog at an absolute path, which must exist. Every write fails with ErrReadOnly.
func ReadFile(ctx context.Context, path string) (*Catalog, error) {
	guard, mode, err := sqlitefile.OpenReader(ctx, path)
	if err != nil {
		return nil, err
	}
	// With no journal mode among the options, a backup stays as it was written.
	db, err := openSQLite(ctx, fileURI(path, string(mode)+"&_pragma=busy_timeout(200)&_pragma=fullfsync(ON)"))
	if err != nil {
		return nil, errors.Join(err, guard.Close(func() error { return nil }))
	}
	d := sqliteDialect{path: path, guard: guard, readOnly: true}
	if err := d.openFiles(ctx, db); err != nil {
		return nil, errors.Join(err, d.close(db))
	}
	return openReadOnly(ctx, db, d)
}

// Read opens a catalog that exists, and needs only the right to SELECT. Every write fails with ErrReadOnly.
func (p Postgres) Read(ctx context.Context) (*Catalog, error) {
	if err := checkPostgres(ctx, p.DB, p.Schema); err != nil {
		return nil, err
	}
	return openReadOnly(ctx, p.DB, p.dialect())
}

func openReadOnly(ctx context.Context, db *sql.DB, d dialect) (*Catalog, error) {
	c := newCatalog(db, d)
	c.readOnly = true
	if err := c.migrate(ctx, migrations); err != nil {
		return nil, errors.Join(err, d.close(db))
	}
	return c, nil
}

func refuseToMigrate(version, newest int) error {
	if version == 0 {
		return ErrNoLake
	}
	return fmt.Errorf("%w, and the catalog must be migrated from format version %d to %d; "+
		"stop its processes, copy it, and open the lake once for writing", ErrReadOnly, version, newest)
}

type noWritesKey struct{}

// WithoutWrites makes any catalog read-only for the calls that are given the context.
func WithoutWrites(ctx context.Context) context.Context {
	return context.WithValue(ctx, noWritesKey{}, true)
}

func (c *Catalog) refusesWrites(ctx context.Context) bool {
	return c.readOnly || ctx.Value(noWritesKey{}) != nil
}
