package channel

import (
	"context"
	"fmt"

	"github.com/penstock/penstock/internal/budget"
)

// costOf returns what an append is charged. The cost is twice the text: one half
// holds the text, and the other pays in advance for converting and encoding it. So a
// commit never waits for the memory that the commit itself is about to free.
func costOf(text []byte, token string) int {
	const bookkeeping = 400
	return 2*len(text) + len(token) + bookkeeping
}

// encodeAndAdmit writes the rows to text as JSON, and admits that text. The text is
// outside the budget until it is admitted, so only a few appends may do this at once.
func (e *engine) encodeAndAdmit(ctx context.Context, rows Rows, text *[]byte, token string) (err error) {
	select {
	case e.encodeSlots <- struct{}{}:
		defer func() { <-e.encodeSlots }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	*text, err = rows.encode(&e.encoder, (*text)[:0])
	if err != nil {
		return err
	}
	return e.admit(ctx, *text, token)
}

// admit charges an append to the channels' quota and to the DB's budget, and waits for both.
func (e *engine) admit(ctx context.Context, text []byte, token string) error {
	if len(text) > MaxAppendSize {
		return fmt.Errorf("the rows are over the append size limit of %d MiB of JSON", MaxAppendSize>>20)
	}
	cost := costOf(text, token)
	if err := e.takeFrom(ctx, e.quota, cost); err != nil {
		return err
	}
	if err := e.takeFrom(ctx, e.share, cost); err != nil {
		e.quota.Give(cost)
		return err
	}
	return nil
}

// refund undoes admit, for an append that was not buffered after all.
func (e *engine) refund(cost int) {
	e.share.Give(cost)
	e.quota.Give(cost)
}

// takeFrom has every table commit while it waits, since commits are what frees memory.
func (e *engine) takeFrom(ctx context.Context, share *budget.Share, cost int) error {
	if share.TryTake(cost) {
		return nil
	}
	e.waitingForMemory.Add(1)
	defer e.waitingForMemory.Add(-1)
	e.expediteAll()
	return share.Wait(ctx, cost)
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
