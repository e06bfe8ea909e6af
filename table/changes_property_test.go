package table_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// replica is a copy of a table that only a consumer's changes keep up to date.
type replica struct {
	consumer *table.Consumer
	rows     []string
}

// sameInEveryType spells rows so that widening the key changes none. An added column has "7" in older rows.
func sameInEveryType(rows []string, columns int) []string {
	for i, row := range rows {
		rows[i] = strings.Replace(row, ".0|", "|", 1) + strings.Repeat("|7", columns-1-strings.Count(row, "|"))
	}
	return rows
}

func keyOf(row string) string { return row[:strings.IndexByte(row, '|')] }

// catchUp fails on a change that does not fit the copy, and then unless the copy equals the table.
func (r *replica) catchUp(t *testing.T, l *laketest.Lake, columns int, isKeyed bool) {
	t.Helper()
	spelled := func(record arrow.Record) []string {
		if record == nil {
			return nil
		}
		return sameInEveryType(laketest.Render(record), columns)
	}
	sameInEveryType(r.rows, columns)
	for range 2 { // the first may have only the initial rows
		changes, err := r.consumer.Changes(t.Context())
		laketest.Check(t, err)
		deletedBy := map[string]table.Cursor{}
		for _, c := range laketest.Collect(t, changes.Records(t.Context())) {
			before, after := spelled(c.Old), spelled(c.New)
			for i, row := range before {
				at := slices.Index(r.rows, row)
				if at < 0 || c.Action == table.Update && (!isKeyed || keyOf(after[i]) != keyOf(row)) {
					t.Fatalf("%s of %q to %q does not fit the copy %q", c.Action, before, after, r.rows)
				}
				r.rows = slices.Delete(r.rows, at, at+1)
				deletedBy[keyOf(row)] = c.After
			}
			for _, row := range after {
				if commit, wasDeleted := deletedBy[keyOf(row)]; isKeyed && c.Action == table.Insert && wasDeleted && commit == c.After {
					t.Fatalf("the update to %q came as a delete and an insert", row)
				}
			}
			r.rows = append(r.rows, after...)
		}
		laketest.Check(t, r.consumer.Advance(t.Context(), changes.End()))
	}
	want := sameInEveryType(strings.Fields(l.Rows()), columns)
	if !slices.Equal(slices.Sorted(slices.Values(r.rows)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("the copy has %q, and the table %q", r.rows, want)
	}
}

func TestApplyingTheFeedGivesTheTable(t *testing.T) {
	kinds := []*table.Upsert{nil, keyedByID.Upsert, {Key: []string{"id"}, SequenceBy: "seq", DeleteWhen: "v = 'gone'"}}
	for seed := range uint64(6) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			followRandomHistory(t, rand.New(rand.NewPCG(seed, 20)), kinds[seed%3])
		})
	}
}

func followRandomHistory(t *testing.T, random *rand.Rand, upsert *table.Upsert) {
	ctx := t.Context()
	l := laketest.Open(t, "", penstock.Options{}).Define("id INT, seq INT, v VARCHAR", table.Options{Upsert: upsert})
	columns := 3
	replicas := []*replica{{consumer: consumerOf(t, l, "first")}}
	load := func(step int, deleteWhere string) {
		var files []string
		for i := range 1 + random.IntN(2) {
			var text strings.Builder
			for range 1 + random.IntN(8) {
				value := []string{"gone", "a", "b", "c", "d"}[random.IntN(5)]
				fmt.Fprintf(&text, "%d,%d,%s%s\n", random.IntN(25), step+random.IntN(10), value, strings.Repeat(",1", columns-3))
			}
			files = append(files, fmt.Sprint(step, "-", i))
			l.Put(files[i], text.String())
		}
		l.Load(pipe.Copy{Files: files, DeleteWhere: deleteWhere})
	}
	for step := range 100 {
		someRows := fmt.Sprintf("id %% 5 = %d", random.IntN(5))
		switch n := random.IntN(40); {
		case n < 14:
			load(step, "")
		case n < 17:
			load(step, someRows)
		case n < 21:
			deleteWhere(t, l, someRows)
		case n < 26:
			laketest.Check(t, l.T.Compact(ctx))
		case n < 27:
			laketest.Check(t, l.T.Truncate(ctx))
		case n < 28:
			laketest.Check(t, l.T.AddColumn(ctx, table.Column{Name: fmt.Sprint("c", step), Type: format.Int, Default: "7"}))
			columns++
		case n < 29:
			laketest.Check(t, l.T.WidenColumn(ctx, "id", "NUMBER(30,1)"))
		case n < 34:
			age(t, l, 2*time.Hour)
		case n < 36:
			replicas = append(replicas, &replica{consumer: consumerOf(t, l, fmt.Sprint(step), table.ConsumerOptions{InitialRows: true})})
		default:
			replicas[random.IntN(len(replicas))].catchUp(t, l, columns, upsert != nil)
		}
	}
	for _, r := range replicas {
		r.catchUp(t, l, columns, upsert != nil)
	}
}

// The rows are about twice what the sort may hold.
func TestLargeUpdatesArePairedOnDisk(t *testing.T) {
	const rows = 30_000
	type row struct {
		ID, Round int
		Padding   string
	}
	l := laketest.Open(t, t.TempDir(), penstock.Options{MemoryLimit: 64 << 20})
	l.Define("id INT, round INT, padding VARCHAR", table.Options{Upsert: &table.Upsert{Key: []string{"id"}}})
	padding := strings.Repeat("x", 300)
	load := func(round, step int) {
		var text strings.Builder
		for i := range rows {
			fmt.Fprintf(&text, "%d,%d,%s\n", i*step%rows, round, padding)
		}
		l.Put(strconv.Itoa(round), text.String())
		l.Load(pipe.Copy{})
	}
	load(0, 1)
	start := cursorOf(t, l)
	load(1, 7)
	load(2, 11)
	count := 0
	for c, err := range table.ChangedStructs[row](t.Context(), changesAfter(t, l, start)) {
		laketest.Check(t, err)
		id, round := count%rows, count/rows
		if c.Action != table.Update || c.Old != (row{id, round, padding}) || c.New != (row{id, round + 1, padding}) {
			t.Fatalf("change %d is %v", count, c)
		}
		count++
	}
	laketest.Equal(t, count, 2*rows)
	charged, _ := l.Charged()
	laketest.Equal(t, charged, 0)
}

func TestChangesOfManyCommits(t *testing.T) {
	const commits = 1010 // more than the feed plans at a time
	type row struct{ N int }
	l := laketest.Open(t, "", penstock.Options{}).Define("n INT")
	start := cursorOf(t, l)
	for i := range commits {
		execute(t, l, fmt.Sprintf("INSERT INTO t VALUES (%d)", i))
	}
	changes := laketest.Collect(t, table.ChangedStructs[row](t.Context(), changesAfter(t, l, start)))
	laketest.Equal(t, len(changes), commits)
	for i, c := range changes {
		laketest.Equal(t, c.New.N, i)
	}
}
