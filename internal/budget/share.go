package budget

import "context"

// Share is a job's account, or one of several. It costs the budget what was reserved,
// or what is in use if that is more. It is safe for concurrent use.
type Share struct {
	budget   *Budget
	job      *job
	ctx      context.Context // ends its waits in Take; nil for an account, which has none
	reserved int
	used     int
}

// TryExtend returns another share of the same job, or nil if n bytes are not spare.
func (s *Share) TryExtend(n int) *Share { return s.budget.tryReserve(s.ctx, s.job, n) }

// TryTake admits n more bytes if the reservation has room, or they are spare.
func (s *Share) TryTake(n int) bool {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	if cost := s.addedCost(n); cost > 0 && !s.budget.isSpare(cost) {
		return false
	}
	s.use(n)
	return true
}

// Take admits n more bytes for the one step that a job cannot go on without. It waits
// only if they do not fit while another job has the overdraft. Once the share's context
// has ended it admits them at once, so that the job can end.
func (s *Share) Take(n int) {
	if s.ctx != nil && n > 0 {
		if err := s.budget.await(s.ctx, request{share: s, kind: step, bytes: n}); err == nil {
			return
		}
	}
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.use(n)
	if n < 0 {
		s.budget.serveWaiting()
	}
}

// Give returns n bytes that were taken.
func (s *Share) Give(n int) { s.Take(-n) }

// Admit waits until there is room for n more bytes of new work, as Reserve does.
func (s *Share) Admit(ctx context.Context, n int) error {
	return s.budget.await(ctx, request{share: s, kind: admission, bytes: n})
}

// TryAdmit is Admit without the wait.
func (s *Share) TryAdmit(n int) bool {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tryGrant(request{share: s, kind: admission, bytes: n}, len(b.waiting) == 0)
}

// Split makes n bytes that were taken the reservation of a new share. No stall ends that reservation.
func (s *Share) Split(n int) *Share {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.budget.charge(s.job, n+s.addedCost(-n))
	s.used -= n
	return &Share{budget: s.budget, job: s.job, ctx: s.ctx, reserved: n}
}

// Close ends the reservation. Bytes still in use stay charged until given back.
func (s *Share) Close() {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.endReservation()
	s.budget.serveWaiting()
}

// addedCost returns what n more bytes in use would cost the budget, which is nothing
// within the reservation. It needs the budget's lock, as do the methods after it.
func (s *Share) addedCost(n int) int {
	before := max(s.used, s.reserved)
	after := max(s.used+n, s.reserved)
	return after - before
}

func (s *Share) use(n int) {
	s.budget.charge(s.job, s.addedCost(n))
	s.used += n
}

// reserve is for a new share.
func (s *Share) reserve(n int) {
	s.reserved = n
	s.budget.charge(s.job, n)
	s.budget.reservations[s] = struct{}{}
}

func (s *Share) endReservation() {
	unused := max(s.reserved-s.used, 0)
	s.reserved = 0
	s.budget.charge(s.job, -unused)
	delete(s.budget.reservations, s)
}
