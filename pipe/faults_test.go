package pipe_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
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

func TestUnreadableFilesNeverLoad(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	laketest.Check(t, laketest.Err(io.WriteString(w, wide(1, 2000))))
	laketest.Check(t, w.Close())
	for name, c := range map[string]struct{ file, code string }{
		"gzip cut in half":     {zipped.String()[:zipped.Len()/2], "100079"},
		"gzip with no trailer": {zipped.String()[:zipped.Len()-8], "100079"},
		"an unclosed quote":    {"1,a\n2,\"b\n3,c\n", "100065"},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "id INT, s VARCHAR")
			l.Put("bad", c.file)
			l.Put("good", "9,z")
			laketest.Equal(t, rowError(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(pipe.Copy{})))).Code, c.code)
			result := l.Load(pipe.Copy{OnError: pipe.Continue})
			laketest.Equal(t, brief(result), "bad=LOAD_FAILED good=LOADED")
			laketest.Equal(t, rowError(t, result.Err()).Code, c.code)
			laketest.Equal(t, l.Rows(), "9|z")
		})
	}
}

func TestFileThatChangesOrVanishesUnderTheRead(t *testing.T) {
	const rows = 2500
	rewrite := func(ctx context.Context, s *stage.Stage) error {
		return laketest.Err(s.Put(ctx, "a", strings.NewReader(wide(2, rows))))
	}
	remove := func(ctx context.Context, s *stage.Stage) error { return s.Remove(ctx, "a") }
	for name, c := range map[string]struct {
		weak         bool
		meddle       func(context.Context, *stage.Stage) error
		reason, next string
	}{
		"rewritten":                      {false, rewrite, "changed", strings.Repeat(" 2", rows)},
		"rewritten under a weak version": {true, rewrite, "changed", strings.Repeat(" 2", rows)},
		"removed":                        {false, remove, "vanished", ""},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "id INT, s VARCHAR")
			l.Put("a", wide(1, rows))
			l.Put("b", "9,z")
			meddle := sync.OnceValue(func() error { return c.meddle(t.Context(), l.In) })
			l.Storage.Weak, l.Storage.Before = c.weak, func(_, _ string, offset int64) error {
				if offset > 0 {
					return meddle()
				}
				return nil
			}
			result := l.Load(pipe.Copy{})
			laketest.Equal(t, brief(result), "a="+c.reason+" b=LOADED")
			laketest.Says(t, result.Err(), `"a" was skipped`)
			laketest.Equal(t, len(history(t, l)), 1)
			l.Load(pipe.Copy{})
			laketest.Equal(t, l.Rows("id"), "9"+c.next)
		})
	}
}

func TestFileThatIsAwayWhileItIsCheckedDoesNotLoadTwice(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Storage.Weak = true
	l.Put("a", "1")
	l.Load(pipe.Copy{})
	var calls atomic.Int32
	l.Storage.Before = func(op, _ string, _ int64) error {
		if op == "open" && calls.Add(1) == 1 {
			return stage.ErrNotFound
		}
		return nil
	}
	laketest.Equal(t, brief(l.Load(pipe.Copy{})), "a=vanished")
	laketest.Equal(t, l.Rows(), "1")
}

func TestStorageFaultsMarkNothingFailed(t *testing.T) {
	for _, failing := range []string{"list", "open", "read"} {
		for _, fault := range []error{stage.ErrDenied, stage.ErrTransient, io.ErrUnexpectedEOF} {
			l := laketest.New(t, "id INT")
			l.Put("a", "1")
			l.Put("b", "2")
			l.Storage.Before = func(op, path string, _ int64) error {
				if op == failing && path != "a" {
					return fault
				}
				return nil
			}
			err := laketest.Err(l.Copy(t.Context(), laketest.FromIn(pipe.Copy{OnError: pipe.Continue})))
			laketest.Is(t, err, fault)
			if failing != "list" {
				laketest.Says(t, err, `file "b"`)
			}
			laketest.Equal(t, len(history(t, l)), 0)
			l.Storage.Before = nil
			laketest.Equal(t, brief(l.Load(pipe.Copy{})), "a=LOADED b=LOADED")
		}
	}
}

func TestCommitsBetweenPlanAndCommit(t *testing.T) {
	rival := func(c pipe.Copy) func(context.Context, *laketest.Lake) error {
		return func(ctx context.Context, l *laketest.Lake) error {
			return laketest.Err(l.Copy(ctx, laketest.FromIn(c)))
		}
	}
	truncate := func(ctx context.Context, l *laketest.Lake) error { return l.T.Truncate(ctx) }
	for name, c := range map[string]struct {
		copy         pipe.Copy
		meddle       func(context.Context, *laketest.Lake) error
		result, rows string
	}{
		"a truncation":         {pipe.Copy{}, truncate, "a0=LOADED a1=LOADED a2=LOADED", "0 1 2"},
		"a rival takes one":    {pipe.Copy{}, rival(pipe.Copy{Prefix: "a2"}), "a0=before a1=LOADED a2=before", "0 2 1"},
		"a rival takes all":    {pipe.Copy{}, rival(pipe.Copy{Prefix: "a"}), "a0=before a1=before a2=before", "0 1 2"},
		"a rival takes others": {pipe.Copy{}, rival(pipe.Copy{Prefix: "b"}), "a0=before a1=LOADED a2=LOADED", "0 2 1 2"},
		"a rival takes a twin": {pipe.Copy{DedupByContent: true}, rival(pipe.Copy{Prefix: "b"}), "a0=before a1=LOADED a2=same", "0 2 1"},
		"Force minds no rival": {pipe.Copy{Force: true}, rival(pipe.Copy{Prefix: "a2"}), "a0=LOADED a1=LOADED a2=LOADED", "0 2 0 1 2"},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.OnDisk(t, "id INT")
			l.Put("a0", "0")
			l.Load(pipe.Copy{})
			l.Put("a1", "1")
			l.Put("a2", "2")
			l.Put("b", "2")
			var err error
			c.copy.Prefix, c.copy.Progress = "a", onceRead(func() { err = c.meddle(t.Context(), l) })
			laketest.Equal(t, brief(l.Load(c.copy)), c.result)
			laketest.Check(t, err)
			laketest.Equal(t, l.Rows(), c.rows)
			l.Advance(time.Hour)
			l.Reopen(penstock.Options{})
			laketest.Equal(t, l.Stored(), len(l.Live()))
		})
	}
}

func TestDropBetweenPlanAndCommit(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	l.Put("a", "1")
	var dropped error
	c := laketest.FromIn(pipe.Copy{Progress: onceRead(func() { dropped = l.T.Drop(t.Context()) })})
	laketest.Is(t, laketest.Err(l.Copy(t.Context(), c)), penstock.ErrNotFound)
	laketest.Check(t, dropped)
	laketest.Equal(t, l.Stored(), 0)
}
