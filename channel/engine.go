package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/inuse"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/metrics"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/types"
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

	encoder                  rowjson.Encoder
	blocks, buffers, entries sync.Pool
	committers               sync.WaitGroup

	mu        sync.Mutex
	streams   inuse.Map[route, stream]      // each is held by its handles, and by its goroutine while it has rows
	handovers inuse.Map[string, sync.Mutex] // by table id
	closed    bool
}

// route is the ids of a table and a pipe, which is empty for the default one.
type route struct{ table, pipe string }

// NewEngine serves penstock.Open.
func (inside) NewEngine(l *lake.Lake) *engine {
	e := &engine{lake: l, share: l.Budget.Account(), turns: make(chan struct{}, l.Workers+1), quota: budget.New(l.MemoryLimit / 4 * 3).Account(),
		seed: maphash.MakeSeed()}
	e.encoder.Limit, e.spelling = MaxAppendSize, make(chan struct{}, l.Workers)
	l.Metrics.ObserveBuffers(e.observe)
	return e
}

func (e *engine) stream(ctx context.Context, table catalog.Table, pipeName string) (*stream, error) {
	key, fresh := route{table: table.ID}, &stream{engine: e, table: table, nudge: make(chan struct{}, 1), named: map[string]*sender{}}
	if pipeName != "" {
		stored, err := lake.Find[catalog.PipeDefinition](ctx, e.lake, pipeName)
		if err != nil {
			return nil, err
		}
		key.pipe, fresh.pipe, fresh.pipeName = stored.ID, &stored, stored.Name.String()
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

// Open is penstock.DB.OpenChannel.
func (e *engine) Open(ctx context.Context, table catalog.Table, name string, options []Options) (*Channel, error) {
	o, err := lake.AtMostOne(options)
	if err := cmp.Or(err, o.complete(), types.CheckName(name)); err != nil {
		return nil, fmt.Errorf("open channel: %w", err)
	}
	c := &Channel{sender: &sender{name: name, options: o}}
	if c.stream, err = e.stream(ctx, table, o.Pipe); err != nil {
		return nil, err
	}
	err = c.stream.changeHolder(name, func() (*sender, error) {
		stored, err := e.lake.Catalog.OpenChannel(ctx, table, name, o.Origin, c.stream.pipeName, o.ExpireAfter, e.lake.Now())
		c.holder, c.appended, c.committed = stored.Holder, stored.Token, stored.Token
		return c.sender, err
	})
	if err != nil {
		return nil, c.wrap(err)
	}
	return c, nil
}

// changeHolder fences this process's handle at once, once the catalog has.
// Another process's finds out at its next commit.
func (s *stream) changeHolder(name string, change func() (*sender, error)) error {
	s.handover.Lock()
	defer s.handover.Unlock()
	next, err := change()
	if err != nil {
		return err
	}
	for _, sibling := range s.engine.allStreams() {
		if sibling.table.ID == s.table.ID {
			sibling.fence(name)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if next != nil {
		s.named[name] = next
	}
	return nil
}

func (s *stream) fence(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if former := s.named[name]; former != nil {
		former.end(ErrFenced)
	}
}

// OpenElastic is penstock.DB.OpenElastic.
func (e *engine) OpenElastic(ctx context.Context, table catalog.Table, options []ElasticOptions) (*Elastic, error) {
	o, err := lake.AtMostOne(options)
	s := &sender{options: Options{Pipe: o.Pipe, MaxLag: o.MaxLag, Strict: o.Strict, OnCommit: o.OnCommit}, requestWindow: cmp.Or(o.RequestWindow, time.Hour)}
	if err == nil && s.requestWindow < 0 {
		err = errors.New("the option RequestWindow is below zero")
	}
	if err := cmp.Or(err, s.options.complete()); err != nil {
		return nil, fmt.Errorf("open Elastic channel: %w", err)
	}
	if s.stream, err = e.stream(ctx, table, o.Pipe); err != nil {
		return nil, err
	}
	return &Elastic{s}, nil
}

// Reset is penstock.DB.ResetChannel.
func (e *engine) Reset(ctx context.Context, table catalog.Table, name, token string) error {
	if len(token) > MaxTokenSize {
		return fmt.Errorf("the token is %d bytes, over the token size limit of %d", len(token), MaxTokenSize)
	}
	return e.release(ctx, table, name, func() error {
		former, err := e.lake.Catalog.ResetChannel(ctx, table, name, token, e.lake.Now())
		if err == nil {
			e.lake.Logger.WarnContext(ctx, "a channel's offset was reset", "table", table.Name.String(), "channel", name, "from", former, "to", token)
		}
		return err
	})
}

// Drop is penstock.DB.DropChannel.
func (e *engine) Drop(ctx context.Context, table catalog.Table, name string) error {
	return e.release(ctx, table, name, func() error { return e.lake.Catalog.DropChannel(ctx, table, name, e.lake.Now()) })
}

// release leaves a channel with no holder.
func (e *engine) release(ctx context.Context, table catalog.Table, name string, change func() error) error {
	s, err := e.stream(ctx, table, "")
	if err := cmp.Or(err, types.CheckName(name)); err != nil {
		return err
	}
	return s.changeHolder(name, func() (*sender, error) { return nil, change() })
}

// Flush is penstock.DB.Flush.
func (e *engine) Flush(ctx context.Context) (err error) {
	for _, g := range e.urgeAll() {
		select {
		case <-g.done:
			err = errors.Join(err, g.err)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return err
}

func (e *engine) urgeAll() (pending []*group) {
	for _, s := range e.allStreams() {
		s.mu.Lock()
		s.urge(s.open)
		// A failure that its handles have been told of is not this call's to report.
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

func (e *engine) spellAndAdmit(ctx context.Context, rows Rows, text *[]byte, token string) (err error) {
	select {
	case e.spelling <- struct{}{}:
		defer func() { <-e.spelling }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if *text, err = rows.spell(&e.encoder, (*text)[:0]); err != nil {
		return err
	}
	return e.admit(ctx, *text, token)
}

// admit waits for memory, and has every table commit meanwhile to make some.
func (e *engine) admit(ctx context.Context, text []byte, token string) error {
	if len(text) > MaxAppendSize {
		return fmt.Errorf("the rows are over the append size limit of %d MiB of JSON", MaxAppendSize>>20)
	}
	cost := costOf(text, token)
	if err := e.takeFrom(ctx, e.quota, cost); err != nil {
		return err
	}
	err := e.takeFrom(ctx, e.share, cost)
	if err != nil {
		e.quota.Give(cost)
	}
	return err
}

func (e *engine) takeFrom(ctx context.Context, share *budget.Share, cost int) error {
	if share.TryTake(cost) {
		return nil
	}
	e.starved.Add(1)
	defer e.starved.Add(-1)
	e.urgeAll()
	return share.Wait(ctx, cost)
}

func (e *engine) scratch() *[]byte {
	if b, ok := e.buffers.Get().(*[]byte); ok {
		return b
	}
	return new([]byte)
}

func (e *engine) recycle(scratch *[]byte) {
	const mostKept = 4 << 20
	if cap(*scratch) <= mostKept {
		e.buffers.Put(scratch)
	}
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
