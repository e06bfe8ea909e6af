package pipe

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/penstock/penstock/loadmeta"
)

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
	l.Next = fmt.Sprintf(layout, w.Position.Seq+1)
	l.Complete = !w.Full && (mark == "" || !w.Behind && seq <= w.Position.Seq+1)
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
