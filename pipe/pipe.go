package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/stage"
)

// Test for these errors with errors.Is.
var (
	// ErrNotRunning means that the pipe is paused or stopped. Its status says why.
	ErrNotRunning = errors.New("the pipe is not running")
	// ErrStale means that the pipe has been paused for over 14 days, and resumes
	// only by force.
	ErrStale = errors.New("the pipe is stale")
)

// Pipe is a handle on a stored Copy with a durable queue of files. It is safe
// for concurrent use. Every path that it takes or gives is relative to its stage.
// One whose Copy is from [Streaming] has neither, and takes rows from channels.
type Pipe struct {
	accessor
	engine   *engine
	stored   catalog.Pipe
	activity *activity
}

func (e *engine) handle(stored catalog.Pipe) *Pipe {
	return &Pipe{engine: e, stored: stored, activity: e.activity(stored.ID)}
}

// Pipe is penstock.DB.Pipe.
func (e *engine) Pipe(ctx context.Context, name string) (*Pipe, error) {
	stored, err := lake.Find[catalog.PipeDefinition](ctx, e.lake, name)
	if err != nil {
		return nil, err
	}
	return e.handle(stored), nil
}

// CreatePipe is penstock.DB.CreatePipe.
func (e *engine) CreatePipe(ctx context.Context, name string, c Copy, options []Options) (*Pipe, error) {
	parsed, err := catalog.ParseName(name)
	if err != nil {
		return nil, err
	}
	wanted, err := newSettings(c, options)
	if err != nil {
		return nil, fmt.Errorf("pipe %q: %w", parsed, err)
	}
	stored, existed, err := e.findOrCreate(ctx, parsed, wanted)
	if err != nil {
		return nil, fmt.Errorf("pipe %q: %w", parsed, err)
	}
	p := e.handle(stored)
	if !existed {
		return p, nil
	}
	difference, err := p.differenceFrom(ctx, wanted)
	if err != nil {
		return nil, err
	}
	if difference != "" {
		return nil, fmt.Errorf("pipe %q %w: %s; Alter changes it, and keeps its queue and history", stored.Name, catalog.ErrDiffers, difference)
	}
	return p, nil
}

// differenceFrom also takes what Definition returns, which has the inherited options filled in.
func (p *Pipe) differenceFrom(ctx context.Context, wanted settings) (string, error) {
	v, err := p.view(ctx)
	if err != nil {
		return "", err
	}
	inheritsFormat := v.Format == nil
	if wanted.Copy.Format == nil || !inheritsFormat {
		if (settings{v.Copy, v.options}).difference(wanted) == "" {
			return "", nil
		}
	}
	if err := v.resolveCopyIfRunning(ctx); err != nil {
		return "", err
	}
	if inheritsFormat && wanted.Copy.Format == nil {
		wanted.Copy.Format = v.Format
	}
	return settings{v.Copy, v.options}.difference(wanted), nil
}

func (e *engine) findOrCreate(ctx context.Context, name catalog.Name, s settings) (stored catalog.Pipe, existed bool, err error) {
	for {
		stored, err = catalog.Find[catalog.PipeDefinition](ctx, e.lake.Catalog, name)
		if !errors.Is(err, catalog.ErrNotFound) {
			return stored, true, err
		}
		edit, err := e.define(ctx, s, nil)
		if err != nil {
			return stored, false, err
		}
		stored, err = e.lake.Catalog.CreatePipe(ctx, catalog.Creation{Name: name, Time: e.lake.Now(), MakeParents: true}, edit)
		if !errors.Is(err, catalog.ErrExists) {
			e.redefined.Fire()
			return stored, false, err
		}
	}
}

func (v *view) watch(ctx context.Context) (stage.Subscription, error) {
	watcher, ok := v.from.Backend().(stage.Watcher)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return watcher.Watch(ctx, v.Prefix)
}

// Name returns the pipe's name, without its database and schema where those are
// the default ones.
func (p *Pipe) Name() string { return p.stored.Name.String() }

// Definition returns the pipe's Copy and options, with their defaults filled in.
// A format that the pipe takes from its stage is as the stage has it now.
func (p *Pipe) Definition(ctx context.Context) (Copy, Options, error) {
	v, err := p.view(ctx)
	if err != nil {
		return Copy{}, Options{}, err
	}
	if err := v.resolveCopyIfRunning(ctx); err != nil {
		return Copy{}, Options{}, p.wrap(err)
	}
	if !v.isStreaming() {
		v.Format = byValue(v.Format)
	}
	return v.Copy, v.options, nil
}

// wrap names the pipe in an error.
func (p *Pipe) wrap(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, context.Canceled) && p.engine.lake.Err() != nil {
		err = p.engine.lake.Err()
	}
	return fmt.Errorf("pipe %q: %w", p.Name(), err)
}
