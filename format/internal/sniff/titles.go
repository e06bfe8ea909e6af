package sniff

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
)

// mostTitles bounds the records above a header.
const mostTitles = 100

// top returns the records that could be the header.
func (l layout) top() []csv.Record { return l.records[:min(len(l.records), mostTitles)] }

func isComment(r csv.Record) bool {
	return len(r.Fields) > 0 && !r.Fields[0].Quoted && bytes.HasPrefix(r.Fields[0].Text, []byte("#"))
}

func areComments(records []csv.Record) bool {
	return !slices.ContainsFunc(records, func(r csv.Record) bool { return !isComment(r) })
}

// endsBlock reports whether an empty line follows record i.
func (l layout) endsBlock(i int) bool {
	lines, lineEnd := 1, []byte(cmp.Or(l.RecordDelimiter, "\n"))
	for _, f := range l.records[i].Fields {
		lines += bytes.Count(f.Text, lineEnd)
	}
	return l.records[i+1].Line > l.records[i].Line+lines
}

// afterTitles returns the index of the table's first record.
func (l layout) afterTitles() int {
	if l.width == 1 {
		return l.afterTitlesOfList()
	}
	header := -1
	for i, r := range l.top() {
		if !l.isFull(r) {
			continue
		}
		if l.judge(r) == isData {
			if header < 0 && areComments(l.records[:i]) { // with no header, only comments can be told from data
				return i
			}
			break
		}
		if (header < 0 || l.outranks(i, header)) && l.areTitles(i) {
			header = i
		}
	}
	if header < 0 {
		header = l.sparseHeader()
	}
	if header > 0 && l.endsTitles(header) {
		return header
	}
	return 0
}

// afterTitlesOfList serves one column, where every line is as wide as a header:
// an empty line must set the titles off, and numbers or dates follow the header.
func (l layout) afterTitlesOfList() int {
	for i, r := range l.top() {
		if l.judge(r) != isHeader {
			break
		}
		if i > 0 && l.endsBlock(i-1) && i+1 < len(l.records) && l.judge(l.records[i+1]) == isData {
			return i
		}
	}
	return 0
}

// outranks reports whether a record is a better header than an earlier one.
func (l layout) outranks(later, earlier int) bool {
	return l.judge(l.records[later]) == isHeader && (l.endsBlock(later-1) || isComment(l.records[earlier]))
}

// sparseHeader finds one that names only a few of the columns, or returns 0.
func (l layout) sparseHeader() int {
	if first := l.records[0]; l.width <= 2 || len(first.Fields) != l.width || l.judge(first) == isData {
		return 0
	}
	i := slices.IndexFunc(l.top(), func(r csv.Record) bool { return filled(r) > 1 })
	if i < 0 || l.judge(l.records[i]) == isData {
		return 0
	}
	return i
}

// endsTitles tells a title above two columns from "name" above "Smith, John".
func (l layout) endsTitles(header int) bool {
	first := l.records[0]
	switch {
	case l.width > 2, len(first.Fields) == l.width, isComment(first):
		return true
	case l.judge(l.records[header]) == isHeader, l.endsBlock(header - 1):
		return true
	default:
		return len(first.Fields) == 1 && !l.isOneColumn()
	}
}

// areTitles reports whether the records before start could be no part of the
// table. Many that have several values are another table.
func (l layout) areTitles(start int) bool {
	const mostPairs, mostWider = 10, 2
	aboveHeader := l.judge(l.records[start]) == isHeader
	setOff, pairs, wider := false, 0, 0
	for i, r := range slices.Backward(l.records[:start]) {
		if setOff = setOff || l.endsBlock(i); isComment(r) || r.Fault != nil {
			continue
		}
		if !l.couldBeTitle(r, setOff, aboveHeader) || isEarlierHeader(r, l.records[start]) {
			return false
		}
		if n := filled(r); n == 2 {
			pairs++
		} else if n > 2 && len(r.Fields) == l.width {
			wider++
		}
	}
	return pairs <= mostPairs && wider <= mostWider
}

// couldBeTitle asks more of a record the more it is like the table's own. setOff
// says that an empty line comes between it and the table.
func (l layout) couldBeTitle(r csv.Record, setOff, aboveHeader bool) bool {
	nearlyFull := len(r.Fields) != l.width && len(r.Fields) >= l.width-1 && filled(r) > max(l.width/2, 1)
	switch {
	case l.isFull(r):
		return setOff && l.judge(r) != isData
	case nearlyFull:
		return setOff || aboveHeader
	default:
		return setOff || aboveHeader || filled(r) < 2 || len(r.Fields) == l.width
	}
}

// isEarlierHeader knows the header of rows that were written before the table gained columns.
func isEarlierHeader(r, header csv.Record) bool {
	isNew := func(f csv.Field) bool {
		return !slices.ContainsFunc(header.Fields, func(name csv.Field) bool { return bytes.Equal(name.Text, f.Text) })
	}
	return filled(r) > 1 && len(r.Fields) != len(header.Fields) && !slices.ContainsFunc(r.Fields, isNew)
}
