//go:build unix

package cluster

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func (s *server) deployment(b *testing.B) *deployment {
	return &deployment{Catalog: s.url(), Schema: rand.Text(), Storage: b.TempDir()}
}

// BenchmarkWorkers drains one backlog with one worker and with two, each of one thread.
func BenchmarkWorkers(b *testing.B) {
	s := startServer(b)
	for _, backlog := range []struct{ files, rows int }{{200, 40_000}, {10_000, 500}, {20_000, 20}} {
		b.Run(fmt.Sprintf("files=%d,rows=%d", backlog.files, backlog.rows), func(b *testing.B) {
			landing, names := b.TempDir(), make([]string, backlog.files)
			var content []byte
			for row := range backlog.rows {
				content = fmt.Appendf(content, "%d,%d.%02d,2026-%02d-%02d,customer %d,%s\n", row*7919, row%1000, row%97, 1+row%12, 1+row%28, row%5000, rand.Text())
			}
			for i := range names {
				names[i] = strconv.Itoa(i)
				laketest.Check(b, os.WriteFile(filepath.Join(landing, names[i]), content, 0o600))
			}
			syscall.Sync() // or writing the input back would compete with the first run
			var one, ratios []float64
			for b.Loop() {
				alone, together := drain(b, s.deployment(b), landing, names, 1), drain(b, s.deployment(b), landing, names, 2)
				one, ratios = append(one, alone.Seconds()), append(ratios, alone.Seconds()/together.Seconds())
			}
			b.ReportMetric(median(one), "s/one-worker")
			b.ReportMetric(median(ratios), "x-with-two")
		})
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// drain returns the time from the start of the workers to the last commit.
func drain(b *testing.B, d *deployment, landing string, names []string, workers int) time.Duration {
	ctx, db := b.Context(), d.open(b, func(*penstock.Options) {})
	_, tableErr := db.CreateTable(ctx, "t", laketest.Columns("id INT, amount NUMBER(12,2), day DATE, customer TEXT, note TEXT"))
	_, stageErr := db.CreateStage(ctx, "in", landing)
	p, pipeErr := db.CreatePipe(ctx, "p", laketest.FromIn(pipe.Copy{}))
	laketest.Check(b, errors.Join(tableErr, stageErr, pipeErr))
	for some := range slices.Chunk(names, 5000) {
		laketest.Check(b, laketest.Err(p.InsertFiles(ctx, some...)))
	}
	began := time.Now()
	for range workers {
		defer d.start(b, nil, "GOMAXPROCS=1").kill()
	}
	for range time.Tick(250 * time.Millisecond) {
		status, err := p.Status(ctx)
		if laketest.Check(b, err); status.Pending == 0 {
			usage, err := p.LoadMetadata().Usage(ctx, time.Time{}, time.Time{})
			laketest.Check(b, errors.Join(err, os.RemoveAll(d.Storage)))
			laketest.Equal(b, usage.Files, int64(len(names)))
			return status.LastIngestedTime.Sub(began)
		}
	}
	return 0
}

// BenchmarkCommits has writers each append a row and wait for its commit, without pause.
func BenchmarkCommits(b *testing.B) {
	s := startServer(b)
	for _, load := range []struct{ writers, tables int }{{1, 1}, {4, 1}, {4, 4}} {
		b.Run(fmt.Sprintf("writers=%d,tables=%d", load.writers, load.tables), func(b *testing.B) {
			ctx, d := b.Context(), s.deployment(b)
			all := make([]*channel.Channel, load.writers)
			for i := range all {
				db := d.open(b, func(*penstock.Options) {})
				into, err := db.CreateTable(ctx, fmt.Sprint("t", i%load.tables), laketest.Columns("id INT"))
				laketest.Check(b, err)
				all[i], err = db.OpenChannel(ctx, into, fmt.Sprint("c", i))
				laketest.Check(b, err)
			}
			const each = 200
			var commits int
			for ; b.Loop(); commits += each * len(all) {
				var writers errgroup.Group
				for _, ch := range all {
					writers.Go(func() (err error) {
						for n := 0; n < each && err == nil; n++ {
							err = errors.Join(ch.Append(ctx, strconv.Itoa(commits+n), channel.NDJSON([]byte(`{"id":1}`))), laketest.Err(ch.Flush(ctx)))
						}
						return err
					})
				}
				laketest.Check(b, writers.Wait())
			}
			b.ReportMetric(float64(commits)/b.Elapsed().Seconds(), "commits/s")
		})
	}
}
