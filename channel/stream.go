package channel

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
)

// A group is committed without waiting out its lag once it has this much.
const (
	groupBytes   = 16 << 20
	groupAppends = 1 << 16
)

// stream is the group commit of one pipe into one table in this process.
// Appends join the open group while the one before is committed, so the slower
// the commits, the more each takes.
type stream struct {
	engine   *engine
	table    catalog.Table
	pipe     *catalog.Pipe // nil for the default one
	pipeName string
	match    format.Match // of the default pipe
	plan     atomic.Pointer[plan]
	nudge    chan struct{} // the open group is due sooner

	handover *sync.Mutex // shared by a table's streams; keeps named in the order of the catalog

	mu         sync.Mutex
	seen       *columnsAt // the table's latest columns, as far as the stream knows
	open       *group
	committing *group
	running    bool // there is a goroutine, as there is while there is a group
	closed     bool
	named      map[string]*sender
}

// group is appends that share a commit.
type group struct {
	log     load.Log
	entries []entry
	charged int
	began   time.Time // by the DB's clock
	due     time.Time // by the real one
	urgent  bool
	done    chan struct{}
	err     error // set as its handles learn of it
}

// entry is one append.
type entry struct {
	sender     *sender
	token      string // or request id
	timeline   string // of the token; see catalog.Channel
	ack        *Ack
	writtenFor writtenFor
	load.Append
	dropped bool // as a replay
}

// add is called under the lock, like the other methods that take none.
func (s *stream) add(text []byte, e entry, after string, cost int) {
	due := time.Now().Add(e.sender.options.MaxLag)
	if s.open == nil {
		s.open = &group{log: load.Log{Blocks: &s.engine.blocks}, began: s.engine.lake.Now(), due: due, done: make(chan struct{})}
		if used, ok := s.engine.entries.Get().(*[]entry); ok {
			s.open.entries = *used
		}
	}
	g := s.open
	e.writtenFor.seen = s.seen
	e.Append = load.Append{Start: g.log.Size(), Channel: e.sender.name, After: after, Through: e.token, Pipe: s.pipeName}
	if g.log.Write(text); len(text) > 0 && text[len(text)-1] != '\n' {
		g.log.Write([]byte{'\n'})
	}
	e.End = g.log.Size()
	if g.entries, g.charged = append(g.entries, e), g.charged+cost; e.ack != nil {
		e.ack.group = g
	}

	if due.Before(g.due) {
		g.due = due
		s.wakeUp()
	}
	if g.log.Size() >= groupBytes || len(g.entries) >= groupAppends || e.sender.waiters > 0 || s.engine.starved.Load() > 0 {
		s.urge(g)
	}
	if !s.running {
		s.running = true
		s.engine.committers.Go(s.run)
	}
}

func (s *stream) wakeUp() {
	select {
	case s.nudge <- struct{}{}:
	default:
	}
}

// urge has a group, which may be nil, committed as soon as can be.
func (s *stream) urge(g *group) {
	if g != nil && !g.urgent {
		g.urgent = true
		s.wakeUp()
	}
}

// hurry urges the open group, if the sender has rows that can still be committed.
func (s *stream) hurry(sender *sender) {
	if sender.err == nil && sender.taken > sender.done {
		s.urge(s.open)
	}
}

// pending returns the groups that are not settled, oldest first.
func (s *stream) pending() []*group {
	return slices.DeleteFunc([]*group{s.committing, s.open}, func(g *group) bool { return g == nil })
}

// numberOf returns which of the sender's appends, from 1, is pending with the token, or 0.
func (s *stream) numberOf(sender *sender, token string) int64 {
	number := sender.done
	for _, g := range s.pending() {
		for i := range g.entries {
			if e := &g.entries[i]; e.sender == sender {
				if number++; e.token == token {
					return number
				}
			}
		}
	}
	return 0
}

func (s *stream) run() {
	for g := s.nextDue(); g != nil; g = s.nextDue() {
		s.commit(g)
	}
}

// nextDue waits until the open group is due, and closes it. It returns nil if there is none.
func (s *stream) nextDue() *group {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.open != nil && !s.open.urgent && time.Now().Before(s.open.due) {
		timer := time.NewTimer(time.Until(s.open.due))
		s.mu.Unlock()
		select {
		case <-s.nudge:
		case <-timer.C:
		}
		timer.Stop()
		s.mu.Lock()
	}
	s.committing, s.open, s.running = s.open, nil, s.open != nil
	return s.committing
}
