package pipe

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/wake"
)

// Run is the pipes' part of penstock.DB.Run.
func (e *engine) Run(ctx context.Context) {
	// One more than a pipe may take, so that a busy pipe leaves one for the others.
	s := supervisor{engine: e, slots: make(chan struct{}, e.lanes()+1), running: map[task]context.CancelFunc{}}
	defer s.tasks.Wait()
	if e.notify != nil {
		s.tasks.Go(func() { e.keepDelivering(ctx) })
	}
	s.tasks.Go(func() { e.keepHouse(ctx) })
	for {
		redefined := e.redefined.Next()
		if err := s.adjust(ctx); err != nil && ctx.Err() == nil {
			e.lake.Logger.WarnContext(ctx, "the pipes could not be listed", "error", err)
		}
		if !wake.Sleep(ctx, redefined, wake.Tick) {
			return
		}
	}
}

// lanes is how many batches of one pipe may run at once.
func (e *engine) lanes() int { return max(e.lake.Workers, 2) }

// supervisor keeps a task running for each pipe, and each event source in use.
type supervisor struct {
	engine  *engine
	slots   chan struct{} // for batches of full size
	running map[task]context.CancelFunc
	tasks   sync.WaitGroup
}

type task struct {
	pipeID  string
	version int64
	source  *source
}

func (s *supervisor) adjust(ctx context.Context) error {
	e := s.engine
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, e.lake.Catalog)
	if err != nil {
		return err
	}
	wanted := map[task]bool{}
	want := func(t task, work func(context.Context)) {
		if wanted[t] = true; s.running[t] == nil {
			ctx, cancel := context.WithCancel(ctx)
			s.running[t] = cancel
			s.tasks.Go(func() { work(ctx) })
		}
	}
	for _, stored := range pipes {
		if stored.Definition.Location == "" {
			continue // it is a streaming pipe
		}
		want(task{pipeID: stored.ID, version: stored.Version}, func(ctx context.Context) {
			p := e.handle(stored)
			s.tasks.Go(func() { p.keepCollecting(ctx) })
			(&dispatcher{pipe: p, slots: s.slots}).run(ctx)
		})
		if source := e.sourceOf(stored.Definition); source != nil {
			want(task{source: source}, source.keepPumping)
		}
	}
	for t, cancel := range s.running {
		if !wanted[t] {
			cancel()
			delete(s.running, t)
		}
	}
	return nil
}

func (p *Pipe) keepCollecting(ctx context.Context) {
	for failures := 0; ; {
		v, err := p.view(ctx)
		if err == nil && !v.lists() {
			return
		}
		if err == nil {
			err = v.record(ctx, catalog.Collecting, p.collect(ctx, func() { failures = 0 }))
		}
		wait := wake.Tick
		if !isNoFault(err) {
			failures++
			wait = wake.Backoff(failures)
		}
		if !wake.Sleep(ctx, nil, wait) {
			return
		}
	}
}

func (s *source) keepPumping(ctx context.Context) {
	// A source that will not wait must not make this loop spin.
	const idle = 10 * time.Millisecond
	for failures := 0; ctx.Err() == nil; {
		mended := s.engine.lake.Access.Changed.Next()
		got, err := s.pump(ctx, true)
		if err != nil && ctx.Err() == nil {
			failures++
			s.engine.lake.Logger.WarnContext(ctx, "an event source failed", "error", err)
			wake.Sleep(ctx, mended, wake.Backoff(failures))
		} else if failures = 0; !got {
			wake.Sleep(ctx, nil, idle)
		}
	}
}

func (e *engine) keepDelivering(ctx context.Context) {
	for failures := 0; ; {
		noticed, wait := e.noticed.Next(), wake.Tick
		if err := e.deliver(ctx, ""); err != nil && ctx.Err() == nil {
			failures++
			noticed, wait = nil, wake.Backoff(failures)
			e.lake.Logger.WarnContext(ctx, "a notification was not delivered, and will be tried again", "error", err)
		} else {
			failures = 0
		}
		if !wake.Sleep(ctx, noticed, wait) {
			return
		}
	}
}

// keepHouse prunes what has expired, at the start and then hourly.
func (e *engine) keepHouse(ctx context.Context) {
	var last time.Time
	for more := true; more; more = wake.Sleep(ctx, nil, wake.Tick) {
		if now := e.lake.Now(); now.Sub(last).Abs() >= time.Hour {
			last = now
			if err := e.prune(ctx); err != nil && ctx.Err() == nil {
				e.lake.Logger.WarnContext(ctx, "expired history was not pruned", "error", err)
			}
		}
	}
}

func (e *engine) prune(ctx context.Context) error {
	l := e.lake
	defer l.Reclaim(ctx)
	pipes, pipesErr := catalog.List[catalog.PipeDefinition](ctx, l.Catalog)
	for _, stored := range pipes {
		e.handle(stored).prune(ctx)
	}
	return errors.Join(pipesErr, e.pruneNotices(ctx))
}
