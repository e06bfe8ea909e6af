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
	// There is one slot more than a pipe may take, so that a busy pipe leaves one for the others.
	slots := make(chan struct{}, e.batchesPerPipe()+1)
	s := supervisor{engine: e, slots: slots, running: map[taskKey]context.CancelFunc{}}
	defer s.tasks.Wait()
	if e.notify != nil {
		s.tasks.Go(func() { e.keepDelivering(ctx) })
	}
	s.tasks.Go(func() { e.keepPruning(ctx) })
	for {
		redefined := e.redefined.Next()
		if err := s.adjustTasks(ctx); err != nil {
			warnUnlessDone(ctx, e.lake, "the pipes could not be listed", "error", err)
		}
		if !wake.Sleep(ctx, redefined, wake.Tick) {
			return
		}
	}
}

// batchesPerPipe is how many batches of one pipe may run at once.
func (e *engine) batchesPerPipe() int { return max(e.lake.Workers, 2) }

// warnUnlessDone logs a failure of background work, unless the work is being stopped anyway.
func warnUnlessDone(ctx context.Context, l *lake.Lake, message string, attributes ...any) {
	if ctx.Err() == nil {
		l.Logger.WarnContext(ctx, message, attributes...)
	}
}

// supervisor keeps a task running for each pipe, and for each event source in use.
type supervisor struct {
	engine  *engine
	slots   chan struct{} // for batches of full size
	running map[taskKey]context.CancelFunc
	tasks   sync.WaitGroup
}

// taskKey names an event source or one version of a pipe, so a pipe that changes gets a new task.
type taskKey struct {
	pipeID  string
	version int64
	source  *source
}

// adjustTasks starts the tasks that the stored pipes need, and stops the others.
func (s *supervisor) adjustTasks(ctx context.Context) error {
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, s.engine.lake.Catalog)
	if err != nil {
		return err
	}
	wanted := map[taskKey]bool{}
	for _, stored := range pipes {
		if stored.Definition.Location == "" {
			continue // a streaming pipe has no queue
		}
		pipeKey := taskKey{pipeID: stored.ID, version: stored.Version}
		wanted[pipeKey] = true
		s.startOnce(ctx, pipeKey, func(ctx context.Context) { s.runPipe(ctx, stored) })

		if source := s.engine.sourceOf(stored.Definition); source != nil {
			sourceKey := taskKey{source: source}
			wanted[sourceKey] = true
			s.startOnce(ctx, sourceKey, source.keepPumping)
		}
	}
	for key, cancel := range s.running {
		if !wanted[key] {
			cancel()
			delete(s.running, key)
		}
	}
	return nil
}

func (s *supervisor) startOnce(ctx context.Context, key taskKey, work func(context.Context)) {
	if s.running[key] != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	s.running[key] = cancel
	s.tasks.Go(func() { work(ctx) })
}

func (s *supervisor) runPipe(ctx context.Context, stored catalog.Pipe) {
	p := s.engine.handle(stored)
	s.tasks.Go(func() { p.keepCollecting(ctx) })
	d := dispatcher{pipe: p, slots: s.slots}
	d.run(ctx)
}

// keepCollecting watches and lists the stage, and starts again after each failure.
// It returns at once for a pipe that does neither.
func (p *Pipe) keepCollecting(ctx context.Context) {
	failures := 0
	for {
		err := p.collectUntilFault(ctx, func() { failures = 0 })
		if errors.Is(err, errNeverLists) {
			return
		}
		wait := wake.Tick
		if !isStateChange(err) {
			failures++
			wait = wake.Backoff(failures)
		}
		if !wake.Sleep(ctx, nil, wait) {
			return
		}
	}
}

var errNeverLists = errors.New("the pipe does not list its stage")

// collectUntilFault runs collect, and shows its failure in the pipe's status.
func (p *Pipe) collectUntilFault(ctx context.Context, onListed func()) error {
	s, err := p.snapshot(ctx)
	if err != nil {
		return err
	}
	if !s.listsStage() {
		return errNeverLists
	}
	err = p.collect(ctx, onListed)
	return s.updateFault(ctx, catalog.Collecting, err)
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
