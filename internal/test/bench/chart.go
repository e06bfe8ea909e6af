package main

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's measures, in pixels.
const (
	panelsAcross = 3
	panelWidth   = 290
	labelWidth   = 76
	longestBar   = 160
	lineHeight   = 19
	margin       = 16
)

// isCharted leaves out the workloads that do more or less than take rows to a table.
func (w workload) isCharted() bool { return w.section() == bulkCopy || w.section() == typedAppends }

// chart draws a panel of bars for each charted workload.
func chart(results []result) string {
	charted := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return !r.workload.isCharted() })
	var panels strings.Builder
	top := 3 * lineHeight
	for row := range slices.Chunk(charted, panelsAcross) {
		bottom := top
		for i, r := range row {
			bottom = max(bottom, drawPanel(&panels, r, margin+i*panelWidth, top))
		}
		top = bottom + 2*lineHeight
	}
	const page = `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12" fill="#1f2328">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="24" font-size="14">Seconds to write the rows as Parquet. Shorter is better. Each panel has its own scale.</text>
%s</svg>
`
	return fmt.Sprintf(page, margin+panelsAcross*panelWidth, top-lineHeight, margin, &panels)
}

// drawPanel puts the title's baseline at y, and returns that of the last bar.
func drawPanel(svg *strings.Builder, r result, x, y int) int {
	type bar struct {
		name, colour string
		seconds      float64
	}
	bars := []bar{{"Penstock", "#0969da", summarize(r.ours).Seconds}}
	for peer, samples := range r.peers {
		bars = append(bars, bar{peer, "#afb8c1", summarize(samples).Seconds})
	}
	slices.SortFunc(bars, func(a, b bar) int { return cmp.Compare(a.seconds, b.seconds) })
	slowest := bars[len(bars)-1].seconds

	fmt.Fprintf(svg, `<text x="%d" y="%d" font-weight="bold">%s</text>`+"\n", x, y, html.EscapeString(r.workload.name))
	for _, b := range bars {
		y += lineHeight
		length := longestBar * b.seconds / slowest
		fmt.Fprintf(svg, `<text x="%d" y="%d">%s</text>`, x, y, html.EscapeString(b.name))
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%.1f" height="13" fill="%s"/>`, x+labelWidth, y-11, length, b.colour)
		fmt.Fprintf(svg, `<text x="%.1f" y="%d">%.2f</text>`+"\n", float64(x+labelWidth+5)+length, y, b.seconds)
	}
	return y
}
