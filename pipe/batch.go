package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// Small files share a commit, up to these bounds. A larger file goes alone.
const (
	batchFiles = 4000
	batchBytes = 32 << 20
)

// batch is queue entries that one worker takes through one commit. Its claim on
// the entries only saves work: the commit is what keeps a file from loading twice.
type batch struct {
	lake  *lake.Lake
	pipe  *pipeSnapshot
	table catalog.Table
	stage *stage.Stage
	plan  *load.Plan

	items  []*item
	leases *leases
	// waited has the paths that Drain has given their time to settle, whatever
	// the DB's clock says.
	waited map[string]bool
	// isReload says that the one item comes from Reload, and not from the queue.
	isReload bool

	// What the commit is to store.
	records    []catalog.FileLoad
	known      []catalog.KnownFile
	fileErrors []FileError // for notifications
	faults     []error     // of the files that could not be read
}

// item is a queue entry, and what has become of it.
type item struct {
	entry   catalog.QueueEntry
	file    load.File
	statErr error
	fate    fate
}

// fate is what a batch decides for an item. Only a finished item leaves the queue.
type fate int

const (
	undecided fate = iota
	finished       // the file has an outcome, or needs none
	settling       // the file may still be being written
	deferred       // the file is missing, could not be read, or is open in a writer
	duplicate      // the file has the content of another item, whose outcome decides its own
)

// run decides on each item, loads the new files, and commits all of it. A file
// that could not be read is in b.faults, and is no error.
func (b *batch) run(ctx context.Context) error {
	if err := b.decide(ctx); err != nil {
		return err
	}
	return b.loadUndecided(ctx)
}

// loadUndecided loads the files that have no fate yet, and commits the whole batch.
func (b *batch) loadUndecided(ctx context.Context) error {
	if b.replacesRows() {
		if err := b.failUnreplaceable(ctx); err != nil {
			return err
		}
	}
	prepared, err := b.readUndecided(ctx)
	if err != nil {
		return err
	}
	b.skipLoadedDuplicates()
	prepared.OnFileCounts(func() { b.recordUpserts(prepared) })
	commit, err := b.newCommit(prepared)
	if err != nil {
		return errors.Join(err, prepared.Discard())
	}
	if b.replacesRows() {
		err = b.commitReplacing(ctx, prepared, commit)
	} else {
		err = prepared.Commit(ctx, commit)
	}
	if err != nil {
		return err
	}

	if len(b.records) > 0 {
		b.lake.Logger.InfoContext(ctx, "pipe load", "pipe", b.pipe.name(), "load", commit.ID, "files", len(b.records))
	}
	if len(b.fileErrors) > 0 {
		b.pipe.engine.noticed.Fire()
	}
	if len(b.faults) > 0 {
		b.lake.Logger.WarnContext(ctx, "files could not be read, and will be tried again",
			"pipe", b.pipe.name(), "files", len(b.faults), "first", b.faults[0])
	}
	return nil
}

func (b *batch) undecided() []*item {
	var items []*item
	for _, it := range b.items {
		if it.fate == undecided {
			items = append(items, it)
		}
	}
	return items
}

// readUndecided writes the rows of the undecided files to data files, and gives each its fate.
func (b *batch) readUndecided(ctx context.Context) (*load.Prepared, error) {
	items := b.undecided()
	files := make([]load.File, len(items))
	for i, it := range items {
		files[i] = it.file
	}
	ctx = budget.CountingWaits(ctx, &b.pipe.activity.memoryWaits)
	prepared, err := b.plan.Prepare(ctx, b.stage, files, nil)
	if err != nil {
		return nil, err
	}
	for i, it := range items {
		it.file = prepared.Files[i]
		outcome := prepared.Outcome(i)
		if isTransient(outcome.Reason) {
			b.postpone(it, outcome.Reason, prepared.Fault(i))
		} else {
			b.finishWith(it, &outcome)
		}
	}
	return prepared, nil
}

// skipLoadedDuplicates skips each duplicate of a file that has loaded. The other
// duplicates are left for the next batch.
func (b *batch) skipLoadedDuplicates() {
	if !b.pipe.copy.DedupByContent {
		return
	}
	loaded := map[string]bool{} // by digest
	for i := range b.records {
		if record := &b.records[i]; record.IsLoaded() {
			loaded[record.Digest] = true
		}
	}
	for _, it := range b.items {
		if it.fate == duplicate && loaded[it.file.Digest] {
			b.skip(it, loadmeta.SameContent)
		}
	}
}

// newCommit returns the batch's records, with its changes to the queue and the status.
func (b *batch) newCommit(prepared *load.Prepared) (*catalog.Commit, error) {
	notices, err := b.notices()
	if err != nil {
		return nil, fmt.Errorf("encode a notification: %w", err)
	}
	change := &catalog.PipeChange{Seen: b.pipe.state, Known: b.known, Notices: notices, Replaces: b.replacesRows()}
	if b.isReload {
		if err := b.checkReloaded(); err != nil {
			return nil, err
		}
	} else {
		change.Done, change.Postponed = b.entriesByFate()
	}
	if len(b.faults) > 0 {
		change.Fault = new(newFault(b.faults[0], b.lake.Now()))
	}
	expect := catalog.Expectations{Unloaded: true, AnyName: b.pipe.copy.DedupByContent, AddedColumnsAllowed: prepared.IgnoresAddedColumns()}
	return &catalog.Commit{Loads: catalog.LoadsOf(b.records), Pipe: change, Expect: expect}, nil
}

func (b *batch) entriesByFate() (done, postponed []catalog.QueueEntry) {
	for _, it := range b.items {
		if it.fate == finished {
			done = append(done, it.entry)
		} else {
			postponed = append(postponed, it.entry)
		}
	}
	return done, postponed
}

func itemFiles(items []*item) []stage.File {
	files := make([]stage.File, len(items))
	for i, it := range items {
		files[i] = it.file.File
	}
	return files
}

func itemPaths(items []*item) []string {
	paths := make([]string, len(items))
	for i, it := range items {
		paths[i] = it.entry.Path
	}
	return paths
}
