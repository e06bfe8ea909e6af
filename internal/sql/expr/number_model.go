package expr

import (
	"bytes"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// numberModel is a format such as $9,999.99.
type numberModel struct {
	source                    string
	compact                   bool   // FM: nothing is padded
	signBefore, signAfter     string // S, MI or nothing
	dollar, percent           bool
	whole, point, fraction    string // in which a digit is 9, 0 or X
	wholeDigits, leadingZeros int
	base                      int
}

var numberModelSyntax = regexp.MustCompile(`^(FM)?(S|MI)?(\$)?(?:([09][09,]*)?(\.)?([09]*)|([0X]*X))(%)?(S|MI)?$`)

// numberModel returns nil for the formats that mean no format.
func (c *call) numberModel(i int) *numberModel {
	source := string(c.constant(i, types.Varchar).Text)
	upper := strings.ToUpper(source)
	if slices.Contains([]string{"AUTO", "TM", "TM9"}, upper) {
		return nil
	}
	parts := numberModelSyntax.FindStringSubmatch(strings.NewReplacer("G", ",", "D", ".").Replace(upper))
	if parts == nil || parts[4]+parts[6]+parts[7] == "" || parts[2] != "" && parts[9] != "" || len(parts[6]) > types.MaxScale || len(source) > 128 {
		c.failf(syntax.CodeUnsupported, "the number format %s is not supported: it may have FM, a sign as S or MI, $, "+
			"digits as 9, 0 or X, commas, a point and %%", types.Quote(source))
		return nil
	}
	m := &numberModel{
		source: source, compact: parts[1] != "", signBefore: parts[2], dollar: parts[3] != "", whole: parts[4] + parts[7],
		point: parts[5], fraction: parts[6], percent: parts[8] != "", signAfter: parts[9], base: 10,
	}
	digits := strings.ReplaceAll(m.whole, ",", "")
	m.wholeDigits, m.leadingZeros = len(digits), len(strings.TrimLeft(digits, "9X"))
	if parts[7] != "" {
		m.base = 16
	}
	return m
}

// read makes a plain numeral of text that has no more digits than the model.
func (m *numberModel) read(r *row) (column.Value, *types.Error) {
	text, sign, fits := strings.TrimSpace(string(r.args[0].Text)), "", true
	if m.signAfter != "" && strings.LastIndexAny(text, "+-") == len(text)-1 && text != "" {
		sign, text = text[len(text)-1:], text[:len(text)-1]
	} else if strings.IndexAny(text, "+-") == 0 {
		sign, text = text[:1], text[1:]
	}
	text = strings.TrimSpace(text) // a sign may stand apart from its digits
	if m.dollar {
		text, fits = strings.CutPrefix(text, "$")
	}
	exponent := ""
	if m.percent {
		fits = fits && strings.HasSuffix(text, "%")
		text, exponent = strings.TrimSuffix(text, "%"), "e-2"
	}
	whole, fraction, hasPoint := strings.Cut(text, ".")
	if strings.Contains(whole, ",") {
		fits = fits && len(whole) <= len(m.whole) && whole[0] != ','
		for i := 1; fits && i <= len(whole); i++ {
			fits = (whole[len(whole)-i] == ',') == (m.whole[len(m.whole)-i] == ',')
		}
		whole = strings.ReplaceAll(whole, ",", "")
	}
	if fits && len(whole) <= m.wholeDigits && len(fraction) <= len(m.fraction) && (m.point != "" || !hasPoint) && !strings.ContainsAny(text, "+-") {
		if n, ok := new(big.Int).SetString(whole+fraction, m.base); ok {
			start := len(sign)
			return r.text(append(spell.Point(n.Append(append(r.buffer, sign...), 10), start, len(fraction)), exponent...))
		}
	}
	return null, types.Errorf(types.CodeNumber, "%s is not a number in the format %s", types.Quote(r.args[0].Text), types.Quote(m.source))
}

func (c *call) writeNumber(x term) term {
	m := c.numberModel(1)
	if m == nil {
		return c.as(0, types.Varchar)
	}
	shift := powerOfTen(len(m.fraction) + 2*int(boolByte(m.percent))).long
	return c.strict(varchar, func(r *row) (column.Value, *types.Error) {
		text := column.AppendAsText(nil, x.Type, r.args[0], nil)
		if f := r.args[0].Float; math.IsNaN(f) || math.IsInf(f, 0) {
			return column.Value{Text: text}, nil
		}
		exact, _ := new(big.Rat).SetString(string(text)) // any finite number's text is one
		return r.text(m.write(r.buffer, divideLong(new(big.Int).Mul(exact.Num(), shift), exact.Denom())))
	}, x)
}

// write appends an unscaled value. One with too many digits has # for each.
func (m *numberModel) write(dst []byte, n *big.Int) []byte {
	if m.isUnsignedHex() && n.Sign() < 0 {
		n = twosComplement(n, 4*m.wholeDigits)
	}
	digits := strings.ToUpper(new(big.Int).Abs(n).Text(m.base))
	if strings.HasSuffix(m.source, "x") {
		digits = strings.ToLower(digits)
	}
	digits = strings.Repeat("0", max(len(m.fraction)+max(m.leadingZeros, min(m.wholeDigits, 1))-len(digits), 0)) + digits
	whole, fraction := digits[:len(digits)-len(m.fraction)], digits[len(digits)-len(m.fraction):]
	if len(whole) > m.wholeDigits {
		whole, fraction = strings.Repeat("#", m.wholeDigits), strings.Repeat("#", len(m.fraction))
	}
	// A 9 shows no zero at the end of a fraction.
	shown := max(len(strings.TrimRight(fraction, "0")), len(strings.TrimRight(m.fraction, "9")))
	grouped := []byte(m.whole)
	start := len(grouped)
	for left := len(whole); left > 0; {
		if start--; grouped[start] != ',' {
			left--
			grouped[start] = whole[left]
		}
	}
	out := bytes.Repeat([]byte(" "), start)
	if m.signAfter == "" && !m.isUnsignedHex() {
		out = append(out, signOf(n, m.signBefore))
	}
	if m.dollar {
		out = append(out, '$')
	}
	out = append(append(out, grouped[start:]...), m.point+fraction[:shown]+strings.Repeat(" ", len(fraction)-shown)...)
	if m.percent {
		out = append(out, '%')
	}
	if m.signAfter != "" {
		out = append(out, signOf(n, m.signAfter))
	}
	if m.compact {
		out = bytes.ReplaceAll(out, []byte(" "), nil)
	}
	return append(dst, out...)
}

func (m *numberModel) isUnsignedHex() bool {
	return m.base == 16 && m.signBefore == "" && m.signAfter == ""
}

// twosComplement returns the bits of a negative number. If the number needs more
// bits than the width, so does the result.
func twosComplement(n *big.Int, width int) *big.Int {
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(width))
	if new(big.Int).Not(n).BitLen() >= width {
		return modulus
	}
	return modulus.Add(modulus, n)
}

func signOf(n *big.Int, style string) byte {
	switch {
	case n.Sign() < 0:
		return '-'
	case style == "S":
		return '+'
	default:
		return ' '
	}
}
