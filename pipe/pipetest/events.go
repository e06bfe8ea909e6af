package pipetest

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/penstock/penstock/stage"
)

// events plays the cloud's part between a file's commit and the pipes' queues.
type events struct {
	lake    *Lake
	sources map[string]*source // by name; fixed before the DB opens

	mu        sync.Mutex
	faults    map[string][]eventFault // by URL, one for each event to come
	announced map[string]bool         // by URL
	pending   []*event                // until acknowledged
	changed   chan struct{}           // closed when an event may have become due
}

type eventFault struct {
	drop  bool
	delay time.Duration
}

type event struct {
	url      string
	source   string
	due      time.Time
	audience []listener // when the file was put
}

func newEvents(l *Lake) *events {
	return &events{
		lake: l, sources: map[string]*source{},
		faults: map[string][]eventFault{}, announced: map[string]bool{}, changed: make(chan struct{}),
	}
}

func (e *events) newSource(name string) *source {
	e.sources[name] = &source{e, name}
	return e.sources[name]
}

func (e *events) expect(url string, fault eventFault) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.faults[url] = append(e.faults[url], fault)
}

func (e *events) unusedFaults() (urls []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Sorted(maps.Keys(e.faults))
}

func (e *events) wasAnnounced(url string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.announced[url]
}

// announce gives an event to each source on which a pipe listens for the file.
func (e *events) announce(ctx context.Context, url string) error {
	all, err := listeners(ctx, e.lake.DB)
	if err != nil {
		return err
	}
	defer e.wake()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.announced[url] = true
	var fault eventFault
	if next := e.faults[url]; len(next) > 0 {
		fault = next[0]
		e.faults[url] = next[1:]
		if len(next) == 1 {
			delete(e.faults, url)
		}
	}
	for name := range e.sources {
		if audience := audienceOf(all, name, url); len(audience) > 0 && !fault.drop {
			e.pending = append(e.pending, &event{url, name, e.lake.Now().Add(fault.delay), audience})
		}
	}
	return nil
}

func (e *events) wake() {
	e.mu.Lock()
	defer e.mu.Unlock()
	close(e.changed)
	e.changed = make(chan struct{})
}

// due returns a source's events that are due. If there are none, look again
// when changed is closed, or after wait on a clock that moves by itself.
func (e *events) due(source string) (due []*event, changed <-chan struct{}, wait time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	now, wait := e.lake.Now(), time.Hour
	for _, ev := range e.pending {
		switch {
		case ev.source != source:
		case ev.due.After(now):
			wait = min(wait, ev.due.Sub(now))
		default:
			due = append(due, ev)
		}
	}
	return due, e.changed, wait
}

func (e *events) acknowledge(delivered []*event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pending = slices.DeleteFunc(e.pending, func(ev *event) bool { return slices.Contains(delivered, ev) })
}

// source is one queue. It delivers each event until that is acknowledged.
type source struct {
	events *events
	name   string
}

func (s *source) Receive(ctx context.Context, wait bool) (stage.Delivery, error) {
	for {
		due, changed, pause := s.events.due(s.name)
		if len(due) > 0 {
			return s.deliver(ctx, due)
		}
		if !wait {
			return stage.Delivery{}, nil
		}
		select {
		case <-changed:
		case <-time.After(pause):
		case <-ctx.Done():
			return stage.Delivery{}, context.Cause(ctx)
		}
	}
}

func (s *source) deliver(ctx context.Context, due []*event) (stage.Delivery, error) {
	all, err := listeners(ctx, s.events.lake.DB)
	if err != nil {
		return stage.Delivery{}, err
	}
	d := stage.Delivery{Ack: func(context.Context) error {
		s.events.acknowledge(due)
		return nil
	}}
	for _, ev := range due {
		if !hasNewcomer(audienceOf(all, s.name, ev.url), ev.audience) {
			d.Events = append(d.Events, stage.Event{Path: ev.url, Complete: true})
			continue
		}
		// A delivery reaches every pipe, so the earlier ones are told directly.
		for _, l := range ev.audience {
			if err := l.insert(ctx, ev.url); err != nil {
				return stage.Delivery{}, err
			}
		}
	}
	return d, nil
}
