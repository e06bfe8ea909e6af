package channel

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/inuse"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/metrics"
	"github.com/penstock/penstock/internal/rowjson"
)

// engine serves the channel methods of penstock.DB.
type engine struct {
	lake *lake.Lake
	// Appends are charged to the DB's budget, and to a quota of less than all of
	// it, so that they leave room for other loads and for commits to run ahead.
	share, quota *budget.Share
	starved      atomic.Int32  // appends that wait for memory
	turns        chan struct{} // bounds the tables that commit at once
	spelling     chan struct{} // bounds the appends whose text is made but not yet admitted
	seed         maphash.Seed
	losses       losses

	encoder                  rowjson.Encoder
	blocks, buffers, entries sync.Pool
	committers               sync.WaitGroup

	mu        sync.Mutex
	streams   inuse.Map[route, stream]      // each is held by its handles, and by its goroutine while it has rows
	handovers inuse.Map[string, sync.Mutex] // by table id
	closed    bool
}

// route is what the appends of one stream have in common.
type route struct {
	table, pipe string       // ids; the default pipe has none
	match       format.Match // of the default pipe
}

// NewEngine serves penstock.Open.
func (inside) NewEngine(l *lake.Lake) *engine {
	e := &engine{lake: l, share: l.Budget.Account(), turns: make(chan struct{}, l.Workers+1), quota: budget.New(l.MemoryLimit / 4 * 3).Account(),
		seed: maphash.MakeSeed()}
	e.encoder.Limit, e.spelling = MaxAppendSize, make(chan struct{}, l.Workers)
	l.Metrics.ObserveBuffers(e.observe)
	l.OnAlter = e.noteColumns
	return e
}

func (e *engine) stream(ctx context.Context, table catalog.Table, pipeName string, match format.Match) (*stream, error) {
	key := route{table: table.ID, match: match}
	fresh := &stream{engine: e, table: table, match: match, nudge: make(chan struct{}, 1), named: map[string]*sender{}}
	if pipeName != "" {
		stored, err := lake.Find[catalog.PipeDefinition](ctx, e.lake, pipeName)
		if err != nil {
			return nil, err
		}
		key.pipe = stored.ID
		fresh.pipe, fresh.pipeName = &stored, stored.Name.String()
	}
	e.mu.Lock()
	fresh.handover = e.handovers.Share(table.ID, new(sync.Mutex))
	s, closed := e.streams.Share(key, fresh), e.closed
	e.mu.Unlock()
	if closed {
		return nil, catalog.ErrClosed
	}
	_, err := s.currentPlan(ctx)
	return s, err
}

func (e *engine) allStreams() []*stream {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.streams.Values()
}

// Flush is penstock.DB.Flush.
func (e *engine) Flush(ctx context.Context) error {
	awaited := e.urgeAll()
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

func (e *engine) urgeAll() (pending []*group) {
	for _, s := range e.allStreams() {
		s.mu.Lock()
		s.urge(s.open)
		// A commit that has failed already is among the losses, unless a caller has received it.
		pending = append(pending, slices.DeleteFunc(s.pending(), func(g *group) bool { return g.err != nil })...)
		s.mu.Unlock()
	}
	return pending
}

// Close commits what is buffered, and refuses more.
func (e *engine) Close() error {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	for _, s := range e.allStreams() {
		s.mu.Lock()
		s.closed = true
		for _, sender := range s.named {
			sender.settled.Fire()
		}
		s.mu.Unlock()
	}
	defer e.committers.Wait()
	return e.Flush(context.Background())
}

func (e *engine) observe(observe func(metrics.Buffer)) {
	buffers := map[string]metrics.Buffer{} // by table id
	for _, s := range e.allStreams() {
		buffer := buffers[s.table.ID]
		buffer.Table = s.table.Name.String()
		s.mu.Lock()
		for _, g := range s.pending() {
			buffer.Bytes += int64(g.entries[len(g.entries)-1].End)
			buffer.OldestAge = max(buffer.OldestAge, e.lake.Now().Sub(g.began))
		}
		s.mu.Unlock()
		buffers[s.table.ID] = buffer
	}
	for _, buffer := range buffers {
		observe(buffer)
	}
}
