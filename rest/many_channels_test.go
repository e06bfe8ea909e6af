package rest_test

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
)

func (r *rig) openMany(n int) {
	for i := range n {
		r.open("c" + strconv.Itoa(i)).want(200)
	}
}

func TestACallCostsTheSameBesideManyChannels(t *testing.T) {
	r := newRig(t)
	cost := func() int {
		return testenv.Allocated(func() {
			for range 20 {
				r.open("mine").want(200)
				laketest.Equal(t, r.status(defaultPipe, "mine").get("channel_statuses", "mine", "channel_name"), "mine")
				r.do("DELETE", channelPath(defaultPipe, "MINE"), "{}").want(200)
			}
		})
	}
	alone := cost()
	r.openMany(300)
	if beside := cost(); beside > 2*alone {
		t.Errorf("the calls allocate %d bytes alone, and %d beside other channels", alone, beside)
	}
}

// The DB's clock stops one open at each of its readings in turn, and another table's open must still finish.
func TestAnOpenNeverWaitsForAnotherTables(t *testing.T) {
	var readingsLeft atomic.Int64
	stopped, resume := make(chan struct{}), make(chan struct{})
	now := func() time.Time {
		if readingsLeft.Add(-1) == 0 {
			stopped <- struct{}{}
			<-resume
		}
		return laketest.Start
	}
	db := must(laketest.OpenDB(t, "", penstock.Options{Now: now}))
	t.Cleanup(func() { laketest.Check(t, db.Close()) })
	must(db.CreateTable(t.Context(), "t", laketest.Columns("id INT")))
	must(db.CreateTable(t.Context(), "other", laketest.Columns("id INT")))
	l := *laketest.New(t, "id INT")
	l.DB = db
	r := serve(t, &l)

	readingsLeft.Store(0)
	r.open("first").want(200)
	readings := -readingsLeft.Load()
	if readings == 0 {
		t.Fatal("an open does not read the clock")
	}
	for i := range readings {
		readingsLeft.Store(i + 1)
		var opening sync.WaitGroup
		opening.Go(func() { r.open(fmt.Sprint("c", i)).want(200) })
		<-stopped
		r.do("PUT", channelPath("other-streaming", "c"), "{}").want(200)
		resume <- struct{}{}
		opening.Wait()
	}
}

// BenchmarkOpenChannels shows that the time for each open does not grow with the table's channels.
func BenchmarkOpenChannels(b *testing.B) {
	for _, channels := range []int{500, 5000} {
		b.Run(strconv.Itoa(channels), func(b *testing.B) {
			for b.Loop() {
				serve(b, laketest.New(b, "id INT")).openMany(channels)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*channels), "µs/open")
		})
	}
}
