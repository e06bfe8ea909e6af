package convert

import (
	"math"
	"math/bits"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/types"
)

// parseNumber returns the unscaled value of text in NUMBER(precision, scale).
func parseNumber(text []byte, precision, scale int) (decimal128.Num, outcome) {
	n, ok := scanNumeral(trimSpace(text))
	if !ok {
		return decimal128.Num{}, malformed
	}
	hi, lo, ok := n.scaled(scale)
	value := decimal128.New(int64(hi), lo)
	if !ok || !value.Less(decimal128.GetScaleMultiplier(precision)) {
		return decimal128.Num{}, outOfRange
	}
	if n.negative {
		value = value.Negate()
	}
	if n.hasDigitsBeyond(scale) {
		return value, shortened
	}
	return value, converted
}

func (c *Converter) parseDecimal(text []byte) (decimal128.Num, outcome) {
	return c.unlessRounded(parseNumber(text, c.typ.Precision, c.typ.Scale))
}

func (c *Converter) unlessRounded(n decimal128.Num, o outcome) (decimal128.Num, outcome) {
	if o == shortened && c.options.Exact {
		return decimal128.Num{}, changed
	}
	return n, o
}

// parseInt64 serves INT, and NUMBER up to 18 digits.
func (c *Converter) parseInt64(text []byte) (int64, outcome) {
	if c.typ.Kind == types.Number {
		wide, o := c.parseDecimal(text)
		return int64(wide.LowBits()), o
	}
	wide, o := c.unlessRounded(parseNumber(text, types.MaxPrecision, 0))
	n := int64(wide.LowBits())
	if wide != decimal128.FromI64(n) {
		return 0, outOfRange
	}
	return n, o
}

func (c *Converter) plainInt64s(out []int64, texts [][]byte) int {
	scale, most := 0, uint64(math.MaxInt64)
	if c.typ.Kind == types.Number {
		scale, most = c.typ.Scale, powersOfTen[c.typ.Precision]-1
	}
	for i := 0; ; i++ {
		if scale == 0 {
			i += wordIntegers(out[i:], texts[i:], most)
		} else {
			i += wordDecimals(out[i:], texts[i:], most, scale)
		}
		if i == len(texts) {
			return i
		}
		digits, fraction, negative, ok := plainNumeral(texts[i])
		if !ok || fraction > scale {
			return i
		}
		hi, lo := bits.Mul64(digits, powersOfTen[scale-fraction])
		if hi != 0 || lo > most {
			return i
		}
		if negative {
			lo = -lo
		}
		out[i] = int64(lo)
	}
}

// wordIntegers and wordDecimals take unsigned numbers of up to eight bytes.
// They make no call, which keeps their state in registers.
func wordIntegers(out []int64, texts [][]byte, most uint64) int {
	out = out[:len(texts)]
	for i, text := range texts {
		if !fitsWord(text) {
			return i
		}
		w := digitWord(text)
		n := eightDigits(w)
		if nonDigits(w) != 0 || n > most {
			return i
		}
		out[i] = int64(n)
	}
	return len(texts)
}

func wordDecimals(out []int64, texts [][]byte, most uint64, scale int) int {
	if scale > 7 {
		return 0
	}
	// Most texts have no point, or as many digits after it as the column.
	mark, one := uint64(0x80)<<(8*(7-scale)), powersOfTen[scale]
	out = out[:len(texts)]
	for i, text := range texts {
		if !fitsWord(text) {
			return i
		}
		var n uint64
		switch w := digitWord(text); {
		case nonDigits(w) == mark && isPoint(w, mark):
			n = eightDigits(dropPoint(w, mark))
		case nonDigits(w) == 0:
			n = eightDigits(w) * one
		default:
			return i
		}
		if n > most {
			return i
		}
		out[i] = int64(n)
	}
	return len(texts)
}

func (c *Converter) plainDecimals(out []decimal128.Num, texts [][]byte) int {
	limit := decimal128.GetScaleMultiplier(c.typ.Precision)
	for i, text := range texts {
		digits, fraction, negative, ok := plainNumeral(text)
		missing := uint(c.typ.Scale - fraction)
		if !ok || missing >= uint(len(powersOfTen)) {
			return i
		}
		hi, lo := bits.Mul64(digits, powersOfTen[missing]) // below 10^38, so it fits
		value := decimal128.New(int64(hi), lo)
		if !value.Less(limit) {
			return i
		}
		if negative {
			value = value.Negate()
		}
		out[i] = value
	}
	return len(texts)
}
