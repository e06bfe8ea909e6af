package pipe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/stage"
)

// Small files share a commit, up to these bounds. A larger file goes alone.
const (
	batchFiles = 4000
	batchBytes = 32 << 20
)

// batch is queue entries that one worker takes through one commit. Its claim on
// them only saves work: the commit is what keeps a file from loading twice.
type batch struct {
	*view
	items []*item
	// waited has the paths that Drain has given their time to settle, whatever
	// the DB's clock says.
	waited map[string]bool

	leases  *leases
	commit  catalog.Commit
	change  catalog.PipeChange
	notices []FileError
	faults  []error
}

// item is a queue entry, and what has become of it.
type item struct {
	catalog.QueueEntry
	file load.File
	err  error // of Stat
	fate fate
}

type fate int

const (
	undecided fate = iota
	finished       // it leaves the queue
	settling       // it may still be being written
	deferred       // it is missing, could not be read, or a writer has it open
	twin           // it has the content of another item, whose outcome decides its own
)

// run decides on each item, loads those that are new, and commits all of it.
// Files that could not be read are in b.faults, and are no error.
func (b *batch) run(ctx context.Context) error {
	steps := []func(context.Context) error{
		b.openFolders,
		// Each of these decides on some items, and leaves the rest to the next.
		b.sortAbsent,
		b.sortUnsettled,
		b.sortKnown,
		b.sortRecorded,
		b.skipManifests,
		b.failTableFiles,
		b.postponeLinks,
		b.loadRest,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if len(b.change.Notices) > 0 {
		b.engine.noticed.Fire()
	}
	if len(b.faults) > 0 {
		b.lake.Logger.WarnContext(ctx, "files could not be read, and will be tried again",
			"pipe", b.state.Name.String(), "files", len(b.faults), "first", b.faults[0])
	}
	return nil
}

func (b *batch) undecided() (items []*item) {
	for _, it := range b.items {
		if it.fate == undecided {
			items = append(items, it)
		}
	}
	return items
}

func (b *batch) loadRest(ctx context.Context) error {
	items := b.undecided()
	files := make([]load.File, len(items))
	for i, it := range items {
		files[i] = it.file
	}
	prepared, err := b.plan.Prepare(ctx, b.from, files, nil)
	if err != nil {
		return err
	}
	for i, it := range items {
		it.file = prepared.Files[i]
		if o := &prepared.Outcomes[i]; !b.setAside(it, o.Reason, prepared.Faults[i]) {
			b.conclude(it, o)
		}
	}
	b.sortTwins()
	if err := b.completeChange(); err != nil {
		return errors.Join(err, prepared.Discard())
	}
	b.commit.Pipe, b.commit.Expect = &b.change, catalog.Expectations{Unloaded: true, AnyName: b.DedupByContent}
	if err := prepared.Commit(ctx, &b.commit); err != nil {
		return err
	}
	if len(b.commit.Loads) > 0 {
		b.lake.Logger.InfoContext(ctx, "pipe load", "pipe", b.state.Name.String(), "load", b.commit.ID, "files", len(b.commit.Loads))
	}
	return nil
}

func (b *batch) completeChange() (err error) {
	b.change.Seen = b.state
	for _, it := range b.items {
		if it.fate == finished {
			b.change.Done = append(b.change.Done, it.QueueEntry)
		} else {
			b.change.Postponed = append(b.change.Postponed, it.QueueEntry)
		}
	}
	if len(b.faults) > 0 {
		b.change.Fault = newFault(b.faults[0], b.lake.Now())
	}
	b.change.Notices, err = b.notifications(b.notices)
	return err
}

func newFault(err error, now time.Time) *catalog.Fault {
	return &catalog.Fault{Message: err.Error(), Denied: errors.Is(err, stage.ErrDenied), Time: now}
}

// record keeps the outcome of an activity for the status, and returns it. What
// the status shows in another way, or what is no fault, is not kept.
func (v *view) record(ctx context.Context, activity catalog.Activity, outcome error) error {
	switch {
	case outcome == nil && v.state.Faults[activity].Active:
		return v.lake.Catalog.ClearFault(ctx, v.state.Pipe, activity)
	case outcome == nil, ctx.Err() != nil, isNoFault(outcome):
		return outcome
	}
	v.lake.Logger.WarnContext(ctx, "a pipe met a fault", "pipe", v.state.Name.String(), "while", activity, "error", outcome)
	if err := v.lake.Catalog.RaiseFault(ctx, v.state.Pipe, activity, *newFault(outcome, v.lake.Now())); err != nil && !isNoFault(err) {
		return errors.Join(outcome, fmt.Errorf("store that in the pipe's status: %w", err))
	}
	return outcome
}

func isNoFault(err error) bool {
	return errors.Is(err, ErrNotRunning) || errors.Is(err, catalog.ErrConflict) || errors.Is(err, catalog.ErrNotFound)
}
