package channel_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

// slowFirstFile holds up the first data file until it is given that file's fate.
type slowFirstFile struct {
	stage.Backend
	fate    chan error
	created atomic.Int32
}

func (s *slowFirstFile) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	if s.created.Add(1) == 1 {
		if err := <-s.fate; err != nil {
			return nil, err
		}
	}
	return s.Backend.Create(ctx, path, mode)
}

func withSlowFirstFile(t *testing.T, test func(*testing.T, *rig, *slowFirstFile)) {
	synctest.Test(t, func(t *testing.T) {
		r := rigOf(t, laketest.Open(t, "", penstock.Options{}).Define("id INT, s TEXT", table.Options{Evolve: true}))
		slow := &slowFirstFile{Backend: r.disk.Backend, fate: make(chan error)}
		r.disk.Backend = slow
		test(t, r, slow)
	})
}

// large is eight rows with that id, which are enough for a head start.
func large(id int) channel.Rows {
	type text struct {
		ID int
		S  string
	}
	return channel.Structs(slices.Repeat([]text{{id, strings.Repeat("x", 1<<20)}}, 8)...)
}

func (r *rig) startFlush() <-chan error { return start(func() error { return r.Flush(r.ctx) }) }

func TestALargeGroupIsWrittenEarlyAndCommitsInTurn(t *testing.T) {
	withSlowFirstFile(t, func(t *testing.T, r *rig, slow *slowFirstFile) {
		c := r.open("a", channel.Options{MaxLag: time.Hour, Order: channel.Integers})
		r.send(c, 1, 1)
		first := r.startFlush()
		r.ok(c.Append(r.ctx, "2", large(2)))
		second := r.startFlush()
		laketest.Equal(t, slow.created.Load(), 2)
		laketest.Equal(t, r.Rows("id"), "")

		slow.fate <- nil
		r.ok(errors.Join(<-first, <-second))
		laketest.Equal(t, r.Rows("id"), "1 2 2 2 2 2 2 2 2")
		laketest.Equal(t, slow.created.Load(), 2)
		status := r.status(c)
		laketest.Equal(t, status.OffsetToken, "2")
		laketest.Equal(t, status.Replayed, 1)
	})
}

func TestAHeadStartCommitsNothingAfterAGap(t *testing.T) {
	withSlowFirstFile(t, func(t *testing.T, r *rig, slow *slowFirstFile) {
		failing, other := r.open("a"), r.open("b")
		r.send(failing, 1)
		first := r.startFlush()
		r.ok(failing.Append(r.ctx, "2", large(2)))
		r.send(other, 3)
		second := r.startFlush()
		laketest.Equal(t, slow.created.Load(), 2)

		slow.fate <- errDisk
		laketest.Is(t, <-first, errDisk)
		laketest.Is(t, <-second, errDisk)
		laketest.Equal(t, r.Rows("id"), "3")
		laketest.Equal(t, r.list(), "a= b=3")
		charged, _ := r.budget.Usage()
		laketest.Equal(t, charged, 0)
	})
}

func TestAHeadStartSeesWhatTheGroupBeforeCommitted(t *testing.T) {
	for name, c := range map[string]struct{ first, requestID, second, rows string }{
		"a request id": {`{"id":1}`, "first", `{"id":1}`, "1 2 2 2 2 2 2 2 2"},
		"a new column": {`{"id":1,"x":1}`, "second", `{"id":3,"x":3}`, "1 3 2 2 2 2 2 2 2 2"},
	} {
		t.Run(name, func(t *testing.T) {
			withSlowFirstFile(t, func(t *testing.T, r *rig, slow *slowFirstFile) {
				e := r.elastic()
				r.acked(e.AppendOnce(r.ctx, "first", lines(c.first)))
				first := r.startFlush()
				r.acked(e.AppendOnce(r.ctx, c.requestID, lines(c.second)))
				r.acked(e.Append(r.ctx, large(2)))
				second := r.startFlush()
				laketest.Equal(t, slow.created.Load() > 1, true)

				slow.fate <- nil
				r.ok(errors.Join(<-first, <-second))
				laketest.Equal(t, r.Rows("id"), c.rows)
			})
		})
	}
}

func TestAFloodOfTypedRowsKeepsToTheBudget(t *testing.T) {
	const limit, appends = 128 << 20, 200
	r := rigOf(t, laketest.Open(t, "", penstock.Options{MemoryLimit: limit}).Define("s TEXT, other NUMBER"))
	c := r.open("a")
	rows := channel.Structs(slices.Repeat([]struct{ S string }{{strings.Repeat("x", 1000)}}, 1000)...)
	for range appends {
		r.ok(c.Append(r.ctx, "", rows))
	}
	laketest.Equal(t, r.flush(c).RowsLoaded, appends*1000)
	charged, peak := r.budget.Usage()
	laketest.Equal(t, charged, 0)
	if peak > limit+limit/4 {
		t.Errorf("the peak was %d MiB", peak>>20)
	}
}
