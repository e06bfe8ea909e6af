package channel_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
)

// withOutage runs a test in fake time, with a switch that fails each use of one of the catalog's tables.
func withOutage(t *testing.T, table string, test func(t *testing.T, r *rig, setDown func(bool))) {
	laketest.SQLiteOnly(t)
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		r := rigOf(t, laketest.Open(t, dir, penstock.Options{}).Define("id INT"))
		test(t, r, func(down bool) {
			rename := "ALTER TABLE away RENAME TO " + table
			if down {
				rename = "ALTER TABLE " + table + " RENAME TO away"
			}
			db, err := sql.Open("sqlite", filepath.Join(dir, "catalog.db"))
			r.ok(err)
			_, err = db.ExecContext(r.ctx, rename)
			r.ok(errors.Join(err, db.Close()))
		})
	})
}

func TestAFencedIngestDoesNotTakeItsChannelBackAfterAnOutage(t *testing.T) {
	withOutage(t, "channels", func(t *testing.T, r *rig, setDown func(bool)) {
		peer := rigOf(t, r.Peer(penstock.Options{}))
		var rival *channel.Channel
		r.disk.failures.Store(1)
		err := r.Ingest(r.ctx, r.T, "a", &counter{last: 1}, channel.IngestOptions{OnRetry: func(failures int, _ error) {
			if failures == 1 {
				rival = peer.open("a")
			}
			setDown(failures == 1)
		}})
		laketest.Is(t, err, channel.ErrFenced)
		r.ok(peer.status(rival).Err)
		r.has("")
	})
}

func TestStrictBlamesNoRowWhenItCannotSeeTheTable(t *testing.T) {
	withOutage(t, "ledgers", func(t *testing.T, r *rig, setDown func(bool)) {
		p := r.pipe(selecting("$1:n::INT"))
		source := &counter{last: 1}
		source.change = func(_ int, m *channel.Message) error {
			m.Rows = lines(`{"n":"four"}`)
			if len(source.reads) == 1 {
				r.ok(p.Alter(r.ctx, selecting("LENGTH($1:n::STRING)")))
				setDown(true)
			}
			return nil
		}
		r.ok(r.Ingest(r.ctx, r.T, "a", source, channel.IngestOptions{
			Options: channel.Options{Pipe: "p", Strict: true},
			OnRetry: func(_ int, cause error) {
				_, blamesRow := errors.AsType[*format.RowError](cause)
				laketest.Equal(t, blamesRow, false)
				setDown(false)
			},
		}))
		r.has("4")
	})
}

func TestAFailedHandlesStatusSaysThatItsCountsAreMissing(t *testing.T) {
	withOutage(t, "channels", func(t *testing.T, r *rig, setDown func(bool)) {
		old := r.open("a")
		r.open("a")
		setDown(true)
		status := r.status(old)
		setDown(false)
		laketest.Is(t, status.Err, channel.ErrFenced)
		laketest.Says(t, status.Err, "could not be read")
	})
}
