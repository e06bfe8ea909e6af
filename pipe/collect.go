package pipe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// list queues the files that the pipe does not know, and notes which known files
// are absent. The known ones are read first, so that a file which arrives and
// loads during the listing is not taken for absent.
func (v *view) list(ctx context.Context, reconcile bool) error {
	known, err := v.knownPresent(ctx)
	if err != nil {
		return err
	}
	var unknown []stage.File
	for file, err := range v.from.List(ctx, v.Prefix) {
		if err != nil {
			return err
		}
		if v.takes(file.Path) && !v.recognizes(known[file.Path], file) {
			unknown = append(unknown, file)
		}
		delete(known, file.Path)
	}
	in := catalog.Intake{Chosen: true, Reconcile: reconcile}
	in.Absent = slices.Collect(maps.Values(known))
	if unknown, err = v.reviewAbsent(ctx, unknown, &in.AbsenceUpdate); err != nil {
		return err
	}
	for _, file := range unknown {
		in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: file.Path, Listed: file.Version})
	}
	if in.Arrivals, err = v.notQueued(ctx, in.Arrivals); err != nil {
		return err
	}
	if len(in.Arrivals) == 0 && in.IsEmpty() && !reconcile {
		return nil
	}
	return v.enqueue(ctx, in)
}

// knownPresent returns, by path, the known files that the last listing did not lack.
func (v *view) knownPresent(ctx context.Context) (map[string]catalog.KnownFile, error) {
	known := map[string]catalog.KnownFile{}
	for from := v.Prefix; ; {
		page, err := v.lake.Catalog.KnownFrom(ctx, v.state.Pipe, from)
		if err != nil || len(page) == 0 {
			return known, err
		}
		for _, k := range page {
			if !strings.HasPrefix(k.Path, v.Prefix) {
				return known, nil
			}
			known[k.Path], from = k, k.Path+"\x00"
		}
	}
}

// reviewAbsent finds which absent files are back among the listed ones, and
// whether any has been away for long enough to be forgotten. It returns the
// listed files that the pipe still does not know.
func (v *view) reviewAbsent(ctx context.Context, listed []stage.File, a *catalog.AbsenceUpdate) ([]stage.File, error) {
	oldest, err := v.lake.Catalog.OldestAbsence(ctx, v.state.Pipe)
	if err != nil || oldest.IsZero() {
		return listed, err
	}
	if until := lake.Expiry(v.lake.Now(), v.longestAbsence()); !oldest.After(until) {
		a.ForgetUntil = until
	}
	known, err := v.lake.Catalog.Known(ctx, v.state.Pipe, pathsOf(listed))
	if err != nil {
		return nil, err
	}
	for _, k := range known {
		if k.Absent {
			a.Back = append(a.Back, k)
		}
	}
	return slices.DeleteFunc(listed, func(file stage.File) bool { return v.recognizes(known[file.Path], file) }), nil
}

// longestAbsence is how long listings must lack a file before the pipe forgets it.
func (v *view) longestAbsence() time.Duration {
	if v.options.LoadRetention < 0 {
		return loadmeta.Forever
	}
	return max(v.options.LoadRetention, day)
}

// notQueued leaves out what an earlier listing has queued. To queue a backlog again
// would change nothing, but lock it and the pipe against every worker meanwhile.
func (v *view) notQueued(ctx context.Context, listed []catalog.Arrival) ([]catalog.Arrival, error) {
	queued := map[string]string{} // versions, by path
	for after, more := int64(0), len(listed) > 0; more; {
		page, err := v.lake.Catalog.Queue(ctx, v.state.Pipe, after, batchFiles)
		if err != nil {
			return nil, err
		}
		for _, e := range page {
			if after = e.Place; !e.Missing {
				queued[e.Path] = e.Listed
			}
		}
		more = len(page) == batchFiles
	}
	return slices.DeleteFunc(listed, func(a catalog.Arrival) bool { return a.Listed != "" && a.Listed == queued[a.Path] }), nil
}

// recognizes reports whether a file is the known one, without reading it. A
// weak version is doubted only where new bytes would be loaded. A file that was
// there before the pipe has no digest to fall back on, and so is also known by
// its size and time, which a chmod or a restore leaves alone.
func (v *view) recognizes(k catalog.KnownFile, file stage.File) bool {
	if k.Digest == "" && k.Path != "" && v.isLocal() {
		return k.Size == file.Size && k.Modified.Equal(file.Modified.Truncate(time.Microsecond))
	}
	return k.Version == file.Version && (!k.Weak || k.Digest == "" || v.identity == loadmeta.ByPath)
}

func (v *view) reconcileIsDue() bool {
	return v.options.Reconcile > 0 && v.lake.Now().Sub(v.state.ReconciledAt) >= v.options.Reconcile
}

// everyFolder is the queue's path for a folder that holds all of a pipe's files.
const everyFolder = "/"

// announce queues the files of events. root is what comes before their paths.
func (v *view) announce(ctx context.Context, events []stage.Event, root string) error {
	// A source's event may have been on its way when its file was taken for an
	// earlier one. A watcher has none from before its start.
	in := catalog.Intake{Chosen: true, Refresh: root != ""}
	isLakesOwn := v.lake.Access.MatchLakeFiles(v.state.Definition.Location)
	for _, event := range events {
		if event.Folder && strings.HasPrefix(root+v.Prefix, event.Path) {
			in.Forwarded, in.Arrivals = everyFolder, append(in.Arrivals, catalog.Arrival{Path: everyFolder})
			continue
		}
		path, ok := strings.CutPrefix(event.Path, root)
		if !ok || !strings.HasPrefix(path, v.Prefix) || path == "" || isLakesOwn(path) || event.Folder && stage.CheckPath(path) != nil {
			continue
		}
		// A file whose path no stage can read is queued too, so that the history says why it did not load.
		if in.Forwarded = path; v.takes(path) || event.Folder && strings.HasSuffix(path, "/") {
			in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: path, Complete: event.Complete, Guess: event.Guess})
		}
	}
	if in.Forwarded == "" {
		return nil
	}
	return v.enqueue(ctx, in)
}

// collectOnce queues whatever has arrived by now.
func (p *Pipe) collectOnce(ctx context.Context) error {
	v, err := p.view(ctx)
	if err != nil {
		return err
	}
	var sourceErr error
	if source := p.engine.sourceOf(v.state.Definition); source != nil {
		sourceErr = source.pumpUntilEmpty(ctx)
	}
	catchUp := v.state.Definition.Watch || v.options.Poll > 0
	if !catchUp && !v.reconcileIsDue() {
		return sourceErr
	}
	if err = v.openStage(ctx); err == nil {
		err = v.list(ctx, !catchUp)
	}
	return errors.Join(v.record(ctx, catalog.Collecting, err), sourceErr)
}

// relistEvery is how often a watched stage is listed all the same, so that the
// pipe forgets the files that have been removed.
const relistEvery = day

// collect queues files as they arrive, until the context ends or something
// fails. The watch starts before the first listing, so that no file slips between.
func (p *Pipe) collect(ctx context.Context, succeeded func()) error {
	v, err := p.view(ctx)
	if err == nil {
		err = v.openStage(ctx)
	}
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	var watchErr error
	if v.state.Definition.Watch {
		var subscription stage.Subscription
		if subscription, watchErr = v.watch(ctx); watchErr == nil {
			defer subscription.Close() //nolint:errcheck // there is nothing more to do about it
			group.Go(func() error { return v.follow(ctx, subscription) })
		}
	}
	group.Go(func() error {
		// With no watch, listings at each retry still bring the files in.
		if watchErr != nil {
			return errors.Join(fmt.Errorf("watch: %w", watchErr), v.list(ctx, false))
		}
		return p.listInTime(ctx, v.from.URL(), succeeded)
	})
	return group.Wait()
}

func (v *view) follow(ctx context.Context, subscription stage.Subscription) error {
	for {
		delivery, err := subscription.Receive(ctx, true)
		if err != nil {
			return fmt.Errorf("watch: %w", err)
		}
		v.activity.heard.note(v.lake.Now(), delivery, nil)
		if err := v.announce(ctx, delivery.Events, ""); err != nil {
			return err
		}
		if delivery.Lost {
			err = v.list(ctx, true)
		}
		if err == nil && delivery.Ack != nil {
			err = delivery.Ack(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// listInTime makes each listing when it is due, and notices a stage that has
// been dropped or made again.
func (p *Pipe) listInTime(ctx context.Context, url string, succeeded func()) error {
	var listed, listedByDB time.Time // a test's clock may stand still, or leap
	for {
		v, err := p.view(ctx)
		if err == nil {
			err = v.openStage(ctx)
		}
		if err == nil && v.from.URL() != url {
			err = fmt.Errorf("%w: the stage was made again", catalog.ErrConflict)
		}
		if err != nil {
			return err
		}
		interval := v.options.Poll
		if v.state.Definition.Watch {
			interval = relistEvery
		}
		if catchUp := interval > 0 && max(time.Since(listed), v.lake.Now().Sub(listedByDB)) >= interval; catchUp || v.reconcileIsDue() {
			if err := v.list(ctx, !catchUp); err != nil {
				return err
			}
			if err := v.record(ctx, catalog.Collecting, nil); err != nil {
				return err
			}
			listed, listedByDB = time.Now(), v.lake.Now()
			succeeded()
		}
		wait := wake.Tick
		for _, d := range []time.Duration{interval, v.options.Reconcile} {
			if d > 0 {
				wait = min(wait, d)
			}
		}
		if !wake.Sleep(ctx, nil, wait) {
			return context.Cause(ctx)
		}
	}
}
