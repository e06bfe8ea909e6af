package pipe_test

import (
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

func TestANameIsUsedOnceIn14Days(t *testing.T) {
	r := piped(t, pipe.Copy{})
	r.send("a", "1")
	r.insert("a", "a")
	r.drainTo("1")
	r.Advance(14 * day)
	r.insert("a")
	r.drainTo("1")
	r.hasHistory("a=LOADED")
	r.Advance(time.Microsecond)
	r.insert("a")
	r.drainTo("1 1")
	r.told("")
}

func TestRetentionForever(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{LoadRetention: loadmeta.Forever})
	for range 3 {
		r.send("a", "1")
		r.drainTo("1")
		r.Advance(1000 * day)
	}
}

func TestNewBytesUnderAUsedNameAreSkippedAndToldOnce(t *testing.T) {
	r := piped(t, pipe.Copy{})
	for _, content := range []string{"1", "2", "2", "1", "2"} {
		r.send("a", content)
		r.drainTo("1")
	}
	r.hasHistory("a=LOADED a=taken")
	contains(t, r.told("a"), "EveryVersion")
}

func TestEveryVersion(t *testing.T) {
	for _, weak := range []bool{false, true} {
		r := piped(t, pipe.Copy{}, pipe.Options{EveryVersion: true, Poll: time.Hour})
		r.Storage.Weak = weak
		for _, content := range []string{"1", "1", "2", "x", "x", "1", "3"} {
			r.Put("a", content)
			r.ok(r.p.Drain(t.Context()))
		}
		r.drainTo("1 2 3")
		r.hasHistory("a=LOADED a=LOADED a=LOAD_FAILED a=LOADED")
	}
}

func TestAPipeDedupsByContent(t *testing.T) {
	r := piped(t, pipe.Copy{DedupByContent: true})
	r.send("a", "1")
	r.send("twin", "1")
	r.send("bad", "x")
	r.send("bad-twin", "x")
	r.drainTo("1")
	r.send("late", "1")
	r.send("a", "2")
	r.insert("twin", "bad")
	r.drainTo("1 2")
	r.hasHistory("a=LOADED bad=LOAD_FAILED twin=same bad-twin=LOAD_FAILED late=same a=LOADED")
	r.told("bad bad-twin")
}

func TestABadFileIsTriedOnceUntilItIsRetried(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Poll: time.Hour})
	reads := r.breakStorage("open", "bad", nil)
	r.Put("bad", "1\nx")
	r.Put("good", "2")
	for range 3 {
		r.drainTo("2")
		r.insert("bad")
		laketest.Equal(t, r.refresh(pipe.Refresh{}), "")
	}
	laketest.Equal(t, reads.attempts.Load(), 1)
	r.hasHistory("bad=LOAD_FAILED good=LOADED")
	r.told("bad")

	r.ok(r.p.Retry(t.Context(), "bad"))
	r.drainTo("2")
	r.told("bad")
	r.Put("bad", "1\n3")
	r.drainTo("2")
	contains(t, r.told("bad"), "Retry")
	r.ok(r.p.Retry(t.Context(), "bad"))
	r.drainTo("2 1 3")
	r.hasHistory("bad=LOAD_FAILED good=LOADED bad=LOAD_FAILED bad=taken bad=LOADED")
	laketest.Says(t, r.p.Retry(t.Context(), "bad"), "double rows")
	laketest.Says(t, r.p.Retry(t.Context(), "unheard-of"), "has not failed")
}

func TestTruncateKeepsAPipesMetadata(t *testing.T) {
	r := piped(t, pipe.Copy{})
	r.send("a", "1")
	r.drainTo("1")
	laketest.Equal(t, outcomes(history(t, r.Lake)), "a=LOADED")
	r.ok(r.T.Truncate(t.Context()))
	r.insert("a")
	r.send("b", "2")
	r.drainTo("2")
	r.hasHistory("a=LOADED b=LOADED")
	laketest.Equal(t, outcomes(history(t, r.Lake)), "b=LOADED")
}

func TestListingNeverLoadsAFileTwice(t *testing.T) {
	for name, options := range map[string]pipe.Options{
		"poll": {Poll: time.Minute}, "watch": {AutoIngest: true}, "reconcile": {Events: "queue", Reconcile: time.Minute},
		"every version": {Poll: time.Minute, EveryVersion: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			r.Put("before", "0")
			r.create(pipe.Copy{}, options)
			r.Put("a", "1")
			r.Put("bad", "x")
			for _, days := range []time.Duration{1, 14, 1, 84} {
				r.Advance(days * day)
				r.drainTo("1")
			}
			r.Put("a", "1")
			r.events.announce("a", "bad")
			r.Advance(day)
			r.drainTo("1")
			r.hasHistory("")
			r.told("bad")

			r.Put("a", "2")
			r.Advance(day)
			r.drainTo("1 2")

			// One listing that lacks a file, as that of an unmounted disk does, proves nothing.
			r.ok(r.In.Remove(t.Context(), "a"))
			r.Advance(15 * day)
			r.drainTo("1 2")
			r.Put("a", "2")
			r.Advance(20 * day)
			r.drainTo("1 2")

			// A file that listings have lacked for 14 days is new when it returns.
			r.ok(r.In.Remove(t.Context(), "a"))
			for range 2 {
				r.Advance(14 * day)
				r.drainTo("1 2")
			}
			r.Put("a", "2")
			r.Advance(day)
			r.drainTo("1 2 2")
		})
	}
}

func TestAFailedListingForgetsNoFile(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Poll: time.Minute})
	r.Put("a", "1")
	r.drainTo("1")
	r.Advance(100 * day)
	listing := r.breakStorage("list", "", stage.ErrTransient)
	laketest.Is(t, r.p.Drain(t.Context()), stage.ErrTransient)
	listing.mended.Store(true)
	r.drainTo("1")
}

func TestPollingAgainAfterABreakLoadsNothingTwice(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Poll: time.Minute, EveryVersion: true})
	r.Put("a", "1")
	r.drainTo("1")
	r.ok(r.p.Alter(t.Context(), laketest.FromIn(pipe.Copy{}), pipe.Options{EveryVersion: true}))
	r.send("a", "2")
	r.drainTo("1 2")
	r.Advance(20 * day)
	r.ok(r.p.Alter(t.Context(), laketest.FromIn(pipe.Copy{}), pipe.Options{Poll: time.Minute}))
	r.drainTo("1 2")
}

func TestAListingRemembersEarlierVersions(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Poll: time.Minute})
	for _, step := range []struct{ content, want string }{{"1", "1"}, {"22", "1 22"}, {"1", "1 22"}, {"22", "1 22"}, {"3", "1 22 3"}} {
		r.Put("a", step.content)
		r.drainTo(step.want)
		r.Advance(15 * day)
	}
}
