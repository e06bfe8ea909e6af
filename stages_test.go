package penstock_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

func put(t *testing.T, l *laketest.Lake, from, path, content string) *stage.Stage {
	t.Helper()
	s, err := l.Stage(t.Context(), from)
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(s.Put(t.Context(), path, strings.NewReader(content))))
	return s
}

func TestKindsOfStage(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		l, ctx := laketest.Open(t, dir, penstock.Options{}).Define("id INT"), t.Context()
		folder := filepath.Join(t.TempDir(), "a b%20#")
		for name, location := range map[string]string{"own": "", "local": folder, "mounted": "test://x"} {
			laketest.Check(t, laketest.Err(l.CreateStage(ctx, name, location)))
		}
		load := func(from string) int64 {
			result, err := l.Copy(ctx, pipe.Copy{Into: "t", From: from})
			laketest.Check(t, err)
			return result.RowsLoaded
		}
		stages := []string{"~", "@%T", "@OWN", "local", "mounted", "test://y/"}
		for i, from := range stages {
			put(t, l, from, "a", strconv.Itoa(i))
		}
		for _, from := range stages {
			laketest.Equal(t, load(from), 1)
		}
		// A file is the same file by whatever stage it is reached.
		for _, from := range []string{"", "in", "file://" + filepath.ToSlash(folder) + "/."} {
			laketest.Equal(t, load(from), 0)
		}
		laketest.Equal(t, l.Rows(), "0 1 2 3 4 5")
		names, err := l.Stages(ctx)
		laketest.Check(t, err)
		laketest.Equal(t, fmt.Sprint(names), "[in local mounted own]")
	}
}

func TestBadStages(t *testing.T) {
	l, ctx := laketest.New(t, "id INT"), t.Context()
	for _, c := range []struct{ name, location, says string }{
		{"@s", "", "starts with"},
		{"test://user:secret@host/", "s", "is a URL"},
		{"s", "s3://bucket/", `no opener for "s3"`},
		{"s", "test://../x", "invalid path"},
		{"s", "test://user:secret@host/", "credentials"},
		{"s", "test://host/?sig=secret", "credentials"},
	} {
		_, err := l.CreateStage(ctx, c.name, c.location)
		laketest.Says(t, err, c.says)
		laketest.Equal(t, strings.Contains(fmt.Sprint(err), "secret"), false)
	}
	laketest.Is(t, laketest.Err(l.Stage(ctx, "s")), penstock.ErrNotFound)
	laketest.Says(t, laketest.Err(l.Stage(ctx, "in/day")), "goes in Prefix")
}

func TestDropTakesOnlyInternalFiles(t *testing.T) {
	l, ctx := laketest.OnDisk(t, "id INT"), t.Context()
	laketest.Check(t, laketest.Err(l.CreateStage(ctx, "own", "")))
	left := map[*stage.Stage]int{put(t, l, "own", "d/a", "1"): 0, put(t, l, "%t", "a", "1"): 0, put(t, l, "in", "a", "1"): 1, put(t, l, "~", "a", "1"): 1}
	laketest.Check(t, errors.Join(l.DropStage(ctx, "own"), l.DropStage(ctx, "in"), l.T.Drop(ctx)))
	for s, n := range left {
		laketest.Equal(t, len(laketest.Collect(t, s.List(ctx, ""))), n)
	}
	laketest.Is(t, l.DropStage(ctx, "own"), penstock.ErrNotFound)
	laketest.Is(t, laketest.Err(l.Stage(ctx, "%t")), penstock.ErrNotFound)
}
