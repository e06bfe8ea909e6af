package channel_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
)

// marshaler is a value whose JSON a function makes.
type marshaler func() string

func (m marshaler) MarshalJSON() ([]byte, error) { return []byte(m()), nil }

func (r *rig) openOnNewTable(name string) *channel.Channel {
	r.t.Helper()
	created, err := r.CreateTable(r.ctx, name, laketest.Columns("id INT, s VARCHAR"))
	r.ok(err)
	c, err := r.OpenChannel(r.ctx, created, "a", patient)
	r.ok(err)
	return c
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // which empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestBlockedAppendsOfManyTablesKeepToTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit, tables = 64 << 20, 100
		r := rigOf(t, laketest.Open(t, "", penstock.Options{MemoryLimit: limit}).Define("id INT"))
		quiet := r.open("a")
		var channels []*channel.Channel
		for i := range tables {
			channels = append(channels, r.openOnNewTable(fmt.Sprint("t", i)))
		}
		// Each encoding of the row gives other text, whose charge must be given back all the same.
		var encodings atomic.Int64
		growing := marshaler(func() string { return strconv.FormatInt(encodings.Add(1)*997, 10) })
		rows := channel.Maps(map[string]any{"id": growing, "s": strings.Repeat("x", 1<<20)})

		resume := r.disk.stall()
		before := liveHeap()
		var appends errgroup.Group
		for _, c := range channels {
			appends.Go(func() error { return c.Append(r.ctx, "1", rows) })
		}
		synctest.Wait()
		if held := liveHeap() - before; held > limit+limit/4 {
			t.Errorf("the appends hold %d MiB", held>>20)
		}
		small := start(func() error { return quiet.Append(r.ctx, "1", channel.Maps(map[string]any{"id": 1})) })
		laketest.Equal(t, len(small), 1)

		resume()
		r.ok(appends.Wait())
		r.ok(<-small)
		r.ok(r.Flush(r.ctx))
		for _, c := range channels {
			laketest.Equal(t, r.flush(c).RowsLoaded, 1)
		}
		charged, _ := r.budget.Usage()
		laketest.Equal(t, charged, 0)
	})
}

func TestSlowEncodingIsBoundedAndOneTableBlocksNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers = 2
		r := rigOf(t, laketest.Open(t, "", penstock.Options{Workers: workers}).Define("id INT"))
		resume := make(chan struct{})
		var encoding atomic.Int32
		slowRows := channel.Maps(map[string]any{"id": marshaler(func() string {
			encoding.Add(1)
			<-resume
			return "1"
		})})
		var appends errgroup.Group
		appendSlowly := func(table string) {
			c := r.openOnNewTable(table)
			for range 3 * workers {
				appends.Go(func() error { return c.Append(r.ctx, "", slowRows) })
			}
			synctest.Wait()
		}

		appendSlowly("first")
		r.ok(r.open("a").Append(r.ctx, "1", channel.Maps(map[string]any{"id": 1})))
		appendSlowly("second")
		appendSlowly("third")
		atOnce := encoding.Load()
		close(resume)
		r.ok(appends.Wait())
		laketest.Equal(t, atOnce, 2*workers)
	})
}
