package load

import (
	"context"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/sql/expr"
)

// OnCounts has report called before each try at the commit of a load into a keyed table, so that the
// caller can put the counts in the commit. The load's rows are numbered from 0, in the order of their source.
func (l *Prepared) OnCounts(report func(keyed.Counter)) { l.onCounts = report }

// apply commits the load, which for a keyed table includes what its rows replace.
func (l *Prepared) apply(ctx context.Context, commit *catalog.Commit) error {
	if l.plan.state.Definition.Upsert == nil || len(l.rowFiles.files) == 0 {
		return l.writer.Apply(ctx, commit)
	}
	if err := l.startUpsert(ctx, commit); err != nil {
		return err
	}
	upsert := func() error {
		return l.upsert.Commit(ctx, commit, func() {
			l.stampChanges(commit)
			if l.onCounts != nil {
				l.onCounts(l.upsert.Counter())
			}
		})
	}
	if l.lookup != nil {
		return l.lookup.Commit(ctx, commit, upsert)
	}
	return upsert()
}

func (l *Prepared) keyedTable() (*keyed.Table, error) {
	table := l.plan.state.Table
	table.Definition.Columns = l.plan.columns // which the load may have widened
	return keyed.Of(l.plan.lake, table)
}

// startUpsert keeps what an earlier try has decided, unless the commit also deletes by
// a condition. That may now match the very row by which one of the load's was late.
func (l *Prepared) startUpsert(ctx context.Context, commit *catalog.Commit) error {
	if l.upsert != nil && len(commit.Deletions) == 0 {
		return nil
	}
	if err := l.discardUpsert(); err != nil {
		return err
	}
	byKey, err := l.keyedTable()
	if err != nil {
		return err
	}
	l.upsert, err = byKey.NewUpsert(ctx, l.writer, l.rowFiles.files, l.deletes)
	return err
}

func (l *Prepared) discardUpsert() error {
	if l.upsert == nil {
		return nil
	}
	return l.upsert.Discard(l.rowFiles.ctx)
}

func (p *Plan) planDeleteWhen() (err error) {
	if p.operation != WholeRows {
		p.deleteWhen = nil // only a whole row can be judged
		return nil
	}
	d := p.state.Definition
	d.Columns = p.columns
	p.deleteWhen, err = keyed.ConditionOf(d)
	return err
}

// tryDeleteWhen rejects the rows for which the table's DeleteWhen fails, since such a row would fail the whole commit.
func (c *completion) tryDeleteWhen(block *parse.Block) error {
	condition := c.plan.deleteWhen
	if condition == nil || block.Batch.Rows == 0 {
		return nil
	}
	inputs := make([]*column.Vector, len(condition.Positions))
	for i, position := range condition.Positions {
		inputs[i] = &block.Batch.Vectors[position]
	}
	_, faults := new(expr.Frame).Run(condition.Program, inputs, block.Batch.Rows)
	for i := range faults {
		faults[i].Err = keyed.ConditionFault(faults[i].Err)
	}
	if len(faults) > 0 && block.Locate == nil {
		block.Batch.Release()
		return fillError{faults[0].Err}
	}
	c.reject(block, faults, func(expr.Fault) string { return "" })
	return nil
}
