package wake

import (
	"context"
	"sync"
	"time"
)

// Turns limits how many jobs use the processor at once. A job that is slow has most likely
// stopped using a core to wait for storage or a user's function, so its turn ends early.
type Turns struct {
	taken   chan struct{}
	longest time.Duration
}

// NewTurns returns n turns, of which each lasts for the longest time at most.
func NewTurns(n int, longest time.Duration) *Turns {
	return &Turns{taken: make(chan struct{}, n), longest: longest}
}

// Take waits for a turn, or until the context ends. The job must call end in either case.
func (t *Turns) Take(ctx context.Context) (end func()) {
	select {
	case t.taken <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	free := sync.OnceFunc(func() { <-t.taken })
	timer := time.AfterFunc(t.longest, free)
	return func() {
		timer.Stop()
		free()
	}
}
