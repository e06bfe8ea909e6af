package csv

import (
	"slices"

	"github.com/penstock/penstock/format/internal/text"
)

// action is what becomes of a record.
type action uint8

const (
	load action = iota
	skip
	await // only more data can tell, or the file has ended in a fault
)

// actionFor judges the record that the tokenizer has just read from start.
func (p *parser) actionFor(start int) action {
	const emptyWarning = "records whose fields are all empty were skipped"
	t := &p.tokenizer
	switch {
	case t.blank():
		if t.record.count > 1 {
			p.rows.Warn(emptyWarning)
		}
		return skip
	case p.layout.header.mayBe(p.in.Data[start:t.record.contentEnd]) && !t.isEmpty():
		return p.actionForNames(start)
	case !p.SkipTrailingEmptyRows || !t.isEmpty():
		return load
	case t.record.count == 1 && p.SkipBlankLines, p.layout.width != 0 && t.record.count != p.layout.width:
		return skip // it is no row of NULLs
	}
	p.findText(t.record.end)
	switch {
	case !p.rows.Fits(start, p.nextText):
		return await
	case p.nextText < len(p.in.Data):
		return load
	case !p.in.Final:
		return await
	}
	p.rows.Warn(emptyWarning)
	return skip
}

// findText moves p.nextText to the first byte from i on that no empty record has.
func (p *parser) findText(i int) {
	p.nextText = max(p.nextText, i)
	for p.nextText < len(p.in.Data) && p.isFiller(p.in.Data[p.nextText]) {
		p.nextText++
	}
}

// maySkip reports whether a record of the index is one for actionFor to judge.
func (p *parser) maySkip(record []byte) bool {
	if p.layout.header.mayBe(record) {
		return true
	}
	return (p.SkipEmptyRows || p.SkipTrailingEmptyRows) && p.hasOnlyFiller(record)
}

func (d *dialect) hasOnlyFiller(record []byte) bool {
	for _, c := range record {
		if !d.isFiller(c) {
			return false
		}
	}
	return true
}

// isFiller reports whether an empty record may have that byte.
func (d *dialect) isFiller(c byte) bool { return d.filler[c] }

func (d *dialect) markFiller() {
	for c := range d.filler {
		d.filler[c] = text.IsSpace(byte(c)) || c == d.quote
	}
	for _, c := range []byte(d.field + d.record) {
		d.filler[c] = true
	}
}

// isEmpty reports whether every field of t.record is empty or white space.
func (t *tokenizer) isEmpty() bool {
	hasText := func(f field) bool { return f.escaped || len(text.Trim(f.text)) > 0 }
	return t.record.fault == nil && !slices.ContainsFunc(t.fields[t.record.first:], hasText)
}

// blank reports whether t.record is skipped wherever it stands.
func (t *tokenizer) blank() bool {
	if t.SkipEmptyRows && t.isEmpty() {
		return true
	}
	f := &t.fields[t.record.first]
	if t.record.count > 1 || f.quoted || f.escaped {
		return false
	}
	return t.isBlank(f.text) || t.Backslashes && string(f.text) == endOfDump
}
