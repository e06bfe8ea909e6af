package channel

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
)

// waitFor is Channel.WaitFor. The other methods in this file need the stream's lock.
func (h *handle) waitFor(ctx context.Context, token string) error {
	s := h.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	h.waiters++
	defer func() { h.waiters-- }()
	// A pending append is followed by its number, since its commit may have more tokens than are remembered.
	var number int64
	if h.options.Order == nil {
		number = h.numberOfPending(token)
	}
	for {
		isOver, err := h.isWaitOver(token, number)
		if isOver {
			return err
		}
		s.expediteFor(h)
		if err := h.awaitChange(ctx); err != nil {
			return err
		}
	}
}

// isWaitOver returns true, and the outcome, once to wait longer for a token is of no
// use. The number is that of the token's append, or 0 if the token alone is followed.
func (h *handle) isWaitOver(token string, number int64) (bool, error) {
	if number == 0 {
		committed, err := h.hasCommitted(token)
		if committed || err != nil {
			return true, err
		}
	}
	switch {
	case h.err != nil:
		return true, h.report() // the handle's pending rows were discarded
	case number > 0 && number <= h.finished:
		return true, nil
	case h.closed && !h.hasPending():
		return true, ErrClosed // no append can bring the token any more
	case h.stream.closed && !h.hasPending():
		return true, catalog.ErrClosed
	case number == 0 && h.options.Order == nil:
		// Nothing says whether the token is long past or still to come.
		return true, fmt.Errorf("the token %q is neither pending nor recent; with an Order, any token can be waited for", token)
	default:
		return false, nil
	}
}

func (h *handle) hasCommitted(token string) (bool, error) {
	if h.options.Order != nil {
		return h.options.Order.reaches(h.committedToken, token)
	}
	return token == h.committedToken || slices.Contains(h.recentTokens, h.hashToken(token)), nil
}

// numberOfPending returns which of the handle's appends, from 1, is pending with the token, or 0.
func (h *handle) numberOfPending(token string) int64 {
	number := h.finished
	for _, g := range h.stream.pending() {
		for i := range g.entries {
			e := &g.entries[i]
			if e.handle != h {
				continue
			}
			number++
			if e.token == token {
				return number
			}
		}
	}
	return 0
}

// rememberToken keeps at least the latest 256 committed tokens.
func (h *handle) rememberToken(token string) {
	const leastKept = 256
	if len(h.recentTokens) == 2*leastKept {
		h.recentTokens = slices.Delete(h.recentTokens, 0, leastKept)
	}
	h.recentTokens = append(h.recentTokens, h.hashToken(token))
}

func (h *handle) hashToken(token string) uint64 { return maphash.String(h.stream.engine.seed, token) }
