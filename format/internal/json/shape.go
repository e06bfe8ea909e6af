package json

import (
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
)

// shape is a plain record less its values. Most records have that of the one
// before, and then their keys need be neither looked up nor checked for repeats.
type shape struct {
	leads  []lead
	serial int // of that record; what is known of its keys holds until there is another
}

// lead is the text before a field's value, from the brace or the comma on.
type lead struct {
	jsonscan.Lead
	field     int
	asWritten bool // as parser.asWritten has it for the field
	cell      int  // of the field, in the group's first row
}

func (p *parser) newLead(text []byte, field int) lead {
	return lead{Lead: jsonscan.NewLead(text), field: field, asWritten: field >= 0 && p.asWritten[field], cell: field * p.stride}
}

// followShape is plainObject for a record of the latest shape.
func (p *parser) followShape(i, row int) (end int) {
	data, cells, leads := p.data, p.cells[row:], p.shape.leads
	for n := range leads {
		l := &leads[n]
		start := l.End(data, i)
		if start == 0 || !l.IsAt(data, i) {
			return 0
		}
		// Most values are strings with no escape, or integers. Those need no call.
		if first := data[start]; l.asWritten && first == '"' {
			if end := p.scanner.NextStop(start + 1); end < len(data) && data[end] == '"' {
				cells[l.cell], i = data[start+1:end], end+1
				continue
			}
		} else if l.asWritten && first != '0' && p.kinds[l.field] != types.Boolean {
			if end := jsonscan.ShortDigits(data, start); end > start && data[end] == ',' {
				cells[l.cell], i = data[start:end], end
				continue
			}
		}
		var cell []byte
		cell, i = p.plainCell(start, l.field)
		if i < 0 {
			return 0
		}
		if l.field >= 0 {
			cells[l.cell] = cell
		}
	}
	if i == len(data) || data[i] != '}' {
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
