package statement_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/table"
)

func TestTheDDLOfAKeyedTableMakesItAgain(t *testing.T) {
	upsert := table.Upsert{
		Key: []string{"select", `a\\"b'`}, SequenceBy: "at", DeleteWhen: `op = 'it''s \\' -- a comment`, RememberDeletes: loadmeta.Forever,
	}
	columns := append(laketest.Columns("select INT, at DATE, op STRING"), table.Column{Name: upsert.Key[1], Type: "STRING"})
	l := laketest.Open(t, "", penstock.Options{})
	made, err := l.CreateTable(t.Context(), "t", columns, table.Options{Upsert: &upsert})
	laketest.Check(t, err)
	textResult(t, l, textResult(t, l, `SELECT GET_DDL('TABLE', 't')`))
	options, err := made.Options(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, fmt.Sprint(*options.Upsert), fmt.Sprint(upsert))
}

func TestAnInsertThatReadsItsKeyedTableLosesNoUpdate(t *testing.T) {
	var l *laketest.Lake
	var rivals int // how many more commits come between the query's snapshot and its commit
	interrupt := func(n int64) (int64, error) {
		if rivals == 0 {
			return n, nil
		}
		rivals--
		rows, err := l.Exec(t.Context(), `INSERT INTO t SELECT id, n + 10 FROM t`)
		if err == nil {
			rows.Release()
		}
		return n, err
	}
	l = laketest.Open(t, "", penstock.Options{Functions: map[string]any{"interrupt": interrupt}})
	l.Define("id INT, n INT", table.Options{Upsert: &table.Upsert{Key: []string{"id"}}})
	run := func(script string) string { return strings.Join(showResult(l.Exec(t.Context(), script)), " ") }
	run(`INSERT INTO t VALUES (1, 0)`)

	const increment = `INSERT INTO t SELECT id, interrupt(n) + 1 FROM t`
	rivals = 2
	run(increment)
	laketest.Equal(t, l.Rows(), "1|21")

	rivals = 5
	laketest.Equal(t, strings.Contains(run(increment), "nothing was inserted"), true)
	laketest.Equal(t, l.Rows(), "1|71")
}
