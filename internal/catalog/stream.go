package catalog

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/datafile"
)

// StreamChange is the channels' part of a commit.
type StreamChange struct {
	Channels []Progress
	Requests []Request
	Bytes    int64
	Pipe     *Pipe // that the rows went through, which must not have changed; nil for the table's default one
}

// Progress is what one handle adds to its channel. An Elastic one has no Name or Holder.
type Progress struct {
	Name, Holder                 string
	Token, Timeline              string
	Inserted, Rejected, Replayed int64
	LastReject, LastRejectToken  string // if Rejected is above zero
}

// Request is the id of an Elastic append, which no other may have until it expires.
type Request struct {
	ID      string
	Expires time.Time
}

// requestKey makes an id short enough for PostgreSQL's indexes. The key of a long
// one is longer than any id that is its own key.
func requestKey(id string) []byte {
	const longest = 1024
	if len(id) <= longest {
		return []byte(id)
	}
	sum := sha256.Sum256([]byte(id))
	return append([]byte(id[:longest]), sum[:]...)
}

func (a applying) changeStream() error {
	if a.Stream == nil {
		return nil
	}
	if err := a.judgeStreamPipe(); err != nil {
		return err
	}
	now := micros(a.Time)
	for _, p := range a.Stream.Channels {
		if p.Name == "" {
			err := a.exec(`
				INSERT INTO channels (table_id, name, holder, epoch, created_at, active_at, expire_after)
				VALUES ($1, '', '', 0, $2, $2, 0) ON CONFLICT DO NOTHING`, a.Table.ID, now)
			if err != nil {
				return err
			}
			break
		}
	}
	nameOf := func(i int) string { return a.Stream.Channels[i].Name }
	changed, err := a.countInTurn(`
		UPDATE channels SET token = $4, timeline = $12, active_at = $2,
			inserted = inserted + $6, rejected = rejected + $7, replayed = replayed + $8,
			last_reject = COALESCE($9, last_reject), reject_token = COALESCE($10, reject_token), rejected_at = COALESCE($11, rejected_at)
		WHERE table_id = $1 AND name = $5 AND holder = $3 AND NOT (`+isIdle+`)`, len(a.Stream.Channels), nameOf, func(i int) []any {
		p := &a.Stream.Channels[i]
		args := []any{a.Table.ID, now, p.Holder, []byte(p.Token), p.Name, p.Inserted, p.Rejected, p.Replayed, nil, nil, nil, p.Timeline}
		if p.Rejected > 0 {
			args[8], args[9], args[10] = asText(p.LastReject), []byte(p.LastRejectToken), now
		}
		return args
	})
	if err == nil && changed < int64(len(a.Stream.Channels)) {
		return fmt.Errorf("%w: it opened one of the channels", ErrConflict)
	}
	if err != nil || len(a.Stream.Requests) == 0 {
		return err
	}
	return a.addRequests(a.Stream.Requests)
}

func (a applying) judgeStreamPipe() error {
	pipe := a.Stream.Pipe
	if pipe == nil {
		return nil
	}
	_, err := a.lock(pipe.Ledger())
	if err == nil {
		_, err = unchanged(a.tx, *pipe)
	}
	return err
}

func (a applying) addRequests(requests []Request) error {
	if err := a.exec(`DELETE FROM requests WHERE table_id || '' = $1 AND expires_at <= $2`, a.Table.ID, micros(a.Time)); err != nil {
		return err
	}
	added, err := a.countEach(`INSERT INTO requests (table_id, id, expires_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		len(requests), func(i int) []any { return []any{a.Table.ID, requestKey(requests[i].ID), micros(requests[i].Expires)} })
	if err == nil && added < int64(len(requests)) {
		return fmt.Errorf("%w: it had one of the request ids", ErrConflict)
	}
	return err
}

// Holders returns the holder of each of those channels that exists, and has not expired.
func (c *Catalog) Holders(ctx context.Context, table Table, names []string, now time.Time) (holders map[string]string, err error) {
	err = c.read(ctx, func(t tx) error {
		holders = make(map[string]string, len(names))
		_, err := collectIn(t, func(row scanner) (name string, err error) {
			var holder string
			var expires sql.NullInt64
			if err = row.Scan(&name, &holder, &expires); !expires.Valid || expires.Int64 > micros(now) {
				holders[name] = holder
			}
			return name, err
		}, `SELECT name, holder, active_at + NULLIF(expire_after, 0) FROM channels WHERE table_id = $1 AND name`, table.ID, len(names), func(i int) any { return names[i] })
		return err
	})
	return holders, err
}

// CommittedRequests returns those of the ids that have been committed, and have not expired.
func (c *Catalog) CommittedRequests(ctx context.Context, table Table, ids []string, now time.Time) (taken map[string]bool, err error) {
	byKey := map[string]bool{}
	err = c.read(ctx, func(t tx) error {
		_, err := collectIn(t, func(row scanner) (key string, err error) {
			var expires int64
			err = row.Scan(&key, &expires)
			byKey[key] = expires > micros(now)
			return key, err
		}, `SELECT id, expires_at FROM requests WHERE table_id = $1 AND id`, table.ID, len(ids), func(i int) any { return requestKey(ids[i]) })
		return err
	})
	taken = map[string]bool{}
	for _, id := range ids {
		if byKey[string(requestKey(id))] {
			taken[id] = true
		}
	}
	return taken, err
}

// StreamRejectFiles returns the files of rows that the table's channels had
// rejected at or after a time.
func (c *Catalog) StreamRejectFiles(ctx context.Context, l Ledger, since time.Time) (files []datafile.File, err error) {
	err = c.read(ctx, func(t tx) error {
		if _, err = t.marks(l); err == nil {
			files, err = collect(t, scanFile, selectFiles+` AND added_at >= $3 ORDER BY order_seq, ordinal`, l.ID, streamRejects, micros(since))
		}
		return err
	})
	return files, err
}

// PruneStream drops a table's idle channels and expired request ids, and the
// rows that its channels had rejected before a time, unless that is zero.
func (c *Catalog) PruneStream(ctx context.Context, table Table, rejectedBefore, now time.Time) error {
	var used bool
	err := c.read(ctx, func(t tx) error {
		return t.row(`SELECT EXISTS (SELECT 1 FROM channels WHERE table_id = $1)
			OR EXISTS (SELECT 1 FROM data_files WHERE ledger_id = $1 AND content = $2 AND removed_at IS NULL)`, table.ID, streamRejects).Scan(&used)
	})
	if err != nil || !used {
		return err
	}
	return c.write(ctx, func(t tx) error {
		seq, err := t.lock(table.Ledger())
		if err == nil {
			err = t.execAll([]string{
				`DELETE FROM channels WHERE table_id = $1 AND ` + isIdle,
				`DELETE FROM requests WHERE table_id || '' = $1 AND expires_at <= $2`,
			}, table.ID, micros(now))
		}
		if err != nil {
			return err
		}
		return t.exec(`UPDATE data_files SET removed_seq = $3, removed_at = $4 WHERE ledger_id = $1 AND content = $2 AND removed_at IS NULL AND added_at < $5`,
			table.ID, streamRejects, seq, micros(now), micros(rejectedBefore))
	})
}
