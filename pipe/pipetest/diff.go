package pipetest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

const mostDiffLines = 40

// diff lists the rows that only one of the grids has, or is empty. They are
// sorted, which puts a changed row beside the one that was wanted.
func diff(want, got grid) string {
	surplus := map[string]int{}
	for _, row := range got.rows {
		surplus[columns(row)]++
	}
	for _, row := range want.rows {
		surplus[columns(row)]--
	}
	var lines []string
	same := len(want.rows)
	for _, row := range slices.Sorted(maps.Keys(surplus)) {
		if n := surplus[row]; n < 0 {
			lines, same = append(lines, slices.Repeat([]string{"- " + row}, -n)...), same+n
		} else {
			lines = append(lines, slices.Repeat([]string{"+ " + row}, n)...)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return tabulate(got.header, lines) + fmt.Sprintf("%d of %d wanted rows match", same, len(want.rows))
}

// diffOrder takes grids of the same rows. It shows the first place at which they differ, or is empty.
func diffOrder(want, got grid) string {
	for i, row := range want.rows {
		if !slices.Equal(row, got.rows[i]) {
			lines := []string{"- " + columns(row), "+ " + columns(got.rows[i])}
			return tabulate(got.header, lines) + fmt.Sprintf("that is row %d of %d, and the first that is out of place", i+1, len(want.rows))
		}
	}
	return ""
}

func tabulate(header, lines []string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	fmt.Fprintln(w, " ", columns(header))
	for _, line := range lines[:min(len(lines), mostDiffLines)] {
		fmt.Fprintln(w, line)
	}
	_ = w.Flush() // a strings.Builder takes everything
	if len(lines) > mostDiffLines {
		fmt.Fprintf(&text, "and %d more; ", len(lines)-mostDiffLines)
	}
	return text.String()
}

func columns(cells []string) string { return strings.Join(cells, "\t| ") }
