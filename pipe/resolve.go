package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/stage"
)

// A pipe refers to its table, stage, file format and integration by name. Each batch
// resolves those names afresh, and its commit checks that none has changed. So a
// change of definitions never has to update pipes, and why a pipe cannot run is never
// stored with it: the cause may be this process's alone, such as a credential that it lacks.
// presence.go explains how other processes learn of such a cause.

// resolvedPipe is a pipe that can load: its table and stage are found, and its load is planned.
type resolvedPipe struct {
	snapshot *pipeSnapshot
	table    catalog.Table
	stage    *stage.Stage // nil for a streaming pipe
	plan     *load.Plan
}

// haltError is why a pipe cannot work, short of a fault. It is an ErrNotRunning.
type haltError struct {
	state State
	cause error // nil for a paused pipe
}

func (h *haltError) Error() string {
	if h.cause == nil {
		return fmt.Sprintf("%v: it is %s", ErrNotRunning, h.state)
	}
	return fmt.Sprintf("%v: it is %s: %v", ErrNotRunning, h.state, h.cause)
}

func (h *haltError) Is(target error) bool { return target == ErrNotRunning }
func (h *haltError) Unwrap() error        { return h.cause }

// errNoEventSource is the cause of a halt in a process that was not given the pipe's source.
var errNoEventSource = errors.New("Options.EventSources has no")

// isLocal reports whether the halt is for want of something in this process's options.
func (h *haltError) isLocal() bool {
	if errors.Is(h.cause, access.ErrNotGiven) || errors.Is(h.cause, errNoEventSource) {
		return true
	}
	// The pipe and its table compiled when they were defined, so some process has each of their functions.
	refusal, isRefusal := errors.AsType[*syntax.Error](h.cause)
	return isRefusal && refusal.Code == syntax.CodeFunction
}

// hidesNewFiles reports whether the pipe has a stage and events that this process cannot reach.
func (h *haltError) hidesNewFiles() bool {
	switch h.state {
	case StalledPermission, StalledInitialization:
		return true
	case StoppedEventSourceMissing:
		return !errors.Is(h.cause, catalog.ErrNotFound) // a dropped integration has no events for any process
	default:
		return false
	}
}

// halt makes a *haltError of an error, unless the error says nothing of the pipe:
// the catalog did not answer, or the work was cancelled.
func (s *pipeSnapshot) halt(ctx context.Context, state State, err error) error {
	if catalog.IsReadFailure(err) || ctx.Err() != nil || s.lake.Err() != nil {
		return err
	}
	return &haltError{state, err}
}

// outsideSessions hides temporary objects, since a pipe is the same for every session.
func outsideSessions(ctx context.Context) context.Context { return catalog.InSession(ctx, "") }

// resolve resolves the pipe as it is now, or returns a *haltError.
func (p *Pipe) resolve(ctx context.Context) (*resolvedPipe, error) {
	s, err := p.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	resolved, err := s.resolve(ctx)
	p.activity.noteResolution(err)
	return resolved, err
}

// resolve finds all that loading needs, or returns a *haltError.
func (s *pipeSnapshot) resolve(ctx context.Context) (*resolvedPipe, error) {
	r := &resolvedPipe{snapshot: s}
	ctx = catalog.Tracking(outsideSessions(ctx))
	for _, step := range r.steps() {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// findHalts resolves the pipe as far as this process can. It returns the first halt that is
// this process's alone, and the first that holds for every process. Either may be nil.
func (s *pipeSnapshot) findHalts(ctx context.Context) (local, shared *haltError, err error) {
	r := &resolvedPipe{snapshot: s}
	ctx = outsideSessions(ctx)
	for _, step := range r.steps() {
		err := step(ctx)
		halted, isHalted := errors.AsType[*haltError](err)
		switch {
		case err == nil:
		case !isHalted:
			return nil, nil, err
		case !halted.isLocal():
			return local, halted, nil
		case local == nil:
			local = halted
		}
	}
	return local, nil, nil
}

// steps are in the order that decides which state the status shows when several causes apply.
func (r *resolvedPipe) steps() []func(context.Context) error {
	s := r.snapshot
	return []func(context.Context) error{r.setTable, r.setStage, s.inheritOptions, r.setPlan, s.checkSource, s.checkPause}
}

func (r *resolvedPipe) setTable(ctx context.Context) (err error) {
	r.table, err = r.snapshot.openTable(ctx)
	return err
}

func (r *resolvedPipe) setStage(ctx context.Context) (err error) {
	if r.snapshot.copy.isStreaming() {
		return nil
	}
	r.stage, err = r.snapshot.openStage(ctx)
	return err
}

func (r *resolvedPipe) setPlan(ctx context.Context) (err error) {
	r.plan, err = r.snapshot.planLoad(ctx, r.table)
	if errors.Is(err, catalog.ErrNotFound) {
		return &haltError{StoppedMissingTable, err}
	}
	if err != nil {
		return r.snapshot.halt(ctx, StalledCompilation, err)
	}
	return nil
}

func (s *pipeSnapshot) checkPause(context.Context) error {
	if s.isPaused() {
		return &haltError{state: Paused}
	}
	return nil
}

// openTable finds the table, or returns a *haltError.
func (s *pipeSnapshot) openTable(ctx context.Context) (catalog.Table, error) {
	table, err := findTable(outsideSessions(ctx), s.lake, s.copy)
	if err != nil {
		return catalog.Table{}, s.halt(ctx, StoppedMissingTable, err)
	}
	return table, nil
}

// openStage finds the stage, or returns a *haltError.
func (s *pipeSnapshot) openStage(ctx context.Context) (*stage.Stage, error) {
	from, err := findStage(outsideSessions(ctx), s.lake, s.copy)
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		return nil, &haltError{StoppedStageDropped, err}
	case errors.Is(err, stage.ErrDenied):
		return nil, &haltError{StalledPermission, err}
	case err != nil:
		return nil, s.halt(ctx, StalledInitialization, err)
	}
	if location := s.state.Definition.Location; !sameLocation(location, from.URL()) {
		moved := fmt.Errorf("the stage was at %q and is at %q; Alter the pipe to follow it", location, from.URL())
		return nil, &haltError{StoppedStageAltered, moved}
	}
	return from, nil
}

// sameLocation compares the URLs of two stages. An internal stage that is made
// again gets a new URL, and counts as the same place.
func sameLocation(a, b string) bool {
	return a == b || (access.IsInternal(a) && access.IsInternal(b))
}

// inheritOptions gives the snapshot's Copy the format and the options that it
// inherits now, or returns a *haltError and leaves the Copy as it was stored.
func (s *pipeSnapshot) inheritOptions(ctx context.Context) error {
	if s.copy.isStreaming() {
		return nil
	}
	ctx = outsideSessions(ctx)
	c, state, err := s.engine.statements.BindPipe(ctx, s.state.Pipe, s.copy)
	if err != nil {
		return s.halt(ctx, state, err)
	}
	current, err := newSettings(c, []Options{s.options})
	if err != nil {
		return &haltError{StalledCompilation, err}
	}
	c, err = s.engine.withDefaultFormat(ctx, current.Copy)
	if errors.Is(err, catalog.ErrNotFound) {
		return &haltError{StoppedFormatDropped, err}
	}
	if err != nil {
		return s.halt(ctx, StalledCompilation, err)
	}
	if err := s.setCopy(c); err != nil {
		return s.halt(ctx, StalledCompilation, err)
	}
	return nil
}

// inheritOptionsIfRunning is inheritOptions for work that a stopped pipe does too.
func (s *pipeSnapshot) inheritOptionsIfRunning(ctx context.Context) error {
	err := s.inheritOptions(ctx)
	if errors.Is(err, ErrNotRunning) {
		return nil
	}
	return err
}

// planLoad fits the pipe's Copy to the table as it is now.
func (s *pipeSnapshot) planLoad(ctx context.Context, table catalog.Table) (*load.Plan, error) {
	state, err := s.lake.Catalog.State(ctx, table)
	if err != nil {
		return nil, err
	}
	if s.copy.isStreaming() {
		return load.NewStreamPlan(s.lake, state, streamSpec(s.compiled.spec))
	}
	spec := s.compiled.spec
	spec.IsolateFaults = true // a file that cannot be read must not hold up its batch
	plan, err := newPlan(ctx, s.lake, state, spec)
	if err != nil || !s.options.ReplaceRows {
		return plan, err
	}
	if isKeyed(state.Table) {
		return nil, fmt.Errorf("the pipe has ReplaceRows, but %w", errReplacesKeyed)
	}
	if _, err := plan.FileNameColumn(); err != nil {
		return nil, fmt.Errorf("with ReplaceRows, a pipe finds a file's old rows by its name, and %w", err)
	}
	return plan, nil
}

// checkSource returns a *haltError if the pipe's events cannot be had in this process.
func (s *pipeSnapshot) checkSource(ctx context.Context) error {
	d := s.state.Definition
	if !d.Queue {
		if d.Source != "" && s.engine.sources[d.Source] == nil {
			return &haltError{StoppedEventSourceMissing, fmt.Errorf("%w %q", errNoEventSource, d.Source)}
		}
		return nil
	}
	_, err := s.lake.Access.QueueSpec(ctx, d.Source)
	switch {
	case errors.Is(err, catalog.ErrNotFound), errors.Is(err, access.ErrNoQueue):
		return &haltError{StoppedEventSourceMissing, err}
	case errors.Is(err, stage.ErrDenied):
		return &haltError{StalledPermission, err}
	default:
		return err
	}
}
