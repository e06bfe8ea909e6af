package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/loadmeta"
)

// Reload loads one file whole, as it is now, and deletes the rows of its earlier loads in
// the same commit. It does so whatever the load metadata says, and needs no Run or Drain.
// The pipe must be running, and needs a column as for [Options.ReplaceRows], though not
// that option. If the file does not load, even in part, Reload fails and changes nothing.
// It refuses a keyed table.
func (p *Pipe) Reload(ctx context.Context, path string) (*loadmeta.Outcome, error) {
	var outcome *loadmeta.Outcome
	err := p.engine.whileOpen(ctx, func(ctx context.Context) error {
		return catalog.RetryOnConflict(func() (err error) {
			outcome, err = p.tryReload(ctx, path)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("pipe %q: reload %q: %w", p.Name(), path, err)
	}
	p.activity.changed.Fire()
	p.engine.lake.Reclaim(ctx)
	return outcome, nil
}

// tryReload runs a batch of one file that has no entry in the queue.
func (p *Pipe) tryReload(ctx context.Context, path string) (*loadmeta.Outcome, error) {
	if err := p.engine.lake.CheckWritable(); err != nil {
		return nil, err
	}
	s, err := p.fileSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	resolved, err := s.resolve(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.checkPath(path); err != nil {
		return nil, err
	}
	if !s.matches(path) {
		return nil, errors.New("it does not match the pipe's Pattern")
	}
	if isKeyed(resolved.plan.Table()) {
		return nil, errReplacesKeyed
	}
	if _, err := resolved.plan.FileNameColumn(); err != nil {
		return nil, fmt.Errorf("its old rows cannot be found: %w", err)
	}

	it := &item{entry: catalog.QueueEntry{Arrival: catalog.Arrival{Path: path}, QueuedAt: s.lake.Now()}}
	b := resolved.newBatch()
	b.items = []*item{it}
	b.isReload = true
	b.stat(ctx, b.items)
	if it.statErr != nil {
		return nil, it.statErr
	}
	if err := b.loadUndecided(ctx); err != nil {
		return nil, err
	}
	if s.options.ReplaceRows {
		b.queueIfChanged(ctx, it)
	}
	return &ledgers.NewEntry(&catalog.Record{FileLoad: b.records[0]}).Outcome, nil
}

// checkReloaded returns why the one file of a Reload did not load, if it did not.
func (b *batch) checkReloaded() error {
	switch {
	case len(b.faults) > 0:
		return b.faults[0]
	case len(b.records) == 0:
		return errors.New("it is being written, or changed while it was read")
	case b.records[0].IsLoaded():
		return nil
	default:
		return notReloaded("nothing was changed", ledgers.NewEntry(&catalog.Record{FileLoad: b.records[0]}).Outcome)
	}
}

// queueIfChanged serves a file that was put back as it was while Reload read another version.
// A worker may have dropped that event, since the table still had those very rows.
func (b *batch) queueIfChanged(ctx context.Context, it *item) {
	current, err := b.stage.Stat(ctx, it.entry.Path)
	if err == nil && current.Version == it.file.Version {
		return
	}
	in := catalog.Intake{Arrivals: []catalog.Arrival{{Path: it.entry.Path}}}
	if err := b.pipe.enqueue(ctx, in); err != nil { // the rows are committed, so Reload must not fail
		warnUnlessDone(ctx, b.lake, "a file that changed during its reload was not queued", "pipe", b.pipe.name(), "path", it.entry.Path, "error", err)
	}
}
