package pipe

import (
	"context"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/loadmeta"
)

// Wait blocks until each file has an outcome and is not queued, and returns the
// latest outcome of each. It loads nothing itself: Run or Drain must, in any
// process. A file that was there before the pipe has none until it is queued.
// A name that AutoIngest skips, such as Spark's _SUCCESS, is Skipped with its
// reason at once, although the history does not record it.
func (p *Pipe) Wait(ctx context.Context, paths ...string) (_ []*loadmeta.Entry, err error) {
	ctx, end, err := p.engine.lake.BeginRead(ctx)
	if err != nil {
		return nil, p.wrap(err)
	}
	defer end(&err)
	outcomes := map[string]*loadmeta.Entry{}
	left := paths
	for len(left) > 0 {
		changed := p.activity.changed.Next()
		rest, err := p.gatherOutcomes(ctx, left, outcomes)
		if err != nil {
			return nil, p.wrap(fmt.Errorf("waiting for %s, such as %q: %w", plural(len(left), "file"), left[0], err))
		}
		left = rest
		if len(left) > 0 {
			wake.Sleep(ctx, changed, wake.Tick)
		}
	}
	entries := make([]*loadmeta.Entry, len(paths))
	for i, path := range paths {
		entries[i] = outcomes[path]
	}
	return entries, nil
}

// gatherOutcomes adds the outcomes that there are, and returns the paths that are
// left. It goes a page at a time and stops at a page that is not all done, so that
// a wait for many files costs little at each commit.
func (p *Pipe) gatherOutcomes(ctx context.Context, paths []string, outcomes map[string]*loadmeta.Entry) (left []string, err error) {
	const pageSize = 200
	s, err := p.fileSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	for len(paths) > 0 && len(left) == 0 {
		page := paths[:min(pageSize, len(paths))]
		paths = paths[len(page):]
		left, err = s.gatherPage(ctx, page, outcomes)
		if err != nil {
			return nil, err
		}
	}
	return append(left, paths...), nil
}

func (s *pipeSnapshot) gatherPage(ctx context.Context, paths []string, outcomes map[string]*loadmeta.Entry) (left []string, err error) {
	pending, err := s.pendingPaths(ctx, paths)
	if err != nil {
		return nil, err
	}
	latest, err := s.latestRecords(ctx, paths, anyRecord)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if pending[path] {
			left = append(left, path)
			continue
		}
		outcome, err := s.outcomeOf(path, latest[path])
		if err != nil {
			return nil, err
		}
		if outcome == nil {
			left = append(left, path)
			continue
		}
		outcomes[path] = outcome
	}
	return left, nil
}

// outcomeOf returns the outcome of a path that is not queued, or nil if one may yet
// come. latest is the path's latest record, or nil.
func (s *pipeSnapshot) outcomeOf(path string, latest *catalog.Record) (*loadmeta.Entry, error) {
	if latest != nil {
		return ledgers.NewEntry(latest), nil
	}
	if s.checkPath(path) != nil || !s.matches(path) {
		return nil, fmt.Errorf("%q is not a path that fits the pipe's Prefix and Pattern, so it can have no outcome", path)
	}
	reason := s.reasonToIgnore(path)
	if reason == "" {
		return nil, nil
	}
	return &loadmeta.Entry{Outcome: skippedOutcome(path, 0, reason), Location: s.state.Definition.Location, Pipe: s.name()}, nil
}

// reasonToIgnore returns why no event or listing brings a file of that name, if none does.
func (s *pipeSnapshot) reasonToIgnore(path string) loadmeta.Reason {
	if !s.options.AutoIngest || s.options.IncludeHidden {
		return ""
	}
	return hidden.Rules{Prefix: s.copy.Prefix, Unfinished: true}.Reason(path)
}
