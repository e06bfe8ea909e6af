package pipe

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wake"
)

// Run is the pipes' part of penstock.DB.Run.
func (e *engine) Run(ctx context.Context) {
	e.runs.Add(1)
	defer e.runs.Add(-1)
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { e.keepReporting(ctx) })
	if e.notify != nil {
		loops.Go(func() { e.keepDelivering(ctx) })
	}
	loops.Go(func() { e.keepPruning(ctx) })
	newScheduler(e).run(ctx)
}

// batchesPerPipe is how many batches of one pipe may run at once.
func (e *engine) batchesPerPipe() int { return max(e.lake.Workers, 2) }

// warnUnlessDone logs a failure of background work, unless the work is being stopped anyway.
func warnUnlessDone(ctx context.Context, l *lake.Lake, message string, attributes ...any) {
	if ctx.Err() == nil {
		l.Logger.WarnContext(ctx, message, attributes...)
	}
}

func (s *source) keepPumping(ctx context.Context) {
	// A source that will not wait must not make this loop spin.
	const idle = 10 * time.Millisecond
	failures := 0
	for ctx.Err() == nil {
		accessChanged := s.engine.lake.Access.Changed.Next()
		more, err := s.pump(ctx, true)
		if err != nil {
			failures++
			warnUnlessDone(ctx, s.engine.lake, "an event source failed", "error", err)
			wake.Sleep(ctx, accessChanged, wake.Backoff(failures))
			continue
		}
		failures = 0
		if !more {
			wake.Sleep(ctx, nil, idle)
		}
	}
}

// keepPruning prunes what has expired, at the start and then hourly.
func (e *engine) keepPruning(ctx context.Context) {
	var last time.Time
	for {
		if now := e.lake.Now(); now.Sub(last).Abs() >= time.Hour {
			last = now
			if err := e.prune(ctx); err != nil {
				warnUnlessDone(ctx, e.lake, "expired history was not pruned", "error", err)
			}
		}
		if !wake.Sleep(ctx, nil, wake.Tick) {
			return
		}
	}
}

func (e *engine) prune(ctx context.Context) error {
	defer e.lake.Reclaim(ctx)
	historyErr := e.pruneHistories(ctx)
	noticesErr := e.pruneNotices(ctx)
	return errors.Join(historyErr, noticesErr)
}

func (e *engine) pruneHistories(ctx context.Context) error {
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, e.lake.Catalog)
	if err != nil {
		return fmt.Errorf("list the pipes: %w", err)
	}
	for _, stored := range pipes {
		e.handle(stored).pruneHistory(ctx)
	}
	return nil
}
