package channel

import (
	"context"
	"errors"
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/inuse"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/metrics"
	"github.com/penstock/penstock/internal/typed"
	"github.com/penstock/penstock/internal/wake"
)

// longestTurn is how long a commit, or an append that is being encoded, may keep others waiting.
const longestTurn = 250 * time.Millisecond

// engine serves the channel methods of penstock.DB.
type engine struct {
	lake    *lake.Lake
	encoder typed.Encoder
	seed    maphash.Seed // for the hashes of tokens
	losses  losses

	// Appends are charged to the DB's budget, and also to a quota of less than the whole
	// budget, so that they leave room for other loads and for commits to run ahead.
	quota            *budget.Budget
	waitingForMemory atomic.Int32 // counts appends

	// These bound the payloads that are not yet admitted. A stream can have half of the turns at most.
	encodeTurns     *wake.Turns
	waitingPayloads *semaphore.Weighted

	commitTurns *wake.Turns // bounds the streams that commit at once
	committers  sync.WaitGroup
	// commits is the context of all commits. No caller may cancel the others' rows, so only Abandon ends it.
	commits context.Context
	abandon context.CancelCauseFunc

	blockPool   sync.Pool // for the text of groups
	scratchPool sync.Pool // of *encoding
	entryPool   sync.Pool // of *[]entry

	mu          sync.Mutex
	streams     inuse.Map[route, stream]      // each is held by its handles, and by its goroutine while it has rows
	holderLocks inuse.Map[string, sync.Mutex] // by table id
	closed      bool
}

// route is what the appends of one stream have in common.
type route struct {
	table, pipe string       // ids; the default pipe has none
	match       format.Match // of the default pipe
}

func newEngine(l *lake.Lake) *engine {
	e := &engine{
		lake:            l,
		seed:            maphash.MakeSeed(),
		quota:           budget.New(l.MemoryLimit / 7 * 6), // three quarters of the limit, and a floor for quiet tables
		commitTurns:     wake.NewTurns(l.Workers+1, longestTurn),
		encodeTurns:     wake.NewTurns(2*l.Workers, longestTurn),
		waitingPayloads: semaphore.NewWeighted(int64(l.MemoryLimit / 16)),
	}
	e.commits, e.abandon = context.WithCancelCause(context.Background())
	l.Budget.OnPressure(e.relieveBudget)
	e.encoder.JSON.Limit = MaxAppendSize
	l.Metrics.ObserveBuffers(e.observe)
	l.OnAlter = e.noteColumns
	return e
}

// streamFor returns the stream into a table through a pipe, which is the default pipe
// if it has no name. It fails if rows could not be loaded that way.
func (e *engine) streamFor(ctx context.Context, table catalog.Table, pipeName string, match format.Match) (*stream, error) {
	key := route{table: table.ID, match: match}
	fresh := &stream{engine: e, table: table, match: match, memory: e.newMemory(), mayBeDue: make(chan struct{}, 1), named: map[string]*handle{}}
	if pipeName != "" {
		stored, err := lake.Find[catalog.PipeDefinition](ctx, e.lake, pipeName)
		if err != nil {
			return nil, err
		}
		key.pipe = stored.ID
		fresh.pipe = &stored
		fresh.pipeName = stored.Name.String()
	}
	s, err := e.shareStream(key, fresh)
	if err != nil {
		return nil, err
	}
	if _, err := s.currentPlan(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// shareStream returns the route's stream if one is in use, and else the fresh one.
func (e *engine) shareStream(key route, fresh *stream) (*stream, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, catalog.ErrClosed
	}
	fresh.holderLock = e.holderLocks.Share(key.table, new(sync.Mutex))
	return e.streams.Share(key, fresh), nil
}

func (e *engine) allStreams() []*stream {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.streams.Values()
}

// Flush is penstock.DB.Flush.
func (e *engine) Flush(ctx context.Context) error {
	awaited := e.expediteAll()
	for _, g := range awaited {
		select {
		case <-g.done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	err := e.losses.take()
	for _, g := range awaited {
		// Another goroutine may have received the failure of a commit that this call waited for.
		if g.err != nil && !errors.Is(err, g.err) {
			err = errors.Join(err, g.err)
		}
	}
	return err
}

// expediteAll has every stream commit at once, and returns the groups to wait for.
func (e *engine) expediteAll() []*group {
	var awaited []*group
	for _, s := range e.allStreams() {
		s.mu.Lock()
		for _, h := range s.named {
			h.carryReplays()
		}
		s.expedite(s.open)
		for _, g := range s.pending() {
			// A commit that has failed already is among the losses, unless a caller has received it.
			if g.err == nil {
				awaited = append(awaited, g)
			}
		}
		s.mu.Unlock()
	}
	return awaited
}

// Close commits what is buffered, and refuses more.
func (e *engine) Close() error {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	for _, s := range e.allStreams() {
		s.mu.Lock()
		for _, h := range s.named {
			h.carryReplays()
			h.changed.Fire() // a wait for a token that is still to come must end
		}
		s.closed = true
		s.mu.Unlock()
	}
	defer e.committers.Wait()
	return e.Flush(context.Background())
}

// Abandon cancels the commits that Close is waiting for.
func (e *engine) Abandon() { e.abandon(catalog.ErrClosed) }

func (e *engine) observe(observe func(metrics.Buffer)) {
	buffers := map[string]metrics.Buffer{} // by table id
	for _, s := range e.allStreams() {
		buffer := buffers[s.table.ID]
		buffer.Table = s.table.Name.String()
		s.mu.Lock()
		for _, g := range s.pending() {
			buffer.Bytes += int64(g.size)
			buffer.OldestAge = max(buffer.OldestAge, e.lake.Now().Sub(g.began))
		}
		s.mu.Unlock()
		buffers[s.table.ID] = buffer
	}
	for _, buffer := range buffers {
		observe(buffer)
	}
}
