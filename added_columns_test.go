package penstock_test

import (
	"context"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func execute(ctx context.Context, l *laketest.Lake, script string) error {
	rows, err := l.Exec(ctx, script)
	if err == nil {
		rows.Release()
	}
	return err
}

// atFirstOpen runs a script when a staged file is first opened, and counts the openings.
func atFirstOpen(t *testing.T, l *laketest.Lake, script string) (opens *int) {
	opens = new(int)
	l.Storage.Before = func(op, _ string, _ int64) error {
		if op != "open" {
			return nil
		}
		*opens++
		if *opens > 1 {
			return nil
		}
		return execute(t.Context(), l, script)
	}
	return opens
}

func TestALoadBesideAnAddedColumn(t *testing.T) {
	const add = "ALTER TABLE t ADD COLUMN n INT"
	listed, named := pipe.Copy{Columns: []string{"id"}}, pipe.Copy{Format: format.JSON{}}
	dropping := pipe.Copy{Format: format.JSON{}, Match: format.ByName}
	rejecting := pipe.Copy{Format: format.JSON{}, OnError: pipe.Continue}
	cases := map[string]struct {
		copy               pipe.Copy
		file, script, rows string
		opens              int
	}{
		"a column list":            {listed, "1\n", add, "1|NULL", 1},
		"by name":                  {named, `{"id":1}`, add, "1|NULL", 1},
		"the field was dropped":    {dropping, `{"id":1,"n":2}`, add, "1|2", 2},
		"the field was rejected":   {rejecting, `{"id":1,"n":2}`, add, "1|2", 2},
		"the column has a default": {listed, "1\n", add + " DEFAULT 3", "1|3", 2},
		"the table is truncated":   {listed, "1\n", add + "; TRUNCATE TABLE t", "1|NULL", 2},
	}
	loads := map[string]func(*testing.T, *laketest.Lake, pipe.Copy){
		"COPY": func(_ *testing.T, l *laketest.Lake, c pipe.Copy) { l.Load(c) },
		"pipe": func(t *testing.T, l *laketest.Lake, c pipe.Copy) {
			p, err := l.CreatePipe(t.Context(), "p", laketest.FromIn(c))
			laketest.Check(t, err)
			laketest.Check(t, laketest.Err(p.InsertFiles(t.Context(), "a")))
			laketest.Check(t, p.Drain(t.Context()))
		},
	}
	for kind, load := range loads {
		for name, c := range cases {
			t.Run(kind+"/"+name, func(t *testing.T) {
				l := laketest.New(t, "id INT")
				l.Put("a", c.file)
				opens := atFirstOpen(t, l, c.script)
				load(t, l, c.copy)
				laketest.Equal(t, l.Rows(), c.rows)
				laketest.Equal(t, *opens, c.opens)
			})
		}
	}
}

func TestACopyFollowsItsNameWhenTheTableAlsoGainsAColumn(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("a", "1\n")
	atFirstOpen(t, l, "ALTER TABLE t ADD COLUMN n INT; ALTER TABLE t RENAME TO old; CREATE TABLE t (id INT)")
	l.Load(pipe.Copy{})
	laketest.Equal(t, l.Rows(), "") // of the old table
}

func TestAnInsertBesideAnAddedColumn(t *testing.T) {
	const add = "ALTER TABLE t ADD COLUMN n INT"
	for name, c := range map[string]struct {
		insert, script, rows string
		calls                int
	}{
		"a column list":            {"INSERT INTO t (id) SELECT seen(id) FROM s", add, "1|NULL", 1},
		"no column list":           {"INSERT INTO t SELECT seen(id) FROM s", add, "1|NULL", 1},
		"the column has a default": {"INSERT INTO t (id) SELECT seen(id) FROM s", add + " DEFAULT 3", "1|3", 2},
		"the table is truncated":   {"INSERT INTO t (id) SELECT seen(id) FROM s", add + "; TRUNCATE TABLE t", "1|NULL", 2},
	} {
		t.Run(name, func(t *testing.T) {
			var l *laketest.Lake
			calls := 0
			seen := func(id int64) (int64, error) {
				calls++
				if calls > 1 {
					return id, nil
				}
				return id, execute(t.Context(), l, c.script)
			}
			l = laketest.Open(t, "", penstock.Options{Functions: map[string]any{"seen": seen}}).Define("id INT")
			laketest.Check(t, execute(t.Context(), l, "CREATE TABLE s (id INT); INSERT INTO s VALUES (1); "+c.insert))
			laketest.Equal(t, l.Rows(), c.rows)
			laketest.Equal(t, calls, c.calls)
		})
	}
}
