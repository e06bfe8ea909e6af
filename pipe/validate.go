package pipe

import (
	"context"
	"fmt"
	"iter"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// Validation says which files penstock.DB.Validate reads. With its Preview,
// these are Snowflake's validation modes.
type Validation int

const (
	// ReturnErrors reads the files that the COPY would load.
	ReturnErrors Validation = iota
	// ReturnAllErrors also reads those that an earlier COPY loaded in part.
	ReturnAllErrors
)

// Validate is penstock.DB.Validate.
func (e *engine) Validate(ctx context.Context, c Copy, mode Validation) iter.Seq2[*format.RowError, error] {
	return func(yield func(*format.RowError, error) bool) {
		more := true
		visit := func(block *parse.Block) bool {
			if block.Batch != nil {
				block.Batch.Release()
			}
			for i := 0; i < len(block.Rejects) && more; i++ {
				more = yield((*format.RowError)(&block.Rejects[i]), nil)
			}
			return more
		}
		err := e.with(ctx, c, func(ctx context.Context, b *bound) error {
			if mode != ReturnErrors && mode != ReturnAllErrors {
				return fmt.Errorf("unknown Validation %d", mode)
			}
			why := toTry
			if mode == ReturnAllErrors {
				why = toTryPartial
			}
			chosen, missing, err := b.choose(ctx, why)
			if err == nil {
				b.plan, err = b.plan.EvolvedPlan(ctx, b.from, toRead(chosen))
			}
			for _, file := range toRead(chosen) {
				if err == nil && more {
					err = b.plan.Visit(ctx, b.from, file, visit)
				}
			}
			for i := 0; i < len(missing) && more && err == nil; i++ {
				more = yield(missingFile(types.CodeMissingFileRow, missing[i]), nil)
			}
			return err
		})
		if err != nil && more {
			yield(nil, err)
		}
	}
}

// Preview is penstock.DB.Preview.
func (e *engine) Preview(ctx context.Context, c Copy, n int) (record arrow.Record, err error) {
	err = e.with(ctx, c, func(ctx context.Context, b *bound) error {
		rows, err := b.firstRows(ctx, n)
		if err == nil {
			record = rows.Record(types.Schema(b.plan.Columns()))
		}
		return err
	})
	return record, err
}

func (b *bound) firstRows(ctx context.Context, n int) (*column.Batch, error) {
	if n < 1 {
		return nil, fmt.Errorf("%d rows are asked for, and the least is 1", n)
	}
	chosen, missing, err := b.choose(ctx, toTry)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		return nil, missingFile(types.CodeMissingFile, missing[0])
	}
	if b.plan, err = b.plan.EvolvedPlan(ctx, b.from, toRead(chosen)); err != nil {
		return nil, err
	}
	rows := column.NewBatch(b.plan.Columns())
	var stop error
	visit := func(block *parse.Block) bool {
		wanted := n - rows.Rows
		good, bad := block.Records, block.Rejects
		if len(bad) > 0 && (wanted > len(good) || bad[0].Row < block.FirstRow+int64(good[wanted-1].Index)) {
			stop = (*format.RowError)(&bad[0])
			return false
		}
		rows.Append(block.Batch, 0, min(wanted, block.Batch.Rows))
		block.Batch.Release()
		if limit := min(b.lake.MemoryLimit, 1<<30); rows.Size() > limit {
			stop = fmt.Errorf("%d rows are over the memory limit of %d bytes; ask for fewer", n, limit)
		}
		return stop == nil && rows.Rows < n
	}
	for _, file := range toRead(chosen) {
		if err := b.plan.Visit(ctx, b.from, file, visit); err != nil {
			return nil, err
		}
		if stop != nil || rows.Rows == n {
			break
		}
	}
	return rows, stop
}
