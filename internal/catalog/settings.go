package catalog

import (
	"cmp"
	"context"
	"time"
)

// Settings decide what a lake forgets. Every process that shares the lake must
// forget the same things, so the lake holds them.
type Settings struct {
	// LoadRetention is how long tables remember their loads. Below zero, it has no end.
	LoadRetention time.Duration
	// GracePeriod is how long a data file outlives its removal from a table.
	GracePeriod time.Duration
}

// Settings returns the lake's settings as they are now.
func (c *Catalog) Settings(ctx context.Context) (s Settings, err error) {
	err = c.read(ctx, func(t tx) error {
		return t.row(`SELECT load_retention, grace_period FROM lake`).Scan(&s.LoadRetention, &s.GracePeriod)
	})
	return s, err
}

// UpdateSettings stores the settings that are not zero, and keeps the others.
func (c *Catalog) UpdateSettings(ctx context.Context, stated Settings) error {
	stored, err := c.Settings(ctx)
	if err != nil {
		return err
	}
	wanted := Settings{
		LoadRetention: cmp.Or(stated.LoadRetention, stored.LoadRetention),
		GracePeriod:   cmp.Or(stated.GracePeriod, stored.GracePeriod),
	}
	if wanted == stored {
		return nil
	}
	// Another process may have changed the other setting since it was read.
	return c.writeStatement(ctx, `
		UPDATE lake SET
			load_retention = COALESCE(NULLIF(CAST($1 AS BIGINT), 0), load_retention),
			grace_period = COALESCE(NULLIF(CAST($2 AS BIGINT), 0), grace_period)`,
		int64(stated.LoadRetention), int64(stated.GracePeriod))
}
