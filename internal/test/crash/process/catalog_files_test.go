package process_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

const (
	visitedLakeVariable = "PENSTOCK_TEST_VISITED_LAKE"
	visitScriptVariable = "PENSTOCK_TEST_VISIT_SCRIPT"
)

// visit has another process open the lake, run a script and close the lake. It
// returns the rows of the last statement. The test must start with isVisitor.
func visit(t *testing.T, dir, script string) (string, error) {
	visitor := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	visitor.Env = append(os.Environ(), visitedLakeVariable+"="+dir, visitScriptVariable+"="+script)
	said, err := visitor.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, said)
	}
	rows, _, _ := strings.Cut(string(said), "\n")
	return rows, nil
}

// isVisitor makes the visit, if that is what this process was started for.
func isVisitor(t *testing.T) bool {
	dir := os.Getenv(visitedLakeVariable)
	if dir == "" {
		return false
	}
	rows, err := laketest.Open(t, dir, penstock.Options{}).Exec(t.Context(), os.Getenv(visitScriptVariable))
	laketest.Check(t, err)
	fmt.Println(laketest.Drain(t, rows))
	return true
}

func needDescriptionLocks(t *testing.T) {
	laketest.SQLiteOnly(t)
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("this system has no open file description locks")
	}
}

func TestAProgramMayCopyItsOpenLake(t *testing.T) {
	needDescriptionLocks(t)
	if isVisitor(t) {
		return
	}
	dir := t.TempDir()
	seenByVisitor := func(script string) string {
		rows, err := visit(t, dir, script)
		laketest.Check(t, err)
		return rows
	}
	l := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
	laketest.Check(t, os.CopyFS(t.TempDir(), os.DirFS(dir)))
	laketest.Equal(t, seenByVisitor(`SELECT COUNT(*) FROM t`), "0")

	l.Put("a", "1\n2\n")
	l.Load(pipe.Copy{Purge: true})
	laketest.Equal(t, seenByVisitor(`INSERT INTO t VALUES (3); SELECT id FROM t`), "1 2 3")
	laketest.Equal(t, l.Rows(), "1 2 3")
	laketest.Check(t, l.Close())
	laketest.Equal(t, seenByVisitor(`SELECT id FROM t`), "1 2 3")
}

func TestCommitsOutlastCopiesMadeDuringThem(t *testing.T) {
	needDescriptionLocks(t)
	if isVisitor(t) {
		return
	}
	const visits, tablesInAVisit = 4, 40
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{})
	visiting, endVisits := context.WithCancel(t.Context())
	var work errgroup.Group
	work.Go(func() error {
		defer endVisits()
		for v := range visits {
			var script strings.Builder
			for i := range tablesInAVisit {
				fmt.Fprintf(&script, "CREATE TABLE theirs_%d_%d (n INT);", v, i)
			}
			if _, err := visit(t, dir, script.String()); err != nil {
				return err
			}
		}
		return nil
	})
	work.Go(func() (err error) {
		for visiting.Err() == nil && err == nil {
			err = errors.Join(copyStart(filepath.Join(dir, "catalog.db")), copyStart(filepath.Join(dir, "catalog.db-shm")))
		}
		return err
	})
	var ours int
	work.Go(func() (err error) {
		for ; visiting.Err() == nil && err == nil; ours++ {
			_, err = l.CreateTable(t.Context(), fmt.Sprint("ours_", ours), laketest.Columns("n INT"))
		}
		return err
	})
	laketest.Check(t, work.Wait())

	l.Reopen(penstock.Options{})
	tables, err := l.Tables(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, len(tables), ours+visits*tablesInAVisit)
	found, err := l.Verify(t.Context())
	laketest.Check(t, err)
	laketest.Check(t, found.Err())
}

func copyStart(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(laketest.Err(io.CopyN(io.Discard, file, 100)), file.Close())
}

func TestNoCommitIsAcknowledgedOnceTheLogIsDeleted(t *testing.T) {
	laketest.SQLiteOnly(t)
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted")
	}
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
	l.Put("a", "1")
	laketest.Check(t, os.Remove(filepath.Join(dir, "catalog.db-wal")))
	laketest.Says(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(pipe.Copy{Purge: true}))), "catalog.db-wal was moved, deleted or replaced")
	laketest.Equal(t, len(laketest.Collect(t, l.In.List(t.Context(), ""))), 1)
}

func TestAClosedLakeLeavesNoLog(t *testing.T) {
	laketest.SQLiteOnly(t)
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
	laketest.Check(t, errors.Join(l.Peer(penstock.Options{}).Close(), l.Close()))
	files, err := filepath.Glob(filepath.Join(dir, "catalog.db*"))
	laketest.Check(t, err)
	laketest.Equal(t, len(files), 1)
}

func TestSQLitesLimitOnThePathIsNamed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("SQLite has another limit here")
	}
	const limit = 504
	parent, err := filepath.EvalSymlinks(t.TempDir())
	laketest.Check(t, err)
	parent = filepath.Join(parent, strings.Repeat("a", 150), strings.Repeat("b", 150))
	longest := filepath.Join(parent, strings.Repeat("c", limit-len(parent+"//catalog.db")))

	db, err := penstock.Open(t.Context(), longest, nil)
	laketest.Check(t, err)
	laketest.Check(t, db.Close())
	laketest.Says(t, laketest.Err(penstock.Open(t.Context(), longest+"c", nil)), "505 bytes, and SQLite takes at most 504")
}
