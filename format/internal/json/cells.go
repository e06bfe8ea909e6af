package json

import (
	"bytes"
	"slices"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
)

// open adds a record whose cells are all NULL, and returns its row in the group.
func (p *parser) open(start, end int) (row int) {
	p.rows.Add(start, end)
	p.starts = append(p.starts, start)
	return len(p.starts) - 1
}

func (p *parser) reject(start, end, at int, err *types.Error) {
	p.rows.Fail(p.open(start, end), at, text.NoColumn, err)
}

// add turns a value into a row of cells. The record's text runs to end.
func (p *parser) add(v value, end int) {
	switch {
	case p.SingleLine && v.notes&jsonscan.LineBreak != 0:
		p.reject(v.start, end, lineEnd(p.data, v.start), syntaxError("the record spans lines, and SingleLine is set"))
	case p.byName && p.data[v.start] != '{':
		p.reject(v.start, end, v.start, notAnObject(p.data[v.start:v.end], p.StripOuterArray))
	case len(v.members) > jsonscan.MaxMembers:
		p.reject(v.start, end, v.start, types.Errorf(types.CodeTooLarge,
			"the record is over the limit of %d keys to match by name; load it into one VARIANT column", jsonscan.MaxMembers))
	case p.byName && (v.notes&jsonscan.RepeatedKey == 0 || p.Scan.AllowDuplicate):
		p.addMembers(p.open(v.start, end), v)
	default:
		document, at, err := p.scanner.Normalize(&p.rows.Scratch, v.start, v.end, v.notes)
		switch {
		case err != nil:
			p.reject(v.start, end, at, err)
		case p.byName: // two keys only had the same hash
			p.addMembers(p.open(v.start, end), v)
		case p.pathOf != nil:
			p.addPaths(p.open(v.start, end), v, document)
		default:
			p.cells[p.open(v.start, end)] = document
		}
	}
}

func (p *parser) addPaths(row int, v value, document []byte) {
	if !v.notes.AsWritten() {
		p.paths.Find(document, p.found)
	}
	for field, path := range p.pathOf {
		p.cells[field*p.stride+row] = p.found[path]
	}
}

func notAnObject(record []byte, stripped bool) *types.Error {
	mend := "load it into one VARIANT column"
	if record[0] == '[' && !stripped {
		mend = "StripOuterArray makes a row of each element"
	}
	return types.Errorf(types.CodeCast, "%s is not an object, so it has no names to match; %s", types.Quote(record), mend)
}

// addMembers goes backwards, so that the last of a repeated key wins.
func (p *parser) addMembers(row int, v value) {
	p.serial++
	matched := len(v.members) == 0
	var refused *jsonscan.Member // the first whose value would be lost
	for i := len(v.members) - 1; i >= 0; i-- {
		m := &v.members[i]
		switch field := p.keys.field(p.data[m.KeyStart:m.KeyEnd], m.KeyHash, p.rows); {
		case field >= 0:
			matched = true
			p.addMember(row, field, m)
		case field == invalidKey:
			p.rows.Fail(row, int(m.KeyStart), text.NoColumn, text.EncodingError(p.keyOf(m)))
		case field == text.Unknown && p.names.Refuses():
			matched = matched || p.names.Evolves()
			// A null has no type to give a column, and loses nothing.
			if !p.isNull(m) {
				refused = m
			}
		}
	}
	p.markAbsent()
	if !matched {
		p.rows.Fail(row, v.start, text.NoColumn, types.Errorf(types.CodeColumnCount,
			"no key of %s is the name of a column", types.Quote(p.data[v.start:v.end])))
	} else if refused != nil {
		p.rows.Fail(row, int(refused.KeyStart), text.NoColumn, p.names.Refusal(string(p.keyOf(refused)), p.isFilled))
	}
}

func (p *parser) addMember(row, field int, m *jsonscan.Member) {
	column := p.plan.Fields[field].Column
	if p.isFilled(field) {
		if !p.Scan.AllowDuplicate {
			p.rows.Fail(row, int(m.KeyStart), column, types.Errorf(types.CodeJSON,
				"two keys differ only in case from %s; match by exact name, or set AllowDuplicate", p.data[m.KeyStart:m.KeyEnd]))
		}
		return
	}
	p.filled[field] = p.serial
	cell, ok := p.cell(m, p.kinds[field])
	if !ok {
		p.rows.Fail(row, int(m.Start), column, types.Errorf(types.CodeCast,
			"the JSON value %s cannot become %s", types.Quote(p.data[m.Start:m.End]), p.plan.Columns[column].Type))
	}
	p.cells[field*p.stride+row] = cell
}

func (p *parser) keyOf(m *jsonscan.Member) []byte {
	return jsonscan.AppendUnquoted(nil, p.data[m.KeyStart:m.KeyEnd])
}

// isFilled reports whether the latest record has a field.
func (p *parser) isFilled(field int) bool { return p.filled[field] == p.serial }

// markAbsent notes which of the fields that have a fallback the latest record lacks.
func (p *parser) markAbsent() {
	for _, field := range p.optional {
		if !p.isFilled(field) {
			p.rows.MarkAbsent(p.plan.Fields[field].Column)
		}
	}
}

func (p *parser) isNull(m *jsonscan.Member) bool {
	cell, _ := p.cell(m, types.Varchar)
	return cell == nil
}

// cell returns the text that a column of that kind is converted from.
func (p *parser) cell(m *jsonscan.Member, kind types.Kind) (cell []byte, ok bool) {
	written := p.data[m.Start:m.End]
	switch first := written[0]; {
	case first == '"':
		if cell = written[1 : len(written)-1]; m.Notes != 0 && (!kind.IsJSON() || len(p.NullIf) > 0) {
			cell = p.unquote(written)
		}
		if p.TrimSpace {
			cell = text.Trim(cell)
		}
		if p.NullIf.Has(cell) {
			return nil, true
		}
		if kind.IsJSON() {
			return written, true
		}
		return cell, true
	case first == 'n':
		if kind == types.Variant && !p.Scan.StripNulls {
			return written, true
		}
		return nil, true
	case first != '{' && first != '[' && m.Notes&jsonscan.NonFinite != 0:
		if p.NullIf.Has(written) {
			return nil, true
		}
		if !kind.IsJSON() {
			return written, kind != types.Binary
		}
	case first == 't' || first == 'f':
		ok = kind == types.Boolean
	case first <= '9':
		ok = kind != types.Binary
	}
	if !ok && kind != types.Varchar && !kind.IsJSON() {
		return nil, false
	}
	if m.Notes != 0 {
		// Repeated keys were looked for in the whole record.
		written, _, _ = p.scanner.Normalize(&p.rows.Scratch, int(m.Start), int(m.End), m.Notes)
	}
	if p.nullNumbers.Has(written) {
		return nil, true
	}
	if kind == types.Boolean && written[0] <= '9' {
		return truth(written), true
	}
	return written, true
}

func (p *parser) unquote(quoted []byte) []byte {
	start := len(p.rows.Scratch)
	p.rows.Scratch = jsonscan.AppendUnquoted(p.rows.Scratch, quoted)
	cell := p.rows.Scratch[start:]
	if bytes.IndexByte(cell, 0xff) >= 0 {
		p.rows.Suspect()
	}
	return cell
}

// truth spells a number as a boolean: all but zero are true.
func truth(number []byte) []byte {
	for _, c := range number {
		if c == 'e' || c == 'E' {
			break
		}
		if '1' <= c && c <= '9' {
			return []byte("1")
		}
	}
	return []byte("0")
}

func (p *parser) commit() (room bool) {
	for field, f := range p.plan.Fields {
		cells := p.cells[field*p.stride:][:len(p.starts)]
		p.rows.Convert(f.Column, cells, func(row int) int { return p.position(p.starts[row], field) })
		clear(cells)
	}
	p.starts = p.starts[:0]
	return p.rows.Commit()
}

// position finds a field's value again, since only a failed one needs its place.
func (p *parser) position(start, field int) int {
	for _, m := range slices.Backward(p.scan(start).members) {
		if p.keys.field(p.data[m.KeyStart:m.KeyEnd], m.KeyHash, p.rows) == field {
			return int(m.Start)
		}
	}
	return start
}
