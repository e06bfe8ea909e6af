package expr

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// conditionals are the functions that are short for a CASE.
func conditionals() map[string]Function {
	return withAliases(map[string]Function{
		"COALESCE": {least: 1, most: -1, lazy: true, bind: (*call).coalesce},
		"NVL":      {least: 2, most: 2, lazy: true, bind: (*call).coalesce},
		"NVL2": {least: 3, most: 3, lazy: true, bind: func(c *call) term {
			return c.choose([]term{c.present(c.args[0]), c.args[1], c.args[2]})
		}},
		"NULLIF": {least: 2, most: 2, bind: func(c *call) term {
			x := once(c.args[0])
			return c.choose([]term{c.compare(x, c.args[1], isEqual), constantTerm(x.Type, null), x})
		}},
		"CASE OF": {least: 4, most: -1, lazy: true, bind: func(c *call) term {
			return c.match(func(a, b term) term { return c.compare(a, b, isEqual) })
		}},
		"ZEROIFNULL": {least: 1, most: 1, bind: (*call).zeroIfNull},
		"DECODE":     {least: 3, most: -1, lazy: true, bind: func(c *call) term { return c.match(c.same) }},
	}, map[string]string{"IFNULL": "NVL"})
}

// once lets a term be used in several places and evaluated only in the first,
// which must be taken by every row that takes any of the others.
func once(t term) term {
	if t.constant != nil {
		return t
	}
	shared := t
	shared.eval = func(f *Frame) *column.Vector {
		if f.shared == nil {
			f.shared = map[*term]*column.Vector{}
		}
		if f.shared[&t] == nil {
			f.shared[&t] = t.eval(f)
		}
		return f.shared[&t]
	}
	return shared
}

func (c *call) present(t term) term {
	return c.rowwise(boolean, func(r *row) (column.Value, *types.Error) { return column.Value{Bool: !r.args[0].Null}, nil }, t)
}

func (c *call) coalesce() term {
	var branches []term
	last := len(c.args) - 1
	for _, arg := range c.args[:last] {
		arg = once(arg)
		branches = append(branches, c.present(arg), arg)
	}
	return c.choose(append(branches, c.args[last]))
}

// zeroIfNull gives a VARIANT for text, since no numeric type holds every number that text can spell.
func (c *call) zeroIfNull() term {
	if !isText(c.args[0].Kind) {
		x := c.number(0)
		return c.rowwise(x.Type, func(r *row) (column.Value, *types.Error) {
			if r.args[0].Null {
				return column.Value{}, nil
			}
			return r.args[0], nil
		}, x)
	}
	c.args[0] = once(c.args[0])
	return c.rowwise(variant, func(r *row) (column.Value, *types.Error) {
		number, written := r.args[0], r.args[1].Text
		if number.Null {
			return r.text(append(r.buffer, '0'))
		}
		// The file's options may read 1.234 otherwise than JSON does.
		if asJSON, err := strconv.ParseFloat(string(written), 64); err == nil && asJSON == number.Float && json.Valid(written) {
			return column.Value{Text: written}, nil
		}
		return r.text(column.AppendAsJSON(r.buffer, double, number, nil))
	}, c.number(0), c.as(0, types.Varchar))
}

// match takes a value, pairs of a candidate and a result, and perhaps a result for the rest.
func (c *call) match(equal func(a, b term) term) term {
	x, branches := once(c.args[0]), slices.Clone(c.args[1:])
	for i := 0; i+1 < len(branches); i += 2 {
		branches[i] = equal(x, branches[i])
	}
	if len(branches)%2 == 0 {
		branches = append(branches, constantTerm(types.Type{}, null))
	}
	return c.choose(branches)
}
