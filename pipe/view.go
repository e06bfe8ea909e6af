package pipe

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe/internal/hidden"
	"github.com/penstock/penstock/stage"
)

// view is a pipe as of one moment, for one step of work. Its names are resolved
// as far as the step needs.
type view struct {
	bound
	options  Options
	identity loadmeta.Identity
	state    catalog.PipeState
	engine   *engine
	activity *activity
}

func (e *engine) newView(ctx context.Context, state catalog.PipeState, s settings) (*view, error) {
	v := &view{bound: bound{Copy: s.Copy, lake: e.lake}, options: s.Options, identity: s.identity(), state: state, engine: e}
	v.spec.IsolateFaults = true
	return v, v.check(ctx)
}

func (p *Pipe) view(ctx context.Context) (*view, error) {
	state, err := p.engine.lake.Catalog.PipeState(ctx, p.stored)
	if err != nil {
		return nil, err
	}
	s, err := decodeSettings(state.Pipe)
	if err != nil {
		return nil, err
	}
	v, err := p.engine.newView(ctx, state, s)
	v.activity = p.activity
	return v, err
}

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

// openStage resolves the stage, or returns a *halt.
func (v *view) openStage(ctx context.Context) error {
	err := v.findStage(ctx)
	location := v.state.Definition.Location
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		return &halt{StoppedStageDropped, err}
	case errors.Is(err, stage.ErrDenied):
		return &halt{StalledPermission, err}
	case err != nil && ctx.Err() == nil && v.lake.Err() == nil:
		return &halt{StalledInitialization, err}
	case err != nil:
		return err
	case !sameLocation(location, v.from.URL()):
		return &halt{StoppedStageAltered, fmt.Errorf("the stage was at %q and is at %q; Alter the pipe to follow it", location, v.from.URL())}
	}
	return nil
}

// sameLocation takes an internal stage that is made again for the same place.
func sameLocation(a, b string) bool { return a == b || lake.IsInternal(a) && lake.IsInternal(b) }

// prepare resolves all that loading needs, or returns a *halt.
func (v *view) prepare(ctx context.Context) error {
	if stop := v.state.Definition.Stop; stop.State != "" {
		return &halt{State(stop.State), errors.New(stop.Cause)}
	}
	err := v.findTable(ctx)
	if err == nil {
		makePlan := v.makePlan
		if v.isStreaming() {
			makePlan = v.makeStreamPlan
		} else if err := v.openStage(ctx); err != nil {
			return err
		}
		if err = makePlan(ctx); err != nil && !errors.Is(err, catalog.ErrNotFound) && ctx.Err() == nil && v.lake.Err() == nil {
			return &halt{StalledCompilation, err}
		}
	}
	if errors.Is(err, catalog.ErrNotFound) {
		return &halt{StoppedMissingTable, err}
	}
	if err == nil {
		err = v.checkSource(ctx)
	}
	if err == nil && !v.state.PausedAt.IsZero() {
		return &halt{state: Paused}
	}
	return err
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
	_, err := v.lake.QueueSpec(ctx, d.Source)
	switch {
	case errors.Is(err, catalog.ErrNotFound), errors.Is(err, lake.ErrNoQueue):
		return &halt{StoppedEventSourceMissing, err}
	case errors.Is(err, stage.ErrDenied):
		return &halt{StalledPermission, err}
	}
	return err
}

// lists reports whether the pipe lists its stage by itself, and so must know
// each file for as long as it is there.
func (v *view) lists() bool {
	return v.state.Definition.Watch || v.options.Poll > 0 || v.options.Reconcile > 0
}

func (v *view) isLocal() bool { return strings.HasPrefix(v.from.URL(), "file://") }

// matches reports whether a path has the prefix and fits the pattern.
func (v *view) matches(path string) bool {
	rest, ok := strings.CutPrefix(path, v.Prefix)
	return ok && (v.pattern == nil || v.pattern.MatchString(strings.TrimPrefix(rest, "/")))
}

// takes reports whether a file that was not asked for by name is for the pipe.
func (v *view) takes(path string) bool {
	if !v.matches(path) || path == "" || strings.HasSuffix(path, "/") {
		return false
	}
	return v.options.IncludeHidden || !hidden.Is(v.Prefix, path)
}

func (v *view) metadata(rules lake.Rules) *loadmeta.LoadMetadata {
	return ledgers.New(v.lake, v.state.Ledger(), func(context.Context) (lake.Rules, error) { return rules, nil })
}

func (v *view) rules() lake.Rules {
	return lake.Rules{Expiry: lake.Expiry(v.lake.Now(), v.options.LoadRetention)}
}

func (v *view) enqueue(ctx context.Context, in catalog.Intake) error {
	_, err := v.lake.Catalog.Enqueue(ctx, v.state.Pipe, in, v.lake.Now())
	v.activity.changed.Fire()
	return err
}
