package channel

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/typed"
)

// append turns rows into a payload, waits for memory, and adds the payload to
// the stream's open group. The entry has what the caller knows of the append.
func (h *handle) append(ctx context.Context, rows Rows, e entry) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := checkTokenSize(e.token); err != nil {
		return err
	}
	if err := h.stream.checkOperation(ctx, rows.operation); err != nil {
		return err
	}
	e.Operation = rows.operation
	engine, memory := h.stream.engine, h.stream.memory
	if rows.encode == nil {
		if err := memory.admit(ctx, len(rows.lines), e.token); err != nil {
			return err
		}
		return h.appendAdmitted(ctx, rows.lines, nil, e)
	}
	to := destination{plan: h.planForColumns(), structColumns: h.stream.structColumns.Load(), operation: rows.operation}
	encoded, err := memory.encodeAndAdmit(ctx, rows, to, e.token)
	if err != nil {
		return err
	}
	defer engine.putScratch(encoded)
	e.layout = encoded.layout
	return h.appendAdmitted(ctx, encoded.lines, encoded.columns, e)
}

// planForColumns returns the plan that typed rows are bound to, or nil if they must become lines.
// A default that varies may fail, and Strict finds that only by a trial of the lines.
func (h *handle) planForColumns() *plan {
	p := h.stream.plan.Load()
	if p != nil && h.options.Strict && p.HasVaryingDefault() {
		return nil
	}
	return p
}

// checkOperation looks at the table again before it refuses, since the table may have gained a key.
func (s *stream) checkOperation(ctx context.Context, op load.Operation) error {
	if op == load.WholeRows {
		return nil
	}
	if s.pipe != nil {
		return fmt.Errorf("a channel with a Pipe cannot %s rows, since the pipe makes whole rows; open a channel with none", op)
	}
	if kept := s.plan.Load(); kept != nil && kept.Table().Definition.Upsert != nil {
		return nil
	}
	current, err := s.currentPlan(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", errUnchecked, err)
	}
	_, err = current.For(op)
	return err
}

func checkTokenSize(token string) error {
	if len(token) > MaxTokenSize {
		return fmt.Errorf("the token is %d bytes, over the token size limit of %d", len(token), MaxTokenSize)
	}
	return nil
}

// appendAdmitted hands the cost of a payload to the group, or refunds it. The payload comes
// in its two parts, since the group keeps the columns, and the lines must not escape with them.
func (h *handle) appendAdmitted(ctx context.Context, text []byte, columns *typed.Rows, e entry) error {
	cost := costOf(payload{text, columns}.size(), e.token)
	e.Typed = columns
	if h.options.Strict && columns == nil { // columns have no bad row
		if err := h.checkLines(ctx, e.Operation, text, e.layout); err != nil {
			h.stream.memory.refund(cost)
			return err
		}
	}
	isBuffered, err := h.buffer(text, e, cost)
	if !isBuffered {
		h.stream.memory.refund(cost)
	}
	return err
}

// errUnchecked refuses an append that may have nothing wrong with it.
var errUnchecked = errors.New("the rows could not be checked")

// checkLines parses a copy of the text, since to pass the text itself on would move
// every caller's Rows to the heap.
func (h *handle) checkLines(ctx context.Context, op load.Operation, text []byte, layout *rowjson.Layout) error {
	s := h.stream
	scratch := s.engine.getScratch(destination{})
	defer s.engine.putScratch(scratch)
	scratch.lines = append(scratch.lines, text...)
	kept := s.plan.Load()
	if kept != nil && kept.CheckLines(ctx, op, scratch.lines) == nil {
		return nil
	}
	// The columns or the pipe may have changed, and refused rows bring no commit that would notice.
	current, err := s.currentPlan(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", errUnchecked, err)
	}
	correction, _ := s.correctKeys(layout, current)
	if correction == nil {
		return current.CheckLines(ctx, op, scratch.lines)
	}
	var corrected []byte
	for line := range correction.Lines(scratch.lines) {
		corrected = append(corrected, line...)
	}
	return current.CheckLines(ctx, op, corrected)
}

// buffer adds an append to the open group. It returns false and no error for a replay.
func (h *handle) buffer(text []byte, e entry, cost int) (isBuffered bool, err error) {
	s := h.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := h.checkOpen(); err != nil {
		return false, err
	}
	isReplay, err := h.isReplay(e.token)
	if err != nil {
		return false, err
	}
	if isReplay {
		h.replayed++
		h.sinceFlush.Replayed++
		return false, nil
	}
	e.handle = h
	tokenBefore := h.appendedToken
	if h.isNamed() {
		h.advanceToken(&e)
	}
	h.buffered++
	s.add(text, e, tokenBefore, cost)
	return true, nil
}

// checkOpen needs the stream's lock, as do isReplay and advanceToken.
func (h *handle) checkOpen() error {
	if h.stream.closed {
		return catalog.ErrClosed
	}
	if err := h.report(); err != nil {
		return err
	}
	if h.closed {
		return ErrClosed
	}
	return nil
}

// isReplay can tell only with an Order. An Elastic handle's replays are found at the commit.
func (h *handle) isReplay(token string) (bool, error) {
	if h.options.Order == nil {
		return false, nil
	}
	return h.options.Order.reaches(h.appendedToken, token)
}

// advanceToken moves the handle to the append's token. An append with no token gets the one before.
func (h *handle) advanceToken(e *entry) {
	if e.token == "" {
		e.token = h.appendedToken
		e.timeline = h.timeline
		return
	}
	h.appendedToken = e.token
	h.timeline = e.timeline
}
