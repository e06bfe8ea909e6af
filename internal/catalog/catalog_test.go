package catalog

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/test/testenv"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// opener returns a way to open one catalog any number of times.
func opener(t testing.TB) func() *Catalog {
	dir := t.TempDir()
	open := func() (*Catalog, error) { return OpenFile(t.Context(), filepath.Join(dir, "catalog.db")) }
	if testenv.OnPostgres() {
		schema := testenv.Schema(t)
		open = func() (*Catalog, error) { return Postgres{testenv.Postgres(t), schema, time.Minute}.Open(t.Context()) }
	}
	return func() *Catalog {
		c, err := open()
		check(t, err)
		t.Cleanup(func() { check(t, c.Close()) })
		return c
	}
}

func openTable(t testing.TB) (*Catalog, Table) {
	t.Helper()
	c := opener(t)()
	table, err := FindOrCreate(t.Context(), c, Name{DefaultDatabase, DefaultSchema, "t"}, TableDefinition{}, time.Now())
	check(t, err)
	return c, table
}

func number(t *testing.T, c *Catalog, query string) (n int) {
	t.Helper()
	check(t, c.read(t.Context(), func(t tx) error { return t.row(query).Scan(&n) }))
	return n
}

func TestDurability(t *testing.T) {
	if testenv.OnPostgres() {
		lax := testenv.Connect(t, testenv.PostgresURL(t)+"&synchronous_commit=off")
		c, err := Postgres{lax, testenv.Schema(t), time.Minute}.Open(t.Context())
		check(t, err)
		check(t, c.write(t.Context(), func(t tx) error {
			return t.row(`SELECT 1 WHERE current_setting('synchronous_commit') = 'on'`).Scan(new(int))
		}))
		return
	}
	c, _ := openTable(t)
	const full = 2
	if number(t, c, `SELECT journal_mode = 'wal' FROM pragma_journal_mode`) != 1 || number(t, c, `PRAGMA synchronous`) != full {
		t.Error("the catalog is not in WAL mode with full sync")
	}
}

func addFile(table Table) *Commit {
	return &Commit{ID: NewID(), Table: table, Time: time.Now(), Files: []datafile.File{{Path: NewID()}}}
}

func TestLostReplyToCommit(t *testing.T) {
	lost := errors.New("connection lost")
	made, unmade := (*sql.Tx).Commit, (*sql.Tx).Rollback
	for name, test := range map[string]struct {
		ends            []func(*sql.Tx) error // of the transactions whose replies are lost
		failed, unknown bool
		files           int
	}{
		"made":                {[]func(*sql.Tx) error{made}, false, false, 1},
		"not made":            {[]func(*sql.Tx) error{unmade}, true, false, 0},
		"made, and unsettled": {[]func(*sql.Tx) error{made, unmade}, true, true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			c, table := openTable(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			c.commit = func(tx *sql.Tx) error {
				if len(test.ends) == 0 {
					return tx.Commit()
				}
				cancel() // must stop neither the commit nor its settling
				check(t, test.ends[0](tx))
				test.ends = test.ends[1:]
				return lost
			}
			commit := addFile(table)
			err := c.Apply(ctx, commit)
			if errors.Is(err, lost) != test.failed || (err != nil) != test.failed || errors.Is(err, ErrUnknown) != test.unknown {
				t.Errorf("got the error %v", err)
			}
			if err := c.Apply(t.Context(), commit); err == nil {
				t.Error("a commit that arrived late was made")
			}
			_, files, err := c.Snapshot(t.Context(), table)
			if check(t, err); len(files) != test.files {
				t.Errorf("the table has %d files, want %d", len(files), test.files)
			}
		})
	}
}

func TestSettledIDsDoNotPileUp(t *testing.T) {
	c, table := openTable(t)
	for range 5 {
		check(t, c.Apply(t.Context(), addFile(table)))
	}
	if n := number(t, c, `SELECT COUNT(*) FROM commits`); n != 1 {
		t.Errorf("%d ids are kept", n)
	}
}

func TestPlanOlderThanTheHorizonIsRefused(t *testing.T) {
	c, table := openTable(t)
	ctx, start := t.Context(), time.Unix(1e9, 0)
	seen, err := c.State(ctx, table)
	check(t, err)
	load := func(path string, at time.Time, expect Expectations) error {
		check(t, c.Prune(ctx, table.Ledger(), at.Add(-time.Minute), at))
		return c.Apply(ctx, &Commit{
			ID: NewID(), Table: table, Time: at, Expect: expect,
			Loads: LoadsOf([]FileLoad{{Path: path, Digest: path, Status: Loaded}}),
		})
	}
	check(t, load("a", start, Expectations{}))
	check(t, load("b", start.Add(time.Hour), Expectations{})) // prunes the record of a
	if err := load("a", start.Add(time.Hour), Expectations{Seen: &seen, Unloaded: true}); !errors.Is(err, ErrConflict) {
		t.Errorf("got %v, want a conflict", err)
	}
}
