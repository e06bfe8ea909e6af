package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

// BenchmarkKeyDrift works on a table that has evolved to N columns and to 10N, with one
// row for each. A compaction has ten times the values then, and a scan a hundred times the cells.
func BenchmarkKeyDrift(b *testing.B) {
	for _, keys := range []int{1600, 16000} {
		b.Run(fmt.Sprint("commit/", keys), func(b *testing.B) {
			_, c := newDriftedLake(b, keys)
			for b.Loop() {
				commitLines(b, c, `{"id":1}`)
			}
		})
		b.Run(fmt.Sprint("compact/", keys), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				l, _ := newDriftedLake(b, keys)
				b.StartTimer()
				laketest.Check(b, l.T.Compact(b.Context()))
			}
		})
		b.Run(fmt.Sprint("scan/", keys), func(b *testing.B) {
			l, _ := newDriftedLake(b, keys)
			laketest.Check(b, l.T.Compact(b.Context()))
			for b.Loop() {
				scan, err := l.T.Scan(b.Context())
				laketest.Check(b, err)
				rows := 0
				for scan.Next() {
					rows += int(scan.Record().NumRows())
				}
				laketest.Check(b, scan.Err())
				scan.Release()
				laketest.Equal(b, rows, keys)
			}
		})
	}
}

// newDriftedLake commits rows that each have a key of their own, a hundred at a time.
func newDriftedLake(b *testing.B, keys int) (*laketest.Lake, *channel.Channel) {
	const perCommit = 100
	l := laketest.OnDisk(b, "id INT", table.Options{Evolve: true})
	c, err := l.OpenChannel(b.Context(), l.T, "c")
	laketest.Check(b, err)
	for first := 0; first < keys; first += perCommit {
		var lines strings.Builder
		for key := first; key < first+perCommit; key++ {
			fmt.Fprintf(&lines, `{"id":1,"k%d":1}`+"\n", key)
		}
		commitLines(b, c, lines.String())
	}
	return l, c
}

func commitLines(b *testing.B, c *channel.Channel, lines string) {
	laketest.Check(b, c.Append(b.Context(), "1", channel.NDJSON([]byte(lines))))
	commit, err := c.Flush(b.Context())
	laketest.Check(b, err)
	laketest.Check(b, commit.Err())
}
