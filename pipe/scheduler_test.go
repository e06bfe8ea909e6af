package pipe_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

// goroutinesIn counts the goroutines that are inside a function whose name has that part.
func goroutinesIn(part string) (n int) {
	stacks := make([]byte, 16<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	for stack := range strings.SplitSeq(string(stacks), "\n\n") {
		if strings.Contains(stack, part) {
			n++
		}
	}
	return n
}

func TestIdlePipesHaveNoGoroutines(t *testing.T) {
	bubble(t, pipe.Copy{Prefix: "p/"}, pipe.Options{}, func(r *rig) {
		kinds := []pipe.Options{{}, {Poll: time.Minute}, {Events: "queue", Reconcile: time.Hour}}
		for i := range 60 {
			r.another(fmt.Sprint("idle", i), pipe.Copy{Prefix: fmt.Sprint(i, "/")}, kinds[i%len(kinds)])
		}
		r.run()
		r.pass(time.Second)
		laketest.Equal(r.t, goroutinesIn("wake.(*Task)"), 0)

		r.send("p/a", "1")
		r.pass(0)
		r.Put("2/a", "2")
		r.events.announce("2/a")
		r.pass(0)
		r.Put("1/a", "3")
		r.pass(time.Minute)
		laketest.Equal(r.t, r.Rows(), "1 2 3")
		laketest.Equal(r.t, goroutinesIn("wake.(*Task)"), 0)
	})
}

func TestRunNoticesWhatAnotherProcessDoes(t *testing.T) {
	laketest.SQLiteOnly(t) // a connection to a server cannot be used in a bubble
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		worker, other := newRig(t, dir), newRig(t, dir)
		worker.Storage.Backend = other.Storage.Backend
		worker.run()
		afterATick := func(rows string) {
			t.Helper()
			worker.pass(500 * time.Millisecond)
			laketest.Equal(t, worker.Rows(), rows)
		}
		afterATick("")

		other.create(pipe.Copy{}).send("a", "1")
		afterATick("1")

		other.ok(other.p.Pause(t.Context()))
		other.send("b", "2")
		afterATick("1")
		other.ok(other.p.Resume(t.Context()))
		afterATick("1 2")

		other.ok(other.p.Alter(t.Context(), laketest.FromIn(pipe.Copy{}), autoIngest))
		other.Put("c", "3")
		afterATick("1 2 3")
	})
}

func TestManyStoppedPipesAllResume(t *testing.T) {
	const pipes = 40
	bubble(t, pipe.Copy{}, pipe.Options{}, func(r *rig) {
		for i := range pipes {
			r.p = r.another(fmt.Sprint("stopped", i), pipe.Copy{})
			r.send(fmt.Sprint(i), "1")
		}
		r.ok(r.T.Drop(r.t.Context()))
		r.run()
		r.pass(5 * time.Second)
		r.Define("id INT")
		r.pass(2 * time.Second)
		laketest.Equal(r.t, strings.Count(r.Rows(), "1"), pipes)
	})
}

func TestAWatchFollowsTheStageOfAReplacedTable(t *testing.T) {
	bubble(t, pipe.Copy{From: "%t"}, autoIngest, func(r *rig) {
		r.run()
		r.pass(time.Second)
		result, err := r.Exec(r.t.Context(), "CREATE OR REPLACE TABLE t (id INT)")
		r.ok(err)
		result.Release()
		r.In, err = r.Stage(r.t.Context(), "%t")
		r.ok(err)
		r.Put("a", "1")
		r.pass(time.Second)
		r.hasHistory("a=LOADED")
	})
}

func TestHungListingsHoldUpNoOtherPipe(t *testing.T) {
	bubble(t, pipe.Copy{Prefix: "quick/"}, pipe.Options{Poll: time.Second}, func(r *rig) {
		for i := range 50 {
			r.another(fmt.Sprint("hung", i), pipe.Copy{Prefix: "hung/"}, pipe.Options{Poll: time.Second})
		}
		released := make(chan struct{})
		defer close(released)
		r.Storage.Before = func(_, path string, _ int64) error {
			if path == "hung/" {
				<-released
			}
			return nil
		}
		r.run()
		r.Put("quick/a", "1")
		r.pass(2 * time.Second)
		laketest.Equal(r.t, r.Rows(), "1")
	})
}
