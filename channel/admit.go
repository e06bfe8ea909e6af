package channel

import "context"

// The cost of structs, maps or a record is known only once they are encoded, so their text
// is outside the budget at first. Two rules bound that text for the whole DB. Only a few
// appends encode at once. And an append that must wait for memory keeps its text only within
// a small allowance; otherwise the append waits with nothing, and encodes again afterwards.
// No append holds one of the DB's turns while it waits, so a slow table blocks no other.

// encodeAndAdmit returns the rows as admitted lines of JSON, in scratch space that the caller puts back.
func (m *memory) encodeAndAdmit(ctx context.Context, rows Rows, token string) (*[]byte, error) {
	if err := takeSlot(ctx, m.encodeSlots); err != nil {
		return nil, err
	}
	defer func() { <-m.encodeSlots }()
	e := m.engine
	text, err := e.encodeInTurn(ctx, rows)
	if err != nil {
		return nil, err
	}
	size := len(*text)
	if m.tryAdmit(size, token) {
		return text, nil
	}
	held := int64(cap(*text))
	if !e.waitingText.TryAcquire(held) {
		e.putScratch(text)
		return m.admitAndEncode(ctx, rows, size, token)
	}
	defer e.waitingText.Release(held)
	return text, m.admit(ctx, size, token)
}

// admitAndEncode is for rows whose text has been measured.
func (m *memory) admitAndEncode(ctx context.Context, rows Rows, size int, token string) (*[]byte, error) {
	if err := m.admit(ctx, size, token); err != nil {
		return nil, err
	}
	isKept := false
	defer func() { // deferred, since a user's MarshalJSON may panic
		if !isKept {
			m.refund(costOf(size, token))
		}
	}()
	text, err := rows.encode(&m.engine.encoder, make([]byte, 0, size))
	if err != nil {
		return nil, err
	}
	if err := checkAppendSize(len(text)); err != nil {
		return nil, err
	}
	// A user's MarshalJSON need not write the same again. The text exists, so waiting would free nothing.
	difference := costOf(len(text), token) - costOf(size, token)
	m.quota.Take(difference)
	m.share.Take(difference)
	isKept = true
	return &text, nil
}

// encodeInTurn waits only for other appends' encoding.
func (e *engine) encodeInTurn(ctx context.Context, rows Rows) (_ *[]byte, err error) {
	turn, err := e.encodeTurns.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer turn.End()
	text := e.getScratch()
	*text, err = rows.encode(&e.encoder, (*text)[:0])
	return text, err
}

func takeSlot(ctx context.Context, slots chan<- struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
