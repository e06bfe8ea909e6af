package upkeep_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/durable"
	"github.com/penstock/penstock/internal/sql/statement"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func (r *rig) sweepAfter(d time.Duration) (stored int) {
	r.t.Helper()
	r.Advance(d)
	r.ok(r.Sweep(r.t.Context()))
	return r.Stored()
}

func TestReplacedFilesOutliveScansByTheGracePeriod(t *testing.T) {
	r := newRig(t)
	r.commit(1, 2)
	timely, err := r.T.Scan(t.Context())
	r.ok(err)
	late, err := r.T.Scan(t.Context())
	r.ok(err)
	defer late.Release()
	r.Advance(laketest.Day) // their writer is revoked by now
	r.ok(r.T.Compact(t.Context()))

	laketest.Equal(t, r.sweepAfter(time.Hour-time.Second), 3)
	laketest.Equal(t, laketest.Drain(t, timely), "1 2 3")
	laketest.Equal(t, r.sweepAfter(time.Second), 1)
	laketest.Equal(t, late.Next(), false)
	laketest.Says(t, late.Err(), "grace period")
	r.has(3)
}

func TestOnlyTheOrphansOfRevokedWritersAreSwept(t *testing.T) {
	r := newRig(t)
	r.commit(1)
	e, err := r.OpenElastic(t.Context(), r.T)
	r.ok(err)
	r.ok(laketest.Err(e.Append(t.Context(), channel.NDJSON([]byte("kept as a reject")))))
	r.ok(e.Close(t.Context()))

	folder, name := filepath.Split(r.Live()[0].Path)
	parts := strings.Split(name, "-")
	lake, writer := parts[0], parts[1]
	orphan := filepath.Join(folder, lake+"-"+writer+"-orphan.parquet")
	r.ok(os.WriteFile(orphan, nil, 0o600))
	for _, spared := range []string{lake + "-unknown-a.parquet", "otherlake-" + writer + "-a.parquet", "notes.txt"} {
		r.ok(os.WriteFile(filepath.Join(folder, spared), nil, 0o600))
	}
	laketest.Equal(t, r.sweepAfter(time.Hour-time.Second), 6)
	laketest.Equal(t, r.sweepAfter(time.Second), 5)
	laketest.Is(t, laketest.Err(os.Stat(orphan)), os.ErrNotExist)

	r.ok(os.WriteFile(orphan, nil, 0o600)) // as if the writer had been frozen, and woke
	laketest.Equal(t, r.sweepAfter(30*laketest.Day), 5)
	r.has(1)
}

func TestARevokedWritersCommitIsRefusedAndRedone(t *testing.T) {
	for _, by := range []string{"a channel", "a COPY"} {
		t.Run(by, func(t *testing.T) {
			r, ctx, swept := newRig(t), t.Context(), -1
			l, slow := r.interrupted(func() { swept = r.sweepAfter(time.Hour) })
			if r.last = 1; by == "a channel" {
				engine := wiring.Of[channel.Channel]().NewEngine(l)
				c, err := engine.Open(ctx, wiring.Of[table.Table]().Stored(slow), "a", nil)
				r.ok(err)
				r.ok(c.Append(ctx, "1", row(1)))
				r.ok(engine.Close())
			} else {
				own, err := r.Stage(ctx, "%t")
				r.ok(err)
				r.ok(laketest.Err(own.Put(ctx, "a", strings.NewReader("1"))))
				r.ok(laketest.Err(wiring.Of[pipe.Pipe]().NewEngine(l, statement.NewReader(l), nil, nil).Copy(ctx, pipe.Copy{Into: "t", From: "%t"})))
			}
			laketest.Equal(t, swept, 0)
			r.has(1)
			laketest.Equal(t, r.Stored(), 1)
		})
	}
}

func TestOldTemporaryFilesAreSwept(t *testing.T) {
	r := newRig(t)
	r.commit(1)
	var paths []string
	for _, folder := range []string{filepath.Dir(r.Live()[0].Path), filepath.Join(r.dir, "stages")} {
		path := filepath.Join(folder, durable.TemporaryPrefix+"left")
		r.ok(os.WriteFile(path, nil, 0o600))
		paths = append(paths, path)
	}
	const farAheadOfTheDisk = 100 * 365 * laketest.Day
	laketest.AgeTemporaryFiles(t, r.dir, 50*time.Minute)
	laketest.Equal(t, r.sweepAfter(farAheadOfTheDisk), 2)
	laketest.AgeTemporaryFiles(t, r.dir, time.Hour+time.Minute)
	laketest.Equal(t, r.sweepAfter(0), 1)
	for _, path := range paths {
		laketest.Is(t, laketest.Err(os.Stat(path)), os.ErrNotExist)
	}
}

func TestTheFoldersOfWhatWasDroppedAreSwept(t *testing.T) {
	r := newRig(t)
	r.commit(1)
	lake := filepath.Join(filepath.Dir(r.Live()[0].Path), "..", "..")
	for _, name := range []string{"kept", "dropped"} {
		s, err := r.CreateStage(t.Context(), name, "")
		r.ok(err)
		r.ok(laketest.Err(s.Put(t.Context(), "deep/a", strings.NewReader("1"))))
		r.ok(s.Remove(t.Context(), "deep/a"))
	}
	r.ok(r.DropStage(t.Context(), "dropped"))
	r.ok(r.T.Drop(t.Context()))
	for _, want := range []int{2, 1} { // the table's files stay for the grace period
		r.ok(r.Sweep(t.Context()))
		folders, err := filepath.Glob(filepath.Join(lake, "*", "*-*"))
		r.ok(err)
		laketest.Equal(t, len(folders), want)
		r.Advance(time.Hour)
	}
}
