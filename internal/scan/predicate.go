package scan

import (
	"slices"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/types"
)

// outcomes is a set of the results that a condition may have.
type outcomes uint8

const (
	mayBeTrue outcomes = 1 << iota
	mayBeFalse
	mayBeNull

	anyOutcome = mayBeTrue | mayBeFalse | mayBeNull
)

func outcomeOf(holds bool) outcomes {
	if holds {
		return mayBeTrue
	}
	return mayBeFalse
}

func (o outcomes) not() outcomes {
	negated := o & mayBeNull
	if o&mayBeTrue != 0 {
		negated |= mayBeFalse
	}
	if o&mayBeFalse != 0 {
		negated |= mayBeTrue
	}
	return negated
}

func (o outcomes) and(other outcomes) outcomes {
	both := o&other&mayBeTrue | (o|other)&mayBeFalse
	const mayNotBeFalse = mayBeTrue | mayBeNull
	if (o|other)&mayBeNull != 0 && o&mayNotBeFalse != 0 && other&mayNotBeFalse != 0 {
		both |= mayBeNull
	}
	return both
}

// predicate gives the outcomes of a condition in each of some extents. A nil one allows any.
type predicate func(extents []datafile.Extent) []outcomes

func (p predicate) judge(extents []datafile.Extent) []outcomes {
	if p == nil {
		return slices.Repeat([]outcomes{anyOutcome}, len(extents))
	}
	return p(extents)
}

func always(o outcomes) predicate {
	return func(extents []datafile.Extent) []outcomes { return slices.Repeat([]outcomes{o}, len(extents)) }
}

func not(p predicate) predicate {
	if p == nil {
		return nil
	}
	return func(extents []datafile.Extent) []outcomes {
		all := p(extents)
		for i := range all {
			all[i] = all[i].not()
		}
		return all
	}
}

func and(left, right predicate) predicate {
	if left == nil && right == nil {
		return nil
	}
	return func(extents []datafile.Extent) []outcomes {
		all := left.judge(extents)
		for i, other := range right.judge(extents) {
			all[i] = all[i].and(other)
		}
		return all
	}
}

func or(left, right predicate) predicate { return not(and(not(left), not(right))) }

// stored is a column as files have it. A file that is older than the column lacks it.
type stored struct {
	types.Column
	initial column.Value // of each row of such a file
}

// span is what an extent holds in one column.
type span struct {
	hasNulls, hasValues bool
	isBounded           bool
	lower, upper        column.Value
}

func (c stored) spanIn(e datafile.Extent) span {
	written, found := c.StoredAs(e.Has)
	if !found {
		isNull := c.initial.Null
		return span{hasNulls: isNull, hasValues: !isNull, isBounded: !isNull, lower: c.initial, upper: c.initial}
	}
	stats := e.Stats(written.ID)
	s := span{hasNulls: stats.Nulls > 0, hasValues: stats.Nulls < e.Rows}
	s.lower, s.upper, s.isBounded = stats.Range(written.Type)
	s.lower = s.lower.Widen(written.Type, c.Type)
	s.upper = s.upper.Widen(written.Type, c.Type)
	return s
}

func isNull(c stored) predicate {
	return func(extents []datafile.Extent) []outcomes {
		all := make([]outcomes, len(extents))
		for i, e := range extents {
			s := c.spanIn(e)
			if s.hasNulls {
				all[i] |= mayBeTrue
			}
			if s.hasValues {
				all[i] |= mayBeFalse
			}
		}
		return all
	}
}

// comparison sets a term against constants. The term never falls as its column rises,
// so its results for the column's bounds enclose its results for all the rows. They are
// worked out by the same program as a row's, with the same conversions.
type comparison struct {
	column  stored
	program *expr.Program
	now     time.Time
	between rangeJudge
}

// rangeJudge takes a program's results, and returns the outcomes for the values from one row's to another's.
type rangeJudge func(results []*column.Vector, lower, upper int) outcomes

// relation says whether an operator holds for a term below, at and above the constant.
type relation struct{ below, at, above bool }

func (c comparison) judge(extents []datafile.Extent) []outcomes {
	// Extent i has its lower bound in row 2i, and its upper bound in the next.
	bounds := column.NewVector(c.column.Type)
	all := make([]outcomes, len(extents))
	hasValues := make([]bool, len(extents))
	for i, e := range extents {
		s := c.column.spanIn(e)
		hasValues[i] = s.hasValues
		if s.hasNulls {
			all[i] = mayBeNull
		}
		if !s.isBounded {
			bounds.AppendNulls(2)
			continue
		}
		column.AppendValue(&bounds, s.lower)
		column.AppendValue(&bounds, s.upper)
	}
	frame := expr.Frame{Now: c.now}
	results, faults := frame.Run(c.program, []*column.Vector{&bounds}, 2*len(extents))
	for i := range all {
		if hasValues[i] {
			all[i] |= c.between(results, 2*i, 2*i+1)
		}
	}
	for _, f := range faults {
		all[f.Row/2] = anyOutcome
	}
	return all
}

// between is the rangeJudge for a program of term < constant, and term > constant.
func (holds relation) between(results []*column.Vector, lower, upper int) (o outcomes) {
	isBelow, isAbove := results[0], results[1]
	if isBelow.IsNull(lower) || isBelow.IsNull(upper) {
		return anyOutcome
	}
	if isBelow.Bools[lower] {
		o |= outcomeOf(holds.below)
	}
	if isAbove.Bools[upper] {
		o |= outcomeOf(holds.above)
	}
	if !isAbove.Bools[lower] && !isBelow.Bools[upper] {
		o |= outcomeOf(holds.at)
	}
	return o
}

// amongItems returns the rangeJudge for the program of an expr.Ranking.
func amongItems(hasNull bool) rangeJudge {
	otherwise := mayBeFalse
	if hasNull {
		otherwise = mayBeNull
	}
	return func(results []*column.Vector, lower, upper int) outcomes {
		ranks := results[0]
		switch {
		case ranks.IsNull(lower) || ranks.IsNull(upper):
			return anyOutcome
		case ranks.Int64s[lower] != ranks.Int64s[upper]: // an item lies within the bounds
			return mayBeTrue | otherwise
		case ranks.Int64s[lower]%2 == 1: // both bounds are the same item
			return mayBeTrue
		default:
			return otherwise
		}
	}
}
