package upkeep_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

func TestCompactionKeepsTheOrder(t *testing.T) {
	r := newRig(t)
	r.ok(r.T.Compact(t.Context()))
	for round := range int64(3) {
		r.commit(1, 2, 3)
		r.ok(r.T.Compact(t.Context()))
		r.has(6 * (round + 1))
	}
	before := r.Live()[0]
	r.ok(r.T.Compact(t.Context()))
	laketest.Equal(t, r.Live()[0], before)
}

func TestLargeFilesAreLeftAlone(t *testing.T) {
	r := newRig(t, table.Options{TargetFileSize: 4 << 10})
	r.commit(1, 2, 2000, 3, 2000, 4, 5)
	large := r.Live()[2]
	r.ok(r.T.Compact(t.Context()))
	r.has(3, 2000, 3, 2000, 9)
	laketest.Equal(t, r.Live()[1], large)
}

func TestMergedFilesKeepToTheTargetSize(t *testing.T) {
	const target = 2 << 10
	r := newRig(t, table.Options{TargetFileSize: target})
	r.commit(slices.Repeat([]int{50}, 30)...)
	r.ok(r.T.Compact(t.Context()))
	laketest.Equal(t, r.Rows(), upTo(r.last))
	laketest.Equal(t, len(r.Live()) < 10, true)
	for _, f := range r.Live() {
		laketest.Equal(t, f.Size <= target, true)
	}
}

func TestCompactionIsAtomicBesideOtherCommits(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*rig)
		sizes     []int64
	}{
		"an append": {func(r *rig) { r.commit(4) }, []int64{6, 4}},
		"a rival":   {func(r *rig) { r.commit(4); r.ok(r.T.Compact(r.t.Context())); r.commit(5) }, []int64{15}},
		"truncate":  {func(r *rig) { r.ok(r.T.Truncate(r.t.Context())); r.last = 0; r.commit(2) }, []int64{2}},
		"a sweep":   {func(r *rig) { r.Advance(time.Hour); r.ok(r.Sweep(r.t.Context())) }, []int64{6}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.commit(1, 2, 3)
			_, slow := r.interrupted(func() { c.meanwhile(r) })
			r.ok(slow.Compact(t.Context()))
			r.has(c.sizes...)
			r.Advance(time.Hour)
			r.ok(r.Sweep(t.Context()))
			laketest.Equal(t, r.Stored(), len(c.sizes))
		})
	}
}

func TestCompactionOfADroppedTableFails(t *testing.T) {
	r := newRig(t)
	r.commit(1, 2)
	_, slow := r.interrupted(func() { r.ok(r.T.Drop(t.Context())) })
	laketest.Is(t, slow.Compact(t.Context()), penstock.ErrNotFound)
	laketest.Equal(t, r.Stored(), 2)
}

func TestScansSeeAPrefixWhileRivalsCompact(t *testing.T) {
	r := newRig(t)
	appending, done := context.WithCancel(t.Context())
	var rivals sync.WaitGroup
	defer rivals.Wait()
	defer done()
	for _, l := range []*laketest.Lake{r.Lake, r.Peer(penstock.Options{})} {
		rivals.Go(func() {
			for appending.Err() == nil {
				laketest.Is(t, l.T.Compact(t.Context()), nil)
				rows := l.Rows()
				laketest.Equal(t, rows, upTo(len(strings.Fields(rows))))
			}
		})
	}
	r.commit(slices.Repeat([]int{3}, 30)...)
	laketest.Equal(t, r.Rows(), upTo(90))
}

func TestRunCompactsAndSweeps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { laketest.Is(t, r.Run(ctx), nil) })
		defer running.Wait()
		defer stop()
		pass := func(d time.Duration) {
			r.Advance(d)
			time.Sleep(time.Second)
			synctest.Wait()
		}
		synctest.Wait()
		r.commit(5000, 1, 1, 1, 1, 1, 1, 1)
		pass(10 * time.Second)
		r.has(5000, 1, 1, 1, 1, 1, 1, 1)
		r.commit(1)
		pass(10 * time.Second)
		r.has(5000, 8)
		laketest.Equal(t, r.Stored(), 10)
		pass(time.Hour)
		laketest.Equal(t, r.Stored(), 2)
	})
}
