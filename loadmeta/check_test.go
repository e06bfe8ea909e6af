package loadmeta_test

import (
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

const day = laketest.Day

func TestMain(m *testing.M) { leaktest.Main(m) }

// expect checks the verdict on a staged file; "" is to load it.
func expect(t *testing.T, l *laketest.Lake, path string, want loadmeta.Reason) {
	t.Helper()
	file, err := l.In.Stat(t.Context(), path)
	laketest.Check(t, err)
	verdicts, err := l.LoadMetadata(l.T).Check(t.Context(), l.In, loadmeta.ByPathAndContent, file)
	laketest.Check(t, err)
	laketest.Equal(t, verdicts[0].Skip, want)
	laketest.Equal(t, verdicts[0].Previous != nil, want == loadmeta.AlreadyLoaded)
}

func on(l *laketest.Lake, month time.Month, date int) {
	l.Advance(time.Date(2025, month, date, 12, 0, 0, 0, time.UTC).Sub(l.Now()))
}

func TestFileWhoseRecordLapsesIsUncertain(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("first", "1")
	l.Load(pipe.Copy{})
	on(l, time.July, 1)
	l.Put("july", "2")
	on(l, time.July, 2)
	l.Load(pipe.Copy{})
	on(l, time.September, 4)
	expect(t, l, "july", loadmeta.AlreadyLoaded)
	on(l, time.November, 1)
	expect(t, l, "july", loadmeta.Uncertain)
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Rows(), "1 2")
}

func TestOldFileLoadsIntoANewTable(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{})
	l.Put("a", "1")
	l.Put("b", "2")
	on(l, time.September, 29)
	l.Define("id INT").Load(pipe.Copy{Prefix: "a"})
	on(l, time.September, 30)
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Rows(), "1 2")
}

func TestExactly64DaysIsKnown(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("loaded", "1")
	l.Put("never", "2")
	l.Load(pipe.Copy{Prefix: "loaded"})
	l.Advance(time.Microsecond)
	l.Put("younger", "3")

	l.Advance(64*day - time.Microsecond)
	l.Put("other", "4")
	l.Load(pipe.Copy{Prefix: "other"}) // prunes what it may
	expect(t, l, "loaded", loadmeta.AlreadyLoaded)
	expect(t, l, "never", "")
	l.Advance(time.Microsecond)
	expect(t, l, "loaded", loadmeta.Uncertain)
	expect(t, l, "never", loadmeta.Uncertain)
	expect(t, l, "younger", "")

	laketest.Check(t, l.T.Truncate(t.Context()))
	expect(t, l, "loaded", "")
}

func TestForever(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{LoadRetention: loadmeta.Forever}).Define("id INT")
	l.Put("a", "1")
	l.Put("b", "2")
	l.Load(pipe.Copy{Prefix: "a"})
	l.Advance(36500 * day)
	l.Load(pipe.Copy{})
	expect(t, l, "a", loadmeta.AlreadyLoaded)
	laketest.Equal(t, l.Rows(), "1 2")
}

func TestLongerRetentionDoesNotReloadWhatWasPruned(t *testing.T) {
	for _, retention := range []time.Duration{1000 * day, loadmeta.Forever} {
		l := laketest.OnDisk(t, "id INT")
		l.Put("pruned", "1")
		l.Load(pipe.Copy{})
		l.Advance(day)
		l.Put("never", "2")
		l.Advance(100 * day)
		l.Put("new", "3")
		l.Load(pipe.Copy{})
		l.Reopen(penstock.Options{LoadRetention: retention})
		expect(t, l, "pruned", loadmeta.Uncertain)
		expect(t, l, "never", "")
	}
}

func TestFileFromTheFutureIsNotForgotten(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Advance(100 * day)
	l.Put("a", "1")
	l.Advance(-100 * day)
	l.Load(pipe.Copy{})
	l.Advance(120 * day)
	l.Put("b", "2")
	l.Load(pipe.Copy{})
	expect(t, l, "a", loadmeta.AlreadyLoaded)
}

func TestContentDecides(t *testing.T) {
	for _, weak := range []bool{false, true} {
		l := laketest.New(t, "id INT")
		l.Storage.Weak = weak
		for _, content := range []string{"1", "1", "2", "1", "33"} {
			l.Put("a", content)
			l.Load(pipe.Copy{})
		}
		laketest.Equal(t, l.Rows(), "1 2 33")
	}
}

func TestStrongVersionSparesTheReread(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a", "1")
	l.Storage.Weak = true
	l.Load(pipe.Copy{})
	var opens int
	l.Storage.Before = func(op, _ string, _ int64) error {
		if op == "open" {
			opens++
		}
		return nil
	}
	for _, step := range []struct {
		weak  bool
		opens int
	}{{true, 1}, {true, 1}, {false, 1}, {false, 0}} {
		l.Storage.Weak, opens = step.weak, 0
		expect(t, l, "a", loadmeta.AlreadyLoaded)
		laketest.Equal(t, opens, step.opens)
	}
}

func TestUnknownIdentity(t *testing.T) {
	l := laketest.New(t, "id INT")
	laketest.Says(t, laketest.Err(l.LoadMetadata(l.T).Check(t.Context(), l.In, 7)), "unknown Identity")
}
