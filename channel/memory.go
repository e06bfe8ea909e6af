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
	// encodeSlots bounds the appends whose text is made but not yet admitted.
	encodeSlots chan struct{}
}

func (e *engine) newMemory() *memory {
	return &memory{engine: e, share: e.lake.Budget.Account(), quota: e.quota.Account(), encodeSlots: make(chan struct{}, e.lake.Workers)}
}

// costOf returns what an append is charged. The cost is twice the text: one half
// holds the text, and the other pays in advance for converting and encoding it. So a
// commit never waits for the memory that the commit itself is about to free.
func costOf(text []byte, token string) int {
	const bookkeeping = 400
	return 2*len(text) + len(token) + bookkeeping
}

// encodeAndAdmit writes the rows to text as JSON, and admits that text. The text is
// outside the budget until it is admitted, so only a few appends may do this at once.
func (m *memory) encodeAndAdmit(ctx context.Context, rows Rows, text *[]byte, token string) (err error) {
	select {
	case m.encodeSlots <- struct{}{}:
		defer func() { <-m.encodeSlots }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	*text, err = rows.encode(&m.engine.encoder, (*text)[:0])
	if err != nil {
		return err
	}
	return m.admit(ctx, *text, token)
}

// admit charges an append to the channels' quota and to the DB's budget, and waits for both.
func (m *memory) admit(ctx context.Context, text []byte, token string) error {
	if len(text) > MaxAppendSize {
		return fmt.Errorf("the rows are over the append size limit of %d MiB of JSON", MaxAppendSize>>20)
	}
	cost := costOf(text, token)
	if err := m.takeFrom(ctx, m.quota, cost); err != nil {
		return err
	}
	if err := m.takeFrom(ctx, m.share, cost); err != nil {
		m.quota.Give(cost)
		return err
	}
	return nil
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

func (e *engine) getScratch() *[]byte {
	if scratch, ok := e.scratchPool.Get().(*[]byte); ok {
		return scratch
	}
	return new([]byte)
}

func (e *engine) putScratch(scratch *[]byte) {
	const mostKept = 4 << 20
	if cap(*scratch) <= mostKept {
		e.scratchPool.Put(scratch)
	}
}
