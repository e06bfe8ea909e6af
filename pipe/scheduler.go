package pipe

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/penstock/penstock/internal/wake"
)

// One scheduler serves all pipes, so that an idle pipe costs no query and no goroutine.
//
// A pipe has a dispatcher, which loads its queue, and may have a collector, which lists
// and watches its stage. Each is a wake.Task, and so runs only while it has work. What
// this process does wakes them directly. The scheduler finds the rest at each tick,
// with two queries however many pipes there are:
//
//   - whether a definition has changed, and only then which pipes exist;
//   - which pipes have files that are due, since another process may have queued them.
//
// The scheduler itself never calls a backend or a callback, so no pipe can hold it up.

const (
	// Listings take turns, so that thousands of pipes whose intervals end together
	// take little memory, and leave the catalog some time for other callers.
	listingsAtOnce = 16
	listingTurn    = 20 * time.Millisecond

	// retriesPerTick is how many halted pipes are tried again in a tick.
	retriesPerTick = 16

	// After it has read the definitions, the scheduler leaves them alone for restTime for
	// each objectsPerRest objects. Else to make N pipes beside Run would read N lists of pipes.
	restTime       = 10 * time.Millisecond
	objectsPerRest = 100
)

type scheduler struct {
	engine   *engine
	slots    chan struct{} // for batches of full size
	listings *wake.Turns
	halted   atomic.Int64 // the tasks that are waiting for a cause to be fixed

	// The rest belongs to run.
	roster    *roster
	restUntil time.Time
	pipes     map[string]*scheduledPipe // by id
	sources   map[*source]context.CancelFunc
	ending    sync.WaitGroup // what Run must wait for
}

// scheduledPipe is the tasks of one version of a pipe.
type scheduledPipe struct {
	version    int64
	dispatcher *dispatcher
	collector  *collector // nil if the pipe does not list its stage
	cancel     context.CancelFunc
}

func newScheduler(e *engine) *scheduler {
	return &scheduler{
		engine: e,
		// There is one slot more than a pipe may take, so that a busy pipe leaves one for the others.
		slots:    make(chan struct{}, e.batchesPerPipe()+1),
		listings: wake.NewTurns(listingsAtOnce, listingTurn),
		pipes:    map[string]*scheduledPipe{},
		sources:  map[*source]context.CancelFunc{},
	}
}

func (s *scheduler) run(ctx context.Context) {
	defer s.stopAll()
	for {
		redefined := s.engine.redefined.Next()
		s.tick(ctx)
		if !wake.Sleep(ctx, redefined, wake.Tick) {
			return
		}
		wake.Sleep(ctx, nil, min(time.Until(s.restUntil), wake.Tick))
	}
}

func (s *scheduler) tick(ctx context.Context) {
	l := s.engine.lake
	if err := s.followDefinitions(ctx); err != nil {
		warnUnlessDone(ctx, l, "the pipes could not be listed", "error", err)
	}
	if err := s.wakeDispatchers(ctx); err != nil {
		warnUnlessDone(ctx, l, "the pipes' queues could not be read", "error", err)
	}
	now := l.Now()
	for _, p := range s.pipes {
		if p.collector != nil {
			p.collector.wakeIfDue(now)
		}
	}
}

// followDefinitions starts the tasks that the stored pipes need, and stops the others.
func (s *scheduler) followDefinitions(ctx context.Context) error {
	if time.Now().Before(s.restUntil) {
		return nil
	}
	current, err := s.engine.currentRoster(ctx)
	if err != nil {
		return err
	}
	if s.roster != nil && s.roster.version == current.version {
		return nil
	}
	versions, err := s.engine.lake.Catalog.Versions(ctx)
	if err != nil {
		return err
	}
	s.restUntil = time.Now().Add(restTime * time.Duration(len(versions)/objectsPerRest))
	s.roster = current
	s.adjustPipes(ctx)
	s.adjustSources(ctx)
	for _, p := range s.pipes {
		if p.collector != nil {
			p.collector.wakeIfStageChanged(versions)
		}
	}
	return nil
}

func (s *scheduler) adjustPipes(ctx context.Context) {
	former := s.pipes
	s.pipes = make(map[string]*scheduledPipe, len(s.roster.pipes))
	for _, entry := range s.roster.pipes {
		id := entry.stored.ID
		if p := former[id]; p != nil && p.version == entry.stored.Version {
			s.pipes[id] = p
			delete(former, id)
			continue
		}
		s.pipes[id] = s.start(ctx, entry)
	}
	for _, p := range former {
		p.cancel()
		s.ending.Go(p.stop) // a batch may be slow to end
	}
}

func (s *scheduler) start(ctx context.Context, entry rosterEntry) *scheduledPipe {
	ctx, cancel := context.WithCancel(ctx)
	handle := s.engine.handle(entry.stored)
	p := &scheduledPipe{version: entry.stored.Version, dispatcher: startDispatcher(ctx, s, handle), cancel: cancel}
	if entry.listsStage {
		p.collector = startCollector(ctx, s, handle)
	}
	return p
}

// stop waits for the work of a pipe whose context has ended.
func (p *scheduledPipe) stop() {
	if p.collector != nil {
		p.collector.stop()
	}
	p.dispatcher.stop()
}

// adjustSources keeps one goroutine for each event source that a pipe uses.
func (s *scheduler) adjustSources(ctx context.Context) {
	isUsed := map[*source]bool{}
	for _, entry := range s.roster.pipes {
		source := s.engine.sourceOf(entry.stored.Definition)
		if source == nil {
			continue
		}
		isUsed[source] = true
		if s.sources[source] == nil {
			ctx, cancel := context.WithCancel(ctx)
			s.sources[source] = cancel
			s.ending.Go(func() { source.keepPumping(ctx) })
		}
	}
	for source, cancel := range s.sources {
		if !isUsed[source] {
			cancel()
			delete(s.sources, source)
		}
	}
}

// wakeDispatchers looks a tick ahead, so that a dispatcher can wait for the very moment.
func (s *scheduler) wakeDispatchers(ctx context.Context) error {
	if len(s.pipes) == 0 {
		return nil
	}
	l := s.engine.lake
	ids, err := l.Catalog.PipesWithWork(ctx, l.Now().Add(wake.Tick))
	if err != nil {
		return err
	}
	for _, id := range ids {
		if p := s.pipes[id]; p != nil {
			p.dispatcher.task.WakeIfIdle()
		}
	}
	return nil
}

// stopAll needs the context of run to have ended.
func (s *scheduler) stopAll() {
	for _, p := range s.pipes {
		p.stop()
	}
	s.ending.Wait()
}

// haltCount counts one task among the scheduler's halted tasks, or leaves it out.
type haltCount struct {
	scheduler *scheduler
	isCounted bool
}

// retryWait counts the task as halted, and returns when it may try again. Only trying
// shows whether a cause has been fixed, so the more tasks are halted, the longer each waits.
func (h *haltCount) retryWait() time.Duration {
	h.clear()
	h.isCounted = true
	others := h.scheduler.halted.Add(1) - 1
	return wake.Tick * time.Duration(1+others/retriesPerTick)
}

func (h *haltCount) clear() {
	if h.isCounted {
		h.scheduler.halted.Add(-1)
		h.isCounted = false
	}
}
