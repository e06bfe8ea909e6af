package statement_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

const (
	leastMemoryLimit = 64 << 20
	hugeQuery        = "SELECT $1::INT AS id FROM @in/huge"
)

// hugeFile starts with a record whose parsing overdraws the budget.
func hugeFile(rows int) string {
	others := strings.Repeat("2,"+strings.Repeat("x", 1000)+"\n", rows-1)
	return "1," + strings.Repeat("x", 40<<20) + "\n" + others
}

// withHugeRecord runs a test in a bubble, whose time passes only while everything in it waits.
func withHugeRecord(t *testing.T, test func(context.Context, *testing.T, *laketest.Lake)) {
	t.Helper()
	laketest.SQLiteOnly(t)
	synctest.Test(t, func(t *testing.T) {
		l := laketest.Open(t, "", penstock.Options{MemoryLimit: leastMemoryLimit, Workers: 1}).Define("id INT")
		l.Put("huge", hugeFile(1000))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		test(ctx, t, l)
		charged, _ := l.Charged()
		laketest.Equal(t, charged, 0)
	})
}

func drain(ctx context.Context, l *laketest.Lake, script string) error {
	rows, err := l.Exec(ctx, script)
	if err != nil {
		return err
	}
	defer rows.Release()
	for rows.Next() {
		rows.Record()
	}
	return rows.Err()
}

func TestQueriesOfHugeRecordsTakeTurns(t *testing.T) {
	withHugeRecord(t, func(ctx context.Context, t *testing.T, l *laketest.Lake) {
		laketest.Check(t, drain(ctx, l, hugeQuery))
		_, alone := l.Charged()
		laketest.Equal(t, alone > leastMemoryLimit, true)

		l.Storage.Before = func(string, string, int64) error {
			<-time.After(time.Millisecond) // so that the statements advance in step
			return nil
		}
		var group errgroup.Group
		for _, script := range []string{hugeQuery, hugeQuery, "INSERT INTO t " + hugeQuery, "COPY INTO @in/out/ FROM (" + hugeQuery + ")"} {
			group.Go(func() error { return drain(ctx, l, script) })
		}
		laketest.Check(t, group.Wait())
		if _, peak := l.Charged(); peak > leastMemoryLimit+alone {
			t.Errorf("the peak is %d MiB, and that of one query %d MiB", peak>>20, alone>>20)
		}
	})
}

func TestAStatementDoesNotWaitForItsOwnQuery(t *testing.T) {
	withHugeRecord(t, func(ctx context.Context, t *testing.T, l *laketest.Lake) {
		// The first row is more than the writer has reserved, so the writer needs the overdraft too.
		const query = "SELECT s AS a, s AS b FROM (SELECT RPAD('', IFF(id = 1, 15000000, 1), 'x') AS s FROM (" + hugeQuery + "))"
		start := time.Now()
		laketest.Check(t, drain(ctx, l, "CREATE TABLE wide (a VARCHAR, b VARCHAR); INSERT INTO wide "+query))
		laketest.Check(t, drain(ctx, l, "COPY INTO @in/out/ FROM ("+query+") FILE_FORMAT = (TYPE = PARQUET)"))
		laketest.Equal(t, time.Since(start), 0)
	})
}

func TestOpenResultsOfHugeRecordsHoldUpNothingForLong(t *testing.T) {
	withHugeRecord(t, func(ctx context.Context, t *testing.T, l *laketest.Lake) {
		start := time.Now()
		for range 3 {
			open, err := l.Exec(ctx, hugeQuery)
			laketest.Check(t, err)
			defer open.Release()
			laketest.Equal(t, open.Next(), true)
		}
		// At this charge, a load that hung would keep the overdraft.
		charged, _ := l.Charged()
		laketest.Equal(t, charged > 3*leastMemoryLimit, true)

		laketest.Check(t, drain(ctx, l, "COPY INTO t FROM ("+hugeQuery+")"))
		laketest.Equal(t, time.Since(start) < 2*time.Second, true)
	})
}

func TestAnUnloadOfAQuerysRowsDoesNotWaitForEachBatch(t *testing.T) {
	withHugeRecord(t, func(ctx context.Context, t *testing.T, l *laketest.Lake) {
		const fileRows = 50_000 // many of which lie beyond what is read with the huge record
		l.Put("long", hugeFile(fileRows))
		start := time.Now()
		rows, err := l.Exec(ctx, "SELECT RPAD($1, 1000, 'x') AS s FROM @in/long")
		laketest.Check(t, err)
		defer rows.Release()
		// The query has the overdraft from here, and must trade it with the unload.
		laketest.Equal(t, rows.Next(), true)
		rest := fileRows - rows.Record().NumRows()
		laketest.Equal(t, rest > fileRows/4, true)

		result, err := l.Unload(ctx, pipe.Unload{Rows: rows, Into: "in", Prefix: "out/", Format: format.Parquet{}})
		laketest.Check(t, err)
		laketest.Equal(t, result.Rows, rest)
		laketest.Equal(t, time.Since(start) < 2*time.Second, true)
	})
}
