package sniff

import (
	"bytes"
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/internal/convert"
)

// sort is what a value is, for telling a header from data.
type sort uint8

const (
	blank sort = iota
	words
	number
	date
	truth
	sorts
)

func sortOf(value []byte) sort {
	if isBlank(value) {
		return blank
	}
	value = bytes.TrimSpace(value)
	switch clue := convert.ClueOf(bytes.Trim(value, "$£€¥%")); {
	case clue.IsNumber():
		return number
	case clue != convert.NoClue, convert.HasShortYear(value):
		return date
	case bytes.EqualFold(value, []byte("true")), bytes.EqualFold(value, []byte("false")):
		return truth
	}
	return words
}

// layout finds the header of a table, and the titles above it.
type layout struct {
	*table
	sorts []sort // that most values of each column have
	used  int    // columns that have values
}

func newLayout(t *table) layout {
	l := layout{table: t, sorts: make([]sort, t.width)}
	counts := make([][sorts]int, t.width)
	for _, r := range t.records[(len(t.records)+2)/3:] { // the first may be no data
		for i := 0; i < t.width && len(r.Fields) == t.width; i++ {
			counts[i][sortOf(r.Fields[i].Text)]++
		}
	}
	for i, count := range counts {
		if count[blank] = 0; count != [sorts]int{} {
			l.sorts[i] = words
			l.used++
		}
		for s := number; s < sorts; s++ {
			if count[s] >= max(slices.Max(count[:]), 1) {
				l.sorts[i] = s
			}
		}
	}
	return l
}

func filled(r csv.Record) (n int) {
	for _, f := range r.Fields {
		if len(bytes.TrimSpace(f.Text)) > 0 {
			n++
		}
	}
	return n
}

// isFull reports whether a record has enough values to name the columns.
func (l layout) isFull(r csv.Record) bool {
	if r.Fault != nil || len(r.Fields) != l.width {
		return false
	}
	n := filled(r)
	if l.width == 2 && n == 1 && len(r.Fields[0].Text) == 0 {
		return true // R and pandas leave out the first name
	}
	coversMost, coversAll := n > 1 && 2*n > l.used, l.used > 0 && n >= l.used
	return coversMost || coversAll || n == l.width
}

// countTyped returns how many columns have mostly numbers, dates or truth values.
func (l layout) countTyped() (n int) {
	for _, s := range l.sorts {
		if s > words {
			n++
		}
	}
	return n
}
