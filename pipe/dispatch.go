package pipe

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/wake"
)

// gatherTime is how long files wait for a batch that is under way before they get
// a batch of their own, so that a trickle of files shares commits.
const gatherTime = 100 * time.Millisecond

// spareFiles bounds the one batch that a pipe may run when others have every
// slot, so that pipes whose storage hangs cannot shut it out.
const spareFiles = 100

// dispatcher hands one pipe's queue to workers, oldest first.
type dispatcher struct {
	pipe    *Pipe
	slots   chan struct{} // shared by all pipes; a batch of full size holds one
	workers sync.WaitGroup

	task        *wake.Task
	unsubscribe func()
	halt        haltCount

	mu          sync.Mutex
	running     int       // batches
	lastStart   time.Time // of a batch
	hasBacklog  bool      // the latest batch left files behind
	failures    int       // of whole batches, in a row
	lastFailure time.Time
}

// startDispatcher returns a dispatcher that runs when the pipe's queue or state changes.
func startDispatcher(ctx context.Context, s *scheduler, p *Pipe) *dispatcher {
	d := &dispatcher{pipe: p, slots: s.slots, halt: haltCount{scheduler: s}}
	d.task = wake.NewTask(func() time.Duration { return d.step(ctx) })
	d.unsubscribe = p.activity.changed.Subscribe(d.task)
	return d
}

func (d *dispatcher) stop() {
	d.unsubscribe()
	d.task.Stop()
	d.halt.clear()
	d.workers.Wait()
}

// step returns wake.Never if the end of a batch, or the scheduler, is sure to tell of more work.
func (d *dispatcher) step(ctx context.Context) (wait time.Duration) {
	d.halt.clear()
	if ctx.Err() != nil {
		return wake.Never
	}
	if wait := d.delay(); wait > 0 {
		return wait
	}
	return d.dispatch(ctx)
}

// delay returns how long the next batch must wait, whatever the queue holds.
func (d *dispatcher) delay() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running >= d.pipe.engine.batchesPerPipe() {
		return wake.Never
	}
	if d.failures > 0 {
		if left := wake.Backoff(d.failures) - time.Since(d.lastFailure); left > 0 {
			return left
		}
	}
	if d.running > 0 && !d.hasBacklog {
		return gatherTime - time.Since(d.lastStart)
	}
	return 0
}

// dispatch starts a batch if it can, and else returns how long to wait.
func (d *dispatcher) dispatch(ctx context.Context) (wait time.Duration) {
	// The first look is cheap, since it often finds nothing.
	if entries, wait := d.due(ctx, 1); len(entries) == 0 {
		return wait
	}
	room, freeSlot := d.takeSlot()
	if room == 0 {
		return wake.Tick
	}
	b, wait := d.nextBatch(ctx, room)
	if b == nil {
		freeSlot()
		return wait
	}
	d.workers.Go(func() { d.work(ctx, b, freeSlot) })
	return 0
}

// takeSlot returns how many files the next batch may have.
func (d *dispatcher) takeSlot() (room int, free func()) {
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

// nextBatch claims up to room entries and counts the batch as running, or else returns how long to wait.
func (d *dispatcher) nextBatch(ctx context.Context, room int) (b *batch, wait time.Duration) {
	resolved, err := d.pipe.resolve(ctx)
	if halted, isHalted := errors.AsType[*haltError](err); isHalted && halted.state == Paused {
		return nil, wake.Never
	}
	if err != nil {
		if !isStateChange(err) {
			d.warn(ctx, "a pipe's definitions could not be read", err)
		}
		return nil, d.halt.retryWait()
	}
	if resolved.isTakenHere() {
		return nil, wake.Tick // or until that batch ends
	}
	entries, wait := d.due(ctx, room)
	if len(entries) == 0 {
		return nil, wait
	}
	claimed := resolved.claim(ctx, entries)
	if claimed.batch == nil { // another process has the entries or has them locked, or a keyed table has a batch under way
		return nil, gatherTime
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running++
	d.lastStart = time.Now()
	d.hasBacklog = claimed.examined < len(entries) || len(entries) >= room
	return claimed.batch, 0
}

// due returns up to n entries that nobody is working on, or else how long to wait.
func (d *dispatcher) due(ctx context.Context, n int) (entries []catalog.QueueEntry, wait time.Duration) {
	const unreadable = "a pipe's queue could not be read"
	p, l := d.pipe, d.pipe.engine.lake
	now := l.Now()
	entries, err := l.Catalog.Due(ctx, p.stored, now, p.activity.countClaimed()+n)
	if err != nil {
		d.warn(ctx, unreadable, err)
		return nil, wake.Tick
	}
	entries = p.activity.dropClaimed(entries)
	if len(entries) > 0 {
		return entries[:min(n, len(entries))], 0
	}
	next, err := l.Catalog.NextDue(ctx, p.stored, now)
	if err != nil {
		d.warn(ctx, unreadable, err)
		return nil, wake.Tick
	}
	if next.IsZero() || next.Sub(now) > wake.Tick {
		return nil, wake.Never
	}
	return nil, next.Sub(now)
}

// work runs a batch. The entries of a batch that fails stay queued for a later one.
func (d *dispatcher) work(ctx context.Context, b *batch, freeSlot func()) {
	defer b.release()
	err := b.run(ctx)
	freeSlot()
	if err != nil {
		err = b.pipe.updateFault(ctx, catalog.Loading, err)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	d.running--
	switch {
	case err == nil:
		d.failures = 0
	case !isStateChange(err):
		d.failures++
		d.lastFailure = time.Now()
	}
}

func (d *dispatcher) warn(ctx context.Context, message string, err error) {
	warnUnlessDone(ctx, d.pipe.engine.lake, message, "pipe", d.pipe.Name(), "error", err)
}
