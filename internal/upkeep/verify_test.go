package upkeep_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

// twoFiles returns a lake whose two data files have the same size and row count.
func twoFiles(t *testing.T, dir string) (l *laketest.Lake, first, second string) {
	l = laketest.Open(t, dir, penstock.Options{}).Define("id INT, s VARCHAR")
	for name, content := range map[string]string{"a": "1,x\n2,y\n", "b": "3,p\n4,q\n"} {
		l.Put(name, content)
		l.Load(pipe.Copy{})
	}
	files := l.Live()
	laketest.Equal(t, files[0].Size, files[1].Size)
	return l, files[0].Path, files[1].Path
}

func verified(t *testing.T, db *penstock.DB) *penstock.Verification {
	t.Helper()
	v, err := db.Verify(t.Context())
	laketest.Check(t, err)
	return v
}

func scanError(ctx context.Context, from *table.Table) error {
	scan, err := from.Scan(ctx)
	if err != nil {
		return err
	}
	defer scan.Release()
	for more := true; more; {
		more = scan.Next()
	}
	return scan.Err()
}

func rewrite(path string, change func([]byte) []byte) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, change(content), 0o600)
}

func TestVerifyPassesASoundLake(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		l := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
		laketest.Equal(t, fmt.Sprint(*verified(t, l.DB)), "{0 0 0 []}")
		l.Put("a", "1\n2\nbad\n")
		l.Load(pipe.Copy{OnError: pipe.Continue})
		laketest.Check(t, laketest.Err(l.T.Delete(t.Context(), "id = 1")))
		v := verified(t, l.DB)
		laketest.Equal(t, fmt.Sprint(v.Files, v.Rows, v.Size > l.Live()[0].Size, v.Problems, v.Err()), "2 2 true [] <nil>")
	}
}

func TestVerifyReadsEveryFileOfMany(t *testing.T) {
	const files = 520
	l := laketest.New(t, "id INT")
	l.Put("a", "1")
	for range files {
		l.Load(pipe.Copy{Force: true})
	}
	laketest.Equal(t, verified(t, l.DB).Files, files)
}

func TestVerifyAndScanFindADamagedFile(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(path, other string) error
		kind   penstock.ProblemKind
		scan   error
	}{
		"deleted": {func(path, _ string) error { return os.Remove(path) }, penstock.MissingFile, stage.ErrNotFound},
		"cut":     {func(path, _ string) error { return os.Truncate(path, 40) }, penstock.WrongSize, penstock.ErrDamaged},
		"zeroed": {func(path, _ string) error {
			return rewrite(path, func(b []byte) []byte { return make([]byte, len(b)) })
		}, penstock.WrongChecksum, penstock.ErrDamaged},
		"one bit": {func(path, _ string) error {
			return rewrite(path, func(b []byte) []byte { b[30] ^= 1; return b })
		}, penstock.WrongChecksum, penstock.ErrDamaged},
		"another file's bytes": {func(path, other string) error {
			return errors.Join(os.Remove(path), os.Link(other, path))
		}, penstock.WrongChecksum, penstock.ErrDamaged},
	} {
		t.Run(name, func(t *testing.T) {
			l, first, second := twoFiles(t, t.TempDir())
			laketest.Check(t, c.damage(second, first))
			v := verified(t, l.DB)
			if len(v.Problems) != 1 {
				t.Fatalf("the problems are %v", v.Problems)
			}
			laketest.Equal(t, v.Problems[0], penstock.Problem{Kind: c.kind, Owner: "t", Path: second, Detail: v.Problems[0].Detail})
			laketest.Is(t, v.Err(), penstock.ErrDamaged)
			laketest.Says(t, v.Err(), second)
			laketest.Is(t, scanError(t.Context(), l.T), c.scan)
		})
	}
}

func TestVerifyTakesNoFailedReadForDamage(t *testing.T) {
	storage := &laketest.Storage{Backend: stage.Memory(nil)}
	options := penstock.Options{Storage: "kept://", Backends: []stage.Opener{stage.Mount("kept", storage)}}
	l := laketest.Open(t, t.TempDir(), options).Define("id INT")
	l.Put("a", "1\nbad\n")
	l.Load(pipe.Copy{OnError: pipe.Continue})
	failOnce := func(fault func() error) {
		var once sync.Once
		storage.Before = func(op, path string, _ int64) (err error) {
			if op == "read" && strings.Contains(path, "/rejects/") {
				once.Do(func() { err = fault() })
			}
			return err
		}
	}
	failOnce(func() error { return stage.ErrDenied })
	v := verified(t, l.DB)
	laketest.Equal(t, fmt.Sprint(v.Files, len(v.Problems)), "2 1")
	laketest.Says(t, v.Err(), `unreadable file: "kept://data/`)
	laketest.Says(t, v.Err(), "access denied")
	laketest.Equal(t, errors.Is(v.Err(), penstock.ErrDamaged), false)

	failOnce(func() error { return stage.ErrTransient })
	laketest.Is(t, laketest.Err(l.Verify(t.Context())), stage.ErrTransient)
	failOnce(func() error { return stage.ErrChanged })
	laketest.Equal(t, fmt.Sprint(verified(t, l.DB).Problems), "[]")
	failOnce(func() error { return errors.Join(l.T.Truncate(t.Context()), stage.ErrNotFound) })
	laketest.Equal(t, fmt.Sprint(verified(t, l.DB).Problems), "[]")
}

func TestVerifyListsOrphansUntilTheyAreSwept(t *testing.T) {
	l, first, _ := twoFiles(t, t.TempDir())
	folder := filepath.Dir(first)
	uncommitted, unfinished, foreign := first+".parquet", filepath.Join(folder, ".penstock-tmp-1"), filepath.Join(folder, "notes.txt")
	for _, path := range []string{uncommitted, unfinished, foreign} {
		laketest.Check(t, errors.Join(os.WriteFile(path, []byte("x"), 0o600), os.Chtimes(path, time.Time{}, l.Now())))
	}
	orphans := func() (paths []string) {
		v := verified(t, l.DB)
		laketest.Check(t, v.Err())
		for _, p := range v.Problems {
			paths = append(paths, p.Path)
		}
		return paths
	}
	laketest.Equal(t, fmt.Sprint(orphans()), fmt.Sprint([]string{unfinished, uncommitted, foreign}))
	l.Advance(laketest.Day)
	laketest.AgeTemporaryFiles(t, folder, laketest.Day)
	laketest.Check(t, l.Sweep(t.Context()))
	laketest.Equal(t, fmt.Sprint(orphans()), fmt.Sprint([]string{foreign}))
}

func TestVerifyFindsADamagedCatalog(t *testing.T) {
	laketest.SQLiteOnly(t)
	dir := t.TempDir()
	l, _, second := twoFiles(t, dir)
	edit := func(statement string, args ...any) {
		db, err := sql.Open("sqlite", filepath.Join(dir, "catalog.db"))
		laketest.Check(t, err)
		laketest.Check(t, errors.Join(laketest.Err(db.Exec(statement, args...)), db.Close()))
		l.Reopen(penstock.Options{})
	}
	edit(`UPDATE data_files SET row_count = 3 WHERE path LIKE '%' || ?`, filepath.Base(second))
	laketest.Says(t, verified(t, l.DB).Err(), string(penstock.WrongRowCount)+": "+fmt.Sprintf(`%q of "t": its row count is 2, not 3`, second))

	edit(`PRAGMA writable_schema = ON;
		UPDATE sqlite_schema SET sql = 'CREATE INDEX loads_by_table ON loads (id)' WHERE name = 'loads_by_table'`)
	laketest.Says(t, verified(t, l.DB).Err(), string(penstock.DamagedCatalog)+": row 1 missing from index loads_by_table")
}

func TestOpenRefusesADamagedCatalogAndLeavesIt(t *testing.T) {
	laketest.SQLiteOnly(t)
	for _, content := range []string{"", strings.Repeat("text", 1000)} {
		dir := t.TempDir()
		l, _, _ := twoFiles(t, dir)
		path := filepath.Join(dir, "catalog.db")
		laketest.Check(t, errors.Join(l.Close(), os.WriteFile(path, []byte(content), 0o600)))
		laketest.Is(t, laketest.Err(penstock.Open(t.Context(), dir, nil)), penstock.ErrDamaged)
		left, err := os.ReadFile(path)
		laketest.Check(t, err)
		laketest.Equal(t, string(left), content)
	}
}
