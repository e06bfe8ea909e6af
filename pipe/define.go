package pipe

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// define checks settings against the table and the stage, and sorts the files
// that are there already. former is nil for a pipe that starts afresh.
func (e *engine) define(ctx context.Context, s settings, former *view) (edit catalog.PipeEdit, err error) {
	ctx = outsideSessions(ctx)
	v, err := e.newView(ctx, catalog.PipeState{}, s)
	if err != nil {
		return edit, err
	}
	steps := []func(context.Context) error{v.findTable, v.findStage, v.inheritFormat, v.makePlan, v.chooseSource}
	if v.isStreaming() {
		steps = []func(context.Context) error{v.findTable, v.makeStreamPlan}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return edit, err
		}
	}
	if !v.isStreaming() {
		v.state.Definition.Location = v.from.URL()
	}
	edit.Definition = v.state.Definition
	if edit.Definition.Settings, err = s.encode(); err != nil {
		return edit, err
	}
	if v.lists() || v.options.LoadExisting {
		edit.InitialFiles, err = v.existingFiles(ctx, former)
	}
	return edit, err
}

func (v *view) inheritFormat(ctx context.Context) (err error) {
	if v.Copy, err = v.engine.withDefaultFormat(ctx, v.Copy); err != nil {
		return err
	}
	return v.check(ctx)
}

// existingFiles says what becomes of the files that are there already. Those that
// the former settings would have listed are left for the next listing, since they
// may have come while no process ran.
func (v *view) existingFiles(ctx context.Context, former *view) (outset catalog.InitialFiles, err error) {
	d := v.state.Definition
	// A new pipe's first listing queues whatever it does not know.
	if v.options.LoadExisting && former == nil && (d.Watch || v.options.Poll > 0) {
		return outset, nil
	}
	sameStage := former != nil && sameLocation(former.state.Definition.Location, d.Location)
	for file, err := range v.from.List(ctx, v.Prefix) {
		switch covered := sameStage && former.takes(file.Path); {
		case err != nil:
			return outset, err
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
	return outset, err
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
	scheme, _, _ := strings.Cut(access.NormalizeScheme(v.from.URL()), "://")
	switch o := v.options; {
	case !o.AutoIngest || o.Poll > 0:
		return nil
	case o.Events != "" && v.engine.sources[o.Events] == nil:
		d.Source, d.Queue = o.Events, true
		if _, err := v.lake.Access.QueueSpec(ctx, o.Events); errors.Is(err, catalog.ErrNotFound) {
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

var errNoEvents = errors.New("cannot announce its files")
