package csv

import (
	"bytes"
	"slices"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
)

// The window shrinks after an irregular record, so that little of an index is
// wasted, and grows back while all goes well.
const (
	smallestWindow = 256
	largestWindow  = 64 << 10
)

const quotedWarning = "some fields look quoted, and their quotes were read as data; to take them off, set Quote"

// parser finds the records of one chunk at a time.
type parser struct {
	*format
	layout    layout
	in        text.Input
	rows      *text.Rows
	groupSize int

	tokenizer tokenizer
	index     index
	window    int
	nextText  int    // no record between the latest empty one and this position has text
	lines     []line // the open group
	guards    guards // of the open group
	scanner   jsonscan.Scanner

	valuesAreAsWritten bool // in the open group, and its text has slack after it
	fields, unquoted   []convert.Span
	doubledRows        []int
	texts              [][]byte
}

// line is a record of the open group. Its fields are in the tokenizer or in the index.
type line struct {
	start, first, count uint32
}

func newParser(f *format) *parser {
	kernels := text.Kernels(f.plan)
	return &parser{
		format: f, groupSize: text.GroupSize(len(f.plan.Fields)), window: largestWindow,
		index: index{dialect: f.dialect, kernels: kernels}, scanner: jsonscan.Scanner{Kernels: kernels},
	}
}

func (p *parser) parse(in text.Input, rows *text.Rows) (i int, next text.State) {
	p.in, p.rows = in, rows
	p.nextText = 0
	p.tokenizer = tokenizer{dialect: p.dialect, data: in.Data, final: in.Final, scratch: &rows.Scratch, fields: p.tokenizer.fields}
	vector := p.vectorizable && !p.plan.Tuning.Scalar
	scalarRun := 1
	for more := true; more && i < in.Stop; {
		if !vector {
			i, more = p.scalarGroup(i, p.groupSize)
			continue
		}
		from := i
		var stuck bool
		if i, stuck = p.vectorGroup(i); !rows.Commit() {
			break
		}
		if !stuck {
			continue
		}
		// Where no record is regular, the index is tried less and less often.
		if scalarRun = min(2*scalarRun, p.groupSize); i > from {
			scalarRun = 1
		}
		i, more = p.scalarGroup(i, scalarRun)
	}
	if p.looksQuoted(in.Data[:i]) {
		p.rows.Warn(quotedWarning)
	}
	return i, p.in.State
}

// vectorGroup converts the regular records of one window. stuck says that the
// record at next is one for the tokenizer.
func (p *parser) vectorGroup(base int) (next int, stuck bool) {
	window := p.in.Data[base:min(base+p.window, p.in.Stop)]
	x := &p.index
	x.build(window)
	consumed, stuck := p.takeLines(base, window)

	p.window = min(max(2*consumed, smallestWindow), largestWindow)
	if len(p.lines) == p.groupSize {
		p.window = min(p.window, max(consumed+consumed/8, smallestWindow))
	} else if consumed == 0 && !stuck {
		p.window, stuck = min(4*len(window), largestWindow), true
	}
	if len(p.lines) > 0 {
		p.in.State = afterFirst
		p.guards = p.vectorGuards(window[:consumed])
		hasSlack := cap(window)-consumed >= convert.Slack
		p.valuesAreAsWritten = hasSlack && p.areAsWritten(window[:consumed])
		for field := range p.layout.positions {
			p.convertField(field, base, window[:consumed])
		}
	}
	return base + consumed, stuck
}

// takeLines opens a group with the records of the index that have the right width.
func (p *parser) takeLines(base int, window []byte) (consumed int, stuck bool) {
	x := &p.index
	p.lines = p.lines[:0]
	start, first := p.takeEvenLines(base, window)
	for _, end := range x.recordEnds[len(p.lines):] {
		if len(p.lines) == p.groupSize {
			return int(start), false
		}
		last := first + uint32(p.layout.width) - 1
		if p.layout.width == 0 || int(last) >= len(x.delimiters) || x.delimiters[last] != end {
			last = first + uint32(slices.Index(x.delimiters[first:], end))
		}
		if x.returns && end > start && window[end-1] == '\r' {
			x.delimiters[last]--
		}
		l := line{start, first, last - first + 1}
		if l.count > 1 || !p.isBlank(window[start:x.delimiters[last]]) {
			if l.count > types.MaxColumns || p.layout.width != 0 && int(l.count) != p.layout.width || p.maySkip(window[start:x.delimiters[last]]) {
				return int(start), true
			}
			if extra := int(l.count) - p.layout.used; extra > 0 {
				if x.returns && bytes.IndexByte(window[start:x.delimiters[last]], '\r') >= 0 {
					return int(start), true
				}
				if int(x.delimiters[last]-x.delimiters[int(last)-extra]) > extra {
					if p.refusesSurplus() {
						return int(start), true
					}
					p.warnOfSurplus()
				}
			}
			p.lines = append(p.lines, l)
			p.rows.Add(base+int(start), base+int(end)+1)
		}
		start, first = end+1, last+1
	}
	return int(start), x.irregular
}

// takeEvenLines is a quicker start of takeLines, for the leading records that need no judgement
// but of their width. It returns the position and the first delimiter of the record after those.
func (p *parser) takeEvenLines(base int, window []byte) (start, first uint32) {
	x, width := &p.index, uint32(p.layout.width)
	if width < 2 || p.layout.width > min(p.layout.used, types.MaxColumns) {
		return 0, 0
	}
	mayHaveSkips := p.layout.header != nil || p.SkipEmptyRows || p.SkipTrailingEmptyRows
	delimiters, returns := x.delimiters, x.returns
	lines := slices.Grow(p.lines, min(len(x.recordEnds), p.groupSize))
	for _, end := range x.recordEnds[:min(len(x.recordEnds), p.groupSize)] {
		last := first + width - 1
		if int(last) >= len(delimiters) || delimiters[last] != end {
			break
		}
		contentEnd := end
		if returns && window[end-1] == '\r' {
			contentEnd--
		}
		if mayHaveSkips && p.maySkip(window[start:contentEnd]) {
			break
		}
		delimiters[last] = contentEnd
		lines = append(lines, line{start, first, width})
		p.rows.Add(base+int(start), base+int(end)+1)
		start, first = end+1, last+1
	}
	p.lines = lines
	return start, first
}

func (p *parser) fieldStart(l line, position uint32) uint32 {
	if position == 0 || position >= l.count {
		return l.start
	}
	return p.index.delimiters[l.first+position-1] + 1
}

func (p *parser) textsFor(rows int) [][]byte {
	if cap(p.texts) < rows {
		p.texts = make([][]byte, rows, min(2*rows, p.groupSize))
	}
	p.texts = p.texts[:rows]
	return p.texts
}

// scalarGroup converts up to n records with the tokenizer. more is false when
// the chunk can go no further.
func (p *parser) scalarGroup(i, n int) (next int, more bool) {
	const mostFields = 64 << 10
	t := &p.tokenizer
	t.fields, p.lines = t.fields[:0], p.lines[:0]
	from := i
	for more = true; more && i < p.in.Stop && len(p.lines) < n && len(t.fields) < mostFields; {
		if more = p.scalarRecord(i); more {
			i = t.record.end
		}
	}
	p.guards = p.scalarGuards(p.in.Data[from:i])
	for field, position := range p.layout.positions {
		texts := p.textsFor(len(p.lines))
		for row, l := range p.lines {
			if texts[row] = nil; position < int(l.count) {
				texts[row] = t.value(&t.fields[int(l.first)+position])
			}
		}
		p.convert(field, func(row int) int {
			if l := p.lines[row]; position < int(l.count) {
				return t.fields[int(l.first)+position].start
			}
			return int(p.lines[row].start)
		})
	}
	return i, p.rows.Commit() && more
}

// scalarRecord adds the record at start to the group, if it is whole.
func (p *parser) scalarRecord(start int) (whole bool) {
	t := &p.tokenizer
	r := &t.record
	outcome := t.next(start)
	if !p.rows.Fits(start, r.end) || outcome == needsMore {
		return false
	}
	if outcome == unreadable {
		p.rows.Fatal(start, r.faultAt, r.end, r.fault)
		return false
	}
	if action := p.actionFor(start); action != load {
		return action == skip
	}
	switch {
	case r.fault != nil:
	case p.isJoined(r):
		p.rejectJoined(start, r)
	case p.layout.width != 0 && r.count != p.layout.width:
		p.wrongWidth(r)
	case r.count > p.layout.used:
		p.surplus(r)
	}
	p.in.State = afterFirst
	p.rows.Add(start, r.end)
	if r.fault != nil {
		p.rows.Fail(len(p.lines), r.faultAt, p.columnAt(r.faultField), r.fault)
		r.count = 0
	}
	p.lines = append(p.lines, line{uint32(start), uint32(r.first), uint32(r.count)})
	return true
}

// surplus lets a record's extra fields go, unless they may be the rest of a
// file whose lines end in CR.
func (p *parser) surplus(r *record) {
	t := &p.tokenizer
	from := t.fields[r.first+p.layout.used].start
	if t.hasBareReturn() {
		r.fault, r.faultAt, r.faultField = errCarriageReturn(), from, text.Missing
	} else if p.refusesSurplus() {
		p.refuseSurplus(r)
	} else if r.contentEnd-from > (r.count-p.layout.used-1)*len(p.field) {
		p.warnOfSurplus()
	}
}

func (p *parser) warnOfSurplus() {
	if !p.plan.Picked {
		p.rows.Warn("some records have more fields than there are columns for, and those were not loaded")
	}
}

func (p *parser) wrongWidth(r *record) {
	fields := p.tokenizer.fields[r.first:]
	code, hint := types.CodeTooFewFields, p.dialectHint(fields)
	r.faultAt, r.faultField = r.contentEnd, r.count
	if r.count > p.layout.width {
		code, r.faultAt, r.faultField = types.CodeTooManyFields, fields[p.layout.width].start-len(p.field), text.Missing
	}
	if p.in.State == beforeFirst {
		code, r.faultAt = types.CodeColumnCount, r.contentEnd
	}
	switch {
	case fields[0].start == r.contentEnd:
		r.fault = types.Errorf(code, "the line is blank; SkipBlankLines passes over such lines")
		return
	case hint == "" && p.Header && !p.RowNames && p.in.State == beforeFirst && r.count == p.layout.width+1:
		hint = "; RowNames reads a header that leaves out the first name, and Ragged drops the last field"
	case hint == "" && r.count < p.layout.width:
		hint = "; Ragged allows that, and SkipTrailer passes over lines at the end"
	case hint == "":
		hint = "; Ragged allows that"
	}
	r.fault = types.Errorf(code, "the record %s has %d fields, but %s %d%s",
		types.Quote(p.in.Data[fields[0].start:r.contentEnd]), r.count, p.layout.widthOf, p.layout.width, hint)
}

// columnAt returns the column that a position of the record is loaded into.
func (p *parser) columnAt(position int) int {
	for field, at := range p.layout.positions {
		if at == position && at != text.Missing {
			return p.plan.Fields[field].Column
		}
	}
	return text.NoColumn
}

// convert hands p.texts to a field's column.
func (p *parser) convert(field int, position func(row int) int) {
	if p.layout.positions[field] == text.LeftToCaller {
		return
	}
	p.removeGuards()
	column := p.plan.Fields[field].Column
	if p.plan.Columns[column].Type.Kind.IsJSON() {
		for row, cell := range p.texts {
			if len(cell) == 0 {
				p.texts[row] = nil
				continue
			}
			var err *types.Error
			if p.texts[row], err = p.scanner.Document(&p.rows.Scratch, cell); err != nil {
				p.rows.Fail(row, position(row), column, err)
			}
		}
	}
	p.rows.Convert(column, p.texts, position)
}
