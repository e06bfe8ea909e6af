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

// open fills in the rest of the request from the options, which are complete.
func (e *engine) open(ctx context.Context, table catalog.Table, o Options, request catalog.OpenRequest) (*Channel, error) {
	s, err := e.streamFor(ctx, table, o.Pipe, o.Match)
	if err != nil {
		return nil, err
	}
	request.Pipe = s.pipeName
	request.Origin = o.Origin
	request.ExpireAfter = o.ExpireAfter
	h := &handle{stream: s, name: request.Name, options: o}
	err = s.changeHolder(h.name, h, func() error {
		stored, err := e.lake.Catalog.OpenChannel(ctx, table, request, e.lake.Now())
		if err != nil {
			return err
		}
		h.holder = stored.Holder
		h.timeline = stored.Timeline
		h.appendedToken = stored.Token
		h.committedToken = stored.Token
		return nil
	})
	if err != nil {
		return nil, h.wrap(err)
	}
	return &Channel{handle: h}, nil
}

// changeHolder gives a channel to the next handle, which may be nil. Once the catalog
// has made the change, it fences the channel's former handle in this process. A handle
// in another process finds out at its next commit.
func (s *stream) changeHolder(name string, next *handle, changeCatalog func() error) error {
	s.holderLock.Lock()
	defer s.holderLock.Unlock()
	if err := changeCatalog(); err != nil {
		return err
	}
	// The former handle may have gone through another pipe, and so be in another stream.
	for _, sibling := range s.engine.allStreams() {
		if sibling.table.ID == s.table.ID {
			sibling.fence(name)
		}
	}
	if next == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.named[name] = next
	return nil
}

func (s *stream) fence(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if former := s.named[name]; former != nil {
		former.lossAccounted = true // the caller asked for its rows to be discarded
		former.end(ErrFenced)
	}
}

// endFenced ends a named handle whose channel has another holder in the catalog.
// It first lets a change by this DB finish, so that such a fence is not taken
// for another process's.
func (h *handle) endFenced() {
	s := h.stream
	s.holderLock.Lock()
	defer s.holderLock.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	h.end(ErrFenced)
}

// OpenElastic is penstock.DB.OpenElastic.
func (e *engine) OpenElastic(ctx context.Context, table catalog.Table, options []ElasticOptions) (*Elastic, error) {
	if err := e.lake.CheckWritable(); err != nil {
		return nil, fmt.Errorf("open Elastic channel: %w", err)
	}
	h, err := newElasticHandle(options)
	if err != nil {
		return nil, fmt.Errorf("open Elastic channel: %w", err)
	}
	h.stream, err = e.streamFor(ctx, table, h.options.Pipe, h.options.Match)
	if err != nil {
		return nil, err
	}
	return &Elastic{handle: h}, nil
}

func newElasticHandle(options []ElasticOptions) (*handle, error) {
	o, err := lake.AtMostOne(options)
	if err != nil {
		return nil, err
	}
	if o.RequestWindow < 0 {
		return nil, errors.New("the option RequestWindow is below zero")
	}
	h := &handle{
		options:       Options{Pipe: o.Pipe, Match: o.Match, MaxLag: o.MaxLag, Strict: o.Strict, OnCommit: o.OnCommit},
		requestWindow: cmp.Or(o.RequestWindow, time.Hour),
	}
	if err := h.options.complete(); err != nil {
		return nil, err
	}
	return h, nil
}

// Reset is penstock.DB.ResetChannel.
func (e *engine) Reset(ctx context.Context, table catalog.Table, name, token string) error {
	if err := checkTokenSize(token); err != nil {
		return err
	}
	return e.release(ctx, table, name, func() error {
		former, err := e.lake.Catalog.ResetChannel(ctx, table, name, token, e.lake.Now())
		if err != nil {
			return err
		}
		e.lake.Logger.WarnContext(ctx, "a channel's offset was reset",
			"table", table.Name.String(), "channel", name, "from", former, "to", token)
		return nil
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
	return e.release(ctx, table, name, func() error {
		return e.lake.Catalog.DropChannel(ctx, table, name, by, e.lake.Now())
	})
}

// release leaves a channel with no holder.
func (e *engine) release(ctx context.Context, table catalog.Table, name string, changeCatalog func() error) error {
	if err := types.CheckName(name); err != nil {
		return err
	}
	s, err := e.streamFor(ctx, table, "", format.MatchAuto)
	if err != nil {
		return err
	}
	return s.changeHolder(name, nil, changeCatalog)
}
