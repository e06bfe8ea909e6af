package pipe

import (
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/loadmeta"
)

// finish takes an item off the queue, with no new entry in the history. A pipe
// that lists its stage knows the file from then on.
func (b *batch) finish(it *item) {
	it.fate = finished
	if b.pipe.listsStage() {
		b.known = append(b.known, catalog.KnownFile{File: it.file.File, Digest: it.file.Digest})
	}
}

// finishWith takes an item off the queue, and puts its outcome in the history.
func (b *batch) finishWith(it *item, outcome *loadmeta.Outcome) {
	b.addRecord(it, newRecord(it.file, outcome))
	switch {
	case outcome.FirstError != nil:
		b.notify(it, outcome.FirstError.Error())
	case outcome.Status == loadmeta.Failed:
		b.notify(it, "the file was discarded by OnError")
	}
	b.finish(it)
}

// skip takes an item off the queue, and puts the reason in the history.
func (b *batch) skip(it *item, reason loadmeta.Reason) {
	outcome := skippedOutcome(it.entry.Path, it.file.Size, reason)
	b.finishWith(it, &outcome)
}

func (b *batch) addRecord(it *item, record catalog.FileLoad) {
	record.QueuedAt = it.entry.QueuedAt
	b.records = append(b.records, record)
}

// notify adds a file to the batch's notification.
func (b *batch) notify(it *item, message string) {
	b.fileErrors = append(b.fileErrors, FileError{FileName: it.entry.Path, FirstError: message})
}

// isTransient reports whether a reason to skip a file says only that the file could not be read this time.
func isTransient(reason loadmeta.Reason) bool {
	switch reason {
	case loadmeta.Changed, loadmeta.Vanished, loadmeta.BeingWritten, loadmeta.Unreadable:
		return true
	default:
		return false
	}
}

// postpone keeps a file queued for a transient reason. fault is why it is Unreadable, if it is.
func (b *batch) postpone(it *item, reason loadmeta.Reason, fault error) {
	now := b.lake.Now()
	switch reason {
	case loadmeta.Changed, loadmeta.Vanished:
		// Whatever announced the file as complete was about an earlier version.
		const pause = 100 * time.Millisecond
		it.fate = settling
		it.entry.Complete = false
		it.entry.NotBefore = now.Add(pause)
	case loadmeta.BeingWritten:
		it.fate = deferred
		it.entry.NotBefore = now.Add(waitForWriter(now.Sub(it.file.Modified)))
	default:
		b.postponeUnreadable(it, fault)
	}
}

// postponeUnreadable keeps a file queued after a fault of its storage, which the pipe's status then shows.
func (b *batch) postponeUnreadable(it *item, fault error) {
	it.backOff(b.lake.Now())
	b.faults = append(b.faults, fault)
}

// backOff defers an item, for longer at each attempt.
func (it *item) backOff(now time.Time) {
	it.fate = deferred
	it.entry.Attempts++
	it.entry.NotBefore = now.Add(wake.Backoff(it.entry.Attempts))
}

// waitForWriter returns when to look again at a file that a writer has open, and
// has left alone for the idle time. Closing a file gives no event.
func waitForWriter(idle time.Duration) time.Duration {
	const shortest, longest = 100 * time.Millisecond, 10 * time.Second
	return min(max(idle/4, shortest), longest)
}
