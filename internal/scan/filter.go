package scan

import (
	"slices"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// Filter is a condition on the rows of a table. A nil Filter matches every row.
type Filter struct {
	columns []types.Column // that the condition reads
	program *expr.Program
	now     time.Time
	bounds  predicate // nil if bounds tell nothing
}

// NewFilter takes a condition in which the field $n stands for the nth of the columns.
func NewFilter(env expr.Env, now time.Time, columns []types.Column, condition *syntax.Node) (*Filter, error) {
	program, err := expr.Compile(env, expr.Columns(columns), []*syntax.Node{condition}, []types.Type{types.Of(types.Boolean)})
	if err != nil {
		return nil, err
	}
	f := &Filter{columns: columns, program: program, now: now}
	if !program.Ordered { // or skipping rows would change the results of the others
		f.bounds = analysis{env: env, now: now, columns: columns}.predicateOf(condition)
	}
	return f, nil
}

func (f *Filter) canSkip() bool { return f != nil && f.bounds != nil }

// judge returns the results that the condition may have in each extent.
func (f *Filter) judge(extents []datafile.Extent) []outcomes {
	if f == nil {
		return slices.Repeat([]outcomes{mayBeTrue}, len(extents))
	}
	return f.bounds.judge(extents)
}

// selection keeps some of the rows of batches.
type selection struct {
	filter *Filter
	inputs []int // the position in a batch of each of the filter's columns
	frame  expr.Frame
}

// newSelection also returns the columns to read: those that are wanted, and then the filter's.
func newSelection(f *Filter, wanted []types.Column) (*selection, []types.Column) {
	s := &selection{filter: f, frame: expr.Frame{Now: f.now}}
	columns := slices.Clone(wanted)
	for _, needed := range f.columns {
		position := slices.IndexFunc(columns, func(c types.Column) bool { return c.ID == needed.ID })
		if position < 0 {
			position = len(columns)
			columns = append(columns, needed)
		}
		s.inputs = append(s.inputs, position)
	}
	return s, columns
}

// mismatches returns the rows of a batch whose condition is false or NULL.
func (s *selection) mismatches(batch *column.Batch) (unwanted []int, _ error) {
	inputs := make([]*column.Vector, len(s.inputs))
	for i, position := range s.inputs {
		batch.Fill(position)
		inputs[i] = &batch.Vectors[position]
	}
	results, faults := s.frame.Run(s.filter.program, inputs, batch.Rows)
	if len(faults) > 0 {
		return nil, faults[0].Err
	}
	for row := range batch.Rows {
		if results[0].IsNull(row) || !results[0].Bools[row] {
			unwanted = append(unwanted, row)
		}
	}
	return unwanted, nil
}
