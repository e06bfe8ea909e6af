package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/types"
)

// convertField fills a column from one field of each line of the index. Runs of common values are
// converted where they lie. For the others it makes texts, and the more of them, the more at a time.
func (p *parser) convertField(field, base int, window []byte) {
	position := p.layout.positions[field]
	if position == text.LeftToCaller {
		return
	}
	place := func(row int) int { return base + int(p.fieldStart(p.lines[row], uint32(position))) }
	column := p.plan.Fields[field].Column
	fields := p.findFields(uint32(position))
	if !p.valuesAreAsWritten || !p.rows.TakesSpans(column) {
		p.gather(window, fields, p.lines, position)
		p.convert(field, place)
		return
	}
	spans := p.withoutQuotes(window, fields, p.plan.Columns[column].Type.Kind == types.Varchar)
	const shortestGoodRun = 3
	others := 1
	for row := 0; row < len(spans); row += others {
		done := p.convertSpans(column, window, spans, row)
		row += done
		if row == len(spans) {
			return
		}
		others *= 2
		if done >= shortestGoodRun {
			others = 1
		}
		others = min(others, len(spans)-row)
		p.gather(window, fields[row:][:others], p.lines[row:], position)
		p.convert(field, place)
	}
}

// convertSpans converts a run of spans from a row on, and returns its length. A text with doubled
// quotes is converted as it is written, and then loses them while it is the last of its column.
func (p *parser) convertSpans(column int, window []byte, spans []convert.Span, from int) (done int) {
	row := from
	next, _ := slices.BinarySearch(p.doubledRows, from)
	for _, doubled := range p.doubledRows[next:] {
		row += p.rows.ConvertSpans(column, window, spans[row:doubled+1])
		if row <= doubled {
			return row - from
		}
		p.rows.UndoubleLast(column, byte(p.quote))
	}
	return row - from + p.rows.ConvertSpans(column, window, spans[row:])
}

// areAsWritten reports whether each value of the open group is its field's text, but for any quotes.
func (p *parser) areAsWritten(records []byte) bool {
	mayBeNull := func(null string) bool {
		hasQuote := p.quote != absent && strings.IndexByte(null, byte(p.quote)) >= 0
		return hasQuote || (null != "" && bytes.Contains(records, []byte(null)))
	}
	return !p.TrimSpace && p.guards == noGuards && !slices.ContainsFunc(p.NullIf, mayBeNull)
}

// findFields returns one field of each line, with any quotes. A line that is too short gives an empty span.
func (p *parser) findFields(position uint32) []convert.Span {
	p.fields = slices.Grow(p.fields[:0], len(p.lines))[:len(p.lines)]
	fields, delimiters := p.fields, p.index.delimiters
	first, last := p.lines[0], p.lines[len(p.lines)-1]
	// The lines have one width, so they follow each other unless a skipped line adds delimiters between them.
	areEven := p.layout.width > 0 && last.first-first.first == uint32(len(p.lines)-1)*first.count
	if areEven && 0 < position && position < first.count {
		findEvenly(fields, delimiters[first.first+position-1:], p.layout.width)
		return fields
	}
	for row, l := range p.lines {
		fields[row] = convert.Span{}
		if position < l.count {
			fields[row] = convert.Span{Start: p.fieldStart(l, position), End: delimiters[l.first+position]}
		}
	}
	return fields
}

// findEvenly is for lines that follow each other, and have one width. The
// delimiters start with the one before the first line's field. Inlined, it would
// not stay in registers.
//
//go:noinline
func findEvenly(fields []convert.Span, delimiters []uint32, width int) {
	at := 0
	for row := range fields {
		end := delimiters[at+1]
		fields[row] = convert.Span{Start: delimiters[at] + 1, End: end}
		at += width
	}
}

// withoutQuotes returns the text of each field, and lists in p.doubledRows those that have a
// doubled quote. In a column that is no text, such a field gives an empty span instead.
func (p *parser) withoutQuotes(window []byte, fields []convert.Span, isText bool) []convert.Span {
	x := &p.index
	p.doubledRows = p.doubledRows[:0]
	if !x.quoted {
		return fields
	}
	p.unquoted = append(p.unquoted[:0], fields...)
	spans, quote := p.unquoted, byte(p.quote)
	for row, s := range spans {
		if s.Start == s.End || window[s.Start] != quote {
			continue
		}
		s.Start++
		s.End--
		hasDoubled := x.mayHaveDoubled(s) && bytes.IndexByte(window[s.Start:s.End], quote) >= 0
		switch {
		case hasDoubled && isText:
			p.doubledRows = append(p.doubledRows, row)
		case hasDoubled:
			s.End = s.Start
		}
		spans[row] = s
	}
	return spans
}

// gather fills p.texts with the values of some fields, which are at that position in the lines.
func (p *parser) gather(window []byte, fields []convert.Span, lines []line, position int) {
	x, texts := &p.index, p.textsFor(len(fields))
	empty := p.unquotedValue(window[:0])
	for row, f := range fields {
		switch {
		case f.Start < f.End:
			texts[row] = window[f.Start:f.End]
		case uint32(position) < lines[row].count:
			texts[row] = empty
		default:
			texts[row] = nil
		}
	}
	switch {
	case p.TrimSpace || len(p.NullIf) > 0:
		for row, field := range texts {
			switch {
			case len(field) == 0:
			case int(field[0]) == p.quote:
				texts[row] = p.orNull(x.unquote(window, field, &p.rows.Scratch))
			default:
				texts[row] = p.unquotedValue(field)
			}
		}
	case x.quoted:
		for row, field := range texts {
			if len(field) > 0 && int(field[0]) == p.quote {
				texts[row] = x.unquote(window, field, &p.rows.Scratch)
			}
		}
	}
}
