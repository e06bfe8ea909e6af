package penstock_test

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// hashFolder returns the hash of each file under a folder, and an empty one for each folder.
func hashFolder(t *testing.T, dir string) map[string]string {
	t.Helper()
	hashes := map[string]string{}
	laketest.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		hashes[path] = ""
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		hashes[path] = fmt.Sprintf("%x", sha256.Sum256(content))
		return err
	}))
	return hashes
}

func runScript(t *testing.T, db *penstock.DB, script string) string {
	t.Helper()
	rows, err := db.Exec(t.Context(), script)
	laketest.Check(t, err)
	return laketest.Drain(t, rows)
}

func TestReadOnlyChangesNothing(t *testing.T) {
	ctx := t.Context()
	dir, outside := t.TempDir(), t.TempDir()
	laketest.Check(t, os.WriteFile(filepath.Join(outside, "x.csv"), []byte("7\n"), 0o600))
	l := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
	l.Put("a.csv", "1\n2\n")
	l.Load(pipe.Copy{})
	_, err := l.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{}))
	laketest.Check(t, err)
	runScript(t, l.DB, `CREATE STAGE own; COPY INTO @own FROM t; DELETE FROM t WHERE id = 2`)
	laketest.Check(t, l.Close())
	l.Advance(2 * time.Hour) // a writable Open would delete the replaced file
	l.Put("twin.csv", "1\n2\n")
	before, outsideBefore := hashFolder(t, dir), hashFolder(t, outside)

	l.Reopen(penstock.Options{ReadOnly: true, LocalFolders: []string{outside}}) // it declares the stage again
	l.Define("id INT")
	p, err := l.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{}))
	laketest.Check(t, err)
	second := func(_ any, err error) error { return err }
	changes := map[string]error{
		"CreateTable": second(l.CreateTable(ctx, "u", laketest.Columns("id INT"))),
		"Copy":        second(l.Copy(ctx, laketest.FromIn(pipe.Copy{Files: []string{"a.csv"}}))),
		"Put":         second(l.In.Put(ctx, "b.csv", strings.NewReader("3\n"))),
		"Remove":      l.In.Remove(ctx, "a.csv"),
		"OpenChannel": second(l.OpenChannel(ctx, l.T, "c")),
		"OpenElastic": second(l.OpenElastic(ctx, l.T)),
		"InsertFiles": second(p.InsertFiles(ctx, "a.csv")),
		"Pipe.Drain":  p.Drain(ctx),
		"Drain":       l.Drain(ctx),
		"Run":         l.Run(ctx),
		"Sweep":       l.Sweep(ctx),
	}
	for _, statement := range []string{
		`INSERT INTO t VALUES (3)`, `DELETE FROM t`, `TRUNCATE t`, `DROP TABLE t`, `ALTER TABLE t ADD COLUMN n INT`,
		`CREATE TABLE u AS SELECT * FROM t`, `CREATE TEMPORARY TABLE u (id INT)`, `COPY INTO t FROM @own`,
		`COPY INTO @own/more FROM t`, `COPY INTO 'file://` + outside + `/out' FROM t`, `REMOVE @own`, `DROP STAGE own`,
		`PUT 'file://` + outside + `/x.csv' @own`, `ALTER PIPE p SET PIPE_EXECUTION_PAUSED = TRUE`,
	} {
		changes[statement] = second(l.Exec(ctx, statement))
	}
	for name, err := range changes {
		if !errors.Is(err, penstock.ErrReadOnly) {
			t.Errorf("%s: %v", name, err)
		}
	}

	if got := runScript(t, l.DB, `SHOW PIPES; LIST @own; SELECT * FROM t ORDER BY id`); got != "1" {
		t.Errorf("the rows are %q", got)
	}
	twin, err := l.In.Stat(ctx, "twin.csv")
	laketest.Check(t, err)
	verdicts, err := l.LoadMetadata(l.T).Check(ctx, l.In, loadmeta.ByContent, twin)
	laketest.Check(t, err)
	if verdicts[0].Skip != loadmeta.SameContent {
		t.Errorf("with no index by digest, the verdict is %+v", verdicts[0])
	}
	verification, err := l.Verify(ctx)
	laketest.Check(t, err)
	laketest.Check(t, verification.Err())
	laketest.Check(t, l.Close())
	if after := hashFolder(t, dir); !maps.Equal(before, after) {
		t.Errorf("the lake was\n%v\nand is\n%v", before, after)
	}
	if !maps.Equal(outsideBefore, hashFolder(t, outside)) {
		t.Error("the local folder has changed")
	}
}

func TestReadOnlyMakesNoLake(t *testing.T) {
	laketest.SQLiteOnly(t)
	parent := t.TempDir()
	before := hashFolder(t, parent)
	for _, dir := range []string{parent, filepath.Join(parent, "mistyped", "lake"), ""} {
		if _, err := penstock.Open(t.Context(), dir, &penstock.Options{ReadOnly: true}); !errors.Is(err, penstock.ErrNotFound) {
			t.Errorf("%q: %v", dir, err)
		}
	}
	if _, err := penstock.Open(t.Context(), parent, &penstock.Options{ReadOnly: true, GracePeriod: time.Hour}); !errors.Is(err, penstock.ErrReadOnly) {
		t.Errorf("with an option to store: %v", err)
	}
	if after := hashFolder(t, parent); !maps.Equal(before, after) {
		t.Errorf("Open made %v", after)
	}
}

func TestReadOnlySeesLaterCommits(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	laketest.Check(t, l.Close())
	reader := l.Peer(penstock.Options{ReadOnly: true})
	for _, want := range []string{"1", "1 1"} {
		writer := l.Peer(penstock.Options{})
		runScript(t, writer.DB, `INSERT INTO t VALUES (1)`)
		beside := l.Peer(penstock.Options{ReadOnly: true})
		laketest.Check(t, writer.Close())
		if reader.Rows() != want || beside.Rows() != want {
			t.Errorf("the readers see %q and %q, want %q", reader.Rows(), beside.Rows(), want)
		}
	}
}

func TestReadOnlyInAFolderThatItMayNotWrite(t *testing.T) {
	laketest.SQLiteOnly(t)
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
	runScript(t, l.DB, `INSERT INTO t VALUES (1)`)
	laketest.Check(t, l.Close())
	laketest.Check(t, os.Chmod(dir, 0o500))
	t.Cleanup(func() { laketest.Check(t, os.Chmod(dir, 0o700)) })
	reader := l.Peer(penstock.Options{ReadOnly: true})
	if got := reader.Rows(); got != "1" {
		t.Errorf("the rows are %q", got)
	}

	// The reader either follows a writer that comes later, or says that it cannot.
	laketest.Check(t, os.Chmod(dir, 0o700))
	runScript(t, l.Peer(penstock.Options{}).DB, `INSERT INTO t VALUES (2)`)
	if _, err := reader.Tables(t.Context()); err != nil {
		if !strings.Contains(err.Error(), "open it again") {
			t.Error(err)
		}
		reader = l.Peer(penstock.Options{ReadOnly: true})
	}
	if got := reader.Rows(); got != "1 2" {
		t.Errorf("the rows are %q", got)
	}
}

func TestReadOnlyOnPostgresNeedsOnlySelect(t *testing.T) {
	ctx := t.Context()
	server, schema := testenv.Postgres(t), testenv.Schema(t)
	options := penstock.Options{
		Catalog: server, CatalogSchema: schema, ReadOnly: true,
		Storage: "bucket://lake/", Backends: []stage.Opener{stage.Mount("bucket", stage.Memory(nil))},
	}
	if _, err := penstock.Open(ctx, "", &options); !errors.Is(err, penstock.ErrNotFound) {
		t.Fatalf("with no lake: %v", err)
	}
	var schemas int
	laketest.Check(t, server.QueryRowContext(ctx, `SELECT COUNT(*) FROM pg_namespace WHERE nspname = $1`, schema).Scan(&schemas))
	if schemas != 0 {
		t.Error("Open made the schema")
	}
	options.ReadOnly = false
	writer, err := penstock.Open(ctx, "", &options)
	laketest.Check(t, err)
	runScript(t, writer, `CREATE TABLE t (id INT); INSERT INTO t VALUES (1); CREATE STAGE s; CREATE PIPE p AS COPY INTO t FROM @s`)
	laketest.Check(t, writer.Close())

	role := schema + "_reader"
	_, err = server.ExecContext(ctx, fmt.Sprintf(
		`CREATE ROLE %[1]q; GRANT USAGE ON SCHEMA %[2]q TO %[1]q; GRANT SELECT ON ALL TABLES IN SCHEMA %[2]q TO %[1]q`, role, schema))
	laketest.Check(t, err)
	t.Cleanup(func() {
		_, err := server.ExecContext(context.Background(), fmt.Sprintf(`DROP OWNED BY %[1]q; DROP ROLE %[1]q`, role))
		laketest.Check(t, err)
	})
	limited, err := sql.Open("pgx", os.Getenv("PENSTOCK_POSTGRES"))
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, limited.Close()) })
	limited.SetMaxOpenConns(1)
	_, err = limited.ExecContext(ctx, fmt.Sprintf(`SET ROLE %q`, role))
	laketest.Check(t, err)
	options.Catalog = limited
	options.ReadOnly = true
	reader, err := penstock.Open(ctx, "", &options)
	laketest.Check(t, err)
	if got := runScript(t, reader, `SHOW PIPES; SELECT * FROM t`); got != "1" {
		t.Errorf("the rows are %q", got)
	}
	if _, err := reader.Exec(ctx, `COPY INTO @s FROM t`); !errors.Is(err, penstock.ErrReadOnly) {
		t.Errorf("an unload: %v", err)
	}
	laketest.Check(t, reader.Close())
}
