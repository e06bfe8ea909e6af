package infer

import (
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/types"
)

// guess is the narrowest type that holds every value seen without damage.
type guess struct {
	kind            types.Kind // 0 until there is a value
	whole, fraction int        // the most digits before and after the point
	inexact         bool       // a float would change some number
	nanos           bool       // some time has digits beyond the microsecond
	declared        types.Type // by every file's schema, if they all have one and agree
	untyped         bool       // some value is a CSV field, which a VARIANT cannot take
}

func guessOf(s convert.Shape) guess {
	return guess{kind: s.Kind, whole: s.Whole, fraction: s.Fraction, inexact: s.Inexact, nanos: s.Nanos}
}

func declared(t types.Type) guess {
	const int64Digits, floatDigits = 19, 15
	g := guess{kind: t.Kind, declared: t, nanos: t.HasNanos()}
	if t.Kind.HasClock() {
		g.declared = types.Of(t.Kind) // files that differ only in their units agree
	}
	switch t.Kind {
	case types.Int:
		g.kind, g.whole, g.inexact = types.Number, int64Digits, true
	case types.Number:
		g.whole, g.fraction, g.inexact = t.Precision-t.Scale, t.Scale, t.Precision > floatDigits
	case types.TimestampLTZ:
		g.kind = types.TimestampTZ
	}
	return g
}

func (g *guess) merge(other guess) {
	switch {
	case g.kind == 0:
		g.kind, g.declared = other.kind, other.declared
	case other.kind == 0:
	default:
		if g.declared != other.declared {
			g.declared = types.Type{}
		}
		g.kind = common(g.kind, other.kind)
	}
	g.whole, g.fraction = max(g.whole, other.whole), max(g.fraction, other.fraction)
	g.inexact, g.untyped = g.inexact || other.inexact, g.untyped || other.untyped
	g.nanos = g.nanos || other.nanos
}

func common(a, b types.Kind) types.Kind {
	// Some writers leave text as plain bytes. A VARCHAR reads those as UTF-8, where a VARIANT would show hex.
	isString := func(k types.Kind) bool {
		return k == types.Varchar || k == types.Binary || k == types.Date || k == types.Time || k.IsTimestamp()
	}
	switch low, high := min(a, b), max(a, b); {
	case low == high, low == types.Number && high == types.Float, low == types.Date && high == types.TimestampNTZ:
		return high
	case isString(low) && isString(high):
		return types.Varchar
	default:
		return types.Variant
	}
}

// isText reports whether no further value can change the type.
func (g *guess) isText() bool {
	return g.untyped && (g.kind == types.Varchar || g.kind == types.Variant)
}

func (g *guess) columnType() types.Type {
	t := g.baseType()
	if g.nanos && t.Kind.HasClock() {
		// Not 7 or 8, since most writers leave out the zeros at the end of a fraction.
		return types.Finest(t.Kind)
	}
	return t
}

func (g *guess) baseType() types.Type {
	const int64Digits, spareDigits = 18, 2
	exact := g.kind == types.Number
	switch {
	case g.declared.Kind != 0 && !g.untyped:
		return g.declared
	case exact && g.fraction == 0 && g.whole <= int64Digits:
		return types.Of(types.Int)
	case exact && g.fraction == 0 && g.whole <= types.MaxPrecision:
		return types.Of(types.Number)
	case exact && max(g.whole, 1)+g.fraction <= types.MaxPrecision:
		// Later rows may have more decimals, which would be rounded.
		roomy := min(2*g.fraction, g.fraction+6)
		scale := max(g.fraction, min(max(roomy, 9), types.MaxPrecision-g.whole-spareDigits))
		return types.Type{Kind: types.Number, Precision: types.MaxPrecision, Scale: scale}
	case (exact || g.kind == types.Float) && !g.inexact:
		return types.Of(types.Float)
	case exact, g.kind == types.Float, g.kind == 0, g.kind.IsJSON():
		if g.untyped {
			return types.Of(types.Varchar)
		}
		return types.Of(types.Variant)
	default:
		return types.Of(g.kind)
	}
}
