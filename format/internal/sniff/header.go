package sniff

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
)

// verdict is what a record's values say that it is.
type verdict uint8

const (
	undecided verdict = iota
	isHeader
	isData
	likelyHeader
	ambiguous
)

// find returns the table's first record, and what that is. It is never undecided.
func (l layout) find(isColumn func(string) bool) (start int, v verdict) {
	if l.RowNames {
		return 0, isHeader
	}
	if start := l.named(isColumn); start >= 0 && l.areTitles(start) {
		return start, isHeader
	}
	start = l.afterTitles()
	return start, l.weigh(start)
}

// hasRowNames reports whether the file is as R's write.table leaves it: a quoted header
// without the first name, over quoted names of rows. Any other short header could as well
// lack its last name, and among commas many writers quote their text, so those are refused.
func (t *table) hasRowNames() bool {
	if len(t.records) < 2 || t.FieldDelimiter == "," {
		return false
	}
	header, rows := t.records[0], t.records[1:]
	if len(header.Fields) != t.width-1 || header.Fault != nil || t.hasUnevenEnd() {
		return false
	}
	isUnquoted := func(f csv.Field) bool { return !f.Quoted }
	quotesEveryField := !t.mayKnowNoQuotes() && t.quotesNulls()
	if slices.ContainsFunc(header.Fields, isUnquoted) || quotesEveryField {
		return false
	}
	seen := map[string]bool{}
	for _, r := range rows {
		if len(r.Fields) != t.width || isUnquoted(r.Fields[0]) || seen[string(r.Fields[0].Text)] {
			return false
		}
		seen[string(r.Fields[0].Text)] = true
	}
	isTitle := len(header.Fields) == 1 && newLayout(t).weigh(1) == isHeader
	return !isTitle
}

func areSame(a, b csv.Record) bool {
	return slices.EqualFunc(a.Fields, b.Fields, func(a, b csv.Field) bool { return bytes.Equal(a.Text, b.Text) })
}

// named finds the record that has the names of the columns to be loaded, or returns -1.
func (l layout) named(isColumn func(string) bool) int {
	return slices.IndexFunc(l.top(), func(r csv.Record) bool {
		matches := 0
		for _, f := range r.Fields {
			if isColumn(string(bytes.TrimSpace(f.Text))) {
				matches++
			}
		}
		enough := matches > 1 || matches == 1 && filled(r) <= 2
		return enough && len(r.Fields) == l.width && (matches == l.width || l.judge(r) != isData)
	})
}

// compare counts the values of a record that are of their typed column's sort,
// and those that are not.
func (l layout) compare(r csv.Record) (fitting, unfitting int) {
	if len(r.Fields) != l.width {
		return 0, 0
	}
	for i, f := range r.Fields {
		switch s := sortOf(f.Text); {
		case s == blank:
		case s > words && (s == l.sorts[i] || l.used == 0):
			fitting++
		case l.sorts[i] > words:
			unfitting++
		}
	}
	return fitting, unfitting
}

func (l layout) judge(r csv.Record) verdict {
	switch fitting, unfitting := l.compare(r); {
	case unfitting > fitting, fitting > 0 && l.namesYears(r):
		return isHeader
	case fitting > 0:
		return isData
	}
	return undecided
}

// weigh judges the table's first record, and tells a guess from a sure verdict.
func (l layout) weigh(start int) verdict {
	first, below := l.records[start], l.records[start+1:]
	fitting, unfitting := l.compare(first)
	switch {
	case fitting > 0:
		return l.weighNumbers(first, below, fitting)
	case unfitting > 0:
		return isHeader
	case looksLikeData(first, below), l.FieldDelimiter == hiveDelimiter:
		return isData
	case l.FieldDelimiter == "\t" && slices.Contains(l.NullIf, nullMark): // few dumps have a header
		return ambiguous
	default:
		return likelyHeader
	}
}

// weighNumbers judges a first record that has numbers above numbers, or dates above dates.
func (l layout) weighNumbers(first csv.Record, below []csv.Record, fitting int) verdict {
	names := l.countNames(first, below)
	hasCorner := hasEmptyCorner(first) && !slices.ContainsFunc(below, hasEmptyCorner)
	switch {
	case names > fitting, names > 0 && hasYears(first), l.namesYears(first) && areClose(integers(first)), hasCorner && countsFromZero(first):
		return likelyHeader
	case names > 0, hasCorner && ascends(first):
		return ambiguous
	case standsOut(first, below, hasYears), len(numbersOf(first)) > 1 && standsOut(first, below, countsFromZero):
		return ambiguous
	case standsOut(first, below, ascends) && isScale(first, below), standsOut(first, below, ascendsEvenly):
		return ambiguous
	default:
		return isData
	}
}

// countNames counts the words of a record that stand above nothing but numbers or dates.
func (l layout) countNames(first csv.Record, below []csv.Record) (names int) {
	for i, f := range first.Fields {
		hasWord := func(r csv.Record) bool {
			return len(r.Fields) == l.width && sortOf(r.Fields[i].Text) == words && !areSame(r, first)
		}
		if l.sorts[i] > words && sortOf(f.Text) == words && !startsWithDigit(f.Text) && !slices.ContainsFunc(below, hasWord) {
			names++
		}
	}
	return names
}

func startsWithDigit(text []byte) bool { return '0' <= text[0] && text[0] <= '9' }

// hasEmptyCorner knows the header of a table whose first column names its rows.
func hasEmptyCorner(r csv.Record) bool { return len(r.Fields) > 1 && len(r.Fields[0].Text) == 0 }

// looksLikeData is the last resort for a record of words above more words: one
// of them is an address, a line of a log or a row of numbers, or comes again in a record that is no copy of this one.
func looksLikeData(first csv.Record, below []csv.Record) bool {
	lastText := func(r csv.Record) []byte { return r.Fields[len(r.Fields)-1].Text }
	for i, f := range first.Fields {
		recurs := func(r csv.Record) bool {
			return len(r.Fields) == len(first.Fields) && bytes.Equal(r.Fields[i].Text, f.Text) && !bytes.Equal(lastText(r), lastText(first))
		}
		if value := bytes.TrimSpace(f.Text); neverAName.Match(value) || len(value) > 0 && slices.ContainsFunc(below, recurs) {
			return true
		}
	}
	return false
}

var neverAName = regexp.MustCompile(`^\S+@\S+\.\w+$|^https?://\S+$|\d\d:\d\d:\d\d|\b\d+\.\d+\.\d+\.\d+\b|^\\N$|^[-+(]?[\d.]+\)?([ -]+[\d.]+){2,}$`)
