package main

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
)

var properNames = map[string]string{"duckdb": "DuckDB", "clickhouse": "ClickHouse", "polars": "Polars", "pyarrow": "PyArrow"}

// chart draws a panel of bars for each workload, all to one scale.
func chart(results []result) string {
	const (
		across, panelWidth, labelWidth, longestBar = 3, 290, 76, 160
		top, barStep                               = 44, 19
	)
	type bar struct {
		name    string
		seconds float64
	}
	var slowest float64
	var mostBars int
	panels := make([][]bar, len(results))
	for i, r := range results {
		bars := []bar{{"Penstock", summarize(r.ours).Seconds}}
		for peer, samples := range r.peers {
			bars = append(bars, bar{cmp.Or(properNames[peer], peer), summarize(samples).Seconds})
		}
		slices.SortFunc(bars, func(a, b bar) int { return cmp.Compare(a.seconds, b.seconds) })
		panels[i], slowest, mostBars = bars, max(slowest, bars[len(bars)-1].seconds), max(mostBars, len(bars))
	}

	var svg strings.Builder
	panelHeight := (mostBars + 2) * barStep
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12" fill="#1f2328">`+"\n",
		across*panelWidth+16, top+(len(panels)+across-1)/across*panelHeight)
	fmt.Fprintln(&svg, `<rect width="100%" height="100%" fill="#fff"/>`)
	fmt.Fprintln(&svg, `<text x="16" y="24" font-size="14">Seconds from file to Parquet. Shorter is better.</text>`)
	for i, bars := range panels {
		x, y := 16+i%across*panelWidth, top+i/across*panelHeight+12
		fmt.Fprintf(&svg, `<text x="%d" y="%d" font-weight="bold">%s</text>`+"\n", x, y, html.EscapeString(results[i].workload))
		for _, b := range bars {
			colour, length := "#afb8c1", longestBar*b.seconds/slowest
			if y += barStep; b.name == "Penstock" {
				colour = "#0969da"
			}
			fmt.Fprintf(&svg, `<text x="%d" y="%d">%s</text><rect x="%d" y="%d" width="%.1f" height="13" fill="%s"/><text x="%.1f" y="%[2]d">%.2[9]f</text>`+"\n",
				x, y, html.EscapeString(b.name), x+labelWidth, y-11, length, colour, float64(x+labelWidth+5)+length, b.seconds)
		}
	}
	return svg.String() + "</svg>\n"
}
