package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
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
	return &Pipe{engine: e, stored: stored, activity: e.activityOf(stored.ID)}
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

// differenceFrom names the first option in which wanted departs from the pipe, or is
// empty. Settings match both as they were given and as Definition returns them,
// with the inherited options filled in.
func (p *Pipe) differenceFrom(ctx context.Context, wanted settings) (string, error) {
	s, err := p.snapshot(ctx)
	if err != nil {
		return "", err
	}
	inheritsFormat := s.copy.Format == nil
	wantsFormat := wanted.Copy.Format != nil
	// A wanted format must be compared with the inherited format, and not with the default.
	comparesAsStored := !inheritsFormat || !wantsFormat
	if comparesAsStored && s.settings().difference(wanted) == "" {
		return "", nil
	}
	if err := s.inheritOptionsIfRunning(ctx); err != nil {
		return "", err
	}
	if inheritsFormat && !wantsFormat {
		wanted.Copy.Format = s.copy.Format
	}
	return s.settings().difference(wanted), nil
}

func (e *engine) findOrCreate(ctx context.Context, name catalog.Name, wanted settings) (stored catalog.Pipe, existed bool, err error) {
	err = catalog.RetryOnConflict(func() (err error) {
		stored, err = catalog.Find[catalog.PipeDefinition](ctx, e.lake.Catalog, name)
		existed = !errors.Is(err, catalog.ErrNotFound)
		if existed {
			return err
		}
		stored, err = e.create(ctx, name, wanted)
		return err
	})
	return stored, existed, err
}

// create returns a conflict if another caller has just made a pipe of that name.
func (e *engine) create(ctx context.Context, name catalog.Name, wanted settings) (catalog.Pipe, error) {
	edit, err := e.define(ctx, wanted, nil)
	if err != nil {
		return catalog.Pipe{}, err
	}
	defer e.redefined.Fire()
	stored, err := e.lake.Catalog.CreatePipe(ctx, catalog.Creation{Name: name, Time: e.lake.Now(), MakeParents: true}, edit)
	if errors.Is(err, catalog.ErrExists) {
		return catalog.Pipe{}, fmt.Errorf("%w: %w", catalog.ErrConflict, err)
	}
	return stored, err
}

// Name returns the pipe's name, without its database and schema where those are
// the default ones.
func (p *Pipe) Name() string { return p.stored.Name.String() }

// Definition returns the pipe's Copy and options, with their defaults filled in.
// A format that the pipe takes from its stage is as the stage has it now.
func (p *Pipe) Definition(ctx context.Context) (Copy, Options, error) {
	s, err := p.snapshot(ctx)
	if err != nil {
		return Copy{}, Options{}, err
	}
	if err := s.inheritOptionsIfRunning(ctx); err != nil {
		return Copy{}, Options{}, p.wrap(err)
	}
	c := s.copy
	if !c.isStreaming() {
		c.Format = formatValue(c.Format)
	}
	return c, s.options, nil
}

// wrap names the pipe in an error.
func (p *Pipe) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("pipe %q: %w", p.Name(), err)
}
