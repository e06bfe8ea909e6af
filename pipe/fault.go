package pipe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

func newFault(err error, now time.Time) catalog.Fault {
	return catalog.Fault{Message: err.Error(), Denied: errors.Is(err, stage.ErrDenied), Time: now}
}

// isStateChange reports whether work failed only because the pipe, or something
// that it uses, has been paused, changed or dropped. That is no fault: the next
// snapshot shows the new state.
func isStateChange(err error) bool {
	return errors.Is(err, ErrNotRunning) || errors.Is(err, catalog.ErrConflict) || errors.Is(err, catalog.ErrNotFound)
}

// updateFault shows in the pipe's status how an activity ended, and returns the activity's error.
func (s *pipeSnapshot) updateFault(ctx context.Context, activity catalog.Activity, outcome error) error {
	if outcome == nil {
		return s.clearFault(ctx, activity)
	}
	if ctx.Err() != nil || isStateChange(outcome) {
		return outcome
	}
	s.lake.Logger.WarnContext(ctx, "a pipe met a fault", "pipe", s.name(), "while", activity, "error", outcome)
	if s.isLeftToOthers(ctx) {
		return outcome
	}
	if err := s.raiseFault(ctx, activity, outcome); err != nil && !isStateChange(err) {
		return errors.Join(outcome, fmt.Errorf("store that in the pipe's status: %w", err))
	}
	return outcome
}

// isLeftToOthers reports whether this process only drains a pipe that another process runs. Its
// failure may then come from its own rights, and the other process stores any failure that both meet.
func (s *pipeSnapshot) isLeftToOthers(ctx context.Context) bool {
	if s.engine.runs.Load() > 0 {
		return false
	}
	// If the reports cannot be read, the fault is stored, and that write meets the same error.
	reports, _ := s.lake.Catalog.WorkerReports(ctx, s.state.Pipe, s.engine.workerID)
	return slices.ContainsFunc(reports, func(r catalog.WorkerReport) bool { return r.State == "" })
}

func (s *pipeSnapshot) raiseFault(ctx context.Context, activity catalog.Activity, cause error) error {
	return s.lake.Catalog.RaiseFault(ctx, s.state.Pipe, activity, newFault(cause, s.lake.Now()))
}

func (s *pipeSnapshot) clearFault(ctx context.Context, activity catalog.Activity) error {
	if !s.state.Faults[activity].Active {
		return nil
	}
	return s.lake.Catalog.ClearFault(ctx, s.state.Pipe, activity)
}
