package catalog

import (
	"context"
	"fmt"
)

// A migration takes the catalog from one format version to the next. The
// version is the number of migrations applied, so a released one never changes.
type migration func(tx) error

var migrations = []migration{createSchema, toVersion2}

func (c *Catalog) migrate(ctx context.Context, steps []migration) error {
	var version int
	c.version = len(steps)
	check := func(t tx) error {
		version = 0
		if exists, err := t.dialect.hasTable(t, "lake"); !exists {
			return err
		}
		if err := t.row(`SELECT id, format_version FROM lake`).Scan(&c.lakeID, &version); err != nil {
			return err
		}
		if version > len(steps) {
			return fmt.Errorf("%w: its catalog has format version %d, and this release reads up to version %d",
				ErrNewerFormat, version, len(steps))
		}
		return nil
	}
	if err := c.read(ctx, check); err != nil || version == len(steps) {
		return err
	}
	return c.writeAgain(ctx, writing, func(t tx) error {
		if err := t.dialect.lockFormat(t); err != nil {
			return err
		}
		// Another process may have got here first.
		if err := check(t); err != nil {
			return err
		}
		for i := version; i < len(steps); i++ {
			if err := steps[i](t); err != nil {
				return fmt.Errorf("migrate the catalog to format version %d: %w", i+1, err)
			}
		}
		return t.row(`UPDATE lake SET format_version = $1 RETURNING id`, len(steps)).Scan(&c.lakeID)
	})
}
