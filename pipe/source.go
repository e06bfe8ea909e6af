package pipe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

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
	stats  sourceStats

	turn    chan struct{}   // held from a Receive until its events are queued
	pending *stage.Delivery // received, and not yet queued in every pipe

	mu        sync.Mutex
	draining  int                // the calls of Drain that want a turn
	interrupt context.CancelFunc // ends Run's wait for events, so that those calls get their turn
}

func (e *engine) newSource(name string, events stage.EventSource) *source {
	return &source{engine: e, name: name, events: events, turn: make(chan struct{}, 1)}
}

// sourceOf returns nil for a pipe that has no source, or whose source this process lacks.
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

// pumpUntilEmpty forwards what the source has now, ahead of Run.
func (s *source) pumpUntilEmpty(ctx context.Context) error {
	s.beginDrain()
	defer s.endDrain()
	for {
		more, err := s.pump(ctx, false)
		if err != nil || !more {
			return err
		}
	}
}

func (s *source) beginDrain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draining++
	if s.interrupt != nil {
		s.interrupt()
	}
}

func (s *source) endDrain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draining--
}

// pump forwards one delivery, and reports whether the source may have more.
func (s *source) pump(ctx context.Context, wait bool) (more bool, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	delivery, err := s.forwardNext(ctx, wait)
	s.noteAttempt(ctx, delivery, err)
	if err != nil {
		return false, fmt.Errorf("event source %q: %w", s.name, err)
	}
	return mayHaveMore(delivery), nil
}

// forwardNext takes a delivery to every pipe that it is for, and only then acknowledges it.
func (s *source) forwardNext(ctx context.Context, wait bool) (stage.Delivery, error) {
	delivery, err := s.receive(ctx, wait)
	if err != nil {
		return stage.Delivery{}, err
	}
	if concernsPipes(delivery) {
		// A source need not deliver again, so the delivery is kept until every pipe has it.
		s.pending = &delivery
		if err := s.forward(ctx, delivery); err != nil {
			return stage.Delivery{}, err
		}
		s.pending = nil
	}
	for _, cause := range delivery.Unreadable {
		s.engine.lake.Logger.WarnContext(ctx, "a message is unreadable, and is dropped", "source", s.name, "error", cause)
	}
	return delivery, acknowledge(ctx, delivery)
}

func (s *source) noteAttempt(ctx context.Context, d stage.Delivery, err error) {
	if ctx.Err() != nil {
		return // a cancelled attempt says nothing of the source
	}
	if err != nil {
		s.stats.noteFailure(s.engine.lake.Now(), err)
		return
	}
	s.stats.noteDelivery(s.engine.lake.Now(), d)
}

func concernsPipes(d stage.Delivery) bool { return len(d.Events) > 0 || d.Lost }

// mayHaveMore reports whether it is worth receiving again at once.
func mayHaveMore(d stage.Delivery) bool {
	switch {
	case concernsPipes(d):
		return true
	case d.Ack == nil:
		return false // no message left the source, so the next delivery would be the same
	default:
		return len(d.Unreadable)+d.Ignored+d.Backlog > 0
	}
}

func acknowledge(ctx context.Context, d stage.Delivery) error {
	if d.Ack == nil {
		return nil
	}
	return d.Ack(ctx)
}

// receive returns the pending delivery or a new one. A wait that Drain interrupts gives an empty delivery.
func (s *source) receive(ctx context.Context, wait bool) (stage.Delivery, error) {
	if s.pending != nil {
		return *s.pending, nil
	}
	receiving, interrupt := context.WithCancel(ctx)
	defer interrupt()
	s.mu.Lock()
	wait = wait && s.draining == 0
	if wait {
		s.interrupt = interrupt
	}
	s.mu.Unlock()

	delivery, err := s.events.Receive(receiving, wait)
	wasInterrupted := receiving.Err() != nil && ctx.Err() == nil
	if err != nil && wasInterrupted {
		return stage.Delivery{}, nil // the error is only the interruption
	}
	return delivery, err
}

func (s *source) forward(ctx context.Context, d stage.Delivery) error {
	pipes, err := s.listeners(ctx, d)
	if err != nil {
		return fmt.Errorf("find its pipes: %w", err)
	}
	// One pipe's failure must not keep the events from the others.
	var failures []error
	for _, stored := range pipes {
		if err := s.engine.handle(stored).receive(ctx, d); err != nil {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// listeners returns the pipes that a delivery may be for. Those include the pipes of
// another integration of the same queue, whose messages this source takes.
func (s *source) listeners(ctx context.Context, d stage.Delivery) ([]catalog.Pipe, error) {
	all, err := s.engine.currentRoster(ctx)
	if err != nil {
		return nil, err
	}
	sameQueue, err := s.integrationsOfQueue(ctx)
	if err != nil {
		return nil, err
	}
	var pipes []catalog.Pipe
	for _, entry := range all.pipes {
		definition := entry.stored.Definition
		sharesQueue := definition.Queue && sameQueue[types.Fold(definition.Source)]
		if definition.Source != s.name && !sharesQueue {
			continue
		}
		if mayConcern(d, access.NormalizeScheme(definition.Location)+entry.prefix) {
			pipes = append(pipes, entry.stored)
		}
	}
	return pipes, nil
}

// mayConcern reports whether a delivery may tell of a file whose URL has a prefix.
func mayConcern(d stage.Delivery, prefix string) bool {
	return d.Lost || slices.ContainsFunc(d.Events, func(event stage.Event) bool {
		return strings.HasPrefix(event.Path, prefix) || isFolderAbove(event, prefix)
	})
}

// integrationsOfQueue returns the folded names of the integrations that read the
// source's queue. A source that is not an integration's has none.
func (s *source) integrationsOfQueue(ctx context.Context) (map[string]bool, error) {
	queue, isQueue := s.events.(*access.Queue)
	if !isQueue {
		return nil, nil
	}
	integrations, err := catalog.List[catalog.IntegrationDefinition](ctx, s.engine.lake.Catalog)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, integration := range integrations {
		if integration.Definition.Queue == queue.Address() {
			names[types.Fold(integration.Name.Object)] = true
		}
	}
	return names, nil
}

// receive queues the files of a delivery. It goes by the stored location, so that
// files are queued even while the table or the stage is missing.
func (p *Pipe) receive(ctx context.Context, d stage.Delivery) error {
	err := catalog.RetryOnConflict(func() error {
		s, err := p.snapshot(ctx)
		if err != nil {
			return err
		}
		if err := s.queueEvents(ctx, d.Events, access.NormalizeScheme(s.state.Definition.Location)); err != nil {
			return err
		}
		if d.Lost {
			return s.recoverLost(ctx)
		}
		return nil
	})
	if errors.Is(err, catalog.ErrNotFound) {
		return nil // the pipe has just been dropped
	}
	return err
}

var errLostEvents = errors.New("the event source lost events: Refresh finds their files, and so would the option Reconcile")

// recoverLost lists the stage after a source has lost events. If the pipe cannot list,
// its status says so, and the events of other pipes are not held up. An error means
// that not even the status was stored, so the delivery must come again.
func (s *pipeSnapshot) recoverLost(ctx context.Context) error {
	err := errLostEvents
	if s.listsStage() {
		err = s.openAndList(ctx, reconcile)
	}
	switch {
	case err == nil:
		return s.clearFault(ctx, catalog.Collecting)
	case errors.Is(err, ErrNotRunning):
		return nil // the pipe lists again at its next reconcile
	case errors.Is(err, catalog.ErrConflict), ctx.Err() != nil:
		return err
	}
	s.lake.Logger.WarnContext(ctx, "a pipe may have missed files", "pipe", s.name(), "error", err)
	return s.raiseFault(ctx, catalog.Collecting, err)
}
