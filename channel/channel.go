// Package channel streams rows into tables, with no files to stage.
//
// A [Channel] has a name and one writer. Its rows keep their order, and commit
// together with an offset token, so a writer that resumes after the token
// delivers each row exactly once. An [Elastic] channel takes rows from any
// number of writers, at least once. A [Source] is a connector that a Channel is
// fed from; package kafka has one.
//
// An append only copies its rows. All of a table's channels are committed
// together: when enough is buffered, when the oldest row has waited its MaxLag,
// or at once when someone waits.
package channel

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
)

// Test for these errors with errors.Is.
var (
	// ErrFenced means that the channel was opened again, reset, dropped or has
	// expired. The handle's uncommitted rows were discarded.
	ErrFenced = catalog.ErrFenced
	// ErrClosed means that the handle was closed. If the DB was, the error is
	// penstock.ErrClosed instead.
	ErrClosed = errors.New("the channel is closed")
	// ErrOriginChanged means that the channel's token came from another [Options.Origin].
	ErrOriginChanged = catalog.ErrOriginChanged
)

// Channel is the one handle that may write to a named channel. It is safe for
// concurrent use, but only appends that follow one another have an order.
//
// Once a commit fails, or the handle is fenced, its uncommitted rows are
// discarded and every call fails with the cause. Open the channel again, and
// resume after its OffsetToken.
type Channel struct {
	accessor
	*sender
}

// Name returns the channel's name.
func (c *Channel) Name() string { return c.name }

// OffsetToken returns the token of the latest committed append, or "" if there
// has been none.
func (c *Channel) OffsetToken() string {
	c.stream.mu.Lock()
	defer c.stream.mu.Unlock()
	return c.committed
}

// Append buffers rows, with the token of the last of them in their source. An
// empty token keeps the one before, and no rows move the token alone. The
// caller may reuse the rows' memory when it returns. If it returns an error,
// none of them were taken.
//
// It blocks while channels have used up their part of the DB's memory budget.
func (c *Channel) Append(ctx context.Context, token string, rows Rows) error {
	return c.wrap(c.append(ctx, rows, entry{sender: c.sender, token: token}))
}

// Flush commits every append so far, and returns what has been committed since
// the last Flush.
func (c *Channel) Flush(ctx context.Context) (Commit, error) { return c.flush(ctx) }

// WaitFor has the append with that token committed at once, and waits for it.
// With an Order it may be any token, even one still to come. Without, it must
// be that of an append which is pending, or among this handle's latest 256.
// It says nothing of rejected rows: Flush, OnCommit and Status do.
func (c *Channel) WaitFor(ctx context.Context, token string) error {
	s := c.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	c.waiters++
	defer func() { c.waiters-- }()
	// A pending append is followed by its number, since its commit may have more tokens than are remembered.
	var number int64
	if c.options.Order == nil {
		number = s.numberOf(c.sender, token)
	}
	for {
		done, err := c.hasCommitted(token)
		switch {
		case done && number == 0 || err != nil:
			return c.wrap(err)
		case c.err != nil:
			return c.wrap(c.report())
		case 0 < number && number <= c.done:
			return nil
		case c.taken == c.done && c.closed:
			return c.wrap(ErrClosed)
		case c.taken == c.done && s.closed:
			return c.wrap(catalog.ErrClosed)
		case c.options.Order == nil && number == 0:
			return c.wrap(fmt.Errorf("the token %q is neither pending nor recent; with an Order, any token can be waited for", token))
		}
		s.hurry(c.sender)
		if err := c.await(ctx); err != nil {
			return c.wrap(err)
		}
	}
}

func (c *Channel) hasCommitted(token string) (bool, error) {
	if c.options.Order == nil {
		return token == c.committed || slices.Contains(c.recent, maphash.String(c.stream.engine.seed, token)), nil
	}
	return c.options.Order.reaches(c.committed, token)
}

// Status returns the channel's status, with what this handle has pending.
func (c *Channel) Status(ctx context.Context) (Status, error) { return c.status(ctx) }

// Close flushes, and ends the handle. The channel and its token stay. If the
// context ends first, the rows are still committed later.
func (c *Channel) Close(ctx context.Context) error { return c.close(ctx) }
