package iceberg_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	icecatalog "github.com/apache/iceberg-go/catalog"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
	"github.com/penstock/penstock/table/iceberg"
)

func TestTheLongestRetentionOfAnyProcessHolds(t *testing.T) {
	r := newRig(t, iceberg.Publisher{Retention: 7 * laketest.Day}, nil)
	hasty := r.Peer(penstock.Options{Iceberg: iceberg.Publisher{Retention: time.Minute, MaxSnapshots: 1}})
	snapshotsAfterHasty := func() int {
		t.Helper()
		published, err := hasty.T.Publish(t.Context())
		laketest.Check(t, err)
		return len(r.open(published.Location).Metadata().Snapshots())
	}
	r.insert()
	laketest.Equal(t, snapshotsAfterHasty(), 1)
	r.publish() // it has nothing new, but asks for longer
	r.insert()
	r.publish()
	r.insert()
	laketest.Equal(t, snapshotsAfterHasty(), 3)
	r.Advance(6 * laketest.Day)
	laketest.Equal(t, snapshotsAfterHasty(), 3)
	r.Advance(laketest.Day)
	laketest.Equal(t, snapshotsAfterHasty(), 1)
}

func TestAProcessThatLacksACatalogChangesNothing(t *testing.T) {
	r := newRig(t, iceberg.Publisher{}, sqlCatalog(t))
	r.insert()
	before := r.publish()
	r.exec(`ALTER TABLE t SET CATALOG = 'other'`)
	laketest.Says(t, laketest.Err(r.T.Publish(t.Context())), `none named "OTHER"`)
	laketest.Equal(t, r.open("").MetadataLocation(), before.MetadataLocation)

	// The failure shows in that process, and in no other.
	other := sqlCatalog(t)
	able := r.Peer(penstock.Options{Iceberg: iceberg.Publisher{Catalogs: map[string]icecatalog.Catalog{"main": r.catalog, "other": other}}})
	laketest.Equal(t, status(t, r.T).Error, `the publisher's Catalogs have none named "OTHER"`)
	laketest.Equal(t, status(t, able.T), table.PublishStatus{})
	laketest.Check(t, laketest.Err(able.T.Publish(t.Context())))
	laketest.Check(t, laketest.Err(other.LoadTable(t.Context(), icetable.Identifier{"public", "t"})))
}

func TestAProcessThatReachesTheLakeByALinkKeepsItsLocation(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.insert()
		reader := r.follow()
		link := filepath.Join(t.TempDir(), "link")
		laketest.Check(t, os.Symlink(r.dir, link))
		linked, err := laketest.Open(t, link, r.options).Table(t.Context(), "t")
		laketest.Check(t, err)
		r.insert()
		published, err := linked.Publish(t.Context())
		laketest.Check(t, err)
		laketest.Equal(t, published, r.publish())
		laketest.Equal(t, reader.next(), "append[2]")
	})
}

func TestACopyOfALakeLeavesTheOriginalsTableAlone(t *testing.T) {
	laketest.SQLiteOnly(t)
	r := newRig(t, iceberg.Publisher{}, sqlCatalog(t))
	r.insert()
	before := r.publish()
	laketest.Check(t, r.Close())
	dir := t.TempDir()
	laketest.Check(t, os.CopyFS(dir, os.DirFS(r.dir)))
	copied, err := laketest.Open(t, dir, r.options).Table(t.Context(), "t")
	laketest.Check(t, err)
	laketest.Says(t, laketest.Err(copied.Publish(t.Context())), "it is published at "+before.Location)
	r.Reopen(r.options)
	laketest.Equal(t, r.publish(), before)
}

func status(t *testing.T, of *table.Table) table.PublishStatus {
	t.Helper()
	s, err := of.PublishStatus(t.Context())
	laketest.Check(t, err)
	return s
}

// runUntilItWarns runs a process of its own for one round of publishing, which must fail.
func (r *rig) runUntilItWarns() {
	log := make(lines, 1)
	options := r.options
	options.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	peer := r.Peer(options)
	ctx, stop := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = peer.Run(ctx) })
	for line := range log {
		if strings.Contains(line, "Iceberg tables were not published") {
			break
		}
	}
	stop()
	running.Wait()
}

func TestAFailureUnderRunShowsInEveryProcessUntilItEnds(t *testing.T) {
	r := newRig(t, iceberg.Publisher{}, nil)
	foreign := filepath.Join(r.publish().Location, "metadata", "v9.metadata.json")
	laketest.Check(t, os.WriteFile(foreign, []byte("{}"), 0o600))
	watcher := r.Peer(penstock.Options{})
	shown := func() string {
		t.Helper()
		rows, err := watcher.Exec(t.Context(), `SHOW ICEBERG TABLES`)
		laketest.Check(t, err)
		row := laketest.Drain(t, rows)
		return row[strings.LastIndex(row, "|")+1:]
	}
	laketest.Equal(t, shown(), "NULL")

	r.runUntilItWarns()
	r.Advance(time.Hour)
	r.runUntilItWarns()
	failing := status(t, watcher.T)
	laketest.Says(t, errors.New(failing.Error), foreign)
	laketest.Equal(t, failing.FailingSince.Equal(laketest.Start), true)
	laketest.Equal(t, shown(), failing.Error)

	laketest.Check(t, os.Remove(foreign))
	r.publish()
	laketest.Equal(t, status(t, watcher.T), table.PublishStatus{})
	laketest.Equal(t, shown(), "NULL")
}
