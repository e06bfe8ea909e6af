package process_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

const (
	writerVariable = "PENSTOCK_TEST_CRASH_WRITER"

	copied step = "copied" // the copy has some changes, and its consumer has not advanced
)

// Two writers change the same keys, both compact, and the first also feeds a copy. No two changes
// have the same sequence, so the channels' tokens alone say what the table must hold.
func TestKeyedTableAndConsumerOutliveKills(t *testing.T) {
	if dir := os.Getenv(siteVariable); dir != "" {
		writer, err := strconv.Atoi(os.Getenv(writerVariable))
		laketest.Check(t, err)
		site(dir).upsert(t, writer)
	}
	kills := 40
	if testing.Short() || underRace() {
		kills = 10
	}
	s, random := site(t.TempDir()), rand.New(rand.NewPCG(*crashSeed, 4))
	k := s.openKeyed(t, time.Now)
	laketest.Check(t, k.db.Close())
	start := func(writer int) *worker {
		t.Setenv(writerVariable, strconv.Itoa(writer))
		return s.start(t)
	}
	workers := []*worker{start(0), start(1)}
	steps := []step{committing, merging, copied, committed, writing}
	for i := range kills {
		for range 1 + random.IntN(4) {
			await(t, committed, workers[0], workers[1])
		}
		victim := await(t, steps[i%len(steps)], workers[0], workers[1])
		if random.IntN(2) == 0 { // somewhere between the steps
			advance(t, "", time.Duration(1+random.Int64N(int64(4*time.Millisecond))), workers[0], workers[1])
		}
		victim.kill(t)
		writer := slices.Index(workers, victim)
		workers[writer] = start(writer)
	}
	workers[0].kill(t)
	workers[1].kill(t)
	s.checkKeyed(t)
}

type keyedRow struct {
	ID, Seq int
	Gone    bool
}

// changesOf returns the rows of a writer's nth append.
func changesOf(writer, n int) []keyedRow {
	random := rand.New(rand.NewPCG(uint64(writer), uint64(n)))
	rows := make([]keyedRow, 4)
	for i := range rows {
		rows[i] = keyedRow{ID: random.IntN(20), Seq: 2*(n*len(rows)+i) + writer, Gone: random.IntN(5) == 0}
	}
	return rows
}

type keyedLake struct {
	site
	db       *penstock.DB
	table    *table.Table
	consumer *table.Consumer
}

func (s site) openKeyed(t *testing.T, now func() time.Time) keyedLake {
	db, err := laketest.OpenDB(t, s.path("lake"), penstock.Options{Now: now})
	laketest.Check(t, err)
	options := table.Options{Upsert: &table.Upsert{Key: []string{"id"}, SequenceBy: "seq", DeleteWhen: "gone"}}
	keyed, err := db.CreateTable(t.Context(), "keyed", laketest.Columns("id INT, seq INT, gone BOOLEAN"), options)
	laketest.Check(t, err)
	consumer, err := keyed.CreateConsumer(t.Context(), "copy")
	laketest.Check(t, err)
	return keyedLake{s, db, keyed, consumer}
}

// upsert is the worker's side, which goes on until it is killed.
func (s site) upsert(t *testing.T, writer int) {
	ctx, w := t.Context(), &streamer{site: s}
	k := s.openKeyed(t, w.now)
	ch, err := k.db.OpenChannel(ctx, k.table, strconv.Itoa(writer))
	laketest.Check(t, err)
	n, err := strconv.Atoi(cmp.Or(ch.OffsetToken(), "0"))
	laketest.Check(t, err)

	failures := make(chan error)
	repeat := func(job func() error) {
		for {
			if err := job(); err != nil {
				failures <- err
			}
		}
	}
	go repeat(func() error {
		n++
		defer w.reach(committed)
		return errors.Join(ch.Append(ctx, strconv.Itoa(n), channel.Structs(changesOf(writer, n)...)), k.db.Flush(ctx))
	})
	go repeat(func() error { return k.table.Compact(ctx) })
	if writer == 0 {
		go repeat(func() error {
			_, err := k.feedCopy(ctx, func() { w.reach(copied) })
			return errors.Join(err, k.consumer.Wait(ctx))
		})
	}
	t.Fatal("a job failed: ", <-failures)
}

// keyedCopy is stored with its cursor, so that each change is applied once.
type keyedCopy struct {
	Cursor table.Cursor
	Rows   map[int]keyedRow
}

func (k keyedLake) feedCopy(ctx context.Context, stored func()) (map[int]keyedRow, error) {
	c := keyedCopy{Rows: map[int]keyedRow{}}
	text, err := os.ReadFile(k.path("copy"))
	if !errors.Is(err, fs.ErrNotExist) {
		if err := errors.Join(err, json.Unmarshal(text, &c), k.consumer.Advance(ctx, c.Cursor)); err != nil {
			return nil, err
		}
	}
	changes, err := k.consumer.Changes(ctx)
	if err != nil {
		return nil, err
	}
	if err := laketest.ApplyChanges(ctx, changes, c.Rows, func(r keyedRow) int { return r.ID }); err != nil {
		return nil, err
	}
	c.Cursor = changes.End()
	text, err = json.Marshal(c)
	if err := errors.Join(err, os.WriteFile(k.path("draft"), text, 0o600)); err != nil {
		return nil, err
	}
	if err := os.Rename(k.path("draft"), k.path("copy")); err != nil {
		return nil, err
	}
	stored()
	return c.Rows, k.consumer.Advance(ctx, c.Cursor)
}

func (s site) checkKeyed(t *testing.T) {
	ctx := t.Context()
	k := s.openKeyed(t, func() time.Time { return time.Now().Add(2 * time.Hour) })
	defer func() { laketest.Check(t, k.db.Close()) }()
	laketest.AgeTemporaryFiles(t, s.path("lake"), 2*time.Hour)
	laketest.Check(t, k.db.Sweep(ctx))
	found, err := k.db.Verify(ctx)
	laketest.Check(t, err)
	laketest.Equal(t, fmt.Sprint(found.Problems), "[]")

	want := k.rowsByTokens(t)
	rows := laketest.Collect(t, table.Structs[keyedRow](ctx, k.table))
	laketest.Equal(t, len(rows), len(want))
	for _, row := range rows {
		laketest.Equal(t, row, want[row.ID])
	}
	fed, err := k.feedCopy(ctx, func() {})
	laketest.Check(t, err)
	laketest.Equal(t, fmt.Sprint(fed), fmt.Sprint(want))
}

func (k keyedLake) rowsByTokens(t *testing.T) map[int]keyedRow {
	statuses, err := k.db.Channels(t.Context(), k.table)
	laketest.Check(t, err)
	laketest.Equal(t, len(statuses), 2)
	latest := map[int]keyedRow{}
	for writer, status := range statuses {
		appends, err := strconv.Atoi(status.OffsetToken)
		laketest.Check(t, err)
		t.Logf("writer %d made %d appends: %+v", writer, appends, status.Upserts)
		for n := 1; n <= appends; n++ {
			for _, row := range changesOf(writer, n) {
				if row.Seq > latest[row.ID].Seq {
					latest[row.ID] = row
				}
			}
		}
	}
	maps.DeleteFunc(latest, func(_ int, row keyedRow) bool { return row.Gone })
	return latest
}
