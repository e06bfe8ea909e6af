package expr

import (
	"cmp"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// call is a function being bound to its arguments. Its first error is kept, so
// a function's bind need not check each step.
type call struct {
	*binder
	node *syntax.Node
	args []term
	err  error
}

func (c *call) failf(code, format string, args ...any) {
	c.err = cmp.Or(c.err, c.node.Errorf(code, "%s: "+format, append([]any{c.node.Name}, args...)...))
}

// to converts a term, as far as its type allows.
func (c *call) to(from term, t types.Type, mode castMode) term {
	converted, err := c.cast(c.node.Place, from, t, mode)
	if c.err = cmp.Or(c.err, err); err != nil {
		return constantTerm(t, column.Value{Null: true})
	}
	return converted
}

// as returns an argument as a value of that kind. It is left alone if it is one.
func (c *call) as(i int, k types.Kind) term {
	if c.args[i].Kind == k {
		return c.args[i]
	}
	return c.to(c.args[i], types.Finest(k), 0)
}

// constant returns an argument that must be the same in every row, and not NULL.
func (c *call) constant(i int, k types.Kind) column.Value {
	t := c.as(i, k)
	if t.constant == nil || t.constant.Null {
		c.failf(syntax.CodeTypes, "argument %d must be a constant %s", i+1, k)
		return column.Value{}
	}
	return *t.constant
}

// row is what a function sees of one row.
type row struct {
	args []column.Value
	// buffer is empty. A result's Text may be made by appending to it, and its
	// memory is used again if it is left there.
	buffer  []byte
	now     time.Time
	scanner *jsonscan.Scanner
}

type rowFunc func(r *row) (column.Value, *types.Error)

// strict is a function of one row, which is NULL if any argument is. Its result
// must fit the type.
func (c *call) strict(t types.Type, fn rowFunc, args ...term) term {
	return c.rowwise(t, func(r *row) (column.Value, *types.Error) {
		for i := range r.args {
			if r.args[i].Null {
				return column.Value{Null: true}, nil
			}
		}
		return fn(r)
	}, args...)
}

// rowwise is strict for a function that sees NULLs. If its arguments are
// constants it is worked out at once, so one that can vary must use varying.
func (c *call) rowwise(t types.Type, fn rowFunc, args ...term) term {
	if c.err != nil {
		return constantTerm(t, column.Value{Null: true})
	}
	return c.folded(c.varying(t, fn, args...), args...)
}

// varying is rowwise for a function of more than its arguments. The caller sets
// Volatile or Timed in c.program.
func (*call) varying(t types.Type, fn rowFunc, args ...term) term {
	return term{Type: t, eval: func(f *Frame) *column.Vector {
		r, vectors := row{args: make([]column.Value, len(args)), now: f.Now, scanner: &f.scanner}, make([]*column.Vector, len(args))
		for i, arg := range args {
			if arg.constant != nil {
				r.args[i] = *arg.constant
			} else {
				vectors[i] = arg.eval(f)
			}
		}
		out := f.vector(t)
		for n := range f.rows {
			value := column.Value{Null: true}
			if !f.isHidden(n) {
				for i, v := range vectors {
					if v != nil {
						r.args[i] = column.ValueAt(v, n)
					}
				}
				r.buffer = r.buffer[:0]
				result, err := fn(&r)
				value = f.checked(n, result, err)
			}
			column.AppendValue(out, value)
		}
		return out
	}}
}

// checked returns what is to be added to a result for a row.
func (f *Frame) checked(row int, value column.Value, err *types.Error) column.Value {
	switch {
	case err != nil:
	case len(value.Text) > types.MaxVarchar:
		err = types.Errorf(types.CodeTooLarge, "the result is over the limit of %d bytes for any value", types.MaxVarchar)
	case len(value.Text) > 0 && f.made+len(value.Text) > maxText:
		err = errTooMuch()
	default:
		f.spend(len(value.Text))
		return value
	}
	f.fail(row, err)
	return column.Value{Null: true}
}

// A program's constants may have maxFoldedText, beyond which only short ones are folded.
const (
	maxFoldedText = 32 << 20
	shortText     = 256
)

// folded makes a constant of a term whose arguments all are. One that fails is
// left to fail the rows that take it.
func (b *binder) folded(t term, args ...term) term {
	for _, arg := range args {
		if arg.constant == nil {
			return t
		}
	}
	f := &Frame{rows: 1}
	v := t.eval(f)
	isTooLong := len(v.Bytes) > shortText && b.foldedText+len(v.Bytes) > maxFoldedText
	if len(f.faults) > 0 || isTooLong {
		return t
	}
	b.foldedText += len(v.Bytes)
	return constantTerm(t.Type, column.ValueAt(v, 0))
}
