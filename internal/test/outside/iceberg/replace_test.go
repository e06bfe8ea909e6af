package iceberg_test

import (
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/table/iceberg"
)

// replace runs CREATE OR REPLACE with those columns and that query, either of which may be empty.
func (r *rig) replace(columns, query string) {
	r.t.Helper()
	statement := "CREATE OR REPLACE ICEBERG TABLE t " + columns
	if r.catalog != nil {
		statement += " CATALOG = 'main'"
	}
	if query != "" {
		statement += " AS " + query
	}
	r.exec(statement)
	r.reopenTable("t")
}

func TestAReplacedTableKeepsItsAddress(t *testing.T) {
	everywhere(t, iceberg.Publisher{}, func(t *testing.T, r *rig) {
		r.insert()
		reader := r.follow()
		before := r.verify()
		r.insert()
		r.replace("", "SELECT 10::INT AS n, 'a' AS id")

		// Readers have the old rows until the new ones are published.
		laketest.Equal(t, r.open(before.Location()).MetadataLocation(), before.MetadataLocation())
		after := r.verify()
		laketest.Equal(t, after.Location(), before.Location())
		laketest.Equal(t, after.Metadata().TableUUID(), before.Metadata().TableUUID())
		laketest.Equal(t, columnsOf(after), "n id")
		for _, field := range after.Schema().Fields() {
			laketest.Equal(t, field.ID > before.Metadata().LastColumnID(), true)
		}

		// A scan that is under way can finish, but an incremental reader cannot go on.
		laketest.Equal(t, after.SnapshotByID(before.CurrentSnapshot().SnapshotID) != nil, true)
		laketest.Is(t, laketest.Err(reader.unseen(after)), errNotAnAncestor)
		reader = &follower{r: r}
		laketest.Equal(t, reader.next(), "append[10]")
		r.exec(`INSERT INTO t VALUES (11, 'b')`)
		laketest.Equal(t, reader.next(), "append[11]")

		r.Advance(laketest.Day)
		laketest.Equal(t, len(r.verify().Metadata().Snapshots()), 1)
		r.sweepAfterADay()
		laketest.Equal(t, len(r.glob("*.parquet")), 2)
	})
}

func TestPyIcebergReadsAReplacedTable(t *testing.T) {
	python := testenv.Python(t)
	var c comparison
	for _, r := range []*rig{newRig(t, iceberg.Publisher{}, nil), newRig(t, iceberg.Publisher{}, restCatalog(t))} {
		r.insert()
		location := r.publish().Location
		add := func(name string) { c.add(r, name, r.verify().MetadataLocation(), nil) }
		r.replace("", "SELECT 'text' AS id, 1.5::FLOAT AS f")
		add("a column of the same name and another type")
		r.replace("(a INT NOT NULL)", "")
		add("no rows")
		r.replace("", "SELECT 1 AS gone")
		r.replace("(a VARCHAR NOT NULL, b DATE)", "")
		r.exec(`INSERT INTO t VALUES ('x', '2026-01-02')`)
		add("replaced twice, and then loaded")
		if r.catalog == nil {
			c.add(r, "by its first location", location, nil)
		}
	}
	c.run(t, python)
}
