package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// A migration takes the catalog from one format version to the next. A released
// migration never changes.
type migration func(tx) error

// migrations has at each index n the step from version n. Version 0 is no catalog
// at all, and its step goes straight to the newest version.
var migrations = []migration{createSchema, toVersion2}

// migrate brings the catalog to the version of the last step, in one transaction.
func (c *Catalog) migrate(ctx context.Context, steps []migration) error {
	var version int
	err := c.retry(ctx, func() error {
		return c.attempt(ctx, inspecting, func(t tx) (err error) {
			version, err = c.readVersion(t, len(steps))
			return err
		})
	})
	// The table lake looks empty if another process's migration has invalidated the snapshot.
	if errors.Is(err, sql.ErrNoRows) && c.readOnly {
		return errors.New("another process is migrating the catalog; try again")
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if version < len(steps) && c.readOnly {
		return refuseToMigrate(version, len(steps))
	}
	if version < len(steps) {
		if err := c.writeIdempotent(ctx, migrating, func(t tx) error { return c.applySteps(t, steps) }); err != nil {
			return err
		}
	}
	c.version = len(steps)
	return nil
}

// readVersion returns 0 if there is no catalog yet. It also learns the lake's id.
func (c *Catalog) readVersion(t tx, newest int) (version int, err error) {
	exists, err := t.dialect.hasTable(t, "lake")
	if err != nil || !exists {
		return 0, err
	}
	if err := t.row(`SELECT id, format_version FROM lake`).Scan(&c.lakeID, &version); err != nil {
		return 0, err
	}
	if version > newest {
		return 0, fmt.Errorf("%w: its catalog has format version %d, and this release reads up to version %d",
			ErrNewerFormat, version, newest)
	}
	return version, nil
}

func (c *Catalog) applySteps(t tx, steps []migration) error {
	if err := t.dialect.lockFormat(t); err != nil {
		return err
	}
	// Another process may have got here first.
	version, err := c.readVersion(t, len(steps))
	if err != nil || version == len(steps) {
		return err
	}
	pending := steps[version:]
	if version == 0 {
		pending = steps[:1]
	}
	for i, step := range pending {
		if err := step(t); err != nil {
			return fmt.Errorf("migrate the catalog from format version %d: %w", version+i, err)
		}
	}
	if err := t.dialect.invalidateSnapshots(t); err != nil {
		return err
	}
	return t.row(`UPDATE lake SET format_version = $1 RETURNING id`, len(steps)).Scan(&c.lakeID)
}

// supersede returns the error of a transaction that finds the catalog migrated.
func (c *Catalog) supersede() error {
	err := fmt.Errorf("%w: its catalog has been migrated from format version %d", ErrNewerFormat, c.version)
	c.markSuperseded(err)
	return err
}

// Superseded returns a context that ends, with ErrNewerFormat as its cause, once
// any call has found that a newer release migrated the catalog.
func (c *Catalog) Superseded() context.Context { return c.superseded }
