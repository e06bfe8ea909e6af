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

func (v Validation) purpose() (purpose, error) {
	switch v {
	case ReturnErrors:
		return forDryRun, nil
	case ReturnAllErrors:
		return forDryRunWithPartial, nil
	default:
		return 0, fmt.Errorf("unknown Validation %d", v)
	}
}

// Validate is penstock.DB.Validate.
func (e *engine) Validate(ctx context.Context, c Copy, mode Validation) iter.Seq2[*format.RowError, error] {
	return func(yield func(*format.RowError, error) bool) {
		out := &errorSink{yield: yield}
		err := e.withCopy(ctx, c, func(ctx context.Context, r *resolvedCopy) error {
			return r.validate(ctx, mode, out)
		})
		if err != nil && !out.stopped {
			yield(nil, err)
		}
	}
}

// errorSink passes bad rows to a caller's loop until the loop stops.
type errorSink struct {
	yield   func(*format.RowError, error) bool
	stopped bool
}

func (s *errorSink) send(e *format.RowError) {
	if !s.stopped {
		s.stopped = !s.yield(e, nil)
	}
}

func (s *errorSink) sendRejects(block *parse.Block) (more bool) {
	if block.Batch != nil {
		block.Batch.Release()
	}
	for i := range block.Rejects {
		s.send((*format.RowError)(&block.Rejects[i]))
	}
	return !s.stopped
}

func (r *resolvedCopy) validate(ctx context.Context, mode Validation, out *errorSink) error {
	why, err := mode.purpose()
	if err != nil {
		return err
	}
	chosen, err := r.choose(ctx, why, false)
	if err != nil {
		return err
	}
	files := chosen.toRead
	plan, err := r.plan.EvolvedPlan(ctx, r.stage, files)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := plan.Visit(ctx, r.stage, file, out.sendRejects); err != nil {
			return err
		}
		if out.stopped {
			return nil
		}
	}
	for _, path := range chosen.missing {
		out.send(missingFile(types.CodeMissingFileRow, path))
	}
	return nil
}

// Preview is penstock.DB.Preview.
func (e *engine) Preview(ctx context.Context, c Copy, n int) (arrow.Record, error) {
	var record arrow.Record
	err := e.withCopy(ctx, c, func(ctx context.Context, r *resolvedCopy) (err error) {
		record, err = r.preview(ctx, n)
		return err
	})
	return record, err
}

func (r *resolvedCopy) preview(ctx context.Context, n int) (arrow.Record, error) {
	if n < 1 {
		return nil, fmt.Errorf("%d rows are asked for, and the least is 1", n)
	}
	chosen, err := r.choose(ctx, forDryRun, false)
	if err != nil {
		return nil, err
	}
	if len(chosen.missing) > 0 {
		return nil, missingFile(types.CodeMissingFile, chosen.missing[0])
	}
	files := chosen.toRead
	plan, err := r.plan.EvolvedPlan(ctx, r.stage, files)
	if err != nil {
		return nil, err
	}
	first := firstRows{wanted: n, maxBytes: min(r.lake.MemoryLimit, 1<<30), rows: column.NewBatch(plan.Columns())}
	for _, file := range files {
		if err := plan.Visit(ctx, r.stage, file, first.add); err != nil {
			return nil, err
		}
		if first.err != nil {
			return nil, first.err
		}
		if first.rows.Rows == n {
			break
		}
	}
	return first.rows.Record(types.Schema(plan.Columns())), nil
}

// firstRows collects the rows of a preview.
type firstRows struct {
	wanted   int
	maxBytes int

	rows *column.Batch
	err  error
}

func (f *firstRows) add(block *parse.Block) (more bool) {
	lacking := f.wanted - f.rows.Rows
	if hasRejectWithin(block, lacking) {
		f.err = (*format.RowError)(&block.Rejects[0])
		return false
	}
	f.rows.Append(block.Batch, 0, min(lacking, block.Batch.Rows))
	block.Batch.Release()
	if f.rows.Size() > f.maxBytes {
		f.err = fmt.Errorf("%d rows are over the memory limit of %d bytes; ask for fewer", f.wanted, f.maxBytes)
		return false
	}
	return f.rows.Rows < f.wanted
}

// hasRejectWithin reports whether a block has a bad row before it has had n good rows.
func hasRejectWithin(block *parse.Block, n int) bool {
	if len(block.Rejects) == 0 {
		return false
	}
	if n > len(block.Records) {
		return true
	}
	nthGoodRow := block.FirstRow + int64(block.Records[n-1].Index)
	return block.Rejects[0].Row < nthGoodRow
}
