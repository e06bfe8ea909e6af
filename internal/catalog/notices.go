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

// Notices returns a page of those after an id, oldest first: of one pipe, or
// of all if pipeID is empty.
func (c *Catalog) Notices(ctx context.Context, pipeID, after string) (page []Notice, err error) {
	scan := func(row scanner) (n Notice, err error) {
		err = row.Scan(&n.ID, &n.Body)
		return n, err
	}
	err = c.read(ctx, func(t tx) error {
		page, err = collect(t, scan, `SELECT id, message FROM notices WHERE id > $1 AND ($2 = '' OR pipe_id = $2) ORDER BY id LIMIT 16`, after, pipeID)
		return err
	})
	return page, err
}

// IsUndelivered reports whether a notice is still stored.
func (c *Catalog) IsUndelivered(ctx context.Context, n Notice) (stored bool, err error) {
	err = c.read(ctx, func(t tx) error {
		return t.row(`SELECT EXISTS (SELECT 1 FROM notices WHERE id = $1)`, n.ID).Scan(&stored)
	})
	return stored, err
}

// DeleteNotice drops a notice.
func (c *Catalog) DeleteNotice(ctx context.Context, n Notice) error {
	return c.write(ctx, func(t tx) error { return t.exec(`DELETE FROM notices WHERE id = $1`, n.ID) })
}

// PruneNotices drops those raised before a time.
func (c *Catalog) PruneNotices(ctx context.Context, before time.Time) error {
	var found bool
	err := c.read(ctx, func(t tx) error {
		return t.row(`SELECT EXISTS (SELECT 1 FROM notices WHERE raised_at < $1)`, micros(before)).Scan(&found)
	})
	if err != nil || !found {
		return err
	}
	return c.write(ctx, func(t tx) error { return t.exec(`DELETE FROM notices WHERE raised_at < $1`, micros(before)) })
}

// KeepNotice dates a notice anew, so that it is not pruned while some process still wants it.
func (c *Catalog) KeepNotice(ctx context.Context, n Notice, now time.Time) error {
	return c.write(ctx, func(t tx) error {
		return t.exec(`UPDATE notices SET raised_at = $2 WHERE id = $1 AND raised_at < $3`, n.ID, micros(now), micros(now.Add(-time.Hour)))
	})
}
