package penstock_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

func TestReopen(t *testing.T) {
	laketest.SQLiteOnly(t)
	parent := t.TempDir()
	name := "my lake?mode=ro#1 %41"
	if runtime.GOOS == "windows" {
		name = strings.ReplaceAll(name, "?", "")
	}
	l := laketest.Open(t, filepath.Join(parent, name, "deep"), penstock.Options{}).Define("id INT")
	l.Put("a", "1")
	l.Load(pipe.Copy{})
	l.Reopen(penstock.Options{})
	laketest.Equal(t, l.Load(pipe.Copy{}).RowsLoaded, 0)
	laketest.Equal(t, l.Rows(), "1")

	laketest.Check(t, laketest.Err(os.Stat(filepath.Join(parent, name, "deep", "catalog.db"))))
	entries, err := os.ReadDir(parent)
	laketest.Check(t, err)
	laketest.Equal(t, len(entries), 1)
}

func TestLakesInMemoryAreApart(t *testing.T) {
	laketest.SQLiteOnly(t)
	t.Chdir(t.TempDir())
	l := laketest.New(t, "id INT")
	l.Put("a", "1")
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Live()[0].Path, "")
	laketest.Is(t, laketest.Err(laketest.Open(t, "", penstock.Options{}).Table(t.Context(), "t")), penstock.ErrNotFound)
	entries, err := os.ReadDir(".")
	laketest.Check(t, err)
	laketest.Equal(t, len(entries), 0)
}

func TestNewerFormat(t *testing.T) {
	laketest.SQLiteOnly(t)
	dir := t.TempDir()
	laketest.Check(t, laketest.Open(t, dir, penstock.Options{}).Close())
	raw, err := sql.Open("sqlite", filepath.Join(dir, "catalog.db"))
	laketest.Check(t, err)
	laketest.Check(t, errors.Join(laketest.Err(raw.Exec(`UPDATE lake SET format_version = 99`)), raw.Close()))

	_, err = penstock.Open(t.Context(), dir, nil)
	laketest.Is(t, err, penstock.ErrNewerFormat)
	laketest.Says(t, err, "format version 99")
}

func TestAWorkerStopsOnceANewerReleaseMigrates(t *testing.T) {
	laketest.SQLiteOnly(t)
	ctx, dir := t.Context(), t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
	l.Put("a", "1")
	l.Load(pipe.Copy{})
	laketest.Check(t, l.T.Truncate(ctx))
	raw, err := sql.Open("sqlite", filepath.Join(dir, "catalog.db"))
	laketest.Check(t, err)
	laketest.Check(t, errors.Join(laketest.Err(raw.Exec(`UPDATE lake SET format_version = 99`)), raw.Close()))

	l.Advance(laketest.Day)
	laketest.Is(t, l.Sweep(ctx), penstock.ErrNewerFormat)
	laketest.Equal(t, l.Stored(), 1)
	laketest.Is(t, laketest.Err(l.T.Scan(ctx)), penstock.ErrNewerFormat)
	laketest.Is(t, l.Run(ctx), penstock.ErrNewerFormat)
}

func TestBadOpens(t *testing.T) {
	mount := func(scheme string) stage.Opener { return stage.Mount(scheme, stage.Memory(nil)) }
	for says, options := range map[string]penstock.Options{
		"MemoryLimit":           {MemoryLimit: 1 << 20},
		"Workers":               {Workers: -1},
		"LoadRetention":         {LoadRetention: -time.Hour},
		"GracePeriod":           {GracePeriod: -1},
		"need a Catalog":        {Lease: time.Minute},
		"needs a Storage":       {StorageAccess: stage.Access{Endpoint: "localhost"}},
		"a folder or a Catalog": {Storage: "s3://bucket/"},
		"nil opener":            {Backends: []stage.Opener{nil}},
		`"file" URLs`:           {Backends: []stage.Opener{mount("file")}},
		`"s3" URLs`:             {Backends: []stage.Opener{mount("s3"), mount("S3")}},
	} {
		laketest.Says(t, laketest.Err(penstock.Open(t.Context(), "", &options)), says)
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "catalog.db")
	laketest.Check(t, os.WriteFile(file, bytes.Repeat([]byte("text"), 1000), 0o600))
	laketest.Says(t, laketest.Err(penstock.Open(t.Context(), file, nil)), "make the folder")
	laketest.Says(t, laketest.Err(penstock.Open(t.Context(), "s3://bucket/lake", nil)), "Options.Storage")
	laketest.Says(t, laketest.Err(penstock.Open(t.Context(), dir, &penstock.Options{Storage: "s3://bucket/"})), "no opener")
	laketest.Says(t, laketest.Err(penstock.Open(t.Context(), dir, nil)), "not a database")
}

func TestConcurrentFirstOpens(t *testing.T) {
	laketest.SQLiteOnly(t)
	dir := filepath.Join(t.TempDir(), "lake")
	var opens errgroup.Group
	for range 8 {
		opens.Go(func() error {
			db, err := penstock.Open(t.Context(), dir, nil)
			if err != nil {
				return err
			}
			return errors.Join(laketest.Err(db.CreateTable(t.Context(), "a.b.t", laketest.Columns("id INT"))), db.Close())
		})
	}
	laketest.Check(t, opens.Wait())
	names, err := laketest.Open(t, dir, penstock.Options{}).Tables(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, fmt.Sprint(names), "[a.b.t]")
}

func TestCreatingAgain(t *testing.T) {
	l, ctx := laketest.New(t, "id INT, s VARCHAR"), t.Context()
	l.Put("a", "1,x")
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Define("ID bigint, S text", table.Options{Compression: table.Snappy}).Rows(), "1|x")

	for _, c := range []struct {
		columns string
		option  table.Options
		says    string
	}{
		{"id INT", table.Options{}, `it also has column 2, "s" VARCHAR`},
		{"id INT, s TEXT, n INT", table.Options{}, `it has no column 3, "n" INT`},
		{"id INT, z TEXT", table.Options{}, `column 2 is "s" VARCHAR, not "z" VARCHAR`},
		{"id INT, s VARCHAR(3)", table.Options{}, `not "s" VARCHAR(3)`},
		{"id INT NOT NULL, s TEXT", table.Options{}, `not "id" INT NOT NULL`},
		{"id INT DEFAULT 1, s TEXT", table.Options{}, `not "id" INT DEFAULT 1`},
		{"id INT, s TEXT", table.Options{Compression: table.Zstd}, "compression is SNAPPY, not ZSTD"},
		{"id INT, s TEXT", table.Options{TargetFileSize: 5}, "target file size is 134217728, not 5"},
	} {
		_, err := l.CreateTable(ctx, "T", laketest.Columns(c.columns), c.option)
		laketest.Is(t, err, penstock.ErrDiffers)
		laketest.Says(t, err, c.says)
	}
	laketest.Check(t, laketest.Err(l.CreateStage(ctx, "IN", "TEST://")))
	_, err := l.CreateStage(ctx, "in", "test://other")
	laketest.Is(t, err, penstock.ErrDiffers)
	laketest.Says(t, err, `is "test://", not "test://other/"`)
}

func TestNames(t *testing.T) {
	l, ctx, columns := laketest.Open(t, "", penstock.Options{}), t.Context(), laketest.Columns("id INT")
	for _, c := range []struct{ created, sought, shown string }{
		{"Orders", "penstock.public.ORDERS", "Orders"},
		{"landing.orders", `PENSTOCK."Landing".orders`, "landing.orders"},
		{"Shop.public.orders", "shop.Public.orders", "Shop.PUBLIC.orders"},
		{`"a.b"`, `"A.B"`, `"a.b"`},
		{`"""é"""`, `"""É"""`, `"""é"""`},
		{`"../x'; --"`, `"../X'; --"`, `"../x'; --"`},
		{"x://y", "X://Y", `"x://y"`},
	} {
		laketest.Check(t, laketest.Err(l.CreateTable(ctx, c.created, columns)))
		for _, name := range []string{c.sought, c.shown} {
			found, err := l.Table(ctx, name)
			laketest.Check(t, err)
			laketest.Equal(t, found.Name(), c.shown)
			laketest.Check(t, laketest.Err(l.Stage(ctx, "%"+name)))
		}
	}
	names, err := l.Tables(ctx)
	laketest.Check(t, err)
	laketest.Equal(t, fmt.Sprint(names[len(names)-3:]), "[landing.orders Orders Shop.PUBLIC.orders]")

	for name, says := range map[string]string{
		"": "empty", "a..b": "empty", `""`: "empty", "a.b.c.d": "three parts", `"a`: "quote", `"a"b`: "quote",
		"a\x00": "not valid text", strings.Repeat("n", 256): "limit of 255",
	} {
		laketest.Says(t, laketest.Err(l.CreateTable(ctx, name, columns)), says)
	}
}

func TestCallsAfterClose(t *testing.T) {
	l, ctx := laketest.OnDisk(t, "id INT"), t.Context()
	l.Put("a", "1")
	l.Load(pipe.Copy{})
	scan, err := l.T.Scan(ctx)
	laketest.Check(t, err)
	defer scan.Release()
	laketest.Check(t, l.Close())

	laketest.Equal(t, scan.Next(), false)
	c := laketest.FromIn(pipe.Copy{})
	errs := []error{
		scan.Err(), l.T.Truncate(ctx), l.T.Drop(ctx), l.DropStage(ctx, "in"),
		laketest.Err(l.CreateTable(ctx, "u", laketest.Columns("id INT"))), laketest.Err(l.Table(ctx, "t")), laketest.Err(l.Tables(ctx)),
		laketest.Err(l.CreateStage(ctx, "s", "")), laketest.Err(l.Stage(ctx, "~")), laketest.Err(l.Stages(ctx)),
		laketest.Err(l.Copy(ctx, c)), laketest.Err(l.Preview(ctx, c, 1)), laketest.Err(l.T.Scan(ctx)), laketest.Err(l.T.Files(ctx)),
	}
	for _, err := range errs {
		laketest.Is(t, err, penstock.ErrClosed)
	}
}

func TestCloseAmongCalls(t *testing.T) {
	l := laketest.New(t, "id INT")
	var started, ended sync.WaitGroup
	for range 8 {
		started.Add(1)
		ended.Go(func() {
			_, err := l.Tables(t.Context())
			for started.Done(); err == nil; {
				_, err = l.Tables(t.Context())
			}
			laketest.Is(t, err, penstock.ErrClosed)
		})
	}
	started.Wait()
	laketest.Check(t, l.Close())
	ended.Wait()
}
