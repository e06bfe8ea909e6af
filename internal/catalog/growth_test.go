package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/testenv"
)

// addLoads records a COPY for each count of files, in commits numbered from 1.
func addLoads(tb testing.TB, c *Catalog, table Table, counts ...int) {
	const insertLoad = `
		INSERT INTO loads (ledger_id, seq, id, table_id, table_seq, pipe_name, location, loaded_at, kept_from)
		VALUES ($1, $2, $3, $1, $2, '', '', 1, 1)`
	const insertFiles = `
		WITH RECURSIVE file (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM file WHERE n + 1 < $3)
		INSERT INTO file_loads (ledger_id, seq, ordinal, name, size, modified_at, version, digest, status,
			rows_parsed, rows_loaded, errors_seen, error_limit, billable, details, by_content)
		SELECT $1, $2, n, 'f', 1, 1, '', '', 'LOADED', 1, 1, 0, 1, 1, '', FALSE FROM file`
	check(tb, c.write(tb.Context(), func(t tx) error {
		for i, count := range counts {
			if err := t.exec(insertLoad, table.ID, i+1, NewID()); err != nil {
				return err
			}
			if err := t.exec(insertFiles, table.ID, i+1, count); err != nil {
				return err
			}
		}
		return nil
	}))
}

func historyKeys(tb testing.TB, c *Catalog, table Table) (keys []RecordKey) {
	var from RecordKey
	for {
		page, next, _, err := c.History(tb.Context(), table.Ledger(), Span{}, from)
		check(tb, err)
		for i := range page {
			keys = append(keys, page[i].Key)
		}
		if len(page) < HistoryPage {
			return keys
		}
		from = next
	}
}

// wantSearch checks that the database finds a query's rows in an index, by a condition that matches the pattern.
func wantSearch(t *testing.T, c *Catalog, pattern, query string, args ...any) {
	t.Helper()
	explain := `EXPLAIN QUERY PLAN `
	scan := func(row scanner) (step string, err error) {
		err = row.Scan(new(int), new(int), new(int), &step)
		return step, err
	}
	if testenv.OnPostgres() {
		explain = `EXPLAIN `
		scan = scanText
	}
	steps, err := readRows(t.Context(), c, scan, explain+query, args...)
	check(t, err)
	plan := strings.Join(steps, "\n")
	if !regexp.MustCompile(`(SEARCH|Index Cond).*` + pattern).MatchString(plan) {
		t.Errorf("no search by %s in:\n%s", pattern, plan)
	}
}

func TestHistoryHasEachFileOnceWhereverPagesEnd(t *testing.T) {
	counts := []int{HistoryPage, 1, 2*HistoryPage + 7, 3, HistoryPage - 11, HistoryPage + 1, 2}
	counts = append(counts, slices.Repeat([]int{1}, 2*HistoryPage)...)
	c, table := openTable(t)
	addLoads(t, c, table, counts...)
	var want []RecordKey
	for i, count := range counts {
		for ordinal := range count {
			want = append(want, RecordKey{Seq: int64(i + 1), Ordinal: int64(ordinal)})
		}
	}
	got := historyKeys(t, c, table)
	if !slices.Equal(got, want) {
		t.Errorf("the %d records differ from the %d files", len(got), len(want))
	}
}

func TestAPageOfHistoryReadsOnlyItsOwnFiles(t *testing.T) {
	c, table := openTable(t)
	addLoads(t, c, table, 10_000)
	wantBounded := func() {
		const bothBounds = `ordinal ?>.*ordinal ?<`
		query, args := table.Ledger().historyQuery(Span{}, RecordKey{}, 1, HistoryPage)
		wantSearch(t, c, bothBounds, query, args...)
		query, args = table.Ledger().historyQuery(Span{}, RecordKey{Seq: 1, Ordinal: 5000}, 1, HistoryPage)
		wantSearch(t, c, bothBounds, query, args...)
	}
	wantBounded()
	if testenv.OnPostgres() { // which gathers statistics by itself, some time after a load
		check(t, c.writeStatement(t.Context(), `ANALYZE loads, file_loads`))
		wantBounded()
	}
}

func TestChannelsOfVersion1AreFoundByNameInAnyCase(t *testing.T) {
	c, table := openTable(t)
	now := time.Now()
	for _, name := range []string{"été", "Été", "other"} {
		_, err := c.OpenChannel(t.Context(), table, OpenRequest{Name: name, By: OwnerREST}, now)
		check(t, err)
	}
	check(t, c.write(t.Context(), func(t tx) error {
		if err := t.execAll([]string{`DROP INDEX channels_by_key`, `ALTER TABLE channels DROP COLUMN name_key`}); err != nil {
			return err
		}
		return addChannelNameKeys(t)
	}))
	found, err := c.ChannelsNamed(t.Context(), table, now, []string{"ÉTÉ", "étÉ", "no\x00name", ""})
	check(t, err)
	if len(found) != 2 || !strings.EqualFold(found[0].Name, found[1].Name) {
		t.Errorf("found %+v", found)
	}
}

func TestChannelsAreFoundInAnIndex(t *testing.T) {
	c, table := openTable(t)
	check(t, c.writeStatement(t.Context(), `
		WITH RECURSIVE channel (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM channel WHERE n < 5000)
		INSERT INTO channels (table_id, name, name_key, holder, epoch, created_at, active_at, expire_after)
		SELECT $1, CAST(n AS TEXT), CAST(n AS TEXT), '', 1, 1, 1, 0 FROM channel`, table.ID))
	query := c.dialect.matchKeys(selectChannelsByKey, 3, []any{"1", "2"})
	wantSearch(t, c, `name_key ?=`, query, table.ID, 1, "1", "2")
}

// BenchmarkHistory shows that the time for each file grows neither with a COPY's files nor with the COPYs.
func BenchmarkHistory(b *testing.B) {
	for _, size := range []struct{ copies, files int }{{1, 20_000}, {1, 200_000}, {4000, 1}, {40_000, 1}} {
		b.Run(fmt.Sprintf("copies=%d/files=%d", size.copies, size.files), func(b *testing.B) {
			c, table := openTable(b)
			addLoads(b, c, table, slices.Repeat([]int{size.files}, size.copies)...)
			records := size.copies * size.files
			for b.Loop() {
				if len(historyKeys(b, c, table)) != records {
					b.Fatal("the history is not whole")
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records), "ns/file")
		})
	}
}
