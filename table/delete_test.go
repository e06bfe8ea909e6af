package table_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// loadEach makes a data file of each text.
func loadEach(l *laketest.Lake, texts ...string) {
	for _, text := range texts {
		l.Put(strings.ReplaceAll(text, "\n", "-"), text)
		l.Load(pipe.Copy{})
	}
}

func TestDeleteRewritesOnlyFilesThatMatch(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	loadEach(l, "1\n2\n3", "4", "5\n6", "7\n8")
	before := l.Live()
	deleted, err := l.T.Delete(t.Context(), "id IN (2, 4, 7)")
	laketest.Check(t, err)
	laketest.Equal(t, deleted, 3)
	laketest.Equal(t, l.Rows(), "1 3 5 6 8")
	after := l.Live()
	laketest.Equal(t, len(after), 3)
	laketest.Equal(t, after[1], before[2])
	laketest.Equal(t, l.Stored(), 6)
	laketest.Equal(t, l.Load(pipe.Copy{}).RowsLoaded, 0)
}

func TestFailedDeleteLeavesNothing(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	loadEach(l, "1\n2", "3")
	for where, says := range map[string]string{
		"": "is empty", "id =": "expected an expression", "name = 1": `no column "NAME"`, "id = 1; DROP TABLE t": "one expression",
		"2 / (3 - id) = 1": "division by zero", "id": "must be BOOLEAN, and is INT",
	} {
		laketest.Says(t, laketest.Err(l.T.Delete(t.Context(), where)), says)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	laketest.Is(t, laketest.Err(l.T.Delete(ctx, "id = 1")), context.Canceled)
	laketest.Equal(t, l.Rows(), "1 2 3")
	laketest.Equal(t, l.Stored(), 2)
}

// The other change is made from within the condition, after the first file has been rewritten.
func TestDeleteIsOvertaken(t *testing.T) {
	for name, c := range map[string]struct {
		other           func(l *laketest.Lake) error
		deleted, stored int
		rows            string
	}{
		"load":       {func(l *laketest.Lake) error { loadEach(l, "5"); return nil }, 2, 5, "2 4 5"},
		"compaction": {func(l *laketest.Lake) error { return l.T.Compact(t.Context()) }, 2, 4, "2 4"},
		"delete":     {func(l *laketest.Lake) error { return laketest.Err(l.T.Delete(t.Context(), "id IN (1, 4)")) }, 1, 4, "2"},
		"sweep":      {func(l *laketest.Lake) error { l.Advance(laketest.Day); return l.Sweep(t.Context()) }, 2, 4, "2 4"},
		"truncation": {func(l *laketest.Lake) error { return l.T.Truncate(t.Context()) }, 0, 2, ""},
		"new column": {func(l *laketest.Lake) error {
			return l.T.AddColumn(t.Context(), laketest.Columns("n INT DEFAULT 9")[0])
		}, 2, 4, "2|9 4|9"},
	} {
		t.Run(name, func(t *testing.T) {
			var l *laketest.Lake
			overtaken := false
			l = laketest.Open(t, t.TempDir(), penstock.Options{Functions: map[string]any{"odd": func(id int64) bool {
				if id == 3 && !overtaken {
					overtaken = true
					laketest.Check(t, c.other(l))
				}
				return id == 1 || id == 3
			}}}).Define("id INT")
			loadEach(l, "1\n2", "3\n4")
			deleted, err := l.T.Delete(t.Context(), "odd(id)")
			laketest.Check(t, err)
			laketest.Equal(t, int(deleted), c.deleted)
			laketest.Equal(t, l.Rows(), c.rows)
			laketest.Equal(t, l.Stored(), c.stored)
		})
	}
}

func TestDeletesAtOnceCountEachRowOnce(t *testing.T) {
	for name, options := range map[string]table.Options{"ordinary": {}, "keyed": keyedBy("id")} {
		t.Run(name, func(t *testing.T) {
			deleteAtOnce(t, laketest.Open(t, "", penstock.Options{}).Define("id INT", options))
		})
	}
}

func deleteAtOnce(t *testing.T, l *laketest.Lake) {
	for i := 0; i < 30; i += 3 {
		loadEach(l, fmt.Sprintf("%d\n%d\n%d", i, i+1, i+2))
	}
	var group errgroup.Group
	var total atomic.Int64
	for _, where := range []string{"id % 2 = 0", "id % 3 = 0", "id % 5 = 0", "id % 2 = 0"} {
		group.Go(func() error {
			deleted, err := l.T.Delete(t.Context(), where)
			total.Add(deleted)
			return err
		})
	}
	group.Go(func() error { return l.T.Compact(t.Context()) })
	laketest.Check(t, group.Wait())
	laketest.Equal(t, l.Rows(), "1 7 11 13 17 19 23 29")
	laketest.Equal(t, total.Load(), 22)
}
