package pipe_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

func TestCopyAndAPipeLoadAFileOnce(t *testing.T) {
	r := piped(t, pipe.Copy{From: "test://x/"})
	r.Put("x/a", "1")
	r.insert("a")
	r.drainTo("1")
	r.Put("x/b", "2")
	laketest.Equal(t, brief(r.Load(pipe.Copy{})), "x/a=before x/b=LOADED")
	for range 2 {
		r.insert("b")
		r.drainTo("1 2")
	}
	r.hasHistory("a=LOADED b=before")
	r.told("")

	file, err := r.In.Stat(t.Context(), "x/a")
	r.ok(err)
	verdicts, err := r.LoadMetadata(r.T).Check(t.Context(), r.In, loadmeta.ByPathAndContent, file)
	r.ok(err)
	laketest.Equal(t, verdicts[0].Previous.Pipe, "p")

	r.Load(pipe.Copy{Force: true})
	laketest.Equal(t, r.Rows(), "1 2 1 2")
	r.ok(r.T.Truncate(t.Context()))
	r.insert("b")
	r.drainTo("2")
	laketest.Equal(t, brief(r.Load(pipe.Copy{})), "x/a=LOADED x/b=before")
}

func TestAPipeIntoAnotherTableDoesNotBindCopy(t *testing.T) {
	r := newRig(t, "")
	r.ok(laketest.Err(r.CreateTable(t.Context(), "other", laketest.Columns("id INT"))))
	r.create(pipe.Copy{Into: "other"}).send("a", "1")
	r.drainTo("")
	laketest.Equal(t, brief(r.Load(pipe.Copy{})), "a=LOADED")
}

func TestAPipeOvertakesACopy(t *testing.T) {
	for content, want := range map[string]string{"1\n": "1", "1\n2\n": "1 2"} {
		r := piped(t, pipe.Copy{})
		r.Put("a", "1\n")
		result := r.Load(pipe.Copy{Progress: onceRead(func() {
			r.send("a", content)
			r.drainTo(want)
		})})
		laketest.Equal(t, brief(result), "a=before")
		laketest.Equal(t, r.Rows(), want)
	}
}

func TestACopyOvertakesAPipe(t *testing.T) {
	r := piped(t, pipe.Copy{})
	r.send("a", "1")
	var overtaken atomic.Bool
	r.Storage.Before = func(op, _ string, _ int64) error {
		if op == "read" && !overtaken.Swap(true) {
			return laketest.Err(r.Copy(t.Context(), laketest.FromIn(pipe.Copy{})))
		}
		return nil
	}
	r.drainTo("1")
	r.hasHistory("a=before")
}

func TestCopyKnowsWhatAPollingPipeLoadedLongAgo(t *testing.T) {
	for _, truncated := range []bool{false, true} {
		r := piped(t, pipe.Copy{}, pipe.Options{Poll: time.Minute})
		r.Put("a", "1")
		r.drainTo("1")
		r.Advance(100 * day)
		r.drainTo("1")
		if truncated {
			r.ok(r.T.Truncate(t.Context()))
		}
		r.Load(pipe.Copy{})
		laketest.Equal(t, r.Rows(), "1")
	}
}

func TestCopyRemembersAPipesLoadThatItHasListed(t *testing.T) {
	r := piped(t, pipe.Copy{})
	r.send("a", "1")
	r.drainTo("1")
	r.Load(pipe.Copy{})
	r.ok(r.p.Drop(t.Context()))
	r.Advance(60 * day)
	laketest.Equal(t, brief(r.Load(pipe.Copy{})), "a=before")
	laketest.Equal(t, r.Rows(), "1")
}

func TestCopyRemembersAFileForAsLongAsItListsIt(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a", "1\nx\n")
	l.Put("log", "2\n")
	first := l.Load(pipe.Copy{OnError: pipe.Continue})
	for range 7 {
		l.Advance(10 * day)
		laketest.Equal(t, brief(l.Load(pipe.Copy{})), "a=before log=before")
	}
	l.Put("a", "1\nx\n") // as a touch would
	l.Put("log", "2\n3\n")
	laketest.Equal(t, brief(l.Load(pipe.Copy{})), "a=before log=LOADED")
	laketest.Equal(t, l.Rows(), "1 2 3")

	// The rejected rows expire all the same.
	for _, err := range l.LoadMetadata(l.T).Rejects(t.Context(), first.LoadID) {
		laketest.Says(t, err, "expired")
	}
	// An expired record is not revived.
	l.Advance(65 * day)
	laketest.Equal(t, brief(l.Load(pipe.Copy{})), "a=uncertain log=uncertain")
}

func TestTruncateForgetsListedFiles(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a", "1")
	l.Load(pipe.Copy{})
	l.Advance(2 * day)
	l.Load(pipe.Copy{})

	// This COPY renews the file's record just after the truncation.
	l.Advance(2 * day)
	l.Put("a", "1")
	truncate := sync.OnceValue(func() error { return l.T.Truncate(t.Context()) })
	l.Storage.Before = func(op, _ string, _ int64) error {
		if op == "read" {
			return truncate()
		}
		return nil
	}
	l.Load(pipe.Copy{})
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Rows(), "1")
}

func TestAWorkerThatIsOvertakenLoadsNoFileWhoseRecordWasJustPruned(t *testing.T) {
	if testenv.OnPostgres() {
		t.Skip("the second worker would wait for the first one's lease")
	}
	r := newRig(t, t.TempDir()).create(pipe.Copy{})
	r.send("a", "1")
	r.drainTo("1")
	r.insert("a")
	r.Advance(15 * day)
	rival, err := r.Peer(r.options()).Pipe(t.Context(), "p")
	r.ok(err)
	var overtaken atomic.Bool
	r.Storage.Before = func(op, _ string, _ int64) error {
		if op == "stat" && !overtaken.Swap(true) {
			return rival.Drain(t.Context())
		}
		return nil
	}
	r.drainTo("1")
}
