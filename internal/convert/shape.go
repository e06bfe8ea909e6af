package convert

import (
	"bytes"
	"math"
	"strconv"

	"github.com/penstock/penstock/internal/types"
)

// Shape is the narrowest kind that holds a text without damage.
type Shape struct {
	// Kind is Number for any exact one, and Varchar for what is nothing else.
	Kind            types.Kind
	Whole, Fraction int  // digits before and after the point
	Inexact         bool // a float would change it
	Nanos           bool // a time has digits beyond the microsecond
	// Open is the option that the text is Varchar for want of. For a date that
	// Snowflake's AUTO takes month first, the Kind is kept.
	Open string
	// Settles says that the text shows the month to come first.
	Settles bool
	// Code says that a Float, such as 1E1, may as well be a code. Word says so of NaN and INF.
	Code, Word bool
}

// Classifier finds the shapes of texts. It is not safe for concurrent use.
type Classifier struct {
	options Options
	models  [len(temporalKinds)]model
	scratch []byte
}

var temporalKinds = [...]types.Kind{types.Date, types.TimestampNTZ, types.Time}

// NewClassifier returns the classifier for the column of that name. It takes options that have been checked.
func NewClassifier(o Options, column string) *Classifier {
	c := &Classifier{options: o.spelledFor(column)}
	for i, k := range temporalKinds {
		c.models[i], _ = o.model(k)
	}
	return c
}

// Field classifies a CSV field.
func (c *Classifier) Field(text []byte) Shape {
	text = trimSpace(text)
	if shape, ok := c.byModel(text); ok {
		return shape
	}
	if isWord(text, "true") || isWord(text, "false") {
		return Shape{Kind: types.Boolean}
	}
	if _, o := parseFloatWord(text); o == converted {
		return Shape{Kind: types.Float, Word: true}
	}
	plain, o := text, converted
	if c.options.Numbers != "" && !isAllDigits(text) {
		c.scratch, o = respell(c.scratch[:0], text, c.options.Numbers)
		plain = c.scratch
	}
	if o == ambiguous || c.options.Numbers == "" && needsNumbers(text) {
		return Shape{Kind: types.Varchar, Open: "Numbers"}
	}
	// 2310009E13 is likelier an id than a float, which has one digit before its point.
	if shape := Numeral(plain); shape.Kind != types.Varchar && !isLabel(text) && (shape.Kind != types.Float || shape.Whole <= 1 || shape.Fraction > 0) {
		shape.Code = shape.Kind == types.Float && shape.Fraction == 0 && !bytes.ContainsAny(plain[1:], "e+-")
		return shape
	}
	return c.byAuto(text)
}

// needsNumbers reports whether a text is a number only under some value of that option.
func needsNumbers(text []byte) bool {
	return bytes.ContainsAny(text, ", ") && !isLabel(text) && (fitsMark(text, '.') || fitsMark(text, ','))
}

// String classifies a JSON string, which is never a number or a boolean.
func (c *Classifier) String(text []byte) Shape {
	if shape, ok := c.byModel(text); ok {
		return shape
	}
	return c.byAuto(text)
}

// Numeral classifies a plain number. It leaves 007, +15551234 and 1. to be text.
func Numeral(text []byte) Shape {
	whole, rest := cutDigits(bytes.TrimPrefix(text, []byte("-")))
	shape, other := Shape{Kind: types.Number, Whole: len(whole)}, Shape{Kind: types.Varchar}
	if len(rest) > 0 && rest[0] == '.' {
		var fraction []byte
		if fraction, rest = cutDigits(rest[1:]); len(fraction) == 0 {
			return other
		}
		shape.Fraction = len(fraction)
	}
	if shape.Whole+shape.Fraction == 0 || len(whole) > 1 && whole[0] == '0' {
		return other
	}
	const floatDigits = 15
	if len(rest) == 0 && shape.Whole+shape.Fraction <= floatDigits {
		return shape
	}
	n, ok := scanNumeral(text)
	if !ok {
		return other
	}
	if shape.Inexact = !n.survivesAsFloat(text); len(rest) > 0 {
		shape.Kind = types.Float
	}
	return shape
}

// survivesAsFloat reports whether a number has just the digits that a float prints.
func (n *numeral) survivesAsFloat(text []byte) bool {
	f, o := parseFloat(text)
	if o != converted {
		return false
	}
	var room [32]byte
	// Programs print either the fewest digits or a fixed number of them.
	for _, precision := range [...]int{-1, min(n.len()-1, 18)} {
		printed, _ := scanNumeral(strconv.AppendFloat(room[:0], math.Abs(f), 'e', precision, 64))
		same := n.len() == 0 || printed.point == n.point
		for i := 0; same && i < max(n.len(), printed.len()); i++ {
			same = n.digit(i) == printed.digit(i)
		}
		if same {
			return true
		}
	}
	return false
}

func isAllDigits(text []byte) bool {
	digits, rest := cutDigits(text)
	return len(digits) > 0 && len(rest) == 0
}

// isLabel knows what only passes for a grouped number: a telephone number such
// as 555 123 456, or an address such as 192.168.100.200.
func isLabel(text []byte) bool {
	const shortest = len("555 123 456")
	return len(text) == shortest && text[3] == ' ' && text[7] == ' ' ||
		len(text) >= shortest && len(text) <= len("192.168.100.200") && bytes.Count(text, []byte(".")) == 3 && bytes.IndexByte(text, ',') < 0
}

func (c *Classifier) byModel(text []byte) (Shape, bool) {
	for i, m := range &c.models {
		if m == nil {
			continue
		}
		if r, o := parseReading(text, m, temporalKinds[i], ""); o == converted {
			return r.shape(temporalKinds[i]), true
		}
	}
	return Shape{}, false
}

func (c *Classifier) byAuto(text []byte) Shape {
	const shortest, longest = len("1/5/26"), 48
	other := Shape{Kind: types.Varchar}
	if _, unsigned := cutSign(trimSpace(text)); !within(len(text), shortest, longest) || isAllDigits(unsigned) {
		return other
	}
	// 12:34 may be minutes and seconds, or a score.
	which, colon := 0, bytes.IndexByte(text, ':')
	if colon > 2 {
		which = 1
	} else if colon > 0 {
		which = 2
	}
	if c.models[which] != nil {
		return other
	}
	r, o := parseReading(text, nil, temporalKinds[which], c.options.DateOrder)
	if o == ambiguous {
		other.Open = "DateOrder"
	} else if o == malformed && HasShortYear(text) {
		other.Open, _ = c.options.format(temporalKinds[which])
	}
	if o != converted {
		return other
	}
	shape := r.shape(temporalKinds[which])
	if c.options.DateOrder == "" && r.order == bothOrders {
		shape.Open = "DateOrder"
	}
	shape.Settles = r.order == monthOrder
	return shape
}

func (r reading) shape(k types.Kind) Shape {
	_, seconds := floorDiv(r.wall, secondsPerDay)
	switch {
	case !k.IsTimestamp() && r.hasOffset, k == types.Date && (seconds != 0 || r.nanos != 0):
		k = types.Varchar
	case k == types.TimestampNTZ && r.hasOffset:
		k = types.TimestampTZ
	}
	return Shape{Kind: k, Nanos: r.hasNanos}
}
