package catalog

import "time"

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
