package access_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

func TestAStageCannotReachTheLake(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	l := laketest.Open(t, filepath.Join(dir, "lake"), penstock.Options{}).Define("s TEXT")
	around, err := l.CreateStage(ctx, "around", dir)
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(around.Put(ctx, "lake.csv", strings.NewReader("hello\n"))))

	result, err := l.Copy(ctx, pipe.Copy{Into: "t", From: "around", OnError: pipe.Continue, Purge: true})
	laketest.Check(t, err)
	laketest.Equal(t, len(result.Files), 1)
	laketest.Equal(t, l.Rows(), "hello")
	laketest.Is(t, around.Remove(ctx, "lake/catalog.db"), stage.ErrInvalidPath)
	laketest.Is(t, laketest.Err(around.Get(ctx, "lake/catalog.db")), stage.ErrInvalidPath)
	laketest.Is(t, laketest.Err(around.Put(ctx, "lake/catalog.db", strings.NewReader(""))), stage.ErrInvalidPath)

	for _, own := range []string{"lake", "lake/data", "lake/stages/user"} {
		laketest.Says(t, laketest.Err(l.CreateStage(ctx, "own", filepath.Join(dir, own))), "the lake's own")
	}
}

func TestLinksDoNotLeadAStageIntoTheLake(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	l := laketest.Open(t, filepath.Join(dir, "lake"), penstock.Options{}).Define("s TEXT")
	if err := errors.Join(os.Symlink("lake", filepath.Join(dir, "link")), os.Symlink("lake/lake.id", filepath.Join(dir, "id.csv"))); err != nil {
		t.Skip("this system makes no links: ", err)
	}
	around, err := l.CreateStage(ctx, "around", dir)
	laketest.Check(t, err)
	for _, prefix := range []string{"", "link/"} {
		laketest.Equal(t, len(laketest.Collect(t, around.List(ctx, prefix))), 0)
	}
	laketest.Is(t, laketest.Err(around.Get(ctx, "id.csv")), stage.ErrInvalidPath)
	laketest.Is(t, around.Remove(ctx, "link/lake.id"), stage.ErrInvalidPath)
	laketest.Is(t, laketest.Err(around.Put(ctx, "link/data/new/a", strings.NewReader(""))), stage.ErrInvalidPath)
	laketest.Says(t, laketest.Err(l.CreateStage(ctx, "own", filepath.Join(dir, "link", "stages", "new"))), "the lake's own")
}

// Only Linux lists a process's watches.
func TestAWatchStaysOutOfTheLake(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this reads /proc")
	}
	watches := func() (n int) {
		descriptors, err := filepath.Glob("/proc/self/fdinfo/*")
		laketest.Check(t, err)
		for _, descriptor := range descriptors {
			facts, _ := os.ReadFile(descriptor) // the listing's own is closed by now
			n += strings.Count(string(facts), "inotify wd:")
		}
		return n
	}
	above := t.TempDir()
	l := laketest.Open(t, filepath.Join(above, "lake"), penstock.Options{})
	watchesOf := func(dir string) int {
		s, err := l.Stage(t.Context(), "file://"+dir)
		laketest.Check(t, err)
		events, err := s.Backend().(stage.Watcher).Watch(t.Context(), "")
		laketest.Check(t, err)
		defer func() { laketest.Check(t, events.Close()) }()
		return watches()
	}
	laketest.Equal(t, watchesOf(above), watchesOf(t.TempDir()))
}

func TestALakeThatLostItsCatalogDoesNotOpenEmpty(t *testing.T) {
	laketest.SQLiteOnly(t)
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{}).Define("s TEXT")
	l.Put("a.csv", "hello\n")
	l.Load(pipe.Copy{})
	laketest.Check(t, l.Close())
	laketest.Check(t, os.Remove(filepath.Join(dir, "catalog.db")))
	laketest.Says(t, laketest.Err(penstock.Open(t.Context(), dir, nil)), "no catalog.db")
}
