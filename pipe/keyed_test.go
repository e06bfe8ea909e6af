package pipe_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var (
	byID        = table.Options{Upsert: &table.Upsert{Key: []string{"id"}}}
	byIDInOrder = table.Options{Upsert: &table.Upsert{Key: []string{"id"}, SequenceBy: "version", DeleteWhen: "note = 'gone'"}}
)

// keyedRig has no pipe yet.
func keyedRig(t *testing.T, columns string, options table.Options) *rig {
	t.Helper()
	r := &rig{t: t, events: &cloudQueue{arrived: make(chan struct{}, 1)}}
	r.Lake = laketest.Open(t, "", r.options()).Define(columns, options)
	return r
}

// upsertsByFile leaves out the files that changed nothing.
func upsertsByFile(entries []*loadmeta.Entry) string {
	var files []string
	for _, e := range entries {
		if e.Upserts != (loadmeta.Upserts{}) {
			files = append(files, fmt.Sprint(e.Path, e.Upserts))
		}
	}
	return strings.Join(files, " ")
}

// Each file has the key 0, its own key and the next file's, so any other order of the files gives other rows.
func TestFilesUpsertInTheirOrder(t *testing.T) {
	const files, firstLarge, largeAndBad, smallAndBad, empty, secondLarge = 80, 20, 21, 40, 41, 78
	content := func(n int) string {
		rows := fmt.Sprintf("%d,-1,\n0,%d,\n%d,%d,\n%d,%d,\n", n, n, n, n, n+1, n)
		// A file with over 16 MiB of rows gets data files of its own.
		padding := strings.Repeat(fmt.Sprintf("%d,-1,%s\n", n, strings.Repeat("x", 1<<19)), 34)
		switch n {
		case firstLarge, secondLarge:
			return padding + rows
		case largeAndBad:
			return padding + rows + "bad,,\n"
		case smallAndBad:
			return rows + ",1,\n"
		case empty:
			return ""
		default:
			return rows
		}
	}
	var paths, wantCounts []string
	fileOfKey := map[int]int{}
	for n := 1; n <= files; n++ {
		paths = append(paths, fmt.Sprintf("%02d.csv", n))
		if n != largeAndBad && n != smallAndBad && n != empty {
			fileOfKey[0], fileOfKey[n], fileOfKey[n+1] = n, n, n
		}
	}
	var wantRows []string
	counts := make([]loadmeta.Upserts, files+1)
	for key, n := range fileOfKey {
		wantRows = append(wantRows, fmt.Sprintf("%d|%d", key, n))
		if key == 0 || key == firstLarge {
			counts[n].Updated++
		} else {
			counts[n].Inserted++
		}
	}
	for i, path := range paths {
		if counts[i+1] != (loadmeta.Upserts{}) {
			wantCounts = append(wantCounts, fmt.Sprint(path, counts[i+1]))
		}
	}
	total := loadmeta.Upserts{Inserted: int64(len(fileOfKey)) - 2, Updated: 2}

	for name, load := range map[string]func(*rig) loadmeta.Upserts{
		"COPY": func(r *rig) loadmeta.Upserts { return r.Load(pipe.Copy{OnError: pipe.SkipFile}).Upserts },
		"a pipe": func(r *rig) loadmeta.Upserts {
			r.create(pipe.Copy{}).insert(append([]string{"00.csv"}, paths...)...)
			r.ok(r.p.Drain(r.t.Context()))
			return r.status().Upserts
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := keyedRig(t, "id INT, file INT, padding STRING", byID)
			r.Put("00.csv", fmt.Sprintf("0,0,\n%d,0,\n", firstLarge))
			r.Load(pipe.Copy{})
			for i, path := range paths {
				r.Put(path, content(i+1))
			}
			got := load(r)
			laketest.Equal(t, sorted(r.Rows("id", "file")), sorted(strings.Join(wantRows, " ")))
			if name == "COPY" { // the large files give the pipe several commits, in which more rows count
				laketest.Equal(t, got, total)
				laketest.Equal(t, upsertsByFile(history(t, r.Lake)[1:]), strings.Join(wantCounts, " "))
			}
			laketest.Equal(t, got.Inserted, total.Inserted)
		})
	}
}

func TestNamedFilesUpsertInTheOrderGiven(t *testing.T) {
	r := keyedRig(t, "id INT, note STRING", byID)
	r.Put("a.csv", "1,a\n")
	r.Put("b.csv", "1,b\n")
	r.Load(pipe.Copy{Files: []string{"b.csv", "a.csv"}})
	laketest.Equal(t, r.Rows(), "1|a")
}

func TestAGrownFileCountsOnlyItsNewRows(t *testing.T) {
	r := keyedRig(t, "id INT, note STRING", byID)
	r.Put("a.csv", "1,a\n2,a\n")
	r.Put("b.csv", "1,b\n")
	r.Load(pipe.Copy{})
	r.Put("a.csv", "1,a\n2,a\n2,more\n")
	r.Put("c.csv", "3,c\n")
	result := r.Load(pipe.Copy{})
	laketest.Equal(t, sorted(r.Rows()), "1|b 2|more 3|c")
	laketest.Equal(t, result.Files[0].Upserts, loadmeta.Upserts{Updated: 1})
	laketest.Equal(t, result.Files[2].Upserts, loadmeta.Upserts{Inserted: 1})
}

func TestAPipeCountsUpsertsByFileAndInAll(t *testing.T) {
	r := keyedRig(t, "id INT, version INT, note STRING", byIDInOrder).create(pipe.Copy{OnError: pipe.Continue})
	r.send("first.csv", "1,5,a\n2,5,a\n3,5,a\n")
	r.ok(r.p.Drain(t.Context()))

	r.breakStorage("open", "unreadable.csv", errors.New("the disk is away"))
	r.send("z.csv", "1,6,z\n,6,no key\n4,,no version\n")
	r.insert("missing.csv", "first.csv")
	r.send("unreadable.csv", "9,9,u\n")
	r.send("a.csv", "2,6,gone\n3,4,late\n4,1,new\n")
	laketest.Says(t, r.p.Drain(t.Context()), "the disk is away")
	laketest.Equal(t, sorted(r.Rows()), "1|6|z 3|5|a 4|1|new")
	laketest.Equal(t, upsertsByFile(r.entries()), "first.csv{3 0 0 0} z.csv{0 1 0 0} a.csv{1 0 1 1}")
	laketest.Equal(t, r.status().Upserts, loadmeta.Upserts{Inserted: 4, Updated: 1, Deleted: 1, Late: 1})

	r.ok(laketest.Err(r.p.Replace(t.Context(), laketest.FromIn(pipe.Copy{}))))
	laketest.Equal(t, r.status().Upserts, loadmeta.Upserts{})
}

func TestASlowFileIsNotOvertakenIntoAKeyedTable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := keyedRig(t, "id INT, note STRING", byID).create(pipe.Copy{})
		release := r.stall("old")
		defer release()
		r.run()
		r.send("old.csv", "1,old\n")
		r.pass(time.Second)
		r.send("new.csv", "1,new\n")
		drained := make(chan error)
		go func() { drained <- r.p.Drain(t.Context()) }()
		r.pass(2 * time.Second)
		r.hasState(pipe.Running, 2)

		release()
		r.ok(<-drained)
		laketest.Equal(t, r.Rows(), "1|new")
	})
}

func TestAnotherProcessDoesNotOvertakeIntoAKeyedTable(t *testing.T) {
	r := &rig{t: t, Lake: laketest.OnDisk(t, "id INT, note STRING", byID)}
	r.create(pipe.Copy{})
	other, err := r.Peer(penstock.Options{}).Pipe(t.Context(), "p")
	r.ok(err)
	reading, released, drained := make(chan struct{}), make(chan struct{}), make(chan error)
	var hasStalled atomic.Bool
	r.Storage.Before = func(op, _ string, _ int64) error {
		if op == "read" && !hasStalled.Swap(true) {
			close(reading)
			<-released
		}
		return nil
	}
	r.send("old.csv", "1,old\n")
	go func() { drained <- r.p.Drain(t.Context()) }()
	<-reading
	r.send("new.csv", "1,new\n")

	// On SQLite the other process loads both files. On PostgreSQL it waits for the lease, until it gives up.
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if err := other.Drain(ctx); err != nil && ctx.Err() == nil {
		t.Error(err)
	}
	close(released)
	r.ok(<-drained)
	r.drainTo("1|new")
}

func TestAKeyedTableRefusesToReplaceTheRowsOfAFile(t *testing.T) {
	named := laketest.FromIn(pipe.Copy{IncludeMetadata: map[string]pipe.Metadata{"origin": pipe.FileName}})
	const refusal = "cannot be taken back from a keyed table"
	r := keyedRig(t, "id INT, origin STRING", table.Options{})
	replacing := r.another("replacing", named, pipe.Options{ReplaceRows: true})
	r.ok(r.T.SetOptions(t.Context(), byID))
	laketest.Says(t, replacing.Drain(t.Context()), refusal)
	laketest.Says(t, laketest.Err(r.CreatePipe(t.Context(), "other", named, pipe.Options{ReplaceRows: true})), refusal)

	r.create(named)
	r.send("old.csv", "1\n")
	r.send("new.csv", "1\n")
	r.drainTo("1|new.csv")
	laketest.Says(t, laketest.Err(r.p.Reload(t.Context(), "old.csv")), refusal)
	laketest.Equal(t, r.Rows(), "1|new.csv")
}

func TestDeleteWhereLetsACopyLowerASequence(t *testing.T) {
	r := keyedRig(t, "id INT, version INT, note STRING", byIDInOrder)
	r.Put("a.csv", "1,99,wrong\n2,99,wrong\n3,1,a\n")
	r.Load(pipe.Copy{})
	r.Put("b.csv", "1,2,right\n3,2,b\n")
	result := r.Load(pipe.Copy{Prefix: "b", DeleteWhere: "note = 'wrong'"})
	laketest.Equal(t, sorted(r.Rows()), "1|2|right 3|2|b")
	laketest.Equal(t, result.RowsDeleted, 2)
	laketest.Equal(t, result.Upserts, loadmeta.Upserts{Inserted: 1, Updated: 1})
}

func TestAReplayDoesNotUndoNewerRows(t *testing.T) {
	withRejects := func(options table.Options) *rig {
		r := keyedRig(t, "id INT, version INT, note VARCHAR(4)", options)
		r.Put("a.csv", "1,1,first\n2,1,second\n3,2,third\n4,1,fourth\n3,1,a\n")
		r.Load(pipe.Copy{OnError: pipe.Continue})
		r.Put("b.csv", "1,2,new\n2,2,gone\n")
		r.Load(pipe.Copy{})
		r.ok(r.T.WidenColumn(t.Context(), "note", format.Varchar))
		return r
	}

	r := withRejects(byIDInOrder)
	replayed, err := r.Replay(t.Context(), r.T)
	r.ok(err)
	laketest.Equal(t, replayed.Upserts, loadmeta.Upserts{Inserted: 1, Updated: 1, Late: 2})
	laketest.Equal(t, sorted(r.Rows()), "1|2|new 3|2|third 4|1|fourth")

	r = withRejects(byIDInOrder)
	r.Advance(8 * day)
	replayed, err = r.Replay(t.Context(), r.T)
	r.ok(err)
	laketest.Equal(t, replayed.RowsKept, 4)
	contains(t, strings.Join(replayed.Warnings, " "), "older than the table's RememberDeletes")
	laketest.Equal(t, sorted(r.Rows()), "1|2|new 3|1|a")

	r = withRejects(byID)
	laketest.Says(t, laketest.Err(r.Replay(t.Context(), r.T)), "has no sequence")
	laketest.Equal(t, sorted(r.Rows()), "1|2|new 2|2|gone 3|1|a")
}

func TestAReplayedRowLosesATie(t *testing.T) {
	r := keyedRig(t, "id INT, version INT, note VARCHAR(4)", byIDInOrder)
	r.Put("a.csv", "1,1,too long\n2,1,too long\n3,1,older\n9,1,a\n")
	r.Load(pipe.Copy{OnError: pipe.Continue})
	r.Put("b.csv", "1,1,good\n2,1,gone\n3,1,newer\n")
	r.Load(pipe.Copy{OnError: pipe.Continue})
	r.ok(r.T.WidenColumn(t.Context(), "note", format.Varchar))
	replayed, err := r.Replay(t.Context(), r.T)
	r.ok(err)
	laketest.Equal(t, replayed.Upserts, loadmeta.Upserts{Inserted: 1, Late: 3})
	laketest.Equal(t, sorted(r.Rows()), "1|1|good 3|1|newer 9|1|a")
}

func evolvingKeyed(t *testing.T) *laketest.Lake {
	t.Helper()
	l := laketest.Open(t, "", penstock.Options{})
	options := byIDInOrder
	options.Evolve = true
	columns := []table.Column{{Name: "id", Type: format.Int, Exact: true}, {Name: "version", Type: format.Int, Exact: true}, {Name: "note", Type: format.Varchar}}
	var err error
	l.T, err = l.CreateTable(t.Context(), "t", columns, options)
	laketest.Check(t, err)
	return l
}

func TestAKeyedTableEvolves(t *testing.T) {
	l := evolvingKeyed(t)
	load := pipe.Copy{Format: format.JSON{}, OnError: pipe.Continue}
	l.Put("a.json", `{"id":1,"version":2} {"id":2,"version":2} {"id":3,"version":2,"note":"gone"}`)
	l.Load(load)

	// This load widens the key and the sequence, adds a column, and must leave both NOT NULL.
	l.Put("b.json", strings.Join([]string{
		`{"id":1,"version":2.5,"city":"Oslo"}`, `{"id":2,"version":1.5}`, `{"id":3,"version":1.5}`, `{"id":1.5,"version":1}`,
		`{"version":9}`, `{"id":9}`,
	}, "\n"))
	result := l.Load(load)
	laketest.Equal(t, result.Upserts, loadmeta.Upserts{Inserted: 1, Updated: 1, Late: 2})
	laketest.Equal(t, result.RowsRejected, 2)

	l.Put("c.json", `{"id":1.0,"version":2.4} {"id":2,"version":3,"city":"Rome"}`)
	laketest.Equal(t, l.Load(load).Upserts, loadmeta.Upserts{Updated: 1, Late: 1})
	laketest.Equal(t, sorted(l.Rows("city")), "NULL Oslo Rome")
}

// The load is prepared with a wider sequence, and then commits the files of its first try.
func TestAWideningThatNoRowNeedsLeavesTheSequencesAlone(t *testing.T) {
	l := evolvingKeyed(t)
	ch, err := l.OpenChannel(t.Context(), l.T, "c")
	laketest.Check(t, err)
	laketest.Check(t, ch.Append(t.Context(), "1", channel.NDJSON([]byte(`{"id":1,"version":5}`+"\n"+`{"version":1.5}`))))
	laketest.Check(t, ch.Close(t.Context()))
	laketest.Equal(t, l.Rows("id", "version"), "1|5")

	l.Put("a.csv", "1,4,late\n")
	laketest.Equal(t, l.Load(pipe.Copy{}).Upserts, loadmeta.Upserts{Late: 1})
	l.Put("b.csv", "1,6,new\n")
	laketest.Equal(t, l.Load(pipe.Copy{}).Upserts, loadmeta.Upserts{Updated: 1})
}
