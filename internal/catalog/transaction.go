package catalog

import (
	"context"
	"database/sql"
	"database/sql/driver"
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
	hinting    // it writes what only saves work, and may be lost
	inspecting // it reads a catalog of any format version, or none
	migrating  // it writes one
)

func (a access) onlyReads() bool { return a == reading || a == inspecting }

// needsVersion reports whether the transaction must fail once a newer release has
// migrated the catalog. Reads do too, since files are deleted on the strength of some.
func (a access) needsVersion() bool { return a != inspecting && a != migrating }

// failure is what can be done about an error.
type failure int

const (
	final       failure = iota
	contended           // another transaction was in the way, so try again
	unreachable         // the connection is gone, so try again for a while
)

// read runs f on one snapshot. Like write, it may run f more than once.
func (c *Catalog) read(ctx context.Context, f func(tx) error) error {
	return markFailure(c.retry(ctx, func() error { return c.attempt(ctx, reading, f) }))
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
			if err := t.takeID(id, settled); err != nil {
				return err
			}
			return f(t)
		})
		if lost, ok := errors.AsType[commitError](err); ok {
			err = c.settle(context.WithoutCancel(ctx), id, lost.error)
			if err != nil {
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

// takeID records the id of this commit, and forgets those that are settled.
func (t tx) takeID(id string, settled []string) error {
	if err := t.exec(`INSERT INTO commits (id, aborted) VALUES ($1, FALSE)`, id); err != nil {
		return err
	}
	return t.execEach(`DELETE FROM commits WHERE id = $1`, len(settled), func(i int) []any { return []any{settled[i]} })
}

// settle takes the id of a commit that may still be in flight. The unique key
// lets either the commit or its abort have the id, and so decides. It must do
// so after a migration too, so no migration changes the table of commits.
func (c *Catalog) settle(ctx context.Context, id string, lost error) error {
	var aborted bool
	err := c.writeAgain(ctx, migrating, func(t tx) error {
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
		return ErrClosed // even if the context has ended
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

// attempt runs f once, in a transaction on a connection of the pool.
func (c *Catalog) attempt(ctx context.Context, kind access, f func(tx) error) error {
	return c.dialect.admit(ctx, kind, func() error {
		conn, err := c.db.Conn(ctx)
		if err != nil {
			return c.cannotBegin(ctx, err)
		}
		defer conn.Close() //nolint:errcheck // it only goes back to the pool
		err = c.transact(ctx, conn, kind, f)
		if err != nil && c.dialect.classify(err) == unreachable {
			discard(conn)
		}
		return err
	})
}

// discard keeps a connection from going back to the pool. One that leads to a standby
// looks healthy there, and would be used for every retry.
func discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // it returns that error, or says that the connection is closed
}

func (c *Catalog) transact(ctx context.Context, conn *sql.Conn, kind access, f func(tx) error) (err error) {
	options := &sql.TxOptions{Isolation: sql.LevelReadCommitted}
	if kind.onlyReads() {
		options = &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}
	}
	t := tx{ctx: context.WithoutCancel(ctx), dialect: c.dialect}
	if t.Tx, err = conn.BeginTx(t.ctx, options); err != nil {
		return c.cannotBegin(ctx, err)
	}
	defer t.Rollback() //nolint:errcheck // nothing is left to undo when it fails
	version, err := c.dialect.setUp(t, kind)
	if err != nil {
		return err
	}
	if kind.needsVersion() && version != c.version {
		return c.supersede()
	}
	if err := f(t); err != nil || kind.onlyReads() {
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
