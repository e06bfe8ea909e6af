package table_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

const versionedColumns = "id INT, seq INT, v VARCHAR"

// versioned is a table in which a row whose v is "gone" deletes its key.
func versioned() table.Options {
	return table.Options{Upsert: &table.Upsert{Key: []string{"id"}, SequenceBy: "seq", DeleteWhen: "v = 'gone'"}}
}

func keyedBy(columns ...string) table.Options {
	return table.Options{Upsert: &table.Upsert{Key: columns}}
}

// upsert makes one commit of each text, whose rows have spaces between them.
func upsert(l *laketest.Lake, commits ...string) {
	for _, rows := range commits {
		l.Put("rows", strings.ReplaceAll(rows, " ", "\n"))
		l.Load(pipe.Copy{Files: []string{"rows"}, Force: true, Purge: true})
	}
}

func sortedRows(l *laketest.Lake) string {
	return strings.Join(slices.Sorted(strings.FieldsSeq(l.Rows())), " ")
}

func filesEndingIn(t *testing.T, dir, ending string) (paths []string) {
	laketest.Check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ending) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func expectSound(t *testing.T, l *laketest.Lake) {
	t.Helper()
	found, err := l.Verify(t.Context())
	laketest.Check(t, err)
	laketest.Check(t, found.Err())
	laketest.Equal(t, len(found.Problems), 0)
}

func TestKeyedTableHasOneRowForEachKey(t *testing.T) {
	for name, c := range map[string]struct {
		commits []string
		want    string
	}{
		"an insert and an update in one commit": {[]string{"1,1,a 1,2,b"}, "1|2|b"},
		"out of order in one commit":            {[]string{"1,2,b 1,1,a 2,1,c"}, "1|2|b 2|1|c"},
		"a tie in one commit":                   {[]string{"1,1,a 1,1,b"}, "1|1|b"},
		"an update":                             {[]string{"1,1,a 2,1,a", "1,2,b"}, "1|2|b 2|1|a"},
		"a tie":                                 {[]string{"1,1,a", "1,1,b"}, "1|1|b"},
		"a late row":                            {[]string{"1,2,b", "1,1,a"}, "1|2|b"},
		"sequences below zero":                  {[]string{"1,-1,a 2,-2,a", "1,-2,b 2,0,b"}, "1|-1|a 2|0|b"},
		"a snapshot that overlaps the stream":   {[]string{"1,5,b 2,5,b", "1,1,a 2,5,b 3,1,a"}, "1|5|b 2|5|b 3|1|a"},
		"a delete":                              {[]string{"1,1,a 2,1,a", "1,2,gone"}, "2|1|a"},
		"a late delete":                         {[]string{"1,2,a", "1,1,gone"}, "1|2|a"},
		"a late row after a delete":             {[]string{"1,1,a", "1,3,gone", "1,2,b"}, ""},
		"a delete before its row":               {[]string{"1,3,gone", "1,2,b"}, ""},
		"a delete before its row in one commit": {[]string{"1,3,gone 1,2,b"}, ""},
		"a new row after a delete":              {[]string{"1,1,a", "1,2,gone", "1,3,b", "1,4,c"}, "1|4|c"},
		"a delete and a new row in one commit":  {[]string{"1,1,a", "1,2,gone 1,2,b"}, "1|2|b"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, compacts := range []bool{false, true} {
				l := laketest.Open(t, "", penstock.Options{}).Define(versionedColumns, versioned())
				for _, rows := range c.commits {
					upsert(l, rows)
					if compacts {
						laketest.Check(t, l.T.Compact(t.Context()))
					}
				}
				laketest.Equal(t, sortedRows(l), c.want)
				expectSound(t, l)
			}
		})
	}
}

func TestKeysOfEveryType(t *testing.T) {
	for kind, values := range map[string][3]string{ // the first two are one key
		"VARCHAR":          {"a", "a", "A"},
		"NUMBER(38,4)":     {"123456789012345678901234567890.5", "123456789012345678901234567890.50", "123456789012345678901234567890.05"},
		"NUMBER(5,2)":      {"-10", "-10.00", "-1"},
		"BOOLEAN":          {"true", "TRUE", "false"},
		"BINARY":           {"0a", "0A", "0a00"},
		"DATE":             {"2025-01-02", "2025-01-02", "1925-01-02"},
		"TIME":             {"10:00:00", "10:00:00.000", "10:00:00.001"},
		"TIMESTAMP_TZ":     {"2025-01-02T10:00:00+01:00", "2025-01-02T09:00:00Z", "2025-01-02T10:00:00Z"},
		"TIMESTAMP_NTZ(9)": {"2025-01-02T10:00:00.000000001", "2025-01-02T10:00:00.000000001", "2025-01-02T10:00:00.000000002"},
	} {
		t.Run(kind, func(t *testing.T) {
			l := laketest.Open(t, "", penstock.Options{}).Define("k "+kind+", n INT", keyedBy("k"))
			upsert(l, values[0]+",0", values[1]+",1", values[2]+",2")
			laketest.Equal(t, l.Rows("n"), "1 2")
		})
	}
}

func TestPartsOfAKeyDoNotRunTogether(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{}).Define("a VARCHAR, b VARCHAR, n INT", keyedBy("a", "b"))
	upsert(l, "ab,c,1 a,bc,2 c,ab,3", "a,bc,4")
	laketest.Equal(t, l.Rows("n"), "1 3 4")
}

func TestUpsertRewritesNoFile(t *testing.T) {
	l := laketest.OnDisk(t, versionedColumns, versioned())
	upsert(l, "1,1,a 2,1,a")
	first := l.Live()[0].Path
	upsert(l, "1,2,b")
	laketest.Equal(t, len(filesEndingIn(t, filepath.Dir(first), ".parquet")), 2)
	laketest.Is(t, laketest.Err(l.T.Files(t.Context())), table.ErrDeletedRows)

	laketest.Check(t, l.T.Compact(t.Context()))
	laketest.Equal(t, l.Live()[0].Rows, 2)
	l.Advance(laketest.Day)
	laketest.Check(t, l.Sweep(t.Context()))
	laketest.Equal(t, l.Stored(), 2) // a data file and its index
	laketest.Equal(t, l.Rows(), "2|1|a 1|2|b")
}

func TestDeletedKeysAreRememberedForAWhile(t *testing.T) {
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{}).Define(versionedColumns, versioned())
	upsert(l, "1,5,gone", "2,5,gone")
	l.Advance(7*laketest.Day - time.Minute)
	laketest.Check(t, l.T.Compact(t.Context()))
	upsert(l, "1,4,late")
	laketest.Equal(t, l.Rows(), "")

	l.Advance(2 * time.Minute)
	upsert(l, "1,4,forgotten")
	laketest.Equal(t, l.Rows(), "1|4|forgotten")

	l.Advance(8 * laketest.Day)
	laketest.Check(t, l.T.Compact(t.Context()))
	l.Advance(laketest.Day)
	laketest.Check(t, l.Sweep(t.Context()))
	laketest.Equal(t, len(filesEndingIn(t, dir, ".tombstones")), 0)
}

// A small load stops looking once it has found a key's row, so only a large load meets both the row and the tombstone.
func TestATombstoneThatCountsAgainTakesNoLiveRow(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{}).Define(versionedColumns, versioned())
	upsert(l, "0,9,gone")
	l.Advance(8 * laketest.Day)
	upsert(l, "0,1,back")
	forever := versioned()
	forever.Upsert.RememberDeletes = loadmeta.Forever
	laketest.Check(t, l.T.SetOptions(t.Context(), forever))
	upsert(l, numberedRows(0, 20_000, "2,new"))
	first, _, _ := strings.Cut(l.Rows(), " ")
	laketest.Equal(t, first, "0|2|new")
}

func numberedRows(from, to int, rest string) string {
	rows := make([]string, 0, to-from)
	for id := from; id < to; id++ {
		rows = append(rows, fmt.Sprintf("%d,%s", id, rest))
	}
	return strings.Join(rows, " ")
}

func TestDeleteFromAKeyedTable(t *testing.T) {
	l := laketest.OnDisk(t, versionedColumns, versioned())
	upsert(l, "1,1,a 2,1,a 3,1,a", "2,2,b")
	deleted, err := l.T.Delete(t.Context(), "v = 'a' AND id < 3")
	laketest.Check(t, err)
	laketest.Equal(t, deleted, 1)
	upsert(l, "1,1,a") // delivered again
	laketest.Equal(t, sortedRows(l), "2|2|b 3|1|a")
	upsert(l, "1,2,c")
	laketest.Equal(t, sortedRows(l), "1|2|c 2|2|b 3|1|a")
	expectSound(t, l)
}

func TestTruncationForgetsDeletedKeys(t *testing.T) {
	l := laketest.OnDisk(t, versionedColumns, versioned())
	upsert(l, "1,5,gone 2,5,a")
	laketest.Check(t, l.T.Truncate(t.Context()))
	upsert(l, "1,1,b 2,1,b")
	laketest.Equal(t, l.Rows(), "1|1|b 2|1|b")
}

func TestAnIndexIsMadeAgain(t *testing.T) {
	for name, spoil := range map[string]func(path string) error{
		"missing": os.Remove,
		"damaged": func(path string) error { return os.WriteFile(path, make([]byte, 4096), 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			l := laketest.Open(t, dir, penstock.Options{}).Define(versionedColumns, versioned())
			upsert(l, "1,2,a 2,2,a 3,1,a 3,2,b")
			laketest.Check(t, spoil(filesEndingIn(t, dir, ".keys")[0]))
			upsert(l, "1,3,c 2,1,late 3,1,late")
			laketest.Equal(t, sortedRows(l), "1|3|c 2|2|a 3|2|b")
			expectSound(t, l)
		})
	}
}

func TestLostTombstonesAreAnError(t *testing.T) {
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{}).Define(versionedColumns, versioned())
	upsert(l, "1,5,gone")
	laketest.Check(t, os.Remove(filesEndingIn(t, dir, ".tombstones")[0]))
	l.Put("late", "1,1,a")
	laketest.Says(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(pipe.Copy{}))), ".tombstones")
	found, err := l.Verify(t.Context())
	laketest.Check(t, err)
	laketest.Is(t, found.Err(), penstock.ErrDamaged)
}

func TestKeysAndSequencesOutlastWidening(t *testing.T) {
	l := laketest.OnDisk(t, versionedColumns, versioned())
	upsert(l, "10,5,a 20,5,a 30,5,gone 40,5,a", "40,6,b")
	laketest.Check(t, l.T.WidenColumn(t.Context(), "id", "NUMBER(25,2)"))
	laketest.Check(t, l.T.WidenColumn(t.Context(), "seq", "NUMBER(21,1)"))
	upsert(l, "10,4.9,late 20,5.1,b 30,4.9,late 0.1,1,new")
	laketest.Equal(t, sortedRows(l), "0.10|1.0|new 10.00|5.0|a 20.00|5.1|b 40.00|6.0|b")
	expectSound(t, l)
}

func TestKeyedRowsExpire(t *testing.T) {
	options := keyedBy("id")
	options.ExpireBy, options.ExpireAfter = "day", 30*laketest.Day
	l := laketest.OnDisk(t, "id INT, day DATE", options)
	upsert(l, "1,2025-01-01 2,2025-01-01 3,2025-03-01", "2,2025-03-01 3,2025-01-01")
	laketest.Check(t, l.T.Compact(t.Context()))
	laketest.Equal(t, l.Rows("id"), "2")
}

func TestErasureLeavesNoTextOfAKey(t *testing.T) {
	const private = "zelda@example.com"
	dir := t.TempDir()
	l := laketest.Open(t, dir, penstock.Options{}).Define("id VARCHAR, seq INT, v VARCHAR", versioned())
	upsert(l, private+",1,a link,1,a", private+",2,b ganon,1,a")
	_, err := l.Erase(t.Context(), penstock.Erasure{Table: "t", Where: "id = '" + private + "'", Text: private})
	laketest.Check(t, err)
	left, err := laketest.FilesWith(dir, private)
	laketest.Check(t, err)
	laketest.Equal(t, len(left), 0)

	upsert(l, private+",2,b")
	laketest.Equal(t, sortedRows(l), "ganon|1|a link|1|a")
}

func TestBackupOfAKeyedTable(t *testing.T) {
	laketest.SQLiteOnly(t)
	l := laketest.OnDisk(t, versionedColumns, versioned())
	upsert(l, "1,1,a 2,1,a 3,1,a", "1,2,b 2,2,gone")
	dir := t.TempDir()
	laketest.Check(t, l.Backup(t.Context(), dir))
	restored := laketest.Open(t, dir, penstock.Options{}).Define(versionedColumns, versioned())
	upsert(restored, "1,1,late 2,1,late 3,2,b")
	laketest.Equal(t, sortedRows(restored), "1|2|b 3|2|b")
	expectSound(t, restored)
}

func TestARowThatFailsDeleteWhenIsRejected(t *testing.T) {
	options := keyedBy("id")
	options.Upsert.DeleteWhen = "flag::INT = 1"
	l := laketest.OnDisk(t, "id INT, flag VARCHAR", options)
	l.Put("a", "1,0\n2,what\n3,0\n3,1\n4,")
	laketest.Equal(t, l.Load(pipe.Copy{OnError: pipe.Continue}).RowsRejected, 1)
	laketest.Equal(t, l.Rows("id"), "1 4")
}

func TestBadKeysAreRefused(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{})
	columns := laketest.Columns("id INT, seq INT, f FLOAT, j VARIANT, s VARCHAR")
	id := []string{"id"}
	for says, u := range map[string]table.Upsert{
		"at least one column":  {},
		`"nope"`:               {Key: []string{"nope"}},
		"twice":                {Key: []string{"id", "ID"}},
		"is FLOAT":             {Key: []string{"f"}},
		"is VARIANT":           {Key: []string{"j"}},
		"a sequence is":        {Key: id, SequenceBy: "s"},
		"is a part of the key": {Key: id, SequenceBy: "id"},
		"only with a sequence": {Key: id, RememberDeletes: time.Hour},
		"below zero":           {Key: id, SequenceBy: "seq", RememberDeletes: -time.Hour},
		"must be BOOLEAN":      {Key: id, DeleteWhen: "seq"},
		"its row alone":        {Key: id, DeleteWhen: "s < CURRENT_DATE()::VARCHAR"},
	} {
		laketest.Says(t, laketest.Err(l.CreateTable(t.Context(), "t", columns, table.Options{Upsert: &u})), says)
	}
}

func TestAKeyStaysWhileTheTableHasRows(t *testing.T) {
	l := laketest.OnDisk(t, versionedColumns, versioned())
	ctx := t.Context()
	upsert(l, "1,1,a")
	laketest.Says(t, l.T.SetOptions(ctx, keyedBy("v")), "only while it has no rows")
	laketest.Says(t, l.T.SetOptions(ctx, table.Options{}), "only while it has no rows")
	laketest.Says(t, l.T.DropColumn(ctx, "id"), "must stay")
	laketest.Is(t, laketest.Err(l.CreateTable(ctx, "t", laketest.Columns(versionedColumns))), penstock.ErrDiffers)

	laketest.Check(t, l.T.RenameColumn(ctx, "id", "number"))
	upsert(l, "1,2,b")
	laketest.Equal(t, l.Rows(), "1|2|b")
}

// The other change is made from within the load, which has read the table's definition and has yet to commit.
func TestUpsertIsOvertaken(t *testing.T) {
	deleting := func(ctx context.Context, l *laketest.Lake) error { return laketest.Err(l.T.Delete(ctx, "id = 1")) }
	for name, c := range map[string]struct {
		other func(context.Context, *laketest.Lake) error
		want  string
	}{
		"a newer row":  {func(_ context.Context, l *laketest.Lake) error { upsert(l, "1,9,c"); return nil }, "1|9|c 2|1|a"},
		"an older row": {func(_ context.Context, l *laketest.Lake) error { upsert(l, "1,2,c"); return nil }, "1|5|b 2|1|a"},
		"a delete":     {deleting, "1|5|b 2|1|a"},
		"a truncation": {func(ctx context.Context, l *laketest.Lake) error { return l.T.Truncate(ctx) }, "1|5|b"},
		"a new column": {func(ctx context.Context, l *laketest.Lake) error {
			return l.T.AddColumn(ctx, laketest.Columns("n INT")[0])
		}, "1|5|b|NULL 2|1|a|NULL"},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.OnDisk(t, versionedColumns, versioned())
			upsert(l, "1,1,a 2,1,a")
			peer := l.Peer(penstock.Options{})
			l.Put("mine", "1,5,b")
			isOvertaken := false
			l.Storage.Before = func(op, path string, _ int64) error {
				if path != "mine" || op != "open" || isOvertaken {
					return nil
				}
				isOvertaken = true
				return c.other(t.Context(), peer)
			}
			l.Load(pipe.Copy{Files: []string{"mine"}, Columns: []string{"id", "seq", "v"}})
			laketest.Equal(t, isOvertaken, true)
			laketest.Equal(t, sortedRows(l), c.want)
		})
	}
}

// The larger loads have several data files, and several ranges of hashes.
func TestLargeLoadsAgreeWithAMap(t *testing.T) {
	options := versioned()
	options.TargetFileSize = 1 << 20
	l := laketest.Open(t, "", penstock.Options{}).Define(versionedColumns, options)
	type row struct {
		ID, Seq int
		V       string
	}
	random := rand.New(rand.NewPCG(1, 1))
	latest := map[int]row{}
	for load, size := range []int{100, 600_000, 1000, 300_000} {
		var text []byte
		for i := range size {
			r := row{ID: random.IntN(400_000), Seq: random.IntN(4) + load, V: fmt.Sprintf("%040d", i)}
			if random.IntN(10) == 0 {
				r.V = "gone"
			}
			if r.Seq >= latest[r.ID].Seq {
				latest[r.ID] = r
			}
			text = fmt.Appendf(text, "%d,%d,%s ", r.ID, r.Seq, r.V)
		}
		upsert(l, string(text))
	}
	maps.DeleteFunc(latest, func(_ int, r row) bool { return r.V == "gone" })
	for r, err := range table.Structs[row](t.Context(), l.T) {
		laketest.Check(t, err)
		if r != latest[r.ID] {
			t.Fatalf("got %v, want %v", r, latest[r.ID])
		}
		delete(latest, r.ID)
	}
	laketest.Equal(t, len(latest), 0)
}

// The COPY's row is late at its first try. The other DB then puts in a row that the COPY deletes.
func TestAReloadJudgesItsRowsAgain(t *testing.T) {
	data := &laketest.Storage{Backend: stage.Memory(time.Now)}
	options := penstock.Options{Storage: "data://", Backends: []stage.Opener{stage.Mount("data", data)}}
	l := laketest.Open(t, t.TempDir(), options).Define(versionedColumns, versioned())
	peer := l.Peer(options)
	upsert(l, "1,5,a")
	l.Put("corrected", "1,3,right")
	var isOvertaken atomic.Bool
	data.Before = func(op, path string, _ int64) error {
		if op == "open" && strings.HasSuffix(path, ".keys") && !isOvertaken.Swap(true) {
			upsert(peer, "1,6,wrong")
		}
		return nil
	}
	l.Load(pipe.Copy{Files: []string{"corrected"}, DeleteWhere: "v = 'wrong'"})
	laketest.Equal(t, l.Rows(), "1|3|right")
	expectSound(t, l)
}
