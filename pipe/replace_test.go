package pipe_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

var replaceRows = pipe.Options{ReplaceRows: true}

// tracedRig is a rig with no pipe yet, whose table also has the column "origin".
func tracedRig(t *testing.T, dir string) *rig {
	t.Helper()
	r := newRig(t, dir)
	r.ok(r.T.AddColumn(t.Context(), table.Column{Name: "origin", Type: format.Varchar}))
	return r
}

func (r *rig) lastEntry() string {
	r.t.Helper()
	entries := r.entries()
	last := entries[len(entries)-1]
	return fmt.Sprintf("%s %s +%d -%d", last.Path, last.Status, last.RowsLoaded, last.RowsReplaced)
}

// otherStage makes the stage "other", with one file.
func (r *rig) otherStage(path, content string) {
	r.t.Helper()
	other, err := r.CreateStage(r.t.Context(), "other", "")
	r.ok(err)
	r.ok(laketest.Err(other.Put(r.t.Context(), path, strings.NewReader(content))))
}

func TestEachVersionReplacesTheLast(t *testing.T) {
	for name, options := range map[string]pipe.Options{"by name": replaceRows, "polled": {ReplaceRows: true, Poll: day}} {
		t.Run(name, func(t *testing.T) {
			r := tracedRig(t, "").create(traced(), options)
			r.send("b", "9")
			for _, step := range []struct{ content, rows, entry string }{
				{"1\n2\n", "9|b 1|a 2|a", "a LOADED +2 -0"},
				{"3\n", "9|b 3|a", "a LOADED +1 -2"},
				{"3\n", "9|b 3|a", "a LOADED +1 -2"},
				{"1\n2\n", "9|b 1|a 2|a", "a LOADED +2 -1"},
				{"1\n2\n4\n", "9|b 1|a 2|a 4|a", "a LOADED +3 -2"},
				{"5\nbad\n", "9|b 1|a 2|a 4|a", "a LOAD_FAILED +0 -0"},
				{"", "9|b", "a LOADED +0 -3"},
				{"3\n", "9|b 3|a", "a LOADED +1 -0"},
			} {
				r.Put("a", step.content)
				if options.Poll == 0 {
					r.insert("a")
				}
				r.drainTo(step.rows)
				laketest.Equal(t, r.lastEntry(), step.entry)
			}
		})
	}
}

func TestALargeBatchReplacesItsFiles(t *testing.T) {
	const files = 150 // more than bounds can judge one by one
	r := tracedRig(t, "").create(traced(), pipe.Options{ReplaceRows: true, AutoIngest: true})
	for _, content := range []string{"1\n1", "2"} {
		for i := range files {
			r.Put(fmt.Sprintf("it's %d", i), content)
		}
		r.ok(r.p.Drain(t.Context()))
	}
	laketest.Equal(t, r.Rows("id"), strings.TrimSpace(strings.Repeat("2 ", files)))
}

func TestRowsAreReplacedWhateverTheMetadataHasKept(t *testing.T) {
	r := tracedRig(t, "")
	r.Put("a", "1")
	r.Load(traced())
	r.create(traced(), replaceRows)
	r.insert("a")
	r.drainTo("1|a")
	laketest.Equal(t, r.lastEntry(), "a LOAD_SKIPPED +0 -0")
	r.send("a", "2")
	r.drainTo("2|a")
	r.Put("a", "1")
	laketest.Equal(t, r.refresh(pipe.Refresh{}), "a")
	r.drainTo("1|a")
	r.send("a", "2")
	r.drainTo("2|a")

	// Only COPY's record of the first version is left.
	r.Advance(20 * day)
	r.drainTo("2|a")
	r.send("a", "1")
	r.drainTo("1|a")

	r.Advance(100 * day)
	r.drainTo("1|a")
	r.send("a", "3")
	r.drainTo("3|a")
	contains(t, r.entries()[0].Warnings[0], "no load on record")
}

func TestAVersionThatCopyAddedIsReplacedToo(t *testing.T) {
	r := tracedRig(t, "").create(traced(), replaceRows)
	r.send("a", "1")
	r.drainTo("1|a")
	r.send("a", "2")
	r.Load(traced())
	r.drainTo("2|a")
}

func TestANewFileReadsNoDataFileTwice(t *testing.T) {
	r := tracedRig(t, t.TempDir()).create(traced(), replaceRows)
	r.send("a", "1")
	r.send("y", "2")
	r.drainTo("1|a 2|y")
	first := r.Live()[0].Path
	withoutFirst := func(path string) {
		r.ok(os.Rename(first, first+".away"))
		r.send(path, "3")
		r.ok(r.p.Drain(t.Context()))
		r.ok(os.Rename(first+".away", first))
	}
	withoutFirst("z") // the bounds rule this name out
	r.send("m", "3")
	r.ok(r.p.Drain(t.Context()))
	withoutFirst("n")
	laketest.Equal(t, r.Rows(), "1|a 2|y 3|z 3|m 3|n")
}

func TestRowsOfAnotherSourceAreNeverReplaced(t *testing.T) {
	byCopy := func(r *rig) {
		c := traced()
		c.Into, c.From = "t", "other"
		r.ok(laketest.Err(r.Copy(r.t.Context(), c)))
	}
	byPipe := func(r *rig) {
		c := traced()
		c.From = "other"
		r.ok(r.another("q", c, pipe.Options{LoadExisting: true}).Drain(r.t.Context()))
	}
	byPipeLongAgo := func(r *rig) {
		byPipe(r)
		r.Advance(20 * day)
		r.ok(r.Drain(r.t.Context()))
	}
	for says, load := range map[string]func(*rig){"a COPY from": byCopy, `pipe "q" also loaded`: byPipe, `whether pipe "q"`: byPipeLongAgo} {
		t.Run(says, func(t *testing.T) {
			r := tracedRig(t, "").create(traced(), replaceRows)
			r.send("a", "1")
			r.drainTo("1|a")
			r.otherStage("a", "7")
			load(r)
			r.send("a", "2")
			r.send("b", "3")
			r.drainTo("1|a 7|a 3|b")
			contains(t, r.told("a"), says)
			laketest.Says(t, laketest.Err(r.p.Reload(t.Context(), "a")), says)

			r.ok(laketest.Err(r.T.Delete(t.Context(), "origin = 'a'")))
			r.ok(r.p.Retry(t.Context(), "a"))
			r.drainTo("3|b 2|a")
			r.send("a", "4")
			r.drainTo("3|b 4|a")
		})
	}
}

func TestRowsThatAnotherSourceAddsMeanwhileAreNotReplaced(t *testing.T) {
	r := tracedRig(t, t.TempDir()).create(traced(), replaceRows)
	r.otherStage("a", "7")
	r.send("a", "1")
	peer := r.Peer(penstock.Options{})
	r.whileReading(func() {
		c := traced()
		c.Into, c.From = "t", "other"
		r.ok(laketest.Err(peer.Copy(t.Context(), c)))
	})
	r.drainTo("7|a")
	contains(t, r.told("a"), "a COPY from")
}

// whileReading calls meanwhile once, as the next staged file is read.
func (r *rig) whileReading(meanwhile func()) {
	var mu sync.Mutex
	r.Storage.Before = func(op, _ string, _ int64) error {
		if op == "read" && mu.TryLock() {
			meanwhile()
		}
		return nil
	}
}

func TestASlowWorkerDoesNotPutAnOlderVersionBack(t *testing.T) {
	laketest.SQLiteOnly(t) // where no lease keeps the second worker away
	for _, latest := range []string{"3", "1"} {
		r := tracedRig(t, t.TempDir()).create(traced(), replaceRows)
		r.send("a", "1")
		r.drainTo("1|a")
		peer := r.Peer(penstock.Options{})
		r.send("a", "22")
		r.whileReading(func() {
			r.send("a", latest)
			r.ok(peer.Drain(t.Context()))
		})
		r.drainTo(latest + "|a")
	}
}

func TestWorkersAtOnceLeaveOneVersion(t *testing.T) {
	r := tracedRig(t, t.TempDir()).create(traced(), replaceRows)
	peer := r.Peer(penstock.Options{})
	var workers sync.WaitGroup
	for version := range 6 {
		r.send("a", strconv.Itoa(version%4))
		db := []*penstock.DB{r.DB, peer.DB}[version%2]
		workers.Go(func() {
			if err := db.Drain(t.Context()); err != nil {
				t.Error(err)
			}
		})
		if rows := r.Rows(); strings.Contains(rows, " ") {
			t.Errorf("the table has several versions: %s", rows)
		}
	}
	workers.Wait()
	r.drainTo("1|a")
}

// The worker finds that the table has the file's rows, and another process then replaces those.
func TestAnEventIsNotDroppedForRowsThatAreGoneSince(t *testing.T) {
	r := tracedRig(t, t.TempDir()).create(traced(), replaceRows)
	r.send("a", "1")
	r.drainTo("1|a")
	other, err := r.Peer(penstock.Options{}).Pipe(t.Context(), "p")
	r.ok(err)
	r.insert("a")
	r.send("b", "9")
	r.whileReading(func() {
		r.Put("a", "22")
		r.ok(laketest.Err(other.Reload(t.Context(), "a")))
		r.Put("a", "1")
	})
	r.drainTo("1|a 9|b")
}

func TestOldRowsThatHaveAnotherNameOrNoneStopAReplacement(t *testing.T) {
	r := tracedRig(t, "")
	r.Put("unnamed", "1")
	r.Load(pipe.Copy{Columns: []string{"id"}})
	r.Put("day/a", "2")
	below := traced()
	below.Into, below.From = "t", "test://day/"
	r.ok(laketest.Err(r.Copy(t.Context(), below)))
	r.create(traced(), replaceRows)
	r.send("caf\xe9", "3")
	r.drainTo("1|NULL 2|a 3|caf\ufffd")

	for path, says := range map[string]string{"unnamed": "some rows have no name", "day/a": `under the name "a"`, "caf\xe8": "not UTF-8"} {
		r.send(path, "44")
		r.drainTo("1|NULL 2|a 3|caf\ufffd")
		entries := r.entries()
		contains(t, entries[len(entries)-1].FirstError.Message, says)
	}
}

func TestReplaceRowsNeedsAColumnOfFileNames(t *testing.T) {
	r, ctx := tracedRig(t, ""), t.Context()
	r.ok(r.T.AddColumn(ctx, table.Column{Name: "short", Type: "VARCHAR(8)"}))
	selecting := func(column, expression string) pipe.Copy {
		return pipe.Copy{Columns: []string{"id", column}, Select: []string{"$1", expression}, TruncateColumns: true}
	}
	deduplicating := traced()
	deduplicating.DedupByContent = true
	for says, c := range map[string]pipe.Copy{
		"IncludeMetadata or Select": {},
		"loaded unchanged":          selecting("origin", "UPPER(METADATA$FILENAME)"),
		"no VARCHAR column":         selecting("origin", "METADATA$FILENAME::VARCHAR(3)"),
		"could cut":                 selecting("short", "METADATA$FILENAME"),
		"DedupByContent":            deduplicating,
	} {
		laketest.Says(t, laketest.Err(r.CreatePipe(ctx, "p", laketest.FromIn(c), replaceRows)), says)
	}
	both := pipe.Options{ReplaceRows: true, EveryVersion: true}
	laketest.Says(t, laketest.Err(r.CreatePipe(ctx, "p", laketest.FromIn(traced()), both)), "exclude each other")

	r.create(selecting("origin", "metadata$filename::STRING"), replaceRows)
	r.send("a", "1")
	r.drainTo("1|a|NULL")
	r.send("a", "2")
	r.drainTo("2|a|NULL")
	r.ok(r.T.DropColumn(ctx, "origin"))
	r.send("a", "3")
	laketest.Says(t, r.p.Drain(ctx), `"origin"`)
	r.hasState(pipe.StalledCompilation, 1)
}

func TestAReplacementMayEvolveTheTable(t *testing.T) {
	r := tracedRig(t, "")
	r.ok(r.T.SetOptions(t.Context(), table.Options{Evolve: true}))
	c := traced()
	c.Format, c.Match = format.JSON{}, format.ByName
	r.create(c, replaceRows)
	r.send("a", `{"id":1}`)
	r.send("b", `{"id":2}`)
	r.drainTo("1|a 2|b")
	r.send("a", `{"id":3,"note":"new"}`)
	r.drainTo("2|b|NULL 3|a|new")
}

func TestReloadOfOneFile(t *testing.T) {
	c := traced()
	c.Pattern = "[a-z]"
	r, ctx := tracedRig(t, "").create(c), t.Context()
	r.send("a", "1\n2")
	r.send("b", "3")
	r.drainTo("1|a 2|a 3|b")
	r.send("a", "4")
	r.drainTo("1|a 2|a 3|b")

	for _, replaced := range []int64{2, 1} {
		outcome, err := r.p.Reload(ctx, "a")
		r.ok(err)
		laketest.Equal(t, outcome.RowsReplaced, replaced)
		laketest.Equal(t, r.Rows(), "3|b 4|a")
	}
	r.insert("a")
	r.drainTo("3|b 4|a")

	r.Put("a", "bad")
	laketest.Says(t, laketest.Err(r.p.Reload(ctx, "a")), "nothing was changed: file")
	laketest.Is(t, laketest.Err(r.p.Reload(ctx, "c")), stage.ErrNotFound)
	laketest.Is(t, laketest.Err(r.p.Reload(ctx, "../a")), stage.ErrInvalidPath)
	laketest.Says(t, laketest.Err(r.p.Reload(ctx, "a1")), "Pattern")
	laketest.Says(t, laketest.Err(r.another("plain", pipe.Copy{}).Reload(ctx, "b")), "METADATA$FILENAME")
	r.ok(r.p.Pause(ctx))
	laketest.Is(t, laketest.Err(r.p.Reload(ctx, "b")), pipe.ErrNotRunning)
	laketest.Equal(t, r.Rows(), "3|b 4|a")
	laketest.Equal(t, r.lastEntry(), "a LOADED +1 -1")
}
