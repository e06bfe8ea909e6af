package scan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

const rowsOfADay = 10_000

// days is a table with a data file for each day.
type days struct {
	*laketest.Lake
	count int
}

func dayOf(i int) string { return laketest.Start.AddDate(0, 0, i).Format(time.DateOnly) }

func newDays(b *testing.B, count int) days {
	d := days{laketest.OnDisk(b, "day DATE, id INT, amount NUMBER(12,2), note VARCHAR"), count}
	var text strings.Builder
	for id := range rowsOfADay {
		fmt.Fprintf(&text, "%d,%d.%02d,order %d\n", id, id%900, id%100, id%50)
	}
	d.Put("rows.csv", text.String())
	for i := range count {
		d.load(i)
	}
	return d
}

func (d days) load(i int) {
	d.Load(pipe.Copy{Select: []string{"'" + dayOf(i) + "'", "$1", "$2", "$3"}, Force: true})
}

// BenchmarkOneDay reports the time on a table of 1,000 days over that on a table of 100,
// as a ratio of medians. The tables take turns, and a deleted day is loaded again.
func BenchmarkOneDay(b *testing.B) {
	tables := []days{newDays(b, 100), newDays(b, 1000)}
	for name, statement := range map[string]string{"query": "SELECT SUM(amount) FROM t", "delete": "DELETE FROM t"} {
		b.Run(name, func(b *testing.B) {
			times := make([][]time.Duration, len(tables))
			for round := 0; b.Loop(); round++ {
				for i, d := range tables {
					day := round * 7 % d.count
					start := time.Now()
					run(b, d.Lake, statement+" WHERE day = '"+dayOf(day)+"'")
					times[i] = append(times[i], time.Since(start))
					if name == "delete" {
						d.load(day)
					}
				}
			}
			small, large := median(times[0]), median(times[1])
			b.ReportMetric(float64(small.Microseconds()), "µs/100days")
			b.ReportMetric(float64(large)/float64(small), "1000days/100days")
		})
	}
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
