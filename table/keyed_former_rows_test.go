package table_test

import (
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/table"
)

func countFilesWith(t *testing.T, dir, text string) int {
	t.Helper()
	paths, err := laketest.FilesWith(dir, text)
	laketest.Check(t, err)
	return len(paths)
}

func TestErasureReachesFormerRowsOfOtherKeyedTables(t *testing.T) {
	const private = "zelda@example.com"
	for name, successor := range map[string]string{"replaced": "2,2,b", "deleted": "2,2,gone"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			l := laketest.Open(t, dir, penstock.Options{}).Define(versionedColumns, versioned())
			execute(t, l, "CREATE TABLE people (email VARCHAR)")
			upsert(l, "1,1,a 2,1,"+private, successor)
			before := sortedRows(l)
			laketest.Check(t, laketest.Err(l.Erase(t.Context(), penstock.Erasure{Table: "people", Text: private})))
			laketest.Equal(t, countFilesWith(t, dir, private), 0)
			laketest.Equal(t, sortedRows(l), before)
		})
	}
}

func TestErasureSparesLiveRowsOfOtherKeyedTables(t *testing.T) {
	const private = "zelda@example.com"
	l := laketest.OnDisk(t, versionedColumns, versioned())
	c := consumerOf(t, l, "copy")
	upsert(l, "1,1,a 2,1,"+private, "1,2,b")
	laketest.Check(t, laketest.Err(l.Erase(t.Context(), penstock.Erasure{Text: private})))
	laketest.Equal(t, consume(t, c), "+1|1|a +2|1|"+private+" 1|1|a>1|2|b")
}

func TestBackgroundExpiryTakesKeyedRowsOffTheDisk(t *testing.T) {
	options := keyedBy("id")
	options.ExpireBy, options.ExpireAfter = "day", 30*laketest.Day
	l := laketest.OnDisk(t, "id INT, day DATE", options)
	upsert(l, "1,2025-01-01 2,2025-03-01 3,2025-03-01 4,2025-03-01")
	laketest.Check(t, change.ExpireLightly(t.Context(), wiring.Of[penstock.DB]().Lake(l.DB), wiring.Of[table.Table]().Stored(l.T)))
	laketest.Equal(t, l.Rows("id"), "2 3 4")
	age(t, l, laketest.Day)
	laketest.Equal(t, len(l.Live()), 1) // Files refuses a file that has a deleted row
	laketest.Equal(t, l.Stored(), 2)    // with its index
}
