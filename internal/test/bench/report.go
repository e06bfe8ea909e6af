package main

import (
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
)

// sizeReference is the peer whose output ours is compared with.
const sizeReference = "duckdb"

// report is the Markdown table of the results, and how they were taken.
func report(c config, results []result) string {
	var peers []string
	for _, r := range results {
		peers = slices.AppendSeq(peers, maps.Keys(r.peers))
	}
	slices.Sort(peers)
	peers = slices.Compact(peers)

	header := []string{"Workload", "Penstock"}
	if len(peers) > 0 {
		header = slices.Concat(header, peers, []string{"Speed-up", "Size / DuckDB's"})
	}
	header = append(header, "Peak MiB", "Output MiB")

	var b strings.Builder
	writeRow := func(cells []string) { fmt.Fprintf(&b, "| %s |\n", strings.Join(cells, " | ")) }
	writeRow(header)
	fmt.Fprintf(&b, "|---|%s\n", strings.Repeat("--:|", len(header)-1))
	for _, r := range results {
		writeRow(r.cells(peers))
	}
	fmt.Fprintf(&b, "\nTimes are median seconds, and the peak is the highest of any run. Runs: %d. Scale: %v.\n", c.runs, c.scale)
	fmt.Fprintf(&b, "%s, %s/%s, %s. Cores: %d. GOMAXPROCS: %d.\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, cpuModel(), runtime.NumCPU(), runtime.GOMAXPROCS(0))
	return b.String()
}

func (r result) cells(peers []string) []string {
	ours := summarize(r.ours)
	cells := []string{r.workload, cell("%.3f", ours.Seconds)}
	if len(peers) > 0 {
		fastest := math.Inf(1)
		for _, peer := range peers {
			seconds := summarize(r.peers[peer]).Seconds
			cells = append(cells, cell("%.3f", seconds))
			if seconds > 0 {
				fastest = min(fastest, seconds)
			}
		}
		reference := summarize(r.peers[sizeReference])
		cells = append(cells,
			cell("%.2f×", fastest/ours.Seconds),
			cell("%.2f", float64(ours.OutputBytes)/float64(reference.OutputBytes)))
	}
	const mib = 1 << 20
	return append(cells, cell("%.0f", float64(ours.PeakBytes)/mib), cell("%.1f", float64(ours.OutputBytes)/mib))
}

// cell is blank for a figure that was not measured, or a ratio to one.
func cell(layout string, value float64) string {
	if value == 0 || math.IsInf(value, 0) || math.IsNaN(value) {
		return ""
	}
	return fmt.Sprintf(layout, value)
}

// summarize gives the median time, and the largest output and peak.
func summarize(samples []sample) (summary sample) {
	var seconds []float64
	for _, s := range samples {
		seconds = append(seconds, s.Seconds)
		summary.OutputBytes = max(summary.OutputBytes, s.OutputBytes)
		summary.PeakBytes = max(summary.PeakBytes, s.PeakBytes)
	}
	if n := len(seconds); n > 0 {
		slices.Sort(seconds)
		summary.Seconds = (seconds[(n-1)/2] + seconds[n/2]) / 2
	}
	return summary
}
