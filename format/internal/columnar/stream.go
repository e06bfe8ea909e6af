package columnar

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/parse"
)

// mostAhead is how many batches a part may have waiting.
const mostAhead = 8

// stream decodes the parts of a file in parallel, as far as the memory budget
// lets it, and yields their rows in order.
type stream struct {
	*binding
	ctx     context.Context
	cancel  context.CancelFunc
	in      *decode.Input
	share   *budget.Share
	file    File
	casters sync.Pool

	running []*task
	pending Part  // not yet admitted
	end     error // what follows the last of those
	err     error

	rows      int64
	block     parse.Block
	shortened []int
}

// task is a part being decoded.
type task struct {
	runs    chan run // closed at its end
	err     error
	charged int
	held    atomic.Int32  // runs that have not been taken
	taken   chan struct{} // one has been
}

// Open implements parse.Parser.
func (p *parser) Open(ctx context.Context, source parse.Source, share *budget.Share) parse.Stream {
	s := &stream{share: share}
	s.ctx, s.cancel = context.WithCancel(ctx)
	s.in = decode.NewInput(s.ctx, source, share)
	var err error
	if s.file, err = open(p.format, s.in); s.file != nil {
		s.binding, err = p.bind(s.file.Schema(), source.Fallbacks)
	}
	if s.err = blame(p.format, s.in, err, 0); s.err == nil && s.file == nil {
		s.err = io.EOF
	}
	return s
}

func (s *stream) Next() (*parse.Block, error) {
	for s.err == nil {
		s.startParts()
		if len(s.running) == 0 {
			if s.err = s.end; s.end != io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
				s.err = blame(s.format, s.in, s.end, s.rows)
			}
			break
		}
		t := s.running[0]
		if r, more := <-t.runs; more {
			s.take(t, r)
			return s.number(r), nil
		}
		s.share.Give(t.charged)
		s.running, s.err = s.running[1:], blame(s.format, s.in, t.err, s.rows)
	}
	return nil, s.err
}

func (s *stream) startParts() {
	for s.end == nil && len(s.running) <= s.workers {
		if s.pending == nil {
			if s.pending, s.end = s.nextPart(); s.end != nil {
				s.pending = nil
				return
			}
		}
		t := &task{charged: s.pending.Memory() + 2*BatchBytes, runs: make(chan run, mostAhead), taken: make(chan struct{}, 1)}
		if len(s.running) == 0 {
			s.in.AwaitTurnFor(t.charged)
			s.share.Take(t.charged)
		} else if !s.share.TryTake(t.charged) {
			return
		}
		go func(part Part) {
			defer close(t.runs)
			defer part.Close()
			t.err = s.decode(t, part)
		}(s.pending)
		s.running, s.pending = append(s.running, t), nil
	}
}

func (s *stream) nextPart() (_ Part, err error) {
	defer survive(&err)
	return s.file.NextPart(s.wanted)
}

func (s *stream) decode(t *task, part Part) (err error) {
	defer survive(&err)
	c, ok := s.casters.Get().(*caster)
	if !ok {
		c = newCaster(s.binding)
	}
	for s.ctx.Err() == nil {
		rows, err := part.Read(c.arrays, s.limit)
		if err != nil {
			return err
		}
		if rows == 0 {
			s.casters.Put(c)
			return nil
		}
		for i := range c.arrays {
			if a := &c.arrays[i]; a.Len() != rows {
				return fmt.Errorf("the field %q has %d values for %d rows", a.Of.Name, a.Len(), rows)
			}
		}
		s.hand(t, c.cast(rows))
	}
	return s.ctx.Err()
}

// hand queues a run. One is always admitted; more wait for the budget or the caller.
func (s *stream) hand(t *task, r run) {
	r.charged = r.batch.Footprint()
	for i := range r.rejects {
		r.charged += len(r.rejects[i].Record)
	}
	for !s.share.TryTake(r.charged) {
		if t.held.Load() == 0 || s.ctx.Err() != nil {
			s.share.Take(r.charged)
			break
		}
		select {
		case <-t.taken:
		case <-s.ctx.Done():
		}
	}
	t.held.Add(1)
	t.runs <- r
}

func (s *stream) take(t *task, r run) {
	s.share.Give(r.charged)
	t.held.Add(-1)
	select {
	case t.taken <- struct{}{}:
	default:
	}
}

// number gives a run its place in the file.
func (s *stream) number(r run) *parse.Block {
	records, bad := slices.Grow(s.block.Records[:0], r.rows), r.rejects
	for row := range r.rows {
		if len(bad) > 0 && bad[0].Row == int64(row) {
			bad[0].Row, bad[0].File = s.rows+int64(row)+1, s.in.Name()
			bad = bad[1:]
		} else {
			records = append(records, parse.Record{Index: int32(row)})
		}
	}
	for _, col := range r.shortened {
		if !slices.Contains(s.shortened, col) {
			s.shortened = append(s.shortened, col)
		}
	}
	s.block = parse.Block{Batch: r.batch, Rejects: r.rejects, Records: records, FirstRow: s.rows + 1}
	s.block.Locate = func(r parse.Record) parse.Reject {
		return parse.Reject{File: s.in.Name(), Row: s.block.FirstRow + int64(r.Index)}
	}
	s.rows += int64(r.rows)
	return &s.block
}

func (s *stream) Warnings() (warnings []string) {
	if s.binding != nil {
		warnings = slices.Clone(s.warnings)
	}
	if len(s.shortened) > 0 {
		warnings = append(warnings, text.Shortened(s.plan.Columns, s.shortened))
	}
	return warnings
}

func (s *stream) Size() int64 { return s.in.Size() }

func (s *stream) Close() {
	s.cancel()
	for _, t := range s.running {
		for r := range t.runs {
			s.take(t, r)
			r.batch.Release()
		}
		s.share.Give(t.charged)
	}
	if s.pending != nil {
		s.pending.Close()
	}
	s.in.Close()
	s.running, s.pending, s.err = nil, nil, io.ErrClosedPipe
}
