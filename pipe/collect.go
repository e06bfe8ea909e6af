package pipe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/stage"
)

// everyFolder is the queue's path for a folder that holds all of a pipe's files.
const everyFolder = "/"

// relistEvery is how often a watched stage is listed all the same, so that the
// pipe forgets the files that have been removed.
const relistEvery = day

// queueEvents queues the files of events. root is the stage's URL, which the paths
// of an event source start with. It is empty for a watcher, whose paths are relative.
func (s *pipeSnapshot) queueEvents(ctx context.Context, events []stage.Event, root string) error {
	// A source's event may have been on its way when its file was taken for one that
	// predates the pipe. A watcher has no event from before its start.
	in := catalog.Intake{Chosen: true, Refresh: root != ""}
	isLakesOwn := s.lake.Access.MatchLakeFiles(s.state.Definition.Location)
	for _, event := range events {
		if event.Folder && strings.HasPrefix(root+s.copy.Prefix, event.Path) {
			in.Forwarded = everyFolder
			in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: everyFolder})
			continue
		}
		path, ok := s.eventPath(event, root)
		if !ok || isLakesOwn(path) {
			continue
		}
		in.Forwarded = path
		if s.accepts(path) || (event.Folder && isFolder(path)) {
			in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: path, Complete: event.Complete, Guess: event.Guess})
		}
	}
	if in.Forwarded == "" {
		return nil
	}
	return s.enqueue(ctx, in)
}

// eventPath returns an event's path within the stage, if the event is under the pipe's prefix.
func (s *pipeSnapshot) eventPath(event stage.Event, root string) (path string, ok bool) {
	path, inStage := strings.CutPrefix(event.Path, root)
	if !inStage || path == "" || !strings.HasPrefix(path, s.copy.Prefix) {
		return "", false
	}
	// A folder with an invalid path cannot be listed. A file with an invalid path is
	// queued all the same, so that the history says why it did not load.
	return path, !event.Folder || stage.CheckPath(path) == nil
}

// collectOnce queues whatever has arrived by now.
func (p *Pipe) collectOnce(ctx context.Context) error {
	s, err := p.snapshot(ctx)
	if err != nil {
		return err
	}
	// A source that fails must not keep a listing from finding the files.
	var sourceErr error
	if source := p.engine.sourceOf(s.state.Definition); source != nil {
		sourceErr = source.pumpUntilEmpty(ctx)
	}
	var listErr error
	switch {
	case s.catchesUp():
		listErr = s.openAndList(ctx, catchUp)
	case s.reconcileIsDue():
		listErr = s.openAndList(ctx, reconcile)
	default:
		return sourceErr
	}
	listErr = s.updateFault(ctx, catalog.Collecting, listErr)
	return errors.Join(listErr, sourceErr)
}

func (s *pipeSnapshot) reconcileIsDue() bool {
	return s.options.Reconcile > 0 && s.lake.Now().Sub(s.state.ReconciledAt) >= s.options.Reconcile
}

// collect queues files as they arrive, until the context ends or something fails.
// It calls onListed after each listing that succeeds.
func (p *Pipe) collect(ctx context.Context, onListed func()) error {
	s, err := p.snapshot(ctx)
	if err != nil {
		return err
	}
	from, err := s.openStage(ctx)
	if err != nil {
		return err
	}
	if !s.state.Definition.Watch {
		return p.listOnSchedule(ctx, from.URL(), onListed)
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	// The watch starts before the first listing, so that no file slips between the two.
	subscription, err := s.watch(ctx, from)
	if err != nil {
		// With no watch, a listing at each retry still brings the files in.
		listErr := s.list(ctx, from, catchUp)
		return errors.Join(fmt.Errorf("watch: %w", err), listErr)
	}
	defer subscription.Close() //nolint:errcheck // there is nothing more to do about it
	group.Go(func() error { return s.followWatch(ctx, from, subscription) })
	group.Go(func() error { return p.listOnSchedule(ctx, from.URL(), onListed) })
	return group.Wait()
}

func (s *pipeSnapshot) watch(ctx context.Context, from *stage.Stage) (stage.Subscription, error) {
	watcher, ok := from.Backend().(stage.Watcher)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return watcher.Watch(ctx, s.copy.Prefix)
}

// followWatch queues the files of each delivery, and only then acknowledges the delivery.
func (s *pipeSnapshot) followWatch(ctx context.Context, from *stage.Stage, subscription stage.Subscription) error {
	for {
		delivery, err := subscription.Receive(ctx, true)
		if err != nil {
			return fmt.Errorf("watch: %w", err)
		}
		s.activity.watchStats.noteDelivery(s.lake.Now(), delivery)
		if err := s.queueEvents(ctx, delivery.Events, ""); err != nil {
			return err
		}
		if delivery.Lost {
			if err := s.list(ctx, from, reconcile); err != nil {
				return err
			}
		}
		if err := acknowledge(ctx, delivery); err != nil {
			return err
		}
	}
}

// listOnSchedule makes each listing when it is due, and ends if the stage is
// dropped or is no longer at the URL.
func (p *Pipe) listOnSchedule(ctx context.Context, url string, onListed func()) error {
	var last listingTime
	for {
		s, err := p.snapshot(ctx)
		if err != nil {
			return err
		}
		from, err := s.openStage(ctx)
		if err != nil {
			return err
		}
		if from.URL() != url {
			return fmt.Errorf("%w: the stage was made again", catalog.ErrConflict)
		}
		if kind, isDue := s.dueListing(last); isDue {
			if err := s.list(ctx, from, kind); err != nil {
				return err
			}
			if err := s.clearFault(ctx, catalog.Collecting); err != nil {
				return err
			}
			last = listingTime{wall: time.Now(), db: s.lake.Now()}
			onListed()
		}
		if !wake.Sleep(ctx, nil, s.scheduleTick()) {
			return context.Cause(ctx)
		}
	}
}

// listingTime is the time of a listing by two clocks, since the DB's clock may
// stand still or leap in a test.
type listingTime struct{ wall, db time.Time }

func (s *pipeSnapshot) dueListing(last listingTime) (kind listingKind, isDue bool) {
	interval := s.catchUpInterval()
	elapsed := max(time.Since(last.wall), s.lake.Now().Sub(last.db))
	if interval > 0 && elapsed >= interval {
		return catchUp, true
	}
	return reconcile, s.reconcileIsDue()
}

// catchUpInterval is zero for a pipe that neither watches nor polls.
func (s *pipeSnapshot) catchUpInterval() time.Duration {
	if s.state.Definition.Watch {
		return relistEvery
	}
	return s.options.Poll
}

// scheduleTick is how often to check whether a listing is due.
func (s *pipeSnapshot) scheduleTick() time.Duration {
	tick := wake.Tick
	for _, interval := range []time.Duration{s.catchUpInterval(), s.options.Reconcile} {
		if interval > 0 {
			tick = min(tick, interval)
		}
	}
	return tick
}
