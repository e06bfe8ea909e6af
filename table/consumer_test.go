package table_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/table"
)

func consumerOf(t *testing.T, l *laketest.Lake, name string, options ...table.ConsumerOptions) *table.Consumer {
	t.Helper()
	c, err := l.T.CreateConsumer(t.Context(), name, options...)
	laketest.Check(t, err)
	return c
}

// consume renders the unread changes, and advances past them.
func consume(t *testing.T, c *table.Consumer) string {
	t.Helper()
	changes, err := c.Changes(t.Context())
	laketest.Check(t, err)
	text := rendered(t, changes)
	laketest.Check(t, c.Advance(t.Context(), changes.End()))
	return text
}

func statusesOf(t *testing.T, l *laketest.Lake) []table.ConsumerStatus {
	t.Helper()
	all, err := l.T.Consumers(t.Context())
	laketest.Check(t, err)
	return all
}

// age moves the clock, and does the hourly part of what DB.Run does.
func age(t *testing.T, l *laketest.Lake, by time.Duration) {
	t.Helper()
	l.Advance(by)
	pruneLog(t, l)
	laketest.Check(t, l.Sweep(t.Context()))
}

func pruneLog(t *testing.T, l *laketest.Lake) {
	t.Helper()
	catalog := wiring.Of[penstock.DB]().Lake(l.DB).Catalog
	laketest.Check(t, catalog.PruneCommitLog(t.Context(), wiring.Of[table.Table]().Stored(l.T), l.Now().Add(-time.Hour)))
}

func wantStale(t *testing.T, c *table.Consumer, cause string) {
	t.Helper()
	ctx := t.Context()
	for _, err := range []error{laketest.Err(c.Changes(ctx)), c.Wait(ctx), c.Advance(ctx, "")} {
		laketest.Is(t, err, table.ErrStale)
		laketest.Says(t, err, cause)
	}
}

func TestConsumerKeepsItsPosition(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	loadEach(l, "1")
	c := consumerOf(t, l, "copy")
	start := cursorOf(t, l)
	loadEach(l, "2", "3")
	changes, err := c.Changes(t.Context())
	laketest.Check(t, err)
	second := laketest.Collect(t, changes.Records(t.Context()))[1]
	laketest.Check(t, c.Advance(t.Context(), second.After))
	laketest.Check(t, c.Advance(t.Context(), start))

	l.Reopen(penstock.Options{})
	c = consumerOf(t, l, "COPY")
	laketest.Equal(t, consume(t, c), "+3")
	laketest.Equal(t, consume(t, c), "")
	laketest.Is(t, c.Advance(t.Context(), cursorOf(t, laketest.OnDisk(t, "id INT"))), table.ErrStale)
}

func TestConsumersAreDeclaredListedAndDropped(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	ctx := t.Context()
	b := consumerOf(t, l, "b")
	start := cursorOf(t, l)
	consumerOf(t, l, "a", table.ConsumerOptions{InitialRows: true, MaxLag: time.Hour})
	l.Advance(time.Minute)
	loadEach(l, "1")
	laketest.Equal(t, fmt.Sprint(statusesOf(t, l)), fmt.Sprint([]table.ConsumerStatus{
		{Name: "a", Options: table.ConsumerOptions{InitialRows: true, MaxLag: time.Hour}, StaleAt: laketest.Start.Add(time.Hour)},
		{Name: "b", Options: table.ConsumerOptions{MaxLag: 14 * laketest.Day}, Cursor: start, StaleAt: l.Now().Add(14 * laketest.Day)},
	}))

	laketest.Is(t, laketest.Err(l.T.CreateConsumer(ctx, "b", table.ConsumerOptions{InitialRows: true})), penstock.ErrDiffers)
	laketest.Is(t, laketest.Err(l.T.CreateConsumer(ctx, "b", table.ConsumerOptions{MaxLag: time.Hour})), penstock.ErrDiffers)
	laketest.Says(t, laketest.Err(l.T.CreateConsumer(ctx, "c", table.ConsumerOptions{MaxLag: -1})), "below zero")
	laketest.Says(t, laketest.Err(l.T.CreateConsumer(ctx, "")), "name is empty")

	laketest.Check(t, l.T.DropConsumer(ctx, "B"))
	laketest.Is(t, l.T.DropConsumer(ctx, "b"), penstock.ErrNotFound)
	consumerOf(t, l, "b")
	laketest.Is(t, laketest.Err(b.Changes(ctx)), penstock.ErrNotFound)
	laketest.Is(t, b.Advance(ctx, cursorOf(t, l)), penstock.ErrNotFound)
}

func TestInitialRowsAreThoseAtCreation(t *testing.T) {
	l := laketest.OnDisk(t, "id INT, v VARCHAR", keyedByID)
	loadEach(l, "1,a\n2,b\n3,c", "1,A", "5,e")
	c := consumerOf(t, l, "copy", table.ConsumerOptions{InitialRows: true})
	loadEach(l, "2,B\n4,d")
	laketest.Check(t, l.T.Compact(t.Context()))
	age(t, l, 13*laketest.Day)
	laketest.Check(t, c.Wait(t.Context()))
	laketest.Equal(t, consume(t, c), "+2|b +3|c +1|A +5|e")
	age(t, l, time.Hour)
	laketest.Equal(t, consume(t, c), "2|b>2|B +4|d")
}

func TestConsumerHoldsOnlyWhatItNeeds(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	loadEach(l, "1")
	c := consumerOf(t, l, "copy")
	for _, row := range []string{"2", "3"} {
		loadEach(l, row)
		laketest.Check(t, l.T.Compact(t.Context()))
	}
	age(t, l, 14*laketest.Day)
	laketest.Equal(t, l.Stored(), 3) // the table's one file, and the two that were loaded
	laketest.Equal(t, consume(t, c), "+2 +3")
	age(t, l, 100*laketest.Day)
	laketest.Equal(t, l.Stored(), 1)

	laketest.Check(t, l.T.Truncate(t.Context()))
	age(t, l, laketest.Day)
	laketest.Equal(t, consume(t, c), "-1 -2 -3")
}

func TestLaggingConsumerGoesStale(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	slow := consumerOf(t, l, "slow")
	patient := consumerOf(t, l, "patient", table.ConsumerOptions{MaxLag: 30 * laketest.Day})
	loadEach(l, "1", "2")
	laketest.Check(t, l.T.Compact(t.Context()))
	l.Advance(14*laketest.Day + time.Second)
	wantStale(t, slow, "unread for more than 336h")
	age(t, l, 0)
	laketest.Equal(t, consume(t, patient), "+1 +2")
	age(t, l, 0)
	laketest.Equal(t, l.Stored(), 1)

	l.Advance(-14 * laketest.Day)
	wantStale(t, consumerOf(t, l, "slow"), "unread for more than 336h")
	laketest.Is(t, slow.Advance(t.Context(), cursorOf(t, l)), table.ErrStale)
	laketest.Is(t, statusesOf(t, l)[1].Stale, table.ErrStale)
}

func TestCursorGoesStaleWithTheLog(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	start := cursorOf(t, l)
	loadEach(l, "1")
	idle := cursorOf(t, l)
	l.Advance(laketest.Day)
	loadEach(l, "2")
	age(t, l, 0)
	laketest.Is(t, laketest.Err(l.T.Changes(t.Context(), start)), table.ErrStale)
	laketest.Equal(t, rendered(t, changesAfter(t, l, idle)), "+2")
}

func TestReplacedOrDroppedTableMakesConsumersStale(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	loadEach(l, "1")
	before := consumerOf(t, l, "before")
	cursor := cursorOf(t, l)
	execute(t, l, `CREATE OR REPLACE TABLE t AS SELECT 7 AS n`)
	wantStale(t, before, "the table was replaced")
	laketest.Is(t, laketest.Err(l.T.Changes(t.Context(), cursor)), table.ErrStale)

	after := consumerOf(t, l, "after", table.ConsumerOptions{InitialRows: true})
	execute(t, l, `INSERT INTO t VALUES (8)`)
	laketest.Equal(t, consume(t, after), "+7")
	laketest.Equal(t, consume(t, after), "+8")
	loadEach(l, "9")
	laketest.Check(t, l.T.Drop(t.Context()))
	wantStale(t, after, "does not exist")
	l.Advance(2 * time.Hour)
	laketest.Check(t, l.Sweep(t.Context()))
	laketest.Equal(t, l.Stored(), 0)
}

func TestErasureReachesHeldFiles(t *testing.T) {
	const person = "ann@example.com"
	for name, options := range map[string]table.Options{"ordinary": {}, "keyed": keyedByID} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			l := laketest.Open(t, dir, penstock.Options{}).Define("id INT, v VARCHAR", options)
			l.Put("people", "1,"+person+"\n2,b")
			loadEach(l, "3,c")
			behind := consumerOf(t, l, "behind")
			starting := consumerOf(t, l, "starting", table.ConsumerOptions{InitialRows: true})
			current := consumerOf(t, l, "current")
			deleteWhere(t, l, "id = 1")
			laketest.Equal(t, consume(t, current), "-1|"+person)
			loadEach(l, "4,d")

			erasure := penstock.Erasure{Table: "t", Where: "id = 1", Text: person}
			laketest.Check(t, laketest.Err(l.Erase(t.Context(), erasure)))
			holders, err := laketest.FilesWith(dir, person)
			laketest.Check(t, err)
			laketest.Equal(t, len(holders), 0)
			wantStale(t, behind, "an erasure")
			wantStale(t, starting, "an erasure")
			laketest.Equal(t, consume(t, current), "+4|d")

			laketest.Check(t, laketest.Err(l.Erase(t.Context(), penstock.Erasure{Table: "t", Where: "id = 2"})))
			wantStale(t, current, "an erasure")
		})
	}
}

func TestBackupAndVerifyCoverHeldFiles(t *testing.T) {
	laketest.SQLiteOnly(t)
	l := laketest.OnDisk(t, "id INT")
	consumerOf(t, l, "copy")
	loadEach(l, "1", "2")
	held := l.Live()[0].Path
	laketest.Check(t, l.T.Compact(t.Context()))
	age(t, l, laketest.Day)
	dir := t.TempDir() + "/copy"
	laketest.Check(t, l.Backup(t.Context(), dir))
	restored := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
	laketest.Equal(t, consume(t, consumerOf(t, restored, "copy")), "+1 +2")

	laketest.Check(t, os.Remove(held))
	found, err := l.Verify(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, len(found.Problems), 1)
	laketest.Equal(t, found.Problems[0].Path, held)
	laketest.Is(t, l.Backup(t.Context(), t.TempDir()+"/copy"), penstock.ErrDamaged)
}

func TestWaitForChanges(t *testing.T) {
	laketest.SQLiteOnly(t) // a bubble cannot wait for a server
	synctest.Test(t, func(t *testing.T) {
		l := laketest.OnDisk(t, "id INT")
		peer := l.Peer(penstock.Options{})
		loadEach(l, "1", "2")
		c := consumerOf(t, l, "copy")
		woken := make(chan error, 2)
		wait := func(ctx context.Context) {
			cursor := cursorOf(t, l)
			go func() { woken <- c.Wait(ctx) }()
			go func() { woken <- l.T.WaitForChanges(ctx, cursor) }()
			synctest.Wait()
			laketest.Equal(t, len(woken), 0)
		}
		wantWoken := func(want error) {
			laketest.Is(t, <-woken, want)
			laketest.Is(t, <-woken, want)
		}

		wait(t.Context())
		laketest.Check(t, l.T.Compact(t.Context()))
		synctest.Wait()
		laketest.Equal(t, len(woken), 0)
		loadEach(l, "3")
		synctest.Wait()
		laketest.Equal(t, len(woken), 2) // with no tick in between
		wantWoken(nil)
		laketest.Equal(t, consume(t, c), "+3")

		wait(t.Context())
		loadEach(peer, "4")
		wantWoken(nil)
		laketest.Equal(t, consume(t, c), "+4")

		ctx, cancel := context.WithCancel(t.Context())
		wait(ctx)
		cancel()
		wantWoken(context.Canceled)

		wait(t.Context())
		laketest.Check(t, l.Close())
		wantWoken(penstock.ErrClosed)
	})
}
