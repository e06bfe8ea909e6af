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

var errNoEvents = errors.New("cannot announce its files")

// define checks settings against the table and the stage, and decides on the files
// that are there already. former is nil for a pipe that starts afresh.
func (e *engine) define(ctx context.Context, wanted settings, former *pipeSnapshot) (catalog.PipeEdit, error) {
	ctx = outsideSessions(ctx)
	draft, err := e.newDraft(wanted)
	if err != nil {
		return catalog.PipeEdit{}, err
	}
	table, err := findTable(ctx, e.lake, wanted.Copy)
	if err != nil {
		return catalog.PipeEdit{}, err
	}
	var edit catalog.PipeEdit
	if wanted.Copy.isStreaming() {
		_, err = draft.planLoad(ctx, table)
	} else {
		edit, err = draft.defineFilePipe(ctx, table, former)
	}
	if err != nil {
		return catalog.PipeEdit{}, err
	}
	// The settings are stored as given, so that an inherited format goes on following its stage.
	edit.Definition.Settings, err = wanted.encode()
	return edit, err
}

// defineFilePipe is the part of define that a streaming pipe lacks. Its receiver is a draft.
func (s *pipeSnapshot) defineFilePipe(ctx context.Context, table catalog.Table, former *pipeSnapshot) (catalog.PipeEdit, error) {
	from, err := findStage(ctx, s.lake, s.copy)
	if err != nil {
		return catalog.PipeEdit{}, err
	}
	c, err := s.engine.withDefaultFormat(ctx, s.copy)
	if err != nil {
		return catalog.PipeEdit{}, err
	}
	if err := s.setCopy(c); err != nil {
		return catalog.PipeEdit{}, err
	}
	if _, err := s.planLoad(ctx, table); err != nil {
		return catalog.PipeEdit{}, err
	}
	definition, err := s.chooseEvents(ctx, from)
	if err != nil {
		return catalog.PipeEdit{}, err
	}
	definition.Location = from.URL()
	s.state.Definition = definition
	existing, err := s.existingFiles(ctx, from, former)
	if err != nil {
		return catalog.PipeEdit{}, err
	}
	return catalog.PipeEdit{Definition: definition, InitialFiles: existing}, nil
}

// chooseEvents returns a definition that says only where the pipe's events come from.
func (s *pipeSnapshot) chooseEvents(ctx context.Context, from *stage.Stage) (catalog.PipeDefinition, error) {
	named := s.options.Events
	scheme, _, _ := strings.Cut(access.NormalizeScheme(from.URL()), "://")
	switch {
	case !s.options.AutoIngest || s.options.Poll > 0:
		return catalog.PipeDefinition{}, nil
	case named != "" && s.engine.sources[named] != nil:
		return catalog.PipeDefinition{Source: named}, nil
	case named != "":
		return catalog.PipeDefinition{Source: named, Queue: true}, s.checkIntegration(ctx, named)
	case s.engine.sources[scheme] != nil:
		return catalog.PipeDefinition{Source: scheme}, nil
	default:
		return catalog.PipeDefinition{Watch: true}, s.checkWatchable(ctx, from)
	}
}

func (s *pipeSnapshot) checkIntegration(ctx context.Context, name string) error {
	_, err := s.lake.Access.QueueSpec(ctx, name)
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		return fmt.Errorf("Options.EventSources has no %q, and no integration has that name", name)
	case errors.Is(err, stage.ErrDenied):
		return nil // credentials may come later
	default:
		return err
	}
}

func (s *pipeSnapshot) checkWatchable(ctx context.Context, from *stage.Stage) error {
	subscription, err := s.watch(ctx, from)
	if errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("stage %q %w, so AutoIngest needs the option Events or Poll", from.Name(), errNoEvents)
	}
	if err != nil {
		return err
	}
	return subscription.Close()
}

// existingFiles says which of the files that are there already are queued, and
// which are known, so that no listing loads them.
func (s *pipeSnapshot) existingFiles(ctx context.Context, from *stage.Stage, former *pipeSnapshot) (catalog.InitialFiles, error) {
	if !s.listsStage() && !s.options.LoadExisting {
		return catalog.InitialFiles{}, nil // only a refresh will look at the files
	}
	if s.options.LoadExisting && former == nil && s.catchesUp() {
		return catalog.InitialFiles{}, nil // a new pipe's first listing queues whatever it does not know
	}
	sameStage := former != nil && sameLocation(former.state.Definition.Location, from.URL())
	var existing catalog.InitialFiles
	for file, err := range from.List(ctx, s.copy.Prefix) {
		if err != nil {
			return catalog.InitialFiles{}, err
		}
		if !s.accepts(file.Path) {
			continue
		}
		acceptedBefore := sameStage && former.accepts(file.Path)
		switch {
		case acceptedBefore && former.listsStage():
			// The file may have come while no process ran, so the next listing decides.
		case s.options.LoadExisting && !acceptedBefore:
			existing.Arrivals = append(existing.Arrivals, listedArrival(file))
		case s.listsStage():
			existing.Known = append(existing.Known, catalog.KnownFile{File: file})
		}
	}
	if sameStage {
		if err := former.addDigests(ctx, existing.Known); err != nil {
			return catalog.InitialFiles{}, err
		}
	}
	return existing, nil
}

// addDigests lets files that the pipe has read be known by their content.
func (s *pipeSnapshot) addDigests(ctx context.Context, files []catalog.KnownFile) error {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	latest, err := s.latestRecords(ctx, paths, func(r *catalog.Record) bool { return r.Digest != "" })
	if err != nil {
		return err
	}
	for i := range files {
		file := &files[i]
		if record := latest[file.Path]; record != nil && record.Size == file.Size {
			file.Digest = record.Digest
			file.Version = record.Version
		}
	}
	return nil
}
