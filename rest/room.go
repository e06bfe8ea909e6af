package rest

import (
	"context"
	"sync"
)

// room bounds the bytes of bodies that grow as they arrive.
//
// A body takes room a step at a time, so a slow one holds only about what it has sent.
// Bodies that had each taken a part could wait for one another for ever. So a step is
// granted only while all that the body may still need is free. That body can then
// finish with no other's help and give everything back, which leaves the others no
// worse off than before the step. Waiters form no queue, so a small body never waits
// behind a large one.
type room struct {
	mu    sync.Mutex
	free  int64
	freed chan struct{} // closed and replaced whenever room is given back
}

func newRoom(size int64) *room { return &room{free: size, freed: make(chan struct{})} }

// take waits until mayNeed bytes are free, and takes n of those.
func (r *room) take(ctx context.Context, n, mayNeed int64) error {
	taken, freed := r.tryTake(n, mayNeed)
	if taken {
		return nil
	}
	ctx, cancel := patiently(ctx)
	defer cancel()
	for !taken {
		select {
		case <-freed:
			taken, freed = r.tryTake(n, mayNeed)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (r *room) tryTake(n, mayNeed int64) (taken bool, freed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.free < mayNeed {
		return false, r.freed
	}
	r.free -= n
	return true, nil
}

func (r *room) giveBack(n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.free += n
	close(r.freed)
	r.freed = make(chan struct{})
}
