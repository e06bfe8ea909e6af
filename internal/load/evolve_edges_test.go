package load_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func TestAColumnThatLoadedRowsFillIsKept(t *testing.T) {
	l := evolving(t, "id INT", 1)
	l.Put("fails.json", `{"id":"bad","x":1}`)
	l.Put("over the cap.json", `{"id":1,"x":5}`+"\n"+`{"id":2,"y":1,"z":1}`)
	l.Load(pipe.Copy{Format: format.Auto{}, OnError: pipe.Continue})
	laketest.Equal(t, l.Rows(), "1|5")
}

func TestAHeaderWithNoRowsNeitherFailsNorEvolves(t *testing.T) {
	l := evolving(t, "id INT", 0)
	l.Put("a.csv", "id,x\n")
	l.Put("b.csv", "id\n1\n")
	laketest.Check(t, l.Load(pipe.Copy{Format: format.CSV{Header: true}}).Err())
	laketest.Equal(t, l.Rows(), "1")
}

func TestDocumentsStayWholeUnlessMatchedByName(t *testing.T) {
	l := evolving(t, "v VARIANT", 0)
	l.Put("a.json", `{"id":1}`)
	l.Put("b.csv", "v,k\n1,2\n")
	result := l.Load(pipe.Copy{Format: format.Auto{}, OnError: pipe.SkipFile})
	laketest.Says(t, result.Files[1].FirstError, "only if Match is ByName")
	laketest.Equal(t, l.Rows(), `{"id":1}`)

	l.Load(pipe.Copy{Format: format.Auto{}, Match: format.ByName})
	laketest.Equal(t, l.Rows(), `{"id":1}|NULL 1|2`)
}

func TestMetadataColumnsOfAnEvolvingTable(t *testing.T) {
	l := evolving(t, "id INT, f TEXT NOT NULL", 0)
	l.Put("a.json", `{"id":1,"x":2}`)
	l.Load(pipe.Copy{Format: format.Auto{}, IncludeMetadata: map[string]pipe.Metadata{"f": pipe.FileName}})
	laketest.Equal(t, columnsOf(t, l.T), "id INT, f VARCHAR!, x INT")
	laketest.Equal(t, l.Rows(), "1|a.json|2")
}

func TestRejectedAppendsDoNotRestartOtherLoads(t *testing.T) {
	for _, bad := range []string{`{"id":"bad","k":1,"x":1}`, `{"id":"bad"}`} {
		l := evolving(t, "id INT, k INT NOT NULL", 0)
		peer := l.Peer(penstock.Options{})
		e, err := peer.OpenElastic(t.Context(), peer.T)
		laketest.Check(t, err)
		l.Put("a.csv", "id,k\n2,2\n")
		tries := 0
		l.Load(pipe.Copy{Format: format.Auto{}, Progress: func(p pipe.Progress) {
			if p.FilesDone == 0 {
				return
			}
			if tries++; tries == 1 {
				laketest.Check(t, laketest.Err(e.Append(t.Context(), channel.NDJSON([]byte(bad)))))
				laketest.Check(t, laketest.Err(e.Append(t.Context(), channel.NDJSON([]byte(`{"id":1,"k":1}`)))))
				laketest.Check(t, laketest.Err(e.Flush(t.Context())))
			}
		}})
		laketest.Equal(t, tries, 1)
		laketest.Equal(t, l.Stored(), 3) // the COPY's rows, and the channel's rows and rejects
		laketest.Check(t, l.T.AddColumn(t.Context(), table.Column{Name: "later", Type: format.Varchar, Default: "'d'"}))
		laketest.Equal(t, l.Rows(), "1|1|d 2|2|d")
	}
}

func TestStrictFollowsChangesOfTheColumns(t *testing.T) {
	l := laketest.New(t, "a INT")
	c, err := l.OpenChannel(t.Context(), l.T, "c", channel.Options{Strict: true})
	laketest.Check(t, err)
	laketest.Check(t, l.T.RenameColumn(t.Context(), "a", "b"))
	laketest.Check(t, c.Append(t.Context(), "1", channel.NDJSON([]byte(`{"b":1}`))))

	laketest.Check(t, l.T.SetOptions(t.Context(), table.Options{Evolve: true}))
	laketest.Check(t, c.Append(t.Context(), "2", channel.NDJSON([]byte(`{"n":2}`))))
	laketest.Check(t, laketest.Err(c.Flush(t.Context())))
	laketest.Says(t, c.Append(t.Context(), "3", channel.NDJSON([]byte(`{"n":"text"}`))), `cannot load "text"`)
	laketest.Equal(t, l.Rows(), "1|NULL NULL|2")
}

func TestEvolutionAmongOtherWriters(t *testing.T) {
	const rounds = 8
	ctx, l := t.Context(), evolving(t, "id TEXT", 0)
	peer := l.Peer(penstock.Options{})
	c, err := peer.OpenChannel(ctx, peer.T, "c")
	laketest.Check(t, err)
	for i := range rounds {
		l.Put(fmt.Sprint(i), fmt.Sprintf("id,f%d\nf%d,%d\n", i, i, i))
	}
	var writers sync.WaitGroup
	for _, step := range []func(i int) error{
		func(i int) error {
			return laketest.Err(l.Copy(ctx, laketest.FromIn(pipe.Copy{Format: format.Auto{}, Files: []string{fmt.Sprint(i)}})))
		},
		func(i int) error {
			if err := c.Append(ctx, fmt.Sprint(i), channel.Maps(map[string]any{"id": fmt.Sprint("c", i), fmt.Sprint("c", i): i})); err != nil {
				return err
			}
			return laketest.Err(c.Flush(ctx))
		},
		func(i int) error {
			if i%2 == 1 {
				return peer.T.DropColumn(ctx, "passing")
			}
			return peer.T.AddColumn(ctx, table.Column{Name: "passing", Type: format.Date, Default: "'2026-01-02'"})
		},
		func(int) error { return l.T.Compact(ctx) },
	} {
		writers.Go(func() {
			for i := range rounds {
				if err := step(i); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	for i := range rounds {
		for _, name := range []string{fmt.Sprint("f", i), fmt.Sprint("c", i)} {
			rows := l.Rows("id", name)
			laketest.Equal(t, strings.Count(rows, fmt.Sprint(name, "|", i)), 1)
			laketest.Equal(t, strings.Count(rows, "NULL"), 2*rounds-1)
		}
	}
	l.Advance(laketest.Day)
	laketest.Check(t, l.Sweep(ctx))
	laketest.Equal(t, l.Stored(), len(l.Live()))
}

func TestNoColumnIsAddedFromAHeaderThatCannotBeSurveyed(t *testing.T) {
	l := evolving(t, "id INT", 0)
	l.Put("a.csv", "id,x,\n1,2,\n")
	c := laketest.FromIn(pipe.Copy{Format: format.CSV{Header: true}})
	laketest.Says(t, laketest.Err(l.Copy(t.Context(), c)), "one beside it is empty")
	l.Load(pipe.Copy{Format: format.CSV{Header: true, UniqueNames: true}})
	laketest.Equal(t, columnsOf(t, l.T), "id INT, x INT")
}
