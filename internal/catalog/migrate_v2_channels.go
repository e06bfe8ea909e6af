package catalog

import (
	"time"

	"github.com/penstock/penstock/internal/types"
)

// addChannelOwnersAndTimelines adds the columns of Channel.Owner and Channel.Timeline.
//
// Version 1 did not record who opened a channel, but its REST handler left a
// mark: an expiry of exactly 30 days on a channel with no origin. A program that
// chose the same expiry gets its channel back when it next opens it.
func addChannelOwnersAndTimelines(t tx) error {
	const restExpiry = 30 * 24 * time.Hour
	err := t.execAll([]string{
		`ALTER TABLE channels ADD COLUMN owner TEXT NOT NULL DEFAULT 'program'`,
		`ALTER TABLE channels ADD COLUMN timeline TEXT NOT NULL DEFAULT ''`,
	})
	if err != nil {
		return err
	}
	return t.exec(`UPDATE channels SET owner = 'rest' WHERE expire_after = $1 AND origin = ''`, restExpiry.Microseconds())
}

// addChannelNameKeys folds the names in Go, since each database folds case in its own way.
func addChannelNameKeys(t tx) error {
	if err := t.exec(`ALTER TABLE channels ADD COLUMN name_key TEXT NOT NULL DEFAULT ''`); err != nil {
		return err
	}
	type channelID struct{ table, name string }
	scan := func(row scanner) (id channelID, err error) {
		err = row.Scan(&id.table, &id.name)
		return id, err
	}
	all, err := collect(t, scan, `SELECT table_id, name FROM channels`)
	if err != nil {
		return err
	}
	for _, id := range all {
		err := t.exec(`UPDATE channels SET name_key = $3 WHERE table_id = $1 AND name = $2`, id.table, id.name, types.Fold(id.name))
		if err != nil {
			return err
		}
	}
	return t.exec(`CREATE INDEX channels_by_key ON channels ((table_id || ''), name_key)`)
}

func addChannelUpserts(t tx) error {
	return t.execAll([]string{
		`ALTER TABLE channels ADD COLUMN keys_inserted BIGINT NOT NULL DEFAULT 0`,
		`ALTER TABLE channels ADD COLUMN keys_updated BIGINT NOT NULL DEFAULT 0`,
		`ALTER TABLE channels ADD COLUMN keys_deleted BIGINT NOT NULL DEFAULT 0`,
		`ALTER TABLE channels ADD COLUMN late_rows BIGINT NOT NULL DEFAULT 0`,
	})
}
