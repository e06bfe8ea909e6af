package pipe

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/catalog"
)

// claim takes as many of the entries as make a batch, from the first on. It
// passes over those that another batch has, of any process, and says whether
// there were any. The batch must be released.
func (v *view) claim(ctx context.Context, entries []catalog.QueueEntry) (b *batch, examined int, busy bool) {
	b = &batch{view: v, leases: newLeases(ctx, v)}
	var size int64
	// Sizes are not known until they are asked for, so groups start small.
	for group := 8; examined < len(entries) && len(b.items) < batchFiles; group = min(4*group, 512) {
		next := entries[examined:min(examined+group, len(entries))]
		items, refused := b.leases.take(ctx, v.activity.claim(next))
		v.activity.release(refused)
		b.stat(ctx, items)
		busy = busy || len(items) < len(next)
		for i, it := range items {
			if size += it.file.Size; size > batchBytes && len(b.items) > 0 {
				b.leases.giveUp(ctx, len(items)-i)
				v.activity.release(items[i:])
				return b, examined + slices.IndexFunc(next, func(e catalog.QueueEntry) bool { return e.Place == it.Place }), busy
			}
			b.items = append(b.items, it)
		}
		examined += len(next)
	}
	return b, examined, busy
}

func (b *batch) stat(ctx context.Context, items []*item) {
	root := access.RootOf(b.from.URL())
	ahead.Each(b.from.Backend(), 4*b.lake.Workers, len(items), func(i int) {
		it := items[i]
		it.file.File, it.err = b.from.Stat(ctx, it.Path)
		if it.err == nil {
			it.file.RealURL = root.LinkedURL(it.file.File)
		}
	})
}

func (b *batch) release() {
	b.leases.end()
	b.activity.release(b.items)
	b.activity.changed.Fire()
}

// leases keep other processes from a batch's entries, as activity keeps other batches.
type leases struct {
	view *view
	end  func()

	mu     sync.Mutex
	places []int64
}

func newLeases(ctx context.Context, v *view) *leases {
	l := &leases{view: v}
	l.end = v.lake.KeepLease(ctx, func(ctx context.Context, lasting time.Duration) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.lease(ctx, l.places, lasting)
	})
	return l
}

// lease returns the places that this process has. Leases only save work, so if
// the catalog fails, it logs that and grants them all.
func (l *leases) lease(ctx context.Context, places []int64, lasting time.Duration) []int64 {
	v := l.view
	held, err := v.lake.Catalog.LeaseEntries(ctx, v.state.Pipe, places, lasting)
	if err == nil {
		return held
	}
	if ctx.Err() == nil {
		v.lake.Logger.WarnContext(ctx, "files of a pipe were not leased, so other workers may read them too", "pipe", v.state.Name.String(), "error", err)
	}
	return places
}

func (l *leases) take(ctx context.Context, items []*item) (taken, refused []*item) {
	places := make([]int64, len(items))
	for i, it := range items {
		places[i] = it.Place
	}
	places = l.lease(ctx, places, l.view.lake.Catalog.LeaseTime())
	for _, it := range items {
		if _, held := slices.BinarySearch(places, it.Place); held {
			taken = append(taken, it)
		} else {
			refused = append(refused, it)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.places = append(l.places, places...)
	return taken, refused
}

// giveUp ends the latest n leases, which else expire.
func (l *leases) giveUp(ctx context.Context, n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := len(l.places) - n
	l.lease(ctx, l.places[kept:], 0)
	l.places = l.places[:kept]
}

func (a *activity) claim(entries []catalog.QueueEntry) (items []*item) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range entries {
		if !a.claimed[e.Path] {
			a.claimed[e.Path], items = true, append(items, &item{QueueEntry: e})
		}
	}
	return items
}

func (a *activity) release(items []*item) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, it := range items {
		delete(a.claimed, it.Path)
	}
}

// unclaimed filters entries in place. It also returns how many paths are claimed.
func (a *activity) unclaimed(entries []catalog.QueueEntry) ([]catalog.QueueEntry, int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(entries, func(e catalog.QueueEntry) bool { return a.claimed[e.Path] }), len(a.claimed)
}
