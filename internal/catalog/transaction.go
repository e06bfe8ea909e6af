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

// maxOutage is how long a call waits for a server that is out of reach, as in a restart.
const maxOutage = time.Minute

// tx is a transaction. Cancellation does not interrupt one: that would leave a
// commit unknown, and cost an in-memory catalog its only connection.
type tx struct {
	sqlTx   *sql.Tx
	ctx     context.Context
	dialect dialect
}

// txKind is what a transaction does.
type txKind int

const (
	reading txKind = iota
	writing
	writingHints // it writes what only saves work, and may be lost
	inspecting   // it reads a catalog of any format version, or none
	migrating    // it writes a catalog of any format version
)

func (k txKind) onlyReads() bool { return k == reading || k == inspecting }

// needsVersion reports whether the transaction must fail once a newer release has
// migrated the catalog. Reads must fail too, since a sweep deletes files by what it reads.
func (k txKind) needsVersion() bool { return k != inspecting && k != migrating }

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

// write runs f and commits. If it fails, nothing was written, unless the error is ErrUnknown.
func (c *Catalog) write(ctx context.Context, f func(tx) error) error {
	return c.writeAs(ctx, NewID(), f)
}

// writeAs is write under a commit id, by which a lost reply to COMMIT is resolved.
func (c *Catalog) writeAs(ctx context.Context, id string, f func(tx) error) error {
	finished := c.takeFinishedIDs()
	err := c.retry(ctx, func() error {
		err := c.attempt(ctx, writing, func(t tx) error {
			if err := t.recordCommitID(id, finished); err != nil {
				return err
			}
			return f(t)
		})
		lost, isLost := errors.AsType[commitError](err)
		if !isLost {
			return err
		}
		if err := c.resolveCommit(context.WithoutCancel(ctx), id, lost.error); err != nil {
			id = NewID() // the old id may now be on record as aborted, so a retry needs another
			return err
		}
		return nil
	})
	if err != nil {
		c.addFinishedIDs(finished...) // their rows may still be there
		return err
	}
	c.addFinishedIDs(id)
	return nil
}

func (c *Catalog) takeFinishedIDs() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	ids := c.finishedIDs
	c.finishedIDs = nil
	return ids
}

func (c *Catalog) addFinishedIDs(ids ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finishedIDs = append(c.finishedIDs, ids...)
}

// recordCommitID stores the id of this commit, and deletes the ids of finished commits.
func (t tx) recordCommitID(id string, finished []string) error {
	if err := t.exec(`INSERT INTO commits (id, aborted) VALUES ($1, FALSE)`, id); err != nil {
		return err
	}
	return t.execEach(`DELETE FROM commits WHERE id = $1`, len(finished), func(i int) []any { return []any{finished[i]} })
}

// resolveCommit decides the outcome of a commit whose reply was lost, and returns nil
// if the commit was made. The commit may still be in flight, so to look for its id is
// not enough: resolveCommit inserts the id as aborted, and the unique key lets only one
// of the two inserts succeed. This must work after a migration too, so no migration
// changes the table commits.
func (c *Catalog) resolveCommit(ctx context.Context, id string, lost error) error {
	var aborted bool
	err := c.writeIdempotent(ctx, migrating, func(t tx) error {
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

// writeIdempotent is write for an f that does no harm if it is made twice.
func (c *Catalog) writeIdempotent(ctx context.Context, kind txKind, f func(tx) error) error {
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
	// An outage counts from the end of its first try, during which this process may have been frozen.
	var outageBegan time.Time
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
			outageBegan = time.Time{}
			time.Sleep(time.Millisecond) // SQLite does not always wait before it says busy
		case unreachable:
			if outageBegan.IsZero() {
				outageBegan = time.Now()
			}
			outage := time.Since(outageBegan)
			if outage > maxOutage {
				return fmt.Errorf("the catalog has been out of reach for %v: %w", maxOutage, err)
			}
			wake.Sleep(ctx, nil, min(outage, time.Second))
		default:
			return d.explain(err)
		}
	}
}

// attempt runs f once, in a transaction on a connection of the pool.
func (c *Catalog) attempt(ctx context.Context, kind txKind, f func(tx) error) error {
	return c.withConnection(ctx, kind, func(conn *sql.Conn) error { return c.transact(ctx, conn, kind, f) })
}

func (c *Catalog) withConnection(ctx context.Context, kind txKind, use func(*sql.Conn) error) error {
	if !kind.onlyReads() && c.refusesWrites(ctx) {
		return ErrReadOnly
	}
	return c.dialect.withAccess(ctx, kind, func() error {
		conn, err := c.db.Conn(ctx)
		if err != nil {
			return c.cannotBegin(ctx, err)
		}
		defer conn.Close() //nolint:errcheck // it only goes back to the pool
		err = use(conn)
		if err != nil && c.dialect.classify(err) == unreachable {
			discard(conn)
		}
		return err
	})
}

// discard keeps a connection from going back to the pool. A connection to a standby
// looks healthy there, and would be used for every retry.
func discard(conn *sql.Conn) {
	// Raw returns that same error, or says that the connection is closed.
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
}

func (c *Catalog) transact(ctx context.Context, conn *sql.Conn, kind txKind, f func(tx) error) error {
	options := &sql.TxOptions{Isolation: sql.LevelReadCommitted}
	if kind.onlyReads() {
		options = &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}
	}
	uninterrupted := context.WithoutCancel(ctx)
	sqlTx, err := conn.BeginTx(uninterrupted, options)
	if err != nil {
		return c.cannotBegin(ctx, err)
	}
	defer sqlTx.Rollback() //nolint:errcheck // nothing is left to undo when it fails

	t := tx{sqlTx: sqlTx, ctx: uninterrupted, dialect: c.dialect}
	version, err := c.dialect.setUp(t, kind)
	if err != nil {
		return err
	}
	if kind.needsVersion() && version != c.version {
		return c.supersede()
	}
	if err := f(t); err != nil {
		return err
	}
	if kind.onlyReads() {
		return nil
	}
	if err := c.commit(sqlTx); err != nil {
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
