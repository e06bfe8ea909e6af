package table_test

import (
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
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
