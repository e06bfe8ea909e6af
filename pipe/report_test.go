package pipe_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

func (r *rig) report(cursor string) pipe.Report {
	r.t.Helper()
	report, err := r.p.Report(r.t.Context(), cursor)
	r.ok(err)
	return report
}

func TestHistoryErrorsAndUsageOverATimeRange(t *testing.T) {
	r := piped(t, pipe.Copy{})
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	r.ok(errors.Join(laketest.Err(w.Write(bytes.Repeat([]byte("1\n"), 500))), w.Close()))
	r.send("a.gz", packed.String())
	r.send("bad", "x\n2\ny")
	r.Advance(time.Minute)
	r.ok(r.p.Drain(t.Context()))
	r.Advance(time.Hour)
	middle := r.Now()
	r.insert("absent")
	r.send("worse", "z")
	r.send("c", "3")
	r.ok(r.p.Drain(t.Context()))

	first := r.entries()[0]
	laketest.Equal(t, fmt.Sprint(first.Pipe, " ", first.Location, " ", first.Time.Sub(first.QueuedAt), first.Size), fmt.Sprint("p test:// 1m0s ", packed.Len()))
	for _, m := range []*loadmeta.LoadMetadata{r.p.LoadMetadata(), r.LoadMetadata(r.T)} {
		for _, c := range []struct {
			from, to        time.Time
			history, errors string
			usage           loadmeta.Usage
		}{
			{time.Time{}, middle, "a.gz=LOADED bad=LOAD_FAILED", "[bad:1 bad:3]", loadmeta.Usage{Files: 1, Rows: 500, BillableBytes: 1005}},
			{middle, time.Time{}, "absent=LOAD_FAILED worse=LOAD_FAILED c=LOADED", "[absent:0 worse:1]", loadmeta.Usage{Files: 1, Rows: 1, BillableBytes: 2}},
		} {
			laketest.Equal(t, outcomes(laketest.Collect(t, m.History(t.Context(), c.from, c.to))), c.history)
			var places []string
			for _, e := range laketest.Collect(t, m.Errors(t.Context(), c.from, c.to)) {
				places = append(places, fmt.Sprint(e.File, ":", e.Line))
			}
			laketest.Equal(t, fmt.Sprint(places), c.errors)
			usage, err := m.Usage(t.Context(), c.from, c.to)
			r.ok(err)
			laketest.Equal(t, usage, c.usage)
		}
	}
}

func TestAFilesOutcomeLastsThroughRestartsAndResubmission(t *testing.T) {
	r := newRig(t, t.TempDir()).create(pipe.Copy{})
	r.send("a", "1")
	r.drainTo("1")
	cursor := r.report("").Next
	r.send("b", "x")
	r.drainTo("1")
	r.Advance(13 * day)
	r.reopen()
	r.run()
	r.insert("a", "b")
	laketest.Equal(t, r.wait("a", "b"), "a=LOADED b=LOAD_FAILED")
	report := r.report(cursor)
	laketest.Equal(t, outcomes(report.Entries), "b=LOAD_FAILED")
	laketest.Equal(t, report.Complete, true)
}

func TestReportPagesAndTellsOfPruning(t *testing.T) {
	r := piped(t, pipe.Copy{}, pipe.Options{Poll: time.Hour})
	for i := range 501 {
		r.Put(fmt.Sprintf("%03d", i), "")
	}
	r.drainTo("")
	first := r.report("")
	laketest.Equal(t, len(first.Entries), 500)
	second := r.report(first.Next)
	laketest.Equal(t, outcomes(second.Entries), "500=LOADED")
	laketest.Equal(t, len(r.report(second.Next).Entries), 0)

	r.Advance(15 * day)
	r.Put("new", "1")
	r.drainTo("1")
	for cursor, complete := range map[string]bool{"": true, first.Next: false, second.Next: true} {
		report := r.report(cursor)
		laketest.Equal(t, outcomes(report.Entries), "new=LOADED")
		laketest.Equal(t, report.Complete, complete)
	}
	laketest.Says(t, laketest.Err(r.p.Report(t.Context(), "1_2x")), "not a cursor")
}

func TestExpiredHistoryIsPrunedWithItsRejects(t *testing.T) {
	for _, work := range []func(*rig){
		func(r *rig) { r.drainTo("1") },
		func(r *rig) {
			defer r.run()()
			r.pass(0)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, t.TempDir())
			r.Reopen(penstock.Options{}) // nobody takes notifications
			r.create(pipe.Copy{OnError: pipe.Continue}).send("a", "1\nx")
			r.drainTo("1")
			laketest.Equal(t, r.Stored(), 2)
			laketest.Equal(t, r.status().Undelivered, 1)
			for _, d := range []time.Duration{15 * day, 2 * time.Hour} {
				r.Advance(d)
				work(r)
			}
			laketest.Equal(t, len(r.report("").Entries), 0)
			laketest.Equal(t, r.Stored(), 1)
			laketest.Equal(t, r.status().Undelivered, 0)
		})
	}
}
