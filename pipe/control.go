package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
)

// Pause stops loading, in every process, once the loads under way are done.
// Files are still queued.
func (p *Pipe) Pause(ctx context.Context) error {
	return p.wrap(p.engine.lake.Catalog.Pause(ctx, p.stored, p.engine.lake.Now()))
}

// Resume undoes Pause. It fails with [ErrStale] after more than 14 days.
func (p *Pipe) Resume(ctx context.Context) error {
	v, err := p.view(ctx)
	if err != nil {
		return err
	}
	if v.isStale() {
		return p.wrap(fmt.Errorf("%w: a cloud queue may have dropped its events by now; call ForceResume, then Refresh", ErrStale))
	}
	return p.ForceResume(ctx)
}

// ForceResume resumes even a stale pipe. Every file that it queued is loaded.
func (p *Pipe) ForceResume(ctx context.Context) error {
	defer p.activity.changed.Fire()
	return p.wrap(p.engine.lake.Catalog.Resume(ctx, p.stored))
}

func (v *view) isStale() bool {
	return !v.state.PausedAt.IsZero() && v.lake.Now().Sub(v.state.PausedAt) > staleAfter
}

// Alter changes the pipe's Copy, and its options if any are given, and keeps its
// queue and history.
// Queued files are loaded by the new Copy. Files that only the new one selects,
// and that are there already, are treated as by a new pipe. A pipe that a
// statement made loses that statement's text, comment and integrations.
func (p *Pipe) Alter(ctx context.Context, c Copy, options ...Options) error {
	_, err := p.redefine(ctx, c, options, nil, false)
	return err
}

// Forgotten is what [Pipe.Replace] dropped.
type Forgotten struct {
	Recorded int64 // entries of the history
	Queued   int64 // files that were waiting
}

// String says what was dropped, and what follows from that.
func (f Forgotten) String() string {
	return fmt.Sprintf("the pipe forgot %s of its history and %s; a refresh will load again the files that it had loaded",
		count(f.Recorded, "file"), count(f.Queued, "queued file"))
}

// Replace is Snowflake's CREATE OR REPLACE PIPE: the pipe starts afresh, with no
// history and no queue, so a Refresh can then double rows. Alter is usually better.
// It keeps its options unless others are given.
func (p *Pipe) Replace(ctx context.Context, c Copy, options ...Options) (Forgotten, error) {
	return p.redefine(ctx, c, options, nil, true)
}

func (p *Pipe) redefine(ctx context.Context, c Copy, options []Options, properties catalog.Properties, forget bool) (Forgotten, error) {
	defer p.engine.redefined.Fire()
	for {
		current, err := p.view(ctx)
		if err != nil {
			return Forgotten{}, err
		}
		given := options
		if sameKind := c.isStreaming() == current.isStreaming(); !sameKind && !forget {
			return Forgotten{}, p.wrap(errors.New("only Replace can change a pipe between files and Streaming"))
		} else if len(given) == 0 && sameKind {
			given = []Options{current.options}
		}
		s, err := newSettings(c, given)
		if err != nil {
			return Forgotten{}, p.wrap(err)
		}
		s.properties = properties
		former := current
		if forget {
			former = nil
		}
		var gone catalog.Forgotten
		definition, outset, err := p.engine.define(ctx, s, former)
		if err == nil {
			gone, err = current.lake.Catalog.Redefine(ctx, current.state.Pipe, definition, outset, forget, current.lake.Now())
		}
		if err == nil && forget {
			current.lake.Logger.WarnContext(ctx, Forgotten(gone).String(), "pipe", p.Name())
		}
		if !errors.Is(err, catalog.ErrConflict) {
			return Forgotten(gone), p.wrap(err)
		}
	}
}

// Drop removes the pipe with its queue and its history. Its rows stay.
func (p *Pipe) Drop(ctx context.Context) error {
	e := p.engine
	if err := e.lake.Catalog.DropPipe(ctx, p.stored, e.lake.Now()); err != nil {
		return err
	}
	e.redefined.Fire()
	p.activity.changed.Fire()
	return nil
}
