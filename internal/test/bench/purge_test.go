package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

// BenchmarkPurge gives the time of a COPY of 10,000 tiny files with Purge, as a ratio to
// the same COPY without. "unlink-ratio" is the floor: that COPY, and then a bare removal of
// each file. The temporary folder must be on a disk, since syncing costs nothing in memory.
//
//	go test ./internal/test/bench -run '^$' -bench 'Purge$' -benchtime 3x
func BenchmarkPurge(b *testing.B) {
	const files = 10_000
	var plain, purging, unlinking time.Duration
	for b.Loop() {
		purged, removed := writeTinyFiles(b, files), writeTinyFiles(b, files)
		time.Sleep(2100 * time.Millisecond) // until the files' versions are strong
		plain += timeCopy(b, purged, false, files)
		purging += timeCopy(b, purged, true, files)
		left, err := os.ReadDir(purged)
		laketest.Check(b, err)
		laketest.Equal(b, len(left), 0)

		start := time.Now()
		laketest.Check(b, os.RemoveAll(removed))
		unlinking += time.Since(start)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(plain.Seconds()/float64(b.N), "copy-s")
	b.ReportMetric(purging.Seconds()/plain.Seconds(), "purge-ratio")
	b.ReportMetric((plain+unlinking).Seconds()/plain.Seconds(), "unlink-ratio")
}

func writeTinyFiles(b *testing.B, files int) (dir string) {
	dir = b.TempDir()
	content := lineitems(b, newSource(), 20)
	for i := range files {
		laketest.Check(b, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%05d.csv", i)), content, 0o600))
	}
	return dir
}

// timeCopy loads a folder into a new lake, and times all from Open to Close.
func timeCopy(b *testing.B, dir string, purge bool, files int) time.Duration {
	ctx, lake, w := b.Context(), b.TempDir(), tiny(b)
	start := time.Now()
	db, err := penstock.Open(ctx, lake, nil)
	laketest.Check(b, err)
	laketest.Check(b, laketest.Err(db.CreateTable(ctx, w.name, w.columns)))
	laketest.Check(b, laketest.Err(db.CreateStage(ctx, "input", dir)))
	result, err := db.Copy(ctx, pipe.Copy{Into: w.name, From: "input", Format: w.copyFrom("input").Format, Purge: purge})
	laketest.Check(b, err)
	laketest.Check(b, db.Close())
	took := time.Since(start)
	laketest.Equal(b, result.RowsLoaded, int64(20*files))
	return took
}
