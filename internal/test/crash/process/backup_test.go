package process_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
)

// catalogBackup is how the manual copies and restores one kind of catalog. Its paths
// are relative to a folder that holds "lake" and "backup".
type catalogBackup struct {
	options       penstock.Options
	copy, restore func()
}

// sqliteBackup takes its statement from the manual, so it must be called in the module's folder.
func sqliteBackup(t *testing.T) catalogBackup {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "operations.md"))
	laketest.Check(t, err)
	command := regexp.MustCompile(`sqlite3 .* lake/catalog\.db "(.*)"`).FindSubmatch(manual)
	if command == nil {
		t.Fatal("the manual has no command that copies catalog.db")
	}
	return catalogBackup{restore: func() {}, copy: func() {
		catalog, err := sql.Open("sqlite", "lake/catalog.db?_pragma=busy_timeout(10000)")
		laketest.Check(t, err)
		laketest.Check(t, errors.Join(laketest.Err(catalog.Exec(string(command[1]))), catalog.Close()))
	}}
}

func postgresBackup(t *testing.T) catalogBackup {
	programs, url, schema := testenv.PostgresPrograms(t), testenv.PostgresURL(t), testenv.Schema(t)
	run := func(program string, args ...string) {
		if said, err := exec.CommandContext(t.Context(), filepath.Join(programs, program), args...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, said)
		}
	}
	quoted := `"` + schema + `"`
	return catalogBackup{
		options: penstock.Options{Catalog: testenv.Postgres(t), CatalogSchema: schema},
		copy:    func() { run("pg_dump", "-n", quoted, "-f", "orders.sql", url) },
		restore: func() {
			run("psql", "-1", "-v", "ON_ERROR_STOP=1", "-c", "DROP SCHEMA IF EXISTS "+quoted+" CASCADE", "-f", "orders.sql", url)
		},
	}
}

// copyLakeFiles does what the manual's rsync does.
func copyLakeFiles(t *testing.T) {
	laketest.Check(t, fs.WalkDir(os.DirFS("lake"), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join("backup", name), 0o700)
		case strings.HasPrefix(name, "catalog.db"), strings.HasPrefix(entry.Name(), ".penstock-tmp-"):
			return nil
		}
		content, err := os.ReadFile(filepath.Join("lake", name))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join("backup", name), content, 0o600)
	}))
}

// keepInserting commits 1, 2, 3 and so on to the table "busy", until stop is called.
func keepInserting(t *testing.T, db *penstock.DB) (stop func()) {
	inserting, cancel := context.WithCancel(t.Context())
	var inserts errgroup.Group
	inserts.Go(func() (err error) {
		for n := 1; inserting.Err() == nil && err == nil; n++ {
			_, err = db.Exec(t.Context(), fmt.Sprintf(`INSERT INTO busy VALUES (%d)`, n))
		}
		return err
	})
	return func() {
		cancel()
		laketest.Check(t, inserts.Wait())
	}
}

func TestABackupOfABusyLakeRestores(t *testing.T) {
	for name, newBackup := range map[string]func(*testing.T) catalogBackup{"SQLite": sqliteBackup, "PostgreSQL": postgresBackup} {
		t.Run(name, func(t *testing.T) {
			ctx, catalog := t.Context(), newBackup(t)
			t.Chdir(t.TempDir())
			db, err := penstock.Open(ctx, "lake", &catalog.options)
			laketest.Check(t, err)
			query := func(script string) string {
				rows, err := db.Exec(ctx, script)
				laketest.Check(t, err)
				return laketest.Drain(t, rows)
			}
			loadAndPurge := func(prefix string) {
				laketest.Check(t, laketest.Err(db.Copy(ctx, pipe.Copy{Into: "t", From: "~", Prefix: prefix, Purge: true})))
			}
			query(`CREATE TABLE t (id INT); CREATE TABLE busy (n INT); INSERT INTO t VALUES (1)`)
			query(`COPY INTO @~/early FROM (SELECT 2); COPY INTO @~/late FROM (SELECT 3)`)
			stop := keepInserting(t, db)

			copyLakeFiles(t)
			loadAndPurge("early")
			catalog.copy()
			loadAndPurge("late")
			query(`DELETE FROM t WHERE id = 1`)
			copyLakeFiles(t)

			stop()
			laketest.Check(t, errors.Join(db.Close(), os.RemoveAll("lake"), os.Rename("backup", "lake")))
			catalog.restore()
			db, err = penstock.Open(ctx, "lake", &catalog.options)
			laketest.Check(t, err)
			defer func() { laketest.Check(t, db.Close()) }()
			found, err := db.Verify(ctx)
			laketest.Check(t, err)
			laketest.Check(t, found.Err())
			laketest.Equal(t, query(`SELECT id FROM t`), "1 2")
			laketest.Equal(t, query(`SELECT COUNT(*) = COALESCE(MAX(n), 0) FROM busy`), "true")
			loadAndPurge("")
			laketest.Equal(t, query(`SELECT id FROM t`), "1 2 3")
		})
	}
}

func TestABackupBesideTheOldLogIsRefused(t *testing.T) {
	needDescriptionLocks(t)
	catalog := sqliteBackup(t)
	t.Chdir(t.TempDir())
	l := laketest.Open(t, "lake", penstock.Options{}).Define("id INT")
	copyLakeFiles(t)
	catalog.copy()
	log, err := os.ReadFile("lake/catalog.db-wal")
	laketest.Check(t, errors.Join(err, l.Close()))

	laketest.Check(t, os.WriteFile("backup/catalog.db-wal", log, 0o600)) // as a killed process leaves it
	laketest.Says(t, laketest.Err(penstock.Open(t.Context(), "backup", nil)), "delete the -wal and -shm files")
	laketest.Check(t, os.Remove("backup/catalog.db-wal"))
	laketest.Check(t, laketest.Err(laketest.Open(t, "backup", penstock.Options{}).Table(t.Context(), "t")))
}
