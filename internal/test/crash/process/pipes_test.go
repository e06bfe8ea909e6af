package process_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

var crashSeed = flag.Uint64("crash-seed", 1, "seeds the tests that kill their workers")

// Each of these names a pipe, its table, its stage and its folder. They take
// the files in turn.
var crashPipes = [...]string{"announced", "watched"}

const rowsInFile = 3

// A round is the life of one worker, or of two that overlap.
type round struct {
	killAt  step
	times   int           // that the step is reached
	delay   time.Duration // from there to the kill; with none, the worker is held at the step
	overlap bool
}

func planRounds(random *rand.Rand, cycles int) (rounds []round) {
	for cycle := range cycles {
		first := len(rounds)
		for _, r := range []round{
			{killAt: starting}, {killAt: notifying}, {killAt: writing}, {killAt: committed, overlap: true},
			{killAt: queueing}, {killAt: acknowledging}, {killAt: acknowledged}, {killAt: committing}, {killAt: committed},
		} {
			if r.times = 1; r.killAt != starting && r.killAt != notifying && !r.overlap {
				r.times += random.IntN(2) // there is always work for two
			}
			if cycle%2 == 1 || r.killAt == starting {
				r.delay = time.Duration(1 + random.Int64N(int64(time.Millisecond)<<random.IntN(5)))
			}
			rounds = append(rounds, r)
		}
		latest := rounds[first:]
		random.Shuffle(len(latest), func(i, j int) { latest[i], latest[j] = latest[j], latest[i] })
	}
	return rounds
}

// A kill notes how many files had arrived before it.
type kill struct {
	time    time.Time
	arrived int
}

func TestKilledPipesLoadEachRowOnce(t *testing.T) {
	if dir := os.Getenv(siteVariable); dir != "" {
		site(dir).work(t)
	}
	files, cycles := 10_000, 4
	if testing.Short() || underRace() {
		files, cycles = 1800, 3
	}
	s, random := site(t.TempDir()), rand.New(rand.NewPCG(*crashSeed, 0))
	rounds := planRounds(random, cycles)
	perRound := files / len(rounds)
	p := &producer{site: s, random: rand.New(rand.NewPCG(*crashSeed, 1)), isBad: func(file int) bool {
		return file%perRound < len(crashPipes) && file/perRound < len(rounds) && rounds[file/perRound].killAt == notifying
	}}
	p.setUp(t, files)

	var kills []kill
	var arriving errgroup.Group
	defer func() { laketest.Check(t, arriving.Wait()) }()
	for i, r := range rounds {
		// Some files arrive while no worker runs, and the others while one does.
		laketest.Check(t, p.deliverUpTo(i*perRound+perRound*2/3))
		arrived, victim := p.arrived, s.start(t)
		rest := func() error { return p.deliverUpTo((i + 1) * perRound) }
		if r.overlap {
			// One waits to commit while the other loads the same files. Then they
			// race for new ones, and the winner is killed.
			stale := await(t, committing, victim, nil)
			rival := await(t, idle, s.start(t), nil)
			laketest.Check(t, p.deliverUpTo(i*perRound+perRound*5/6))
			winner := await(t, committed, stale, rival)
			if winner == stale {
				victim = rival
			}
			winner.kill(t)
			kills = append(kills, kill{time.Now(), p.arrived})
			laketest.Check(t, rest()) // so that the other has something to commit
			arrived = p.arrived
		}
		for n := range r.times {
			if await(t, r.killAt, victim, nil); n == 0 {
				arriving.Go(rest)
			}
		}
		if r.delay > 0 {
			advance(t, "", r.delay, victim, nil)
		}
		victim.kill(t)
		kills = append(kills, kill{time.Now(), arrived})
		laketest.Check(t, arriving.Wait())
	}
	laketest.Check(t, errors.Join(p.deliverUpTo(files), p.announce(len(p.late))))

	db, err := s.open(t.Context(), func(step) {})
	laketest.Check(t, err)
	defer func() { laketest.Check(t, db.Close()) }()
	loadedAt := make([]time.Time, files)
	for which := range crashPipes {
		p.drainAndCheck(t, db, which, loadedAt)
	}
	checkKills(t, kills, loadedAt)
}

func underRace() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// checkKills makes sure that the run was a test: the killed workers did most of
// the loading, and died with files still to load.
func checkKills(t *testing.T, kills []kill, loadedAt []time.Time) {
	var midWork, byKilled int
	for _, k := range kills {
		if slices.ContainsFunc(loadedAt[:k.arrived], k.time.Before) {
			midWork++
		}
	}
	for _, at := range loadedAt {
		if at.Before(kills[len(kills)-1].time) {
			byKilled++
		}
	}
	t.Logf("%d of %d kills left files to load; killed workers loaded %d of %d files", midWork, len(kills), byKilled, len(loadedAt))
	if 2*midWork < len(kills) || 2*byKilled < len(loadedAt) {
		t.Error("each should be at least half")
	}
}

// producer moves numbered files into the pipes' folders, and writes the events.
type producer struct {
	site
	random  *rand.Rand
	isBad   func(file int) bool
	url     string // of the announced folder
	arrived int
	late    []int // files whose event is still to be written
}

func fileName(file int) string { return fmt.Sprintf("%05d.csv", file) }

func (p *producer) setUp(t *testing.T, files int) {
	ctx := t.Context()
	laketest.Check(t, errors.Join(os.Mkdir(p.path("outbox"), 0o700), p.append("events", ""), p.append("position", "0")))
	for file := range files {
		var rows []byte
		for row := range rowsInFile {
			rows = fmt.Appendln(rows, file*rowsInFile+row)
		}
		if p.isBad(file) {
			rows = append(rows, "no number\n"...)
		}
		laketest.Check(t, os.WriteFile(p.path("outbox", fileName(file)), rows, 0o600))
	}
	db, err := p.open(ctx, func(step) {})
	laketest.Check(t, err)
	defer func() { laketest.Check(t, db.Close()) }()
	for which, options := range []pipe.Options{{Events: "log"}, {AutoIngest: true}} {
		name := crashPipes[which]
		laketest.Check(t, os.Mkdir(p.path(name), 0o700))
		from, err := db.CreateStage(ctx, name, p.path(name))
		laketest.Check(t, errors.Join(err, laketest.Err(db.CreateTable(ctx, name, laketest.Columns("id INT, scanned TIMESTAMP")))))
		load := pipe.Copy{Into: name, From: name, IncludeMetadata: map[string]pipe.Metadata{"scanned": pipe.StartScanTime}}
		laketest.Check(t, laketest.Err(db.CreatePipe(ctx, name, load, options)))
		if options.Events != "" {
			p.url = from.URL()
		}
	}
}

// deliverUpTo repeats the events of a third of the files, at any distance, and
// holds some events back for later.
func (p *producer) deliverUpTo(end int) error {
	for ; p.arrived < end; p.arrived++ {
		name, which := fileName(p.arrived), p.arrived%len(crashPipes)
		if err := os.Rename(p.path("outbox", name), p.path(crashPipes[which], name)); err != nil {
			return err
		}
		if which == 0 {
			p.late = append(p.late, p.arrived)
		}
		if which == 0 && p.random.IntN(3) == 0 {
			back := p.random.IntN(1 + p.arrived/len(crashPipes)>>p.random.IntN(8))
			p.late = append(p.late, p.arrived-back*len(crashPipes))
		}
	}
	return p.announce(len(p.late) * 3 / 4)
}

func (p *producer) announce(n int) error {
	p.random.Shuffle(len(p.late), func(i, j int) { p.late[i], p.late[j] = p.late[j], p.late[i] })
	var events strings.Builder
	for _, file := range p.late[:n] {
		fmt.Fprintln(&events, p.url+fileName(file))
	}
	p.late = p.late[n:]
	return p.append("events", events.String())
}

// drainAndCheck finishes one pipe's work, and notes when each of its files was loaded.
func (p *producer) drainAndCheck(t *testing.T, db *penstock.DB, which int, loadedAt []time.Time) {
	ctx, name := t.Context(), crashPipes[which]
	loader, pipeErr := db.Pipe(ctx, name)
	into, tableErr := db.Table(ctx, name)
	laketest.Check(t, errors.Join(pipeErr, tableErr))
	laketest.Check(t, loader.Drain(ctx))

	scan, scanErr := into.Scan(ctx, "id")
	notified, notifiedErr := os.ReadFile(p.path("notified"))
	laketest.Check(t, errors.Join(scanErr, notifiedErr))
	rows, history := map[string]int{}, map[string][]*loadmeta.Entry{}
	for id := range strings.FieldsSeq(laketest.Drain(t, scan)) {
		rows[id]++
	}
	for _, e := range laketest.Collect(t, loader.LoadMetadata().History(ctx, time.Time{}, time.Time{})) {
		history[e.Path] = append(history[e.Path], e)
	}

	var faults []string
	for file := which; file < len(loadedAt); file += len(crashPipes) {
		path, status, times := fileName(file), loadmeta.Loaded, 1
		if p.isBad(file) {
			status, times = loadmeta.Failed, 0
		}
		for row := range rowsInFile {
			id := strconv.Itoa(file*rowsInFile + row)
			if rows[id] != times {
				faults = append(faults, fmt.Sprintf("row %s of %s is in the table %d times", id, path, rows[id]))
			}
			delete(rows, id)
		}
		if entries := history[path]; len(entries) != 1 || entries[0].Status != status {
			faults = append(faults, fmt.Sprintf("%s has %d history entries, want one that is %s", path, len(entries), status))
		} else {
			loadedAt[file] = entries[0].Time
		}
		delete(history, path)
		if told := strings.Contains(string(notified), path); told != p.isBad(file) {
			faults = append(faults, fmt.Sprintf("%s should be %s, but notified is %t", path, status, told))
		}
	}
	if len(faults) > 0 {
		t.Errorf("%s has %d faults, first:\n%s", name, len(faults), strings.Join(faults[:min(5, len(faults))], "\n"))
	}
	if len(rows)+len(history) > 0 {
		t.Errorf("%s has %d rows and %d history entries of no file", name, len(rows), len(history))
	}
}
