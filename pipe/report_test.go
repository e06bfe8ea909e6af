package pipe_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"path"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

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

func TestMetrics(t *testing.T) {
	reader := metric.NewManualReader()
	r := newRig(t, t.TempDir())
	r.Reopen(penstock.Options{MeterProvider: metric.NewMeterProvider(metric.WithReader(reader))})
	r.create(pipe.Copy{OnError: pipe.Continue}).send("a", "1\nx\n2\n")
	r.insert("absent")
	r.drainTo("1 2")
	r.insert("b", "c")
	r.Advance(time.Minute)

	var collected metricdata.ResourceMetrics
	r.ok(reader.Collect(t.Context(), &collected))
	got := map[string]float64{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		name := strings.TrimPrefix(m.Name, "penstock.")
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			for _, p := range data.DataPoints {
				of, _ := p.Attributes.Value("pipe")
				status, _ := p.Attributes.Value("status")
				got[path.Join(name, of.AsString(), status.AsString())] = float64(p.Value)
			}
		case metricdata.Gauge[int64]:
			got[name] = float64(data.DataPoints[0].Value)
		case metricdata.Gauge[float64]:
			got[name] = data.DataPoints[0].Value
		case metricdata.Histogram[float64]:
			got[name] = min(float64(data.DataPoints[0].Count), 1)
		}
	}
	laketest.Equal(t, fmt.Sprint(got),
		"map[bytes/p:6 commit.duration:1 files/p/MISSING:1 files/p/PARTIALLY_LOADED:1 pipe.queue.age:60 pipe.queue.depth:2 rejects/p:1 rows/p:2]")
}
