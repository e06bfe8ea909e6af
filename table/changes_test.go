package table_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var keyedByID = table.Options{Upsert: &table.Upsert{Key: []string{"id"}, DeleteWhen: "v = 'gone'"}}

// rendered gives each change as +new, -old or old>new.
func rendered(t *testing.T, changes *table.Changes, columns ...string) string {
	t.Helper()
	var all []string
	for _, c := range laketest.Collect(t, changes.Records(t.Context(), columns...)) {
		switch c.Action {
		case table.Insert:
			all = append(all, "+"+strings.Join(laketest.Render(c.New), " +"))
		case table.Delete:
			all = append(all, "-"+strings.Join(laketest.Render(c.Old), " -"))
		case table.Update:
			after := laketest.Render(c.New)
			for i, before := range laketest.Render(c.Old) {
				all = append(all, before+">"+after[i])
			}
		}
	}
	return strings.Join(all, " ")
}

func cursorOf(t *testing.T, l *laketest.Lake) table.Cursor {
	t.Helper()
	cursor, err := l.T.Cursor(t.Context())
	laketest.Check(t, err)
	return cursor
}

func changesAfter(t *testing.T, l *laketest.Lake, after table.Cursor) *table.Changes {
	t.Helper()
	changes, err := l.T.Changes(t.Context(), after)
	laketest.Check(t, err)
	return changes
}

func deleteWhere(t *testing.T, l *laketest.Lake, where string) {
	t.Helper()
	laketest.Check(t, laketest.Err(l.T.Delete(t.Context(), where)))
}

func execute(t *testing.T, l *laketest.Lake, script string) {
	t.Helper()
	laketest.Check(t, laketest.Err(l.Exec(t.Context(), script)))
}

func TestChangesOfKeyedTable(t *testing.T) {
	l := laketest.OnDisk(t, "id INT, v VARCHAR", keyedByID)
	start := cursorOf(t, l)
	loadEach(l, "1,a\n2,b\n3,c", "4,lost\n2,B\n3,gone\n4,d\n9,gone")
	laketest.Check(t, l.T.Compact(t.Context()))
	loadEach(l, "2,BB")
	deleteWhere(t, l, "id = 1")
	laketest.Equal(t, rendered(t, changesAfter(t, l, "")), "+4|d +2|BB")
	laketest.Check(t, l.T.Truncate(t.Context()))

	changes := changesAfter(t, l, start)
	laketest.Equal(t, rendered(t, changes), "+1|a +2|b +3|c -3|c 2|b>2|B +4|d 2|B>2|BB -1|a -4|d -2|BB")
	laketest.Equal(t, rendered(t, changes, "v"), "+a +b +c -c b>B +d B>BB -a -d -BB")
	laketest.Equal(t, changes.End(), cursorOf(t, l))
	laketest.Equal(t, rendered(t, changesAfter(t, l, changes.End())), "")
}

func TestOrdinaryTablePairsNoRows(t *testing.T) {
	l := laketest.OnDisk(t, "id INT, v VARCHAR")
	loadEach(l, "1,a\n2,b\n3,c")
	start := cursorOf(t, l)
	l.Put("again", "2,B")
	l.Load(pipe.Copy{Files: []string{"again"}, DeleteWhere: "id = 2"})
	deleteWhere(t, l, "id = 3")
	laketest.Equal(t, rendered(t, changesAfter(t, l, start)), "-2|b +2|B -3|c")
}

func TestChangedStructs(t *testing.T) {
	type row struct{ V string }
	l := laketest.OnDisk(t, "id INT, v VARCHAR", keyedByID)
	loadEach(l, "1,a\n2,b")
	start := cursorOf(t, l)
	loadEach(l, "1,A\n2,gone")
	middle := cursorOf(t, l)
	l.Advance(time.Minute)
	loadEach(l, "3,c")
	changes := changesAfter(t, l, start)
	laketest.Equal(t, fmt.Sprint(laketest.Collect(t, table.ChangedStructs[row](t.Context(), changes))), fmt.Sprint([]table.RowChange[row]{
		{Action: table.Delete, Old: row{"b"}, After: start, Time: laketest.Start},
		{Action: table.Update, Old: row{"a"}, New: row{"A"}, After: start, Time: laketest.Start},
		{Action: table.Insert, New: row{"c"}, After: middle, Time: l.Now()},
	}))
	for range table.ChangedStructs[row](t.Context(), changes) {
		break
	}
	laketest.Says(t, firstError(table.ChangedStructs[struct{ W string }](t.Context(), changes)), "field W has no column")
	laketest.Says(t, firstError(table.ChangedStructs[row](t.Context(), nil)), "from no table")
	laketest.Says(t, firstError(changes.Records(t.Context(), "w")), `"w"`)
}

func firstError[T any](sequence func(func(T, error) bool)) error {
	for _, err := range sequence {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestRewritesAreNoChanges(t *testing.T) {
	l := laketest.OnDisk(t, "id INT, v VARCHAR, extra INT")
	start := cursorOf(t, l)
	loadEach(l, "1,a,7", "2,b,8")
	loaded := cursorOf(t, l)
	laketest.Check(t, l.T.WidenColumn(t.Context(), "id", "NUMBER(30,1)"))
	laketest.Check(t, l.T.DropColumn(t.Context(), "extra"))
	laketest.Check(t, l.T.AddColumn(t.Context(), table.Column{Name: "n", Type: "INT", Default: "5"}))
	laketest.Check(t, l.T.Compact(t.Context()))
	laketest.Equal(t, cursorOf(t, l), loaded)
	laketest.Equal(t, rendered(t, changesAfter(t, l, start)), "+1.0|a|5 +2.0|b|5")
}

func TestPastRowsHaveTheDefaultOfALaterColumn(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	start := cursorOf(t, l)
	loadEach(l, "1")
	laketest.Check(t, l.T.Truncate(t.Context()))
	laketest.Check(t, l.T.AddColumn(t.Context(), table.Column{Name: "n", Type: "INT", Default: "5"}))
	laketest.Check(t, l.T.AddColumn(t.Context(), table.Column{Name: "required", Type: "INT", NotNull: true}))
	laketest.Equal(t, rendered(t, changesAfter(t, l, start)), "+1|5|NULL -1|5|NULL")
}

func TestExpiryGivesDeletes(t *testing.T) {
	l := laketest.OnDisk(t, "day DATE", table.Options{ExpireBy: "day", ExpireAfter: laketest.Day})
	loadEach(l, "2020-01-01\n2030-01-01", "2021-01-01")
	start := cursorOf(t, l)
	laketest.Check(t, l.T.Compact(t.Context()))
	laketest.Equal(t, rendered(t, changesAfter(t, l, start)), "-2020-01-01 -2021-01-01")
}

func TestUpdatesArePairedByTheKeyOfTheirTime(t *testing.T) {
	l := laketest.OnDisk(t, "id INT, v VARCHAR", table.Options{Upsert: &table.Upsert{Key: []string{"id"}}})
	start := cursorOf(t, l)
	loadEach(l, "1,a\n2,b", "1,b\n2,a")
	laketest.Check(t, l.T.Truncate(t.Context()))
	laketest.Check(t, l.T.SetOptions(t.Context(), table.Options{Upsert: &table.Upsert{Key: []string{"v"}}}))
	l.Load(pipe.Copy{Files: []string{"1,a-2,b"}})
	l.Load(pipe.Copy{})
	laketest.Equal(t, rendered(t, changesAfter(t, l, start)), "+1|a +2|b 1|a>1|b 2|b>2|a -1|b -2|a +1|a +2|b 1|a>2|a 2|b>1|b")
	laketest.Check(t, l.T.DropColumn(t.Context(), "id"))
	laketest.Equal(t, rendered(t, changesAfter(t, l, start)), "+a +b -a -b +b +a -b -a +a +b a>a b>b")
}

func TestBadCursors(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	own := cursorOf(t, l)
	for _, cursor := range []table.Cursor{"x", "..", own + "\x00", own[:len(own)-1]} {
		laketest.Says(t, laketest.Err(l.T.Changes(t.Context(), cursor)), "is not a cursor")
	}
	other := cursorOf(t, laketest.OnDisk(t, "id INT"))
	laketest.Is(t, laketest.Err(l.T.Changes(t.Context(), other)), table.ErrStale)
	laketest.Is(t, l.T.WaitForChanges(t.Context(), other), table.ErrStale)
}

func TestCursorGoesStaleWithItsFiles(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	start := cursorOf(t, l)
	loadEach(l, "1", "2")
	loaded := cursorOf(t, l)
	begun := changesAfter(t, l, start)
	rows := changesAfter(t, l, "")
	laketest.Check(t, l.T.Compact(t.Context()))
	l.Advance(2 * time.Hour)
	laketest.Check(t, l.Sweep(t.Context()))
	laketest.Is(t, laketest.Err(l.T.Changes(t.Context(), start)), table.ErrStale)
	laketest.Is(t, firstError(begun.Records(t.Context())), table.ErrStale)
	laketest.Is(t, firstError(rows.Records(t.Context())), table.ErrStale)
	loadEach(l, "3")
	laketest.Equal(t, rendered(t, changesAfter(t, l, loaded)), "+3")
}

func TestCursorOfRestoredLake(t *testing.T) {
	laketest.SQLiteOnly(t)
	l := laketest.OnDisk(t, "id INT")
	loadEach(l, "1")
	shared := cursorOf(t, l)
	dir := t.TempDir() + "/copy"
	laketest.Check(t, l.Backup(t.Context(), dir))
	loadEach(l, "2")
	lost := cursorOf(t, l)

	restored := laketest.Open(t, dir, penstock.Options{}).Define("id INT")
	laketest.Is(t, laketest.Err(restored.T.Changes(t.Context(), lost)), table.ErrStale)
	loadEach(restored, "3", "4")
	laketest.Is(t, laketest.Err(restored.T.Changes(t.Context(), lost)), table.ErrStale)
	laketest.Equal(t, rendered(t, changesAfter(t, restored, shared)), "+3 +4")
}
