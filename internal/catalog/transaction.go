package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/wake"
)

// patience is how long a call waits for a server that is out of reach, as in a restart.
const patience = time.Minute

// tx is a transaction. Cancellation does not interrupt one: that would leave a
// commit unknown, and cost an in-memory catalog its only connection.
type tx struct {
	*sql.Tx
	ctx     context.Context
	dialect dialect
}

// access is what a transaction does.
type access int

const (
	reading access = iota
	writing
	hinting // it writes what only saves work, and may be lost
)

// failure is what can be done about an error.
type failure int

const (
	final       failure = iota
	contended           // another transaction was in the way, so try again
	unreachable         // the connection is gone, so try again for a while
)

// read runs f on one snapshot. Like write, it may run f more than once.
func (c *Catalog) read(ctx context.Context, f func(tx) error) error {
	return c.retry(ctx, func() error { return c.attempt(ctx, reading, f) })
}

// write runs f and commits. Only after ErrUnknown can it have failed and yet been made.
func (c *Catalog) write(ctx context.Context, f func(tx) error) error {
	return c.writeAs(ctx, NewID(), f)
}

// writeAs is write under a commit id. Should that be settled as aborted, the
// next try has another.
func (c *Catalog) writeAs(ctx context.Context, id string, f func(tx) error) error {
	c.mu.Lock()
	settled := c.settled
	c.settled = nil
	c.mu.Unlock()

	err := c.retry(ctx, func() error {
		err := c.attempt(ctx, writing, func(t tx) error {
			if err := c.takeID(t, id, settled); err != nil {
				return err
			}
			return f(t)
		})
		if lost, ok := errors.AsType[commitError](err); ok {
			if err = c.settle(context.WithoutCancel(ctx), id, lost.error); err != nil {
				id = NewID()
			}
		}
		return err
	})
	if err == nil {
		settled = []string{id}
	}
	c.mu.Lock()
	c.settled = append(c.settled, settled...)
	c.mu.Unlock()
	return err
}

// takeID also keeps this release from writing after a newer one has migrated.
func (c *Catalog) takeID(t tx, id string, settled []string) error {
	err := t.row(`INSERT INTO commits (id, aborted) SELECT $1, FALSE FROM lake WHERE format_version = $2 RETURNING id`, id, c.version).Scan(new(string))
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%w: its catalog has been migrated from format version %d", ErrNewerFormat, c.version)
	} else if err != nil {
		return err
	}
	return t.execEach(`DELETE FROM commits WHERE id = $1`, len(settled), func(i int) []any { return []any{settled[i]} })
}

// settle takes the id of a commit that may still be in flight. The unique key
// lets either the commit or its abort have the id, and so decides.
func (c *Catalog) settle(ctx context.Context, id string, lost error) error {
	var aborted bool
	err := c.writeAgain(ctx, writing, func(t tx) error {
		if err := t.exec(`INSERT INTO commits (id, aborted) VALUES ($1, TRUE) ON CONFLICT DO NOTHING`, id); err != nil {
			return err
		}
		return t.row(`SELECT aborted FROM commits WHERE id = $1`, id).Scan(&aborted)
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w; and could not be settled: %w", ErrUnknown, lost, err)
	case aborted:
		return fmt.Errorf("the commit was not made: %w", lost)
	default:
		return nil
	}
}

// writeAgain is write for an f that does no harm if it is made twice.
func (c *Catalog) writeAgain(ctx context.Context, kind access, f func(tx) error) error {
	return c.retry(ctx, func() error { return c.attempt(ctx, kind, f) })
}

func (c *Catalog) retry(ctx context.Context, try func() error) error {
	if c.closed.Load() {
		return ErrClosed
	}
	return retry(ctx, c.dialect, func() error {
		if c.closed.Load() {
			return ErrClosed
		}
		return try()
	})
}

// retry calls try until it succeeds, or fails in a way that waiting cannot fix.
func retry(ctx context.Context, d dialect, try func() error) error {
	var lost time.Time // at the end of the first try, in which this process may have been frozen
	for {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		err := try()
		if err == nil || errors.Is(err, ErrUnknown) {
			return err
		}
		switch d.classify(err) {
		case contended:
			lost = time.Time{}
			time.Sleep(time.Millisecond) // SQLite does not always wait before it says busy
		case unreachable:
			if lost.IsZero() {
				lost = time.Now()
			}
			if time.Since(lost) > patience {
				return fmt.Errorf("the catalog has been out of reach for %v: %w", patience, err)
			}
			wake.Sleep(ctx, nil, min(time.Since(lost), time.Second))
		default:
			return d.explain(err)
		}
	}
}

func (c *Catalog) attempt(ctx context.Context, kind access, f func(tx) error) error {
	return c.dialect.admit(ctx, kind, func() error { return c.transact(ctx, kind, f) })
}

func (c *Catalog) transact(ctx context.Context, kind access, f func(tx) error) error {
	options := &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}
	if kind != reading {
		options = &sql.TxOptions{Isolation: sql.LevelReadCommitted}
	}
	conn, err := c.db.Conn(ctx)
	if err != nil {
		return c.cannotBegin(ctx, err)
	}
	defer conn.Close() //nolint:errcheck // it only goes back to the pool
	t := tx{ctx: context.WithoutCancel(ctx), dialect: c.dialect}
	if t.Tx, err = conn.BeginTx(t.ctx, options); err != nil {
		return c.cannotBegin(ctx, err)
	}
	defer t.Rollback() //nolint:errcheck // nothing is left to undo when it fails
	if err = c.dialect.setUp(t, kind); err == nil {
		err = f(t)
	}
	if err != nil || kind == reading {
		return err
	}
	if err := c.commit(t.Tx); err != nil {
		return commitError{err}
	}
	return nil
}

func (c *Catalog) cannotBegin(ctx context.Context, err error) error {
	switch {
	case c.closed.Load():
		return ErrClosed
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("catalog: %w", err)
	}
}

// commitError is the failure of COMMIT itself.
type commitError struct{ error }

func (e commitError) Unwrap() error { return e.error }
