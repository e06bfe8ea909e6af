package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
)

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
