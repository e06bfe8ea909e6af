package channel

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// An append returns before its commit, so the commit can fail when nobody is
// looking. Each failure that discards a handle's rows is therefore a loss, which
// the engine holds until its error has reached a caller in one of three ways:
//
//   - a call on the handle returns it;
//   - each acknowledgement that it failed gives it to Wait or Then;
//   - the DB's Flush or Close returns it.
//
// Status shows a failure without receiving it, so monitoring hides no loss. Rows
// that this DB's own Open, Reset or Drop discards are no loss, since its caller
// asked for that.

// loss is the rows of one handle that one failure discarded.
type loss struct {
	cause error
	err   error // the cause, with the handle's name
	acks  int   // that have not given the error to a caller; under the stream's lock

	round int // of the losses that hold it, or 0; under their lock
}

// mostListed bounds the memory that an outage costs a program which abandons its handles.
const mostListed = 100

// losses are those that no caller has received.
type losses struct {
	mu     sync.Mutex
	taken  int // how many times; a loss of an earlier round is no longer held
	count  int
	listed []*loss
}

func (all *losses) add(l *loss) {
	all.mu.Lock()
	defer all.mu.Unlock()
	l.round = all.taken + 1
	all.count++
	if len(all.listed) < mostListed {
		all.listed = append(all.listed, l)
	}
}

func (all *losses) remove(l *loss) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if l.round <= all.taken {
		return
	}
	l.round = 0
	all.count--
	all.listed = slices.DeleteFunc(all.listed, func(listed *loss) bool { return listed == l })
}

// take returns them all as one error, and forgets them.
func (all *losses) take() error {
	all.mu.Lock()
	defer all.mu.Unlock()
	var errs []error
	for _, l := range all.listed {
		errs = append(errs, l.err)
	}
	if unlisted := all.count - len(all.listed); unlisted > 0 {
		errs = append(errs, fmt.Errorf("appended rows were discarded by %d failures that are not listed here", unlisted))
	}
	all.taken++
	all.count, all.listed = 0, nil
	return errors.Join(errs...)
}

// lose is called under the stream's lock.
func (s *sender) lose(cause error) *loss {
	l := &loss{cause: cause, err: s.wrap(cause)}
	s.losses = append(s.losses, l)
	s.stream.engine.losses.add(l)
	return l
}

// report returns the handle's failure for a caller to receive: a named handle's
// every time, and an Elastic handle's once. It is called under the stream's lock.
func (s *sender) report() error {
	var causes []error
	for _, l := range s.losses {
		s.stream.engine.losses.remove(l)
		causes = append(causes, l.cause)
	}
	s.losses = nil
	if s.err != nil {
		s.accounted = true
		return s.err
	}
	return errors.Join(causes...)
}
