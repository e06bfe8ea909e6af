package expr

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// operator is one of arithmetic, for each sort of operand.
type operator struct {
	float func(x, y float64) float64
	exact func(a, b types.Type) exactOperation
	// divides says that the second operand must not be zero.
	divides bool
}

func arithmetic() map[string]Function {
	binary := func(o operator) Function { return Function{least: 2, most: 2, bind: o.bind} }
	additive := func(sign int64) Function {
		o := operator{
			float: func(x, y float64) float64 { return x + float64(sign)*y },
			exact: func(a, b types.Type) exactOperation { return exactSum(a, b, sign) },
		}
		return Function{least: 2, most: 2, intervals: true, bind: func(c *call) term {
			if t, ok := c.calendarSum(sign); ok {
				return t
			}
			return o.bind(c)
		}}
	}
	return withAliases(map[string]Function{
		"+":       additive(1),
		"-":       additive(-1),
		"*":       binary(operator{float: func(x, y float64) float64 { return x * y }, exact: exactProduct}),
		"/":       binary(operator{float: func(x, y float64) float64 { return x / y }, exact: exactQuotient, divides: true}),
		"%":       binary(operator{float: math.Mod, exact: exactRemainder, divides: true}),
		"UNARY +": {least: 1, most: 1, bind: func(c *call) term { return c.number(0) }},
		"UNARY -": signChange(func(types.Type, column.Value) bool { return true }),
		"ABS":     signChange(func(t types.Type, v column.Value) bool { return Compare(t, v, column.Value{}) < 0 }),
	}, map[string]string{"MOD": "%"})
}

// number returns an argument as an INT, a NUMBER or a FLOAT.
func (c *call) number(i int) term {
	switch k := c.args[i].Kind; {
	case isNumeric(k):
		return c.args[i]
	case k == types.Varchar || k == types.Variant:
		return c.as(i, types.Float)
	case k != 0:
		c.failf(syntax.CodeTypes, "argument %d must be a number, and is %s", i+1, k)
	}
	return constantTerm(integer, null)
}

func errDivideByZero() *types.Error { return types.Errorf(syntax.CodeDivideByZero, "division by zero") }

func errOverflow(t types.Type) *types.Error {
	if t.Kind == types.Int {
		return types.Errorf(syntax.CodeOverflow, "the result is out of range for INT, which has 64 bits; cast to NUMBER for 38 digits")
	}
	return types.Errorf(syntax.CodeOverflow, "the result is out of range for %s", t)
}

func signChange(applies func(types.Type, column.Value) bool) Function {
	return Function{least: 1, most: 1, bind: func(c *call) term {
		x := c.number(0)
		return c.strict(x.Type, func(r *row) (column.Value, *types.Error) {
			switch v := r.args[0]; {
			case !applies(x.Type, v):
				return v, nil
			case v.Int == math.MinInt64:
				return null, errOverflow(x.Type)
			default:
				return column.Value{Int: -v.Int, Float: 0 - v.Float, Decimal: v.Decimal.Negate()}, nil
			}
		}, x)
	}}
}

func (o operator) bind(c *call) term {
	a, b := c.number(0), c.number(1)
	if a.Kind == types.Float || b.Kind == types.Float {
		a, b = c.to(a, double, 0), c.to(b, double, 0)
		return c.folded(term{Type: double, eval: func(f *Frame) *column.Vector { return o.floats(f, a.eval(f), b.eval(f)) }}, a, b)
	}
	e := o.exact(digitsOf(a), digitsOf(b))
	if a.Kind == types.Int && b.Kind == types.Int && e.result.Scale == 0 {
		e.result = integer
	}
	if column.LayoutOf(a.Type) == column.Int64s && column.LayoutOf(b.Type) == column.Int64s {
		return c.folded(term{Type: e.result, eval: func(f *Frame) *column.Vector { return e.shorts(f, a.eval(f), b.eval(f)) }}, a, b)
	}
	return c.strict(e.result, func(r *row) (column.Value, *types.Error) {
		return e.apply(unscaled(a.Type, r.args[0]), unscaled(b.Type, r.args[1]))
	}, a, b)
}

func (o operator) floats(f *Frame, a, b *column.Vector) *column.Vector {
	out := f.vector(double)
	out.Floats = slices.Grow(out.Floats, f.rows)[:f.rows]
	for row, y := range b.Floats[:f.rows] {
		if absent := a.IsNull(row) || b.IsNull(row); absent || o.divides && y == 0 {
			out.Floats[row] = 0
			if out.SetNull(row); !absent {
				f.fail(row, errDivideByZero())
			}
			continue
		}
		out.Floats[row] = o.float(a.Floats[row], y)
	}
	return out
}

// shorts is the loop for operands that lie in 64 bits.
func (e *exactOperation) shorts(f *Frame, a, b *column.Vector) *column.Vector {
	out, wide := f.vector(e.result), column.LayoutOf(e.result) == column.Decimals
	for row, x := range a.Int64s[:f.rows] {
		y := b.Int64s[row]
		switch z, ok := e.short(x, y); {
		case a.IsNull(row) || b.IsNull(row):
			out.AppendNulls(1)
		case !ok:
			value, err := e.apply(decimal128.FromI64(x), decimal128.FromI64(y))
			column.AppendValue(out, f.checked(row, value, err))
		case wide:
			out.Decimals = append(out.Decimals, decimal128.FromI64(z))
		default:
			out.Int64s = append(out.Int64s, z)
		}
	}
	return out
}
