package pipe_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

var fromIn = pipe.Copy{Into: "t", From: "in"}

func TestAnEventOnItsWayOutlivesAlter(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Events: "queue"})
	r.Put("a", "1")
	r.events.announce("a")
	r.ok(r.p.Alter(t.Context(), fromIn, pipe.Options{Events: "queue", Reconcile: time.Hour}))
	r.drainTo("1")
}

func TestAlterKeepsTheOptionsThatItIsNotGiven(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{AutoIngest: true})
	r.ok(r.p.Alter(t.Context(), pipe.Copy{Into: "t", From: "in", OnError: pipe.Continue}))
	r.Put("a", "1\nx")
	r.drainTo("1")
}

func TestAFileLoadedBeforeAPipeBeganToListStaysKnown(t *testing.T) {
	r := piped(t, pipe.Copy{})
	r.send("a", "1")
	r.drainTo("1")
	r.ok(r.p.Alter(t.Context(), fromIn, pipe.Options{Poll: time.Minute}))
	r.Advance(15 * day)
	r.Put("a", "1")
	r.drainTo("1")
}

func TestAnEmptyFileDoesNotUseUpItsName(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{AutoIngest: true})
	for _, content := range []string{"", "1"} {
		r.Put("a", content)
		r.drainTo(content)
	}
	r.told("")
}

func TestAnUnreadableFileDoesNotStopPruning(t *testing.T) {
	r := piped(t, pipe.Copy{})
	r.breakStorage("open", "stuck", stage.ErrDenied)
	r.send("stuck", "0")
	r.send("a", "1")
	for range 2 {
		laketest.Is(t, r.p.Drain(t.Context()), stage.ErrDenied)
		r.Advance(15 * day)
	}
	laketest.Equal(t, len(r.report("").Entries), 0)
}

func TestAChmodInMidWriteDoesNotCutSettlingShort(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells a write from a rename")
	}
	r := newRig(t, "")
	dir := r.local()
	r.create(pipe.Copy{From: "local"}, pipe.Options{AutoIngest: true, Settle: time.Hour})
	arrive := func(name, content string) {
		temporary := filepath.Join(dir, "."+name)
		r.write(temporary, content)
		r.ok(errors.Join(os.Chtimes(temporary, laketest.Start.Add(-day), laketest.Start.Add(-day)), os.Rename(temporary, filepath.Join(dir, name))))
	}
	arrive("first", "1")
	r.run()
	r.wait("first") // the watch has begun, and the first listing is over

	slow := filepath.Join(dir, "slow")
	r.write(slow, "2\n")
	r.ok(os.Chtimes(slow, r.Now(), r.Now())) // like a chmod, it moves the change time past the write's
	for r.status().LastForwardedPath != "slow" {
		runtime.Gosched()
	}
	arrive("last", "3")
	r.wait("last")
	laketest.Equal(t, r.Rows(), "1 3")
}
