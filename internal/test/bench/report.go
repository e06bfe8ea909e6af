package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// A section is the heading of one table of the report.
type section string

const (
	bulkCopy        section = "Bulk COPY"
	typedAppends    section = "Typed appends"
	transformations section = "Transformations"
	parsingAlone    section = "Parsing alone, on one core"
)

func (w workload) section() section {
	switch {
	case w.parseOnly:
		return parsingAlone
	case w.appends != nil:
		return typedAppends
	case w.selects != nil:
		return transformations
	}
	return bulkCopy
}

// report is the results as Markdown tables, and how they were taken.
func report(c config, results []result, versions []string) string {
	var b strings.Builder
	for _, s := range []section{bulkCopy, typedAppends, transformations, parsingAlone} {
		rows := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.workload.section() != s })
		if len(rows) > 0 {
			fmt.Fprintf(&b, "## %s\n\n%s\n", s, markdownTable(rows))
		}
	}
	fmt.Fprintf(&b, "Times are median seconds, the speed-up is over the fastest peer, and the peak is the highest of any run. Runs: %d. Scale: %v.\n", c.runs, c.scale)
	fmt.Fprintf(&b, "Machine: %s.\n", describeMachine())
	fmt.Fprintf(&b, "Versions: %s.\n", strings.Join(versions, ", "))
	return b.String()
}

// A figure is one column of a table.
type figure struct {
	heading string
	layout  string
	of      func(result) float64
}

// cell is blank for a figure that was not measured, or a ratio to one.
func (f figure) cell(r result) string {
	value := f.of(r)
	if value == 0 || math.IsInf(value, 0) || math.IsNaN(value) {
		return ""
	}
	return fmt.Sprintf(f.layout, value)
}

// figuresOf returns the columns that some of the results have a value for.
func figuresOf(results []result) []figure {
	const mib = 1 << 20
	peers := map[string][]sample{}
	for _, r := range results {
		maps.Copy(peers, r.peers)
	}
	figures := []figure{{"Penstock", "%.3f", func(r result) float64 { return summarize(r.ours).Seconds }}}
	for _, peer := range slices.Sorted(maps.Keys(peers)) {
		figures = append(figures, figure{peer, "%.3f", func(r result) float64 { return summarize(r.peers[peer]).Seconds }})
	}
	figures = append(figures,
		figure{"Speed-up", "%.2f×", result.speedUp},
		sizeOver(duckDB),
		sizeOver(parquetGo),
		figure{"Peak MiB", "%.0f", func(r result) float64 { return float64(summarize(r.ours).PeakBytes) / mib }},
		figure{"Output MiB", "%.1f", func(r result) float64 { return float64(summarize(r.ours).OutputBytes) / mib }},
	)
	return slices.DeleteFunc(figures, func(f figure) bool {
		return !slices.ContainsFunc(results, func(r result) bool { return f.cell(r) != "" })
	})
}

func sizeOver(peer string) figure {
	return figure{"Size ÷ " + peer + "'s", "%.2f", func(r result) float64 {
		return float64(summarize(r.ours).OutputBytes) / float64(summarize(r.peers[peer]).OutputBytes)
	}}
}

func markdownTable(results []result) string {
	figures := figuresOf(results)
	var b strings.Builder
	b.WriteString("| Workload |")
	for _, f := range figures {
		fmt.Fprintf(&b, " %s |", f.heading)
	}
	fmt.Fprintf(&b, "\n|---|%s\n", strings.Repeat("--:|", len(figures)))
	for _, r := range results {
		fmt.Fprintf(&b, "| %s |", r.workload.name)
		for _, f := range figures {
			fmt.Fprintf(&b, " %s |", f.cell(r))
		}
		b.WriteString("\n")
	}
	return b.String()
}

// speedUp is the fastest peer's time over ours, and infinite with no peer.
func (r result) speedUp() float64 {
	fastest := math.Inf(1)
	for _, samples := range r.peers {
		fastest = min(fastest, summarize(samples).Seconds)
	}
	return fastest / summarize(r.ours).Seconds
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
