package expr

import (
	"cmp"
	"math"
	"math/big"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// rounding is a way to drop digits.
type rounding struct {
	float func(float64) float64
	// away says whether a value moves away from zero. half compares what is
	// dropped, which is not zero, with half of the last digit that is kept.
	away func(half int, negative, odd bool) bool
}

var (
	halfAway = rounding{math.Round, func(half int, _, _ bool) bool { return half >= 0 }}
	halfEven = rounding{math.RoundToEven, func(half int, _, odd bool) bool { return half > 0 || half == 0 && odd }}
	upward   = rounding{math.Ceil, func(_ int, negative, _ bool) bool { return !negative }}
	downward = rounding{math.Floor, func(_ int, negative, _ bool) bool { return negative }}
	inward   = rounding{math.Trunc, func(int, bool, bool) bool { return false }}
)

func roundings() map[string]Function {
	return withAliases(map[string]Function{
		"TRUNC": {least: 1, most: 2, bind: (*call).trunc},
		"CEIL":  {least: 1, most: 2, bind: upward.bind},
		"FLOOR": {least: 1, most: 2, bind: downward.bind},
		"ROUND": {least: 1, most: 3, bind: func(c *call) term {
			if len(c.args) < 3 {
				return halfAway.bind(c)
			}
			switch mode := c.constant(2, types.Varchar).Text; strings.ToUpper(string(mode)) {
			case "HALF_AWAY_FROM_ZERO":
				return halfAway.bind(c)
			case "HALF_TO_EVEN":
				return halfEven.bind(c)
			default:
				return c.refuse(syntax.CodeArgument, "the mode %s is neither HALF_AWAY_FROM_ZERO nor HALF_TO_EVEN", types.Quote(mode))
			}
		}},
	}, map[string]string{"TRUNCATE": "TRUNC"})
}

// trunc cuts a number at a scale, or a date or a time at a unit.
func (c *call) trunc() term {
	k := c.args[0].Kind
	hasUnit := len(c.args) == 2 && c.args[1].Kind == types.Varchar && !isNumeric(k)
	switch {
	case hasUnit:
		c.args = []term{c.args[1], c.args[0]}
		return c.dateTrunc()
	case isCalendar(k) || k == types.Time:
		return c.refuse(syntax.CodeTypes, "a date or a time needs a unit in quotes, such as 'MONTH'")
	default:
		return inward.bind(c)
	}
}

func (m rounding) bind(c *call) term {
	x, scale := c.number(0), constantTerm(integer, column.Value{})
	if len(c.args) > 1 {
		scale = c.as(1, types.Int)
	}
	t := x.Type
	switch {
	case t.Kind == types.Float:
		return c.strict(t, func(r *row) (column.Value, *types.Error) {
			return column.Value{Float: m.ofFloat(r.args[0].Float, r.args[1].Int)}, nil
		}, x, scale)
	case t.Kind == types.Int:
	case scale.constant == nil:
		t.Precision = types.MaxPrecision
	case scale.constant.Int < 0:
		t = types.Of(types.Number)
	default:
		t = numberType(wholeDigits(t)+1, int(min(int64(t.Scale), scale.constant.Int)))
	}
	return c.strict(t, func(r *row) (column.Value, *types.Error) {
		kept := int(min(max(r.args[1].Int, -types.MaxPrecision-1), int64(x.Scale)))
		return m.ofExact(t, unscaled(x.Type, r.args[0]), powerOfTen(x.Scale-kept), powerOfTen(t.Scale-kept))
	}, x, scale)
}

func (m rounding) ofFloat(x float64, scale int64) float64 {
	const farthest, exact = 308, 1 << 52
	unit := math.Pow10(int(min(magnitude(scale), farthest)))
	switch {
	case scale < 0:
		return m.float(x/unit)*unit + 0
	case math.Abs(x*unit) >= exact: // it has no such digit
		return x
	}
	// 1.1 × 100 is a little over 110, and must not go up.
	if nearest := math.Round(x*unit) / unit; nearest == x {
		return x
	}
	return m.float(x*unit)/unit + 0 // which makes 0 of -0
}

// ofExact divides by one power, and multiplies by another to reach the scale of the type.
func (m rounding) ofExact(t types.Type, n decimal128.Num, dropped, restored power) (column.Value, *types.Error) {
	sign := int64(n.Sign())
	if x := int64(n.LowBits()); isShort(n) && dropped.short != 0 {
		kept, rest := x/dropped.short, magnitude(x%dropped.short)
		if rest != 0 && m.away(cmp.Compare(2*rest, uint64(dropped.short)), sign < 0, kept%2 != 0) {
			kept += sign
		}
		if z, ok := restored.times(kept); ok {
			return exactValue(t, decimal128.FromI64(z))
		}
	}
	kept, rest := new(big.Int).QuoRem(n.BigInt(), dropped.long, new(big.Int))
	if rest.Sign() != 0 && m.away(rest.Lsh(rest, 1).CmpAbs(dropped.long), sign < 0, kept.Bit(0) == 1) {
		kept.Add(kept, big.NewInt(sign))
	}
	return bigValue(t, kept.Mul(kept, restored.long))
}
