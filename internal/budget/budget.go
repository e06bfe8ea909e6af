// Package budget bounds the memory that a DB spends on parsing and buffering.
//
// The budget allocates nothing. It is an account: a job charges bytes before it
// allocates them, and gives them back once it has let go of them.
//
// # How a job gets memory
//
// A job begins in [Budget.Reserve], where it waits for enough to go one step at a time,
// such as to parse one chunk and flush one row group. To run steps ahead, in parallel, it
// calls [Share.TryTake]. If that is refused, the job waits for its own oldest step, which
// frees memory when it ends. A full budget therefore makes jobs serial, and never stops them.
//
// Large requests are served in order of arrival, and while any request waits, TryTake
// gives nothing beyond a reservation. Running jobs thus shrink until the first request fits.
//
// # The floor: small work never waits for large work
//
// An eighth of the budget is closed to large jobs, and to all running ahead. A small job
// that finds the main part full, or a queue before it, is served from that floor.
//
// # The overdraft: jobs cannot deadlock
//
// For its oldest step a job calls [Share.Take]. The reservation usually covers that step,
// but a huge record may need more than the whole budget. Jobs that waited for such steps
// could each wait for what the others hold, and jobs that did not wait would add up
// without limit. So one job at a time has the overdraft, and that job never waits. It
// keeps the overdraft until the budget is back within its limit, or the job holds nothing.
//
// # Stalls: a hung job keeps only what it uses
//
// A job may wait for ever on storage, on a user's function or on the reader of its rows.
// The budget needs to know none of those. While requests wait, it looks at intervals for
// jobs that have neither taken nor given a byte, and ends their reservations. If such a
// job wakes, it goes on by Take alone. If what stalled jobs really use leaves no room
// either, the first waiting job gets the overdraft. A job that hangs with the overdraft
// loses that too, unless the charge is several times the limit already.
//
// # Queries: a job that waits for the user cannot keep the overdraft
//
// A query of staged files takes its turn at the overdraft as a load does. The query and
// the INSERT or unload that it feeds would wait for each other, so they [Budget.Join] one job.
//
// The reader of a query's result may wait for memory too, in work that the budget cannot
// connect with the query. A job therefore calls [Budget.Pause] while the user's code has
// control. Once a few checks have found the overdraft with a paused job, that job gives the
// overdraft up at every pause, however much is charged.
//
// # Accounting
//
// A share costs the budget its reservation, or the bytes that it uses if those are
// more. The budget's charge is the sum of those costs, and one mutex guards them all.
package budget

import (
	"context"
	"sync"
	"time"
)

// Budget is a number of bytes that jobs share. It is safe for concurrent use.
type Budget struct {
	limit int
	floor int // the part of the limit that is kept for small jobs

	mu         sync.Mutex
	charged    int
	inFloor    int // the part of charged that the floor has granted
	peak       int
	waiting    []*request
	overdrawer *job

	// The rest serves to find stalls. Time is counted in checks.
	reservations   map[*Share]struct{}
	checker        *time.Timer // nil unless a check is to come
	checks         int
	largeJobActive int // the latest check at which some large job was active
	onPressure     func()
}

// job is the shares of one piece of work, which stall and overdraw together.
type job struct {
	charged int
	inFloor int
	active  int // the latest check at which it took or gave bytes
	// isQueued says that one of its admissions waits. Later ones must not pass, since
	// a request above the limit is granted only once its job holds nothing.
	isQueued bool

	isPaused     bool
	pausedChecks int // the checks that found it paused with the overdraft
}

// New returns a budget of limit bytes.
func New(limit int) *Budget {
	return &Budget{limit: limit, floor: limit / 8, reservations: map[*Share]struct{}{}}
}

// Limit returns the size of the budget.
func (b *Budget) Limit() int { return b.limit }

// Usage returns the bytes charged now, and the most that ever were.
func (b *Budget) Usage() (now, peak int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.charged, b.peak
}

// Waiting counts the requests that wait.
func (b *Budget) Waiting() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.waiting)
}

// Reserve starts a job, once n bytes are free. A request for more than a job can
// have is cut down. The context covers the job's later waits too.
func (b *Budget) Reserve(ctx context.Context, n int) (*Share, error) {
	return b.reserve(ctx, &job{}, n)
}

func (b *Budget) reserve(ctx context.Context, j *job, n int) (*Share, error) {
	s := &Share{budget: b, job: j, ctx: ctx}
	if err := b.await(ctx, request{share: s, kind: reservation, bytes: min(n, b.mainLimit())}); err != nil {
		return nil, err
	}
	return s, nil
}

// TryReserve is Reserve without the wait. It returns nil if n bytes are not spare.
func (b *Budget) TryReserve(ctx context.Context, n int) *Share {
	return b.tryReserve(ctx, &job{}, min(n, b.mainLimit()))
}

func (b *Budget) tryReserve(ctx context.Context, j *job, n int) *Share {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.isSpare(n) {
		return nil
	}
	s := &Share{budget: b, job: j, ctx: ctx}
	s.reserve(n)
	return s
}

// Account returns a share with no reservation, whose Take never waits.
func (b *Budget) Account() *Share { return &Share{budget: b, job: &job{}} }

func (b *Budget) mainLimit() int { return b.limit - b.floor }

// mainFree is below zero during an overdraft. It needs the lock, as do isSpare and charge.
func (b *Budget) mainFree() int { return b.mainLimit() - (b.charged - b.inFloor) }

// isSpare is false while any request waits, since running jobs would otherwise starve that request.
func (b *Budget) isSpare(n int) bool { return len(b.waiting) == 0 && n <= b.mainFree() }

// charge adds n bytes to a job, or frees some if n is negative. The floor is paid back first.
func (b *Budget) charge(j *job, n int) {
	b.noteActivity(j, n)
	j.charged += n
	b.charged += n
	b.peak = max(b.peak, b.charged)
	if n >= 0 {
		return
	}
	repaid := min(-n, j.inFloor)
	j.inFloor -= repaid
	b.inFloor -= repaid
	if b.overdrawer != nil && (b.mainFree() >= 0 || b.overdrawer.charged == 0) {
		b.overdrawer = nil
	}
}
