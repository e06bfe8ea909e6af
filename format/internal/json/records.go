package json

import (
	"bytes"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
)

// parser finds the records of one chunk at a time.
type parser struct {
	*format
	scanner jsonscan.Scanner
	data    []byte
	final   bool
	state   text.State
	rows    *text.Rows

	appended bool
	optional []int // the fields that have a fallback

	groupSize int
	stride    int      // from one field's cells to the next's
	starts    []int    // of the open group's records
	cells     [][]byte // the open group's texts, a field after another
	found     [][]byte // the latest record's texts, by path
	keys      keyCache
	filled    []int // by field: the serial number of the last record that had it
	serial    int

	kinds            []types.Kind // by field
	asWritten        []bool       // by field: a string with no escape, or a number, is its own cell
	unknown          []uint64     // the hashes of a plain record's keys that have no field
	plain            bool         // records are tried as plain ones first
	shape            shape
	documents        jsonscan.Shapes
	trying, learning backoff // of plain records, and of their shapes
}

// value is a scanned record.
type value struct {
	start, end int
	notes      jsonscan.Notes
	members    []jsonscan.Member
}

// stop is returned in place of a position when a record needs more data, or
// has ended the file.
const stop = -1

// mostInGroup keeps the cells that are being filled in the cache.
const mostInGroup = 256

func newParser(f *format) *parser {
	p := &parser{format: f, groupSize: min(text.GroupSize(len(f.plan.Fields)), mostInGroup), filled: make([]int, len(f.plan.Fields))}
	p.scanner = jsonscan.Scanner{Options: f.Scan, Kernels: text.Kernels(f.plan)}
	// A power of two would put all of a row's cells in one set of the processor's cache.
	p.stride = p.groupSize + 3
	p.cells = make([][]byte, p.stride*len(f.plan.Fields))
	p.plain = !f.plan.Tuning.Scalar
	for _, field := range f.plan.Fields {
		kind := f.plan.Columns[field.Column].Type.Kind
		p.kinds, p.asWritten = append(p.kinds, kind), append(p.asWritten, !f.TrimSpace && len(f.NullIf) == 0 && !kind.IsJSON() && kind != types.Binary)
	}
	p.found = make([][]byte, f.paths.Len())
	p.keys.init(f.names, len(f.plan.Fields))
	return p
}

func (p *parser) parse(in text.Input, rows *text.Rows) (i int, next text.State) {
	p.data, p.final, p.state, p.rows = in.Data, in.Final, in.State, rows
	p.scanner.Reset(in.Data)
	p.keys.newChunk()
	p.serial++ // the shape is of other data
	for i < in.Stop {
		after := p.step(i)
		if after == stop {
			break
		}
		if i = after; len(p.starts) == p.groupSize && !p.commit() {
			break
		}
	}
	p.commit()
	return i, p.state
}

// step consumes one record, or one byte that belongs to none.
func (p *parser) step(i int) (next int) {
	topLevel := p.state == lineStart || p.state == midLine
	switch c := p.data[i]; {
	case c == '\n' && topLevel:
		p.state = lineStart
	case jsonscan.IsSpace(c):
	case c == '[' && topLevel && p.StripOuterArray:
		p.state = firstElement
	case c == ']' && p.state == firstElement:
		p.state = p.afterArray()
	case p.state == afterRecords:
		return p.closeEnvelope(i)
	case topLevel && p.RecordsKey != "":
		return p.openEnvelope(i)
	case topLevel:
		return p.topLevelValue(i)
	default:
		return p.element(i)
	}
	return i + 1
}

func (p *parser) scan(start int) (v value) {
	if v.start = start; p.byName && p.data[start] == '{' {
		v.end, v.notes, v.members = p.scanner.Object(start)
	} else {
		v.end, v.notes = p.document(start)
	}
	return v
}

// enough reports whether a decision that looked at the byte at last can stand.
func (p *parser) enough(start, last int) bool {
	return p.rows.Fits(start, min(last+1, len(p.data))) && (last < len(p.data) || p.final)
}

func (p *parser) element(start int) (next int) {
	v := p.scan(start)
	if v.end < 0 {
		return p.unreadable(start, p.scanner.FaultAt(), p.scanner.Fault())
	}
	after := skipSpace(p.data, v.end)
	if after == len(p.data) || p.data[after] != ',' && p.data[after] != ']' {
		return p.unreadable(start, after, jsonscan.Unexpected(p.data, after, "',' or ']'"))
	}
	if !p.enough(start, after) {
		return stop
	}
	p.state = nextElement
	if p.data[after] == ']' {
		p.state = p.afterArray()
	}
	p.add(v, v.end)
	return after + 1
}

// topLevelValue accepts a value only if what follows on its line could be
// another, so that the start of a broken line does not load as a row.
func (p *parser) topLevelValue(start int) (next int) {
	if p.plain && p.byName && p.data[start] == '{' && p.trying.allows() {
		if next, ok := p.tryPlain(start); ok {
			return next
		}
	}
	v := p.scan(start)
	if v.end < 0 {
		return p.resume(start, p.scanner.FaultAt(), p.scanner.Fault())
	}
	if p.appended && v.notes&jsonscan.LineBreak != 0 {
		return p.resume(start, v.end, "")
	}
	after := skipBlanks(p.data, v.end)
	if after < len(p.data) && p.data[after] == ',' {
		after = skipBlanks(p.data, after+1)
	}
	switch {
	case !p.enough(start, after):
		return stop
	case after == len(p.data):
		p.add(v, after)
	case p.data[after] == '\n':
		after++
		p.state = lineStart
		p.add(v, after)
	case canFollow(p.data[start], p.data[after], after > v.end):
		p.state = midLine
		p.add(v, v.end)
	default:
		return p.resume(start, after, jsonscan.Unexpected(p.data, after, "the end of the record"))
	}
	return after
}

// canFollow judges two values on one line by their first bytes.
func canFollow(first, second byte, spaced bool) bool {
	nested := func(c byte) bool { return c == '{' || c == '[' }
	if nested(first) || nested(second) {
		return nested(second)
	}
	return spaced && bytes.IndexByte([]byte(`"-0123456789tfn`), second) >= 0
}

func (p *parser) unreadable(start, at int, why string) (next int) {
	if p.enough(start, at) {
		p.rows.Fatal(start, at, min(at+1, len(p.data)), syntaxError(why))
	}
	return stop
}

func syntaxError(why string) *types.Error { return types.Errorf(types.CodeJSON, "bad JSON: %s", why) }

func skipBlanks(data []byte, i int) int {
	for i < len(data) && data[i] != '\n' && jsonscan.IsSpace(data[i]) {
		i++
	}
	return i
}
