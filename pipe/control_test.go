package pipe_test

import (
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func TestAPausedPipeOnlyQueues(t *testing.T) {
	bubble(t, pipe.Copy{}, autoIngest, func(r *rig) {
		r.run()
		r.ok(r.p.Pause(r.t.Context()))
		r.Put("a", "1")
		r.pass(time.Second)
		laketest.Is(r.t, r.p.Drain(r.t.Context()), pipe.ErrNotRunning)
		r.hasState(pipe.Paused, 1)
		r.Advance(14*day - time.Second)
		r.ok(r.p.Resume(r.t.Context()))
		r.pass(0)
		laketest.Equal(r.t, r.Rows(), "1")
	})
}

func TestAStalePipeResumesByForceAndDoublesNothing(t *testing.T) {
	r := piped(t, pipe.Copy{}, fromQueue)
	r.insert("late")
	r.send("a", "1")
	r.drainTo("1")
	r.ok(r.p.Pause(t.Context()))
	r.Put("b", "2")
	r.events.announce("a", "b")
	for range 2 {
		laketest.Is(t, r.p.Drain(t.Context()), pipe.ErrNotRunning)
		r.Advance(10 * day)
		r.ok(r.p.Pause(t.Context()))
	}
	r.send("late", "3") // first in the queue, though the last to arrive
	laketest.Is(t, r.p.Drain(t.Context()), pipe.ErrNotRunning)
	laketest.Equal(t, r.status().Stale, true)
	laketest.Is(t, r.p.Resume(t.Context()), pipe.ErrStale)
	r.ok(r.p.ForceResume(t.Context()))
	r.drainTo("1 3 2")
	laketest.Equal(t, r.status().Stale, false)
}

func TestChangingTheCopyKeepsQueueAndHistory(t *testing.T) {
	r := piped(t, pipe.Copy{})
	r.send("a", "1")
	r.drainTo("1")
	r.send("b", "id\n2")
	r.insert("a")
	r.ok(r.p.Alter(t.Context(), laketest.FromIn(pipe.Copy{Format: format.CSV{Header: true}})))
	r.hasState(pipe.Running, 2)
	r.drainTo("1 2")
	r.hasHistory("a=LOADED b=LOADED")
	laketest.Equal(t, r.refresh(pipe.Refresh{}), "")
}

func TestAlterTreatsNewlySelectedFilesAsANewPipeWould(t *testing.T) {
	for want, existing := range map[string]bool{"1": false, "2 1": true} {
		r := piped(t, pipe.Copy{Prefix: "x/"}, autoIngest)
		r.Put("x/unseen", "1")
		r.Put("y/there", "2")
		r.ok(r.p.Alter(t.Context(), laketest.FromIn(pipe.Copy{}), pipe.Options{AutoIngest: true, LoadExisting: existing}))
		r.drainTo(want)
	}
}

func TestAlterDuringALoad(t *testing.T) {
	for _, work := range []func(*rig){
		func(r *rig) { r.run() },
		func(r *rig) { go func() { laketest.Is(r.t, r.p.Drain(r.t.Context()), nil) }() },
	} {
		bubble(t, pipe.Copy{}, pipe.Options{}, func(r *rig) {
			release := r.stall("a")
			defer release()
			r.send("a", "1\n2")
			work(r)
			r.pass(0)
			r.ok(r.p.Alter(r.t.Context(), laketest.FromIn(pipe.Copy{Format: format.CSV{SkipLines: 1}})))
			release()
			r.pass(time.Second)
			laketest.Equal(r.t, r.Rows(), "2")
		})
	}
}

func TestReplaceForgetsAndSaysSo(t *testing.T) {
	r := piped(t, pipe.Copy{})
	r.send("a", "1")
	r.drainTo("1")
	r.insert("b", "c")
	gone, err := r.p.Replace(t.Context(), laketest.FromIn(pipe.Copy{}))
	r.ok(err)
	laketest.Equal(t, gone, pipe.Forgotten{Recorded: 1, Queued: 2})
	contains(t, gone.String(), "1 file of its history and 2 queued files")
	r.hasHistory("")
	r.hasState(pipe.Running, 0)
	laketest.Equal(t, r.refresh(pipe.Refresh{}), "a")
	r.drainTo("1 1")
}

func TestDropKeepsTheRowsAndEndsALoad(t *testing.T) {
	bubble(t, pipe.Copy{}, autoIngest, func(r *rig) {
		ctx, release := r.t.Context(), r.stall("b")
		defer release()
		r.run()
		r.Put("a", "1")
		r.wait("a")
		r.Put("b", "2")
		go func() { laketest.Is(r.t, laketest.Err(r.p.Wait(ctx, "b")), penstock.ErrNotFound) }()
		r.pass(0)
		r.ok(r.p.Drop(ctx))
		release()
		r.pass(time.Second)
		for _, err := range []error{
			laketest.Err(r.Pipe(ctx, "p")), laketest.Err(r.p.InsertFiles(ctx, "a")), laketest.Err(r.p.Status(ctx)),
			laketest.Err(r.p.Report(ctx, "")), r.p.Drain(ctx), r.p.Pause(ctx), r.p.Drop(ctx),
		} {
			laketest.Is(r.t, err, penstock.ErrNotFound)
		}
		r.create(pipe.Copy{}, autoIngest).drainTo("1")
	})
}
