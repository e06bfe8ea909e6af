package infer

import (
	"bytes"
	"math/bits"
	"strconv"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/types"
)

// width is the room that a field's values need in a column that exists. Unlike a guess it
// keeps each kind of value apart, so that one bad value does not hide what the others need.
type width struct {
	// Bit n is set if some number has n digits before the point, or needs n after it.
	wholes, fractions uint64
	overflowsInt      bool
	secondDigits      int // of the fraction of a second
	characters        int
	binaryBytes       int
}

func (w *width) add(shape convert.Shape, value []byte) {
	w.addText(value)
	switch {
	case shape.Kind == types.Number, shape.Kind == types.Float && !shape.Word && !shape.Code:
		w.addNumber(shape, bytes.TrimSpace(value))
	case shape.Nanos:
		w.secondDigits = types.MaxTimePrecision
	case shape.Kind.HasClock() && hasFractionOfSecond(value):
		w.secondDigits = max(w.secondDigits, types.DefaultTimePrecision)
	}
}

func (w *width) addText(value []byte) {
	if len(value) > w.characters {
		w.characters = max(w.characters, utf8.RuneCount(value))
	}
}

func (w *width) addNumber(shape convert.Shape, value []byte) {
	mantissa, exponent := value, 0
	if at := bytes.IndexAny(value, "eE"); shape.Kind == types.Float && at >= 0 {
		parsed, err := strconv.ParseInt(string(value[at+1:]), 10, 16)
		if err != nil {
			return // no NUMBER holds it
		}
		mantissa, exponent = value[:at], int(parsed)
	}
	trailingZeros := len(mantissa) - len(bytes.TrimRight(mantissa, "0"))
	whole := max(shape.Whole+exponent, 0)
	fraction := max(shape.Fraction-min(trailingZeros, shape.Fraction)-exponent, 0)
	w.addDigits(whole, fraction)
	if whole == types.IntDigits && fraction == 0 {
		_, err := strconv.ParseInt(string(value), 10, 64)
		w.overflowsInt = w.overflowsInt || err != nil
	}
}

func (w *width) addDigits(whole, fraction int) {
	if whole+fraction > types.MaxPrecision+1 { // the one more is the zero of 0.5
		return
	}
	w.wholes |= 1 << whole
	w.fractions |= 1 << fraction
}

// hasFractionOfSecond reports whether a point follows the time's first colon, and a digit other than zero follows that.
func hasFractionOfSecond(value []byte) bool {
	_, clock, _ := bytes.Cut(value, []byte(":"))
	_, fraction, _ := bytes.Cut(clock, []byte("."))
	fraction = bytes.TrimLeft(fraction, "0")
	return len(fraction) > 0 && '1' <= fraction[0] && fraction[0] <= '9'
}

// declare allows for every value of a type.
func (w *width) declare(t types.Type) {
	switch {
	case t.Kind == types.Int:
		w.addDigits(t.WholeDigits(), 0)
	case t.Kind == types.Number:
		w.addDigits(t.WholeDigits(), t.Scale)
		w.overflowsInt = w.overflowsInt || t.WholeDigits() == types.IntDigits
	case t.Kind.HasClock():
		w.secondDigits = max(w.secondDigits, t.Precision)
	case t.Kind == types.Varchar:
		w.characters = max(w.characters, t.Length)
	case t.Kind == types.Binary:
		w.binaryBytes = max(w.binaryBytes, t.Length)
	}
}

func (w *width) merge(other width) {
	w.wholes |= other.wholes
	w.fractions |= other.fractions
	w.overflowsInt = w.overflowsInt || other.overflowsInt
	w.secondDigits = max(w.secondDigits, other.secondDigits)
	w.characters = max(w.characters, other.characters)
	w.binaryBytes = max(w.binaryBytes, other.binaryBytes)
}

// Widen returns a type that holds t and the field's values too, as far as there is one,
// with room for others like them. It returns t if no value needs more.
func (f *Field) Widen(t types.Type) types.Type {
	w := f.width
	switch {
	case t.Kind == types.Int, t.Kind == types.Number:
		return w.widenNumber(t)
	case t.Kind.HasClock() && w.secondDigits > t.Precision:
		t.Precision = defaultOrMost(w.secondDigits, types.DefaultTimePrecision, types.MaxTimePrecision)
	case t.Kind == types.Varchar && w.characters > t.Length:
		t.Length = defaultOrMost(w.characters, types.DefaultVarchar, types.MaxVarchar)
	case t.Kind == types.Binary && w.binaryBytes > t.Length:
		t.Length = defaultOrMost(w.binaryBytes, types.DefaultBinary, types.MaxBinary)
	}
	return t
}

func defaultOrMost(needed, usual, most int) int {
	if needed <= usual {
		return usual
	}
	return most
}

// widenNumber stops short of 38 digits where it can, since only unused digits let a column widen again.
func (w width) widenNumber(t types.Type) types.Type {
	const usualScale, spareDigits = 9, 2
	scale := max(t.Scale, mostDigits(w.fractions, min(types.MaxPrecision-t.WholeDigits(), types.MaxScale)))
	whole := max(t.WholeDigits(), mostDigits(w.wholes, types.MaxPrecision-scale))
	needsScale := scale > t.Scale
	needsWhole := whole > t.WholeDigits() || t.Kind == types.Int && w.overflowsInt
	if !needsScale && !needsWhole {
		return t
	}
	if needsScale {
		scale = min(max(scale, usualScale), types.MaxPrecision-whole)
	}
	if needsWhole {
		whole = min(whole+spareDigits, types.MaxPrecision-scale)
	}
	return types.Type{Kind: types.Number, Precision: whole + scale, Scale: scale}
}

// mostDigits returns the highest bit of a set that is not above the limit, or else -1.
func mostDigits(set uint64, limit int) int { return bits.Len64(set&(1<<(limit+1)-1)) - 1 }
