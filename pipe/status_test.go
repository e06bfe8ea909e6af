package pipe_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

func TestAMissingFileIsToldOnceAndLoadsWhenItArrives(t *testing.T) {
	bubble(t, pipe.Copy{}, pipe.Options{}, func(r *rig) {
		reading := r.breakStorage("read", "late", stage.ErrTransient)
		r.run()
		r.insert("late")
		r.pass(10 * time.Second)
		r.hasHistory("late=LOAD_FAILED")
		r.told("late")
		r.hasState(pipe.Running, 0)
		laketest.Equal(r.t, r.status().Missing, 1)

		r.Put("late", "1")
		r.pass(6 * time.Second)
		r.hasState(pipe.StalledExecution, 1)
		reading.mended.Store(true)
		r.pass(3 * time.Second)
		r.hasHistory("late=LOAD_FAILED late=LOADED")
		r.told("")
		laketest.Equal(r.t, r.status().Missing, 0)
	})
}

func TestAMissingFileIsGivenUpAfter14Days(t *testing.T) {
	r := piped(t, pipe.Copy{Prefix: "x/"})
	// The right to list may cover the pipe's prefix alone.
	r.Storage.Before = func(op, path string, _ int64) error {
		if op == "list" && !strings.HasPrefix(path, "x/") {
			return stage.ErrDenied
		}
		return nil
	}
	r.insert("x/never")
	for _, missing := range []int64{1, 1, 0} {
		r.drainTo("")
		laketest.Equal(t, r.status().Missing, missing)
		r.Advance(8 * day)
	}
	r.told("x/never")
}

func TestAnExpiredRecordHidesNoMissingFile(t *testing.T) {
	r := piped(t, pipe.Copy{})
	r.send("a", "1")
	r.drainTo("1")
	r.ok(r.In.Remove(t.Context(), "a"))
	r.Advance(15 * day) // with nothing to prune the record
	r.insert("a")
	r.drainTo("1")
	laketest.Equal(t, r.status().Missing, 1)
	r.Put("a", "2")
	r.drainTo("1 2")
}

func TestNoFileIsMissingWhileItsFolderIs(t *testing.T) {
	r := newRig(t, "")
	dir := r.local()
	r.write(filepath.Join(dir, "x", "a"), "1")
	r.create(pipe.Copy{From: "local", Prefix: "x/"}).insert("x/a")
	r.ok(os.Rename(dir, dir+".away"))
	laketest.Says(t, r.p.Drain(t.Context()), `stage "local"`)
	r.hasState(pipe.StalledExecution, 1)
	r.ok(os.Rename(dir+".away", dir))
	r.drainTo("1")
	r.hasHistory("x/a=LOADED")
}

func TestAStorageFaultIsRetriedWithBackoff(t *testing.T) {
	for _, op := range []string{"stat", "open", "read"} {
		for fault, state := range map[error]pipe.State{stage.ErrTransient: pipe.StalledExecution, stage.ErrDenied: pipe.StalledPermission} {
			for _, c := range []pipe.Copy{{}, {DedupByContent: true}} {
				bubble(t, c, pipe.Options{}, func(r *rig) {
					outage := r.breakStorage(op, "a", fault)
					r.send("a", "1")
					r.send("b", "2")
					r.run()
					r.pass(4 * time.Second)
					laketest.Equal(r.t, outage.attempts.Load(), 3) // at 0, 1 and 3 seconds
					r.send("c", "3")
					r.pass(0)
					r.hasState(state, 1)
					r.hasHistory("b=LOADED c=LOADED")

					outage.mended.Store(true)
					r.pass(3 * time.Second)
					laketest.Equal(r.t, r.Rows(), "2 3 1")
					r.hasState(pipe.Running, 0)
					contains(r.t, r.status().Fault, fault.Error())
					r.told("")
				})
			}
		}
	}
}

func TestDrainReturnsAFaultAfterTheOtherFiles(t *testing.T) {
	r := piped(t, pipe.Copy{})
	outage := r.breakStorage("read", "a", stage.ErrTransient)
	r.send("a", "1")
	r.send("b", "2")
	laketest.Is(t, r.p.Drain(t.Context()), stage.ErrTransient)
	laketest.Equal(t, r.Rows(), "2")
	outage.mended.Store(true)
	r.drainTo("2 1")
}

func TestAFaultOfListingOrWatchingIsRetriedWithBackoff(t *testing.T) {
	for op, options := range map[string]pipe.Options{"list": {Poll: time.Millisecond}, "watch": autoIngest} {
		bubble(t, pipe.Copy{}, options, func(r *rig) {
			outage := r.breakStorage(op, "", stage.ErrDenied)
			r.run()
			r.send("a", "1")
			r.pass(6 * time.Second)
			laketest.Equal(r.t, outage.attempts.Load(), 3)
			laketest.Equal(r.t, r.Rows(), "1")
			r.hasState(pipe.StalledPermission, 0)
			contains(r.t, r.status().EventError, stage.ErrDenied.Error())

			outage.mended.Store(true)
			r.Put("b", "2")
			laketest.Equal(r.t, r.wait("b"), "b=LOADED")
			r.pass(0)
			r.hasState(pipe.Running, 0)
			laketest.Equal(r.t, r.status().EventError, "")
		})
	}
}

func TestAPipeOutlivesItsTable(t *testing.T) {
	bubble(t, pipe.Copy{Columns: []string{"id"}}, autoIngest, func(r *rig) {
		r.run()
		r.Put("a", "1")
		r.wait("a")
		r.ok(r.T.Drop(r.t.Context()))
		r.Put("b", "2")
		r.insert("a")
		r.pass(time.Second)
		r.hasState(pipe.StoppedMissingTable, 2)

		r.Define("other INT")
		r.pass(time.Second)
		r.hasState(pipe.StalledCompilation, 2)
		contains(r.t, r.status().Error, `"id"`)

		r.ok(r.T.Drop(r.t.Context()))
		r.Define("id INT")
		r.pass(time.Second)
		r.hasState(pipe.Running, 0)
		laketest.Equal(r.t, r.Rows(), "2")
	})
}

func TestAStageMadeElsewhereStopsThePipeUntilAlter(t *testing.T) {
	bubble(t, pipe.Copy{}, autoIngest, func(r *rig) {
		ctx := r.t.Context()
		r.run()
		r.ok(r.DropStage(ctx, "in"))
		r.insert("a")
		r.pass(time.Second)
		r.hasState(pipe.StoppedStageDropped, 1)

		r.Put("moved/a", "1")
		r.ok(laketest.Err(r.CreateStage(ctx, "in", "test://moved/")))
		r.pass(time.Second)
		r.hasState(pipe.StoppedStageAltered, 1)
		laketest.Is(r.t, laketest.Err(r.p.Refresh(ctx, pipe.Refresh{})), pipe.ErrNotRunning)

		r.ok(r.p.Alter(ctx, laketest.FromIn(pipe.Copy{}), autoIngest))
		r.Put("moved/b", "2")
		laketest.Equal(r.t, r.wait("a", "b"), "a=LOADED b=LOADED")
	})
}

func TestAWatchFollowsAnInternalStageThatIsMadeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "")
		r.run()
		for _, name := range []string{"1", "2"} {
			var err error
			r.In, err = r.CreateStage(t.Context(), "own", "")
			r.ok(err)
			r.create(pipe.Copy{From: "own"}, autoIngest).Put(name, name)
			laketest.Equal(t, r.wait(name), name+"=LOADED")
			r.ok(r.DropStage(t.Context(), "own"))
		}
	})
}

func TestAStageWithNoBackendStallsThePipe(t *testing.T) {
	r := newRig(t, t.TempDir()).create(pipe.Copy{})
	r.ok(r.Close())
	db, err := laketest.OpenDB(t, r.dir, penstock.Options{})
	r.ok(err)
	defer func() { r.ok(db.Close()) }()
	r.p, err = db.Pipe(t.Context(), "p")
	r.ok(err)
	r.insert("a")
	r.hasState(pipe.StalledInitialization, 1)
	contains(t, r.status().Error, "Options.Backends")
}

func TestStatusAsJSON(t *testing.T) {
	r := piped(t, pipe.Copy{Pattern: ".*csv"}, fromQueue)
	hasJSON := func(want string) {
		t.Helper()
		text, err := json.Marshal(r.status())
		r.ok(err)
		if got := strings.NewReplacer(`"`, "", "2025-03-01T", "", ":00Z", "").Replace(string(text)); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
	hasJSON("{executionState:RUNNING,pendingFileCount:0,notificationChannelName:queue}")

	r.breakStorage("stat", "b.csv", errors.New("down"))
	r.Put("a.csv", "1")
	r.insert("b.csv", "absent.csv")
	r.events.announce("a.csv", "notes.txt")
	r.refusal = errors.New("busy")
	r.Advance(time.Minute)
	laketest.Says(t, r.p.Drain(t.Context()), "down")
	fault := strings.NewReplacer(`"`, `\`).Replace(r.status().Fault)
	contains(t, fault, "b.csv")
	hasJSON("{executionState:STALLED_EXECUTION_ERROR,pendingFileCount:1,oldestPendingFilePath:b.csv,oldestFileTimestamp:12:00," +
		"lastIngestedFilePath:a.csv,lastIngestedTimestamp:12:01,fault:" + fault + ",lastPipeFaultTimestamp:12:01," +
		"notificationChannelName:queue,lastPulledFromChannelTimestamp:12:01,lastReceivedMessageTimestamp:12:01," +
		"lastForwardedFilePath:notes.txt,lastForwardedMessageTimestamp:12:01,missingFileCount:1,undeliveredNotificationCount:1,unattended:true}")
}
