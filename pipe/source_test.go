package pipe_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

var fromQueue = pipe.Options{Events: "queue"}

func TestOneSourceFeedsSeveralPipesBeforeItIsAcknowledged(t *testing.T) {
	r := piped(t, pipe.Copy{Prefix: "x/"}, fromQueue)
	other := r.another("other", pipe.Copy{From: "test://y/"}, fromQueue)
	r.Put("x/a", "1")
	r.Put("y/b", "2")
	r.Put("z/c", "3")
	var pending []int64
	r.events.onAck = func() error {
		s, err := other.Status(t.Context())
		pending = append(pending, r.status().Pending, s.Pending)
		return err
	}
	r.events.announce("z/c", "y/b", "x/a", "x/../z/c", "x/")
	r.drainTo("1")
	laketest.Equal(t, fmt.Sprint(pending), "[1 1]")
	r.ok(other.Drain(t.Context()))
	laketest.Equal(t, r.Rows(), "1 2")
}

func TestRepeatedReorderedAndFailingDeliveries(t *testing.T) {
	r := piped(t, pipe.Copy{}, fromQueue)
	r.Put("a", "1")
	r.Put("b", "2")
	r.events.announce("b", "b")
	r.events.announce("a", "b")
	r.events.fail(stage.ErrTransient)
	laketest.Is(t, r.p.Drain(t.Context()), stage.ErrTransient)
	contains(t, r.status().EventError, stage.ErrTransient.Error())

	r.events.fail(nil)
	r.events.onAck = func() error { return stage.ErrDenied }
	laketest.Is(t, r.p.Drain(t.Context()), stage.ErrDenied)
	r.events.onAck = nil
	r.drainTo("2 1")

	r.ok(r.In.Remove(t.Context(), "a"))
	r.events.announce("a")
	r.drainTo("2 1")
	r.hasHistory("b=LOADED a=LOADED")
	laketest.Equal(t, r.status().EventError, "")
}

func TestASourceNamedAsTheSchemeServesAutoIngest(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.Reopen(penstock.Options{EventSources: map[string]stage.EventSource{"test": r.events}})
	r.create(pipe.Copy{}, pipe.Options{AutoIngest: true})
	r.Put("a", "1")
	r.Put("unannounced", "2")
	r.events.announce("a")
	r.drainTo("1")
	r.reopen()
	r.hasState(pipe.StoppedEventSourceMissing, 0)
}

func TestLostEventsShowUntilARefresh(t *testing.T) {
	r := piped(t, pipe.Copy{}, fromQueue)
	r.Put("a", "1")
	r.events.push(stage.Delivery{Lost: true})
	r.drainTo("")
	contains(t, r.status().EventError, "Refresh")
	laketest.Equal(t, r.refresh(pipe.Refresh{Prefix: "b"}), "")
	contains(t, r.status().EventError, "Refresh")
	laketest.Equal(t, r.refresh(pipe.Refresh{}), "a")
	r.drainTo("1")
	laketest.Equal(t, r.status().EventError, "")
}

func TestEventsNeedNoListingButAnOccasionalReconcile(t *testing.T) {
	bubble(t, pipe.Copy{}, pipe.Options{Events: "queue", Reconcile: time.Hour}, func(r *rig) {
		listings := r.breakStorage("list", "", nil)
		r.run()
		r.Put("lost", "9")
		for _, name := range []string{"1", "2", "3"} {
			r.Put(name, name)
			r.events.announce(name)
			r.wait(name)
			r.Advance(19 * time.Minute)
			r.pass(time.Second)
		}
		laketest.Equal(r.t, listings.attempts.Load(), 0)
		r.Advance(3 * time.Minute)
		r.pass(2 * time.Second)
		laketest.Equal(r.t, listings.attempts.Load(), 1)
		laketest.Equal(r.t, r.Rows(), "1 2 3 9")
		laketest.Equal(r.t, r.status().LostEvents, 1)

		r.Put("dropped", "8")
		r.events.push(stage.Delivery{Lost: true})
		r.pass(0)
		laketest.Equal(r.t, r.Rows(), "1 2 3 9 8")
		laketest.Equal(r.t, r.status().LostEvents, 2)
	})
}

func TestAReconcileWorksWhileTheSourceIsDown(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Events: "queue", Reconcile: time.Hour})
	r.Put("a", "1")
	r.events.fail(stage.ErrTransient)
	r.Advance(time.Hour)
	laketest.Is(t, r.p.Drain(t.Context()), stage.ErrTransient)
	laketest.Equal(t, r.Rows(), "1")
}

func TestRunOutlastsAFailingSource(t *testing.T) {
	bubble(t, pipe.Copy{}, fromQueue, func(r *rig) {
		r.events.fail(stage.ErrTransient)
		r.run()
		r.Put("a", "1")
		r.events.announce("a")
		r.pass(5 * time.Second)
		contains(r.t, r.status().EventError, stage.ErrTransient.Error())
		r.events.fail(nil)
		laketest.Equal(r.t, r.wait("a"), "a=LOADED")
	})
}

func TestDrainBesideRun(t *testing.T) {
	r := piped(t, pipe.Copy{}, fromQueue)
	r.run()
	var want []string
	for i := range 30 {
		want = append(want, strconv.Itoa(i))
		r.Put(want[i], want[i])
		r.events.announce(want[i], want[i/2])
		r.drainTo(strings.Join(want, " "))
	}
}

func TestARenamedFolderIsQueuedBeforeItIsListed(t *testing.T) {
	r := piped(t, pipe.Copy{Prefix: "in/x/"}, fromQueue)
	r.Put("in/x/day1/a", "1")
	r.Put("in/x/day1/.hidden", "0")
	r.Put("in/x/day2/b", "2")
	r.Put("in/y/c", "0")
	renamed := func(folder string) {
		r.events.push(stage.Delivery{Events: []stage.Event{{Path: "test://" + folder, Folder: true}}})
	}
	renamed("in/y/")
	renamed("in/x/day1/")
	r.Storage.Before = func(string, string, int64) error { return stage.ErrTransient }
	laketest.Is(t, r.p.Drain(t.Context()), stage.ErrTransient)
	r.hasState(pipe.StalledExecution, 1)
	r.Storage.Before = nil
	r.drainTo("1")
	renamed("in/")
	r.drainTo("1 2")
	r.hasState(pipe.Running, 0)
}

func TestAWrongGuessIsNoMissingFile(t *testing.T) {
	r := piped(t, pipe.Copy{}, fromQueue)
	r.Put("a b", "1")
	r.events.push(stage.Delivery{Events: []stage.Event{{Path: "test://a+b", Guess: true}, {Path: "test://a b", Guess: true}, {Path: "test://gone"}}})
	r.drainTo("1")
	r.hasHistory("gone=LOAD_FAILED a b=LOADED")
}

func TestEventsOfTheLakesOwnFilesAreIgnored(t *testing.T) {
	r := &rig{t: t, events: &cloudQueue{arrived: make(chan struct{}, 1)}}
	options := r.options()
	options.Storage, options.Backends = "s3://b/lake", []stage.Opener{stage.Mount("s3", stage.Memory(nil))}
	r.Lake = laketest.Open(t, t.TempDir(), options).Define("id INT")
	bucket, err := r.CreateStage(t.Context(), "bucket", "s3://b")
	r.ok(err)
	r.create(pipe.Copy{From: "bucket"}, fromQueue)
	r.ok(laketest.Err(bucket.Put(t.Context(), "lake.csv", strings.NewReader("1"))))
	r.events.push(stage.Delivery{Events: []stage.Event{{Path: "s3://b/lake.csv"}}})
	r.drainTo("1")
	r.events.push(stage.Delivery{Events: []stage.Event{{Path: r.Live()[0].Path}}})
	r.drainTo("1")
	r.hasHistory("lake.csv=LOADED")
	r.told("")
}
