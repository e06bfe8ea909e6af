package load

import (
	"context"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/stage"
)

// The limits of a series of several files.
const (
	mostSeriesFiles   = 64
	mostSeriesReserve = parseReserve + 4<<20
)

// jobQueue runs a job for each file, in several series at once. It collects them in order, so
// that neither the rows nor the error of an aborted load depend on which file was quicker.
type jobQueue struct {
	load          *Prepared
	backend       stage.Backend
	isRemote      bool
	habits        func() (parse.Habits, error)
	progress      progress
	joinedBatches *column.Pool

	next    int       // the first of the load's files that is in no series yet
	running []*series // the oldest first
	// reserveIsLent says that a series works in the load's own reserve.
	reserveIsLent bool
}

func (q *jobQueue) run(ctx context.Context) error {
	// A goroutine takes one series after another: to grow a new stack costs as much as a small file.
	idle := make(chan *series)
	defer close(idle)
	work := func(s *series) {
		for ; s != nil; s = <-idle {
			s.run(ctx)
		}
	}
	for len(q.waiting()) > 0 || len(q.running) > 0 {
		for s := q.admitNext(); s != nil; s = q.admitNext() {
			select {
			case idle <- s:
			default:
				go work(s)
			}
		}
		if err := q.collectOldest(); err != nil {
			return err
		}
	}
	return nil
}

func (q *jobQueue) waiting() []File { return q.load.Files[q.next:] }

func (q *jobQueue) mostRunning() int { return 4 * q.load.plan.lake.Workers }

// admitNext returns nil if no file waits, or there is no room for one more series at once.
func (q *jobQueue) admitNext() *series {
	if len(q.waiting()) == 0 || len(q.running) >= q.mostRunning() {
		return nil
	}
	files, size := q.measureNext()
	reserved := q.load.plan.reserveFor(size)
	share := q.shareFor(reserved)
	if share == nil {
		return nil
	}
	s := &series{
		queue: q, first: q.next, end: q.next + files, share: share, reserved: reserved,
		oldest: make(chan struct{}), done: make(chan struct{}),
	}
	q.next = s.end
	q.running = append(q.running, s)
	return s
}

// measureNext returns how many files the next series has, and their size. Series get
// shorter towards the end, so that no worker is left with much to do alone.
func (q *jobQueue) measureNext() (files int, size int64) {
	waiting := q.waiting()
	most := min(mostSeriesFiles, len(waiting)/q.mostRunning())
	if q.isRemote {
		most = 1 // files are fetched ahead only if they are opened nearly in order
	}
	files, size = 1, waiting[0].Size
	for files < most && q.load.plan.reserveFor(size+waiting[files].Size) <= mostSeriesReserve {
		size += waiting[files].Size
		files++
	}
	return files, size
}

// shareFor returns nil if the budget has no room. Among small files, the load's
// reserve is left for the oldest to grow into.
func (q *jobQueue) shareFor(bytes int) *budget.Share {
	if len(q.running) == 0 || bytes == fullReserve && !q.reserveIsLent {
		q.reserveIsLent = true
		return q.load.reserve
	}
	return q.load.reserve.TryExtend(bytes)
}

func (q *jobQueue) collectOldest() error {
	s := q.running[0]
	close(s.oldest)
	<-s.done
	if s.err != nil {
		return s.err
	}
	if err := s.handOver(); err != nil {
		return err
	}
	q.release(s)
	q.running = q.running[1:]
	return nil
}

func (q *jobQueue) release(s *series) {
	if s.share == q.load.reserve {
		q.reserveIsLent = false
		return
	}
	s.share.Close()
}

// discardRunning waits for series whose context has ended.
func (q *jobQueue) discardRunning() (err error) {
	for _, s := range q.running {
		<-s.done
		err = withCleanUp(err, s.discard())
		q.release(s)
	}
	return err
}
