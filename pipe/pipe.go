package pipe

import (
	"context"
	"errors"
	"fmt"
	"strings"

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

var errNoEvents = errors.New("cannot announce its files")

// Pipe is a handle on a stored Copy with a durable queue of files. It is safe
// for concurrent use. Every path that it takes or gives is relative to its stage.
// One whose Copy is from [Streaming] has neither, and takes rows from channels.
type Pipe struct {
	door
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
	var stored catalog.Pipe
	if err == nil {
		stored, err = e.findOrCreate(ctx, parsed, wanted)
	}
	if err == nil {
		var is settings
		if is, err = decodeSettings(stored); err == nil && is.difference(wanted) != "" {
			return nil, fmt.Errorf("pipe %q %w: %s; Alter changes it, and keeps its queue and history", stored.Name, lake.ErrDiffers, is.difference(wanted))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("pipe %q: %w", parsed, err)
	}
	return e.handle(stored), nil
}

func (e *engine) findOrCreate(ctx context.Context, name catalog.Name, s settings) (catalog.Pipe, error) {
	stored, err := catalog.Find[catalog.PipeDefinition](ctx, e.lake.Catalog, name)
	if !errors.Is(err, catalog.ErrNotFound) {
		return stored, err
	}
	definition, outset, err := e.define(ctx, s, nil)
	if err != nil {
		return stored, err
	}
	defer e.redefined.Fire()
	return e.lake.Catalog.CreatePipe(ctx, name, definition, outset, e.lake.Now())
}

// define checks settings against the table and the stage, and sorts the files
// that are there already. Those that the former settings would have listed are
// left for the next listing, since they may have come while no process ran.
func (e *engine) define(ctx context.Context, s settings, former *view) (d catalog.PipeDefinition, outset catalog.Outset, err error) {
	v, err := e.newView(ctx, catalog.PipeState{}, s)
	steps := []func(context.Context) error{v.findTable, v.findStage, v.makePlan, v.chooseSource}
	if v.isStreaming() {
		steps = []func(context.Context) error{v.findTable, v.makeStreamPlan}
	}
	for _, step := range steps {
		if err == nil {
			err = step(ctx)
		}
	}
	if err != nil {
		return d, outset, err
	}
	d = v.state.Definition
	if d.Properties = s.properties; !v.isStreaming() {
		d.Location = v.from.URL()
	}
	if d.Settings, err = s.encode(); err != nil || !v.lists() && !v.options.LoadExisting {
		return d, outset, err
	}
	// A new pipe's first listing queues whatever it does not know.
	if v.options.LoadExisting && former == nil && (d.Watch || v.options.Poll > 0) {
		return d, outset, nil
	}
	sameStage := former != nil && sameLocation(former.state.Definition.Location, d.Location)
	for file, err := range v.from.List(ctx, v.Prefix) {
		switch covered := sameStage && former.takes(file.Path); {
		case err != nil:
			return d, outset, err
		case !v.takes(file.Path), covered && former.lists():
		case v.options.LoadExisting && !covered:
			outset.Arrivals = append(outset.Arrivals, catalog.Arrival{Path: file.Path, Listed: file.Version})
		case v.lists():
			outset.Known = append(outset.Known, catalog.KnownFile{File: file})
		}
	}
	if sameStage {
		err = former.addDigests(ctx, outset.Known)
	}
	return d, outset, err
}

// addDigests lets files that the pipe has read be known by their content.
func (v *view) addDigests(ctx context.Context, known []catalog.KnownFile) error {
	paths := make([]string, len(known))
	for i, k := range known {
		paths[i] = k.Path
	}
	latest, err := v.latest(ctx, paths, func(r *catalog.Record) bool { return r.Digest != "" })
	for i, k := range known {
		if r := latest[k.Path]; r != nil && r.Size == k.Size {
			known[i].Digest, known[i].Version = r.Digest, r.Version
		}
	}
	return err
}

func (v *view) chooseSource(ctx context.Context) error {
	d := &v.state.Definition
	scheme, _, _ := strings.Cut(lake.Family(v.from.URL()), "://")
	switch o := v.options; {
	case !o.AutoIngest || o.Poll > 0:
		return nil
	case o.Events != "" && v.engine.sources[o.Events] == nil:
		d.Source, d.Queue = o.Events, true
		if _, err := v.lake.QueueSpec(ctx, o.Events); errors.Is(err, catalog.ErrNotFound) {
			return fmt.Errorf("Options.EventSources has no %q, and no integration has that name", o.Events)
		} else if !errors.Is(err, stage.ErrDenied) { // credentials may come later
			return err
		}
		return nil
	case o.Events != "":
		d.Source = o.Events
		return nil
	case v.engine.sources[scheme] != nil:
		d.Source = scheme
		return nil
	}
	subscription, err := v.watch(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("stage %q %w, so AutoIngest needs the option Events or Poll", v.from.Name(), errNoEvents)
	}
	if err != nil {
		return err
	}
	d.Watch = true
	return subscription.Close()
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
func (p *Pipe) Definition(ctx context.Context) (Copy, Options, error) {
	v, err := p.view(ctx)
	if err != nil {
		return Copy{}, Options{}, err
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
