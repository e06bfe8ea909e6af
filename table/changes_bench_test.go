package table_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// BenchmarkChanges reads the updates of some commits, and reports the most live heap that it saw.
func BenchmarkChanges(b *testing.B) {
	for _, c := range []struct {
		name                         string
		rows, commits, updates, step int
	}{
		{"neighbours/400k", 400_000, 1, 1000, 1},
		{"neighbours/4M", 4_000_000, 1, 1000, 1},
		{"scattered/4M", 4_000_000, 1, 1000, 3989},
		{"scattered_in_100_commits/4M", 4_000_000, 100, 10, 3989},
		{"all/400k", 400_000, 1, 400_000, 1},
		{"all/4M", 4_000_000, 1, 4_000_000, 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			l := laketest.Open(b, b.TempDir(), penstock.Options{MemoryLimit: 64 << 20})
			l.Define("id INT, v INT", table.Options{Upsert: &table.Upsert{Key: []string{"id"}}})
			load := func(first, rows, step int) {
				var text strings.Builder
				for i := first; i < first+rows; i++ {
					fmt.Fprintf(&text, "%d,%d\n", i*step, i)
				}
				l.Put("rows", text.String())
				l.Load(pipe.Copy{Force: true})
				l.Put("rows", "") // so that the stage's memory is not counted
			}
			load(0, c.rows, 1)
			start, err := l.T.Cursor(b.Context())
			laketest.Check(b, err)
			for i := range c.commits {
				load(i*c.updates, c.updates, c.step)
			}
			changes, err := l.T.Changes(b.Context(), start)
			laketest.Check(b, err)
			for b.Loop() {
				laketest.Equal(b, countUpdates(b, changes, func() {}), c.commits*c.updates)
			}
			before := liveHeap()
			most := before
			countUpdates(b, changes, func() { most = max(most, liveHeap()) })
			b.ReportMetric(float64(most-before)/(1<<20), "live-MiB")
		})
	}
}

func countUpdates(b *testing.B, changes *table.Changes, afterRecord func()) (n int) {
	for c, err := range changes.Records(b.Context()) {
		laketest.Check(b, err)
		laketest.Equal(b, c.Action, table.Update)
		n += int(c.New.NumRows())
		afterRecord()
	}
	return n
}

func liveHeap() uint64 {
	runtime.GC()
	runtime.GC() // the first leaves what pools held
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
