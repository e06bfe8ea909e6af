package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/sql/expr"
)

// completion makes whole rows of the table from a parser's blocks.
type completion struct {
	parse.Stream
	ctx  context.Context
	plan *Plan
	*fileFills
	pieces pieces
	// later are filled blocks that were too much for the lanes, the last of them next.
	later []*parse.Block
	lanes []*lane
}

func (p *Plan) completing(ctx context.Context, parsed parse.Stream, fills *fileFills) *completion {
	return &completion{Stream: parsed, ctx: ctx, plan: p, fileFills: fills, pieces: pieces{pool: p.parsedBatches}}
}

// markAsTrial says that the rows are only looked at.
func (c *completion) markAsTrial() {
	for i := range c.fills {
		c.fills[i].trial = true
	}
}

// fillError marks an error as the lake's or the plan's, and not a staged file's.
type fillError struct{ error }

func (e fillError) Unwrap() error { return e.error }

func (c *completion) Next() (*parse.Block, error) {
	block, err := c.nextFilled()
	if err != nil {
		return nil, err
	}
	if t := c.plan.transform; t != nil && len(t.columns) > 0 {
		faults, fits := c.evaluate(t, block.Batch)
		for !fits {
			first, second := halves(block, c.plan.parsedBatches)
			block, c.later = first, append(c.later, second)
			faults, fits = c.evaluate(t, block.Batch)
		}
		c.reject(block, faults)
	}
	if wide := block.Batch; len(wide.Vectors) > len(c.plan.columns) {
		block.Batch = c.plan.batches.Get()
		for i := range block.Batch.Vectors {
			block.Batch.Vectors[i], wide.Vectors[i] = wide.Vectors[i], block.Batch.Vectors[i]
		}
		block.Batch.Rows = wide.Rows
		wide.Release()
	}
	return block, nil
}

func (c *completion) Warnings() []string {
	warnings := slices.Concat(c.Stream.Warnings(), c.warnings)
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
	block, err := c.pieces.next(c.Stream, func(b *parse.Block) int { return c.plan.mostRowsToFill(c.fills, b) })
	if err != nil {
		return nil, err
	}
	if c.refusal != nil {
		block.Batch.Release()
		return nil, c.refusal
	}
	if err := c.plan.complete(c.ctx, block, c.fills); err != nil {
		return nil, fillError{err}
	}
	return block, nil
}

func (c *completion) reject(block *parse.Block, faults []expr.Fault) {
	if len(faults) == 0 {
		return
	}
	doomed, rejects := make([]int, len(faults)), slices.Clip(block.Rejects)
	for i, f := range faults {
		r := block.Locate(block.Records[f.Row])
		r.Code, r.Message, r.Column = f.Err.Code, f.Err.Message, c.plan.columns[c.plan.transform.columns[f.Result]].Name
		if block.Text == nil {
			r.Record = c.fieldsAsJSON(block.Batch, f.Row)
		}
		doomed[i], rejects = f.Row, append(rejects, r)
	}
	slices.SortFunc(rejects, func(a, b parse.Reject) int { return cmp.Compare(a.Row, b.Row) })
	for i := range block.Batch.Vectors {
		block.Batch.Vectors[i].Delete(doomed)
	}
	block.Batch.Rows, block.Records, block.Rejects = block.Batch.Rows-len(doomed), column.Delete(block.Records, doomed), rejects
}

// fieldsAsJSON stands in for the text of a record that has none.
func (c *completion) fieldsAsJSON(batch *column.Batch, row int) string {
	text := []byte{'{'}
	for _, f := range c.plan.fields {
		v := &batch.Vectors[f.Column]
		if f.Name == "" {
			return string(column.AppendAsJSON(nil, v.Type, column.ValueAt(v, row), nil))
		}
		text = append(column.AppendAsJSON(append(spell.Quoted(text, f.Name), ':'), v.Type, column.ValueAt(v, row), nil), ',')
	}
	return string(spell.Close(text, '}'))
}
