package penstock_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func execText(t testing.TB, l *laketest.Lake, script string, args ...any) string {
	t.Helper()
	rows, err := l.Exec(t.Context(), script, args...)
	laketest.Check(t, err)
	return laketest.Drain(t, rows)
}

func TestEveryConditionBindsTheSameValues(t *testing.T) {
	const fill = `TRUNCATE t; INSERT INTO t SELECT $1, $2, $3, PARSE_JSON($4) FROM VALUES
		(1, 'a', '2026-01-01', '{"k":1}'), (2, 'it''s', '2026-01-02', '2'), (3, NULL, NULL, NULL)`
	l := laketest.New(t, "id INT, name VARCHAR, at TIMESTAMP, v VARIANT")
	l.Put("none.csv", "")
	pool := sql.OpenDB(l.Connector())
	defer func() { laketest.Check(t, pool.Close()) }()
	two := new(2)
	for _, c := range []struct {
		where string
		arg   any
		want  int64
	}{
		{"name = ?", "it's", 1},
		{"name = ?", "' OR TRUE --", 0},
		{"id = ?", sql.NullInt64{Int64: 2, Valid: true}, 1},
		{"id = :id", sql.Named("id", &two), 1},
		{"v = ?", sql.Null[json.RawMessage]{V: []byte(`{"k": 1}`), Valid: true}, 1},
		{"id IN (?)", []int{1, 3, 9}, 2},
		{"id IN (?)", 2, 1},
		{"id IN (:1) AND id + 1 IN (:1)", []uint64{1, 2, 1 << 63}, 1},
		{"name NOT IN (:names)", sql.Named("names", []string{"a"}), 1},
		{"name NOT IN (?)", []any{"a", nil}, 0},
		{"name IN (?)", []sql.NullString{{String: "a", Valid: true}, {}}, 1},
		{"at IN (?)", []time.Time{time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)}, 1},
		{"name IN (?)", []string{}, 0},
		{"name NOT IN (?)", []string(nil), 3},
	} {
		t.Run(fmt.Sprintf("%s %T", c.where, c.arg), func(t *testing.T) {
			ctx := t.Context()
			execText(t, l, fill)
			count := "SELECT COUNT(*) FROM t WHERE " + c.where
			laketest.Equal(t, execText(t, l, count, c.arg), fmt.Sprint(c.want))

			var found int64
			laketest.Check(t, pool.QueryRowContext(ctx, count, c.arg).Scan(&found))
			laketest.Equal(t, found, c.want)

			rows, err := l.T.ScanWith(ctx, table.ScanOptions{Columns: []string{"id"}, Where: c.where, Args: []any{c.arg}})
			laketest.Check(t, err)
			laketest.Equal(t, laketest.Drain(t, rows), execText(t, l, "SELECT id FROM t WHERE "+c.where, c.arg))

			deleted, err := l.T.Delete(ctx, c.where, c.arg)
			laketest.Check(t, err)
			laketest.Equal(t, deleted, c.want)

			execText(t, l, fill)
			laketest.Equal(t, l.Load(pipe.Copy{DeleteWhere: c.where, DeleteArgs: []any{c.arg}}).RowsDeleted, c.want)
		})
	}
}

func TestASliceIsRefusedOutsideIn(t *testing.T) {
	l := laketest.New(t, "id INT")
	ctx := t.Context()
	for _, script := range []string{
		"SELECT ?", "DELETE FROM t WHERE id = ?", "SELECT 1 IN (0, ?)", "SELECT 1 IN (? + 1)", "SELECT 1 LIMIT ?", "INSERT INTO t VALUES (?)",
	} {
		laketest.Says(t, laketest.Err(l.Exec(ctx, script, []int{1})), "a slice binds only to the whole list of an IN")
	}
	laketest.Says(t, laketest.Err(l.T.Delete(ctx, "id IN (?)", [][]int{{1}})), "argument 1: index 0: a slice within a slice")
	laketest.Says(t, laketest.Err(l.T.Delete(ctx, "id IN (?)", make([]bool, 1_000_001))), "the limit is 1000000")
	laketest.Says(t, laketest.Err(l.Copy(ctx, laketest.FromIn(pipe.Copy{DeleteArgs: []any{1}}))), "DeleteArgs")
	laketest.Says(t, laketest.Err(l.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{DeleteArgs: []any{1}}))), "cannot have DeleteArgs")
}

func TestAViewKeepsTheItemsOfASlice(t *testing.T) {
	l := laketest.New(t, "id INT")
	const create = "CREATE VIEW v AS SELECT id FROM t WHERE id IN (:ids)"
	laketest.Says(t, laketest.Err(l.Exec(t.Context(), create, sql.Named("ids", []int{}))), "kept as text")
	execText(t, l, create, sql.Named("ids", []int{-1, 3}))
	laketest.Equal(t, execText(t, l, "INSERT INTO t VALUES (-1), (2), (3); SELECT * FROM v"), "-1 3")
}

// The middle file is deleted from the disk, so that to read it is an error.
func TestALongSliceSkipsFiles(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	execText(t, l, "INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (60001), (60009); INSERT INTO t VALUES (70000), (900000)")
	laketest.Check(t, os.Remove(l.Live()[1].Path))
	ids := make([]int, 100_000)
	for i := range ids {
		ids[i] = 2 + i/50_000*19_000 + i
	}
	laketest.Equal(t, execText(t, l, "SELECT * FROM (SELECT id FROM t) WHERE id IN (?)", ids), "2 70000")
	deleted, err := l.T.Delete(t.Context(), "id IN (?)", ids)
	laketest.Check(t, err)
	laketest.Equal(t, deleted, 2)
}

// BenchmarkSliceInIn shows that a list adds its own cost to a scan's, and does not multiply it.
func BenchmarkSliceInIn(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		l := laketest.New(b, "id NUMBER(12,0)")
		var text []byte
		for id := range rows {
			text = fmt.Appendln(text, id)
		}
		l.Put("ids.csv", string(text))
		l.Load(pipe.Copy{})
		for _, items := range []int{10_000, 100_000} {
			ids := make([]int, items)
			for i := range ids {
				ids[i] = i * (rows / items)
			}
			b.Run(fmt.Sprintf("rows=%d/items=%d", rows, items), func(b *testing.B) {
				for b.Loop() {
					laketest.Equal(b, execText(b, l, "SELECT COUNT(*) FROM t WHERE id IN (?)", ids), fmt.Sprint(items))
				}
			})
		}
	}
}
