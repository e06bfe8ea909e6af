package catalog

import (
	"context"
	"time"
)

// Notice is an error notification that has not been delivered.
type Notice struct{ ID, Body string }

func (t tx) addNotices(pipeID string, notices []Notice, now time.Time) error {
	return t.execEach(`INSERT INTO notices (id, pipe_id, message, raised_at) VALUES ($1, $2, $3, $4)`,
		len(notices), func(i int) []any { return []any{notices[i].ID, pipeID, notices[i].Body, micros(now)} })
}

// Notices returns a page of a pipe's notices after an id, oldest first.
func (c *Catalog) Notices(ctx context.Context, pipeID, after string) ([]Notice, error) {
	scan := func(row scanner) (n Notice, err error) {
		err = row.Scan(&n.ID, &n.Body)
		return n, err
	}
	return readRows(ctx, c, scan,
		`SELECT id, message FROM notices WHERE id > $1 AND pipe_id = $2 ORDER BY id LIMIT 16`, after, pipeID)
}

// PipesWithNotices returns their ids, also of pipes that have been dropped.
func (c *Catalog) PipesWithNotices(ctx context.Context) ([]string, error) {
	scan := func(row scanner) (id string, err error) {
		err = row.Scan(&id)
		return id, err
	}
	return readRows(ctx, c, scan, `SELECT DISTINCT pipe_id FROM notices`)
}

// IsUndelivered reports whether a notice is still stored.
func (c *Catalog) IsUndelivered(ctx context.Context, n Notice) (bool, error) {
	return c.exists(ctx, `SELECT 1 FROM notices WHERE id = $1`, n.ID)
}

// DeleteNotice drops a notice that has been delivered.
func (c *Catalog) DeleteNotice(ctx context.Context, n Notice) error {
	return c.writeStatement(ctx, `DELETE FROM notices WHERE id = $1`, n.ID)
}

// PruneNotices drops the notices that were raised before a time.
func (c *Catalog) PruneNotices(ctx context.Context, before time.Time) error {
	return c.deleteIfAny(ctx, `notices WHERE raised_at < $1`, micros(before))
}

// KeepNotice dates a notice anew, so that it is not pruned while some process still wants it.
func (c *Catalog) KeepNotice(ctx context.Context, n Notice, now time.Time) error {
	return c.writeStatement(ctx, `UPDATE notices SET raised_at = $2 WHERE id = $1 AND raised_at < $3`,
		n.ID, micros(now), micros(now.Add(-time.Hour)))
}
