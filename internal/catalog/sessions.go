package catalog

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// A temporary object belongs to a session of statements. Only that session sees the
// object, which there hides any permanent object of the same name. The session's id
// travels in the context, so that a name means the same in every layer that a
// statement calls. A session is on record from its first temporary object on, so
// that a sweep can drop the objects of a process that died.

type sessionKey struct{}

// InSession returns a context in which names find a session's temporary objects.
// With an empty id they find only permanent objects.
func InSession(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, sessionKey{}, id)
}

func sessionOf(ctx context.Context) string {
	id, _ := ctx.Value(sessionKey{}).(string)
	return id
}

// AddSession must come before the session's first temporary object.
func (c *Catalog) AddSession(ctx context.Context, id string, now time.Time) error {
	return c.writeStatement(ctx, `INSERT INTO sessions (id, seen_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, micros(now))
}

// TouchSession shows that a session is in use, and reports whether it is still on record.
func (c *Catalog) TouchSession(ctx context.Context, id string, now time.Time) (alive bool, err error) {
	err = c.touchSession(ctx, id, now)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, nil
}

// touchSession writes at most once a minute, since a write costs a sync.
func (c *Catalog) touchSession(ctx context.Context, id string, now time.Time) error {
	seen, err := readRow(ctx, c, scanTime, `SELECT seen_at FROM sessions WHERE id = $1`, id)
	if err != nil {
		return err
	}
	if now.Sub(seen) <= time.Minute {
		return nil
	}
	return c.write(ctx, func(t tx) error {
		return t.row(`UPDATE sessions SET seen_at = $2 WHERE id = $1 RETURNING id`, id, micros(now)).Scan(new(string))
	})
}

// EndSession drops a session's temporary objects.
func (c *Catalog) EndSession(ctx context.Context, id string, now time.Time) error {
	return c.endSessions(ctx, `id = $1`, id, now)
}

// EndIdleSessions is EndSession for every session that was last used before a time.
// A session with no objects stays on record, since it has lost nothing and may go on.
func (c *Catalog) EndIdleSessions(ctx context.Context, before, now time.Time) error {
	const hasObjects = `EXISTS (SELECT 1 FROM objects o WHERE o.session_id = sessions.id AND o.session_id <> '')`
	return c.endSessions(ctx, `seen_at < $1 AND `+hasObjects, micros(before), now)
}

func (c *Catalog) endSessions(ctx context.Context, condition string, parameter any, now time.Time) error {
	return c.writeNames(ctx, func(t tx) error {
		ended, err := collect(t, scanText, `DELETE FROM sessions WHERE `+condition+` RETURNING id`, parameter)
		if err != nil {
			return err
		}
		for _, id := range ended {
			if _, err := t.dropAll(`session_id = $1 AND session_id <> ''`, id, now); err != nil {
				return err
			}
		}
		return nil
	})
}
