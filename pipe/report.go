package pipe

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/loadmeta"
)

// LoadMetadata returns what the pipe remembers: its history, its load errors
// and its usage.
func (p *Pipe) LoadMetadata() *loadmeta.LoadMetadata {
	return ledgers.New(p.engine.lake, p.stored.Ledger(), func(ctx context.Context) (lake.Rules, error) {
		v, err := p.view(ctx)
		if err != nil {
			return lake.Rules{}, err
		}
		return v.rules(), nil
	})
}

// Wait blocks until each file has an outcome and is not queued, and returns the
// latest outcome of each. It loads nothing itself: Run or Drain must, in any
// process. A file that was there before the pipe has none until it is queued.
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
			default:
				left = append(left, path)
			}
		}
	}
	return append(left, paths...), nil
}

// Report is a page of a pipe's history.
type Report struct {
	Entries []*loadmeta.Entry // up to 500, oldest first; empty if there is nothing new
	// Next is the cursor that goes on from here. It stays valid across restarts.
	Next string
	// Complete is false if entries after the cursor given have been pruned or forgotten.
	Complete bool
}

// Report returns the outcomes after a cursor, so that a caller sees each exactly
// once. The empty cursor starts at the oldest that is kept.
func (p *Pipe) Report(ctx context.Context, cursor string) (Report, error) {
	const layout = "%d_%d"
	var from catalog.RecordKey
	if cursor != "" {
		if _, err := fmt.Sscanf(cursor, layout, &from.Seq, &from.Ordinal); err != nil || fmt.Sprintf(layout, from.Seq, from.Ordinal) != cursor {
			return Report{}, p.wrap(fmt.Errorf("%s is not a cursor that Report gave", types.Quote(cursor)))
		}
	}
	if _, err := p.fileView(ctx); err != nil {
		return Report{}, err
	}
	page, next, marks, err := p.engine.lake.Catalog.History(ctx, p.stored.Ledger(), catalog.Span{}, from)
	if err != nil {
		return Report{}, err
	}
	report := Report{Next: fmt.Sprintf(layout, next.Seq, next.Ordinal), Complete: cursor == "" || from.Seq > marks.PrunedSeq}
	for i := range page {
		report.Entries = append(report.Entries, ledgers.Entry(&page[i]))
	}
	return report, nil
}

// lately is the end of a pipe's history, with its queue.
type lately struct {
	Now     time.Time         // by the DB's clock
	Entries []*loadmeta.Entry // oldest first
	// Waiting are the files that a pipe which is not paused has yet to load. They
	// have only a Path, a Location and QueuedAt.
	Waiting []*loadmeta.Entry
	Next    string
	// Complete is false if entries after the mark were too old or too many, or
	// the mark is not of this pipe.
	Complete bool
}

// ReportLately serves package rest. It returns the latest entries after a mark,
// which may be empty, up to an age and a count.
func (inside) ReportLately(ctx context.Context, p *Pipe, mark string, age time.Duration, most int) (lately, error) {
	v, err := p.fileView(ctx)
	if err != nil {
		return lately{}, err
	}
	// A pipe that is made again counts its loads afresh, so a mark says whose it is.
	layout := fmt.Sprint(crc32.ChecksumIEEE([]byte(p.stored.ID)), "_%d")
	var seq int64
	if _, err := fmt.Sscanf(mark, layout, &seq); err != nil {
		seq = 0
	}
	l := lately{Now: v.lake.Now()}
	w, err := v.lake.Catalog.Window(ctx, v.state.Ledger(), seq, l.Now.Add(-age), most)
	if err != nil {
		return lately{}, p.wrap(err)
	}
	l.Next = fmt.Sprintf(layout, w.Marks.Seq+1)
	l.Complete = !w.Full && (mark == "" || !w.Behind && seq <= w.Marks.Seq+1)
	for i := range w.Records {
		l.Entries = append(l.Entries, ledgers.Entry(&w.Records[i]))
	}
	if v.state.PausedAt.IsZero() {
		l.Waiting, err = v.waiting(ctx, most-len(l.Entries))
	}
	return l, p.wrap(err)
}

func (v *view) waiting(ctx context.Context, most int) (waiting []*loadmeta.Entry, err error) {
	queued, err := v.lake.Catalog.Queue(ctx, v.state.Pipe, 0, most)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, e := range queued {
		paths = append(paths, e.Path)
	}
	used, err := v.usedNames(ctx, paths)
	for _, e := range queued {
		if !e.Missing && !e.Guess && !strings.HasSuffix(e.Path, "/") && (e.Retry || !used[e.Path]) {
			waiting = append(waiting, &loadmeta.Entry{Outcome: loadmeta.Outcome{Path: e.Path}, Location: v.state.Definition.Location, QueuedAt: e.QueuedAt})
		}
	}
	return waiting, err
}
