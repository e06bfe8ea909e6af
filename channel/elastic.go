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
type Elastic struct{ *sender }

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
		return nil, e.wrap(errors.New("the request id is empty"))
	}
	return e.appendAs(ctx, requestID, rows)
}

func (e *Elastic) appendAs(ctx context.Context, requestID string, rows Rows) (*Ack, error) {
	ack := &Ack{sender: e.sender, done: make(chan struct{})}
	if err := e.append(ctx, rows, entry{sender: e.sender, token: requestID, ack: ack}); err != nil {
		return nil, e.wrap(err)
	}
	return ack, nil
}

// Flush commits every append so far, and returns what has been committed since
// the last Flush.
func (e *Elastic) Flush(ctx context.Context) (Commit, error) { return e.flush(ctx) }

// Status returns the counts of all the table's Elastic channels, with what this
// handle has pending.
func (e *Elastic) Status(ctx context.Context) (Status, error) { return e.status(ctx) }

// Close flushes, and ends the handle.
func (e *Elastic) Close(ctx context.Context) error { return e.close(ctx) }

// Ack is the acknowledgement of one Elastic append. Acknowledged means committed.
type Ack struct {
	sender *sender
	done   chan struct{}

	// Under the stream's lock until done is closed.
	group     *group // nil once it is settled
	callbacks []func(Commit, error)
	commit    Commit
	err       error
	loss      *loss // under the stream's lock, until err has reached a caller
}

// Wait has the append committed at once, and returns what became of its rows.
func (a *Ack) Wait(ctx context.Context) (Commit, error) {
	s := a.sender.stream
	s.mu.Lock()
	s.urge(a.group)
	s.mu.Unlock()
	select {
	case <-a.done:
		return a.result()
	case <-ctx.Done():
		return Commit{}, a.sender.wrap(context.Cause(ctx))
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
	s := a.sender.stream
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

// fail is called under the stream's lock.
func (a *Ack) fail(l *loss) {
	a.group, a.err = nil, l.err
	if len(a.callbacks) == 0 {
		a.loss = l
		l.acks++
	}
}

// result hands the outcome of a settled append to a caller.
func (a *Ack) result() (Commit, error) {
	if a.err == nil {
		return a.commit, nil
	}
	s := a.sender.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := a.loss; l != nil {
		a.loss = nil
		l.acks--
		if l.acks == 0 {
			s.engine.losses.remove(l)
		}
	}
	return Commit{}, a.err
}
