package pipe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

// source is one of the DB's event sources or integrations, which any number of pipes may share.
type source struct {
	engine *engine
	name   string
	events stage.EventSource
	heard  heard

	turn chan struct{}   // held from a Receive until its events are queued
	held *stage.Delivery // received, and not yet queued everywhere

	mu        sync.Mutex
	hurried   int                // Drains that want a turn
	interrupt context.CancelFunc // ends Run's wait for events, so that they get it
}

func (e *engine) newSource(name string, events stage.EventSource) *source {
	return &source{engine: e, name: name, events: events, turn: make(chan struct{}, 1)}
}

// sourceOf returns nil for a pipe that has none, or whose own is missing.
func (e *engine) sourceOf(d catalog.PipeDefinition) *source {
	if !d.Queue {
		return e.sources[d.Source]
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.queues[d.Source] == nil {
		e.queues[d.Source] = e.newSource(d.Source, e.lake.Access.Queue(d.Source))
	}
	return e.queues[d.Source]
}

// heard is the latest news of an event source in this process.
type heard struct {
	mu sync.Mutex
	news
}

type news struct {
	pulled, received, failed time.Time
	backlog                  int
	unreadable               int64
	err                      error // of the latest attempt
}

func (h *heard) note(now time.Time, d stage.Delivery, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.err = err; err != nil {
		h.failed = now
		return
	}
	h.unreadable += int64(len(d.Unreadable))
	if h.pulled, h.backlog = now, d.Backlog; len(d.Events)+len(d.Unreadable)+d.Ignored > 0 {
		h.received = now
	}
}

func (h *heard) latest() news {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.news
}

func (s *source) pumpUntilEmpty(ctx context.Context) error {
	s.mu.Lock()
	if s.hurried++; s.interrupt != nil {
		s.interrupt()
	}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hurried--
	}()
	for {
		if got, err := s.pump(ctx, false); err != nil || !got {
			return err
		}
	}
}

// pump takes one delivery to every pipe that it is for, and only then acknowledges it.
func (s *source) pump(ctx context.Context, wait bool) (got bool, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	var d stage.Delivery
	if s.held != nil {
		d = *s.held
	} else {
		d, err = s.receive(ctx, wait)
	}
	if got = len(d.Events) > 0 || d.Lost; err == nil && got {
		s.held = &d
		if err = s.dispatch(ctx, d); err == nil {
			s.held = nil
		}
	}
	for i := 0; i < len(d.Unreadable) && err == nil; i++ {
		s.engine.lake.Logger.WarnContext(ctx, "a message is unreadable, and is dropped", "source", s.name, "error", d.Unreadable[i])
	}
	if err == nil && d.Ack != nil {
		err = d.Ack(ctx)
	}
	if ctx.Err() == nil {
		s.heard.note(s.engine.lake.Now(), d, err)
	}
	if err != nil {
		return false, fmt.Errorf("event source %q: %w", s.name, err)
	}
	return got || d.Ack != nil && len(d.Unreadable)+d.Ignored+d.Backlog > 0, nil
}

func (s *source) receive(ctx context.Context, wait bool) (stage.Delivery, error) {
	waiting, interrupt := context.WithCancel(ctx)
	defer interrupt()
	s.mu.Lock()
	if wait = wait && s.hurried == 0; wait {
		s.interrupt = interrupt
	}
	s.mu.Unlock()

	d, err := s.events.Receive(waiting, wait)
	if err != nil && waiting.Err() != nil && ctx.Err() == nil {
		return stage.Delivery{}, nil
	}
	return d, err
}

func (s *source) dispatch(ctx context.Context, d stage.Delivery) error {
	pipes, err := s.listeners(ctx)
	if err != nil {
		return err
	}
	// One pipe's failure must not keep the events from the others.
	var failures []error
	for _, stored := range pipes {
		failures = append(failures, s.engine.handle(stored).receive(ctx, d))
	}
	return errors.Join(failures...)
}

// listeners returns the pipes that the source's events are for. Those include the
// pipes of another integration of the same queue, whose messages this source takes.
func (s *source) listeners(ctx context.Context) ([]catalog.Pipe, error) {
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, s.engine.lake.Catalog)
	if err != nil {
		return nil, err
	}
	listens := map[string]bool{s.name: true} // by the name of a source
	if queue, isQueue := s.events.(*access.Queue); isQueue {
		integrations, err := catalog.List[catalog.IntegrationDefinition](ctx, s.engine.lake.Catalog)
		if err != nil {
			return nil, err
		}
		for _, pipe := range pipes {
			isOfThisQueue := func(i catalog.Object[catalog.IntegrationDefinition]) bool {
				return types.Fold(i.Name.Object) == types.Fold(pipe.Definition.Source) && i.Definition.Queue == queue.Address()
			}
			if pipe.Definition.Queue && slices.ContainsFunc(integrations, isOfThisQueue) {
				listens[pipe.Definition.Source] = true
			}
		}
	}
	return slices.DeleteFunc(pipes, func(pipe catalog.Pipe) bool { return !listens[pipe.Definition.Source] }), nil
}

// receive goes by the stored location, so that files are queued even while the
// table or the stage is missing.
func (p *Pipe) receive(ctx context.Context, d stage.Delivery) error {
	err := catalog.RetryOnConflict(func() error {
		v, err := p.view(ctx)
		if err != nil {
			return err
		}
		if err := v.announce(ctx, d.Events, access.NormalizeScheme(v.state.Definition.Location)); err != nil {
			return err
		}
		if d.Lost {
			return v.recoverLost(ctx)
		}
		return nil
	})
	if errors.Is(err, catalog.ErrNotFound) {
		return nil // it has just been dropped
	}
	return err
}

// recoverLost lists the stage after a source has lost events. If the pipe cannot, its
// status says so, and the events of other pipes are not held up. An error means that
// not even that was stored, so the delivery must come again.
func (v *view) recoverLost(ctx context.Context) error {
	err := errors.New("the event source lost events: Refresh finds their files, and so would the option Reconcile")
	if v.lists() {
		if err = v.openStage(ctx); err == nil {
			err = v.list(ctx, true)
		}
	}
	switch {
	case err == nil:
		return v.record(ctx, catalog.Collecting, nil)
	case errors.Is(err, ErrNotRunning):
		return nil // it lists again at its next reconcile
	case errors.Is(err, catalog.ErrConflict), ctx.Err() != nil:
		return err
	}
	v.lake.Logger.WarnContext(ctx, "a pipe may have missed files", "pipe", v.state.Name.String(), "error", err)
	return v.lake.Catalog.RaiseFault(ctx, v.state.Pipe, catalog.Collecting, *newFault(err, v.lake.Now()))
}
