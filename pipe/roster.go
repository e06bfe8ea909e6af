package pipe

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
)

// roster is the pipes of files as of one version of the lake's names. It is never changed.
type roster struct {
	version int64
	pipes   []rosterEntry
}

// rosterEntry is a pipe, and what decides whether it has anything to do.
type rosterEntry struct {
	stored     catalog.Pipe
	prefix     string
	listsStage bool
}

// currentRoster reads the pipes again only if a definition has changed.
func (e *engine) currentRoster(ctx context.Context) (*roster, error) {
	// The version is read first, so that the roster is never older than it claims to be.
	version, err := e.lake.Catalog.NamesVersion(ctx)
	if err != nil {
		return nil, err
	}
	if known := e.roster.Load(); known != nil && known.version == version {
		return known, nil
	}
	pipes, err := catalog.List[catalog.PipeDefinition](outsideSessions(ctx), e.lake.Catalog)
	if err != nil {
		return nil, err
	}
	r := &roster{version: version}
	for _, stored := range pipes {
		if stored.Definition.Location == "" {
			continue // a streaming pipe has no queue
		}
		r.pipes = append(r.pipes, newRosterEntry(stored))
	}
	e.roster.Store(r)
	return r, nil
}

func newRosterEntry(stored catalog.Pipe) rosterEntry {
	s, err := decodeSettings(stored)
	if err != nil {
		// The pipe is offered all work, and its snapshot reports the error each time.
		return rosterEntry{stored: stored, listsStage: true}
	}
	return rosterEntry{stored: stored, prefix: s.Copy.Prefix, listsStage: listsStage(stored.Definition, s.Options)}
}
