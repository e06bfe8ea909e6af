package pipe

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/stage"
)

// relistEvery is how often a watched stage is listed all the same, so that the
// pipe forgets the files that have been removed.
const relistEvery = day

// collector keeps one pipe's watch running, and makes each listing when it is due.
// After a failure it starts afresh, with a new watch and a listing.
type collector struct {
	pipe  *Pipe
	task  *wake.Task
	turns *wake.Turns

	// These belong to step.
	halt         haltCount
	stageURL     string
	watch        *runningWatch // nil if there is none
	lastListed   listingTime
	reconciledAt time.Time
	failures     int // in a row
	retryAt      time.Time

	mu        sync.Mutex
	dueAt     time.Time     // the next listing by the DB's clock, or zero
	stageUsed *catalog.Used // the definitions that the stage was last opened by
}

// listingTime is the time of a listing by two clocks, since the DB's clock may
// stand still or leap in a test.
type listingTime struct{ wall, db time.Time }

func startCollector(ctx context.Context, s *scheduler, p *Pipe) *collector {
	c := &collector{pipe: p, turns: s.listings, halt: haltCount{scheduler: s}}
	c.task = wake.NewTask(func() time.Duration { return c.step(ctx) })
	c.task.Wake()
	return c
}

func (c *collector) stop() {
	c.task.Stop()
	c.halt.clear()
	c.startAfresh()
}

// wakeIfDue covers a leap of the DB's clock, which the task's timer cannot see.
func (c *collector) wakeIfDue(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.dueAt.IsZero() && !now.Before(c.dueAt) {
		c.dueAt = time.Time{}
		c.task.Wake()
	}
}

// wakeIfStageChanged keeps a watch from staying on a stage that was dropped or made again.
func (c *collector) wakeIfStageChanged(versions map[string]int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A step that is opening the stage just now may have read the former definitions.
	if c.stageUsed == nil || !c.stageUsed.IsCurrent(versions) {
		c.task.Wake()
	}
}

func (c *collector) step(ctx context.Context) (wait time.Duration) {
	if left := time.Until(c.retryAt); left > 0 {
		return left
	}
	c.setDueAt(time.Time{}) // or a tick during the wait for a turn would ask for a second step
	turn, err := c.turns.Take(ctx)
	if err != nil {
		return wake.Never // the context has ended
	}
	defer turn.End()
	c.halt.clear()
	wait, err = c.collect(ctx)
	if err == nil {
		return wait
	}
	c.startAfresh()
	if isStateChange(err) {
		return c.halt.retryWait()
	}
	c.failures++
	wait = wake.Backoff(c.failures)
	c.retryAt = time.Now().Add(wait)
	return wait
}

func (c *collector) startAfresh() {
	if c.watch != nil {
		c.watch.stop()
		c.watch = nil
	}
	c.lastListed = listingTime{}
}

// collect does what is due, shows its failure in the pipe's status, and returns the time until more is due.
func (c *collector) collect(ctx context.Context) (time.Duration, error) {
	s, err := c.pipe.snapshot(ctx)
	if err != nil {
		return 0, err
	}
	if err := c.watchAndList(ctx, s); err != nil {
		return 0, s.updateFault(ctx, catalog.Collecting, err)
	}
	return c.planNextListing(s), nil
}

func (c *collector) watchAndList(ctx context.Context, s *pipeSnapshot) error {
	c.reconciledAt = s.state.ReconciledAt
	from, err := c.openStage(ctx, s)
	if err != nil {
		return err
	}
	if from.URL() != c.stageURL { // the stage was made again
		c.startAfresh()
		c.stageURL = from.URL()
	}
	// The watch starts before the first listing, so that no file slips between the two.
	if err := c.keepWatching(ctx, s, from); err != nil {
		return err
	}
	kind, isDue := s.dueListing(c.lastListed)
	if !isDue {
		return nil
	}
	if err := s.list(ctx, from, kind); err != nil {
		return err
	}
	c.lastListed = listingTime{wall: time.Now(), db: s.lake.Now()}
	c.failures = 0
	if kind == reconcile {
		c.reconciledAt = c.lastListed.db
	}
	return s.clearFault(ctx, catalog.Collecting)
}

// openStage notes the definitions that it reads.
func (c *collector) openStage(ctx context.Context, s *pipeSnapshot) (*stage.Stage, error) {
	c.setStageUsed(nil)
	ctx = catalog.Tracking(ctx)
	from, err := s.openStage(ctx)
	c.setStageUsed(catalog.UsedIn(ctx))
	return from, err
}

func (c *collector) setStageUsed(used *catalog.Used) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stageUsed = used
}

// keepWatching starts the pipe's watch if need be, and returns its failure.
func (c *collector) keepWatching(ctx context.Context, s *pipeSnapshot, from *stage.Stage) error {
	if !s.state.Definition.Watch {
		return nil
	}
	if c.watch != nil {
		return c.watch.failure()
	}
	watch, err := s.startWatch(ctx, from, c.turns, c.task.Wake)
	if err != nil {
		// With no watch, a listing at each retry still brings the files in.
		return errors.Join(err, s.list(ctx, from, catchUp))
	}
	c.watch = watch
	return nil
}

// planNextListing returns how long it is until a listing is due.
func (c *collector) planNextListing(s *pipeSnapshot) time.Duration {
	now := s.lake.Now()
	wait := wake.Never
	var dueAt time.Time
	if interval := s.catchUpInterval(); interval > 0 {
		wait = interval - time.Since(c.lastListed.wall)
		dueAt = c.lastListed.db.Add(interval)
	}
	if interval := s.options.Reconcile; interval > 0 {
		next := c.reconciledAt.Add(interval)
		if dueAt.IsZero() || next.Before(dueAt) {
			dueAt = next
		}
		// A DB's clock that stands just short of the time must not make the task spin.
		shortest := min(interval, wake.Tick)
		wait = min(wait, max(next.Sub(now), shortest))
	}
	c.setDueAt(dueAt)
	return wait
}

func (c *collector) setDueAt(at time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dueAt = at
}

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
