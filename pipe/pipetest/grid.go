package pipetest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/types"
)

// grid is rows of cells, each spelled as a test writes it.
type grid struct {
	header []string
	rows   [][]string
	kinds  []types.Kind // by column; nil if all are text
	// isOrdered says that the order of the rows counts.
	isOrdered bool
}

func (g *grid) add(texts ...string) {
	for i, text := range texts {
		texts[i] = textCell(text)
	}
	g.rows = append(g.rows, texts)
}

// textCell quotes what could not be seen, or would pass for another value.
func textCell(text string) string {
	if text == "" || text == "NULL" || text[0] == '"' || text != strings.TrimSpace(text) ||
		!utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		text = strconv.Quote(text)
	}
	return escapeBars(text)
}

func escapeBars(text string) string { return strings.ReplaceAll(text, "|", `\|`) }

func parseGrid(text string) (g grid, err error) {
	for line := range strings.Lines(text) {
		switch cells := splitCells(line); {
		case strings.TrimSpace(line) == "":
		case g.header == nil:
			g.header = cells
		case len(cells) != len(g.header):
			return g, fmt.Errorf("the wanted row %q has %d cells, and the header %d", strings.TrimSpace(line), len(cells), len(g.header))
		default:
			g.rows = append(g.rows, cells)
		}
	}
	return g, nil
}

func splitCells(line string) (cells []string) {
	start := 0
	for i := range len(line) + 1 {
		if i == len(line) || line[i] == '|' && !strings.HasSuffix(line[:i], `\`) {
			cells, start = append(cells, strings.TrimSpace(line[start:i])), i+1
		}
	}
	return cells
}

// choose keeps the named columns, in that order.
func (g grid) choose(names []string) (grid, error) {
	chosen := grid{header: names, rows: make([][]string, len(g.rows)), isOrdered: g.isOrdered}
	for _, name := range names {
		c := slices.IndexFunc(g.header, func(have string) bool { return strings.EqualFold(escapeBars(have), name) })
		if c < 0 {
			return grid{}, fmt.Errorf("the grid's header has %q, but the columns are %s", name, strings.Join(g.header, " | "))
		}
		if g.kinds != nil {
			chosen.kinds = append(chosen.kinds, g.kinds[c])
		}
		for i, row := range g.rows {
			chosen.rows[i] = append(chosen.rows[i], row[c])
		}
	}
	return chosen, nil
}
