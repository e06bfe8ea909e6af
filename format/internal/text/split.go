package text

import (
	"bytes"
	"context"
	"io"

	"github.com/penstock/penstock/internal/budget"
)

const bom = "\ufeff"

// chunk is a piece of the file, behind the bytes that followed the cut of the
// chunk before it.
type chunk struct {
	in      Input
	overlap int    // leading bytes that the chunk before has too
	err     error  // why nothing follows, if the file is not at its end
	parsed  parsed // on the guess that in is right; empty if there was no guess
	done    chan struct{}
	buffer  *[]byte
}

// parsed is the outcome of one call of Grammar.Parse.
type parsed struct {
	rows *Rows
	span position // of what was consumed
	next State
}

// splitter cuts a file into chunks, and parses ahead of its caller as far as
// the memory budget lets it.
type splitter struct {
	ctx     context.Context
	parser  *Parser
	grammar Grammar
	share   *budget.Share
	feed    feed
	workers chan struct{}   // nil until a chunk is parsed ahead
	padding *paddingTrimmer // nil if the text can have no padding

	reading []*piece
	parsing []*chunk
	ended   bool

	tail    []byte // after the latest cut
	state   State  // guessed at the latest cut
	guessed bool   // whether there was a cut

	bomSeen, begun bool     // begun once the preamble is consumed
	needed         int      // the length at which a preamble that was cut short is tried again
	start          position // of the first record
}

// cost is what a chunk is admitted with: its buffer, and its rows at their fullest.
func (s *splitter) cost() int { return 2*s.parser.chunkSize + s.parser.outputLimit() }

// next returns the next chunk, parsed if there was a guess. It must not be
// called after a chunk that is final or has an error.
func (s *splitter) next() (*chunk, error) {
	for {
		if err := context.Cause(s.ctx); err != nil {
			return nil, err
		}
		if len(s.reading) > 0 && isClosed(s.reading[0].done) && !s.ended {
			p := s.reading[0]
			s.reading = s.reading[1:]
			s.cut(p)
			continue
		}
		if s.admit() {
			s.reading = append(s.reading, s.feed.next())
			continue
		}
		if len(s.parsing) > 0 && isClosed(s.parsing[0].done) {
			c := s.parsing[0]
			s.parsing = s.parsing[1:]
			return c, nil
		}
		var read, parsed chan struct{}
		if len(s.reading) > 0 && !s.ended {
			read = s.reading[0].done
		}
		if len(s.parsing) > 0 {
			parsed = s.parsing[0].done
		}
		select {
		case <-parsed:
		case <-read:
		case <-s.ctx.Done():
		}
	}
}

func (s *splitter) admit() bool {
	switch ahead := len(s.reading) + len(s.parsing); {
	case s.ended || s.feed.exhausted() || ahead >= 2*s.parser.workers+2:
		return false
	case ahead == 0:
		s.share.Take(s.cost())
		return true
	default:
		return s.share.TryTake(s.cost())
	}
}

func (s *splitter) cut(p *piece) {
	if s.padding != nil {
		s.padding.trim(p)
	}
	c := &chunk{overlap: len(s.tail), buffer: p.buffer, done: alreadyDone}
	c.in = Input{Final: p.err == io.EOF, State: s.state} //nolint:errorlint // only a bare io.EOF is a clean end
	if !c.in.Final {
		c.err = p.err
	}
	inBuffer := len(s.tail) <= p.start
	if inBuffer {
		c.in.Data = (*p.buffer)[p.start-len(s.tail) : p.end]
		copy(c.in.Data, s.tail)
	} else {
		c.in.Data = append(s.tail, (*p.buffer)[p.start:p.end]...)
		s.tail = nil
	}
	if !s.begun && !s.consumePreamble(c) {
		if inBuffer {
			c.in.Data = append(s.tail[:0], c.in.Data...)
		}
		s.tail = c.in.Data
		s.release(c)
		return
	}

	guessed := s.guessed
	s.ended = c.in.Final || c.err != nil
	c.in.Stop, s.guessed = len(c.in.Data), false
	if !s.ended {
		if cut, next := s.grammar.Cut(c.in.Data); cut > 0 && len(c.in.Data)-cut <= s.parser.chunkSize {
			c.in.Stop, s.state, s.guessed = cut, next, true
		}
	}
	s.tail = append(s.tail[:0], c.in.Data[c.in.Stop:]...)
	s.parsing = append(s.parsing, c)

	// The last chunk of a small file is left to the caller's goroutine.
	if !guessed || s.ended && len(s.parsing) == 1 {
		return
	}
	if s.workers == nil {
		s.workers = make(chan struct{}, s.parser.workers)
	}
	c.done = make(chan struct{})
	go func() {
		defer close(c.done)
		s.workers <- struct{}{}
		c.parsed = s.parse(c.in)
		<-s.workers
	}()
}

// consumePreamble takes what it can off the front of c, and reports whether c
// is then ready to be passed on.
func (s *splitter) consumePreamble(c *chunk) bool {
	if c.overlap = 0; len(c.in.Data) < s.needed && !c.in.Final && c.err == nil {
		return false
	}
	if !s.bomSeen {
		if s.bomSeen = true; !s.parser.options.KeepBOM && bytes.HasPrefix(c.in.Data, []byte(bom)) {
			c.in.Data, s.start.offset = c.in.Data[len(bom):], int64(len(bom))
		}
	}
	n, done, err := s.grammar.Preamble(c.in.Data, c.in.Final)
	s.start = s.start.after(c.in.Data[:n], s.parser.options.LineEnd)
	c.in.Data = c.in.Data[n:]
	s.needed = nextTry(len(c.in.Data))
	if err == nil && !done && len(c.in.Data) > MaxRecordSize {
		err = errTooLarge()
	}
	if err != nil {
		c.err = err
	}
	if err != nil || !done && c.err != nil {
		c.in = Input{}
		return true
	}
	s.begun, s.guessed = done, done
	return done
}

func (s *splitter) parse(in Input) parsed {
	rows := s.parser.newRows(in)
	n, next := s.grammar.Parse(in, rows)
	return parsed{rows, rows.span(n), next}
}

func (s *splitter) release(c *chunk) {
	if c.parsed.rows != nil {
		c.parsed.rows.release()
	}
	s.parser.buffers.Put(c.buffer)
	s.share.Give(s.cost())
}

func (s *splitter) close() {
	for _, p := range s.reading {
		<-p.done
		s.release(&chunk{buffer: p.buffer})
	}
	for _, c := range s.parsing {
		<-c.done
		s.release(c)
	}
	s.reading, s.parsing = nil, nil
	s.feed.close()
}
