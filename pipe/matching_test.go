package pipe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func runScript(t *testing.T, l *laketest.Lake, script string) {
	t.Helper()
	_, err := l.Exec(t.Context(), script)
	laketest.Check(t, err)
}

// putParquet stages the rows of a query as one Parquet file.
func putParquet(t *testing.T, l *laketest.Lake, path, query string) {
	t.Helper()
	runScript(t, l, "CREATE OR REPLACE TABLE made AS "+query)
	_, err := l.Unload(t.Context(), pipe.Unload{From: "made", Into: "in", Prefix: path, Single: true, Format: format.Parquet{}})
	laketest.Check(t, err)
}

func withColumns(t *testing.T, columns []table.Column, options ...table.Options) *laketest.Lake {
	t.Helper()
	l := laketest.New(t, "id INT")
	laketest.Check(t, l.T.Drop(t.Context()))
	var err error
	l.T, err = l.CreateTable(t.Context(), "t", columns, options...)
	laketest.Check(t, err)
	return l
}

func TestAFieldWithNoColumnIsRejectedAndNotPurged(t *testing.T) {
	const csv, json = "id,amount_eur\n1,19.99\n", `{"id":1,"amount_eur":19.99}`
	for name, c := range map[string]struct {
		format  format.Format
		content string
	}{
		"CSV": {format.CSV{Header: true}, csv}, "JSON": {format.JSON{}, json}, "Parquet": {format.Parquet{}, ""},
		"detected CSV": {format.Auto{}, csv}, "detected JSON": {format.Auto{}, json}, "detected Parquet": {format.Auto{}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "id INT, amount FLOAT, note VARCHAR")
			if c.content == "" {
				putParquet(t, l, "a", `SELECT 1 "id", 19.99 "amount_eur"`)
			} else {
				l.Put("a", c.content)
			}
			load := pipe.Copy{Format: c.format, Purge: true, OnError: pipe.Continue}
			outcome := l.Load(load).Files[0]
			laketest.Equal(t, outcome.Status, loadmeta.Failed)
			laketest.Says(t, outcome.FirstError, `field "amount_eur" (is it meant for "amount"?)`)
			laketest.Says(t, outcome.FirstError, "set Match to ByName")

			load.Match = format.ByName
			laketest.Equal(t, brief(l.Load(load)), "a=LOADED")
			laketest.Equal(t, l.Rows(), "1|NULL|NULL")
		})
	}
}

func TestOnlyTheRecordsWithAValueThatHasNoColumnAreRejected(t *testing.T) {
	l := laketest.New(t, "id INT, city VARCHAR")
	nulls := strings.Repeat(`{"id":1,"extra":null}`+"\n", 50)
	l.Put("a", nulls+`{"id":2,"extra":true}`+"\n"+nulls+`{"extra":null}`+"\n")
	result := l.Load(pipe.Copy{Format: format.JSON{}, OnError: pipe.Continue})
	laketest.Equal(t, result.RowsLoaded, 100)
	laketest.Equal(t, result.ErrorsSeen, 2)

	laketest.Check(t, l.T.Truncate(t.Context()))
	laketest.Equal(t, l.Load(pipe.Copy{Format: format.JSON{}, Columns: []string{"id"}, OnError: pipe.Continue}).RowsLoaded, 101)
}

func TestAValueUnderNoNameIsRejected(t *testing.T) {
	for name, c := range map[string]struct {
		format  format.Format
		content string
	}{
		"the header ends in a delimiter": {format.CSV{Header: true}, "id,city,\n1,Oslo,\n2,Rome,lost\n3,Lima,\"\"\n"},
		"Ragged was detected":            {format.Auto{}, "id,city\n1,Oslo,\n" + strings.Repeat("3,Lima,\n", 40000) + "2,Rome,lost\n"},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "id INT, city VARCHAR")
			l.Put("a", c.content)
			result := l.Load(pipe.Copy{Format: c.format, OnError: pipe.Continue})
			laketest.Equal(t, result.ErrorsSeen, 1)
			laketest.Says(t, result.Files[0].FirstError, `field 3 is "lost"`)
		})
	}
}

func TestAPipeKeepsAFileWithAFieldThatHasNoColumn(t *testing.T) {
	l := laketest.New(t, "id INT")
	p, err := l.CreatePipe(t.Context(), "p", laketest.FromIn(pipe.Copy{Format: format.JSON{}}))
	laketest.Check(t, err)
	l.Put("a", `{"id":1,"city":"Oslo"}`)
	laketest.Check(t, laketest.Err(p.InsertFiles(t.Context(), "a")))
	laketest.Check(t, p.Drain(t.Context()))
	laketest.Equal(t, l.Rows(), "")

	laketest.Check(t, l.T.AddColumn(t.Context(), table.Column{Name: "city", Type: format.Varchar}))
	laketest.Check(t, p.Retry(t.Context(), "a"))
	laketest.Check(t, p.Drain(t.Context()))
	laketest.Equal(t, l.Rows(), "1|Oslo")
}

var withDefaults = []table.Column{
	{Name: "k", Type: format.Int, NotNull: true, AutoIncrement: table.AutoIncrement{Start: 1, Step: 1}},
	{Name: "name", Type: format.Varchar},
	{Name: "state", Type: format.Varchar, Default: "'new'"},
	{Name: "day", Type: format.Date, NotNull: true, Default: "'2026-01-02'"},
}

func TestColumnsThatAFileLacksGetTheirDefaults(t *testing.T) {
	for name, c := range map[string]struct {
		format  format.Format
		content string
	}{
		"CSV":      {format.CSV{Header: true, DateFormat: "DD/MM/YYYY", NullIf: []string{"new"}}, "name\nx\ny\n"},
		"JSON":     {format.JSON{DateFormat: "DD/MM/YYYY"}, `{"name":"x"} {"name":"y"}`},
		"Parquet":  {format.Parquet{}, ""},
		"detected": {format.Auto{}, "name\nx\ny\n"},
	} {
		for _, evolve := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " evolve ", evolve), func(t *testing.T) {
				l := withColumns(t, withDefaults, table.Options{Evolve: evolve})
				if c.content == "" {
					putParquet(t, l, "a", "SELECT column1 name FROM VALUES ('x'), ('y')")
				} else {
					l.Put("a", c.content)
				}
				laketest.Equal(t, len(l.Load(pipe.Copy{Format: c.format}).Files[0].Warnings), 0)
				laketest.Equal(t, l.Rows(), "1|x|new|2026-01-02 2|y|new|2026-01-02")
			})
		}
	}
}

func TestOnlyALackingKeyGetsADefault(t *testing.T) {
	l := withColumns(t, withDefaults)
	// Enough for several chunks, with bad rows between those that are patched.
	const rounds = 12000
	l.Put("a", strings.Repeat(`{"k":0,"name":"a"}
{"k":0,"name":"b","day":null}
{"k":0,"name":"c","state":null}
{"k":"bad"}
{"k":0,"name":"d","state":"old","day":"2020-02-02"}
`, rounds))
	laketest.Equal(t, l.Load(pipe.Copy{Format: format.JSON{}, OnError: pipe.Continue}).ErrorsSeen, 2*rounds)
	want := strings.Repeat(" 0|a|new|2026-01-02 0|c|NULL|2026-01-02 0|d|old|2020-02-02", rounds)
	laketest.Equal(t, " "+l.Rows() == want, true)
}

func TestByNameGivesNullAndEvolutionKeepsNotNullWithADefault(t *testing.T) {
	load := pipe.Copy{Format: format.JSON{}, Match: format.ByName, OnError: pipe.Continue}
	l := withColumns(t, withDefaults)
	l.Put("a", `{"k":7,"day":"2020-02-02"} {"k":8}`)
	laketest.Equal(t, l.Load(load).ErrorsSeen, 1)
	laketest.Equal(t, l.Rows(), "7|NULL|NULL|2020-02-02")

	l = withColumns(t, withDefaults, table.Options{Evolve: true})
	l.Put("a", `{"k":8,"city":"Oslo"}`)
	l.Load(load)
	laketest.Equal(t, l.Rows(), "8|NULL|NULL|2026-01-02|Oslo")
	columns, err := l.T.Columns(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, columns[3].NotNull, true)
}

func TestANullThatWouldLoadBackAsADefaultIsNotUnloaded(t *testing.T) {
	l := withColumns(t, []table.Column{{Name: "id", Type: format.Int}, {Name: "v", Type: format.Variant, Default: "PARSE_JSON('{}')"}})
	runScript(t, l, "INSERT INTO t VALUES (1, NULL)")
	_, err := l.Unload(t.Context(), pipe.Unload{From: "t", Into: "in", Format: format.JSON{}})
	laketest.Says(t, err, "would load back as the column's default")
}

func TestALoneJSONColumnLoadsBackEqual(t *testing.T) {
	const documents = `{"a":1} {"d":2} [3] "four" null`
	for _, f := range []format.Format{format.Parquet{}, format.JSON{}} {
		for _, reading := range []format.Format{f, format.Auto{}} {
			l := laketest.New(t, "d VARIANT")
			l.Put("a", strings.ReplaceAll(documents, " ", "\n"))
			l.Load(pipe.Copy{Format: format.JSON{}})
			_, err := l.Unload(t.Context(), pipe.Unload{From: "t", Into: "in", Prefix: "out/", Format: f})
			laketest.Check(t, err)
			laketest.Check(t, l.T.Truncate(t.Context()))
			l.Load(pipe.Copy{Prefix: "out/", Format: reading})
			laketest.Equal(t, l.Rows(), documents)
		}
	}
}

func TestALoneJSONColumnTakesOtherRecordsWhole(t *testing.T) {
	l := laketest.New(t, "d VARIANT")
	putParquet(t, l, "a", "SELECT 1 d")
	putParquet(t, l, "b", "SELECT 2 e")
	putParquet(t, l, "c", "SELECT 3 d, 4 e")
	l.Load(pipe.Copy{Format: format.Parquet{}, Files: []string{"a"}, Match: format.ByPosition})
	l.Load(pipe.Copy{Format: format.Parquet{}})
	laketest.Equal(t, l.Rows(), `{"D":1} {"E":2} {"D":3,"E":4}`)
}
