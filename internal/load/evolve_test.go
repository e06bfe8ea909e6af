package load_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/table"
)

var anyFile = pipe.Copy{Format: format.Auto{}}

func evolving(t *testing.T, columns string, most int) *laketest.Lake {
	return laketest.OnDisk(t, columns, table.Options{Evolve: true, MaxAddedColumns: most})
}

func columnsOf(t *testing.T, of *table.Table) string {
	t.Helper()
	columns, err := of.Columns(t.Context())
	laketest.Check(t, err)
	var shown []string
	for _, c := range columns {
		shown = append(shown, c.Name+" "+string(c.Type)+map[bool]string{true: "!"}[c.NotNull])
	}
	return strings.Join(shown, ", ")
}

func evolutionsOf(t *testing.T, of *table.Table) string {
	t.Helper()
	all, err := of.Evolutions(t.Context())
	laketest.Check(t, err)
	var shown []string
	for _, e := range all {
		shown = append(shown, strings.Join(strings.Fields(fmt.Sprintln(e.Change, e.Column, e.Pipe, e.File, e.Channel)), " "))
	}
	return strings.Join(shown, "; ")
}

func TestOneLoadMakesEveryChange(t *testing.T) {
	const declared = "id INT NOT NULL, name TEXT NOT NULL"
	l := evolving(t, declared, 0)
	l.Put("0.csv", "id,name\n0,old\n")
	l.Load(anyFile)
	l.Put("1.csv", "ID,name,zip,\n1,a,007,\n")
	l.Put("2.json", `{"id":2,"name":"b","n":1,"nothing":null}`+"\n"+`{"id":3,"n":2.5,"tags":["x"]}`)

	preview, err := l.Preview(t.Context(), laketest.FromIn(anyFile), 1)
	laketest.Check(t, err)
	laketest.Equal(t, laketest.Render(preview)[0], "1|a|007|NULL|NULL")
	laketest.Equal(t, len(laketest.Collect(t, l.Validate(t.Context(), laketest.FromIn(anyFile), pipe.ReturnErrors))), 0)
	laketest.Equal(t, evolutionsOf(t, l.T), "")

	result := l.Load(anyFile)
	laketest.Check(t, result.Err())
	l.Reopen(penstock.Options{})
	l.Define(declared, table.Options{Evolve: true})
	laketest.Equal(t, columnsOf(t, l.T), "id INT!, name VARCHAR, zip VARCHAR, n NUMBER(38,9), tags VARIANT")
	laketest.Equal(t, l.Rows("id", "name", "zip", "tags"), `0|old|NULL|NULL 1|a|007|NULL 2|b|NULL|NULL 3|NULL|NULL|["x"]`)
	laketest.Equal(t, evolutionsOf(t, l.T), "DROP_NOT_NULL name 2.json; ADD_COLUMN zip 1.csv; ADD_COLUMN n 2.json; ADD_COLUMN tags 2.json")
	all, _ := l.T.Evolutions(t.Context())
	laketest.Equal(t, all[0].LoadID, result.LoadID)
	laketest.Equal(t, all[0].Time.Equal(laketest.Start), true)
}

func TestWhatDoesNotLoadChangesNothing(t *testing.T) {
	l := evolving(t, "id INT NOT NULL, k INT NOT NULL", 2)
	l.Put("bad.csv", "id,lost\nx,1\n")
	laketest.Says(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(anyFile))), `cannot load "x"`)
	laketest.Equal(t, l.Stored(), 0)

	l.Put("good.csv", "id,k,kept\n1,1,a\n")
	l.Put("many.csv", "id,k,a,b,c\n2,2,1,1,1\n")
	l.Put("nameless.csv", "3,\n")
	l.Put("null.json", `{"id":null,"k":4}`)
	result := l.Load(pipe.Copy{Format: format.Auto{}, OnError: pipe.SkipFile})
	for i, want := range map[int]string{0: `cannot load "x"`, 2: "MaxAddedColumns of 2", 4: "NOT NULL"} {
		laketest.Says(t, result.Files[i].FirstError, want)
	}
	laketest.Equal(t, result.Files[3].Status, loadmeta.Failed)
	laketest.Equal(t, columnsOf(t, l.T), "id INT!, k INT!, kept VARCHAR")

	// The files have a column that was not kept, whose id must not come back.
	laketest.Check(t, l.T.AddColumn(t.Context(), table.Column{Name: "later", Type: format.Date}))
	laketest.Equal(t, l.Rows(), "1|1|a|NULL")
}

func TestEvolutionIsOffByDefault(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a.csv", "id,extra\n1,2\n")
	laketest.Says(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(anyFile))), "let the table evolve")
	byName := anyFile
	byName.Match = format.ByName
	laketest.Equal(t, len(l.Load(byName).Files[0].Warnings), 1)
	laketest.Equal(t, columnsOf(t, l.T), "id INT")

	laketest.Check(t, l.T.SetOptions(t.Context(), table.Options{Evolve: true}))
	l.Put("b.csv", "id,extra\n2,3\n")
	l.Load(anyFile)
	l.Put("c.csv", "id,extra\n3,007\n")
	laketest.Says(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(anyFile))), "its leading zeros or plus sign would be dropped, and the column is Exact")
	laketest.Equal(t, l.Rows(), "1|NULL 2|3")
}

func TestLoadsThatEvolveAtOnce(t *testing.T) {
	l := evolving(t, "id INT", 0)
	var loads sync.WaitGroup
	for i := range 6 {
		name := fmt.Sprint(i, ".csv")
		l.Put(name, fmt.Sprintf("id,shared,own%d\n%d,s,%d\n", i, i, i))
		loads.Go(func() {
			if _, err := l.Copy(t.Context(), laketest.FromIn(pipe.Copy{Format: format.Auto{}, Files: []string{name}})); err != nil {
				t.Error(err)
			}
		})
	}
	loads.Wait()
	for i := range 6 {
		laketest.Equal(t, strings.Count(l.Rows("id", "shared", fmt.Sprint("own", i)), fmt.Sprintf("%d|s|%d", i, i)), 1)
	}
}

func TestAPipeEvolvesItsTable(t *testing.T) {
	l := evolving(t, "id INT", 0)
	p, err := l.CreatePipe(t.Context(), "p", laketest.FromIn(anyFile))
	laketest.Check(t, err)
	l.Put("a.json", `{"id":1,"a":"x"}`)
	l.Put("b.json", `{"id":2,"b":true}`)
	laketest.Check(t, laketest.Err(p.InsertFiles(t.Context(), "a.json", "b.json")))

	// A fault of storage while the files are surveyed must not fail one.
	opened := 0
	l.Storage.Before = func(op, path string, _ int64) error {
		if op == "open" && path == "b.json" {
			if opened++; opened <= 2 {
				return stage.ErrTransient
			}
		}
		return nil
	}
	if err := p.Drain(t.Context()); err != nil && !errors.Is(err, stage.ErrTransient) {
		t.Fatal(err)
	}
	l.Storage.Before = nil
	l.Advance(laketest.Day)
	laketest.Check(t, p.Drain(t.Context()))
	laketest.Equal(t, l.Rows(), "1|x|NULL 2|NULL|true")
	laketest.Equal(t, evolutionsOf(t, l.T), "ADD_COLUMN a p a.json; ADD_COLUMN b p b.json")
}

func TestChannelsEvolveTheirTable(t *testing.T) {
	l := evolving(t, "id INT NOT NULL, k INT NOT NULL DEFAULT 7, s TEXT NOT NULL", 2)
	c, err := l.OpenChannel(t.Context(), l.T, "c", channel.Options{Strict: true})
	laketest.Check(t, err)
	laketest.Check(t, c.Append(t.Context(), "1", channel.Maps(map[string]any{"id": 1, "s": "x", "none": nil})))
	laketest.Check(t, c.Append(t.Context(), "2", channel.Maps(map[string]any{"id": 2, "ok": true})))
	laketest.Says(t, c.Append(t.Context(), "3", channel.NDJSON([]byte(`{"id":3,"a":1,"b":1,"c":1}`))), "MaxAddedColumns")
	commit, err := c.Flush(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, commit.RowsLoaded, 2)

	e, err := l.OpenElastic(t.Context(), l.T)
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(e.Append(t.Context(), channel.NDJSON([]byte(`{"id":4,"a":1,"b":1,"c":1}`)))))
	laketest.Check(t, laketest.Err(e.Append(t.Context(), channel.NDJSON([]byte(`{"id":5,"day":"2026-01-02"}`)))))
	commit, err = e.Flush(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, commit.RowsRejected, 1)
	laketest.Equal(t, columnsOf(t, l.T), "id INT!, k INT!, s VARCHAR, ok BOOLEAN, day DATE")
	laketest.Equal(t, l.Rows(), "1|7|x|NULL|NULL 2|7|NULL|true|NULL 5|7|NULL|NULL|2026-01-02")
	laketest.Equal(t, evolutionsOf(t, l.T), "DROP_NOT_NULL s c; ADD_COLUMN ok c; ADD_COLUMN day")
}

func TestATableFromItsFiles(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{})
	l.Put("1.csv", "id;amount\n1;2,5\n")
	l.Put("2.json", `[{"id":12345678901234567890,"note":"x"}]`)
	l.Put("3.zip", "PK\x03\x04")
	c := laketest.FromIn(anyFile)
	laketest.Says(t, laketest.Err(l.Infer(t.Context(), c, 0)), `file "3.zip": this is a zip archive`)

	c.OnError = pipe.SkipFile
	schema, err := l.Infer(t.Context(), c, 0)
	laketest.Check(t, err)
	l.T, err = l.CreateTable(t.Context(), "t", table.ColumnsOf(schema))
	laketest.Check(t, err)
	result := l.Load(c)
	laketest.Equal(t, columnsOf(t, l.T), "id NUMBER(38,0), amount NUMBER(38,9), note VARCHAR")
	laketest.Equal(t, l.Rows("id", "note"), "1|NULL 12345678901234567890|x")
	laketest.Equal(t, result.Files[0].Detected.(format.CSV).ColumnNumbers["amount"], format.DecimalComma)

	laketest.Says(t, laketest.Err(l.CreateTable(t.Context(), "u", table.ColumnsOf(&format.Schema{}))), "no columns")
	laketest.Says(t, laketest.Err(l.Infer(t.Context(), pipe.Copy{From: "in", Files: []string{"gone"}}, 0)), "no such file")
}
