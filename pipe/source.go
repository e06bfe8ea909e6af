package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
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
	if d.Stop.State == string(StoppedEventSourceMissing) {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.queues[d.Source] == nil {
		e.queues[d.Source] = e.newSource(d.Source, e.lake.Queue(d.Source))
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
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, s.engine.lake.Catalog)
	// Two integrations of one queue would otherwise take each other's messages.
	addresses := map[string]string{}
	addressOf := func(integration string) string {
		if _, known := addresses[integration]; !known {
			spec, _ := s.engine.lake.QueueSpec(ctx, integration)
			addresses[integration] = spec.Address
		}
		return addresses[integration]
	}
	queue, isQueue := s.events.(*lake.Queue)
	for _, stored := range pipes {
		own := stored.Definition.Source
		if own == s.name || isQueue && stored.Definition.Queue && addressOf(own) == queue.Address() {
			err = cmp.Or(err, s.engine.handle(stored).receive(ctx, d))
		}
	}
	return err
}

// receive goes by the stored location, so that files are queued even while the
// table or the stage is missing.
func (p *Pipe) receive(ctx context.Context, d stage.Delivery) error {
	for {
		v, err := p.view(ctx)
		if err == nil {
			err = v.announce(ctx, d.Events, lake.Family(v.state.Definition.Location))
		}
		if err == nil && d.Lost {
			// One pipe's stage must not hold up the events of the others.
			_ = v.record(ctx, catalog.Collecting, v.recoverLost(ctx))
		}
		if errors.Is(err, catalog.ErrNotFound) {
			return nil // it has just been dropped
		}
		if !errors.Is(err, catalog.ErrConflict) {
			return err
		}
	}
}

func (v *view) recoverLost(ctx context.Context) error {
	if !v.lists() {
		return errors.New("the event source lost events: Refresh finds their files, and so would the option Reconcile")
	}
	if err := v.openStage(ctx); err != nil {
		return err
	}
	return v.list(ctx, true)
}
