package statement_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func selected(t *testing.T, l *laketest.Lake, script string, args ...any) string {
	t.Helper()
	rows, err := l.Exec(t.Context(), script, args...)
	laketest.Check(t, err)
	return laketest.Drain(t, rows)
}

func failureOf(t *testing.T, l *laketest.Lake, script string) error {
	t.Helper()
	return laketest.Err(l.Exec(t.Context(), script+"; SELECT 1"))
}

func TestQueriesKeepToTheBudget(t *testing.T) {
	const limit, count = 64 << 20, 1200
	l := laketest.Open(t, "", penstock.Options{MemoryLimit: limit}).Define("id INT, s VARCHAR")
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%d,%d%s\n", i, count-i+1000, strings.Repeat("x", 32<<10))
	}
	l.Put("a", text.String())
	l.Load(pipe.Copy{})

	for query, want := range map[string]string{
		"SELECT id FROM (SELECT * FROM t ORDER BY s) LIMIT 2":         "1199 1198",
		"SELECT MIN(id) FROM t GROUP BY s LIMIT 2 OFFSET 1198":        "1198 1199",
		"SELECT COUNT(*) FROM (SELECT DISTINCT s, s AS again FROM t)": "1200",
		"SELECT COUNT(DISTINCT s) FROM t":                             "1200",
		"SELECT id FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY s) = 1": "1199",
	} {
		laketest.Equal(t, selected(t, l, query), want)
	}
	laketest.Equal(t, selected(t, l, "SELECT id FROM (SELECT * FROM t ORDER BY s LIMIT 2)"), "1199 1198")

	// The unload reserves nearly all of the budget before its query begins.
	unloaded := selected(t, l, `COPY INTO @in/out/ FROM (SELECT $1, $2 FROM @in/a WHERE $1::INT < 100 ORDER BY 2) FILE_FORMAT = (TYPE = PARQUET)`)
	laketest.Equal(t, strings.HasPrefix(unloaded, "100|"), true)
	laketest.Equal(t, selected(t, l, "INSERT INTO t SELECT $1, $2 FROM @in/a"), "1200")
	laketest.Equal(t, selected(t, l, "DELETE FROM t WHERE id > 0"), "2398")

	for _, query := range []string{"SELECT $2 FROM @in/a", "SELECT $2 FROM @in/a ORDER BY $1 LIMIT 300"} {
		rows, err := l.Exec(t.Context(), query)
		laketest.Check(t, err)
		laketest.Equal(t, rows.Next(), true)
		rows.Release()
	}
	charged, _ := l.Charged()
	laketest.Equal(t, charged, 0)
}

func TestQueryReadsTheTableAsItWas(t *testing.T) {
	l := laketest.New(t, "id INT")
	rows, err := l.Exec(t.Context(), "INSERT INTO t VALUES (1), (2); SELECT * FROM t")
	laketest.Check(t, err)
	laketest.Equal(t, selected(t, l, "DELETE FROM t WHERE id = ?", 1), "1")
	laketest.Equal(t, laketest.Drain(t, rows), "1 2")
}

func TestBoundRowsAreInsertedAndSorted(t *testing.T) {
	type row struct{ id, key int }
	random := rand.New(rand.NewPCG(1, 2))
	l := laketest.New(t, "id INT, k NUMBER(5,0)")
	var all []row
	var args []any
	for id := range 5000 {
		all = append(all, row{id, random.IntN(200) - 100})
		args = append(args, id, fmt.Sprint(all[id].key))
	}
	rows, err := l.Exec(t.Context(), "INSERT INTO t VALUES (?, ?)"+strings.Repeat(", (?, ?)", len(all)-1), args...)
	laketest.Check(t, err)
	laketest.Equal(t, rows.Affected(), 5000)
	rows.Release()
	laketest.Equal(t, len(l.Live()), 1)

	slices.SortStableFunc(all, func(a, b row) int { return cmp.Compare(b.key, a.key) })
	for _, limit := range []int{1, 2, 30, 700, 4000} {
		offset := random.IntN(limit)
		var want []string
		for _, r := range all[offset:min(offset+limit, len(all))] {
			want = append(want, fmt.Sprint(r.id))
		}
		laketest.Equal(t, selected(t, l, "SELECT id FROM t ORDER BY k DESC LIMIT ? OFFSET ?", limit, offset), strings.Join(want, " "))
	}
}

func TestFailedInsertLeavesNoFile(t *testing.T) {
	l := laketest.OnDisk(t, "id INT, s VARCHAR", table.Options{TargetFileSize: 1 << 20})
	l.Put("a", strings.Repeat("1,"+strings.Repeat("x", 1024)+"\n", 4<<10)+"bad,row\n")
	laketest.Says(t, failureOf(t, l, "INSERT INTO t SELECT $1, $2 FROM @in"), `column "id": cannot load "bad"`)
	laketest.Equal(t, l.Stored(), 0)
	charged, _ := l.Charged()
	laketest.Equal(t, charged, 0)
}

func TestQueriesThatDoubleAreRefused(t *testing.T) {
	l := laketest.New(t, "id INT")
	aliases, named := "SELECT id AS a0", "WITH q0 AS (SELECT 1)"
	for i := range 40 {
		aliases += fmt.Sprintf(", a%d + a%[1]d AS a%d", i, i+1)
		named += fmt.Sprintf(", q%d AS (SELECT * FROM q%d UNION ALL SELECT * FROM q%[2]d)", i+1, i)
	}
	laketest.Says(t, failureOf(t, l, aliases+" FROM t"), "the aliases are over the limit")
	laketest.Says(t, failureOf(t, l, named+" SELECT * FROM q40"), "over the limit of 1000 uses")
	laketest.Says(t, failureOf(t, l, strings.Repeat("SELECT * FROM (", 300)), "nesting limit")
}
