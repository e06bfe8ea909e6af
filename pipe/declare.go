package pipe

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
)

// declaredPoll is how often the pipe of a statement lists a stage that has no events.
const declaredPoll = 10 * time.Second

// Declare serves CREATE PIPE, and returns the options that it chose.
func (e *engine) Declare(ctx context.Context, d lake.PipeDeclaration, c Copy) (Options, error) {
	defer e.redefined.Fire()
	return e.withEvents(ctx, d, func(o Options) error {
		s, err := newSettings(c, []Options{o})
		if err != nil {
			return err
		}
		edit, err := e.define(ctx, s, nil)
		if err != nil {
			return err
		}
		edit.Definition.Properties, edit.Paused = d.Properties, d.Paused
		_, err = e.lake.Catalog.CreatePipe(ctx, catalog.Creation{Name: d.Name, Time: e.lake.Now()}, edit)
		return err
	})
}

// Redeclare is Declare for a pipe that exists: Replace if it is to forget, and else Alter.
func (e *engine) Redeclare(ctx context.Context, d lake.PipeDeclaration, c Copy, forget bool) (o Options, gone Forgotten, err error) {
	p, err := e.Pipe(ctx, d.Name.Full())
	if err != nil {
		return o, gone, err
	}
	o, err = e.withEvents(ctx, d, func(o Options) (err error) {
		gone, err = p.redefine(ctx, c, []Options{o}, d, forget)
		return err
	})
	return o, gone, err
}

// withEvents defines a pipe with the best way in: its integration's source, its
// stage's own events, or polling.
func (e *engine) withEvents(ctx context.Context, d lake.PipeDeclaration, define func(Options) error) (Options, error) {
	o := Options{AutoIngest: d.AutoIngest}
	for _, name := range slices.Sorted(maps.Keys(e.sources)) {
		if name == d.Integration || o.Events == "" && types.Fold(name) == types.Fold(d.Integration) {
			o.Events = name
		}
	}
	if o.Events == "" && d.Integration != "" {
		_, err := e.lake.Access.QueueSpec(ctx, d.Integration)
		if catalog.IsReadFailure(err) {
			return o, err
		}
		if !errors.Is(err, access.ErrNoQueue) {
			o.Events = d.Integration
		}
	}
	err := define(o)
	if errors.Is(err, errNoEvents) {
		o.Poll = declaredPoll
		err = define(o)
	}
	return o, err
}

// Amend serves ALTER PIPE. In one transaction it sets properties, of which an empty
// one is removed, and pauses or resumes the pipe, unless paused is nil.
func (e *engine) Amend(ctx context.Context, name catalog.Name, changes catalog.Properties, paused *bool) error {
	p, err := e.Pipe(ctx, name.Full())
	if err != nil {
		return err
	}
	defer p.activity.changed.Fire()
	return catalog.RetryOnConflict(func() error {
		v, err := p.view(ctx)
		if err != nil {
			return err
		}
		if err := v.checkPausing(paused); err != nil {
			return err
		}
		if len(changes) == 0 && paused != nil {
			return e.lake.Catalog.SetPaused(ctx, p.stored, *paused, e.lake.Now())
		}
		properties := catalog.Properties{}
		maps.Copy(properties, v.state.Definition.Properties)
		maps.Copy(properties, changes)
		maps.DeleteFunc(properties, func(_, text string) bool { return text == "" })
		edit := catalog.PipeEdit{Definition: v.state.Definition, Paused: paused}
		edit.Definition.Properties = properties
		_, err = e.lake.Catalog.EditPipe(ctx, v.state.Pipe, edit, e.lake.Now())
		return err
	})
}
