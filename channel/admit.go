package channel

import (
	"context"
	"fmt"

	"github.com/penstock/penstock/internal/budget"
)

func (e *engine) spellAndAdmit(ctx context.Context, rows Rows, text *[]byte, token string) (err error) {
	select {
	case e.spelling <- struct{}{}:
		defer func() { <-e.spelling }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if *text, err = rows.spell(&e.encoder, (*text)[:0]); err != nil {
		return err
	}
	return e.admit(ctx, *text, token)
}

// admit waits for memory, and has every table commit meanwhile to make some.
func (e *engine) admit(ctx context.Context, text []byte, token string) error {
	if len(text) > MaxAppendSize {
		return fmt.Errorf("the rows are over the append size limit of %d MiB of JSON", MaxAppendSize>>20)
	}
	cost := costOf(text, token)
	if err := e.takeFrom(ctx, e.quota, cost); err != nil {
		return err
	}
	err := e.takeFrom(ctx, e.share, cost)
	if err != nil {
		e.quota.Give(cost)
	}
	return err
}

func (e *engine) takeFrom(ctx context.Context, share *budget.Share, cost int) error {
	if share.TryTake(cost) {
		return nil
	}
	e.starved.Add(1)
	defer e.starved.Add(-1)
	e.urgeAll()
	return share.Wait(ctx, cost)
}

func (e *engine) scratch() *[]byte {
	if b, ok := e.buffers.Get().(*[]byte); ok {
		return b
	}
	return new([]byte)
}

func (e *engine) recycle(scratch *[]byte) {
	const mostKept = 4 << 20
	if cap(*scratch) <= mostKept {
		e.buffers.Put(scratch)
	}
}
