package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
)

// Open is penstock.DB.OpenChannel.
func (e *engine) Open(ctx context.Context, table catalog.Table, name string, options []Options) (*Channel, error) {
	o, err := lake.AtMostOne(options)
	if err != nil {
		return nil, fmt.Errorf("open channel: %w", err)
	}
	if err := o.completeFor(name); err != nil {
		return nil, fmt.Errorf("open channel: %w", err)
	}
	return e.open(ctx, table, o, catalog.OpenRequest{Name: name, By: catalog.OwnerProgram})
}

// OpenForREST opens a channel unless the program owns it. A token that is not
// nil replaces the stored one, in the same transaction.
func (e *engine) OpenForREST(ctx context.Context, table catalog.Table, name string, o Options, token *string) (*Channel, error) {
	if err := o.complete(); err != nil {
		return nil, fmt.Errorf("open channel: %w", err)
	}
	return e.open(ctx, table, o, catalog.OpenRequest{Name: name, By: catalog.OwnerREST, Token: token})
}

// open fills in the rest of the opening from the options, which are complete.
func (e *engine) open(ctx context.Context, table catalog.Table, o Options, opening catalog.OpenRequest) (*Channel, error) {
	s, err := e.stream(ctx, table, o.Pipe, o.Match)
	if err != nil {
		return nil, err
	}
	opening.Pipe = s.pipeName
	opening.Origin = o.Origin
	opening.ExpireAfter = o.ExpireAfter
	c := &Channel{sender: &sender{stream: s, name: opening.Name, options: o}}
	err = s.changeHolder(c.name, func() (*sender, error) {
		stored, err := e.lake.Catalog.OpenChannel(ctx, table, opening, e.lake.Now())
		c.holder, c.timeline = stored.Holder, stored.Timeline
		c.appended, c.committed = stored.Token, stored.Token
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
		former.accounted = true // the caller asked for its rows to be discarded
		former.end(ErrFenced)
	}
}

// endFenced ends a named handle whose channel has another holder in the catalog.
// It first lets a change by this DB finish, so that such a fence is not taken
// for another process's.
func (s *sender) endFenced() {
	s.stream.handover.Lock()
	defer s.stream.handover.Unlock()
	s.stream.mu.Lock()
	defer s.stream.mu.Unlock()
	s.end(ErrFenced)
}

// OpenElastic is penstock.DB.OpenElastic.
func (e *engine) OpenElastic(ctx context.Context, table catalog.Table, options []ElasticOptions) (*Elastic, error) {
	s, err := newElasticSender(options)
	if err != nil {
		return nil, fmt.Errorf("open Elastic channel: %w", err)
	}
	if s.stream, err = e.stream(ctx, table, s.options.Pipe, s.options.Match); err != nil {
		return nil, err
	}
	return &Elastic{s}, nil
}

func newElasticSender(options []ElasticOptions) (*sender, error) {
	o, err := lake.AtMostOne(options)
	if err != nil {
		return nil, err
	}
	if o.RequestWindow < 0 {
		return nil, errors.New("the option RequestWindow is below zero")
	}
	s := &sender{
		options:       Options{Pipe: o.Pipe, Match: o.Match, MaxLag: o.MaxLag, Strict: o.Strict, OnCommit: o.OnCommit},
		requestWindow: cmp.Or(o.RequestWindow, time.Hour),
	}
	return s, s.options.complete()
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
	return e.drop(ctx, table, name, catalog.OwnerProgram)
}

// DropForREST drops a channel unless the program owns it.
func (e *engine) DropForREST(ctx context.Context, table catalog.Table, name string) error {
	return e.drop(ctx, table, name, catalog.OwnerREST)
}

func (e *engine) drop(ctx context.Context, table catalog.Table, name string, by catalog.Owner) error {
	return e.release(ctx, table, name, func() error { return e.lake.Catalog.DropChannel(ctx, table, name, by, e.lake.Now()) })
}

// release leaves a channel with no holder.
func (e *engine) release(ctx context.Context, table catalog.Table, name string, change func() error) error {
	if err := types.CheckName(name); err != nil {
		return err
	}
	s, err := e.stream(ctx, table, "", format.MatchAuto)
	if err != nil {
		return err
	}
	return s.changeHolder(name, func() (*sender, error) { return nil, change() })
}
