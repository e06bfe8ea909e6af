package json

import (
	"slices"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
)

// What is here reads the common record in one pass: an object that ends its line,
// has no more than a space after a colon or a comma, and has no fault. Any other is
// left to records.go, which defines the format.

// backoff has something that keeps failing tried less and less often.
type backoff struct{ pause, left int }

func (b *backoff) allows() bool {
	b.left--
	return b.left < 0
}

func (b *backoff) note(success bool) {
	const longest = 255
	if success {
		b.pause /= 2
	} else {
		b.left, b.pause = b.pause, min(2*b.pause+1, longest)
	}
}

// tryPlain returns the position after the record at start, if that is plain.
func (p *parser) tryPlain(start int) (next int, ok bool) {
	row := len(p.starts)
	if p.shape.serial == p.serial {
		next = p.followShape(start, row)
		p.learning.note(next > 0)
	}
	if next == 0 {
		next = p.plainObject(start, row, p.learning.allows())
	}
	if next > 0 && next < len(p.data) && p.data[next] == '\r' {
		next++
	}
	ok = next > 0 && next < len(p.data) && p.data[next] == '\n' && next-start < text.MaxRecordSize
	if p.trying.note(ok); ok {
		p.state = lineStart
		p.open(start, next+1)
		p.markAbsent()
		return next + 1, true
	}
	for field := range p.kinds {
		p.cells[field*p.stride+row] = nil
	}
	return 0, false
}

// plainObject fills a row's cells, and returns the end of the object or else 0.
func (p *parser) plainObject(i, row int, learn bool) (end int) {
	data, cells := p.data, p.cells[row:]
	p.serial++
	p.unknown, p.shape.leads = p.unknown[:0], p.shape.leads[:0]
	for members := 1; i+shortKeyBytes+3 <= len(data); members++ {
		key := i + 1
		if data[key] == ' ' {
			key++
		}
		keyEnd := p.scanner.NextStop(key + 1)
		if data[key] != '"' || keyEnd+3 >= len(data) || data[keyEnd] != '"' || data[keyEnd+1] != ':' {
			break
		}
		field := p.keys.shortField(data[key+1:], keyEnd-key-1)
		if field < 0 {
			field = p.otherField(data[key:keyEnd+1], data[key+1:])
		}
		if field == notPlain || field >= 0 && p.filled[field] == p.serial {
			break
		}
		start := keyEnd + 2
		if data[start] == ' ' {
			start++
		}
		if learn {
			p.shape.leads = append(p.shape.leads, p.newLead(data[i:start], field))
		}
		var cell []byte
		if cell, i = p.plainCell(start, field); uint(i) >= uint(len(data)) {
			break
		}
		if field >= 0 {
			p.filled[field], cells[field*p.stride] = p.serial, cell
		}
		if data[i] == '}' && members > len(p.unknown) {
			if learn {
				p.shape.serial = p.serial
			}
			return i + 1
		} else if data[i] != ',' {
			break
		}
	}
	return 0
}

// notPlain is the field of a key that makes its record not plain.
const notPlain = -3

// otherField finds a key that is long, new, or no column's. The first record of a
// chunk to have one of the last kind is not plain, so that it is reported.
func (p *parser) otherField(written, rest []byte) int {
	const mostUnknown = 48
	hash := jsonscan.HashKey(written[1 : len(written)-1])
	slot := p.keys.slot(written, hash)
	switch {
	case slot.field >= 0:
		p.keys.addShort(rest, len(written)-2, slot.field)
	case slot.noted != p.keys.chunk || len(p.unknown) == mostUnknown || slices.Contains(p.unknown, hash):
		return notPlain
	default:
		p.unknown = append(p.unknown, hash)
	}
	return slot.field
}

// plainCell scans a value. Its end is negative if the record is not plain.
func (p *parser) plainCell(start, field int) (cell []byte, end int) {
	data := p.data
	if field >= 0 && p.asWritten[field] && start+len("false") < len(data) {
		switch first, kind := data[start], p.kinds[field]; {
		case first == '"':
			if end = p.scanner.NextStop(start + 1); end < len(data) && data[end] == '"' {
				return data[start+1 : end], end + 1
			}
		case first-'1' < 9 && kind != types.Boolean:
			end = p.scanner.Number(start)
			return data[start:max(start, end)], end
		case string(data[start:start+4]) == "null":
			return nil, start + 4
		case kind == types.Boolean && string(data[start:start+4]) == "true":
			return data[start : start+4], start + 4
		}
	}
	end, notes := p.scanner.MemberValue(start)
	if end < 0 || !notes.AsWritten() {
		return nil, -1
	}
	if field < 0 {
		if field == text.Unknown && data[start] != 'n' && p.names.Refuses() {
			return nil, -1
		}
		return nil, end
	}
	cell, ok := p.cell(&jsonscan.Member{Start: int32(start), End: int32(end), Notes: notes}, p.kinds[field])
	if !ok {
		return nil, -1
	}
	return cell, end
}
