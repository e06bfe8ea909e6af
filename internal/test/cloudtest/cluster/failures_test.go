//go:build unix

package cluster

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/cloudtest/moto"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

const (
	files, rowsInFile      = 10_000, 3
	channels, rowsInARound = 20, 25
)

// A worker is trapped at each of these in turn. At all but the first, which the opening
// of a channel also reaches, it is sure to have written a data file.
var traps = []string{
	"UPDATE ledgers SET seq = seq + 1", // it has no lock yet
	"UPDATE ledgers SET first_load_at", // it has the table's lock, and leases on files
	"UPDATE channels SET token",        // it has the table's lock, and channels
	"UPDATE pipes SET ingested_at",     // it is about to commit
}

// fleet is three workers, and the test that gives them work.
type fleet struct {
	deployment
	t       *testing.T
	server  *server
	db      *penstock.DB
	table   *table.Table
	pipe    *pipe.Pipe
	landing string
	bait    string

	workers []*worker
	answers chan answer
	trapped *worker
	armed   int
	feeders map[string]*worker // by channel
	orders  int
	queued  int // files
	last    int // the row that each channel is to reach
}

func TestWorkersLoadEachRowOnceThroughFailures(t *testing.T) {
	bucket := moto.NewStorage(t)
	f := &fleet{t: t, server: startServer(t), landing: t.TempDir(), bait: filepath.Join(t.TempDir(), "bait")}
	f.deployment = deployment{Catalog: f.server.url(), Storage: bucket.URL, Endpoint: bucket.Access.Endpoint, Lease: 2 * time.Second}
	f.setUp()

	failures := []func(victim *worker){f.kill, f.freeze, func(victim *worker) { f.restart(victim, "immediate") }, func(victim *worker) { f.restart(victim, "fast") }}
	rounds := len(traps) * len(failures)
	for round := range rounds {
		f.setTrap(traps[round%len(traps)])
		f.giveWork((round + 1) * files / rounds)
		f.until("a worker is trapped", func() bool { return f.trapped != nil })
		maps.DeleteFunc(f.feeders, func(_ string, w *worker) bool { return w == f.trapped })
		failures[round/len(traps)](f.trapped)
		f.finishRound()
	}
	for _, w := range f.workers {
		w.kill()
	}
	f.checkRows()
	f.checkSweep(bucket.Opener, bucket.Access)
}

func (f *fleet) setUp() {
	ctx := f.t.Context()
	f.db, f.answers, f.feeders = f.open(f.t, func(*penstock.Options) {}), make(chan answer, 10_000), map[string]*worker{}
	var tableErr, pipeErr error
	f.table, tableErr = f.db.CreateTable(ctx, "t", laketest.Columns("source TEXT, n INT"))
	_, stageErr := f.db.CreateStage(ctx, "in", f.landing)
	f.pipe, pipeErr = f.db.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{}))
	laketest.Check(f.t, errors.Join(tableErr, stageErr, pipeErr))
	for range 3 {
		f.workers = append(f.workers, f.start(f.t, f.answers))
	}
}

func (f *fleet) setTrap(statement string) {
	f.armed = 0
	for _, w := range f.workers {
		w.order(order{Trap: statement, Bait: f.bait})
	}
	f.until("the trap is set", func() bool { return f.armed == len(f.workers) })
	laketest.Check(f.t, os.WriteFile(f.bait, nil, 0o600))
}

func (f *fleet) giveWork(upTo int) {
	var names []string
	for ; f.queued < upTo; f.queued++ {
		var rows []byte
		for row := range rowsInFile {
			rows = fmt.Appendf(rows, "file,%d\n", f.queued*rowsInFile+row+1)
		}
		names = append(names, fmt.Sprint(f.queued, ".csv"))
		laketest.Check(f.t, os.WriteFile(filepath.Join(f.landing, names[len(names)-1]), rows, 0o600))
	}
	laketest.Check(f.t, laketest.Err(f.pipe.InsertFiles(f.t.Context(), names...)))
	f.last += rowsInARound
}

func (f *fleet) kill(victim *worker) {
	victim.kill()
	f.workers[slices.Index(f.workers, victim)], f.trapped = f.start(f.t, f.answers), nil
}

// freeze lets the victim go on only when the others have done all the work, for
// which its lease and its lock must have run out.
func (f *fleet) freeze(victim *worker) {
	f.finishRound()
	f.thaw(victim)
}

func (f *fleet) restart(victim *worker, mode string) {
	f.server.restart(mode)
	f.thaw(victim)
}

func (f *fleet) thaw(victim *worker) {
	laketest.Check(f.t, victim.Process.Signal(syscall.SIGCONT))
	victim.order(order{Release: true})
	f.trapped = nil
}

func (f *fleet) finishRound() {
	f.until("the round's work is done", func() bool {
		status, err := f.pipe.Status(f.t.Context())
		laketest.Check(f.t, err)
		return status.Pending == 0 && len(f.behind()) == 0
	})
}

func (f *fleet) behind() (names []string) {
	all, err := f.db.Channels(f.t.Context(), f.table)
	laketest.Check(f.t, err)
	tokens := map[string]string{}
	for _, c := range all {
		tokens[c.Name] = c.OffsetToken
	}
	for i := range channels {
		if name := fmt.Sprint("channel", i); f.last > 0 && tokens[name] != strconv.Itoa(f.last) {
			names = append(names, name)
		}
	}
	return names
}

// until hears the workers, and hands out the channels that lack rows, until a condition holds.
func (f *fleet) until(what string, holds func() bool) {
	f.t.Helper()
	look, timeUp := time.NewTicker(100*time.Millisecond), time.After(2*time.Minute)
	defer look.Stop()
	for {
		select {
		case a := <-f.answers:
			f.hear(a)
		case <-look.C:
			if holds() {
				return
			}
			f.handOut()
		case <-timeUp:
			f.t.Fatal("it never came to be that ", what)
		}
	}
}

func (f *fleet) hear(a answer) {
	switch word, name, _ := strings.Cut(a.line, " "); {
	case word == "armed":
		f.armed++
	case word == "trapped":
		f.trapped = a.from
		laketest.Check(f.t, a.from.Process.Signal(syscall.SIGSTOP))
	case word != "fed":
		f.t.Error("a worker said ", a.line)
	case f.feeders[name] == a.from:
		delete(f.feeders, name)
	}
}

func (f *fleet) handOut() {
	for _, name := range f.behind() {
		f.orders++
		if w := f.workers[f.orders%len(f.workers)]; f.feeders[name] == nil && w != f.trapped {
			f.feeders[name] = w
			w.order(order{Channel: name, Last: f.last})
		}
	}
}

func (f *fleet) checkRows() {
	scan, err := f.table.Scan(f.t.Context())
	laketest.Check(f.t, err)
	bySource := map[string][]int{}
	for row := range strings.FieldsSeq(laketest.Drain(f.t, scan)) {
		source, text, _ := strings.Cut(row, "|")
		n, err := strconv.Atoi(text)
		laketest.Check(f.t, err)
		bySource[source] = append(bySource[source], n)
	}
	laketest.Equal(f.t, len(bySource), channels+1)
	slices.Sort(bySource["file"]) // a channel's rows must be in order as they are
	for source, numbers := range bySource {
		want := f.last
		if source == "file" {
			want = files * rowsInFile
		}
		laketest.Equal(f.t, len(numbers), want)
		for i, n := range numbers {
			if n != i+1 {
				f.t.Fatalf("row %d of %s is %d", i+1, source, n)
			}
		}
	}
	laketest.Equal(f.t, len(laketest.Collect(f.t, f.pipe.LoadMetadata().History(f.t.Context(), time.Time{}, time.Time{}))), files)
}

func (f *fleet) checkSweep(opener stage.Opener, access stage.Access) {
	var log strings.Builder
	ctx, later := f.t.Context(), f.open(f.t, func(o *penstock.Options) {
		o.Now, o.Logger = func() time.Time { return time.Now().Add(laketest.Day) }, slog.New(slog.NewTextHandler(&log, nil))
	})
	laketest.Check(f.t, later.Sweep(ctx))
	if orphans := strings.Count(log.String(), "never committed"); orphans < len(traps[1:]) {
		f.t.Errorf("the sweep found %d orphans, though %d killed workers left one each", orphans, len(traps[1:]))
	}

	live, filesErr := f.table.Files(ctx)
	data, dataErr := opener.Open(ctx, f.Storage+"data/", access)
	laketest.Check(f.t, errors.Join(filesErr, dataErr))
	var want, got []string
	for _, file := range live {
		want = append(want, file.Path)
	}
	for _, file := range laketest.Collect(f.t, stage.New("data", "", data).List(ctx, "")) {
		got = append(got, f.Storage+"data/"+file.Path)
	}
	slices.Sort(want)
	laketest.Equal(f.t, strings.Join(got, "\n"), strings.Join(want, "\n"))
}
