package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// Pause stops loading, in every process, once the loads under way are done.
// Files are still queued.
func (p *Pipe) Pause(ctx context.Context) error {
	return p.wrap(p.engine.lake.Catalog.SetPaused(ctx, p.stored, true, p.engine.lake.Now()))
}

// Resume undoes Pause. It fails with [ErrStale] after more than 14 days.
func (p *Pipe) Resume(ctx context.Context) error {
	v, err := p.view(ctx)
	if err != nil {
		return err
	}
	if err := v.checkPausing(new(false)); err != nil {
		return p.wrap(err)
	}
	return p.ForceResume(ctx)
}

// ForceResume resumes even a stale pipe. Every file that it queued is loaded.
func (p *Pipe) ForceResume(ctx context.Context) error {
	defer p.activity.changed.Fire()
	return p.wrap(p.engine.lake.Catalog.SetPaused(ctx, p.stored, false, p.engine.lake.Now()))
}

// checkPausing refuses to resume a stale pipe. paused is nil for no change.
func (v *view) checkPausing(paused *bool) error {
	if paused != nil && !*paused && v.isStale() {
		return fmt.Errorf("%w: a cloud queue may have dropped its events by now; call ForceResume, then Refresh", ErrStale)
	}
	return nil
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
	_, err := p.redefine(ctx, c, options, lake.PipeDeclaration{}, false)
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
	return p.redefine(ctx, c, options, lake.PipeDeclaration{}, true)
}

// redefine takes a zero declaration from the Go API.
func (p *Pipe) redefine(ctx context.Context, c Copy, options []Options, d lake.PipeDeclaration, forget bool) (Forgotten, error) {
	defer p.engine.redefined.Fire()
	l := p.engine.lake
	var gone catalog.Forgotten
	err := catalog.RetryOnConflict(func() error {
		current, err := p.view(ctx)
		if err != nil {
			return err
		}
		if err := current.checkPausing(d.Paused); err != nil {
			return err
		}
		edit, err := current.planEdit(ctx, c, options, forget)
		if err != nil {
			return err
		}
		edit.Definition.Properties, edit.Paused, edit.Forget = d.Properties, d.Paused, forget
		gone, err = l.Catalog.EditPipe(ctx, current.state.Pipe, edit, l.Now())
		return err
	})
	if err != nil {
		return Forgotten{}, p.wrap(err)
	}
	if forget {
		l.Logger.WarnContext(ctx, Forgotten(gone).String(), "pipe", p.Name())
	}
	return Forgotten(gone), nil
}

func (v *view) planEdit(ctx context.Context, c Copy, options []Options, forget bool) (catalog.PipeEdit, error) {
	sameKind := c.isStreaming() == v.isStreaming()
	if !sameKind && !forget {
		return catalog.PipeEdit{}, errors.New("only Replace can change a pipe between files and Streaming")
	}
	if len(options) == 0 && sameKind {
		options = []Options{v.options}
	}
	s, err := newSettings(c, options)
	if err != nil {
		return catalog.PipeEdit{}, err
	}
	if forget {
		return v.engine.define(ctx, s, nil)
	}
	return v.engine.define(ctx, s, v)
}

// Drop removes the pipe with its queue and its history. Its rows stay.
func (p *Pipe) Drop(ctx context.Context) error {
	e := p.engine
	if err := lake.Drop(ctx, e.lake, p.stored); err != nil {
		return err
	}
	e.redefined.Fire()
	p.activity.changed.Fire()
	return nil
}
