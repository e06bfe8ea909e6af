package penstock_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

func openFolder(t *testing.T, dir string, options penstock.Options) *penstock.DB {
	t.Helper()
	db, err := penstock.Open(t.Context(), dir, &options)
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, db.Close()) })
	return db
}

func requireSound(t *testing.T, db *penstock.DB) {
	t.Helper()
	verification, err := db.Verify(t.Context())
	laketest.Check(t, err)
	if len(verification.Problems) > 0 {
		t.Errorf("the copy has the problems %v", verification.Problems)
	}
}

// churn stages, loads and purges a numbered file, with one good row and one bad, and compacts and sweeps.
func churn(ctx context.Context, db *penstock.DB, n int) error {
	own, err := db.Stage(ctx, "own")
	if err != nil {
		return err
	}
	if _, err := own.Put(ctx, fmt.Sprintf("%d.csv", n), strings.NewReader(fmt.Sprintf("%d\nbad\n", n))); err != nil {
		return err
	}
	if _, err := db.Copy(ctx, pipe.Copy{Into: "t", From: "own", OnError: pipe.Continue, Purge: true}); err != nil {
		return err
	}
	target, err := db.Table(ctx, "t")
	if err != nil {
		return err
	}
	if err := target.Compact(ctx); err != nil {
		return err
	}
	return db.Sweep(ctx)
}

func TestBackupBesideLoadsRestores(t *testing.T) {
	ctx := t.Context()
	dir := t.TempDir()
	db := openFolder(t, dir, penstock.Options{GracePeriod: time.Nanosecond})
	runScript(t, db, `CREATE TABLE t (id INT); CREATE STAGE own`)
	reader := openFolder(t, dir, penstock.Options{ReadOnly: true})
	laketest.Check(t, churn(ctx, db, 1))
	done := 1
	acknowledged := map[string]int{} // by backup
	for _, from := range []*penstock.DB{db, reader, db, reader} {
		to := filepath.Join(t.TempDir(), "copy")
		acknowledged[to] = done
		var stop atomic.Bool
		ended := make(chan error, 1)
		go func() {
			// With no grace period, loads that never end could rightly overtake every round of a slow backup.
			const mostLoads = 10
			var err error
			for loads := 0; err == nil && loads < mostLoads && !stop.Load(); loads++ {
				done++
				err = churn(ctx, db, done)
			}
			ended <- err
		}()
		err := from.Backup(ctx, to)
		stop.Store(true)
		laketest.Check(t, errors.Join(err, <-ended))
	}

	for to, n := range acknowledged {
		before := hashFolder(t, to)
		inspected := openFolder(t, to, penstock.Options{ReadOnly: true})
		requireSound(t, inspected)
		if !maps.Equal(before, hashFolder(t, to)) {
			t.Error("reading changed the backup")
		}
		restored := openFolder(t, to, penstock.Options{})
		laketest.Check(t, churn(ctx, restored, 1_000_000))
		got := runScript(t, inspected, fmt.Sprintf(`SELECT COUNT_IF(id <= %d), COUNT(*) - COUNT(DISTINCT id), MAX(id) FROM t`, n))
		if want := fmt.Sprintf("%d|0|1000000", n); got != want {
			t.Errorf("the acknowledged, doubled and last rows are %s, want %s", got, want)
		}
	}
}

func TestBackupStartsAgainWhenASweepOvertakesIt(t *testing.T) {
	db := openFolder(t, t.TempDir(), penstock.Options{GracePeriod: time.Nanosecond})
	runScript(t, db, `CREATE TABLE t (id INT);`+strings.Repeat(`INSERT INTO t VALUES (1), (2);`, 20))
	to := t.TempDir()
	var once sync.Once
	var copied, total int64
	laketest.Check(t, db.Backup(t.Context(), to, func(c, n int64) {
		copied, total = c, n
		once.Do(func() {
			runScript(t, db, `DELETE FROM t WHERE id = 2`)
			laketest.Check(t, db.Sweep(t.Context()))
		})
	}))
	if copied == 0 || copied != total {
		t.Errorf("the progress ended at %d of %d", copied, total)
	}
	restored := openFolder(t, to, penstock.Options{})
	requireSound(t, restored)
	if got := runScript(t, restored, `SELECT COUNT(*), MAX(id) FROM t`); got != "20|1" {
		t.Errorf("the copy has %s", got)
	}
}

func TestRestoredPipeLoadsOnlyWhatTheOriginalWould(t *testing.T) {
	ctx := t.Context()
	db := openFolder(t, t.TempDir(), penstock.Options{Storage: t.TempDir()})
	runScript(t, db, `CREATE TABLE t (id INT)`)
	own, err := db.CreateStage(ctx, "own", "")
	laketest.Check(t, err)
	put := func(path, content string) {
		_, err := own.Put(ctx, path, strings.NewReader(content))
		laketest.Check(t, err)
	}
	put("before.csv", "1\n")
	_, err = db.CreatePipe(ctx, "p", pipe.Copy{Into: "t", From: "own"}, pipe.Options{AutoIngest: true})
	laketest.Check(t, err)
	put("loaded.csv", "2\n")
	laketest.Check(t, db.Drain(ctx))
	put("waiting.csv", "3\n")
	to := filepath.Join(t.TempDir(), "nightly", "copy")
	laketest.Check(t, db.Backup(ctx, to))
	restored := openFolder(t, to, penstock.Options{})
	laketest.Check(t, restored.Drain(ctx))
	if got := runScript(t, restored, `SELECT * FROM t ORDER BY id`); got != "2 3" {
		t.Errorf("the rows are %q", got)
	}
}

func TestBackupIsAsPrivateAsTheLake(t *testing.T) {
	db := openFolder(t, filepath.Join(t.TempDir(), "lake"), penstock.Options{})
	existing := t.TempDir()
	laketest.Check(t, os.Chmod(existing, 0o755))
	for _, to := range []string{existing, filepath.Join(t.TempDir(), "new")} {
		laketest.Check(t, db.Backup(t.Context(), to))
		info, err := os.Stat(to)
		laketest.Check(t, err)
		if info.Mode().Perm() != 0o700 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", to, info.Mode())
		}
	}
}

func TestFailedBackupLeavesNothing(t *testing.T) {
	ctx := t.Context()
	dir, landing, parent := t.TempDir(), t.TempDir(), t.TempDir()
	db := openFolder(t, dir, penstock.Options{LocalFolders: []string{landing}})
	runScript(t, db, `CREATE TABLE t (id INT); INSERT INTO t VALUES (1);
		CREATE STAGE landing URL = 'file://`+landing+`'; CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @landing/in`)
	laketest.Check(t, os.WriteFile(filepath.Join(parent, "notes"), nil, 0o600))
	before := hashFolder(t, parent)
	to := filepath.Join(parent, "copy")
	remote := penstock.Options{Storage: "bucket://lake/", Backends: []stage.Opener{stage.Mount("bucket", stage.Memory(nil))}}
	for want, err := range map[string]error{
		"not empty":       db.Backup(ctx, parent),
		"within the lake": db.Backup(ctx, filepath.Join(dir, "copy")),
		"would load":      db.Backup(ctx, filepath.Join(landing, "in", "copy")),
		"local folder":    db.Backup(ctx, "s3://bucket/copy"),
		"in memory":       openFolder(t, "", penstock.Options{}).Backup(ctx, to),
		"remote storage":  openFolder(t, t.TempDir(), remote).Backup(ctx, to),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	laketest.Check(t, db.Backup(ctx, filepath.Join(landing, "copy")))

	files, err := filepath.Glob(filepath.Join(dir, "data", "*", "*.parquet"))
	laketest.Check(t, err)
	content, err := os.ReadFile(files[0])
	laketest.Check(t, err)
	content[5]++
	laketest.Check(t, os.WriteFile(files[0], content, 0o600))
	if err := db.Backup(ctx, to); !errors.Is(err, penstock.ErrDamaged) {
		t.Errorf("with a damaged file: %v", err)
	}
	laketest.Check(t, os.Remove(files[0]))
	if err := db.Backup(ctx, to); !errors.Is(err, penstock.ErrDamaged) {
		t.Errorf("with a missing file: %v", err)
	}
	if after := hashFolder(t, parent); !maps.Equal(before, after) {
		t.Errorf("the backups left %v", after)
	}
}
