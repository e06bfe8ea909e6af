package pipe

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/loadmeta"
)

// inspector reads a pipe's queue together with its history, which Snowpipe's REST
// API reports as one. It holds the pipe as of one moment.
type inspector struct {
	pipe     *Pipe
	snapshot *pipeSnapshot
}

// NewInspector serves package rest.
func (inside) NewInspector(ctx context.Context, p *Pipe) (inspector, error) {
	s, err := p.fileSnapshot(ctx)
	if err != nil {
		return inspector{}, err
	}
	return inspector{pipe: p, snapshot: s}, nil
}

// PipeID tells the pipe from an earlier pipe of the same name.
func (in inspector) PipeID() string { return in.pipe.stored.ID }

// Received returns the paths whose queueing would add nothing: they are queued
// already, or their names are used.
func (in inspector) Received(ctx context.Context, paths []string) (map[string]bool, error) {
	received, err := in.snapshot.pendingPaths(ctx, paths)
	if err != nil {
		return nil, in.pipe.wrap(err)
	}
	used, err := in.usedNames(ctx, paths)
	if err != nil {
		return nil, in.pipe.wrap(err)
	}
	maps.Copy(received, used)
	return received, nil
}

// usedNames returns the paths that will not load, whatever their bytes.
func (in inspector) usedNames(ctx context.Context, paths []string) (map[string]bool, error) {
	s := in.snapshot
	if s.identity() != loadmeta.ByPath {
		return nil, nil
	}
	expiry := s.rules().Expiry
	latest, err := s.latestRecords(ctx, paths, func(r *catalog.Record) bool {
		usesName := r.RowsLoaded > 0 || r.Status == catalog.Failed
		return usesName && !hasExpired(r, expiry)
	})
	if err != nil {
		return nil, err
	}
	used := make(map[string]bool, len(latest))
	for path := range latest {
		used[path] = true
	}
	return used, nil
}

// recentHistory is the end of a pipe's history, with its queue.
type recentHistory struct {
	Now     time.Time         // by the DB's clock
	Entries []*loadmeta.Entry // oldest first
	// Waiting are the files that a pipe which is not paused has yet to load. They
	// have only a Path, a Location and QueuedAt.
	Waiting []*loadmeta.Entry

	NextSeq int64 // the number that the pipe's next load will have
	TooMany bool  // some entries were left out for their count
	TooOld  bool  // some entries were left out for their age
}

// RecentHistory returns the latest entries from the load with the number fromSeq on,
// up to an age and a count.
func (in inspector) RecentHistory(ctx context.Context, fromSeq int64, maxAge time.Duration, maxEntries int) (recentHistory, error) {
	s := in.snapshot
	now := s.lake.Now()
	window, err := s.lake.Catalog.Window(ctx, s.state.Ledger(), fromSeq, now.Add(-maxAge), maxEntries)
	if err != nil {
		return recentHistory{}, in.pipe.wrap(fmt.Errorf("read the history: %w", err))
	}
	recent := recentHistory{
		Now:     now,
		Entries: newEntries(window.Records),
		NextSeq: window.Position.Seq + 1,
		TooMany: window.Full,
		TooOld:  window.Behind,
	}
	if s.isPaused() {
		return recent, nil
	}
	recent.Waiting, err = in.waiting(ctx, maxEntries-len(recent.Entries))
	return recent, in.pipe.wrap(err)
}

// waiting returns the files that will be read, among the first n entries of the queue.
func (in inspector) waiting(ctx context.Context, n int) ([]*loadmeta.Entry, error) {
	queued, err := in.snapshot.readQueue(ctx, 0, n)
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(queued))
	for i, entry := range queued {
		paths[i] = entry.Path
	}
	used, err := in.usedNames(ctx, paths)
	if err != nil {
		return nil, err
	}
	var waiting []*loadmeta.Entry
	for _, entry := range queued {
		if !willBeRead(entry, used[entry.Path]) {
			continue
		}
		waiting = append(waiting, &loadmeta.Entry{
			Outcome:  loadmeta.Outcome{Path: entry.Path},
			Location: in.snapshot.state.Definition.Location,
			QueuedAt: entry.QueuedAt,
		})
	}
	return waiting, nil
}

func willBeRead(entry catalog.QueueEntry, nameIsUsed bool) bool {
	if entry.Missing || entry.Guess || isFolder(entry.Path) {
		return false // the entry may stand for no file
	}
	return entry.Retry || !nameIsUsed
}
