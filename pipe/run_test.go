package pipe_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func TestStalledPipesHoldUpNoOther(t *testing.T) {
	bubble(t, pipe.Copy{Prefix: "quick"}, autoIngest, func(r *rig) {
		release := r.stall("slow")
		defer release()
		r.run()
		for i := range 4 {
			name := fmt.Sprint("slow", i)
			r.another(name, pipe.Copy{Prefix: name}, autoIngest)
			for _, suffix := range []string{"a", "b", "c"} {
				r.Put(name+suffix, "0")
				r.pass(time.Second)
			}
		}
		r.Put("quick", "1")
		r.pass(0)
		laketest.Equal(r.t, r.Rows(), "1")
		release()
		r.pass(time.Second)
		laketest.Equal(r.t, r.Rows(), "1"+strings.Repeat(" 0", 12))
	})
}

func TestFilesPassAStalledOneAndShareACommit(t *testing.T) {
	bubble(t, pipe.Copy{}, pipe.Options{}, func(r *rig) {
		release := r.stall("slow")
		defer release()
		r.run()
		r.send("slow", "0")
		for _, name := range []string{"3", "1", "2"} {
			r.pass(time.Millisecond)
			r.send(name, name)
		}
		r.wait("1", "2", "3")
		laketest.Equal(r.t, r.Rows(), "3 1 2")
		laketest.Equal(r.t, len(r.Live()), 1)
	})
}

func TestAVersionThatArrivesDuringALoadIsNotLost(t *testing.T) {
	bubble(t, pipe.Copy{}, pipe.Options{AutoIngest: true, EveryVersion: true}, func(r *rig) {
		release := r.stall("a")
		defer release()
		r.run()
		r.Put("a", "1")
		r.pass(time.Second)
		r.Put("a", "2")
		r.pass(0)
		release()
		r.pass(time.Second)
		laketest.Equal(r.t, r.Rows(), "2")
	})
}

func TestCancellingRunLeavesItsFilesQueued(t *testing.T) {
	bubble(t, pipe.Copy{}, autoIngest, func(r *rig) {
		release := r.stall("a")
		stop := r.run()
		r.Put("a", "1")
		r.pass(0)
		time.AfterFunc(time.Second, release)
		stop()
		r.hasState(pipe.Running, 1)
		laketest.Equal(r.t, r.status().Fault, "")
		r.drainTo("1")
	})
}

func TestCloseEndsRunAndWait(t *testing.T) {
	bubble(t, pipe.Copy{}, fromQueue, func(r *rig) {
		ctx := r.t.Context()
		var calls sync.WaitGroup
		calls.Go(func() { laketest.Is(r.t, r.Run(ctx), nil) })
		calls.Go(func() { laketest.Is(r.t, laketest.Err(r.p.Wait(ctx, "never")), penstock.ErrClosed) })
		r.pass(0)
		r.ok(r.Close())
		calls.Wait()
		for _, err := range []error{r.Run(ctx), r.p.Drain(ctx), laketest.Err(r.p.InsertFiles(ctx, "a"))} {
			laketest.Is(r.t, err, penstock.ErrClosed)
		}
	})
}

func TestWaitGivesOutcomesInTheOrderAsked(t *testing.T) {
	bubble(t, pipe.Copy{}, pipe.Options{}, func(r *rig) {
		r.send("a", "1")
		r.send("bad", "x")
		r.insert("absent")
		ctx, cancel := context.WithTimeout(r.t.Context(), time.Second)
		defer cancel()
		_, err := r.p.Wait(ctx, "a")
		laketest.Is(r.t, err, context.DeadlineExceeded)
		laketest.Says(r.t, err, `"a"`)

		r.run()
		laketest.Equal(r.t, r.wait("bad", "absent", "a", "a"), "bad=LOAD_FAILED absent=LOAD_FAILED a=LOADED a=LOADED")
		r.Put("bad", "2")
		r.ok(r.p.Retry(r.t.Context(), "bad"))
		laketest.Equal(r.t, r.wait("bad"), "bad=LOADED")
	})
}

func TestTwoDBsWorkOnePipe(t *testing.T) {
	dir := t.TempDir()
	one, two := newRig(t, dir), newRig(t, dir)
	two.Storage.Backend = one.Storage.Backend
	one.create(pipe.Copy{}, autoIngest).run()
	two.create(pipe.Copy{}, autoIngest).run()
	var names []string
	for i := range 100 {
		names = append(names, strconv.Itoa(i))
		one.Put(names[i], names[i])
		two.insert(names[i], names[i/2])
	}
	one.ok(errors.Join(one.p.Drain(t.Context()), two.p.Drain(t.Context())))
	laketest.Equal(t, sorted(two.Rows()), sorted(strings.Join(names, " ")))
	laketest.Equal(t, len(one.entries()), len(names))
}
