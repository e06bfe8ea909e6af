package budget

import "time"

const (
	checkInterval = 100 * time.Millisecond
	// stallChecks is how many checks must find a job idle before it counts as stalled.
	// To misjudge a job that is only slow costs the job some speed, and nothing else.
	stallChecks = 4
	// hangChecks is the same for the job with the overdraft. It is longer, since one step
	// on a huge record takes a while, and to misjudge that job costs much memory.
	hangChecks = 30
	// mostOverdrawn times the limit is the charge above which a hung job keeps the overdraft.
	mostOverdrawn = 3
)

// OnPressure has free called at each check, for it to give back memory that is merely
// parked, such as rows that wait out a lag. It must not block.
func (b *Budget) OnPressure(free func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.onPressure = free
}

// check runs at intervals while requests wait.
func (b *Budget) check() {
	b.mu.Lock()
	b.checks++
	for s := range b.reservations {
		if b.checks-s.job.active >= stallChecks {
			s.endStalledReservation()
		}
	}
	if b.overdrawer != nil {
		b.checkOverdrawer()
	}
	b.serveWaiting()
	if b.checker != nil {
		b.checker.Reset(checkInterval)
	}
	free := b.onPressure
	b.mu.Unlock()

	if free != nil {
		free()
	}
}

// endStalledReservation needs the lock, as do the methods after it.
func (s *Share) endStalledReservation() {
	active := s.job.active
	s.endReservation()
	s.job.active = active // the change was not the job's own
}

func (b *Budget) startChecking() {
	if b.checker == nil {
		b.largeJobActive = b.checks
		b.checker = time.AfterFunc(checkInterval, b.check)
	}
}

func (b *Budget) stopChecking() {
	if b.checker != nil {
		b.checker.Stop()
		b.checker = nil
	}
}

// noteActivity comes before a job's charge changes by n.
func (b *Budget) noteActivity(j *job, n int) {
	j.active = b.checks
	if max(j.charged, j.charged+n) > b.floor {
		b.largeJobActive = b.checks
	}
}

func (b *Budget) largeJobsHaveStalled() bool {
	return b.checker != nil && b.checks-b.largeJobActive >= stallChecks
}

// checkOverdrawer takes the overdraft from a job that makes no use of it.
func (b *Budget) checkOverdrawer() {
	j := b.overdrawer
	if j.isPaused {
		j.pausedChecks++
	}
	hasHung := b.checks-j.active >= hangChecks
	isWithinCeiling := b.charged/mostOverdrawn <= b.limit
	if j.hasPausedTooLong() || hasHung && isWithinCeiling {
		b.overdrawer = nil
	}
}
