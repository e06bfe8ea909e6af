package iceberg_test

import (
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table/iceberg"
)

// atEveryStep has a peer publish a change again and again, and each time calls
// interrupt at a later one of its steps, and at all after that.
func atEveryStep(r *rig, change func(), interrupt func(first bool) error, after func(err error)) {
	r.t.Helper()
	var left, steps int
	peer := r.hookedPeer(func() error {
		if left--; left < 0 {
			return interrupt(left == -1)
		}
		return nil
	})
	for ; left <= 0; steps++ {
		change()
		left = steps
		after(laketest.Err(peer.Publish(r.t.Context())))
	}
	if steps < 6 {
		r.t.Errorf("publishing took only %d steps", steps)
	}
}

// replaceRows gives the next version two snapshots, and makes it unpin a file if only one version is kept.
func (r *rig) replaceRows() {
	r.exec(`TRUNCATE t`)
	r.insert()
}

func TestACrashAtEveryStep(t *testing.T) {
	crash := errors.New("crash")
	everywhere(t, iceberg.Publisher{MaxSnapshots: 1, Retention: 7 * laketest.Day}, func(t *testing.T, r *rig) {
		r.insert()
		location := r.publish().Location
		reader := r.follow()
		atEveryStep(r, r.replaceRows, func(bool) error { return crash }, func(err error) {
			if err != nil {
				laketest.Is(t, err, crash)
			}
			r.sweepAfterADay()
			data, _ := r.files(*r.open(location).CurrentSnapshot())
			laketest.Equal(t, len(data), 1)
			reader.next()
		})
		reader.wantEveryRowOnce()
	})
}

func TestRetentionCountsFromWhenReadersGetAVersion(t *testing.T) {
	server := &restServer{t: t, behind: sqlCatalog(t)}
	r := newRig(t, iceberg.Publisher{}, server.start())
	r.insert()
	reader := r.follow()
	r.insert()
	r.compact()
	server.refusesCommits.Store(true)
	laketest.Says(t, laketest.Err(r.T.Publish(t.Context())), "bad request")
	r.sweepAfterADay()
	server.refusesCommits.Store(false)
	laketest.Equal(t, reader.next(), "append[2] replace")
	laketest.Equal(t, len(r.verify().Metadata().Snapshots()), 3)
}

func TestAPublisherFrozenAtEveryStep(t *testing.T) {
	everywhere(t, iceberg.Publisher{MaxSnapshots: 1}, func(t *testing.T, r *rig) {
		location := r.publish().Location
		meanwhile := func(first bool) error {
			for i := 0; first && i < 2; i++ {
				r.replaceRows()
				r.publish()
				r.sweepAfterADay()
			}
			return nil
		}
		atEveryStep(r, r.replaceRows, meanwhile, func(err error) {
			laketest.Check(t, err)
			found := r.open(location)
			data, _ := r.files(*found.CurrentSnapshot())
			laketest.Equal(t, asSet(data), r.Live()[0].Path)
			r.wantOnlyItsManifests(found)
			r.verify()
		})
	})
}

func TestAPublisherThatWakesAfterAWithdrawal(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		on, err := r.T.Options(t.Context())
		laketest.Check(t, err)
		r.insert()
		turnOff := func(first bool) error {
			if first {
				r.exec(`ALTER TABLE t UNSET CATALOG`)
			}
			return nil
		}
		atEveryStep(r, func() { laketest.Check(t, r.T.SetOptions(t.Context(), on)) }, turnOff, func(err error) {
			if err != nil {
				laketest.Says(t, err, "stopped being an Iceberg table")
				r.wantNothingPublished()
			}
		})
	})
}

func TestManyPublishersAtOnce(t *testing.T) {
	everywhere(t, iceberg.Publisher{MaxSnapshots: 2}, func(t *testing.T, r *rig) {
		var group errgroup.Group
		for range 3 {
			peer := r.Peer(r.options)
			group.Go(func() error {
				for i := range 10 {
					rows, err := peer.Exec(t.Context(), fmt.Sprintf(`INSERT INTO t VALUES (%d); DELETE FROM t WHERE id = %d`, i, i-3))
					if err != nil {
						return err
					}
					rows.Release()
					if _, err := peer.T.Publish(t.Context()); err != nil {
						return err
					}
				}
				return nil
			})
		}
		laketest.Check(t, group.Wait())
		r.verify()
	})
}
