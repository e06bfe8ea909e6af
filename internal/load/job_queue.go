package load

import (
	"context"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/stage"
)

// jobQueue runs a job for each file, several at once. It collects them in order, so that
// neither the rows nor the error of an aborted load depend on which file was quicker.
type jobQueue struct {
	load     *Prepared
	backend  stage.Backend
	habits   func() (parse.Habits, error)
	progress progress

	waiting []File
	running []*job // the oldest first
	// reserveIsLent says that a job works in the load's own reserve.
	reserveIsLent bool
}

func (q *jobQueue) run(ctx context.Context) error {
	// A goroutine takes one job after another: to grow a new stack costs as much as a small file.
	idle := make(chan *job)
	defer close(idle)
	work := func(j *job) {
		for ; j != nil; j = <-idle {
			j.run(ctx)
		}
	}
	for len(q.waiting) > 0 || len(q.running) > 0 {
		for j := q.admitNext(); j != nil; j = q.admitNext() {
			select {
			case idle <- j:
			default:
				go work(j)
			}
		}
		if err := q.collectOldest(); err != nil {
			return err
		}
	}
	return nil
}

// admitNext returns nil if no file waits, or there is no room for one more at once.
func (q *jobQueue) admitNext() *job {
	load, plan := q.load, q.load.plan
	if len(q.waiting) == 0 || len(q.running) >= 4*plan.lake.Workers {
		return nil
	}
	file := q.waiting[0]
	reserved := plan.reserveFor(file.Size)
	share := q.shareFor(reserved)
	if share == nil {
		return nil
	}
	j := &job{
		queue: q, plan: plan, file: file, share: share, reserved: reserved, oldest: make(chan struct{}), done: make(chan struct{}),
		rows:         spool{output: &load.rowFiles, share: share},
		firstRejects: spool{output: &load.rejectFiles, share: share},
		laterRejects: spool{output: &load.rejectFiles, share: share},
	}
	q.waiting = q.waiting[1:]
	q.running = append(q.running, j)
	return j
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
	j, load := q.running[0], q.load
	close(j.oldest)
	<-j.done
	if j.err != nil {
		return j.err
	}
	for _, s := range j.spools() {
		if err := s.output.add(s); err != nil {
			return err
		}
	}
	load.Outcomes = append(load.Outcomes, j.outcome)
	load.Files = append(load.Files, j.file)
	load.Faults = append(load.Faults, j.fault)
	q.release(j)
	q.running = q.running[1:]
	return nil
}

func (q *jobQueue) release(j *job) {
	if j.share == q.load.reserve {
		q.reserveIsLent = false
		return
	}
	j.share.Close()
}

// discardRunning waits for jobs whose context has ended.
func (q *jobQueue) discardRunning() (err error) {
	for _, j := range q.running {
		<-j.done
		err = withCleanUp(err, j.discard())
		q.release(j)
	}
	return err
}
