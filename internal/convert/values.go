package convert

import (
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// A value that already has a type converts as its text would, and Append defines that.
// Holds and AppendValues are short cuts for the common pairs of types. Like the plainXs
// loops they refuse nothing: they give up, and their caller then spells the values.
// Both are for a converter with no formats, and for times in the years 1 to 9999.

// Holds reports whether a vector already is what Append would make of its values' text.
func (c *Converter) Holds(values *column.Vector) bool {
	switch from, to := values.Type.Kind, c.typ.Kind; {
	case from.IsTimestamp() && to.IsTimestamp():
		return c.holdsTimestamps(values)
	case from != to:
		return false
	case to == types.Float:
		return !slices.ContainsFunc(values.Floats, math.IsNaN) // text has only one NaN
	case to == types.Varchar, to == types.Binary:
		return len(values.Bytes) <= c.typ.Length || longestText(values) <= c.typ.Length
	default:
		return to == types.Int || to == types.Boolean || to == types.Date
	}
}

func (c *Converter) holdsTimestamps(values *column.Vector) bool {
	hasOffset := values.Type.Kind.IsZoned()
	if c.options.Exact && c.changesZone(reading{hasOffset: hasOffset}) {
		return false
	}
	takesZone := !hasOffset && c.typ.Kind.IsZoned() && !isUTC(c.options.Location)
	return len(values.Extras) == 0 && c.tick <= 1000 && !takesZone
}

func longestText(v *column.Vector) int {
	var longest, start int32
	for _, end := range v.Offsets {
		longest = max(longest, end-start)
		start = end
	}
	return int(longest)
}

// AppendValues fills an empty vector as Append would from the values' text. If it
// gives up, it returns false, and v and r are of no use.
func (c *Converter) AppendValues(v, values *column.Vector, r *Report) bool {
	v.Null = append(v.Null, values.Null...)
	switch from, to := values.Type.Kind, c.typ.Kind; {
	case from.IsTimestamp() && to.IsTimestamp():
		return c.appendTimestamps(v, values, r)
	case from.IsTimestamp() && to == types.Date && !c.options.Exact:
		appendDates(v, values, r)
		return true
	case from == types.Int && to == types.Float:
		return appendIntsAsFloats(v, values.Int64s)
	case from == types.Float && to == types.Float:
		appendFloats(v, values.Floats)
		return true
	case from == types.Int && to == types.Number:
		return c.appendIntsAsNumbers(v, values.Int64s)
	case from == types.Float && to == types.Number:
		return c.appendFloatsAsNumbers(v, values.Floats, r)
	case from == types.Number && to == types.Number:
		return values.Type.Scale == c.typ.Scale && c.appendDecimals(v, values)
	default:
		return false
	}
}

func (c *Converter) appendTimestamps(v, values *column.Vector, r *Report) bool {
	hasOffset := values.Type.Kind.IsZoned()
	if hasOffset && c.typ.Precision == types.DefaultTimePrecision && !c.options.Exact {
		c.appendMicroseconds(v, values, r)
		return true
	}
	v.Int64s = append(v.Int64s, make([]int64, len(values.Int64s))...)
	for row, micros := range values.Int64s {
		if values.IsNull(row) {
			continue
		}
		seconds, fraction := floorDiv(micros, 1e6)
		extra := values.Extra(row)
		offset := extra.Offset()
		value, o := c.timestampOf(reading{
			wall: seconds + int64(offset), nanos: int(fraction)*1000 + extra.Nanos(), offset: offset, hasOffset: hasOffset,
		})
		if o.failed() {
			return false
		}
		r.note(row, o)
		value.store(v, row)
	}
	return true
}

// appendMicroseconds serves the usual case of times from a clock, which have nanoseconds and an offset.
func (c *Converter) appendMicroseconds(v, values *column.Vector, r *Report) {
	v.Int64s = append(v.Int64s, values.Int64s...)
	for row, extra := range values.Extras {
		if extra.Nanos() != 0 {
			r.Shortened++
		}
		switch c.typ.Kind {
		case types.TimestampNTZ:
			v.Int64s[row] += int64(extra.Offset()) * 1e6
		case types.TimestampTZ:
			v.SetExtra(row, types.NewExtra(extra.Offset(), 0))
		}
	}
}

// appendDates takes the days that the clocks of some timestamps show.
func appendDates(v, values *column.Vector, r *Report) {
	v.Int32s = slices.Grow(v.Int32s, len(values.Int64s))
	for row, micros := range values.Int64s {
		extra := values.Extra(row)
		days, rest := floorDiv(micros+int64(extra.Offset())*1e6, secondsPerDay*1e6)
		if rest != 0 || extra.Nanos() != 0 {
			r.Shortened++
		}
		v.Int32s = append(v.Int32s, int32(days))
	}
}

// floatDigits is how many digits of a number a float always gives back.
const floatDigits = 15

func appendIntsAsFloats(v *column.Vector, values []int64) bool {
	v.Floats = slices.Grow(v.Floats, len(values))
	for _, n := range values {
		if magnitude(n) >= powersOfTen[floatDigits] {
			return false
		}
		v.Floats = append(v.Floats, float64(n))
	}
	return true
}

func appendFloats(v *column.Vector, values []float64) {
	v.Floats = append(v.Floats, values...)
	for i, f := range v.Floats {
		if math.IsNaN(f) {
			v.Floats[i] = math.NaN()
		}
	}
}

func (c *Converter) appendIntsAsNumbers(v *column.Vector, values []int64) bool {
	if c.typ.Scale >= len(powersOfTen) {
		return false
	}
	numbers, one := c.numbersIn(v, len(values)), powersOfTen[c.typ.Scale]
	for row, n := range values {
		hi, unscaled := bits.Mul64(magnitude(n), one)
		if hi != 0 || !numbers.set(row, unscaled, n < 0) {
			return false
		}
	}
	return true
}

// appendFloatsAsNumbers rounds the floats' text, which is not quite to round the floats: 1.005 is a
// little less as a float. But no two numbers of floatDigits digits have the same float, so a number
// that gives the float back is its text. And far from a tie, the float and its text round alike.
func (c *Converter) appendFloatsAsNumbers(v *column.Vector, values []float64, r *Report) bool {
	const mostRounded, nearTie = 1e12, 0.499 // up to that size, the text is within 0.001 of the scaled float
	if c.typ.Scale > floatDigits {
		return false
	}
	numbers := c.numbersIn(v, len(values))
	one, limit := float64(powersOfTen[c.typ.Scale]), float64(powersOfTen[floatDigits])
	for row, f := range values {
		size := math.Abs(f)
		scaled := size * one
		unscaled := math.RoundToEven(scaled)
		if !(unscaled < limit) { // as a NaN is not
			return false
		}
		if unscaled/one != size {
			if c.options.Exact {
				return false
			}
			r.Shortened++
			if scaled > mostRounded || math.Abs(scaled-unscaled) > nearTie {
				unscaled = roundText(size, c.typ.Scale)
			}
		}
		if !numbers.set(row, uint64(int64(unscaled)), f < 0) {
			return false
		}
	}
	return true
}

// roundText returns the unscaled value of a float's text, which must have at most floatDigits digits.
func roundText(size float64, scale int) float64 {
	var room [32]byte
	n, _ := parseNumber(strconv.AppendFloat(room[:0], size, 'e', -1, 64), types.MaxPrecision, scale)
	return float64(n.LowBits())
}

func (c *Converter) appendDecimals(v, values *column.Vector) bool {
	if column.LayoutOf(values.Type) != column.Decimals {
		return false
	}
	limit := decimal128.GetScaleMultiplier(c.typ.Precision)
	least := limit.Negate()
	for _, n := range values.Decimals {
		if !n.Less(limit) || !n.Greater(least) {
			return false
		}
	}
	if column.LayoutOf(c.typ) == column.Decimals {
		v.Decimals = append(v.Decimals, values.Decimals...)
		return true
	}
	v.Int64s = slices.Grow(v.Int64s, len(values.Decimals))
	for _, n := range values.Decimals {
		v.Int64s = append(v.Int64s, int64(n.LowBits()))
	}
	return true
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

// numberWriter sets unscaled values of up to 63 bits in a NUMBER of either layout.
type numberWriter struct {
	narrow []int64
	wide   []decimal128.Num
	most   uint64
}

// numbersIn gives an empty vector that many rows.
func (c *Converter) numbersIn(v *column.Vector, rows int) numberWriter {
	if column.LayoutOf(c.typ) == column.Decimals {
		v.Decimals = slices.Grow(v.Decimals, rows)[:rows]
		return numberWriter{wide: v.Decimals, most: math.MaxInt64}
	}
	v.Int64s = slices.Grow(v.Int64s, rows)[:rows]
	return numberWriter{narrow: v.Int64s, most: powersOfTen[c.typ.Precision] - 1}
}

func (w *numberWriter) set(row int, unscaled uint64, negative bool) (fits bool) {
	n := int64(unscaled)
	if negative {
		n = -n
	}
	if w.wide != nil {
		w.wide[row] = decimal128.New(n>>63, uint64(n))
	} else {
		w.narrow[row] = n
	}
	return unscaled <= w.most
}
