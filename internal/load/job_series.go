package load

import (
	"context"
	"errors"

	"github.com/penstock/penstock/internal/budget"
)

// series is neighbouring files that one goroutine prepares, one after another. To hand
// a tiny file from one goroutine to the next costs as much as to parse it. So a series
// joins the rows of its files while they are in the processor's cache, and is collected
// as a whole. Any other file is a series of its own.
type series struct {
	queue      *jobQueue
	first, end int // its files, by their indexes in the load
	share      *budget.Share
	// reserved is what the files were expected to need when they were admitted.
	reserved int
	// oldest is closed once every file before the series has been collected. From then
	// until done is closed, the series alone may use the load's outputs.
	oldest chan struct{}
	done   chan struct{}

	job     job    // of the latest file
	earlier spools // of the files before that one
	err     error  // fails the whole load
}

func (s *series) run(ctx context.Context) {
	defer close(s.done)
	s.earlier = s.newSpools()
	for i := s.first; i < s.end && s.err == nil; i++ {
		s.err = s.prepareFile(ctx, i)
	}
}

func (s *series) newSpools() spools {
	load := s.queue.load
	return spools{
		rows:         spool{output: &load.rowFiles, share: s.share},
		firstRejects: spool{output: &load.rejectFiles, share: s.share},
		laterRejects: spool{output: &load.rejectFiles, share: s.share},
	}
}

func (s *series) prepareFile(ctx context.Context, i int) error {
	load, j := s.queue.load, &s.job
	*j = job{series: s, queue: s.queue, plan: load.plan, file: load.Files[i], spools: s.newSpools()}
	if err := j.run(ctx); err != nil {
		return err
	}
	load.outcomes[i] = shorten(&j.outcome, j.fault, j.recipe)
	if j.fault == nil {
		load.Files[i].Digest = j.file.Digest
		load.Files[i].Earlier = j.file.Earlier
	}
	return s.setAside(ctx, s.end-i-1)
}

// setAside empties the job's spools for the files that are left. If the rows prove to be
// too many to hold, it waits until they can go to the load's outputs.
func (s *series) setAside(ctx context.Context, filesLeft int) error {
	j := &s.job
	if s.end-s.first == 1 {
		return nil
	}
	if s.isWithinReservation() && !j.hasOwnFiles() {
		s.earlier.rows.join(&j.rows, s.queue.joinedBatches, filesLeft)
		// Both kinds of reject go to one output, which must have them in the order of the files.
		s.earlier.firstRejects.takeOver(&j.firstRejects)
		s.earlier.firstRejects.takeOver(&j.laterRejects)
		return nil
	}
	select {
	case <-s.oldest:
		return s.handOver()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// isWithinReservation leaves half of the reservation for parsing.
func (s *series) isWithinReservation() bool { return s.earlier.held()+s.job.held() <= s.reserved/2 }

// handOver gives all that the series holds to the load's outputs.
func (s *series) handOver() error {
	if err := s.earlier.addToOutputs(); err != nil {
		return err
	}
	return s.job.addToOutputs()
}

func (s *series) discard() error { return errors.Join(s.earlier.discard(), s.job.discard()) }
