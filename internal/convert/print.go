package convert

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// Printer appends the text of a value that is not NULL. It fails rather than
// give a text that its Converter would read as another value.
type Printer func(dst []byte, v *column.Vector, row int) ([]byte, error)

// Printer returns the inverse of the converter, whose Numbers must not be EitherMark.
func (c *Converter) Printer() Printer {
	plain := c.plainPrinter()
	if k := c.typ.Kind; c.options.Numbers != DecimalComma || k != types.Float && k != types.Number {
		return plain
	}
	return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
		text, err := plain(dst, v, row)
		if point := bytes.IndexByte(text[len(dst):], '.'); point >= 0 {
			text[len(dst)+point] = ','
		}
		return text, err
	}
}

func (c *Converter) plainPrinter() Printer {
	switch k := c.typ.Kind; {
	case k == types.Boolean:
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			return strconv.AppendBool(dst, v.Bools[row]), nil
		}
	case k == types.Int:
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			return strconv.AppendInt(dst, v.Int64s[row], 10), nil
		}
	case k == types.Float:
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			return spell.Float(dst, v.Floats[row]), nil
		}
	case k == types.Number:
		return c.printNumber
	case k == types.Binary:
		return c.printBinary
	case k == types.Date:
		return c.printDate
	case k == types.Time:
		return c.printTime
	case k.IsTimestamp():
		return c.printTimestamp
	default:
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) { return append(dst, v.Text(row)...), nil }
	}
}

func (c *Converter) printNumber(dst []byte, v *column.Vector, row int) ([]byte, error) {
	if len(v.Decimals) > 0 {
		return spell.Decimal(dst, v.Decimals[row], c.typ.Scale), nil
	}
	return spell.Decimal(dst, decimal128.FromI64(v.Int64s[row]), c.typ.Scale), nil
}

func (c *Converter) printBinary(dst []byte, v *column.Vector, row int) ([]byte, error) {
	switch value := v.Text(row); {
	case c.binary == hexFormat:
		return hex.AppendEncode(dst, value), nil
	case c.binary == base64Format:
		return base64.StdEncoding.AppendEncode(dst, value), nil
	case !utf8.Valid(value):
		return dst, fmt.Errorf("%s is not valid UTF-8; set BinaryFormat to HEX or BASE64", types.Quote(value))
	default:
		return append(dst, value...), nil
	}
}

// The AUTO formats reach from the year 1 to the year 9999.
const firstDay, dayAfterLast, microsPerDay = -719162, 2932897, secondsPerDay * 1_000_000

func (c *Converter) printDate(dst []byte, v *column.Vector, row int) ([]byte, error) {
	days := v.Int32s[row]
	if c.model == nil && firstDay <= days && days < dayAfterLast {
		return spell.Date(dst, days), nil
	}
	text := c.model.print(dst, time.Unix(int64(days)*secondsPerDay, 0).UTC())
	if back, o := c.parseDate(text[len(dst):]); back != days || o.failed() {
		return dst, c.unfaithful(spell.Date(nil, days), "YYYY-MM-DD")
	}
	return text, nil
}

func (c *Converter) printTime(dst []byte, v *column.Vector, row int) ([]byte, error) {
	value := timeValue{v.Int64s[row], v.Extra(row)}
	if c.model == nil {
		return spell.Time(dst, value.micros, value.extra.Nanos()), nil
	}
	text := c.model.print(dst, value.extra.Time(value.micros))
	if back, o := c.parseTime(text[len(dst):]); back != value || o.failed() {
		return dst, c.unfaithful(spell.Time(nil, value.micros, value.extra.Nanos()), "HH24:MI:SS.FF9")
	}
	return text, nil
}

// An instant of the years 1 to 9999 in its own zone may lie outside them in UTC.
var farEast, farWest = time.FixedZone("", types.MaxOffset), time.FixedZone("", -types.MaxOffset)

func (c *Converter) printTimestamp(dst []byte, v *column.Vector, row int) ([]byte, error) {
	micros, zoned := v.Int64s[row], c.typ.Kind.IsZoned()
	at := types.WithWritableOffset(v.Extra(row).Time(micros))
	extra := types.ExtraOf(c.typ.Kind, at)
	wall := micros + int64(extra.Offset())*1e6
	if c.model == nil && firstDay*microsPerDay <= wall && wall < dayAfterLast*microsPerDay {
		return spell.Timestamp(dst, micros, extra, zoned), nil
	}
	for _, zone := range [...]*time.Location{at.Location(), farEast, farWest} {
		text := c.model.print(dst, at.In(zone))
		back, o := c.parseTimestamp(text[len(dst):])
		// Only a value with no offset of its own may be written at another.
		keepsOffset := extra.Offset() == 0 || back.extra.Offset() == extra.Offset()
		if !o.failed() && back.micros == micros && back.extra.Nanos() == extra.Nanos() && keepsOffset {
			return text, nil
		}
	}
	fullModel := "YYYY-MM-DD HH24:MI:SS.FF9"
	if zoned {
		fullModel += " TZH:TZM"
	}
	return dst, c.unfaithful(spell.Timestamp(nil, micros, extra, zoned), fullModel)
}

func (c *Converter) unfaithful(value []byte, fullModel string) error {
	option, model := c.options.format(c.typ.Kind)
	if c.model == nil {
		return fmt.Errorf("%s is outside the years 1 to 9999; write it as Parquet, or for an early year give a %s with UUUU", value, option)
	}
	return fmt.Errorf("the %s %s cannot spell %s so that it loads back equal; leave it unset, or give every part, as in %q",
		option, types.Quote(model), value, fullModel)
}

// print appends t as the model spells it, or in ISO 8601 if that is nil. Parts
// that the model lacks are dropped.
func (m model) print(dst []byte, t time.Time) []byte {
	if m == nil {
		return t.AppendFormat(dst, time.RFC3339Nano)
	}
	for i := range m {
		dst = m[i].print(dst, t)
	}
	return dst
}

func (e *element) print(dst []byte, t time.Time) []byte {
	switch e.kind {
	case literalElement:
		return append(dst, e.text...)
	case yearElement, signedYearElement:
		if t.Year() < 0 {
			dst = append(dst, '-')
		}
		return e.printNumber(dst, max(t.Year(), -t.Year()))
	case shortYearElement:
		return e.printNumber(dst, max(t.Year(), -t.Year())%100)
	case monthElement:
		return e.printNumber(dst, int(t.Month()))
	case monthNameElement:
		if e.text == "MON" {
			return append(dst, t.Month().String()[:3]...)
		}
		return append(dst, t.Month().String()...)
	case dayElement:
		return e.printNumber(dst, t.Day())
	case weekdayElement:
		return append(dst, t.Weekday().String()[:3]...)
	case hour24Element:
		return e.printNumber(dst, t.Hour())
	case hour12Element:
		return e.printNumber(dst, (t.Hour()+11)%12+1)
	case meridiemElement:
		return append(dst, "AP"[t.Hour()/12], 'M')
	case meridiemLetterElement:
		return append(dst, "AP"[t.Hour()/12])
	case minuteElement:
		return e.printNumber(dst, t.Minute())
	case secondElement:
		return e.printNumber(dst, t.Second())
	case fractionElement:
		if e.afterPoint && e.most > 0 {
			dst = append(dst, '.')
		}
		return spell.Padded(dst, uint64(t.Nanosecond())/powersOfTen[9-e.most], e.most)
	case zoneElement:
		return t.AppendFormat(dst, [...]string{noMinutes: "-07", colonMinutes: "-07:00", joinedMinutes: "-0700"}[e.style])
	default:
		return append(dst, ' ')
	}
}

func (e *element) printNumber(dst []byte, n int) []byte {
	switch e.text {
	case "Y", "MO", "D", "H24", "H12", "H", "ME", "S":
		return spell.Padded(dst, uint64(n), 1)
	}
	return spell.Padded(dst, uint64(n), e.most)
}

// Formatter compiles a model that is only for writing. It may give a part twice,
// and its spaces are kept as they are.
func Formatter(source string) (func(dst []byte, t time.Time) []byte, error) {
	const longest = 1 << 10
	if len(source) > longest {
		return nil, fmt.Errorf("the format is over the limit of %d bytes", longest)
	}
	m := model{}
	for rest := source; rest != ""; {
		word, size := nextWord(rest)
		if rest[0] == '"' {
			quoted, _, closed := strings.Cut(rest[1:], `"`)
			if !closed {
				return nil, fmt.Errorf("the format %s has a double quote that is not closed", types.Quote(source))
			}
			word, size = []element{{text: quoted}}, len(quoted)+2
		}
		for _, e := range word {
			if e.kind != fractionElement || e.most > 0 {
				m = append(m, e)
			}
		}
		rest = rest[size:]
	}
	return m.print, nil
}
