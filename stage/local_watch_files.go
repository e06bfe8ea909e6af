package stage

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/wake"
)

const (
	// writeInterval is how long writes are gathered before they are announced.
	writeInterval = 100 * time.Millisecond
	// arrivalGrace is how long a write has to show itself, when a file's times
	// cannot tell one from a rename.
	arrivalGrace = 25 * time.Millisecond
	// cachePage divides the size of a file whose first write has stalled midway.
	// That write gives no notice until it ends.
	cachePage = 4096
)

// origin is how a watch learned of a file.
type origin int

const (
	found   origin = iota // by looking, so earlier writes gave no notice
	created               // made there, linked, or renamed from outside the watched folders
	renamed               // from a watched folder
)

// arrival is a file that is Complete, unless a write shows by the time it is due.
type arrival struct {
	path   string
	stamp  stamp
	folder *watchedFolder
	due    time.Time
}

// pendingFiles is the files that a watch has yet to announce.
type pendingFiles struct {
	arrivals    map[string]*arrival // one that is not here is void
	ready, held []*arrival          // due at once, and after the grace

	written    map[string]struct{}
	writtenDue time.Time // one for all, so that they share a delivery
}

func newPendingFiles() pendingFiles {
	return pendingFiles{arrivals: map[string]*arrival{}, written: map[string]struct{}{}}
}

func (p *pendingFiles) forget(path string) {
	delete(p.arrivals, path)
	delete(p.written, path)
}

// untilDue returns how long it is until the next file is due.
func (p *pendingFiles) untilDue() time.Duration {
	if len(p.ready) > 0 {
		return 0
	}
	wait := wake.Never
	if len(p.held) > 0 {
		wait = time.Until(p.held[0].due)
	}
	if len(p.written) > 0 {
		wait = min(wait, time.Until(p.writtenDue))
	}
	return wait
}

func (p *pendingFiles) takeArrivals(now time.Time) []*arrival {
	n := 0
	for n < len(p.held) && !p.held[n].due.After(now) {
		n++
	}
	due := slices.Concat(p.held[:n], p.ready)
	p.ready, p.held = nil, p.held[n:]
	return slices.DeleteFunc(due, func(a *arrival) bool { return p.arrivals[a.path] != a })
}

func (p *pendingFiles) takeWritten(now time.Time) []string {
	if len(p.written) == 0 || p.writtenDue.After(now) {
		return nil
	}
	due := slices.Sorted(maps.Keys(p.written))
	p.written = map[string]struct{}{}
	return due
}

func (w *localWatch) noteWrite(path string) {
	p := &w.pending
	if len(p.written) == 0 {
		p.writtenDue = time.Now().Add(writeInterval)
	}
	delete(p.arrivals, path)
	p.written[path] = struct{}{}
	w.reopen(path)
}

func (w *localWatch) noteArrival(path string, s stamp, how origin) {
	if !w.scope.wantsFile(path) {
		return
	}
	p, now := &w.pending, time.Now()
	a := &arrival{path: path, stamp: s, folder: w.folders.parentOf(path)}
	// Silence proves that nothing wrote only if every write's notice is sure to be seen.
	writesShow := how == created && w.notifier.marker != nil && time.Unix(0, s.changed).After(w.folders.lastGap)
	switch {
	case how == renamed || !s.inPlace(now):
		p.ready = append(p.ready, a)
	case writesShow && s.size%cachePage != 0:
		a.due = now.Add(arrivalGrace)
		p.held = append(p.held, a)
	default:
		w.noteWrite(path)
		return
	}
	delete(p.written, path)
	p.arrivals[path] = a
}

func (w *localWatch) announceDue(ctx context.Context) error {
	arrivals := w.pending.takeArrivals(time.Now())
	if len(arrivals) > 0 {
		// A write followed by a chmod has the times of a rename. Only its notice tells.
		if err := w.catchUp(ctx); err != nil {
			return err
		}
	}
	var events []Event
	for _, a := range arrivals {
		if w.pending.arrivals[a.path] != a {
			continue
		}
		delete(w.pending.arrivals, a.path)
		if s, err := w.backend.stat(ctx, a.path); err == nil && s.sameContent(a.stamp) && w.folders.parentOf(a.path) == a.folder {
			events = append(events, Event{Path: a.path, Complete: true})
		} else {
			w.noteWrite(a.path)
		}
	}
	for _, path := range w.pending.takeWritten(time.Now()) {
		// A file that cannot be examined is announced, for its reader to report.
		if _, err := w.backend.stat(ctx, path); !isAbsent(err) && w.folders.parentOf(path) != nil {
			events = append(events, Event{Path: path})
		}
	}
	if len(events) > 0 {
		w.add(events...)
	}
	return nil
}
