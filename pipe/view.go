package pipe

import (
	"context"
	"strings"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/loadmeta"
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

// lists reports whether the pipe lists its stage by itself, and so must know
// each file for as long as it is there.
func (v *view) lists() bool {
	return v.state.Definition.Watch || v.options.Poll > 0 || v.options.Reconcile > 0
}

func (v *view) isLocal() bool { return access.IsLocal(v.from.URL()) }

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
