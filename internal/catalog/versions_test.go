package catalog

import (
	"testing"

	"github.com/penstock/penstock/internal/test/testenv"
)

func TestARangeOfVersionsIsFoundInAnIndex(t *testing.T) {
	c, table := openTable(t)
	addLoads(t, c, table, 10_000)
	query := VersionQuery{Table: table.Ledger()}
	history, err := readValue(t.Context(), c, func(t tx) (versionSource, error) {
		return query.historySource(t, PipeHistory{Ledger: query.Table})
	})
	check(t, err)
	wantBounded := func() {
		const bothBounds = `(name|url) ?>.*(name|url) ?<`
		args := func(own []any) []any { return append([]any{table.ID, []byte("a"), []byte("b"), 1}, own...) }
		for _, source := range []versionSource{query.listedSource(), history} {
			wantSearch(t, c, bothBounds, source.selectRange, args(source.selectArgs)...)
			wantSearch(t, c, bothBounds, source.renewRange, args(source.renewArgs)...)
		}
	}
	wantBounded()
	if testenv.OnPostgres() {
		check(t, c.writeStatement(t.Context(), `ANALYZE loads, file_loads, listed_files`))
		wantBounded()
	}
}
