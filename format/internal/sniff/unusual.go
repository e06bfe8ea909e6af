package sniff

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/internal/convert"
)

// unusualDelimiters are common within values, so they need more proof than the others.
const unusualDelimiters = "~^¦§ "

// unusualDialect returns one that reads the sample better than the usual one, or nil.
func (s *Sample) unusualDialect(usual *table) *table {
	if len(usual.records) < 2 {
		return nil
	}
	for _, delimiter := range unusualDelimiters {
		if !usual.lastRecordHas(delimiter) {
			continue
		}
		t := s.withQuotes(csv.Options{FieldDelimiter: string(delimiter), RecordDelimiter: usual.RecordDelimiter, SkipEmptyRows: true})
		if t.quoted > 0 && usual.faults > 0 && t.hasRowNames() { // as R writes a table by default
			return t
		}
		if !t.isUniform() || usual.width > 1 && !t.explains(usual) {
			continue
		}
		if t.provesDelimiter() {
			return t
		}
		if usual.width == 1 && t.FieldDelimiter != " " {
			s.warn("the file is read as one column, though each line has %q; if that divides fields, set FieldDelimiter", t.FieldDelimiter)
		}
	}
	return nil
}

func (t *table) lastRecordHas(c rune) bool {
	last := t.records[len(t.records)-1]
	return last.Fault != nil || slices.ContainsFunc(last.Fields, func(f csv.Field) bool { return bytes.ContainsRune(f.Text, c) })
}

// body returns the records after any comments at the top.
func (t *table) body() []csv.Record {
	start := slices.IndexFunc(t.records, func(r csv.Record) bool { return !isComment(r) })
	return t.records[max(start, 0):]
}

// isUniform reports whether there are several records, all with the same several fields.
func (t *table) isUniform() bool {
	isOdd := func(r csv.Record) bool { return r.Fault != nil || len(r.Fields) != t.width }
	return t.width > 1 && len(t.body()) > 1 && !slices.ContainsFunc(t.body(), isOdd)
}

// explains reports whether a rival's delimiter is better taken for a part of t's values,
// as is the comma in the quoted user agent of a log.
func (t *table) explains(rival *table) bool {
	if t.FieldDelimiter != " " && !rival.isUniform() {
		return true
	}
	return !t.hasUnquoted(func(text []byte) bool { return bytes.Contains(text, []byte(rival.FieldDelimiter)) })
}

func (t *table) hasUnquoted(matches func(text []byte) bool) bool {
	return slices.ContainsFunc(t.body(), func(r csv.Record) bool {
		return slices.ContainsFunc(r.Fields, func(f csv.Field) bool { return !f.Quoted && matches(f.Text) })
	})
}

// provesDelimiter reports whether a uniform table is more than one column of text that was cut up.
func (t *table) provesDelimiter() bool {
	l := newLayout(t)
	typed := l.countTyped()
	hasHeader := l.judge(t.body()[0]) == isHeader
	if t.FieldDelimiter != " " {
		return t.width > 2 || hasHeader && l.used == 2
	}
	isEmpty := func(text []byte) bool { return len(text) == 0 }
	last := t.records[len(t.records)-1]
	line := bytes.Join(textsOf(last), []byte(" "))
	switch {
	case t.hasUnquoted(isEmpty), t.quoted == 0 && convert.ClueOf(line) != convert.NoClue && (!hasHeader || t.width == 2):
		return false // the columns are aligned, or a line is one value such as 3 Apr 2026
	case !hasHeader && groupedCode.Match(line):
		return false
	case t.width == 2:
		return typed == 2 && bytes.ContainsRune(line, '.')
	default:
		return typed > 1 || typed == 1 && hasHeader
	}
}

// groupedCode matches the number of a telephone or a card.
var groupedCode = regexp.MustCompile(`^(\+\d{1,3} )?\d{2,5}( \d{2,4}){2,4}$`)

func textsOf(r csv.Record) [][]byte {
	texts := make([][]byte, len(r.Fields))
	for i, f := range r.Fields {
		texts[i] = f.Text
	}
	return texts
}
