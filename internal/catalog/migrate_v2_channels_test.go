package catalog

import (
	"testing"
	"time"
)

func TestChannelsOfVersion1GetTheirOwners(t *testing.T) {
	const month = 30 * 24 * time.Hour
	stored := map[string]struct {
		expiry time.Duration
		origin string
		want   Owner
	}{
		"rest":           {month, "", OwnerREST},
		"plain":          {0, "", OwnerProgram},
		"expiring":       {month + time.Second, "", OwnerProgram},
		"with an origin": {month, "topic/0", OwnerProgram},
	}
	c, table := openTable(t)
	now := time.Now()
	check(t, c.write(t.Context(), func(t tx) error {
		if err := t.execAll([]string{`ALTER TABLE channels DROP COLUMN owner`, `ALTER TABLE channels DROP COLUMN timeline`}); err != nil {
			return err
		}
		for name, row := range stored {
			err := t.exec(`
				INSERT INTO channels (table_id, name, holder, epoch, created_at, active_at, expire_after, origin, token)
				VALUES ($1, $2, 'h', 1, $3, $3, $4, $5, $6)`, table.ID, name, micros(now), row.expiry.Microseconds(), row.origin, []byte("41"))
			if err != nil {
				return err
			}
		}
		return addChannelOwnersAndTimelines(t)
	}))
	channels, err := c.Channels(t.Context(), table, now)
	check(t, err)
	if len(channels) != len(stored) {
		t.Fatalf("%d channels are left", len(channels))
	}
	for _, got := range channels {
		if got.Owner != stored[got.Name].want || got.Token != "41" || got.Timeline != "" {
			t.Errorf("got %+v, want the owner %q", got, stored[got.Name].want)
		}
	}
}
