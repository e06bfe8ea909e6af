package pipe

import (
	"context"
	"fmt"
	"slices"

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
func (p *Pipe) Wait(ctx context.Context, paths ...string) ([]*loadmeta.Entry, error) {
	ctx, end, err := p.engine.lake.Begin(ctx)
	if err != nil {
		return nil, p.wrap(err)
	}
	defer end()
	outcomes := map[string]*loadmeta.Entry{}
	for left := paths; len(left) > 0; {
		changed := p.activity.changed.Next()
		rest, err := p.takeOutcomes(ctx, left, outcomes)
		if err != nil {
			return nil, p.wrap(fmt.Errorf("waiting for %s, such as %q: %w", count(len(left), "file"), left[0], err))
		}
		if left = rest; len(left) > 0 {
			wake.Sleep(ctx, changed, wake.Tick)
		}
	}
	entries := make([]*loadmeta.Entry, len(paths))
	for i, path := range paths {
		entries[i] = outcomes[path]
	}
	return entries, nil
}

// takeOutcomes goes through the paths a page at a time, and stops at a page
// that is not all done, so that a wait for many costs little at each commit.
func (p *Pipe) takeOutcomes(ctx context.Context, paths []string, outcomes map[string]*loadmeta.Entry) (left []string, err error) {
	const pageSize = 200
	v, err := p.fileView(ctx)
	if err != nil {
		return nil, err
	}
	for len(paths) > 0 && len(left) == 0 {
		page := paths[:min(pageSize, len(paths))]
		paths = paths[len(page):]
		// The queue is read first, since a commit moves a file from it to the history.
		queued, err := v.lake.Catalog.Queued(ctx, v.state.Pipe, page)
		if err != nil {
			return nil, err
		}
		latest, err := v.latest(ctx, page, func(*catalog.Record) bool { return true })
		if err != nil {
			return nil, err
		}
		for _, path := range page {
			pending := slices.ContainsFunc(queued, func(e catalog.QueueEntry) bool { return e.Path == path && !e.Missing })
			switch {
			case !pending && latest[path] != nil:
				outcomes[path] = ledgers.Entry(latest[path])
			case !pending && (v.checkPath(path) != nil || !v.matches(path)):
				return nil, fmt.Errorf("%q is not a path that fits the pipe's Prefix and Pattern, so it can have no outcome", path)
			case !pending && v.skipsName(path) != "":
				outcomes[path] = &loadmeta.Entry{
					Outcome:  loadmeta.Outcome{Path: path, Status: loadmeta.Skipped, Reason: v.skipsName(path)},
					Location: v.state.Definition.Location, Pipe: p.Name(),
				}
			default:
				left = append(left, path)
			}
		}
	}
	return append(left, paths...), nil
}

// skipsName returns why no event or listing brings a file of that name, if none does.
func (v *view) skipsName(path string) loadmeta.Reason {
	if !v.options.AutoIngest || v.options.IncludeHidden {
		return ""
	}
	return hidden.Rules{Prefix: v.Prefix, Unfinished: true}.Reason(path)
}
