package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// appendNewKeys commits a row for each number, with a key of its own.
func appendNewKeys(t *testing.T, c *channel.Channel, from, to int) {
	t.Helper()
	var lines strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&lines, `{"id":%d,"k%[1]d":%[1]d}`+"\n", n)
	}
	laketest.Check(t, c.Append(t.Context(), fmt.Sprint(to), channel.NDJSON([]byte(lines.String()))))
	commit, err := c.Flush(t.Context())
	laketest.Check(t, err)
	laketest.Check(t, commit.Err())
}

func TestATableWhoseKeysDriftCostsWhatItsValuesDo(t *testing.T) {
	const keys, perCommit = 2400, 200
	l := laketest.Open(t, t.TempDir(), penstock.Options{}).Define("id INT", table.Options{Evolve: true, MaxAddedColumns: perCommit})
	c, err := l.OpenChannel(t.Context(), l.T, "c")
	laketest.Check(t, err)
	for n := 0; n < keys; n += perCommit {
		appendNewKeys(t, c, n, n+perCommit)
	}
	files := l.Live()
	if first, last := files[0].Size, files[len(files)-1].Size; last > 2*first {
		t.Errorf("as many values took %d bytes at first, and %d at last", first, last)
	}

	wantValues := func(rows int) {
		t.Helper()
		scan, err := l.T.ScanWith(t.Context(), table.ScanOptions{Columns: []string{"id", "k7", "k2399"}, Where: "k7 > 0 OR k2399 IS NOT NULL"})
		laketest.Check(t, err)
		laketest.Equal(t, strings.Join(strings.Fields(laketest.Drain(t, scan)), " "), "7|7|NULL 2399|NULL|2399")
		laketest.Equal(t, len(strings.Fields(l.Rows("id"))), rows)
	}
	wantValues(keys)

	// The rows would take 50 MB with their NULLs.
	l.Reopen(penstock.Options{})
	laketest.Check(t, l.T.Compact(t.Context()))
	laketest.Equal(t, len(l.Live()), 1)
	if _, peak := l.Charged(); peak > 8<<20 {
		t.Errorf("the compaction was charged %d bytes", peak)
	}
	wantValues(keys)

	deleted, err := l.T.Delete(t.Context(), "k1500 = 1500")
	laketest.Check(t, err)
	laketest.Equal(t, deleted, 1)
	wantValues(keys - 1)
}

func TestADeleteRewritesAFileFromBeforeItsTableGrewWide(t *testing.T) {
	// The rows need two row groups, and the columns fill a file's footer with one.
	const rows, added = 1_200_000, 8200
	l := laketest.New(t, "id INT")
	l.Put("a", "1\n"+strings.Repeat("2\n", rows))
	l.Load(pipe.Copy{})
	columns := make([]string, added)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d BOOLEAN", i)
	}
	result, err := l.Exec(t.Context(), "ALTER TABLE t ADD COLUMN "+strings.Join(columns, ", "))
	laketest.Check(t, err)
	result.Release()

	laketest.Check(t, laketest.Err(l.T.Delete(t.Context(), "id = 1")))
	files := l.Live()
	laketest.Equal(t, len(files), 1)
	laketest.Equal(t, files[0].Rows, rows)
}
