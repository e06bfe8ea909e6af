package expr

import (
	"slices"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// in looks the constants of the list up, and goes through the rest.
func (c *call) in() term {
	if len(c.args) == 1 {
		return constantTerm(boolean, column.Value{}) // not even NULL is in an empty list
	}
	t, args := c.compared(c.args...)
	constants := make(map[string]bool, len(args))
	varying := args[:1:1]
	var hasNull, hasFailing bool
	for i, item := range args[1:] {
		wasConstant := c.args[i+1].constant != nil
		switch {
		case item.constant == nil && wasConstant && alwaysFails(item):
			if !hasFailing { // the first fails each row that takes it, so the others would only cost time
				varying = append(varying, item)
			}
			hasFailing = true
		case item.constant == nil:
			varying = append(varying, item)
		case item.constant.Null:
			hasNull = true
		default:
			constants[string(AppendKey(nil, t, *item.constant))] = true
		}
	}
	c.program.Nodes -= len(args) - len(varying) // they take no memory for a row
	return c.rowwise(boolean, func(r *row) (column.Value, *types.Error) {
		x, items := r.args[0], r.args[1:]
		if x.Null {
			return null, nil
		}
		r.buffer = AppendKey(r.buffer, t, x)
		if constants[string(r.buffer)] || slices.ContainsFunc(items, func(v column.Value) bool { return !v.Null && Compare(t, x, v) == 0 }) {
			return column.Value{Bool: true}, nil
		}
		return column.Value{Null: hasNull || slices.ContainsFunc(items, func(v column.Value) bool { return v.Null })}, nil
	}, varying...)
}

// alwaysFails takes the conversion of a constant.
func alwaysFails(t term) bool {
	_, ok := valueAt(t, time.Time{})
	return !ok
}

// Ranking places the term of an IN among the sorted items of its list, so that the
// bounds of a file can be judged against a list of any length.
type Ranking struct {
	// Program gives an INT: twice the number of distinct items below the term, plus
	// one if the term is an item.
	Program *Program
	// Kind is what the term and the items are converted to.
	Kind    types.Kind
	HasNull bool // among the items
}

// Rank takes an IN, and converts as that IN does. It reports false unless each item
// has one value for all rows.
func Rank(env Env, scope Scope, in *syntax.Node, now time.Time) (Ranking, bool) {
	c := &call{binder: &binder{Env: &env, scope: scope, program: &Program{}}, node: in}
	for _, n := range in.Args {
		arg, err := c.bind(n, true)
		if err != nil {
			return Ranking{}, false
		}
		c.args = append(c.args, arg)
		c.scope = nil // so that an item which reads a column fails
	}
	t, args := c.compared(c.args...)
	if c.err != nil || c.program.Volatile {
		return Ranking{}, false
	}
	ranking := Ranking{Kind: t.Kind}
	var keys []string
	for _, item := range args[1:] {
		value, ok := valueAt(item, now)
		switch {
		case !ok:
			return Ranking{}, false
		case value.Null:
			ranking.HasNull = true
		default:
			keys = append(keys, string(AppendKey(nil, t, value)))
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	rank := c.strict(types.Of(types.Int), func(r *row) (column.Value, *types.Error) {
		r.buffer = AppendKey(r.buffer, t, r.args[0])
		below, isItem := slices.BinarySearch(keys, string(r.buffer))
		return column.Value{Int: 2*int64(below) + int64(boolByte(isItem))}, nil
	}, args[0])
	ranking.Program = &Program{Types: []types.Type{rank.Type}, terms: []term{rank}}
	return ranking, true
}

// valueAt evaluates a term that reads no input. It reports false if the term fails.
func valueAt(t term, now time.Time) (column.Value, bool) {
	if t.constant != nil {
		return *t.constant, true
	}
	f := &Frame{rows: 1, Now: now}
	v := t.eval(f)
	return column.ValueAt(v, 0), len(f.faults) == 0
}
