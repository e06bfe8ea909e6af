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
	return p.wrap(p.setPaused(ctx, true))
}

// Resume undoes Pause. It fails with [ErrStale] after more than 14 days.
func (p *Pipe) Resume(ctx context.Context) error {
	s, err := p.snapshot(ctx)
	if err != nil {
		return err
	}
	if s.isStale() {
		return p.wrap(errResumeStale)
	}
	return p.ForceResume(ctx)
}

var errResumeStale = fmt.Errorf("%w: a cloud queue may have dropped its events by now; call ForceResume, then Refresh", ErrStale)

// ForceResume resumes even a stale pipe. Every file that it queued is loaded.
func (p *Pipe) ForceResume(ctx context.Context) error {
	defer p.activity.changed.Fire()
	return p.wrap(p.setPaused(ctx, false))
}

func (p *Pipe) setPaused(ctx context.Context, paused bool) error {
	l := p.engine.lake
	return l.Catalog.SetPaused(ctx, p.stored, paused, l.Now())
}

// checkPauseChange refuses to resume a stale pipe. paused is nil for no change.
func (s *pipeSnapshot) checkPauseChange(paused *bool) error {
	resumes := paused != nil && !*paused
	if resumes && s.isStale() {
		return errResumeStale
	}
	return nil
}

// Alter changes the pipe's Copy, and its options if any are given, and keeps its
// queue and history.
// Queued files are loaded by the new Copy. Files that only the new one selects,
// and that are there already, are treated as by a new pipe. A pipe that a
// statement made loses that statement's text, comment and integrations.
func (p *Pipe) Alter(ctx context.Context, c Copy, options ...Options) error {
	_, err := p.redefine(ctx, redefinition{copy: c, options: options})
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
		plural(f.Recorded, "file"), plural(f.Queued, "queued file"))
}

// Replace is Snowflake's CREATE OR REPLACE PIPE: the pipe starts afresh, with no
// history and no queue, so a Refresh can then double rows. Alter is usually better.
// It keeps its options unless others are given.
func (p *Pipe) Replace(ctx context.Context, c Copy, options ...Options) (Forgotten, error) {
	return p.redefine(ctx, redefinition{copy: c, options: options, forget: true})
}

// redefinition is a new definition for a pipe that exists.
type redefinition struct {
	copy        Copy
	options     []Options            // none keeps the pipe's own
	declaration lake.PipeDeclaration // zero from the Go API
	forget      bool                 // the queue and the history are dropped
}

func (p *Pipe) redefine(ctx context.Context, r redefinition) (Forgotten, error) {
	defer p.engine.redefined.Fire()
	l := p.engine.lake
	var gone catalog.Forgotten
	err := catalog.RetryOnConflict(func() error {
		current, err := p.snapshot(ctx)
		if err != nil {
			return err
		}
		edit, err := current.planEdit(ctx, r)
		if err != nil {
			return err
		}
		gone, err = l.Catalog.EditPipe(ctx, current.state.Pipe, edit, l.Now())
		return err
	})
	if err != nil {
		return Forgotten{}, p.wrap(err)
	}
	if r.forget {
		l.Logger.WarnContext(ctx, Forgotten(gone).String(), "pipe", p.Name())
	}
	return Forgotten(gone), nil
}

func (s *pipeSnapshot) planEdit(ctx context.Context, r redefinition) (catalog.PipeEdit, error) {
	if err := s.checkPauseChange(r.declaration.Paused); err != nil {
		return catalog.PipeEdit{}, err
	}
	sameKind := r.copy.isStreaming() == s.copy.isStreaming()
	if !sameKind && !r.forget {
		return catalog.PipeEdit{}, errors.New("only Replace can change a pipe between files and Streaming")
	}
	options := r.options
	if len(options) == 0 && sameKind {
		options = []Options{s.options}
	}
	wanted, err := newSettings(r.copy, options)
	if err != nil {
		return catalog.PipeEdit{}, err
	}
	former := s
	if r.forget {
		former = nil
	}
	edit, err := s.engine.define(ctx, wanted, former)
	if err != nil {
		return catalog.PipeEdit{}, err
	}
	edit.Definition.Properties = r.declaration.Properties
	edit.Paused = r.declaration.Paused
	edit.Forget = r.forget
	return edit, nil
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
