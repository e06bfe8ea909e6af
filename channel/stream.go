package channel

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/loadmeta"
)

// A group is committed without waiting out its lag once it has this much.
const (
	groupBytes   = 16 << 20
	groupAppends = 1 << 16
)

// headStartBytes is the least group that is worth a head start. A smaller one gains more by growing.
const headStartBytes = groupBytes / 2

// stream is the group commit of one pipe into one table in this process.
//
// An append adds its payload to the open group. One goroutine, which lives as long as there
// is an open group, waits until that group is due, closes it, and starts its commit. Appends
// meanwhile join a new open group, so the slower the commits, the more each one takes.
// Groups commit in turn, which keeps each channel's rows in order.
//
// A commit ends by waiting for storage and the catalog, which would leave the cores idle. So
// a large group gets a head start: it writes its data files while the group before is still
// committing, and waits for that group only before it goes to the catalog.
type stream struct {
	engine   *engine
	table    catalog.Table
	pipe     *catalog.Pipe // nil for the default one
	pipeName string
	match    format.Match // of the default pipe
	memory   *memory
	plan     atomic.Pointer[plan]
	// structColumns are the latest that the stream has seen, and outlast the plan.
	structColumns atomic.Pointer[rowjson.Columns]
	mayBeDue      chan struct{} // wakes the goroutine that waits for the open group

	// holderLock is shared by a table's streams, and is taken before mu. It makes the
	// handles in named change in the same order as the holders in the catalog.
	holderLock *sync.Mutex

	// mu also guards the state of the stream's handles.
	mu            sync.Mutex
	latestColumns *columnsAt // as far as the stream knows
	open          *group
	committing    []*group // oldest first; two if the second has a head start
	running       bool     // the goroutine exists
	closed        bool
	named         map[string]*handle
}

// group is appends that share a commit.
type group struct {
	log     load.Log // the text of the entries that have lines
	entries []entry
	size    int       // of the entries' lines and values
	charged int       // the sum of the entries' costs
	began   time.Time // by the DB's clock
	due     time.Time // by the real clock
	urgent  bool      // it is due at once
	done    chan struct{}
	// before is the done of the group that was still committing when this group was closed, if any.
	before <-chan struct{}
	err    error // set as its handles learn of it
}

// entry is one append.
type entry struct {
	load.Append
	handle     *handle
	token      string // or an Elastic append's request id
	timeline   string // of the token; see catalog.Channel
	ack        *Ack   // nil unless the handle is Elastic
	writtenFor writtenFor
	layout     *rowjson.Layout  // nil unless the rows are structs
	isRepeat   bool             // of a request id, so its rows are left out
	upserts    loadmeta.Upserts // as of the latest try at the commit
}

func (e *entry) hasRequestID() bool { return e.ack != nil && e.token != "" }

// add puts an append in the open group. It needs the stream's lock, as do the
// methods that follow, down to pending.
func (s *stream) add(text []byte, e entry, tokenBefore string, cost int) {
	due := time.Now().Add(e.handle.options.MaxLag)
	if s.open == nil {
		s.open = s.newGroup(due)
	}
	g := s.open
	e.writtenFor.seen = s.latestColumns
	e.Append = load.Append{
		Start: g.log.Size(), Typed: e.Typed, Operation: e.Operation,
		Channel: e.handle.name, After: tokenBefore, Through: e.token, Pipe: s.pipeName,
	}
	g.writeLines(text)
	e.End = g.log.Size()
	g.entries = append(g.entries, e)
	wasSmall := g.size < headStartBytes
	g.size += e.Size()
	g.charged += cost
	if e.ack != nil {
		e.ack.group = g
	}

	if due.Before(g.due) {
		g.due = due
		s.wakeCommitter()
	}
	if wasSmall && g.size >= headStartBytes {
		s.wakeCommitter()
	}
	if s.shouldCommitNow(g, e.handle) {
		s.expedite(g)
	}
	if !s.running {
		s.running = true
		s.engine.committers.Go(s.run)
	}
}

func (s *stream) newGroup(due time.Time) *group {
	e := s.engine
	g := &group{log: load.Log{Blocks: &e.blockPool}, began: e.lake.Now(), due: due, done: make(chan struct{})}
	if used, ok := e.entryPool.Get().(*[]entry); ok {
		g.entries = *used
	}
	return g
}

// writeLines ends the last line, so that it cannot run into the next append.
func (g *group) writeLines(text []byte) {
	g.log.Write(text)
	if len(text) > 0 && text[len(text)-1] != '\n' {
		g.log.Write([]byte{'\n'})
	}
}

// releaseRows recycles the memory of the entries' rows.
func (g *group) releaseRows() {
	g.log.Release()
	for i := range g.entries {
		if rows := g.entries[i].Typed; rows != nil {
			rows.Release()
		}
	}
}

// shouldCommitNow reports whether a group that a handle has just added to should not wait out its lag.
func (s *stream) shouldCommitNow(g *group, h *handle) bool {
	switch {
	case g.size >= groupBytes || len(g.entries) >= groupAppends:
		return true // a larger group would gain nothing
	case h.waiters > 0:
		return true // the append may bring the token that someone waits for
	default:
		return s.engine.waitingForMemory.Load() > 0 // a commit frees memory
	}
}

func (s *stream) wakeCommitter() {
	select {
	case s.mayBeDue <- struct{}{}:
	default:
	}
}

// expedite makes a group, which may be nil, due at once.
func (s *stream) expedite(g *group) {
	if g != nil && !g.urgent {
		g.urgent = true
		s.wakeCommitter()
	}
}

// expediteFor expedites the open group if the handle has rows that can still be committed.
func (s *stream) expediteFor(h *handle) {
	if h.err == nil && h.hasPending() {
		s.expedite(s.open)
	}
}

// pending returns the groups that have not finished, oldest first.
func (s *stream) pending() []*group {
	groups := slices.Clone(s.committing)
	if s.open != nil {
		groups = append(groups, s.open)
	}
	return groups
}

// run is the stream's goroutine.
func (s *stream) run() {
	for {
		g := s.nextDue()
		if g == nil {
			return
		}
		s.engine.committers.Go(func() { s.commit(g) })
	}
}

// nextDue waits until the open group is due, and closes it. If there is no open
// group it returns nil, and the goroutine must end.
func (s *stream) nextDue() *group {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.open
	if g == nil {
		s.running = false
		return nil
	}
	for !g.urgent && time.Now().Before(g.due) {
		timer := time.NewTimer(time.Until(g.due))
		s.sleep(timer.C)
		timer.Stop()
	}
	for !s.mayStart(g) {
		s.sleep(nil)
	}
	if len(s.committing) > 0 {
		g.before = s.committing[0].done
	}
	s.open = nil
	s.committing = append(s.committing, g)
	return g
}

// mayStart reports whether the commits under way leave room for that of a group which is due.
func (s *stream) mayStart(g *group) bool {
	return len(s.committing) == 0 || len(s.committing) == 1 && g.size >= headStartBytes
}

// sleep lets go of the stream's lock until the alarm, which may be nil, or until wakeCommitter.
func (s *stream) sleep(alarm <-chan time.Time) {
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-s.mayBeDue:
	case <-alarm:
	}
}

// awaitEarlier waits until every earlier group has finished.
func (g *group) awaitEarlier() {
	if g.before != nil {
		<-g.before
	}
}
