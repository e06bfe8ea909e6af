package load

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/sql/expr"
)

// completion makes whole rows of the table from a parser's blocks.
type completion struct {
	parse.Stream
	ctx    context.Context
	plan   *Plan
	own    *fileFills
	pieces pieces
	// later are filled blocks that were too much for the lanes, the last of them next.
	later []*parse.Block
	lanes []*lane
}

func (p *Plan) completing(ctx context.Context, parsed parse.Stream, fills *fileFills) *completion {
	return &completion{Stream: parsed, ctx: ctx, plan: p, own: fills, pieces: pieces{pool: p.parsedBatches}}
}

// markAsTrial says that the rows are only looked at.
func (c *completion) markAsTrial() {
	for i := range c.own.fills {
		c.own.fills[i].trial = true
	}
}

// fillError marks an error as the lake's or the plan's, and not a staged file's.
type fillError struct{ error }

func (e fillError) Unwrap() error { return e.error }

// each hands every block to take, which owns its Batch.
func (c *completion) each(take func(*parse.Block) error) error {
	for {
		block, err := c.Next()
		if err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
			return nil
		}
		if err != nil {
			return err
		}
		if err := take(block); err != nil {
			return err
		}
	}
}

func (c *completion) Next() (*parse.Block, error) {
	block, err := c.nextFilled()
	if err != nil {
		return nil, err
	}
	if t := c.plan.transform; t != nil && len(t.columns) > 0 {
		block = c.transformed(t, block)
	}
	if err := c.tryDeleteWhen(block); err != nil {
		return nil, err
	}
	if len(block.Batch.Vectors) > len(c.plan.columns) {
		block.Batch = c.withoutInputs(block.Batch)
	}
	return block, nil
}

// transformed returns as much of a block as the program has room for, and keeps the rest for later.
func (c *completion) transformed(t *transform, block *parse.Block) *parse.Block {
	for {
		faults, fits := c.evaluate(t, block.Batch)
		if fits {
			c.reject(block, faults, func(f expr.Fault) string { return c.plan.columns[t.columns[f.Result]].Name })
			return block
		}
		first, second := halves(block, c.plan.parsedBatches)
		c.later = append(c.later, second)
		block = first
	}
}

// withoutInputs moves the table's columns out of a batch that also has those of the transform.
func (c *completion) withoutInputs(wide *column.Batch) *column.Batch {
	batch := c.plan.batches.Get()
	for i := range batch.Vectors {
		batch.Vectors[i], wide.Vectors[i] = wide.Vectors[i], batch.Vectors[i]
	}
	batch.Rows = wide.Rows
	wide.Release()
	return batch
}

func (c *completion) Warnings() []string {
	warnings := slices.Concat(c.Stream.Warnings(), c.own.warnings)
	var shortened []int
	for _, l := range c.lanes {
		shortened = append(shortened, l.frame.Shortened...)
	}
	slices.Sort(shortened)
	for _, result := range slices.Compact(shortened) {
		name := c.plan.columns[c.plan.transform.columns[result]].Name
		warnings = append(warnings, fmt.Sprintf("values were rounded or cut by a cast in the expression for %q", name))
	}
	return warnings
}

// nextFilled returns a block that lacks only the program's columns.
func (c *completion) nextFilled() (*parse.Block, error) {
	if last := len(c.later) - 1; last >= 0 {
		block := c.later[last]
		c.later = c.later[:last]
		return block, nil
	}
	block, err := c.pieces.next(c.Stream, func(b *parse.Block) int { return c.plan.mostRowsToFill(c.own.fills, b) })
	if err != nil {
		return nil, err
	}
	if c.own.refusal != nil {
		block.Batch.Release()
		return nil, c.own.refusal
	}
	if err := c.plan.complete(c.ctx, block, c.own.fills); err != nil {
		return nil, fillError{err}
	}
	return block, nil
}

func (c *completion) reject(block *parse.Block, faults []expr.Fault, columnOf func(expr.Fault) string) {
	if len(faults) == 0 {
		return
	}
	doomed, rejects := make([]int, len(faults)), slices.Clip(block.Rejects)
	for i, f := range faults {
		r := block.Locate(block.Records[f.Row])
		r.Code, r.Message = f.Err.Code, f.Err.Message
		r.Column = columnOf(f)
		if block.Text == nil {
			r.Record = c.fieldsAsJSON(block.Batch, f.Row)
		}
		doomed[i] = f.Row
		rejects = append(rejects, r)
	}
	slices.SortFunc(rejects, func(a, b parse.Reject) int { return cmp.Compare(a.Row, b.Row) })
	for i := range block.Batch.Vectors {
		block.Batch.Vectors[i].Delete(doomed)
	}
	block.Batch.Rows -= len(doomed)
	block.Records = column.Delete(block.Records, doomed)
	block.Rejects = rejects
}

// fieldsAsJSON stands in for the text of a record that has none.
func (c *completion) fieldsAsJSON(batch *column.Batch, row int) string {
	text := []byte{'{'}
	for _, f := range c.plan.fields {
		v := &batch.Vectors[f.Column]
		if f.Name == "" {
			return string(column.AppendAsJSON(nil, v.Type, column.ValueAt(v, row), nil))
		}
		text = append(spell.Quoted(text, f.Name), ':')
		text = column.AppendAsJSON(text, v.Type, column.ValueAt(v, row), nil)
		text = append(text, ',')
	}
	return string(spell.Close(text, '}'))
}
