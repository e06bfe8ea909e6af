package channel

import (
	"context"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/wake"
)

// handle is the state of a Channel or of an Elastic. An Elastic handle has no name.
type handle struct {
	stream        *stream
	name          string
	holder        string // the id by which the catalog knows this handle
	options       Options
	requestWindow time.Duration
	changed       wake.Signal // fires when one of its appends finishes, or the handle ends

	// The rest is guarded by the stream's lock.

	closed     bool
	buffered   int64   // counts the appends that have joined a group
	finished   int64   // counts those that have since been committed or discarded
	sinceFlush Commit  // what the next Flush returns
	losses     []*loss // that no call on the handle has returned

	// Only a named handle uses these.
	err            error // why the handle has ended
	lossAccounted  bool  // the caller knows that its rows were discarded, or will be told
	onEnd          func(cause error)
	appendedToken  string
	committedToken string
	timeline       string   // of appendedToken
	recentTokens   []uint64 // hashes of committed tokens
	replayed       int64    // appends dropped since the latest commit
	waiters        int      // calls of WaitFor

	// Only an Elastic handle uses these.
	lastFailure error // of the latest commit that failed
	failures    int64
	failing     bool // no commit has succeeded since lastFailure
}

func (h *handle) isNamed() bool { return h.name != "" }

// hasPending needs the stream's lock.
func (h *handle) hasPending() bool { return h.finished < h.buffered }

// wrap adds the handle's name to an error.
func (h *handle) wrap(err error) error {
	switch {
	case err == nil:
		return nil
	case h.isNamed():
		return fmt.Errorf("channel %q of table %q: %w", h.name, h.stream.table.Name, err)
	default:
		return fmt.Errorf("the Elastic channel of table %q: %w", h.stream.table.Name, err)
	}
}

// awaitChange lets go of the stream's lock until h.changed fires.
func (h *handle) awaitChange(ctx context.Context) error {
	changed := h.changed.Next()
	h.stream.mu.Unlock()
	defer h.stream.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// carryReplays adds an empty append, since the catalog learns of replays only with an append.
// It needs the stream's lock.
func (h *handle) carryReplays() {
	if h.replayed > 0 && h.err == nil && !h.stream.closed {
		h.buffered++
		h.stream.add(nil, entry{handle: h, token: h.appendedToken, timeline: h.timeline}, h.appendedToken, 0)
	}
}

func (h *handle) flush(ctx context.Context) (Commit, error) {
	s := h.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	h.carryReplays()
	s.expediteFor(h)

	target := h.buffered
	failuresBefore := h.failures
	for h.finished < target && h.err == nil {
		if err := h.awaitChange(ctx); err != nil {
			return Commit{}, h.wrap(err)
		}
	}

	commit := h.sinceFlush
	commit.OffsetToken = h.committedToken
	h.sinceFlush = Commit{}
	if err := h.report(); err != nil {
		return commit, h.wrap(err)
	}
	// Another goroutine's call may have received the failure of a commit that this call waited for.
	if h.failures > failuresBefore {
		return commit, h.wrap(h.lastFailure)
	}
	return commit, nil
}

func (h *handle) close(ctx context.Context) error {
	s := h.stream
	s.mu.Lock()
	h.closed = true
	s.mu.Unlock()

	_, err := h.flush(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	if !h.hasPending() {
		h.end(nil)
	}
	return err
}

// end lets go of a named handle. The cause is nil if the handle was closed, and
// otherwise the first cause stays. It needs the stream's lock.
func (h *handle) end(cause error) {
	if h.err == nil {
		h.err = cause
	}
	if h.stream.named[h.name] == h {
		delete(h.stream.named, h.name)
	}
	if h.onEnd != nil {
		h.onEnd(cause)
	}
	h.changed.Fire()
}
