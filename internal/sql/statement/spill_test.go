package statement_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

// wideRows is a query of 32 KiB rows, whose s falls as its id rises. Their number follows it.
const wideRows = "SELECT id, RPAD((2000 - id)::VARCHAR, 32768, 'x') AS s FROM t WHERE id < "

// numberedLake has the least memory that a DB can have, and the ids from 0 to 999.
func numberedLake(t *testing.T, dir string) *laketest.Lake {
	t.Helper()
	l := laketest.Open(t, dir, penstock.Options{MemoryLimit: 64 << 20}).Define("id INT")
	var text strings.Builder
	for id := range 1000 {
		fmt.Fprintln(&text, id)
	}
	l.Put("ids", text.String())
	l.Load(pipe.Copy{})
	return l
}

func TestOpenResultsBlockNeitherCopyNorAppend(t *testing.T) {
	l := numberedLake(t, "")
	for _, query := range []string{
		wideRows + "300 ORDER BY s", // fills the queries' share
		wideRows + "1000 ORDER BY s",
		wideRows + "1000 GROUP BY ALL",
	} {
		rows, err := l.Exec(t.Context(), query)
		laketest.Check(t, err)
		defer rows.Release()
		laketest.Equal(t, rows.Next(), true)
	}
	charged, _ := l.Charged()
	if charged < 12<<20 || charged > 16<<20 {
		t.Fatalf("the open results are charged %d bytes", charged)
	}

	// Several files of this size ask for the largest reservation.
	padded := strings.Repeat(strings.Repeat("0", 30)+"1\n", 40_000)
	l.Put("a", padded)
	l.Put("b", padded)
	l.Load(pipe.Copy{})

	ch, err := l.OpenChannel(t.Context(), l.T, "c")
	laketest.Check(t, err)
	laketest.Check(t, ch.Append(t.Context(), "1", channel.NDJSON([]byte(`{"id":1}`))))
	laketest.Check(t, ch.Close(t.Context()))
	laketest.Equal(t, selected(t, l, "SELECT COUNT(*) FROM t"), "81001")
}

func TestLakeOnDiskSpillsInItsOwnFolder(t *testing.T) {
	const query = "SELECT id FROM (" + wideRows + "1000) QUALIFY ROW_NUMBER() OVER (ORDER BY s) = 1"
	dir := t.TempDir()
	onDisk := numberedLake(t, dir)
	inMemory := numberedLake(t, "")
	for _, variable := range []string{"TMPDIR", "TMP"} {
		t.Setenv(variable, filepath.Join(dir, "missing"))
	}
	laketest.Equal(t, selected(t, onDisk, query), "999")
	laketest.Says(t, failureOf(t, inMemory, query), "cannot spill to disk")
	charged, _ := inMemory.Charged()
	laketest.Equal(t, charged, 0)
}

func TestCancellationEndsASpilledResult(t *testing.T) {
	l := numberedLake(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows, err := l.Exec(ctx, wideRows+"1000 ORDER BY s")
	laketest.Check(t, err)
	defer rows.Release()
	laketest.Equal(t, rows.Next(), true)
	cancel()
	laketest.Equal(t, rows.Next(), false)
	laketest.Is(t, rows.Err(), context.Canceled)
}
