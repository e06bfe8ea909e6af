package text

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// stream takes a splitter's chunks in order, and verifies each seam.
type stream struct {
	split  splitter
	source string
	turn   <-chan struct{}
	err    error

	// rest is what has been read and not yet parsed. Unlike a chunk, it is
	// known to start between two records.
	rest    Input
	at      position
	chunk   *chunk // the latest, which rest may point into
	carry   []byte // holds rest when it outlives its chunk
	needed  int    // the length at which a record that was cut short is tried again
	lent    *Rows  // behind the caller's block
	block   parse.Block
	charged int

	appended  bool  // the text is no file, so no fault reaches past its line
	binaryRow int64 // the number of the latest rejected record that was binary data

	shortened []int
	unmatched []string
	warnings  []string
}

// Open implements parse.Parser.
func (p *Parser) Open(ctx context.Context, source parse.Source, share *budget.Share) parse.Stream {
	s := &stream{source: source.Name, turn: source.Turn, appended: source.Appended, shortened: source.Shortened, split: splitter{
		ctx: ctx, parser: p, grammar: p.grammar(source), share: share,
		feed: feed{parser: p}, needed: len(bom),
	}}
	if p.options.mayBePadded() && !source.Appended {
		s.split.padding = new(paddingTrimmer)
	}
	if s.err = s.place(s.split.feed.open(source)); s.err == nil {
		s.take(s.split.feed.window)
	}
	return s
}

// take charges memory beside that of the chunks. If it is much, it waits for
// the file's turn, so that files read at once do not each overdraw the budget.
func (s *stream) take(n int) {
	decode.AwaitTurn(s.split.ctx, s.turn, s.charged+n)
	s.charged += n
	s.split.share.Take(n)
}

func (s *stream) Next() (*parse.Block, error) {
	for s.err == nil {
		s.takeBack()
		var p parsed
		if p, s.err = s.parseNext(); s.err != nil {
			break
		}
		if s.accept(p); p.rows.count > 0 {
			s.block.Batch, p.rows.batch = p.rows.batch, nil
			return &s.block, nil
		}
	}
	return nil, s.err
}

// parseNext parses from the true position, or finds that a worker has.
func (s *stream) parseNext() (parsed, error) {
	for {
		if err := context.Cause(s.split.ctx); err != nil {
			return parsed{}, err
		}
		last := s.chunk != nil && (s.chunk.in.Final || s.chunk.err != nil)
		if s.rest.Stop > 0 && len(s.rest.Data) >= s.needed {
			return s.split.parse(s.rest), nil
		}
		if last {
			return parsed{}, s.end()
		}
		if p, err := s.advance(); err != nil || p.rows != nil {
			return p, err
		}
	}
}

// advance adds the next chunk to rest, and returns its rows if its guess holds.
func (s *stream) advance() (p parsed, err error) {
	if s.chunk != nil {
		s.keep(nil)
		s.split.release(s.chunk)
	}
	first := s.chunk == nil
	if s.chunk, err = s.split.next(); err != nil {
		return parsed{}, err
	}
	if first {
		s.at = s.split.start
	}
	c := s.chunk
	if c.in.Final || c.err != nil {
		s.needed = 0
	}
	if len(s.rest.Data) == c.overlap && s.rest.State == c.in.State {
		s.rest, s.needed = c.in, 0
		p, c.parsed = c.parsed, parsed{}
		return p, nil
	}
	s.keep(c.in.Data[c.overlap:])
	s.rest.Stop, s.rest.Final = len(s.rest.Data)-len(c.in.Data)+c.in.Stop, c.in.Final
	return parsed{}, nil
}

// keep moves rest, and more after it, to memory that the stream owns.
func (s *stream) keep(more []byte) {
	rest := s.rest.Data
	if size := len(rest) + len(more); size > cap(s.carry) {
		size = max(size, min(2*size, MaxRecordSize+2*s.split.parser.chunkSize))
		s.take(size - cap(s.carry))
		collectBeforeHuge(cap(s.carry), size)
		s.carry = make([]byte, size)
	}
	if len(rest) > 0 && &rest[0] != &s.carry[0] {
		copy(s.carry, rest)
	}
	s.rest.Data = append(s.carry[:len(rest)], more...)
}

// collectBeforeHuge runs the garbage collector once for a file that has a huge record.
// Such files take turns at the budget's overdraft, and what the file before has left
// would otherwise double the heap's goal.
func collectBeforeHuge(oldSize, newSize int) {
	const huge = MaxRecordSize / 2
	if oldSize < huge && newSize >= huge {
		runtime.GC()
	}
}

func (s *stream) accept(p parsed) {
	rows := p.rows
	s.lent = rows
	s.block = parse.Block{Records: rows.records, Absent: rows.absent, Text: rows.in.Data, Offset: s.at.offset, FirstRow: s.at.records + 1}
	l := locator{rows: rows, source: s.source, base: s.at, cursor: s.at}
	later := l
	s.block.Locate = func(r parse.Record) parse.Reject {
		return later.reject(fault{record: r, at: int(r.Start), column: NoColumn, err: &types.Error{}})
	}
	s.block.Rejects = slices.Grow(s.block.Rejects, len(rows.faults))
	for _, f := range rows.faults {
		s.block.Rejects = append(s.block.Rejects, l.reject(f))
	}
	if rows.fatal != nil {
		s.err = unread(l.reject(*rows.fatal))
	}
	s.endAtBinaryData(rows)
	for _, col := range rows.shortened {
		if !slices.Contains(s.shortened, col) {
			s.shortened = append(s.shortened, col)
		}
	}
	for _, warning := range rows.warnings {
		s.warnings = addFew(s.warnings, warning)
	}
	for _, name := range rows.unmatched {
		s.unmatched = addFew(s.unmatched, name)
	}

	n := int(p.span.offset)
	s.at = s.at.plus(p.span)
	s.rest.Data = s.rest.Data[n:]
	s.rest.Stop -= n
	s.rest.State = p.next
	s.needed = 0
	if n == 0 {
		s.needed = nextTry(len(s.rest.Data))
	}
}

// endAtBinaryData ends a file that turns from text to binary data. One binary
// record is only a bad row, but two close together show that the line ends
// between them are chance.
func (s *stream) endAtBinaryData(rows *Rows) {
	const mostApart = 3
	if s.appended {
		return
	}
	expected := s.split.feed.expected
	for i, reject := range s.block.Rejects {
		if !expected.IsBinary(reject.Record) {
			continue
		}
		if s.binaryRow == 0 || reject.Row-s.binaryRow > mostApart {
			s.binaryRow = reject.Row
			continue
		}
		cause := expected.BinaryError()
		reject.Code, reject.Message = cause.Code, cause.Message
		reject.Column = ""
		reject.Record = reject.Record[:min(len(reject.Record), mostOfFatalRecord)]
		s.err = unread(reject)

		// The block stops here too, so that the result does not depend on the size of chunks.
		goodRows := int(reject.Row-s.block.FirstRow) - i
		rows.batch.Truncate(goodRows)
		s.block.Records, s.block.Rejects = s.block.Records[:goodRows], s.block.Rejects[:i]
		return
	}
}

// nextTry is the length at which to parse again what was cut short. Doubling
// keeps the work on a long record linear.
func nextTry(tried int) int { return max(tried+1, min(2*tried, MaxRecordSize+1)) }

// end is called when the last chunk has been parsed as far as it can be.
func (s *stream) end() error {
	if s.chunk.err != nil {
		return s.place(s.chunk.err)
	}
	if len(s.rest.Data) > 0 {
		return errors.New("internal error: the parser stopped short of the end of the file")
	}
	if err := s.split.grammar.End(s.rest.State); err != nil {
		return s.place(err)
	}
	return io.EOF
}

// place turns a fault of the data that belongs to no record into a reject at
// the current position. Other errors pass through.
func (s *stream) place(err error) error {
	fault, isFault := errors.AsType[*types.Error](err)
	if !isFault {
		return err
	}
	return unread(parse.Reject{
		Code: fault.Code, Message: fault.Message, File: s.source, Offset: s.at.offset,
		Line: s.at.lines + 1, Character: s.at.characters + 1, StartLine: s.at.lines + 1, Row: s.at.records + 1,
	})
}

func unread(r parse.Reject) *parse.Reject {
	r.Message += "; the file is unread from here on"
	return &r
}

func (s *stream) Warnings() []string {
	warnings := slices.Clone(s.split.grammar.Warnings())
	if len(s.unmatched) > 0 {
		warnings = append(warnings, Unmatched(slices.Sorted(slices.Values(s.unmatched))))
	}
	warnings = append(warnings, s.warnings...)
	slices.Sort(warnings[len(warnings)-len(s.warnings):])
	if len(s.shortened) > 0 {
		warnings = append(warnings, Shortened(s.split.parser.columns, s.shortened))
	}
	return warnings
}

func (s *stream) Size() int64 { return s.split.feed.size }

func (s *stream) takeBack() {
	if s.lent != nil {
		s.lent.release()
		s.lent = nil
	}
}

func (s *stream) Close() {
	s.takeBack()
	if s.chunk != nil {
		s.split.release(s.chunk)
	}
	s.split.close()
	s.split.share.Give(s.charged)
	s.charged = 0
	s.chunk, s.carry = nil, nil
	s.rest = Input{}
	s.err = io.ErrClosedPipe
}
