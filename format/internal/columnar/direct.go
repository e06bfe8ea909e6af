package columnar

import (
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// direct fills a vector from an array whose values all fit it as they are, or
// by a change of scale. If it is unsure of any, it fills nothing. shared says
// that the vector needs no values of its own, but can take the array's.
func (c *caster) direct(a *Array, v *column.Vector, exact bool) (ok, shared bool) {
	if c.hasNullNumber(a) {
		return false, false
	}
	to := v.Type
	switch from := a.Of.Kind; {
	case from == Bool:
		return to.Kind == types.Boolean, true
	case from == Float:
		return to.Kind == types.Float, true
	case from == Date:
		return to.Kind == types.Date, true
	case from == Int && to.Kind == types.Int:
		return true, true
	case (from == Int || from == Decimal) && to.Kind == types.Number:
		return rescale(a, v)
	case from == Time || from == Timestamp || from == Instant:
		return c.keepsClock(from, to.Kind, exact) && keepsExtras(a, to, exact), true
	case (from == String || from == Binary) && (to.Kind == types.Varchar || to.Kind == types.Binary):
		return !c.TrimSpace && c.fitsAsItIs(a, to), true
	}
	return false, false
}

// keepsClock reports whether the microseconds of one kind are those of the other.
func (c *caster) keepsClock(from Kind, to types.Kind, exact bool) bool {
	switch from {
	case Time:
		return to == types.Time
	case Instant:
		return to.IsZoned() || to == types.TimestampNTZ && !exact
	default:
		inUTC := c.plan.Location == nil || c.plan.Location == time.UTC
		return to == types.TimestampNTZ || to.IsZoned() && inUTC && !exact
	}
}

// keepsExtras reports whether the type takes the array's Extras as they are, or
// else may drop them all.
func keepsExtras(a *Array, to types.Type, exact bool) bool {
	switch {
	case to.Precision < types.DefaultTimePrecision:
		return false
	case len(a.Extras) == 0:
		return true
	case a.Of.Offsets:
		return to.Kind == types.TimestampTZ && (to.Precision == types.MaxTimePrecision || !a.Of.Nanos)
	default:
		return to.Precision == types.MaxTimePrecision || !to.HasNanos() && !exact
	}
}

func (c *caster) fitsAsItIs(a *Array, to types.Type) bool {
	if len(a.Bytes) > to.Length || len(c.NullIf) > 0 {
		for row := range a.Len() {
			if value := a.Text(row); len(value) > to.Length || c.NullIf.Has(value) {
				return false
			}
		}
	}
	if to.Kind == types.Binary {
		return true
	}
	// Valid text that is cut only between characters has valid pieces.
	for _, start := range a.Offsets {
		if int(start) < len(a.Bytes) && !utf8.RuneStart(a.Bytes[start]) {
			return false
		}
	}
	return c.kernels.ValidUTF8(a.Bytes)
}

func rescale(a *Array, v *column.Vector) (ok, shared bool) {
	to := v.Type
	shift, wide := to.Scale-a.Of.Scale, column.LayoutOf(to) == column.Decimals
	if len(a.Decimals) > 0 {
		limit := decimal128.GetScaleMultiplier(to.Precision)
		least := limit.Negate()
		return wide && shift == 0 && !slices.ContainsFunc(a.Decimals, func(n decimal128.Num) bool { return !n.Less(limit) || !least.Less(n) }), true
	}
	if shift < 0 {
		return false, false
	}
	if digits := to.Precision - shift; digits <= column.MaxInt64Precision && !allBelow(a.Int64s, int64(math.Pow10(digits))) {
		return false, false
	}
	factor := decimal128.GetScaleMultiplier(shift)
	switch {
	case wide:
		for _, n := range a.Int64s {
			v.Decimals = append(v.Decimals, decimal128.FromI64(n).Mul(factor))
		}
	case shift == 0:
		return true, true
	default:
		for _, n := range a.Int64s {
			v.Int64s = append(v.Int64s, n*int64(factor.LowBits()))
		}
	}
	v.Null = append(v.Null, a.Null...)
	return true, false
}

func allBelow(values []int64, limit int64) bool {
	for _, n := range values {
		if uint64(n+limit-1) > uint64(2*limit-2) {
			return false
		}
	}
	return true
}
