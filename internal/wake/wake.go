// Package wake is how background loops wait: for a signal, or some time.
package wake

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Tick is how soon a change that fires no signal is noticed: one made by
// another process, or by the clock in the DB's options.
const Tick = 500 * time.Millisecond

// Signal wakes whoever waits for a change. The zero value is ready.
type Signal struct {
	mu    sync.Mutex
	fired chan struct{}
	tasks []*Task
}

// Next returns a channel that the next Fire closes. Take it before looking, so
// that a change in between is not missed.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fired == nil {
		s.fired = make(chan struct{})
	}
	return s.fired
}

// Subscribe has each Fire wake a task, until cancel is called.
func (s *Signal) Subscribe(task *Task) (cancel func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tasks = append(s.tasks, task)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tasks = slices.DeleteFunc(s.tasks, func(other *Task) bool { return other == task })
	}
}

// Fire tells of a change.
func (s *Signal) Fire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fired != nil {
		close(s.fired)
		s.fired = nil
	}
	for _, task := range s.tasks {
		task.Wake()
	}
}

// Sleep waits for a signal, which may be nil, or some time. It reports whether
// the context lives on.
func Sleep(ctx context.Context, woken <-chan struct{}, d time.Duration) bool {
	if d <= 0 {
		// In a synctest bubble, a timer that is due at once can crash the race detector.
		return ctx.Err() == nil
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-woken:
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Backoff is the wait after that many failures in a row: a second, doubling to a minute.
func Backoff(failures int) time.Duration {
	return min(time.Second<<min(max(failures-1, 0), 6), time.Minute)
}
