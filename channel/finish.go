package channel

import (
	"slices"

	"github.com/penstock/penstock/internal/panics"
)

// finish hands the outcome of a group's last attempt to its handles. The order is a
// promise to users: a callback sees the new token, and runs before any waiter goes on.
func (a *attempt) finish(err error) {
	a.record(err)
	if err == nil {
		a.callOnCommit()
	}
	a.completeAcks()
	a.releaseWaiters()
}

// record stores the outcome in the handles and the acknowledgements.
func (a *attempt) record(err error) {
	a.stream.mu.Lock()
	defer a.stream.mu.Unlock()
	a.group.err = err
	if err != nil {
		a.recordFailure(err)
	} else {
		a.recordSuccess()
	}
	// A named handle's rows are discarded if the attempt failed, and also if the handle
	// was fenced, and so left out of the attempt.
	for i := range a.group.entries {
		h := a.group.entries[i].handle
		isDiscarded := err != nil || a.commits[h] == nil
		if h.isNamed() && isDiscarded && !h.lossAccounted {
			h.lossAccounted = true
			h.addLoss(h.err)
		}
	}
}

func (a *attempt) recordSuccess() {
	for _, e := range a.entries {
		switch {
		case e.ack != nil:
			e.ack.succeed(e.outcome(), a.commits[e.handle].Warnings)
		case e.handle.options.Order == nil: // with an Order, WaitFor compares tokens instead
			e.handle.rememberToken(e.token)
		}
	}
	for _, h := range a.handles {
		h.failing = false
		commit := *a.commits[h]
		if h.isNamed() {
			h.committedToken = commit.OffsetToken
			h.replayed -= commit.Replayed
			commit.Replayed = 0 // they were counted for Flush as they were dropped
		}
		h.sinceFlush.add(commit)
	}
}

func (a *attempt) recordFailure(err error) {
	losses := map[*handle]*loss{}
	for _, h := range a.handles {
		if h.isNamed() {
			h.end(err) // its later rows must not commit after a gap
			continue
		}
		h.failing = true
		h.lastFailure = err
		h.failures++
		losses[h] = h.addLoss(err)
	}
	for _, e := range a.entries {
		if e.ack != nil {
			e.ack.fail(losses[e.handle])
		}
	}
	for _, l := range losses {
		if l.unreadAcks == 0 { // each append has a callback, which is about to receive the error
			a.stream.engine.losses.remove(l)
		}
	}
}

func (a *attempt) callOnCommit() {
	for _, h := range a.handles {
		if h.options.OnCommit != nil {
			h.callBack("OnCommit", func() { h.options.OnCommit(*a.commits[h]) })
		}
	}
}

func (a *attempt) completeAcks() {
	for _, e := range a.entries {
		if e.ack == nil {
			continue
		}
		for _, callback := range e.ack.callbacks {
			e.handle.callBack("a callback of Then", func() { callback(e.ack.commit, e.ack.err) })
		}
		close(e.ack.done)
	}
}

// callBack runs a user's callback. The commit's outcome stands even if the callback panics.
// The panic is reported as a failed commit would be, but the handle stays in use.
func (h *handle) callBack(name string, callback func()) {
	err := panics.Call(name, callback)
	if err == nil {
		return
	}
	s := h.stream
	s.engine.lake.Logger.Error("a channel's callback panicked", "table", s.table.Name.String(), "error", err)
	s.mu.Lock()
	defer s.mu.Unlock()
	h.addLoss(err)
}

// releaseWaiters also retires the group, whose entries may not be used afterwards.
func (a *attempt) releaseWaiters() {
	s := a.stream
	g := a.group
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range g.entries {
		h := g.entries[i].handle
		h.finished++
		h.changed.Fire()
	}
	s.committing = slices.Delete(s.committing, 0, 1)
	s.wakeCommitter()
	clear(g.entries)
	s.engine.entryPool.Put(new(g.entries[:0]))
	close(g.done)
}
