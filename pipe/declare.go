package pipe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
)

// declaredPoll is how often the pipe of a statement lists a stage that has no events.
const declaredPoll = 10 * time.Second

// Declare serves CREATE PIPE, and returns the options that it chose.
func (e *engine) Declare(ctx context.Context, d lake.PipeDeclaration, c Copy) (Options, error) {
	return e.withEvents(ctx, d, func(o Options) error {
		s, err := newSettings(c, []Options{o})
		if err != nil {
			return err
		}
		s.properties = d.Properties
		stored, err := e.findOrCreate(ctx, d.Name, s)
		if err == nil && !maps.Equal(stored.Definition.Properties, d.Properties) {
			return fmt.Errorf("pipe %q %w", d.Name, catalog.ErrExists)
		}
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
		gone, err = p.redefine(ctx, c, []Options{o}, d.Properties, forget)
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
		if _, err := e.lake.QueueSpec(ctx, d.Integration); !errors.Is(err, lake.ErrNoQueue) {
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

// Rebind serves statements. It gives a pipe the Copy that its text now means, or
// a reason to stop. Unlike Alter, it does not follow a stage that has moved.
// It returns catalog.ErrConflict if the pipe is no longer as it was stored.
func (e *engine) Rebind(ctx context.Context, stored catalog.Pipe, c Copy, stop catalog.PipeStop) error {
	was := stored.Definition
	former, err := decodeSettings(stored)
	if err != nil {
		return err
	}
	encoded := was.Settings
	if s, err := newSettings(c, []Options{former.Options}); err != nil {
		stop = catalog.PipeStop{State: string(StalledCompilation), Cause: err.Error()}
	} else if encoded, err = s.encode(); err != nil {
		return err
	}
	if bytes.Equal(encoded, was.Settings) && stop == was.Stop {
		return nil
	}
	defer e.redefined.Fire()
	return catalog.Redefine(ctx, e.lake.Catalog, stored, func(d *catalog.PipeDefinition) error {
		if !bytes.Equal(d.Settings, was.Settings) || !maps.Equal(d.Properties, was.Properties) {
			return catalog.ErrConflict
		}
		d.Settings, d.Stop = encoded, stop
		return nil
	})
}
