package channel

import (
	"context"
)

// The cost of structs, maps or a record is known only once they are encoded, so their payload
// is outside the budget at first. Two rules bound those payloads for the whole DB. Only a few
// appends encode at once. And an append that must wait for memory keeps its payload only within
// a small allowance; otherwise the append waits with nothing, and encodes again afterwards.
// No append holds one of the DB's turns while it waits, so a slow table blocks no other.

// encodeAndAdmit returns the rows as an admitted payload, in scratch space that the caller puts back.
func (m *memory) encodeAndAdmit(ctx context.Context, rows Rows, to destination, token string) (*encoding, error) {
	if err := takeSlot(ctx, m.encodeSlots); err != nil {
		return nil, err
	}
	defer func() { <-m.encodeSlots }()
	e := m.engine
	encoded, err := e.encodeInTurn(ctx, rows, to)
	if err != nil {
		return nil, err
	}
	size := encoded.size()
	if m.tryAdmit(size, token) {
		return encoded, nil
	}
	held := int64(encoded.footprint())
	if !e.waitingPayloads.TryAcquire(held) {
		lineBytes := len(encoded.lines)
		e.putScratch(encoded)
		return m.admitAndEncode(ctx, rows, to, size, lineBytes, token)
	}
	defer e.waitingPayloads.Release(held)
	return encoded, m.admit(ctx, size, token)
}

// admitAndEncode is for rows whose payload has been measured. Its lineBytes are zero if it was columns.
func (m *memory) admitAndEncode(ctx context.Context, rows Rows, to destination, size, lineBytes int, token string) (*encoding, error) {
	if err := m.admit(ctx, size, token); err != nil {
		return nil, err
	}
	isKept := false
	defer func() { // deferred, since a user's MarshalJSON may panic
		if !isKept {
			m.refund(costOf(size, token))
		}
	}()
	encoded := &encoding{payload: payload{lines: make([]byte, 0, lineBytes)}, encoder: &m.engine.encoder, destination: to}
	if err := rows.encode(encoded); err != nil {
		return nil, err
	}
	if err := checkAppendSize(encoded.size()); err != nil {
		return nil, err
	}
	// A user's MarshalJSON need not write the same again. The payload exists, so waiting would free nothing.
	difference := costOf(encoded.size(), token) - costOf(size, token)
	m.quota.Take(difference)
	m.share.Take(difference)
	isKept = true
	return encoded, nil
}

// encodeInTurn waits only for other appends' encoding.
func (e *engine) encodeInTurn(ctx context.Context, rows Rows, to destination) (*encoding, error) {
	turn, err := e.encodeTurns.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer turn.End()
	encoded := e.getScratch(to)
	return encoded, rows.encode(encoded)
}

func takeSlot(ctx context.Context, slots chan<- struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
