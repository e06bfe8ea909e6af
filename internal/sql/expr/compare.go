package expr

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

func comparisons() map[string]Function {
	operator := func(holds func(order int) bool) Function {
		return Function{least: 2, most: 2, bind: func(c *call) term { return c.compare(c.args[0], c.args[1], holds) }}
	}
	return map[string]Function{
		"=":          operator(isEqual),
		"<>":         operator(func(order int) bool { return order != 0 }),
		"<":          operator(func(order int) bool { return order < 0 }),
		"<=":         operator(isAtMost),
		">":          operator(func(order int) bool { return order > 0 }),
		">=":         operator(func(order int) bool { return order >= 0 }),
		"EQUAL_NULL": {least: 2, most: 2, bind: func(c *call) term { return c.same(c.args[0], c.args[1]) }},
		"BETWEEN":    {least: 3, most: 3, bind: (*call).between},
		"IN":         {least: 1, most: -1, bind: (*call).in},
		"GREATEST":   extreme(1),
		"LEAST":      extreme(-1),
	}
}

func isEqual(order int) bool  { return order == 0 }
func isAtMost(order int) bool { return order <= 0 }

func (c *call) compare(a, b term, holds func(order int) bool) term {
	t, args := c.compared(a, b)
	return c.strict(boolean, func(r *row) (column.Value, *types.Error) {
		return column.Value{Bool: holds(Compare(t, r.args[0], r.args[1]))}, nil
	}, args...)
}

// same is equality by which NULL equals NULL.
func (c *call) same(a, b term) term {
	t, args := c.compared(a, b)
	return c.rowwise(boolean, func(r *row) (column.Value, *types.Error) {
		x, y := r.args[0], r.args[1]
		return column.Value{Bool: x.Null == y.Null && (x.Null || Compare(t, x, y) == 0)}, nil
	}, args...)
}

func (c *call) between() term {
	x := once(c.args[0])
	c.args = []term{c.compare(c.args[1], x, isAtMost), c.compare(x, c.args[2], isAtMost)}
	return c.connect(false)
}

func extreme(direction int) Function {
	return Function{least: 1, most: -1, bind: func(c *call) term {
		t, args := c.unified(c.args...)
		return c.strict(t, func(r *row) (column.Value, *types.Error) {
			return slices.MaxFunc(r.args, func(a, b column.Value) int { return direction * Compare(t, a, b) }), nil
		}, args...)
	}}
}

// Compare orders two values of one type, neither of them NULL. NaN is highest.
func Compare(t types.Type, a, b column.Value) int {
	switch k := t.Kind; {
	case k == types.Varchar || k == types.Binary:
		return bytes.Compare(a.Text, b.Text)
	case k.IsJSON():
		return bytes.Compare(appendJSONKey(nil, a.Text), appendJSONKey(nil, b.Text))
	case k == types.Number:
		return a.Decimal.Cmp(b.Decimal)
	case k == types.Float && (math.IsNaN(a.Float) || math.IsNaN(b.Float)):
		return cmp.Compare(b.Float, a.Float)
	case k == types.Float:
		return cmp.Compare(a.Float, b.Float)
	case k == types.Boolean:
		return cmp.Compare(boolByte(a.Bool), boolByte(b.Bool))
	case a.Int == b.Int: // an offset makes no instant another
		return cmp.Compare(a.Extra.Nanos(), b.Extra.Nanos())
	default:
		return cmp.Compare(a.Int, b.Int)
	}
}

func boolByte(b bool) byte {
	if b {
		return 1
	}
	return 0
}
