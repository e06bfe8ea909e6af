package convert

import (
	"bytes"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/types"
)

// Explain says why Append failed on text, and how that might be mended. It
// returns nil for a text that converts.
func (c *Converter) Explain(text []byte) *types.Error {
	o := c.outcomeOf(text)
	if !o.failed() && c.refusesCodes() && isCode(text) {
		o = changed
	}
	if text == nil || !o.failed() {
		return nil
	}
	var code, why string
	switch k := c.typ.Kind; {
	case o == changed:
		code, why = c.explainChange(trimSpace(text))
	case k == types.Int || k == types.Number || k == types.Float:
		code, why = c.explainNumber(trimSpace(text), o)
	case k == types.Boolean:
		code, why = types.CodeBoolean, "write true, t, yes, y, on or 1, or false, f, no, n, off or 0"
	case k == types.Date || k.HasClock():
		code, why = c.temporalCode(), c.explainTemporal(trimSpace(text), o)
	default:
		code, why = c.explainBytes(text, o)
	}
	if o == malformed && len(trimSpace(text)) == 0 {
		why = "it is empty; to load it as NULL, list it in NullIf"
	}
	if o == malformed && len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
		why = "it is in quotes; if those enclose a field of CSV, set Quote"
	}
	if !utf8.Valid(text) {
		why = "it is not valid UTF-8, so the file may need an Encoding"
	}
	return types.Errorf(code, "cannot load %s as %s: %s", types.Quote(text), c.typ, why)
}

func (c *Converter) outcomeOf(text []byte) (o outcome) {
	if k := c.typ.Kind; c.options.Numbers != "" && (k == types.Int || k == types.Number || k == types.Float) {
		if text, o = respell(nil, text, c.options.Numbers); o.failed() {
			return o
		}
	}
	switch k := c.typ.Kind; {
	case k == types.Boolean:
		_, o = parseBoolean(text)
	case k == types.Float:
		_, o = c.parseFloat(text)
	case k == types.Int:
		_, o = c.parseInt64(text)
	case k == types.Number:
		_, o = c.parseDecimal(text)
	case k.IsTimestamp():
		_, o = c.parseTimestamp(text)
	case k == types.Date:
		_, o = c.parseDate(text)
	case k == types.Time:
		_, o = c.parseTime(text)
	default:
		_, o = c.appendBytes(nil, text)
	}
	return o
}

func (c *Converter) explainNumber(text []byte, o outcome) (code, why string) {
	if o == outOfRange {
		switch c.typ.Kind {
		case types.Int:
			why = fmt.Sprintf("it is outside %d to %d; NUMBER holds 38 digits", int64(math.MinInt64), int64(math.MaxInt64))
		case types.Float:
			why = "it is beyond the largest FLOAT, about 1.8e308"
		default:
			why = fmt.Sprintf("once rounded, it has more than %d digits before the point; widen the column", c.typ.Precision-c.typ.Scale)
		}
		return types.CodeNumberRange, why
	}
	why = "it is not a number"
	if _, o := parseFloatWord(text); o == converted {
		why = "only FLOAT holds NaN and the infinities"
	} else if point, comma := fitsMark(text, '.'), fitsMark(text, ','); point && comma && hasMark(text) {
		why = "its mark may be a decimal one or divide thousands; set Numbers to DecimalPoint or DecimalComma"
	} else if point {
		why = "it is written with a decimal point or groups; Numbers: DecimalPoint reads it"
	} else if comma {
		why = "it is written with a decimal comma or groups; Numbers: DecimalComma reads it"
	} else if _, ok := scanNumeral(bytes.TrimSuffix(text, []byte("-"))); ok {
		why = "the sign goes before the digits"
	}
	return types.CodeNumber, why
}

func (c *Converter) temporalCode() string {
	switch k := c.typ.Kind; {
	case k == types.Time:
		return types.CodeTime
	case k == types.Date && c.model == nil:
		return types.CodeDate
	case k == types.Date:
		return types.CodeDateModel
	case c.model == nil:
		return types.CodeTimestamp
	default:
		return types.CodeTimestampModel
	}
}

func (c *Converter) explainTemporal(text []byte, o outcome) string {
	option, format := c.options.format(c.typ.Kind)
	_, asEpoch := parseEpoch(text)
	switch k := c.typ.Kind; {
	case c.model != nil && o == outOfRange:
		return fmt.Sprintf("read by %s %s, no such date or time exists", option, types.Quote(format))
	case c.model != nil && c.model.fitsWithShortYear(text):
		return fmt.Sprintf("it does not fit %s %s, whose year has four digits; YY reads a year of two digits as 1970 to 2069", option, types.Quote(format))
	case c.model != nil:
		return fmt.Sprintf("it does not fit %s %s", option, types.Quote(format))
	case o == malformed && k != types.Time && asEpoch != malformed:
		return fmt.Sprintf("an integer is a date only as YYYYMMDD, or as time since 1970 with 9, 10, 13, 16 or 19 digits; "+
			"set %s to its layout, or convert it with TO_TIMESTAMP and a scale, or with DATEADD if it counts days", option)
	case o == outOfRange && isAllDigits(text) && len(text) == len("YYYYMMDD"):
		return "read as YYYYMMDD, no such date exists"
	case o == ambiguous:
		return "either the day or the month may come first; set DateOrder to DayFirst or MonthFirst"
	case o == outOfRange && c.options.DateOrder != "" && asEpoch != outOfRange:
		return "with DateOrder " + c.options.DateOrder + ", no such date or time exists"
	case o == outOfRange && asEpoch == outOfRange:
		return "as time since 1970, it is outside the years 1 to 9999"
	case o == outOfRange && bytes.IndexByte(text, '/') >= 0:
		return fmt.Sprintf("read month first, no such date or time exists; if the day comes first, set DateOrder, or %s with DD/MM/YYYY", option)
	case o == outOfRange:
		return "no such date or time exists"
	case k == types.Time:
		return "write it like 13:45:00, or set TimeFormat to its layout, such as HH24MISS"
	case k == types.Date:
		return "write it like 2024-01-31, or set DateFormat to its layout, such as DD.MM.YYYY"
	case bytes.HasSuffix(text, []byte("UTC")) || bytes.HasSuffix(text, []byte("GMT")):
		return "zone names are not read; write Z or an offset, or set TimestampFormat with the name in double quotes"
	default:
		return "write it like 2024-01-31 13:45:00, or set TimestampFormat to its layout, such as DD.MM.YYYY HH24:MI"
	}
}

func (c *Converter) explainBytes(text []byte, o outcome) (code, why string) {
	const mend = "widen the column, or set TruncateColumns"
	switch k := c.typ.Kind; {
	case o == tooLarge && k == types.Binary:
		return types.CodeTooLarge, fmt.Sprintf("it is over the limit of %d bytes for any binary value", types.MaxBinary)
	case o == tooLarge:
		return types.CodeTooLarge, fmt.Sprintf("it is over the limit of %d bytes for any value", types.MaxVarchar)
	case k == types.Varchar:
		return types.CodeTooLong, fmt.Sprintf("it has %d characters and the column holds %d; %s", utf8.RuneCount(text), c.typ.Length, mend)
	case o == outOfRange:
		return types.CodeTooLong, fmt.Sprintf("it is longer than the column's %d bytes; %s", c.typ.Length, mend)
	case k == types.Binary && c.binary == hexFormat:
		return types.CodeHex, "it is not pairs of hex digits, with no 0x; BinaryFormat can also be BASE64 or UTF8"
	case k == types.Binary:
		return types.CodeBase64, "it is not padded base64; BinaryFormat can also be HEX or UTF8"
	default:
		return types.CodeCast, "it is another kind of JSON value; VARIANT holds any kind"
	}
}
