package channel

import (
	"context"
	"errors"
)

// Elastic is a channel with no name, order or token, for any number of
// goroutines and processes. It is safe for concurrent use.
//
// A commit that fails is the error of its acknowledgements, and of the next
// Append, Flush or Close. The handle stays usable. If none of those returns the
// error to a caller, the DB's Flush or Close does.
type Elastic struct{ handle *handle }

// Append buffers rows, as [Channel.Append] does. They are safe once the
// acknowledgement says so; to append them again after an error may double them.
func (e *Elastic) Append(ctx context.Context, rows Rows) (*Ack, error) {
	return e.appendAs(ctx, "", rows)
}

// AppendOnce is Append with a request id. Another append to the table with the
// same id, within the RequestWindow, is acknowledged and dropped. Only the
// first acknowledgement tells of rejected rows.
func (e *Elastic) AppendOnce(ctx context.Context, requestID string, rows Rows) (*Ack, error) {
	if requestID == "" {
		return nil, e.handle.wrap(errors.New("the request id is empty"))
	}
	return e.appendAs(ctx, requestID, rows)
}

func (e *Elastic) appendAs(ctx context.Context, requestID string, rows Rows) (*Ack, error) {
	ack := &Ack{handle: e.handle, done: make(chan struct{})}
	if err := e.handle.append(ctx, rows, entry{token: requestID, ack: ack}); err != nil {
		return nil, e.handle.wrap(err)
	}
	return ack, nil
}

// Flush commits every append so far, and returns what has been committed since
// the last Flush.
func (e *Elastic) Flush(ctx context.Context) (Commit, error) { return e.handle.flush(ctx) }

// Status returns the counts of all the table's Elastic channels, with what this
// handle has pending.
func (e *Elastic) Status(ctx context.Context) (Status, error) { return e.handle.status(ctx) }

// Close flushes, and ends the handle.
func (e *Elastic) Close(ctx context.Context) error { return e.handle.close(ctx) }

// Ack is the acknowledgement of one Elastic append. Acknowledged means committed.
type Ack struct {
	handle *handle
	done   chan struct{}

	// These are guarded by the stream's lock until done is closed.
	group     *group // nil once the outcome is known
	callbacks []func(Commit, error)
	commit    Commit
	err       error

	loss *loss // until err has reached a caller; always guarded by the stream's lock
}

// Wait has the append committed at once, and returns what became of its rows.
func (a *Ack) Wait(ctx context.Context) (Commit, error) {
	s := a.handle.stream
	s.mu.Lock()
	s.expedite(a.group)
	s.mu.Unlock()
	select {
	case <-a.done:
		return a.result()
	case <-ctx.Done():
		return Commit{}, a.handle.wrap(context.Cause(ctx))
	}
}

// Done is closed when Wait would not block. It does not hasten the commit.
func (a *Ack) Done() <-chan struct{} { return a.done }

// Then calls f with what Wait would return: now, if that is known, and else as
// [Options.OnCommit] is called. It does not hasten the commit.
func (a *Ack) Then(f func(Commit, error)) {
	if f == nil {
		return
	}
	s := a.handle.stream
	s.mu.Lock()
	pending := a.group != nil
	if pending {
		a.callbacks = append(a.callbacks, f)
	}
	s.mu.Unlock()
	if !pending {
		f(a.result())
	}
}

// succeed needs the stream's lock, as does fail.
func (a *Ack) succeed(commit Commit, warnings []string) {
	a.group = nil
	a.commit = commit
	a.commit.Warnings = warnings
}

func (a *Ack) fail(l *loss) {
	a.group = nil
	a.err = l.err
	if len(a.callbacks) == 0 {
		a.loss = l
		l.unreadAcks++
	}
}

// result hands the outcome of a finished append to a caller.
func (a *Ack) result() (Commit, error) {
	if a.err != nil {
		a.markRead()
		return Commit{}, a.err
	}
	return a.commit, nil
}

// markRead lets the engine forget a loss once all of its acknowledgements have been read.
func (a *Ack) markRead() {
	s := a.handle.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	l := a.loss
	if l == nil {
		return
	}
	a.loss = nil
	l.unreadAcks--
	if l.unreadAcks == 0 {
		s.engine.losses.remove(l)
	}
}
