package pipe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// How a pipe decides on a file.
//
// A queue entry is only a hint that a path may have something new. Events come
// late, twice, or for files that are gone, and listings bring files that loaded
// long ago. So nothing is decided when a path is queued. A batch looks at each
// file as it is now, and asks these questions in order. The first answer gives the
// item its fate, and a file that no question stops is loaded.
//
//  1. Is the path a folder? Its files are queued in its place.
//  2. Is the file missing? The history says so once, if that is news, and the name
//     is not used up. A file that the user named is looked for again.
//  3. May the file still be being written? It waits until it has stayed the same
//     for the settle time. This comes before any reading, since half a file would
//     use up the name.
//  4. Is it a known file? A pipe that lists its stage keeps each file's version and
//     digest for as long as the file is there. Unlike the history, that never
//     expires, so a listing cannot load a file twice.
//  5. Does the load metadata have it? The pipe's history and bulk COPY's decide, by
//     the pipe's identity: path, path and content, or content.
//  6. Is it another tool's manifest, or a file of another tool's table? These come
//     late because they cost requests that a repeated file is spared.
//  7. Is it a link to another file of the batch? It waits for that file's outcome.
//
// Three rules hold throughout.
//
// A fault of the storage is never an outcome. The file stays queued with a backoff,
// the status shows the fault, and the rest of the batch goes on.
//
// A decision is stored only by the batch's commit, together with the rows, so a
// crash leaves each entry queued to be decided again. (The files of a folder are
// queued at once, which is harmless to repeat.)
//
// A decision can be out of date by the time of the commit, since another worker or
// a bulk COPY may have loaded the file. The commit checks that under the table's
// lock and refuses the batch, whose entries are then decided afresh.

// decide gives a fate to each item that is not to be loaded.
func (b *batch) decide(ctx context.Context) error {
	if err := b.expandFolders(ctx); err != nil {
		return err
	}
	if err := b.handleMissing(ctx); err != nil {
		return err
	}
	b.holdUnsettled()
	if err := b.skipKnown(ctx); err != nil {
		return err
	}
	if err := b.skipRecorded(ctx); err != nil {
		return err
	}
	if err := b.skipManifests(ctx); err != nil {
		return err
	}
	if err := b.failTableFiles(ctx); err != nil {
		return err
	}
	b.holdRedundantLinks()
	return nil
}

// expandFolders queues the files of each folder that was renamed into place.
func (b *batch) expandFolders(ctx context.Context) error {
	for _, it := range b.items {
		if !isFolder(it.entry.Path) {
			continue
		}
		if err := b.expandFolder(ctx, it); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) expandFolder(ctx context.Context, folder *item) error {
	prefix := strings.TrimPrefix(folder.entry.Path, everyFolder)
	if prefix == "" {
		prefix = b.pipe.copy.Prefix
	}
	folder.fate = finished
	in := catalog.Intake{Chosen: true, Refresh: true}
	for file, err := range b.stage.List(ctx, prefix) {
		if err != nil {
			b.postponeUnreadable(folder, err)
			continue
		}
		if b.pipe.accepts(file.Path) {
			in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: file.Path, Complete: true})
		}
	}
	return b.pipe.enqueue(ctx, in)
}

// handleMissing decides on the files that Stat did not find, or could not look for.
func (b *batch) handleMissing(ctx context.Context) error {
	var missing []*item
	for _, it := range b.undecided() {
		switch {
		case errors.Is(it.statErr, stage.ErrNotFound), errors.Is(it.statErr, stage.ErrInvalidPath):
			missing = append(missing, it)
		case it.statErr != nil:
			b.postponeUnreadable(it, it.statErr)
		case it.entry.Missing: // the file has turned up
			it.entry.Missing = false
			it.entry.Attempts = 0
		}
	}
	if len(missing) == 0 {
		return context.Cause(ctx)
	}
	// With the stage's folder gone, as an unmounted disk is, no file is missing.
	if _, _, err := b.stage.Backend().List(ctx, b.pipe.copy.Prefix+"penstock-probe", ""); err != nil {
		for _, it := range missing {
			b.postponeUnreadable(it, fmt.Errorf("stage %q: %w", b.stage.Name(), err))
		}
		return context.Cause(ctx)
	}
	latest, err := b.pipe.latestRecords(ctx, itemPaths(missing), anyRecord)
	if err != nil {
		return err
	}
	for _, it := range missing {
		b.decideMissing(it, latest[it.entry.Path])
	}
	return nil
}

// decideMissing takes the latest record of the item's path, or nil.
func (b *batch) decideMissing(it *item, last *catalog.Record) {
	now := b.lake.Now()
	isNews := shouldReportMissing(&it.entry, last, b.pipe.expiryAt(it.entry.QueuedAt))
	if isNews && !it.entry.Missing {
		b.recordMissing(it)
	}
	if shouldKeepLooking(&it.entry, isNews, now) {
		it.backOff(now)
		it.entry.Complete = false // a file that turns up must settle
	} else {
		it.fate = finished
	}
	it.entry.Missing = true
}

// shouldReportMissing reports whether a queued file's absence belongs in the history.
func shouldReportMissing(entry *catalog.QueueEntry, last *catalog.Record, expiry time.Time) bool {
	switch {
	case entry.Guess:
		return false // the path was only one reading of an event
	case last == nil || hasExpired(last, expiry):
		return true // nothing on record explains the absence
	case entry.Missing:
		return false // the absence was reported before
	default: // a late event is no news, but a user's request is
		return entry.Retry || (entry.Requested && last.Status == catalog.Missing)
	}
}

// shouldKeepLooking reports whether a missing file stays queued.
func shouldKeepLooking(entry *catalog.QueueEntry, isNews bool, now time.Time) bool {
	switch {
	case !entry.Requested:
		return false // an event or a listing will bring the file again
	case !isNews && !entry.Missing:
		return false // the file has an outcome, and was removed afterwards
	default: // no event may ever come for a file that was asked for by name
		return now.Sub(entry.QueuedAt) < staleAfter
	}
}

func (b *batch) recordMissing(it *item) {
	outcome := missingOutcome(it.entry.Path, b.pipe.compiled.spec.OnError)
	if errors.Is(it.statErr, stage.ErrInvalidPath) {
		outcome.FirstError.Message += ": " + it.statErr.Error()
	}
	record := newRecord(it.file, &outcome)
	record.Status = catalog.Missing // unlike a failure, this does not use up the name
	b.addRecord(it, record)
	b.notify(it, outcome.FirstError.Error())
}

// holdUnsettled holds back each file that may still be being written, until it
// has stayed the same for the settle time.
func (b *batch) holdUnsettled() {
	now := b.lake.Now()
	settleTime := b.pipe.options.Settle
	for _, it := range b.undecided() {
		age := now.Sub(it.file.Modified)
		if age >= settleTime || !b.mayBeIncomplete(it) {
			continue
		}
		switch {
		case it.entry.Observed != it.file.Version: // a new version starts the wait afresh
			it.fate = settling
			it.entry.Observed = it.file.Version
			it.entry.NotBefore = now.Add(settleTime - max(age, 0))
			it.entry.Attempts = 0
		case b.isStillSettling(it, now):
			it.fate = settling
		}
	}
}

// mayBeIncomplete reports whether a file could have been visible before its last byte was written.
func (b *batch) mayBeIncomplete(it *item) bool {
	switch {
	case it.entry.Complete:
		return false // whatever announced the file vouches for it
	case access.IsInternal(b.stage.URL()):
		return false // an internal stage commits whole files
	case it.file.InPlace:
		return true
	case !access.IsLocal(b.stage.URL()):
		return false // a remote object appears whole
	case it.entry.Observed != "":
		return true // an earlier batch saw the file being written
	default: // a chmod in mid-write hides the write from the file's times, but not from a watcher
		return b.pipe.state.Definition.Watch && it.entry.Listed == "" && !it.entry.Requested
	}
}

// isStillSettling reports whether an unchanged file has some of its settle time left.
func (b *batch) isStillSettling(it *item, now time.Time) bool {
	switch {
	case it.entry.Attempts > 0:
		return false // NotBefore is a backoff, so the file had settled
	case b.waited[it.entry.Path]:
		return false // Drain has slept through the settle time
	default:
		return it.entry.NotBefore.After(now)
	}
}

// skipKnown drops the files that a listing or an event brought and that the pipe
// has dealt with before, however long ago.
func (b *batch) skipKnown(ctx context.Context) error {
	if !b.pipe.listsStage() {
		return nil
	}
	items := b.undecided()
	knownFiles, err := b.pipe.knownFiles(ctx, itemPaths(items))
	if err != nil {
		return err
	}
	for _, it := range items {
		known, isKnown := knownFiles[it.entry.Path]
		if !isKnown || it.entry.Requested {
			continue
		}
		if b.pipe.options.ReplaceRows {
			known.Earlier = "" // the rows of those versions are gone, so they may load again
		}
		switch {
		case b.pipe.recognizes(b.stage, known, it.file.File):
			it.fate = finished
		case mayHaveKnownContent(known, it.file.Size):
			b.skipIfKnownContent(ctx, it, known)
		}
	}
	return context.Cause(ctx)
}

// mayHaveKnownContent reports whether a new version of a known file is worth reading for its digest.
func mayHaveKnownContent(known catalog.KnownFile, size int64) bool {
	if known.Earlier != "" {
		return true // the sizes of earlier versions are not kept
	}
	return known.Digest != "" && known.Size == size
}

// skipIfKnownContent drops a file that was only touched, or put back as it once was.
func (b *batch) skipIfKnownContent(ctx context.Context, it *item, known catalog.KnownFile) {
	sum, err := digest.Of(ctx, b.stage.Backend(), it.file.File)
	if err != nil {
		b.postpone(it, load.ReasonToSkip(err), err)
		return
	}
	it.file.Digest = sum
	if sum == known.Digest || strings.Contains(known.Earlier, sum) {
		b.finish(it)
	}
}

// skipRecorded asks the load metadata. A file is judged by the records that counted
// when the file was queued, so that a long pause lets no repeat through.
func (b *batch) skipRecorded(ctx context.Context) error {
	toLoad := map[string]bool{} // by digest
	items := b.undecided()
	for len(items) > 0 {
		group := queuedTogether(items)
		items = items[len(group):]
		verdicts, err := b.verdicts(ctx, group)
		if err != nil {
			return err
		}
		for i, verdict := range verdicts {
			b.applyVerdict(group[i], verdict, toLoad)
		}
	}
	return nil
}

// queuedTogether returns the leading items that can be judged by the first one's rules.
func queuedTogether(items []*item) []*item {
	first := &items[0].entry
	for i, it := range items {
		later := it.entry.QueuedAt.Sub(first.QueuedAt)
		if it.entry.Retry != first.Retry || later < 0 || later > time.Minute {
			return items[:i]
		}
	}
	return items
}

func (b *batch) verdicts(ctx context.Context, group []*item) ([]loadmeta.Verdict, error) {
	first := &group[0].entry
	rules := b.pipe.rulesAt(first.QueuedAt)
	rules.Retry = first.Retry
	metadata := b.pipe.metadata(rules, bulkPeer(b.lake, b.table))
	return metadata.Check(ctx, b.stage, b.pipe.identity(), itemFiles(group)...)
}

// applyVerdict leaves an item undecided only if it is to load, and then adds its digest to toLoad.
func (b *batch) applyVerdict(it *item, verdict loadmeta.Verdict, toLoad map[string]bool) {
	if verdict.Digest != "" {
		it.file.Digest = verdict.Digest
	}
	it.file.Earlier = load.EarlierOf(verdict)
	isNew := verdict.Previous == nil
	switch {
	case isTransient(verdict.Skip):
		b.postpone(it, verdict.Skip, verdict.Err)
	case isNew && b.pipe.copy.DedupByContent && toLoad[verdict.Digest]:
		it.fate = duplicate
	case isNew: // an Uncertain file too: a pipe loads whatever it does not remember
		toLoad[verdict.Digest] = true
	case isInHistory(it.entry.Path, verdict):
		b.finish(it)
	case verdict.Skip == loadmeta.NameTaken: // new bytes are dropped, which the user must hear of
		b.skip(it, verdict.Skip)
		b.notify(it, nameTakenMessage(verdict.Previous, it.file.Size))
	default:
		b.skip(it, verdict.Skip)
	}
}

// isInHistory reports whether the pipe's history of a path already says what became of its content.
func isInHistory(path string, verdict loadmeta.Verdict) bool {
	previous := verdict.Previous
	switch {
	case previous.Pipe == "":
		return false // the outcome is that of bulk COPY
	case previous.Path != path:
		return false // the outcome is that of another path
	case previous.Status == loadmeta.Skipped:
		return true // a skip is recorded only once
	default:
		return verdict.Skip == loadmeta.AlreadyLoaded || verdict.Skip == loadmeta.FailedBefore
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
		return "the file has changed since it was loaded, and the new bytes were skipped; EveryVersion loads such files, and ReplaceRows or Reload replaces their rows"
	}
}

// unnamed returns the undecided items that an event or a listing brought. A file
// that the user named is exempt from the rules on other tools' files.
func (b *batch) unnamed() []*item {
	var items []*item
	for _, it := range b.undecided() {
		if !it.entry.Requested && it.entry.Path != b.pipe.copy.Prefix {
			items = append(items, it)
		}
	}
	return items
}

// skipManifests skips other tools' manifests, which only their first bytes give away.
func (b *batch) skipManifests(ctx context.Context) error {
	if b.pipe.options.IncludeHidden {
		return nil
	}
	for _, it := range b.unnamed() {
		isManifest, err := hidden.Rules{}.IsManifest(ctx, b.stage.Backend(), it.file.File)
		if err != nil {
			b.postponeUnreadable(it, err)
			continue
		}
		if isManifest {
			b.skip(it, loadmeta.JobFile)
		}
	}
	return context.Cause(ctx)
}

// failTableFiles fails the files of Delta, Hudi and Iceberg tables. It looks afresh
// in each batch, since a folder can become a table at any time.
func (b *batch) failTableFiles(ctx context.Context) error {
	items := b.unnamed()
	tables := hidden.NewTables(b.stage)
	for _, it := range items {
		tables.Note(it.entry.Path)
		tables.Add(it.entry.Path)
	}
	if err := tables.Search(ctx); err != nil {
		for _, it := range items {
			b.postponeUnreadable(it, err)
		}
		return context.Cause(ctx)
	}
	for _, it := range items {
		if refusal := tables.Check(it.entry.Path); refusal != nil {
			cause := &format.RowError{Code: types.CodeUnreadable, File: it.entry.Path, Message: refusal.Error()}
			outcome := unreadOutcome(cause, it.file.Size, b.pipe.compiled.spec.OnError)
			b.finishWith(it, &outcome)
		}
	}
	return nil
}

// holdRedundantLinks leaves one path to each file. The next batch judges the other
// paths by the file's outcome.
func (b *batch) holdRedundantLinks() {
	items := b.undecided()
	files := func(yield func(int, *stage.File) bool) {
		for i, it := range items {
			if !yield(i, &it.file.File) {
				return
			}
		}
	}
	for _, i := range redundantLinks(files) {
		items[i].fate = duplicate
	}
}
