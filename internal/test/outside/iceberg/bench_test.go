package iceberg_test

import (
	"slices"
	"testing"
	"time"

	"github.com/penstock/penstock/table/iceberg"
)

// BenchmarkAge compares a table's commits from the 10,000th on with another's from the
// 100th on, in turns. Each is published by itself, and no file is ever compacted.
//
//	go test -run '^$' -bench Age -benchtime 100x ./table/iceberg
func BenchmarkAge(b *testing.B) {
	type aged struct {
		*rig
		commits, publishes []time.Duration
	}
	grow := func(commits int) *aged {
		r := newRig(b, iceberg.Publisher{}, nil)
		for left := commits - 1; left > 0; left-- {
			// Earlier ones go ten to a snapshot, to save time.
			if r.insert(); left <= 200 || left%10 == 0 {
				r.publish()
			}
		}
		return &aged{rig: r}
	}
	young, old := grow(100), grow(10_000)
	for b.Loop() {
		for _, a := range []*aged{young, old} {
			start := time.Now()
			a.insert()
			committed := time.Now()
			a.publish()
			a.commits, a.publishes = append(a.commits, committed.Sub(start)), append(a.publishes, time.Since(committed))
		}
	}
	report := func(what string, young, old []time.Duration) {
		// The mean has the merges of manifests, which the median leaves out.
		b.ReportMetric(mean(young), what+"-ms@100")
		b.ReportMetric(mean(old), what+"-ms@10000")
		b.ReportMetric(mean(old)/mean(young), what+"-ratio")
		b.ReportMetric(median(old)/median(young), what+"-median-ratio")
	}
	report("commit", young.commits, old.commits)
	report("publish", young.publishes, old.publishes)
	b.ReportMetric(0, "ns/op")
}

func mean(times []time.Duration) (milliseconds float64) {
	for _, t := range times {
		milliseconds += t.Seconds() * 1000 / float64(len(times))
	}
	return milliseconds
}

func median(times []time.Duration) float64 {
	return float64(slices.Sorted(slices.Values(times))[len(times)/2])
}
