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
// A callback that panics is reported in the same ways, though it discards no row.
//
// Status shows a failure without receiving it, so monitoring hides no loss. Rows
// that this DB's own Open, Reset or Drop discards are no loss, since its caller
// asked for that.

// loss is the rows of one handle that one failure discarded.
type loss struct {
	cause error
	err   error // the cause, with the handle's name

	// unreadAcks have not given the error to a caller. The stream's lock guards the count.
	unreadAcks int
	// round is the round of the engine's losses that holds this loss, or 0 if none
	// does. Their lock guards it.
	round int
}

// mostListed bounds the memory that an outage costs a program which abandons its handles.
const mostListed = 100

// losses holds each loss that no caller has received.
type losses struct {
	mu sync.Mutex
	// pastRounds counts the calls of take. Each call ends a round, and so forgets
	// even the losses that are counted but not listed.
	pastRounds int
	count      int
	listed     []*loss
}

func (all *losses) add(l *loss) {
	all.mu.Lock()
	defer all.mu.Unlock()
	l.round = all.pastRounds + 1
	all.count++
	if len(all.listed) < mostListed {
		all.listed = append(all.listed, l)
	}
}

func (all *losses) remove(l *loss) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if l.round <= all.pastRounds {
		return // it was removed or taken before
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
	all.pastRounds++
	all.count = 0
	all.listed = nil
	return errors.Join(errs...)
}

// addLoss needs the stream's lock.
func (h *handle) addLoss(cause error) *loss {
	l := &loss{cause: cause, err: h.wrap(cause)}
	h.losses = append(h.losses, l)
	h.stream.engine.losses.add(l)
	return l
}

// report returns the handle's failure for a caller to receive: a named handle's
// every time, and an Elastic handle's once. It needs the stream's lock.
func (h *handle) report() error {
	var causes []error
	for _, l := range h.losses {
		h.stream.engine.losses.remove(l)
		causes = append(causes, l.cause)
	}
	h.losses = nil
	if h.err != nil {
		h.lossAccounted = true
		return h.err
	}
	return errors.Join(causes...)
}
