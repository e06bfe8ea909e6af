package pipe

import (
	"context"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/wake"
)

// gather is how long files wait for a batch that is under way before they get
// one of their own, so that a trickle of them shares commits.
const gather = 100 * time.Millisecond

// spareFiles bounds the one batch that a pipe may run when others have every
// slot, so that pipes whose storage hangs cannot shut it out.
const spareFiles = 100

// dispatcher hands one pipe's queue to workers, oldest first.
type dispatcher struct {
	pipe    *Pipe
	slots   chan struct{}
	workers sync.WaitGroup

	mu       sync.Mutex
	running  int
	started  time.Time // the latest batch
	full     bool      // that batch left files behind
	failures int       // of whole batches, in a row
	failed   time.Time
}

func (d *dispatcher) run(ctx context.Context) {
	defer d.workers.Wait()
	for {
		changed := d.pipe.activity.changed.Next()
		wait := d.mustWait()
		if wait <= 0 {
			wait = d.dispatch(ctx)
		}
		if wait > 0 && !wake.Sleep(ctx, changed, wait) || ctx.Err() != nil {
			return
		}
	}
}

func (d *dispatcher) mustWait() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.running >= d.pipe.engine.lanes():
		return wake.Tick
	case d.failures > 0 && time.Since(d.failed) < wake.Backoff(d.failures):
		return wake.Backoff(d.failures) - time.Since(d.failed)
	case d.running > 0 && !d.full:
		return gather - time.Since(d.started)
	default:
		return 0
	}
}

// dispatch starts a batch if it can, and else returns how long to wait.
func (d *dispatcher) dispatch(ctx context.Context) (wait time.Duration) {
	// The first look is cheap, since it is what an idle pipe does at every tick.
	if entries, wait := d.due(ctx, 1); len(entries) == 0 {
		return wait
	}
	room, vacate := d.takeSlot()
	if room == 0 {
		return wake.Tick
	}
	v, err := d.pipe.view(ctx)
	if err == nil {
		err = v.prepare(ctx)
	}
	if err != nil && !isNoFault(err) && ctx.Err() == nil {
		d.pipe.engine.lake.Logger.WarnContext(ctx, "a pipe's definitions could not be read", "pipe", d.pipe.Name(), "error", err)
	}
	var entries []catalog.QueueEntry
	if wait = wake.Tick; err == nil {
		entries, wait = d.due(ctx, room)
	}
	if len(entries) == 0 {
		vacate()
		return wait
	}
	b, examined, _ := v.claim(ctx, entries)
	if len(b.items) == 0 { // another process has them, or has them locked
		b.leases.end()
		vacate()
		return gather
	}
	d.mu.Lock()
	d.running, d.started, d.full = d.running+1, time.Now(), examined < len(entries) || len(entries) >= room
	d.mu.Unlock()
	d.workers.Go(func() { d.work(ctx, b, vacate) })
	return 0
}

// takeSlot returns how many files the next batch may have.
func (d *dispatcher) takeSlot() (room int, vacate func()) {
	select {
	case d.slots <- struct{}{}:
		return batchFiles, func() { <-d.slots }
	default:
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running > 0 {
		return 0, nil
	}
	return spareFiles, func() {}
}

// due returns up to n entries that nobody is working on, or else how long to wait.
func (d *dispatcher) due(ctx context.Context, n int) (entries []catalog.QueueEntry, wait time.Duration) {
	p, l := d.pipe, d.pipe.engine.lake
	now := l.Now()
	_, claimed := p.activity.unclaimed(nil)
	entries, err := l.Catalog.Due(ctx, p.stored, now, claimed+n)
	if entries, _ = p.activity.unclaimed(entries); len(entries) > 0 {
		return entries[:min(n, len(entries))], 0
	}
	var next time.Time
	if err == nil {
		next, err = l.Catalog.NextDue(ctx, p.stored, now)
	}
	if err != nil && ctx.Err() == nil {
		l.Logger.WarnContext(ctx, "a pipe's queue could not be read", "pipe", p.Name(), "error", err)
	}
	if next.IsZero() {
		return nil, wake.Tick
	}
	return nil, min(next.Sub(now), wake.Tick)
}

func (d *dispatcher) work(ctx context.Context, b *batch, vacate func()) {
	defer b.release()
	err := b.run(ctx)
	vacate()
	if err != nil {
		err = b.record(ctx, catalog.Loading, err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running--; err == nil {
		d.failures = 0
	} else if !isNoFault(err) {
		d.failures, d.failed = d.failures+1, time.Now()
	}
}
