package soak

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
	"github.com/penstock/penstock/table/iceberg"
)

// By the DB's clock. Retentions are the defaults, but for those of an hour,
// which would be over within one round.
const (
	roundTime   = 2 * time.Hour
	gracePeriod = 4 * laketest.Day
	shortSpan   = 3 * laketest.Day // of request ids and idle channels
)

// In rounds.
const (
	checkEvery = 20
	rowsStay   = 5 * checkEvery
	filesStay  = 12 * checkEvery // in the pipe's stage: longer than it remembers their loads
	badEvery   = 3
)

const rowsPerRound = 20

var (
	sources = []string{"pipe", "copy", "named", "elastic"}
	columns = laketest.Columns("source VARCHAR, round INT, n INT")
)

// workload feeds the table "events" from every source in each round, and deletes its old rows.
type workload struct {
	t     *testing.T
	dir   string
	round int // how many have been played
	clock atomic.Int64

	db              *penstock.DB
	events, scratch *table.Table
	watched, bulk   *stage.Stage
	pipe            *pipe.Pipe
	named           *channel.Channel
	elastic         *channel.Elastic
}

func must[T any](value T, err error) func(*workload) T {
	return func(w *workload) T {
		w.t.Helper()
		w.check(err)
		return value
	}
}

func (w *workload) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("round %d: %v", w.round, err)
	}
}

func start(t *testing.T) *workload {
	w, ctx := &workload{t: t, dir: t.TempDir()}, t.Context()
	w.db = must(penstock.Open(ctx, filepath.Join(w.dir, "lake"), &penstock.Options{
		Now:         w.now,
		GracePeriod: gracePeriod,
		Iceberg:     iceberg.Publisher{},
		OnPipeError: func(context.Context, pipe.Notification) error { return nil },
		Logger:      slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}))(w)
	var running errgroup.Group
	t.Cleanup(func() {
		w.check(w.db.Close())
		w.check(running.Wait())
	})
	w.events = must(w.db.CreateTable(ctx, "events", columns, table.Options{Iceberg: true}))(w)
	w.scratch = must(w.db.CreateTable(ctx, "scratch", columns))(w)
	w.check(os.Mkdir(filepath.Join(w.dir, "watched"), 0o700))
	must(w.db.CreateStage(ctx, "watched", filepath.Join(w.dir, "watched")))(w)
	w.watched = stage.New("producer", "", stage.Local(filepath.Join(w.dir, "watched"), w.now)) // which dates files by the clock
	w.bulk = must(w.db.CreateStage(ctx, "bulk", ""))(w)
	load := pipe.Copy{Into: "events", From: "watched", OnError: pipe.Continue}
	w.pipe = must(w.db.CreatePipe(ctx, "watching", load, pipe.Options{AutoIngest: true}))(w)
	w.openChannels()
	running.Go(func() error { return w.db.Run(context.WithoutCancel(ctx)) })
	return w
}

func (w *workload) elapsed() time.Duration { return time.Duration(w.clock.Load()) }

// now stays behind the file system's clock, or the sweep would take files being written for old ones.
func (w *workload) now() time.Time { return time.Unix(0, 0).AddDate(1, 0, 0).Add(w.elapsed()) }

func (w *workload) openChannels() {
	w.named = must(w.db.OpenChannel(w.t.Context(), w.events, "named", channel.Options{Order: channel.Integers}))(w)
	w.elastic = must(w.db.OpenElastic(w.t.Context(), w.events, channel.ElasticOptions{RequestWindow: shortSpan}))(w)
}

func fileOf(round int) string { return fmt.Sprintf("%07d.csv", round) }

// text has a source's rows of this round, with a bad one now and then.
func (w *workload) text(layout, source string) string {
	var text strings.Builder
	for n := range rowsPerRound {
		fmt.Fprintf(&text, layout, source, w.round, strconv.Itoa(n))
	}
	if w.round%badEvery == 0 {
		fmt.Fprintf(&text, layout, source, w.round, "bad")
	}
	return text.String()
}

func (w *workload) put(into *stage.Stage, source string) {
	must(into.Put(w.t.Context(), fileOf(w.round), strings.NewReader(w.text("%s,%d,%s\n", source))))(w)
}

func (w *workload) rows(source string) channel.Rows {
	return channel.NDJSON([]byte(w.text(`{"source":%q,"round":%d,"n":%q}`+"\n", source)))
}

// play runs a round.
func (w *workload) play() {
	ctx, token := w.t.Context(), strconv.Itoa(w.round)
	w.put(w.watched, "pipe")
	w.put(w.bulk, "copy")
	must(w.db.Copy(ctx, pipe.Copy{Into: "events", From: "bulk", OnError: pipe.Continue, Purge: true}))(w)
	for range 2 { // the second time is a replay
		w.check(w.named.Append(ctx, token, w.rows("named")))
		must(w.elastic.AppendOnce(ctx, token, w.rows("elastic")))(w)
	}
	w.clock.Add(int64(roundTime))
	if w.round++; w.round%checkEvery == 0 {
		w.settle()
		w.expire()
		w.checkRows()
		w.churn()
	}
}

// settle waits until every row so far is in the table.
func (w *workload) settle() {
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	var paths []string
	for round := w.round - checkEvery; round < w.round; round++ {
		paths = append(paths, fileOf(round))
	}
	must(w.pipe.Wait(ctx, paths...))(w)
	w.check(w.named.Close(ctx))
	w.check(w.elastic.Close(ctx))
	w.openChannels()
	laketest.Equal(w.t, w.named.OffsetToken(), strconv.Itoa(w.round-1))
}

// expire removes old rows and files. The count would show an old file that had loaded again.
func (w *workload) expire() {
	ctx := w.t.Context()
	if w.round > rowsStay {
		deleted := must(w.events.Delete(ctx, fmt.Sprintf("round < %d", w.round-rowsStay)))(w)
		laketest.Equal(w.t, deleted, int64(checkEvery*rowsPerRound*len(sources)))
	}
	for round := max(w.round-filesStay-checkEvery, 0); round < w.round-filesStay; round++ {
		w.check(w.watched.Remove(ctx, fileOf(round)))
	}
}

func (w *workload) checkRows() {
	got := map[string][]string{}
	for row := range strings.FieldsSeq(laketest.Drain(w.t, must(w.events.Scan(w.t.Context()))(w))) {
		source, rest, _ := strings.Cut(row, "|")
		got[source] = append(got[source], rest)
	}
	var want []string
	for round := max(w.round-rowsStay, 0); round < w.round; round++ {
		for n := range rowsPerRound {
			want = append(want, fmt.Sprintf("%d|%d", round, n))
		}
	}
	for _, source := range sources {
		rows, want := got[source], slices.Clone(want)
		if source == "pipe" || source == "elastic" { // which promise no order
			slices.Sort(rows)
			slices.Sort(want)
		}
		if !slices.Equal(rows, want) {
			w.t.Fatalf("round %d: the %d rows from %q are not the %d that it was given", w.round, len(rows), source, len(want))
		}
	}
}

func (w *workload) verify() { w.check(must(w.db.Verify(w.t.Context()))(w).Err()) }

// churn makes things that do not last, under names that are never used again.
func (w *workload) churn() {
	ctx, name := w.t.Context(), fmt.Sprintf("brief%d", w.round)
	must(w.pipe.InsertFiles(ctx, name+".csv"))(w) // which never comes

	w.check(w.scratch.Truncate(ctx))
	idle := must(w.db.OpenChannel(ctx, w.scratch, name, channel.Options{ExpireAfter: shortSpan}))(w)
	w.check(idle.Append(ctx, "1", w.rows("named")))
	w.check(idle.Close(ctx))

	brief := must(w.db.CreateTable(ctx, name, columns))(w)
	w.put(must(w.db.CreateStage(ctx, name, ""))(w), "pipe")
	load := pipe.Copy{Into: name, From: name, OnError: pipe.Continue}
	p := must(w.db.CreatePipe(ctx, name, load, pipe.Options{AutoIngest: true, LoadExisting: true}))(w)
	w.check(p.Drain(ctx))
	elastic := must(w.db.OpenElastic(ctx, brief))(w)
	must(elastic.Append(ctx, w.rows("elastic")))(w)
	w.check(elastic.Close(ctx))
	count := must(w.db.Exec(ctx, "SELECT COUNT(*) FROM IDENTIFIER(?)", name))(w)
	laketest.Equal(w.t, laketest.Drain(w.t, count), strconv.Itoa(2*rowsPerRound))
	w.check(p.Drop(ctx))
	w.check(w.db.DropStage(ctx, name))
	w.check(brief.Drop(ctx))
}
