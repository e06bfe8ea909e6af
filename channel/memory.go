package channel

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/penstock/penstock/internal/budget"
)

// memory is what one stream's appends are charged to. Each stream is a job of its own to
// the budgets, so that a quiet table counts as small beside a busy or a hung one.
type memory struct {
	engine  *engine
	share   *budget.Share // of the DB's budget
	quota   *budget.Share // of the channels' quota
	waiting atomic.Int32  // counts appends
	// encodeSlots bounds the stream's appends between the start of encoding and admission.
	encodeSlots chan struct{}
}

func (e *engine) newMemory() *memory {
	return &memory{engine: e, share: e.lake.Budget.Account(), quota: e.quota.Account(), encodeSlots: make(chan struct{}, e.lake.Workers)}
}

// costOf returns the charge for an append whose payload has that size. The cost is twice the
// size: one half holds the payload, and the other pays in advance for converting and encoding
// it. So a commit never waits for the memory that the commit itself is about to free.
func costOf(size int, token string) int {
	const bookkeeping = 400
	return 2*size + len(token) + bookkeeping
}

func checkAppendSize(size int) error {
	if size > MaxAppendSize {
		return fmt.Errorf("the rows are over the append size limit of %d MiB of JSON", MaxAppendSize>>20)
	}
	return nil
}

// admit charges an append of that size to the channels' quota and to the DB's budget, and waits for both.
func (m *memory) admit(ctx context.Context, size int, token string) error {
	if err := checkAppendSize(size); err != nil {
		return err
	}
	cost := costOf(size, token)
	if err := m.takeFrom(ctx, m.quota, cost); err != nil {
		return err
	}
	if err := m.takeFrom(ctx, m.share, cost); err != nil {
		m.quota.Give(cost)
		return err
	}
	return nil
}

// tryAdmit is admit without the wait. It leaves the refusal of too much text to admit.
func (m *memory) tryAdmit(size int, token string) bool {
	cost := costOf(size, token)
	if size > MaxAppendSize || !m.quota.TryAdmit(cost) {
		return false
	}
	if !m.share.TryAdmit(cost) {
		m.quota.Give(cost)
		return false
	}
	return true
}

// refund undoes admit, for an append that was not buffered after all.
func (m *memory) refund(cost int) {
	m.share.Give(cost)
	m.quota.Give(cost)
}

// takeFrom has every table commit while it waits, since commits are what frees memory.
func (m *memory) takeFrom(ctx context.Context, share *budget.Share, cost int) error {
	if share.TryAdmit(cost) {
		return nil
	}
	e := m.engine
	e.waitingForMemory.Add(1)
	defer e.waitingForMemory.Add(-1)
	e.expediteAll()
	return share.Admit(budget.CountingWaits(ctx, &m.waiting), cost)
}

// relieveBudget has every table commit if a load waits for memory, and buffered rows hold enough to matter.
func (e *engine) relieveBudget() {
	const worthFreeing = 1 << 20
	if held, _ := e.quota.Usage(); held >= worthFreeing {
		e.expediteAll()
	}
}
