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
	return e.defineWithEvents(ctx, d, func(o Options) error {
		wanted, err := newSettings(c, []Options{o})
		if err != nil {
			return err
		}
		edit, err := e.define(ctx, wanted, nil)
		if err != nil {
			return err
		}
		edit.Definition.Properties = d.Properties
		edit.Paused = d.Paused
		_, err = e.lake.Catalog.CreatePipe(ctx, catalog.Creation{Name: d.Name, Time: e.lake.Now()}, edit)
		return err
	})
}

// Redeclare is Declare for a pipe that exists: Replace if it is to forget, and else Alter.
func (e *engine) Redeclare(ctx context.Context, d lake.PipeDeclaration, c Copy, forget bool) (Options, Forgotten, error) {
	p, err := e.Pipe(ctx, d.Name.Full())
	if err != nil {
		return Options{}, Forgotten{}, err
	}
	var gone Forgotten
	chosen, err := e.defineWithEvents(ctx, d, func(o Options) (err error) {
		gone, err = p.redefine(ctx, redefinition{copy: c, options: []Options{o}, declaration: d, forget: forget})
		return err
	})
	return chosen, gone, err
}

// defineWithEvents defines a pipe with the best way for files to arrive: its
// integration's source, else its stage's own events, else polling.
func (e *engine) defineWithEvents(ctx context.Context, d lake.PipeDeclaration, define func(Options) error) (Options, error) {
	events, err := e.eventsOf(ctx, d.Integration)
	if err != nil {
		return Options{}, err
	}
	o := Options{AutoIngest: d.AutoIngest, Events: events, ReplaceRows: d.ReplaceRows}
	if err := define(o); !errors.Is(err, errNoEvents) {
		return o, err
	}
	o.Poll = declaredPoll
	return o, define(o)
}

// eventsOf returns the Options.Events for a statement's integration. It is empty if
// the integration stands for no event source and has no queue.
func (e *engine) eventsOf(ctx context.Context, integration string) (string, error) {
	if integration == "" {
		return "", nil
	}
	if e.sources[integration] != nil {
		return integration, nil
	}
	// A statement folds names to upper case, and Options.EventSources need not.
	for _, name := range slices.Sorted(maps.Keys(e.sources)) {
		if types.Fold(name) == types.Fold(integration) {
			return name, nil
		}
	}
	_, err := e.lake.Access.QueueSpec(ctx, integration)
	switch {
	case catalog.IsReadFailure(err):
		return "", err
	case errors.Is(err, access.ErrNoQueue):
		return "", nil
	default: // define reports any other error
		return integration, nil
	}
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
		s, err := p.snapshot(ctx)
		if err != nil {
			return err
		}
		if err := s.checkPauseChange(paused); err != nil {
			return err
		}
		if len(changes) == 0 && paused != nil {
			return p.setPaused(ctx, *paused)
		}
		edit := catalog.PipeEdit{Definition: s.state.Definition, Paused: paused}
		edit.Definition.Properties = changeProperties(s.state.Definition.Properties, changes)
		_, err = e.lake.Catalog.EditPipe(ctx, s.state.Pipe, edit, e.lake.Now())
		return err
	})
}

func changeProperties(current, changes catalog.Properties) catalog.Properties {
	properties := catalog.Properties{}
	maps.Copy(properties, current)
	maps.Copy(properties, changes)
	maps.DeleteFunc(properties, func(_, text string) bool { return text == "" })
	return properties
}
