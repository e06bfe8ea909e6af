package pipe_test

import (
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func TestAColumnListKeepsTheCountOfFields(t *testing.T) {
	l := laketest.New(t, "id INT, name VARCHAR, city VARCHAR, note VARCHAR")
	l.Put("a.csv", "1,Smith, John,Lisbon\n2,Bo\n3,Cy,Oslo\n")
	load := pipe.Copy{Columns: []string{"id", "name", "city"}, OnError: pipe.Continue}
	laketest.Equal(t, l.Load(load).ErrorsSeen, 2)
	laketest.Equal(t, l.Rows(), "3|Cy|Oslo|NULL")

	laketest.Check(t, l.T.Truncate(t.Context()))
	load.Format = format.CSV{Ragged: true}
	l.Load(load)
	laketest.Equal(t, l.Rows("id", "city"), "1| John 2|NULL 3|Oslo")
}

func TestAFileThatSharesNoNameEvolvesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		load    pipe.Copy
		content string
	}{
		"an error page":   {pipe.Copy{Format: format.CSV{Header: true}}, "<html>\n502 Bad Gateway\n"},
		"matched by name": {pipe.Copy{Format: format.CSV{Header: true}, Match: format.ByName}, "<html>\n502 Bad Gateway\n"},
		"an error reply":  {pipe.Copy{Format: format.JSON{}}, `{"error": "rate limited", "retry": 30}`},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.OnDisk(t, "id INT NOT NULL, city VARCHAR", table.Options{Evolve: true})
			l.Put("a", c.content)
			c.load.OnError = pipe.Continue
			outcome := l.Load(c.load).Files[0]
			laketest.Equal(t, outcome.Status, loadmeta.Failed)
			laketest.Says(t, outcome.FirstError, "shares no name")
			changes, err := l.T.Evolutions(t.Context())
			laketest.Check(t, err)
			laketest.Equal(t, len(changes), 0)
		})
	}
}
