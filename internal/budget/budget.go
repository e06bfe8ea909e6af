// Package budget bounds the memory that a DB spends on parsing and buffering.
//
// The budget allocates nothing. It is an account: a job charges bytes before it
// allocates them, and gives them back once it has let go of them.
//
// # Why jobs cannot deadlock
//
// If a job that holds memory could wait for more, two jobs could each wait for what
// the other holds. So a job waits only once, in [Budget.Reserve], before it holds
// anything. It reserves enough to go one step at a time, such as to parse one chunk
// and flush one row group, and gets a [Share]. From then on it never waits for the budget:
//
//   - To run steps ahead, in parallel, it calls [Share.TryTake]. If that is refused, it
//     waits for its own oldest step, which frees memory when it ends.
//   - For the oldest step itself it calls [Share.Take], which is never refused. The
//     reservation usually covers that step. A step that needs more, such as one with
//     a huge record, overdraws the budget, and so holds new jobs off until it ends.
//
// A full budget therefore makes jobs serial, and never stops them.
//
// Channels are the one user that waits again, in [Share.Wait], for each append. That is
// safe because an append pays for its own commit in advance: [Share.Split] makes a part
// of its bytes the commit's reservation, so buffered rows can always be committed.
//
// # Why no job starves
//
// Waiting jobs are served in order of arrival, and while any job waits, nothing is
// granted to TryTake beyond a reservation. Running jobs thus shrink to their
// reservations until the first waiter fits. A reservation is cut to the limit, so the
// first waiter fits at the latest when the budget is empty.
//
// # Accounting
//
// A share costs the budget its reservation, or the bytes that it uses if those are
// more. The budget's charge is the sum of those costs, and one mutex guards them all.
package budget

import (
	"context"
	"slices"
	"sync"
)

// Budget is a number of bytes that jobs share. It is safe for concurrent use.
type Budget struct {
	mu      sync.Mutex
	limit   int
	charged int
	peak    int
	waiting []*waiter
}

type waiter struct {
	bytes   int
	granted chan struct{}
}

// New returns a budget of limit bytes.
func New(limit int) *Budget { return &Budget{limit: limit} }

// Limit returns the size of the budget.
func (b *Budget) Limit() int { return b.limit }

// Usage returns the bytes charged now, and the most that ever were.
func (b *Budget) Usage() (now, peak int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.charged, b.peak
}

// Reserve waits, in order of arrival, until n bytes are free. A request above
// the limit is cut to it.
func (b *Budget) Reserve(ctx context.Context, n int) (*Share, error) {
	w := b.enqueue(min(n, b.limit))
	select {
	case <-w.granted:
		return &Share{budget: b, reserved: w.bytes}, nil
	case <-ctx.Done():
		b.withdraw(w)
		return nil, context.Cause(ctx)
	}
}

func (b *Budget) enqueue(n int) *waiter {
	b.mu.Lock()
	defer b.mu.Unlock()
	w := &waiter{bytes: n, granted: make(chan struct{})}
	b.waiting = append(b.waiting, w)
	b.grantWaiters()
	return w
}

// withdraw undoes the request of a waiter that has given up.
func (b *Budget) withdraw(w *waiter) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.waiting, w)
	if i < 0 { // the request was granted just as its context ended
		b.charge(-w.bytes)
		return
	}
	b.waiting = slices.Delete(b.waiting, i, i+1)
	b.grantWaiters() // the next request may be smaller
}

// TryReserve is Reserve without the wait. It returns nil if n bytes are not free.
func (b *Budget) TryReserve(n int) *Share {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.canGrantNow(n) {
		return nil
	}
	b.charge(n)
	return &Share{budget: b, reserved: n}
}

// Account returns a share with no reservation.
func (b *Budget) Account() *Share { return &Share{budget: b} }

// canGrantNow refuses while any job waits, since running jobs would otherwise starve
// that job. It needs the lock, as do charge and grantWaiters.
func (b *Budget) canGrantNow(n int) bool { return len(b.waiting) == 0 && b.charged+n <= b.limit }

// charge adds n bytes, or frees some if n is negative.
func (b *Budget) charge(n int) {
	b.charged += n
	b.grantWaiters()
}

// grantWaiters serves the waiters in order, up to the first that does not fit.
func (b *Budget) grantWaiters() {
	for len(b.waiting) > 0 {
		first := b.waiting[0]
		if b.charged+first.bytes > b.limit {
			break
		}
		b.charged += first.bytes
		b.waiting = b.waiting[1:]
		close(first.granted)
	}
	b.peak = max(b.peak, b.charged)
}

// Share is one job's account. It costs the budget what was reserved, or what
// is in use if that is more. It is safe for concurrent use.
type Share struct {
	budget   *Budget
	reserved int
	used     int
}

// TryTake admits n more bytes if the reservation or the budget has room.
func (s *Share) TryTake(n int) bool {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	if cost := s.addedCost(n); cost > 0 && !s.budget.canGrantNow(cost) {
		return false
	}
	s.add(n)
	return true
}

// Take admits n more bytes whatever is left. It is for the one step that a job
// cannot go on without, which its reservation is there to cover.
func (s *Share) Take(n int) {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.add(n)
}

// Wait admits n more bytes once the budget has room for them.
func (s *Share) Wait(ctx context.Context, n int) error {
	room, err := s.budget.Reserve(ctx, n)
	if err != nil {
		return err
	}
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	// The bytes pass from the reservation to this share without being offered to waiters.
	s.budget.charged -= room.reserved
	s.add(n)
	return nil
}

// Split makes n bytes that were taken the reservation of a new share.
func (s *Share) Split(n int) *Share {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	// The new share is charged first, so that the bytes are never offered to waiters.
	s.budget.charged += n
	s.add(-n)
	return &Share{budget: s.budget, reserved: n}
}

// Give returns n bytes that were taken.
func (s *Share) Give(n int) { s.Take(-n) }

// Close ends the reservation. Bytes still in use stay charged until given back.
func (s *Share) Close() {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	unused := max(s.reserved-s.used, 0)
	s.reserved = 0
	s.budget.charge(-unused)
}

// addedCost returns what n more bytes in use would cost the budget, which is nothing
// within the reservation. It needs the budget's lock, as does add.
func (s *Share) addedCost(n int) int {
	before := max(s.used, s.reserved)
	after := max(s.used+n, s.reserved)
	return after - before
}

func (s *Share) add(n int) {
	s.budget.charge(s.addedCost(n))
	s.used += n
}
