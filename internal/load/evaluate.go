package load

import (
	"slices"
	"sync"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/types"
)

// fewestLaneRows is what makes a goroutine worth its start.
const fewestLaneRows = 256

// lane runs a transformation's program on one stretch of a batch's rows.
type lane struct {
	frame    expr.Frame
	inputs   []*column.Vector
	copies   []column.Vector // of the stretch, unless it is the whole batch
	from, to int
	results  []*column.Vector
	faults   []expr.Fault
}

// evaluate fills the program's columns, and returns the first fault of each bad
// row. It does neither if the rows are too many for the text that they make.
func (c *completion) evaluate(t *transform, batch *column.Batch) (faults []expr.Fault, fits bool) {
	n := max(1, min(c.plan.lake.Workers, batch.Rows/fewestLaneRows))
	if t.program.Ordered {
		n = 1
	}
	for len(c.lanes) < n {
		c.lanes = append(c.lanes, &lane{frame: expr.Frame{Now: c.plan.at}})
	}
	lanes := c.lanes[:n]
	var running sync.WaitGroup
	for i, l := range slices.Backward(lanes) {
		l.from, l.to = i*batch.Rows/n, (i+1)*batch.Rows/n
		l.frame.Room = scratchBytes / n
		if i > 0 {
			running.Go(func() { l.run(c.plan, batch) })
		} else {
			l.run(c.plan, batch)
		}
	}
	running.Wait()
	if slices.ContainsFunc(lanes, func(l *lane) bool { return l.frame.Crowded }) {
		return nil, false
	}
	for _, l := range lanes {
		for i, at := range t.columns {
			batch.Vectors[at].Append(l.results[i], 0, l.to-l.from)
		}
		faults = append(faults, l.faults...)
	}
	slices.SortStableFunc(faults, func(a, b expr.Fault) int { return a.Row - b.Row })
	return slices.CompactFunc(faults, func(a, b expr.Fault) bool { return a.Row == b.Row }), true
}

func (l *lane) run(p *Plan, batch *column.Batch) {
	l.take(batch, len(p.columns))
	l.results, l.faults = l.frame.Run(p.transform.program, l.inputs, l.to-l.from)
	for i, at := range p.transform.columns {
		if !p.columns[at].NotNull || l.frame.Crowded {
			continue
		}
		for row, null := range l.results[i].Null {
			if null {
				l.faults = append(l.faults, expr.Fault{Row: row, Result: i, Err: types.NullError()})
			}
		}
	}
	for i := range l.faults {
		l.faults[i].Row += l.from
	}
}

// take points the inputs at the lane's rows. A program reads no vector before first.
func (l *lane) take(batch *column.Batch, first int) {
	if l.inputs == nil {
		l.inputs = make([]*column.Vector, len(batch.Vectors))
		for _, v := range batch.Vectors[first:] {
			l.copies = append(l.copies, column.NewVector(v.Type))
		}
	}
	for i := range l.copies {
		input, own := &batch.Vectors[first+i], &l.copies[i]
		if l.to-l.from < batch.Rows {
			own.Truncate(0)
			own.Append(input, l.from, l.to)
			input = own
		}
		l.inputs[first+i] = input
	}
}
