package pipe_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

func TestInsertedFilesSurviveAReopenAndLoadOldestFirst(t *testing.T) {
	r := newRig(t, t.TempDir()).create(pipe.Copy{})
	r.send("c", "1")
	r.send("a", "2")
	r.send("b", "3")
	r.insert("c")
	r.reopen()
	r.hasState(pipe.Running, 3)
	r.drainTo("1 2 3")
	laketest.Equal(t, len(r.Live()), 1)
	r.reopen()
	r.insert("a")
	r.drainTo("1 2 3")
}

func TestInsertFilesGoesByPrefixAndPattern(t *testing.T) {
	r := piped(t, pipe.Copy{Prefix: "x", Pattern: `[^/]*csv`})
	r.Put("x/.a.csv", "1")
	unmatched, err := r.p.InsertFiles(t.Context(), "x/.a.csv", "x/a.txt", "x/deep/a.csv")
	r.ok(err)
	laketest.Equal(t, fmt.Sprint(unmatched), "[x/a.txt x/deep/a.csv]")
	for _, path := range []string{"y/a.csv", "x/../a.csv", "x/", ""} {
		laketest.Is(t, laketest.Err(r.p.InsertFiles(t.Context(), "x/b.csv", path)), stage.ErrInvalidPath)
	}
	r.drainTo("1")
	r.hasHistory("x/.a.csv=LOADED")
	laketest.Says(t, laketest.Err(r.p.Wait(t.Context(), "x/a.txt")), "can have no outcome")
}

func TestRefresh(t *testing.T) {
	for _, options := range []pipe.Options{{}, {Poll: time.Hour}} {
		r := newRig(t, "")
		r.Put("x/old", "1")
		r.Advance(time.Second)
		r.Put("x/edge", "2")
		r.Advance(7 * day)
		for path, content := range map[string]string{"x/bulk": "3", "x/sub/a": "4", "x/.hidden": "0", "y/other": "0"} {
			r.Put(path, content)
		}
		r.Load(pipe.Copy{Prefix: "x/bulk"})
		r.create(pipe.Copy{Prefix: "x/"}, options).drainTo("3")

		laketest.Equal(t, r.refresh(pipe.Refresh{ModifiedAfter: r.Now().Add(time.Second)}), "")
		laketest.Equal(t, r.refresh(pipe.Refresh{Prefix: "sub"}), "x/sub/a")
		r.drainTo("3 4")
		laketest.Equal(t, r.refresh(pipe.Refresh{}), "x/edge")
		r.drainTo("3 4 2")
		laketest.Equal(t, r.refresh(pipe.Refresh{ModifiedAfter: laketest.Start}), "x/old")
		r.drainTo("3 4 2 1")
	}
}

func TestRefreshLeavesOutUncertainFiles(t *testing.T) {
	r := piped(t, pipe.Copy{})
	r.send("a", "1")
	r.drainTo("1")
	r.Advance(15 * day)
	r.drainTo("1")
	all := pipe.Refresh{ModifiedAfter: laketest.Start}
	laketest.Equal(t, r.refresh(all), "")
	r.ok(r.p.Alter(t.Context(), laketest.FromIn(pipe.Copy{}), pipe.Options{LoadRetention: 100 * day}))
	laketest.Equal(t, r.refresh(all), "")
	r.ok(r.p.Alter(t.Context(), laketest.FromIn(pipe.Copy{LoadUncertainFiles: true})))
	laketest.Equal(t, r.refresh(all), "a")
	r.drainTo("1 1")
}
