package definitions

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
)

func TestDefaultOptionsKeepTheLakesRetention(t *testing.T) {
	l := laketest.Open(t, t.TempDir(), penstock.Options{LoadRetention: loadmeta.Forever}).Define("id INT")
	l.Put("a.csv", "1\nbad\n")
	l.Load(pipe.Copy{OnError: pipe.Continue})
	l.Advance(70 * laketest.Day)
	rejects := func() int {
		return len(laketest.Collect(t, l.LoadMetadata(l.T).Errors(t.Context(), time.Time{}, time.Time{})))
	}

	peer := l.Peer(penstock.Options{})
	l.Put("b.csv", "2\n")
	peer.Load(pipe.Copy{Prefix: "b"})
	l.Put("a.csv", "1\nbad\n")
	peer.Load(pipe.Copy{OnError: pipe.Continue})
	laketest.Equal(t, l.Rows(), "1 2")
	laketest.Equal(t, rejects(), 1)

	// A retention that a process states holds for those that are open already.
	l.Advance(70 * laketest.Day)
	l.Peer(penstock.Options{LoadRetention: 30 * laketest.Day})
	laketest.Equal(t, rejects(), 0)
}

func TestDefaultOptionsKeepTheLakesGracePeriod(t *testing.T) {
	l := laketest.Open(t, t.TempDir(), penstock.Options{GracePeriod: laketest.Day}).Define("id INT")
	query(t, l, `INSERT INTO t VALUES (1)`)
	scan, err := l.T.Scan(t.Context())
	laketest.Check(t, err)
	laketest.Check(t, l.T.Truncate(t.Context()))
	l.Advance(2 * time.Hour)
	peer := l.Peer(penstock.Options{})
	laketest.Check(t, peer.Sweep(t.Context()))
	laketest.Equal(t, laketest.Drain(t, scan), "1")

	l.Advance(laketest.Day)
	laketest.Check(t, peer.Sweep(t.Context()))
	laketest.Equal(t, l.Stored(), 0)
}

func TestAnObjectWithAnUnknownFieldIsRefused(t *testing.T) {
	template := newTemplate(t)
	for _, c := range []struct {
		kind, name, path string
		uses             []string
	}{
		{"table", "T", "$.future", []string{`SELECT * FROM t`, `INSERT INTO t VALUES (1, 'a')`, `ALTER TABLE t ADD COLUMN c INT`, `DROP TABLE t`}},
		{"table", "T", "$.columns[0].future", []string{`COPY INTO t FROM @s`, `CREATE OR REPLACE TABLE t (a INT)`}},
		{"table", "ORDERS", "$.future", []string{`DROP DATABASE shop`}},
		{"stage", "S", "$.future", []string{`LIST @s`, `ALTER STAGE s SET COMMENT = 'new'`}},
		{"stage", "KEYED", "$.access.future", []string{`ALTER STAGE keyed RENAME TO other`}},
		{"file format", "F", "$.future", []string{`COPY INTO t FROM @s`, `ALTER FILE FORMAT f SET SKIP_HEADER = 2`}},
		{"view", "V", "$.future", []string{`SELECT * FROM v`}},
		{"integration", "BUCKETS", "$.future", []string{`ALTER INTEGRATION buckets SET ENABLED = FALSE`}},
		{"pipe", "P", "$.future", []string{`ALTER PIPE p REFRESH`}},
		{"pipe", "P", "$.settings.copy.future", []string{`ALTER PIPE p SET COMMENT = 'new'`}},
		{"pipe", "P", "$.settings.format.csv.future", []string{`ALTER PIPE p REFRESH`}},
		{"pipe", "P", "$.settings.options.future", []string{`ALTER PIPE p REFRESH`}},
	} {
		t.Run(c.kind+c.path, func(t *testing.T) {
			l := openFaulty(t, template, fixedOptions())
			raw, err := sql.Open("sqlite", filepath.Join(l.dir, "catalog.db"))
			laketest.Check(t, err)
			_, err = raw.ExecContext(t.Context(), `UPDATE objects SET body = json_set(body, ?, 1) WHERE kind = ? AND name = ?`, c.path, c.kind, c.name)
			laketest.Check(t, err)
			laketest.Check(t, raw.Close())

			for _, statement := range c.uses {
				err := exec(t.Context(), l, statement)
				laketest.Is(t, err, penstock.ErrNewerFormat)
				laketest.Says(t, err, `field "future"`)
			}
			query(t, l, `CREATE TABLE other AS SELECT 1 AS id; DROP VIEW shop.raw.recent`)
			laketest.Check(t, laketest.Err(l.Tables(t.Context())))
		})
	}
}
