package main

import (
	"fmt"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

// BenchmarkPartitionedUnload unloads rows whose partitions are interleaved, to a stage in
// memory, at one size and at ten times that. The peak is the process's, so run one case at a time.
func BenchmarkPartitionedUnload(b *testing.B) {
	const partitions = 10_000
	for _, rows := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprintf("rows=%d", rows), func(b *testing.B) {
			l := newVersionsLake(b, rows/2)
			u := pipe.Unload{From: "versions", Into: "in", Format: format.Parquet{}, PartitionBy: fmt.Sprintf("id %% %d", partitions)}
			files := 0
			for b.Loop() {
				result, err := l.Unload(b.Context(), u)
				laketest.Check(b, err)
				laketest.Equal(b, result.Rows, int64(rows))
				files = len(result.Files)
			}
			peak, err := peakMemory()
			laketest.Check(b, err)
			b.ReportMetric(float64(files)/partitions, "files/partition")
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
		})
	}
}
