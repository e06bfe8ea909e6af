package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var headedCSV = pipe.Copy{Format: format.CSV{Header: true}, OnError: pipe.Continue}

// declareInferred declares an evolving table whose columns are Exact.
func declareInferred(t *testing.T, l *laketest.Lake, list string) *laketest.Lake {
	t.Helper()
	columns := laketest.Columns(list)
	for i := range columns {
		columns[i].Exact = true
	}
	var err error
	l.T, err = l.CreateTable(t.Context(), "t", columns, table.Options{Evolve: true})
	laketest.Check(t, err)
	return l
}

func inferred(t *testing.T, list string) *laketest.Lake {
	t.Helper()
	return declareInferred(t, laketest.Open(t, "", penstock.Options{}), list)
}

func TestALoadWidensAnInferredColumn(t *testing.T) {
	for _, c := range []struct{ from, old, values, to, rows string }{
		{"INT", "-7", "2.5 abc 007", "NUMBER(28,9)", "-7.000000000 2.500000000"},
		{"INT", "1", "1e-10", "NUMBER(29,10)", "1.0000000000 0.0000000001"},
		{"INT", "1", "9223372036854775808", "NUMBER(21,0)", "1 9223372036854775808"},
		{"INT", "1", "0.5 0." + strings.Repeat("1", 25), "NUMBER(28,9)", "1.000000000 0.500000000"},
		{"INT", "1", "2.0 007 9223372036854775807", "INT", "1 2 9223372036854775807"},
		{"NUMBER(4,2)", "1.25", "123.5", "NUMBER(7,2)", "1.25 123.50"},
		{"NUMBER(38,1)", "1.5", "0.25", "NUMBER(38,1)", "1.5"},
		{"VARCHAR(2)", "éé", "abc", "VARCHAR", "éé abc"},
		{"TIMESTAMP_NTZ(0)", "2026-01-02T03:04:05", "2026-01-02T03:04:05.5", "TIMESTAMP_NTZ", "2026-01-02T03:04:05 2026-01-02T03:04:05.5"},
		{"TIMESTAMP_NTZ", "2026-01-02T03:04:05", "2026-01-02T03:04:05.000001001", "TIMESTAMP_NTZ(9)", "2026-01-02T03:04:05 2026-01-02T03:04:05.000001"},
	} {
		t.Run(c.from+" "+c.values, func(t *testing.T) {
			l := inferred(t, "v "+c.from)
			l.Put("1", "v\n"+c.old+"\n")
			l.Load(headedCSV)
			l.Put("2", "v\n"+strings.ReplaceAll(c.values, " ", "\n")+"\n")
			result := l.Load(headedCSV)
			laketest.Equal(t, columnsOf(t, l.T), "v "+c.to)
			laketest.Equal(t, l.Rows(), c.rows)
			declareInferred(t, l, "v "+c.from) // the service still starts

			var want []table.Evolution
			if c.to != c.from {
				want = append(want, table.Evolution{
					Column: "v", Change: table.ColumnWidened, From: format.Type(c.from), To: format.Type(c.to), Time: l.Now(), LoadID: result.LoadID, File: "2",
				})
			}
			got, err := l.T.Evolutions(t.Context())
			laketest.Check(t, err)
			laketest.Equal(t, fmt.Sprint(got), fmt.Sprint(want))
		})
	}
}

func TestALoadWidensAnAddedColumnAndNoDeclaredOne(t *testing.T) {
	l := evolving(t, "id INT, code VARCHAR(2)", 0)
	l.Put("1", "id,code,n\n1,ab,5\n")
	l.Load(headedCSV)
	l.Put("2", "id,code,n,more\n2,ab,2.5,x\n3,abc,1,y\n")
	laketest.Equal(t, l.Load(headedCSV).ErrorsSeen, 1)
	l.Put("3", "id,n\n4,0.0000000001\n")
	l.Load(headedCSV)
	laketest.Equal(t, columnsOf(t, l.T), "id INT, code VARCHAR(2), n NUMBER(29,10), more VARCHAR")
	laketest.Equal(t, evolutionsOf(t, l.T), "ADD_COLUMN n 1; WIDEN_COLUMN n 2; WIDEN_COLUMN n 3; ADD_COLUMN more 2")
	l.Define("id INT, code VARCHAR(2)", table.Options{Evolve: true})

	// The files have three field ids for the column, and their bounds three scales.
	deleted, err := l.T.Delete(t.Context(), "n BETWEEN 2 AND 3")
	laketest.Check(t, err)
	laketest.Equal(t, deleted, 1)
	const want = "1|5.0000000000 4|0.0000000001"
	laketest.Equal(t, l.Rows("id", "n"), want)

	stored := l.Stored()
	laketest.Equal(t, len(l.Live()), 2)
	laketest.Equal(t, l.Stored(), stored+1) // another engine is given no file with a former id
	laketest.Equal(t, l.Rows("id", "n"), want)
}

func TestAFileThatFailsWidensNothing(t *testing.T) {
	l := inferred(t, "id INT, n INT")
	l.Put("bad", "id,n\n1,2.5\nx,1\n")
	l.Put("good", "id,n\n2,3\n")
	l.Load(pipe.Copy{Format: headedCSV.Format, OnError: pipe.SkipFile})
	laketest.Equal(t, columnsOf(t, l.T), "id INT, n INT")
	laketest.Equal(t, l.Rows(), "2|3")
}

func TestAReloadWidensBesideItsDeletion(t *testing.T) {
	l := inferred(t, "id INT, n INT")
	l.Put("1", "id,n\n1,1\n2,2\n")
	l.Load(headedCSV)
	l.Put("2", "id,n\n2,2.5\n")
	l.Load(pipe.Copy{Format: headedCSV.Format, Files: []string{"2"}, DeleteWhere: "n = 2"})
	laketest.Equal(t, l.Rows(), "1|1.000000000 2|2.500000000")
}

func TestAChannelWidensBesideTypedRows(t *testing.T) {
	type whole struct{ ID, N int }
	type fraction struct {
		ID int
		N  float64
	}
	for _, strict := range []bool{false, true} {
		ctx, l := t.Context(), inferred(t, "id INT, n INT")
		ch, err := l.OpenChannel(ctx, l.T, "c", channel.Options{MaxLag: laketest.Day, Strict: strict})
		laketest.Check(t, err)
		if !strict {
			laketest.Check(t, ch.Append(ctx, "0", channel.NDJSON([]byte(`{"id":0,"n":0}`+"\n"+`{"id":"x","n":0.5}`))))
			laketest.Check(t, laketest.Err(ch.Flush(ctx)))
			laketest.Equal(t, columnsOf(t, l.T), "id INT, n INT") // the row was bad anyway
			laketest.Check(t, l.T.Truncate(ctx))
		}
		laketest.Check(t, ch.Append(ctx, "1", channel.Structs(whole{1, 7})))
		laketest.Check(t, ch.Append(ctx, "2", channel.Structs(fraction{2, 2.5})))
		laketest.Check(t, ch.Append(ctx, "3", channel.Structs(whole{3, 8})))
		laketest.Check(t, laketest.Err(ch.Flush(ctx)))
		laketest.Equal(t, l.Rows(), "1|7.000000000 2|2.500000000 3|8.000000000")
		laketest.Equal(t, evolutionsOf(t, l.T), "WIDEN_COLUMN n c")
		laketest.Equal(t, ch.OffsetToken(), "3")
	}
}
