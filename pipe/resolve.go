package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// A pipe refers to its table, stage, file format and integration by name. Each batch
// resolves those names afresh, and its commit checks that none has changed. So a
// change of definitions never has to update pipes, and why a pipe cannot run is never
// stored: the cause may be this process's alone, such as a credential that it lacks.

// halt is why a pipe cannot work, short of a fault.
type halt struct {
	state State
	cause error
}

func (h *halt) Error() string {
	if h.cause == nil {
		return fmt.Sprintf("%v: it is %s", ErrNotRunning, h.state)
	}
	return fmt.Sprintf("%v: it is %s: %v", ErrNotRunning, h.state, h.cause)
}

func (h *halt) Is(target error) bool { return target == ErrNotRunning }
func (h *halt) Unwrap() error        { return h.cause }

// hidesNewFiles reports whether the pipe has a stage and events that this process cannot reach.
func (h *halt) hidesNewFiles() bool {
	switch h.state {
	case StalledPermission, StalledInitialization:
		return true
	case StoppedEventSourceMissing:
		return !errors.Is(h.cause, catalog.ErrNotFound)
	default:
		return false
	}
}

// haltFor makes a *halt of an error, unless the error says nothing of the pipe:
// the catalog did not answer, or the work was cancelled.
func (v *view) haltFor(ctx context.Context, state State, err error) error {
	if err == nil || catalog.IsReadFailure(err) || ctx.Err() != nil || v.lake.Err() != nil {
		return err
	}
	return &halt{state, err}
}

// outsideSessions hides temporary objects, since a pipe is the same for every session.
func outsideSessions(ctx context.Context) context.Context { return catalog.InSession(ctx, "") }

// prepare resolves all that loading needs, or returns a *halt.
func (v *view) prepare(ctx context.Context) error {
	ctx = catalog.Tracking(outsideSessions(ctx))
	if err := v.openTable(ctx); err != nil {
		return err
	}
	makePlan := v.makeStreamPlan
	if !v.isStreaming() {
		if err := v.openStage(ctx); err != nil {
			return err
		}
		if err := v.resolveCopy(ctx); err != nil {
			return err
		}
		makePlan = v.makePlan
	}
	if err := makePlan(ctx); errors.Is(err, catalog.ErrNotFound) {
		return &halt{StoppedMissingTable, err}
	} else if err != nil {
		return v.haltFor(ctx, StalledCompilation, err)
	}
	if err := v.checkSource(ctx); err != nil {
		return err
	}
	if !v.state.PausedAt.IsZero() {
		return &halt{state: Paused}
	}
	return nil
}

// openTable resolves the table, or returns a *halt.
func (v *view) openTable(ctx context.Context) error {
	return v.haltFor(ctx, StoppedMissingTable, v.findTable(outsideSessions(ctx)))
}

// openStage resolves the stage, or returns a *halt.
func (v *view) openStage(ctx context.Context) error {
	err := v.findStage(outsideSessions(ctx))
	location := v.state.Definition.Location
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		return &halt{StoppedStageDropped, err}
	case errors.Is(err, stage.ErrDenied):
		return &halt{StalledPermission, err}
	case err != nil:
		return v.haltFor(ctx, StalledInitialization, err)
	case !sameLocation(location, v.from.URL()):
		return &halt{StoppedStageAltered, fmt.Errorf("the stage was at %q and is at %q; Alter the pipe to follow it", location, v.from.URL())}
	}
	return nil
}

// sameLocation takes an internal stage that is made again for the same place.
func sameLocation(a, b string) bool { return a == b || access.IsInternal(a) && access.IsInternal(b) }

// resolveCopy gives the Copy the format and the options that it inherits now, or
// returns a *halt and leaves it as it was stored.
func (v *view) resolveCopy(ctx context.Context) error {
	if v.isStreaming() {
		return nil
	}
	ctx = outsideSessions(ctx)
	c, state, err := v.engine.statements.BindPipe(ctx, v.state.Pipe, v.Copy)
	if err != nil {
		return v.haltFor(ctx, state, err)
	}
	s, err := newSettings(c, []Options{v.options})
	if err != nil {
		return &halt{StalledCompilation, err}
	}
	if s.Copy, err = v.engine.withDefaultFormat(ctx, s.Copy); errors.Is(err, catalog.ErrNotFound) {
		return &halt{StoppedFormatDropped, err}
	} else if err != nil {
		return v.haltFor(ctx, StalledCompilation, err)
	}
	v.Copy, v.identity = s.Copy, s.identity()
	return v.haltFor(ctx, StalledCompilation, v.check(ctx))
}

// resolveCopyIfRunning is resolveCopy for work that a stopped pipe does too.
func (v *view) resolveCopyIfRunning(ctx context.Context) error {
	if err := v.resolveCopy(ctx); !errors.Is(err, ErrNotRunning) {
		return err
	}
	return nil
}

// checkSource returns a *halt if the pipe's events cannot be had in this process.
func (v *view) checkSource(ctx context.Context) error {
	d := v.state.Definition
	if !d.Queue {
		if d.Source != "" && v.engine.sources[d.Source] == nil {
			return &halt{StoppedEventSourceMissing, fmt.Errorf("Options.EventSources has no %q", d.Source)}
		}
		return nil
	}
	_, err := v.lake.Access.QueueSpec(ctx, d.Source)
	switch {
	case errors.Is(err, catalog.ErrNotFound), errors.Is(err, access.ErrNoQueue):
		return &halt{StoppedEventSourceMissing, err}
	case errors.Is(err, stage.ErrDenied):
		return &halt{StalledPermission, err}
	}
	return err
}
