package catalog

import (
	"context"
	"database/sql"
	"time"
)

// Ledger is whoever remembers loads: a table for bulk COPY, and each pipe for its own.
type Ledger struct {
	ID     string
	Name   Name
	IsPipe bool
}

// Ledger returns that of a table or pipe.
func (o Object[D]) Ledger() Ledger {
	_, isPipe := any(o.Definition).(PipeDefinition)
	return Ledger{o.ID, o.Name, isPipe}
}

// NameOf returns what the ledger knows a file by: a table by its URL, and a
// pipe by its path alone.
func (l Ledger) NameOf(location, path string) string {
	if l.IsPipe {
		return path
	}
	return location + path
}

func (l Ledger) notFound(err error) error {
	if l.IsPipe {
		return notFound(err, "pipe", l.Name)
	}
	return notFound(err, "table", l.Name)
}

// LedgerPosition say how far a ledger has got, and how far back it reaches.
type LedgerPosition struct {
	Seq       int64     // of its latest commit
	PrunedSeq int64     // of the latest load whose records are gone
	FirstLoad time.Time // zero if no file has been loaded since it was made or cleared
	Horizon   time.Time // records of loads before this may have been pruned
	ByContent bool      // its loaded files are indexed by digest
}

func (t tx) marks(l Ledger) (m LedgerPosition, err error) {
	err = t.row(`SELECT seq, pruned_seq, first_load_at, horizon, by_content FROM ledgers WHERE id = $1`, l.ID).
		Scan(&m.Seq, &m.PrunedSeq, (*instant)(&m.FirstLoad), (*instant)(&m.Horizon), &m.ByContent)
	return m, l.notFound(err)
}

// LedgerPosition returns how far a ledger has got.
func (c *Catalog) LedgerPosition(ctx context.Context, l Ledger) (m LedgerPosition, err error) {
	err = c.read(ctx, func(t tx) error {
		m, err = t.marks(l)
		return err
	})
	return m, err
}

// current reads a table or pipe again.
func current[D Definition](t tx, old Object[D]) (Object[D], LedgerPosition, error) {
	o, err := reread(t, old)
	if err != nil {
		return o, LedgerPosition{}, err
	}
	marks, err := t.marks(o.Ledger())
	return o, marks, err
}

// lock holds the ledger's row until the transaction ends, and takes its next number.
func (t tx) lock(l Ledger) (seq int64, err error) {
	err = t.row(`UPDATE ledgers SET seq = seq + 1 WHERE id = $1 RETURNING seq`, l.ID).Scan(&seq)
	return seq, l.notFound(err)
}

// hold is lock for a change that takes no number. There may be no such ledger.
func (t tx) hold(id string) error { return t.exec(`UPDATE ledgers SET seq = seq WHERE id = $1`, id) }

// writeHolding is write with a ledger held.
func (c *Catalog) writeHolding(ctx context.Context, id string, f func(tx) error) error {
	return c.write(ctx, func(t tx) error {
		if err := t.hold(id); err != nil {
			return err
		}
		return f(t)
	})
}

// clearLedger removes its data files and load records, and voids plans made against it.
func (t tx) clearLedger(l Ledger, seq int64, now time.Time) error {
	err := t.exec(`UPDATE data_files SET removed_seq = $2, removed_at = $3 WHERE ledger_id = $1 AND removed_at IS NULL`, l.ID, seq, micros(now))
	if err != nil {
		return err
	}
	return t.execAll([]string{
		`DELETE FROM file_loads WHERE ledger_id = $1`,
		`DELETE FROM loads WHERE ledger_id = $1`,
		`DELETE FROM purges WHERE ledger_id = $1`,
		`DELETE FROM listed_files WHERE table_id = $1`,
		`UPDATE ledgers SET first_load_at = NULL, pruned_seq = seq, cleared_seq = seq WHERE id = $1`,
		`UPDATE objects SET version = version + 1 WHERE id = $1`,
	}, l.ID)
}

// Prune drops the records and rejected rows of loads that are wholly before a
// time. It moves the horizon only as far as that makes necessary. A load stays
// while one of its files is queued again, and so is still to be judged by it.
func (c *Catalog) Prune(ctx context.Context, l Ledger, before, now time.Time) error {
	if err := c.pruneListed(ctx, l, before); err != nil {
		return err
	}
	const expiredLoads = `loads WHERE ledger_id || '' = $1 AND kept_from < $2 AND seq NOT IN (
		SELECT f.seq FROM pipe_queue q CROSS JOIN file_loads f WHERE q.pipe_id = $1 AND f.ledger_id || '' = $1 AND f.name = q.path)`
	var newest, lastSeq sql.NullInt64
	find := func(t tx) error {
		return t.row(`SELECT MAX(kept_from), MAX(seq) FROM `+expiredLoads, l.ID, micros(before)).Scan(&newest, &lastSeq)
	}
	if err := c.read(ctx, find); err != nil || !newest.Valid {
		return err
	}
	return c.write(ctx, func(t tx) error {
		seq, err := t.lock(l)
		if err == nil {
			err = find(t)
		}
		if err != nil || !newest.Valid {
			return err
		}
		const expired = `(SELECT seq FROM ` + expiredLoads + `)`
		horizon := newest.Int64 + 1
		err = t.exec(`
			UPDATE data_files SET removed_seq = $3, removed_at = $4
			WHERE ledger_id = $1 AND content = $5 AND removed_at IS NULL AND added_seq IN `+expired,
			l.ID, horizon, seq, micros(now), rejectedRows)
		if err == nil {
			err = t.exec(`UPDATE ledgers SET pruned_seq = $2 WHERE id = $1 AND pruned_seq < $2`, l.ID, lastSeq)
		}
		if err != nil {
			return err
		}
		return t.execAll([]string{
			`DELETE FROM file_loads WHERE ledger_id = $1 AND seq IN ` + expired,
			`DELETE FROM ` + expiredLoads,
			`UPDATE ledgers SET horizon = $2 WHERE id = $1 AND (horizon IS NULL OR horizon < $2)`,
		}, l.ID, horizon)
	})
}
