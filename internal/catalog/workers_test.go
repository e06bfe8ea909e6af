package catalog

import (
	"slices"
	"testing"
	"time"
)

func TestAReportEndsWithItsWorkerOrItsDefinition(t *testing.T) {
	ctx := t.Context()
	c := opener(t)()
	pipe := Pipe{ID: "p", Version: 1}
	stalled := WorkerReport{PipeVersion: 1, State: "STALLED", Cause: "no function", IsLocal: true}
	require := func(want ...WorkerReport) {
		t.Helper()
		got, err := c.WorkerReports(ctx, pipe, "observer")
		check(t, err)
		if !slices.Equal(got, want) {
			t.Errorf("the reports are %+v, want %+v", got, want)
		}
	}
	check(t, c.ReportWorker(ctx, "crashed", -time.Second, map[string]WorkerReport{pipe.ID: stalled}))
	require()
	check(t, c.ReportWorker(ctx, "live", time.Hour, map[string]WorkerReport{pipe.ID: stalled}))
	require(stalled)
	pipe.Version++
	require(WorkerReport{})
	check(t, c.ReportWorker(ctx, "live", 0, nil))
	require()
	if left := number(t, c, `SELECT (SELECT COUNT(*) FROM workers) + (SELECT COUNT(*) FROM worker_reports)`); left != 0 {
		t.Errorf("%d rows are left", left)
	}
}
