package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

func paths(items []*item) []string {
	all := make([]string, len(items))
	for i, it := range items {
		all[i] = it.Path
	}
	return all
}

// openFolders queues the files of each folder that was renamed into place.
func (b *batch) openFolders(ctx context.Context) error {
	for _, it := range b.items {
		if !strings.HasSuffix(it.Path, "/") {
			continue
		}
		in := catalog.Intake{Chosen: true, Refresh: true}
		it.fate = finished
		for file, err := range b.from.List(ctx, cmp.Or(strings.TrimPrefix(it.Path, everyFolder), b.Prefix)) {
			if err != nil {
				b.setAside(it, loadmeta.Unreadable, err)
			} else if b.takes(file.Path) {
				in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: file.Path, Complete: true})
			}
		}
		if err := b.enqueue(ctx, in); err != nil {
			return err
		}
	}
	return nil
}

// sortAbsent deals with the files that Stat did not find, or could not look for.
func (b *batch) sortAbsent(ctx context.Context) error {
	var absent []*item
	for _, it := range b.undecided() {
		if errors.Is(it.err, stage.ErrNotFound) || errors.Is(it.err, stage.ErrInvalidPath) {
			absent = append(absent, it)
		} else if it.err != nil {
			b.setAside(it, loadmeta.Unreadable, it.err)
		} else if it.Missing {
			it.Missing, it.Attempts = false, 0
		}
	}
	if len(absent) == 0 {
		return context.Cause(ctx)
	}
	// With the stage's folder gone, as an unmounted disk is, no file is missing.
	if _, _, err := b.from.Backend().List(ctx, b.Prefix+"penstock-probe", ""); err != nil {
		for _, it := range absent {
			b.setAside(it, loadmeta.Unreadable, fmt.Errorf("stage %q: %w", b.from.Name(), err))
		}
		return context.Cause(ctx)
	}
	latest, err := b.latest(ctx, paths(absent), func(*catalog.Record) bool { return true })
	if err != nil {
		return err
	}
	for _, it := range absent {
		b.noteMissing(it, shouldReportMissing(it, latest[it.Path], lake.Expiry(it.QueuedAt, b.options.LoadRetention)))
	}
	return nil
}

// shouldReportMissing reports whether a queued file's absence belongs in the history.
func shouldReportMissing(it *item, last *catalog.Record, expiry time.Time) bool {
	switch {
	case it.Guess:
		return false // the path was only one reading of an event
	case last == nil || hasExpired(last, expiry):
		return true // nothing on record explains it
	case it.Missing:
		return false // it was reported before
	default: // a late event is no news, but a user's request is
		return it.Retry || it.Requested && last.Status == catalog.Missing
	}
}

// noteMissing goes on looking for a file that was asked for by name, since no
// event may come for it.
func (b *batch) noteMissing(it *item, report bool) {
	now := b.lake.Now()
	if it.fate = finished; it.Requested && (report || it.Missing) && now.Sub(it.QueuedAt) < staleAfter {
		it.fate, it.Complete, it.Attempts, it.NotBefore = deferred, false, it.Attempts+1, now.Add(wake.Backoff(it.Attempts+1))
	}
	if report && !it.Missing {
		outcome := b.missingOutcome(it.Path)
		if errors.Is(it.err, stage.ErrInvalidPath) {
			outcome.FirstError.Message += ": " + it.err.Error()
		}
		b.addRecord(it, &outcome).Status = catalog.Missing
	}
	it.Missing = true
}

// sortUnsettled holds back each file that may still be being written, until it
// has stayed the same for the settle time.
func (b *batch) sortUnsettled(context.Context) error {
	now := b.lake.Now()
	for _, it := range b.undecided() {
		age := now.Sub(it.file.Modified)
		// A chmod in mid-write hides the write from the file's times, but not from a watcher.
		written := b.isLocal() && (it.Observed != "" || b.state.Definition.Watch && it.Listed == "" && !it.Requested)
		if !it.file.InPlace && !written || it.Complete || access.IsInternal(b.from.URL()) || age >= b.options.Settle {
			continue
		}
		if it.Observed != it.file.Version {
			it.fate, it.Observed, it.NotBefore = settling, it.file.Version, now.Add(b.options.Settle-max(age, 0))
		} else if it.NotBefore.After(now) && it.Attempts == 0 && !b.waited[it.Path] {
			it.fate = settling
		}
		if it.fate == settling {
			it.Attempts = 0
		}
	}
	return nil
}

// sortKnown drops what a listing or an event brought that the pipe has dealt
// with before, however long ago.
func (b *batch) sortKnown(ctx context.Context) error {
	if !b.lists() {
		return nil
	}
	items := b.undecided()
	known, err := b.lake.Catalog.Known(ctx, b.state.Pipe, paths(items))
	if err != nil {
		return err
	}
	for _, it := range items {
		switch k := known[it.Path]; {
		case it.Requested || k.Path == "":
		case b.recognizes(k, it.file.File):
			it.fate = finished
		case k.Digest != "" && k.Size == it.file.Size || k.Earlier != "":
			sum, err := digest.Of(ctx, b.from.Backend(), it.file.File)
			if it.file.Digest = sum; err != nil {
				b.setAside(it, load.ReasonToSkip(err), err)
			} else if strings.Contains(k.Digest+k.Earlier, sum) {
				b.finish(it)
			}
		}
	}
	return context.Cause(ctx)
}

// sortRecorded asks the history. Files are judged by the records that counted
// when the first of them was queued, so that a long pause lets no repeat through.
func (b *batch) sortRecorded(ctx context.Context) error {
	contents := map[string]bool{}
	for items := b.undecided(); len(items) > 0; {
		first := items[0]
		var files []stage.File
		for _, it := range items {
			if since := it.QueuedAt.Sub(first.QueuedAt); it.Retry != first.Retry || since < 0 || since > time.Minute {
				break
			}
			files = append(files, it.file.File)
		}
		rules := lake.Rules{Expiry: lake.Expiry(first.QueuedAt, b.options.LoadRetention), Retry: first.Retry}
		verdicts, err := ledgers.WithPeers(b.metadata(rules), b.bulkPeer).Check(ctx, b.from, b.identity, files...)
		if err != nil {
			return err
		}
		for i, verdict := range verdicts {
			b.obey(items[i], verdict, contents)
		}
		items = items[len(files):]
	}
	return nil
}

// obey acts on a verdict. contents has those that the batch reads.
func (b *batch) obey(it *item, v loadmeta.Verdict, contents map[string]bool) {
	it.file.Digest = cmp.Or(v.Digest, it.file.Digest)
	it.file.Earlier = load.EarlierOf(v)
	switch {
	case b.setAside(it, v.Skip, v.Err):
	case v.Previous == nil && b.DedupByContent && contents[v.Digest]:
		it.fate = twin
	case v.Previous == nil:
		contents[v.Digest] = true
	case isOnRecord(it, v):
		b.finish(it)
	default:
		b.conclude(it, &loadmeta.Outcome{Path: it.Path, Size: it.file.Size, Status: loadmeta.Skipped, Reason: v.Skip})
		if v.Skip == loadmeta.NameTaken {
			b.notices = append(b.notices, FileError{it.Path, nameTakenMessage(v.Previous, it.file.Size)})
		}
	}
}

// isOnRecord reports whether the pipe's history of the item's path already says what became of its content.
func isOnRecord(it *item, v loadmeta.Verdict) bool {
	if v.Previous.Pipe == "" || v.Previous.Path != it.Path {
		return false // the outcome is that of bulk COPY, or of another path
	}
	return v.Skip == loadmeta.AlreadyLoaded || v.Skip == loadmeta.FailedBefore || v.Previous.Status == loadmeta.Skipped
}

// postponeLinks leaves one path to each file. The next batch judges the others by its outcome.
func (b *batch) postponeLinks(context.Context) error {
	items := b.undecided()
	for _, i := range secondPaths(len(items), func(i int) (stage.File, bool) { return items[i].file.File, true }) {
		items[i].fate = twin
	}
	return nil
}

// sortTwins skips each twin of a file that has loaded. The others are for the next batch.
func (b *batch) sortTwins() {
	loaded := map[string]bool{}
	for i := 0; i < len(b.commit.Loads) && b.DedupByContent; i++ {
		f := &b.commit.Loads[i]
		loaded[f.Digest] = loaded[f.Digest] || f.IsLoaded()
	}
	for _, it := range b.items {
		if it.fate == twin && loaded[it.file.Digest] {
			b.conclude(it, &loadmeta.Outcome{Path: it.Path, Size: it.file.Size, Status: loadmeta.Skipped, Reason: loadmeta.SameContent})
		}
	}
}

func nameTakenMessage(previous *loadmeta.Entry, size int64) string {
	switch {
	case previous.Status == loadmeta.Failed:
		return "the file has changed since it failed, and was skipped; Retry loads it"
	case size > previous.Size:
		return fmt.Sprintf("the file has grown from %d to %d bytes since it was loaded, and the new bytes were skipped; "+
			"a COPY of the file loads them, and so does a pipe with EveryVersion", previous.Size, size)
	default:
		return "the file has changed since it was loaded, and the new bytes were skipped; EveryVersion loads such files"
	}
}

// setAside keeps a file queued if the reason is that it could not be read, and
// reports whether it did.
func (b *batch) setAside(it *item, reason loadmeta.Reason, fault error) bool {
	now := b.lake.Now()
	switch reason {
	case loadmeta.Changed, loadmeta.Vanished:
		const pause = 100 * time.Millisecond
		it.fate, it.Complete, it.NotBefore = settling, false, now.Add(pause)
	case loadmeta.BeingWritten:
		it.fate, it.NotBefore = deferred, now.Add(waitForWriter(now.Sub(it.file.Modified)))
	case loadmeta.Unreadable:
		it.fate, it.Attempts, it.NotBefore = deferred, it.Attempts+1, now.Add(wake.Backoff(it.Attempts+1))
		b.faults = append(b.faults, fault)
	default:
		return false
	}
	return true
}

// waitForWriter returns when to look again at a file that a writer has open, and
// has left alone for that long. Closing a file gives no event.
func waitForWriter(idle time.Duration) time.Duration {
	const shortest, longest = 100 * time.Millisecond, 10 * time.Second
	return min(max(idle/4, shortest), longest)
}

func (b *batch) conclude(it *item, o *loadmeta.Outcome) {
	b.addRecord(it, o)
	b.finish(it)
}

func (b *batch) addRecord(it *item, o *loadmeta.Outcome) *catalog.FileLoad {
	record := load.Record(it.file, o)
	record.QueuedAt = it.QueuedAt
	b.commit.Loads = append(b.commit.Loads, record)
	if o.FirstError != nil {
		b.notices = append(b.notices, FileError{it.Path, o.FirstError.Error()})
	} else if o.Status == loadmeta.Failed {
		b.notices = append(b.notices, FileError{it.Path, "the file was discarded by OnError"})
	}
	return &b.commit.Loads[len(b.commit.Loads)-1]
}

func (b *batch) finish(it *item) {
	if it.fate = finished; b.lists() {
		b.change.Known = append(b.change.Known, catalog.KnownFile{File: it.file.File, Digest: it.file.Digest})
	}
}
