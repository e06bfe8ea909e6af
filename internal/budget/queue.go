package budget

import (
	"context"
	"slices"
	"sync/atomic"
)

// request is a call that may have to wait.
type request struct {
	share   *Share
	kind    requestKind
	bytes   int
	granted chan struct{} // nil unless it waits
}

type requestKind int

const (
	reservation requestKind = iota // Reserve
	admission                      // Admit
	step                           // Take
)

func (r request) cost() int {
	if r.kind == reservation {
		return r.bytes
	}
	return r.share.addedCost(r.bytes)
}

func (r request) markQueued() {
	if r.kind == admission {
		r.share.job.isQueued = true
	}
}

type waitsKey struct{}

// CountingWaits returns a context under which each request adds one to the count while it waits.
func CountingWaits(ctx context.Context, count *atomic.Int32) context.Context {
	return context.WithValue(ctx, waitsKey{}, count)
}

// await returns nil if the request has been granted.
func (b *Budget) await(ctx context.Context, r request) error {
	queued := b.grantOrQueue(r)
	if queued == nil {
		return nil
	}
	if count, ok := ctx.Value(waitsKey{}).(*atomic.Int32); ok {
		count.Add(1)
		defer count.Add(-1)
	}
	select {
	case <-queued.granted:
		return nil
	case <-ctx.Done():
	}
	if !b.withdraw(queued) {
		return nil // it was granted just as the context ended
	}
	return context.Cause(ctx)
}

// grantOrQueue returns nil if it has granted the request.
func (b *Budget) grantOrQueue(r request) *request {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.tryGrant(r, len(b.waiting) == 0) {
		return nil
	}
	queued := new(r)
	queued.granted = make(chan struct{})
	b.waiting = append(b.waiting, queued)
	queued.markQueued()
	b.startChecking()
	return queued
}

// withdraw reports whether the request was still waiting.
func (b *Budget) withdraw(r *request) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.waiting, r)
	if i < 0 {
		return false
	}
	b.waiting = slices.Delete(b.waiting, i, i+1)
	r.share.job.isQueued = false
	b.serveWaiting() // the next request may be smaller
	return true
}

// serveWaiting grants what it can, in order. It needs the lock, as do the methods after it.
func (b *Budget) serveWaiting() {
	for _, r := range b.waiting {
		r.share.job.isQueued = false
	}
	left := b.waiting[:0]
	for _, r := range b.waiting {
		if b.tryGrant(*r, len(left) == 0) {
			close(r.granted)
		} else {
			left = append(left, r)
			r.markQueued()
		}
	}
	clear(b.waiting[len(left):])
	b.waiting = left
	if len(left) == 0 {
		b.stopChecking()
	}
}

// tryGrant charges a request to the main part, the floor or the overdraft, if one will have it.
func (b *Budget) tryGrant(r request, isFirst bool) bool {
	j := r.share.job
	cost := r.cost()
	// A step passes the queue, since its job holds memory that the queue is waiting for.
	hasTurn := isFirst || r.kind == step
	switch {
	case r.kind == admission && j.isQueued:
		return false
	case cost <= 0, hasTurn && cost <= b.mainFree():
	case b.fitsFloor(j, cost):
		j.inFloor += cost
		b.inFloor += cost
	case b.mayOverdraw(r):
		b.overdrawer = j
	default:
		return false
	}
	if r.kind == reservation {
		r.share.reserve(r.bytes)
	} else {
		r.share.use(r.bytes)
	}
	return true
}

// fitsFloor leaves a part of what is free to still smaller requests, so that small loads cannot shut out appends.
func (b *Budget) fitsFloor(j *job, cost int) bool {
	free := b.floor - b.inFloor
	return j.charged+cost <= b.floor && cost <= free-free/8
}

func (b *Budget) mayOverdraw(r request) bool {
	j := r.share.job
	if r.kind == step {
		return b.overdrawer == nil || b.overdrawer == j
	}
	// New work overdraws only if waiting is of no use. A job that holds bytes can free those first.
	mainIsEmpty := b.mainFree() == b.mainLimit()
	isTooLarge := r.cost() > b.mainLimit()
	return b.overdrawer == nil && j.charged == 0 && (mainIsEmpty && isTooLarge || b.largeJobsHaveStalled())
}
