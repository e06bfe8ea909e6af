package process_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

func TestKilledChannelsKeepEachRowOnce(t *testing.T) {
	names := []string{"a", "b", "c"}
	if dir := os.Getenv(siteVariable); dir != "" {
		site(dir).stream(t, names, 300*time.Millisecond)
	}
	const allKills = 100 // fewer may be over before a grace period is, and so sweep nothing
	kills := allKills
	if testing.Short() || underRace() {
		kills = 21
	}
	s, random := site(t.TempDir()), rand.New(rand.NewPCG(*crashSeed, 2))
	steps := []step{appended, writing, committing, committed, acknowledged, merging, sweeping}
	for i := range kills {
		victim, at := s.start(t), steps[i%len(steps)]
		for range random.IntN(4) {
			await(t, committed, victim, nil)
		}
		await(t, at, victim, nil)
		if random.IntN(2) == 0 { // somewhere between the steps
			advance(t, "", time.Duration(1+random.Int64N(int64(time.Millisecond)<<random.IntN(3))), victim, nil)
		}
		victim.kill(t)
	}

	journal, rows := s.checkStreams(t, names)
	cutOff := map[string]bool{}
	for _, row := range journal[appended] {
		if process, _, _ := strings.Cut(row, "."); !rows[row] {
			cutOff[process] = true
		}
	}
	t.Logf("%d of %d kills left appends uncommitted; %d rows; %d Elastic acknowledgements; the workers swept %d orphans",
		len(cutOff), kills, len(rows), len(journal[acknowledged]), len(journal[sweeping]))
	if 2*len(cutOff) < kills || len(journal[acknowledged]) == 0 || kills == allKills && len(journal[sweeping]) == 0 {
		t.Error("the first should be at least half, and none zero")
	}
}

func TestProcessesFightingOverAChannelNeverInterleave(t *testing.T) {
	names := []string{"contested"}
	if dir := os.Getenv(siteVariable); dir != "" {
		site(dir).stream(t, names, time.Hour)
	}
	bouts := 30
	if testing.Short() || underRace() {
		bouts = 10
	}
	s, random := site(t.TempDir()), rand.New(rand.NewPCG(*crashSeed, 3))
	holder := await(t, committed, s.start(t), nil)
	rival := s.start(t)
	for range bouts {
		// Both run, and the rival opens the channel while the holder appends. The
		// loser is then held back, or neither might ever commit.
		if advance(t, fenced, 20*time.Second, holder, rival) != holder {
			t.Error("the earlier holder was not fenced")
			break
		}
		for range 1 + random.IntN(3) {
			await(t, committed, rival, nil)
		}
		holder, rival = rival, holder
	}
	holder.kill(t)
	rival.kill(t)
	s.checkStreams(t, names)
}

// checkStreams holds the table against what the workers noted, and returns both.
func (s site) checkStreams(t *testing.T, names []string) (journal map[step][]string, rows map[string]bool) {
	ctx := t.Context()
	db, events := s.openEvents(t, &penstock.Options{Now: func() time.Time { return time.Now().Add(2 * time.Hour) }})
	defer func() { laketest.Check(t, db.Close()) }()
	laketest.AgeTemporaryFiles(t, s.path("lake"), 2*time.Hour)
	laketest.Check(t, db.Sweep(ctx))
	s.checkNoStrays(t, events)

	scan, err := events.Scan(ctx)
	laketest.Check(t, err)
	rows = map[string]bool{}
	last, holders := map[string]int{}, map[string][]string{}
	for row := range strings.FieldsSeq(laketest.Drain(t, scan)) {
		if rows[row] {
			t.Fatalf("the row %s was appended once, and is in the table twice", row)
		}
		rows[row] = true
		cells := strings.Split(row, "|")
		holder, name, n := cells[0], cells[1], cells[2]
		if name == elasticName {
			continue
		}
		if last[name]++; n != strconv.Itoa(last[name]) {
			t.Fatalf("row %d of channel %q is %s", last[name], name, row)
		}
		if holders[name] = slices.Compact(append(holders[name], holder)); slices.Index(holders[name], holder) != len(holders[name])-1 {
			t.Fatalf("the row %s follows those of a later holder", row)
		}
	}
	statuses, err := db.Channels(ctx, events)
	laketest.Check(t, err)
	laketest.Equal(t, len(statuses), len(names))
	for _, status := range statuses {
		t.Logf("channel %q has %d rows from %d holders", status.Name, last[status.Name], len(holders[status.Name]))
		laketest.Equal(t, status.OffsetToken, strconv.Itoa(last[status.Name]))
		laketest.Equal(t, status.RowsLoaded, int64(last[status.Name]))
	}

	text, err := os.ReadFile(s.path("journal"))
	laketest.Check(t, err)
	journal = map[step][]string{}
	for line := range strings.Lines(string(text)) {
		if at, row, _ := strings.Cut(line, " "); strings.HasSuffix(row, "\n") {
			journal[step(at)] = append(journal[step(at)], strings.TrimSpace(row))
		}
	}
	for _, row := range slices.Concat(journal[committed], journal[acknowledged]) {
		if !rows[row] {
			t.Fatalf("the row %s was reported as committed, and is not in the table", row)
		}
	}
	return journal, rows
}

func (s site) checkNoStrays(t *testing.T, events *table.Table) {
	listed, err := events.Files(t.Context())
	laketest.Check(t, errors.Join(err, filepath.WalkDir(s.path("lake", "data"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !slices.ContainsFunc(listed, func(f table.File) bool { return filepath.Base(f.Path) == entry.Name() }) {
			t.Errorf("the sweep left %s, which the table does not list", path)
		}
		return err
	})))
}
