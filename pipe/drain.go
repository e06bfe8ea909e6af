package pipe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wake"
)

// Drain works the pipe in the caller's goroutine. It collects what has arrived,
// loads every queued file, delivers the notifications, and returns.
//
// It tries each file now, whatever its backoff. Bad and missing files are
// outcomes, not errors. A file that cannot be read stays queued, and its fault
// is returned once the others are done. Drain waits out the settle time of files
// written in place, but leaves queued one that keeps changing. A paused or
// stopped pipe only collects, and gives [ErrNotRunning]. A streaming pipe has
// nothing to drain. Files that another worker has are waited for, until their
// lease ends if it is dead.
func (p *Pipe) Drain(ctx context.Context) error {
	halted, err := p.drain(ctx)
	if halted != nil {
		return p.wrap(errors.Join(halted, err))
	}
	return p.wrap(err)
}

// drain keeps why the pipe is not running apart from what failed.
func (p *Pipe) drain(ctx context.Context) (*halt, error) {
	ctx, end, err := p.engine.lake.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	if v, err := p.view(ctx); err != nil || v.isStreaming() {
		return nil, err
	}
	collectErr := catalog.RetryOnConflict(func() error { return p.collectOnce(ctx) })
	d := drain{pipe: p, deferred: map[string]bool{}, waited: map[string]bool{}}
	loadErr := d.run(ctx)
	deliverErr := p.engine.deliver(ctx, p.stored.ID)
	pruneErr := p.engine.pruneNotices(ctx)
	p.prune(ctx)
	p.engine.lake.Reclaim(ctx)

	halted, isHalted := errors.AsType[*halt](loadErr)
	if isHalted {
		loadErr = nil
		if errors.Is(collectErr, ErrNotRunning) || errors.Is(collectErr, catalog.ErrNotFound) {
			collectErr = nil // it says the same
		}
	}
	return halted, cmp.Or(loadErr, d.fault, collectErr, deliverErr, pruneErr)
}

// Drain is penstock.DB.Drain.
func (e *engine) Drain(ctx context.Context) error {
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, e.lake.Catalog)
	if err != nil {
		return err
	}
	var failures []error
	for _, stored := range pipes {
		p := e.handle(stored)
		halted, err := p.drain(ctx)
		if halted != nil {
			err = errors.Join(p.reportStranded(ctx, halted), err)
		}
		if errors.Is(err, catalog.ErrNotFound) && p.isDropped(ctx) {
			continue
		}
		failures = append(failures, p.wrap(err))
	}
	return errors.Join(failures...)
}

// reportStranded returns the halt if it keeps files from loading against the user's wish.
func (p *Pipe) reportStranded(ctx context.Context, halted *halt) error {
	v, err := p.view(ctx)
	if err != nil || !v.state.PausedAt.IsZero() {
		return err
	}
	backlog, err := v.lake.Catalog.Backlog(ctx, p.stored)
	if err != nil {
		return err
	}
	if backlog.Pending > 0 || halted.hidesNewFiles() && v.options.AutoIngest {
		return halted
	}
	return nil
}

func (p *Pipe) isDropped(ctx context.Context) bool {
	_, err := p.engine.lake.Catalog.PipeState(ctx, p.stored)
	return errors.Is(err, catalog.ErrNotFound)
}

// drain goes over the queue until nothing in it can go further.
type drain struct {
	pipe     *Pipe
	deferred map[string]bool // tried once, and not to be again
	waited   map[string]bool
	fault    error

	// What the latest pass left.
	settling []*item
	again    bool // twins, or entries that arrived again
	busy     bool // entries that another worker has
}

func (d *drain) run(ctx context.Context) error {
	const mostWaits = 3
	for waits := 0; ; {
		changed := d.pipe.activity.changed.Next()
		if err := d.pass(ctx); err != nil {
			return err
		}
		switch {
		case d.again:
		case d.busy:
			wake.Sleep(ctx, changed, wake.Tick)
		case len(d.settling) > 0 && waits < mostWaits:
			waits++
			d.waitToSettle(ctx)
		default:
			return nil
		}
	}
}

func (d *drain) waitToSettle(ctx context.Context) {
	var longest time.Duration
	for _, it := range d.settling {
		longest, d.waited[it.Path] = max(longest, it.NotBefore.Sub(d.pipe.engine.lake.Now())), true
	}
	wake.Sleep(ctx, nil, longest)
}

func (d *drain) pass(ctx context.Context) error {
	d.settling, d.again, d.busy = nil, false, false
	for after := int64(0); ; {
		v, err := d.pipe.view(ctx)
		if err == nil {
			err = v.prepare(ctx)
		}
		if err != nil {
			return err
		}
		entries, err := v.lake.Catalog.Queue(ctx, v.state.Pipe, after, batchFiles)
		if err != nil || len(entries) == 0 {
			return err
		}
		last := entries[len(entries)-1].Place
		entries = slices.DeleteFunc(entries, func(e catalog.QueueEntry) bool { return d.deferred[e.Path] })
		b, examined, busy := v.claim(ctx, entries)
		if examined < len(entries) {
			last = entries[examined].Place - 1
		}
		d.busy, b.waited = d.busy || busy, d.waited
		if len(b.items) > 0 {
			err = d.runBatch(ctx, b)
		} else {
			b.leases.end()
		}
		if err == nil {
			after = last
		} else if !isNoFault(err) {
			return v.record(ctx, catalog.Loading, err)
		}
	}
}

func (d *drain) runBatch(ctx context.Context, b *batch) error {
	defer b.release()
	if err := b.run(ctx); err != nil {
		return err
	}
	for _, it := range b.items {
		delete(d.waited, it.Path)
		switch it.fate {
		case deferred:
			d.deferred[it.Path] = true
		case settling:
			d.settling = append(d.settling, it)
		default:
			d.again = true
		}
	}
	if d.fault == nil && len(b.faults) > 0 {
		d.fault = b.faults[0]
	}
	return nil
}

func (p *Pipe) prune(ctx context.Context) {
	p.engine.lake.Prune(ctx, p.stored.Ledger(), func(ctx context.Context) (lake.Rules, error) {
		v, err := p.view(ctx)
		if err != nil {
			return lake.Rules{}, err
		}
		return v.rules(), nil
	})
}
