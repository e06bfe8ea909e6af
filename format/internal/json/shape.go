package json

import "github.com/penstock/penstock/internal/jsonscan"

// shape is a plain record less its values. Most records have that of the one
// before, and then their keys need be neither looked up nor checked for repeats.
type shape struct {
	leads  []lead
	serial int // of that record; what is known of its keys holds until there is another
}

// lead is the text before a field's value, from the brace or the comma on.
type lead struct {
	jsonscan.Lead
	field int
}

// followShape is plainObject for a record of the latest shape.
func (p *parser) followShape(i, row int) (end int) {
	for n := range p.shape.leads {
		l := &p.shape.leads[n]
		start := l.End(p.data, i)
		if start == 0 || !l.IsAt(p.data, i) {
			return 0
		}
		var cell []byte
		if cell, i = p.plainCell(start, l.field); i < 0 {
			return 0
		}
		if l.field >= 0 {
			p.cells[l.field*p.stride+row] = cell
		}
	}
	if i == len(p.data) || p.data[i] != '}' {
		return 0
	}
	return i + 1
}

// document scans a record that is kept whole or searched for paths, by its shape if that is known.
func (p *parser) document(start int) (end int, notes jsonscan.Notes) {
	isNested := p.data[start] == '{' || p.data[start] == '['
	if !p.plain || !isNested || !p.trying.allows() {
		return p.anyDocument(start)
	}
	end = p.scanner.Follow(&p.documents, start, p.found)
	p.trying.note(end > 0)
	if end > 0 {
		return end, 0
	}
	end, notes = p.anyDocument(start)
	if end > 0 && notes.AsWritten() {
		p.documents.Learn(p.data[start:end], p.found)
	}
	return end, notes
}

func (p *parser) anyDocument(start int) (end int, notes jsonscan.Notes) {
	if p.pathOf == nil {
		return p.scanner.Value(start)
	}
	return p.scanner.Find(start, &p.paths, p.found)
}
