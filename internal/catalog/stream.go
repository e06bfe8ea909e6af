package catalog

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"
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
	Keys                         Upserts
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

// advanceChannels stores the channels' tokens and counts, and the request ids. It
// refuses the commit if a channel has another holder, or a request id is taken.
func (a applier) advanceChannels() error {
	change := a.commit.Stream
	if change == nil {
		return nil
	}
	if err := a.checkStreamPipe(change.Pipe); err != nil {
		return err
	}
	if slices.ContainsFunc(change.Channels, Progress.isElastic) {
		if err := a.addElasticChannel(); err != nil {
			return err
		}
	}
	if err := a.addProgress(change.Channels); err != nil {
		return err
	}
	return a.addRequests(change.Requests)
}

func (p Progress) isElastic() bool { return p.Name == "" }

// addElasticChannel makes the row, with no name, that counts for all of a table's Elastic handles.
func (a applier) addElasticChannel() error {
	return a.exec(`
		INSERT INTO channels (table_id, name, holder, epoch, created_at, active_at, expire_after)
		VALUES ($1, '', '', 0, $2, $2, 0) ON CONFLICT DO NOTHING`, a.commit.Table.ID, micros(a.commit.Time))
}

func (a applier) addProgress(channels []Progress) error {
	now := micros(a.commit.Time)
	name := func(i int) string { return channels[i].Name }
	row := func(i int) []any {
		p := &channels[i]
		var lastReject, rejectToken, rejectedAt any // NULL keeps what is stored
		if p.Rejected > 0 {
			lastReject = asText(p.LastReject)
			rejectToken = []byte(p.LastRejectToken)
			rejectedAt = now
		}
		return []any{
			a.commit.Table.ID, now, p.Holder, []byte(p.Token), p.Name, p.Inserted, p.Rejected, p.Replayed,
			lastReject, rejectToken, rejectedAt, p.Timeline,
			p.Keys.Inserted, p.Keys.Updated, p.Keys.Deleted, p.Keys.Late,
		}
	}
	changed, err := a.countInOrder(`
		UPDATE channels SET token = $4, timeline = $12, active_at = $2,
			inserted = inserted + $6, rejected = rejected + $7, replayed = replayed + $8,
			keys_inserted = keys_inserted + $13, keys_updated = keys_updated + $14,
			keys_deleted = keys_deleted + $15, late_rows = late_rows + $16,
			last_reject = COALESCE($9, last_reject), reject_token = COALESCE($10, reject_token),
			rejected_at = COALESCE($11, rejected_at)
		WHERE table_id = $1 AND name = $5 AND holder = $3 AND NOT (`+isExpired+`)`, len(channels), name, row)
	if err != nil {
		return err
	}
	if changed < int64(len(channels)) {
		return fmt.Errorf("%w: it opened one of the channels", ErrConflict)
	}
	return nil
}

func (a applier) checkStreamPipe(pipe *Pipe) error {
	if pipe == nil {
		return nil
	}
	if _, err := a.lockForCommit(pipe.Ledger()); err != nil {
		return err
	}
	_, err := checkUnchanged(a.tx, *pipe)
	return err
}

const deleteExpiredRequests = `DELETE FROM requests WHERE table_id || '' = $1 AND expires_at <= $2`

func (a applier) addRequests(requests []Request) error {
	if len(requests) == 0 {
		return nil
	}
	tableID := a.commit.Table.ID
	if err := a.exec(deleteExpiredRequests, tableID, micros(a.commit.Time)); err != nil {
		return err
	}
	row := func(i int) []any { return []any{tableID, requestKey(requests[i].ID), micros(requests[i].Expires)} }
	added, err := a.countEach(`INSERT INTO requests (table_id, id, expires_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		len(requests), row)
	if err != nil {
		return err
	}
	if added < int64(len(requests)) {
		return fmt.Errorf("%w: it had one of the request ids", ErrConflict)
	}
	return nil
}

// Holders returns the holder of each of those channels that exists, and has not expired.
func (c *Catalog) Holders(ctx context.Context, table Table, names []string, now time.Time) (map[string]string, error) {
	type holding struct {
		name, holder string
		expires      sql.NullInt64
	}
	scan := func(row scanner) (h holding, err error) {
		err = row.Scan(&h.name, &h.holder, &h.expires)
		return h, err
	}
	stored, err := readValue(ctx, c, func(t tx) ([]holding, error) {
		const query = `SELECT name, holder, active_at + NULLIF(expire_after, 0) FROM channels WHERE table_id = $1 AND name`
		return collectIn(t, scan, query, table.ID, len(names), asStrings(names))
	})
	if err != nil {
		return nil, err
	}
	holders := make(map[string]string, len(stored))
	for _, h := range stored {
		if !h.expires.Valid || h.expires.Int64 > micros(now) {
			holders[h.name] = h.holder
		}
	}
	return holders, nil
}

// CommittedRequests returns those of the ids that have been committed, and have not expired.
func (c *Catalog) CommittedRequests(ctx context.Context, table Table, ids []string, now time.Time) (map[string]bool, error) {
	type storedRequest struct {
		key     string
		expires int64
	}
	scan := func(row scanner) (r storedRequest, err error) {
		err = row.Scan(&r.key, &r.expires)
		return r, err
	}
	stored, err := readValue(ctx, c, func(t tx) ([]storedRequest, error) {
		const query = `SELECT id, expires_at FROM requests WHERE table_id = $1 AND id`
		return collectIn(t, scan, query, table.ID, len(ids), func(i int) any { return requestKey(ids[i]) })
	})
	if err != nil {
		return nil, err
	}
	isLive := make(map[string]bool, len(stored))
	for _, r := range stored {
		isLive[r.key] = r.expires > micros(now)
	}
	committed := map[string]bool{}
	for _, id := range ids {
		if isLive[string(requestKey(id))] {
			committed[id] = true
		}
	}
	return committed, nil
}

// StreamRejectFiles returns the files of rows that the table's channels had
// rejected at or after a time.
func (c *Catalog) StreamRejectFiles(ctx context.Context, l Ledger, since time.Time) ([]datafile.File, error) {
	return readValue(ctx, c, func(t tx) ([]datafile.File, error) {
		if err := t.checkExists(l); err != nil {
			return nil, err
		}
		const query = selectFiles + ` AND added_at >= $3 ORDER BY order_seq, ordinal`
		return collect(t, scanFile, query, l.ID, streamRejects, micros(since))
	})
}

// PruneStream drops a table's idle channels and expired request ids, and the
// rows that its channels had rejected before a time, unless that is zero.
func (c *Catalog) PruneStream(ctx context.Context, table Table, rejectedBefore, now time.Time) error {
	hasStreamed, err := readRow(ctx, c, scanBool, `
		SELECT EXISTS (SELECT 1 FROM channels WHERE table_id = $1)
			OR EXISTS (SELECT 1 FROM data_files WHERE ledger_id = $1 AND content = $2 AND removed_at IS NULL)`,
		table.ID, streamRejects)
	if err != nil || !hasStreamed {
		return err
	}
	return c.write(ctx, func(t tx) error {
		seq, err := t.lockForCommit(table.Ledger())
		if err != nil {
			return err
		}
		if err := t.exec(`DELETE FROM channels WHERE table_id = $1 AND `+isExpired, table.ID, micros(now)); err != nil {
			return err
		}
		if err := t.exec(deleteExpiredRequests, table.ID, micros(now)); err != nil {
			return err
		}
		if err := t.exec(forgetLastRejects+` AND rejected_at < $2`, table.ID, micros(rejectedBefore)); err != nil {
			return err
		}
		return t.exec(`
			UPDATE data_files SET removed_seq = $3, removed_at = $4
			WHERE ledger_id = $1 AND content = $2 AND removed_at IS NULL AND added_at < $5`,
			table.ID, streamRejects, seq, micros(now), micros(rejectedBefore))
	})
}
