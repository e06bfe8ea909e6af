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

// claimResult is a new batch, and how it came out of the entries that were offered.
type claimResult struct {
	batch     *batch // nil if no entry was free; else it must be released
	examined  int    // the leading entries that were taken, or found to be another batch's
	contended bool   // another batch, of any process, had some of the entries
	mustWait  bool   // that batch must end before any of the entries is taken
}

// claim takes as many of the entries as make a batch, from the first on.
func (r *resolvedPipe) claim(ctx context.Context, entries []catalog.QueueEntry) claimResult {
	if r.mustWaitItsTurn(ctx, entries) {
		return claimResult{contended: true, mustWait: true}
	}
	b := r.newBatch()
	b.leases = newLeases(ctx, r.snapshot)
	result := b.fill(ctx, entries)
	if len(b.items) == 0 {
		b.leases.stopRenewing()
		return result
	}
	result.batch = b
	return result
}

func (r *resolvedPipe) newBatch() *batch {
	return &batch{lake: r.snapshot.lake, pipe: r.snapshot, table: r.table, stage: r.stage, plan: r.plan}
}

// fill adds entries to the batch until it is full. Sizes are not known until Stat
// is asked, so it takes the entries in groups that start small.
func (b *batch) fill(ctx context.Context, entries []catalog.QueueEntry) claimResult {
	const firstGroup, largestGroup = 8, 512
	var result claimResult
	var size int64
	groupSize := firstGroup
	for result.examined < len(entries) && len(b.items) < batchFiles {
		group := entries[result.examined:min(result.examined+groupSize, len(entries))]
		items := b.acquire(ctx, group)
		if len(items) < len(group) {
			result.contended = true
		}
		if result.contended && isKeyed(b.table) { // two claims began at once
			b.giveBack(ctx, append(b.items, items...))
			b.items = nil
			return claimResult{contended: true, mustWait: true}
		}
		b.stat(ctx, items)
		for i, it := range items {
			size += it.file.Size
			if size > batchBytes && len(b.items) > 0 {
				b.giveBack(ctx, items[i:])
				result.examined += slices.IndexFunc(group, func(e catalog.QueueEntry) bool { return e.Place == it.entry.Place })
				return result
			}
			b.items = append(b.items, it)
		}
		result.examined += len(group)
		groupSize = min(4*groupSize, largestGroup)
	}
	return result
}

// acquire returns the entries that no other batch has, in this process or in another.
func (b *batch) acquire(ctx context.Context, entries []catalog.QueueEntry) []*item {
	claimed := b.pipe.activity.claim(entries)
	leased, refused := b.leases.take(ctx, claimed)
	b.pipe.activity.release(refused)
	return leased
}

// giveBack undoes acquire for the last of its items.
func (b *batch) giveBack(ctx context.Context, items []*item) {
	b.leases.endLatest(ctx, len(items))
	b.pipe.activity.release(items)
}

func (b *batch) stat(ctx context.Context, items []*item) {
	root := access.RootOf(b.stage.URL())
	ahead.Each(b.stage.Backend(), 4*b.lake.Workers, len(items), func(i int) {
		it := items[i]
		file, err := b.stage.Stat(ctx, it.entry.Path)
		if err != nil {
			it.statErr = err
			return
		}
		it.file.File = file
		it.file.RealURL = root.LinkedURL(file)
	})
}

// release lets other batches have the entries that are still queued.
func (b *batch) release() {
	b.leases.stopRenewing()
	b.pipe.activity.release(b.items)
	b.pipe.activity.changed.Fire()
}

// leases keep other processes from a batch's entries, as activity keeps other batches.
type leases struct {
	pipe         *pipeSnapshot
	stopRenewing func()

	mu     sync.Mutex
	places []int64 // in the queue
}

func newLeases(ctx context.Context, s *pipeSnapshot) *leases {
	l := &leases{pipe: s}
	l.stopRenewing = s.lake.KeepLease(ctx, l.renew)
	return l
}

func (l *leases) renew(ctx context.Context, lasting time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lease(ctx, l.places, lasting)
}

// lease returns the places that this process has. Leases only save work, so if
// the catalog fails, lease logs the failure and grants every place.
func (l *leases) lease(ctx context.Context, places []int64, lasting time.Duration) []int64 {
	s := l.pipe
	held, err := s.lake.Catalog.LeaseEntries(ctx, s.state.Pipe, places, lasting)
	if err != nil {
		warnUnlessDone(ctx, s.lake, "files of a pipe were not leased, so other workers may read them too", "pipe", s.name(), "error", err)
		return places
	}
	return held
}

func (l *leases) take(ctx context.Context, items []*item) (taken, refused []*item) {
	wanted := make([]int64, len(items))
	for i, it := range items {
		wanted[i] = it.entry.Place
	}
	held := l.lease(ctx, wanted, l.pipe.lake.Catalog.LeaseTime())
	for _, it := range items {
		if _, isHeld := slices.BinarySearch(held, it.entry.Place); isHeld {
			taken = append(taken, it)
		} else {
			refused = append(refused, it)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.places = append(l.places, held...)
	return taken, refused
}

// endLatest ends the latest n leases now, so that no worker waits for them to expire.
func (l *leases) endLatest(ctx context.Context, n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := len(l.places) - n
	l.lease(ctx, l.places[kept:], 0)
	l.places = l.places[:kept]
}
