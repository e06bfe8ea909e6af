package convert

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/penstock/penstock/internal/raw"
)

// firstInfinite is the least number that rounds to infinity, 2^1024 - 2^970.
const firstInfinite = "1797693134862315807937289714053034150799341327100378269361737789804449682927647509466490179775872070963" +
	"3028641669288791094655554785194040263065748867150582068190890200070838367627385484581771153176447573027" +
	"0069855571366959622842914819860834936475292719074168444365510704342711559699508093042880177904174497792"

func parseFloat(text []byte) (float64, outcome) {
	text = trimSpace(text)
	n, ok := scanNumeral(text)
	switch {
	case !ok:
		return parseFloatWord(text)
	case n.overflowsFloat(): // strconv would allocate its error
		return 0, outOfRange
	case len(text) > 100:
		return n.longFloat()
	}
	return roundFloat(text)
}

func (c *Converter) parseFloat(text []byte) (float64, outcome) {
	f, o := parseFloat(text)
	if o.failed() || !c.options.Exact {
		return f, o
	}
	text = trimSpace(text)
	n, isNumeral := scanNumeral(text)
	// Any number of 15 digits survives, unless it is so small that the float has fewer.
	const leastNormalPoint = -306
	if !isNumeral || n.len() <= 15 && n.point >= leastNormalPoint || n.survivesAsFloat(text) {
		return f, converted
	}
	return 0, changed
}

func roundFloat(text []byte) (float64, outcome) {
	f, err := strconv.ParseFloat(raw.String(text), 64)
	if err != nil {
		return 0, outOfRange
	}
	return f, converted
}

func parseFloatWord(text []byte) (float64, outcome) {
	negative, word := cutSign(text)
	switch {
	case isWord(word, "NaN"):
		return math.NaN(), converted
	case !isWord(word, "inf") && !isWord(word, "infinity"):
		return 0, malformed
	case negative:
		return math.Inf(-1), converted
	}
	return math.Inf(1), converted
}

func (n *numeral) overflowsFloat() bool {
	if n.len() == 0 || n.point != int64(len(firstInfinite)) {
		return n.len() > 0 && n.point > int64(len(firstInfinite))
	}
	for i := range len(firstInfinite) {
		if d, limit := n.digit(i), firstInfinite[i]-'0'; d != limit {
			return d > limit
		}
	}
	return true
}

// longFloat spells the number anew, because strconv caps the exponents and the
// digits that it reads, and so misplaces the point of a very long text.
func (n *numeral) longFloat() (float64, outcome) {
	const decisive = 768 // later digits matter only in being zero or not
	text := make([]byte, 0, decisive+32)
	if n.negative {
		text = append(text, '-')
	}
	text = append(text, "0."...)
	for i := 0; i < n.len() && len(text) < decisive+4; i++ {
		if d := n.digit(i); i < decisive || d != 0 {
			text = append(text, '0'+d)
		}
	}
	return roundFloat(strconv.AppendInt(append(text, 'e'), n.point, 10))
}

func (c *Converter) plainFloats(out []float64, texts [][]byte) int {
	most := uint64(math.MaxUint64)
	if c.options.Exact {
		most = 1e15 // a float may change a number of more digits
	}
	out = out[:len(texts)]
	for i, text := range texts {
		digits, fraction, negative, ok := plainNumeral(text)
		if !ok || digits > most {
			return i
		}
		var f float64
		if digits <= 1<<53 { // both operands are exact, so the division rounds once
			f = float64(int64(digits)) / float64(powersOfTen[fraction])
		} else {
			f = quotient(digits, powersOfTen[fraction])
		}
		if negative {
			f = -f
		}
		out[i] = f
	}
	return len(texts)
}

// quotient returns a/b correctly rounded; neither is zero. It divides to 62 or
// 63 bits, and lets the lowest stand for any remainder.
func quotient(a, b uint64) float64 {
	aShift, bShift := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<aShift, b<<bShift
	q, remainder := bits.Div64(a>>2, a<<62, b)
	if remainder != 0 {
		q |= 1
	}
	powerOfTwo := math.Float64frombits(uint64(1023+bShift-aShift-62) << 52)
	return float64(int64(q)) * powerOfTwo
}
