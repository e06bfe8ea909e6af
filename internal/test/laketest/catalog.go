package laketest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/stage"
)

// OpenDB is penstock.Open on the catalog that this run of the tests is for.
func OpenDB(t testing.TB, dir string, options penstock.Options) (*penstock.DB, error) {
	t.Helper()
	if testenv.OnPostgres() && options.Catalog == nil {
		options.Catalog, options.CatalogSchema = testenv.Postgres(t), SchemaOf(t, dir)
		if options.Storage != "" {
			dir = ""
		} else if dir == "" {
			options.Storage = "lake://"
			options.Backends = append([]stage.Opener{stage.Mount("lake", stage.Memory(options.Now))}, options.Backends...)
		}
	}
	return penstock.Open(t.Context(), dir, &options)
}

// SQLiteOnly skips a test of what only that catalog has, in the run on PostgreSQL.
func SQLiteOnly(t testing.TB) {
	t.Helper()
	if testenv.OnPostgres() {
		t.Skip("this needs SQLite's file, or a lake in memory")
	}
}

// SchemaOf returns the schema that stands in for a folder's catalog.db. The
// folder remembers it, for other processes too.
func SchemaOf(t testing.TB, dir string) string {
	t.Helper()
	if dir == "" {
		return testenv.Schema(t)
	}
	path := filepath.Join(dir, "schema")
	name, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		name = []byte(testenv.Schema(t))
		err = errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, name, 0o600))
	}
	Check(t, err)
	return string(name)
}
