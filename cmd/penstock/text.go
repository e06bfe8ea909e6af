package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// printable keeps text on its line, and from acting on the terminal.
func printable(s string) string {
	if strings.ContainsFunc(s, unicode.IsControl) {
		return strconv.Quote(s)
	}
	return strings.ToValidUTF8(s, "\ufffd")
}

// errorText is printable, and puts joined errors on one line.
func errorText(err error) string {
	return printable(strings.ReplaceAll(err.Error(), "\n", "; "))
}

func clip(s string, width int) string {
	if runes := []rune(s); len(runes) > width {
		return string(runes[:width-len("...")]) + "..."
	}
	return s
}

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// grid aligns rows of cells, each of which it makes printable.
type grid struct {
	aligned *tabwriter.Writer
	rows    int
	err     error
}

func newGrid(w io.Writer) *grid {
	return &grid{aligned: tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
}

// add aligns a page of rows at a time, so that a long result streams.
func (g *grid) add(cells ...string) {
	const page = 1000
	if g.err != nil {
		return
	}
	for i := range cells {
		cells[i] = printable(cells[i])
	}
	_, g.err = fmt.Fprintln(g.aligned, strings.Join(cells, "\t"))
	if g.err == nil && g.rows > 0 && g.rows%page == 0 { // the heading does not count
		g.err = g.aligned.Flush()
	}
	g.rows++
}

// flush writes the last page, and returns the first error.
func (g *grid) flush() error {
	if g.err != nil {
		return g.err
	}
	return g.aligned.Flush()
}
