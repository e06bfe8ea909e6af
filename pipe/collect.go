package pipe

import (
	"context"
	"errors"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// everyFolder is the queue's path for a folder that holds all of a pipe's files.
const everyFolder = "/"

// queueEvents queues the files of events. root is the stage's URL, which the paths
// of an event source start with. It is empty for a watcher, whose paths are relative.
func (s *pipeSnapshot) queueEvents(ctx context.Context, events []stage.Event, root string) error {
	// A source's event may have been on its way when its file was taken for one that
	// predates the pipe. A watcher has no event from before its start.
	in := catalog.Intake{Chosen: true, Refresh: root != ""}
	isLakesOwn := s.lake.Access.MatchLakeFiles(s.state.Definition.Location)
	for _, event := range events {
		if isFolderAbove(event, root+s.copy.Prefix) {
			in.Forwarded = everyFolder
			in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: everyFolder})
			continue
		}
		path, ok := s.eventPath(event, root)
		if !ok || isLakesOwn(path) {
			continue
		}
		in.Forwarded = path
		if s.accepts(path) || (event.Folder && isFolder(path)) {
			in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: path, Complete: event.Complete, Guess: event.Guess})
		}
	}
	if in.Forwarded == "" {
		return nil
	}
	return s.enqueue(ctx, in)
}

// isFolderAbove reports whether an event stands for every file that has a prefix.
func isFolderAbove(event stage.Event, prefix string) bool {
	return event.Folder && strings.HasPrefix(prefix, event.Path)
}

// eventPath returns an event's path within the stage, if the event is under the pipe's prefix.
func (s *pipeSnapshot) eventPath(event stage.Event, root string) (path string, ok bool) {
	path, inStage := strings.CutPrefix(event.Path, root)
	if !inStage || path == "" || !strings.HasPrefix(path, s.copy.Prefix) {
		return "", false
	}
	// A folder with an invalid path cannot be listed. A file with an invalid path is
	// queued all the same, so that the history says why it did not load.
	return path, !event.Folder || stage.CheckPath(path) == nil
}

// collectOnce queues whatever has arrived by now.
func (p *Pipe) collectOnce(ctx context.Context) error {
	s, err := p.snapshot(ctx)
	if err != nil {
		return err
	}
	// A source that fails must not keep a listing from finding the files.
	var sourceErr error
	if source := p.engine.sourceOf(s.state.Definition); source != nil {
		sourceErr = source.pumpUntilEmpty(ctx)
	}
	var listErr error
	switch {
	case s.catchesUp():
		listErr = s.openAndList(ctx, catchUp)
	case s.reconcileIsDue():
		listErr = s.openAndList(ctx, reconcile)
	default:
		return sourceErr
	}
	listErr = s.updateFault(ctx, catalog.Collecting, listErr)
	return errors.Join(listErr, sourceErr)
}

func (s *pipeSnapshot) reconcileIsDue() bool {
	return s.options.Reconcile > 0 && s.lake.Now().Sub(s.state.ReconciledAt) >= s.options.Reconcile
}
