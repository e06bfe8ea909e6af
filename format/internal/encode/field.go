package encode

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/format/internal/formula"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/types"
)

// absent is the value of a quote or escape that is off. It equals no byte.
const absent = -1

// dialect quotes and escapes the text of a field.
type dialect struct {
	csv.Options
	guard                         formula.Guard
	width                         int
	field, record                 string // empty when off
	quote, escape, escapeUnquoted int
	special                       [256]bool // bytes that may need a quote or an escape
	notable                       [256]bool // the special bytes, and those after which a formula may start
}

func newDialect(o csv.Options, width int) *dialect {
	d := &dialect{
		Options: o, guard: o.Guard(), width: width,
		field: setting(o.FieldDelimiter, ","), record: setting(o.RecordDelimiter, "\n"),
		quote: character(o.Quote, `"`), escape: character(o.Escape, ""), escapeUnquoted: character(o.EscapeUnquoted, ""),
	}
	if d.escape == d.quote {
		d.escape = absent
	}
	special := "\r\n" + setting(o.Quote, `"`) + setting(o.EscapeUnquoted, "") + d.field[:min(1, len(d.field))] + d.record[:min(1, len(d.record))]
	for _, c := range []byte(special) {
		d.special[c] = true
	}
	d.notable = d.special
	if !o.KeepFormulas {
		for _, c := range []byte(d.guard.Triggers()) {
			d.notable[c] = true
		}
	}
	return d
}

func setting(value, fallback string) string {
	if value == csv.None {
		return ""
	}
	return cmp.Or(value, fallback)
}

func character(value, fallback string) int {
	if value = setting(value, fallback); value == "" {
		return absent
	}
	return int(value[0])
}

func (d *dialect) skipsEmptyField() bool { return d.SkipBlankLines && d.width == 1 }

func (d *dialect) breaksLine(value []byte) bool {
	return d.SingleLine && bytes.Contains(value, []byte(d.record))
}

func (d *dialect) isTrimmed(value []byte) bool {
	return d.TrimSpace && len(text.Trim(value)) < len(value)
}

// isPlain reports whether a value may stand as it is, if one special byte is tolerated.
func (d *dialect) isPlain(value []byte, tolerated int) bool {
	for _, c := range value {
		if d.special[c] && int(c) != tolerated {
			return false
		}
	}
	return !d.isTrimmed(value)
}

// isOrdinary is a quick test that passes most values which need no quote, escape or inner guard.
func (d *dialect) isOrdinary(value []byte) bool {
	for _, c := range value {
		if d.notable[c] {
			return false
		}
	}
	return len(value) > 0 && !d.isTrimmed(value)
}

// appendField spells any text, which the delimiter end is to follow.
func (d *dialect) appendField(dst, value []byte, end string) (_ []byte, err error) {
	switch {
	case len(value) > 0 && d.isPlain(value, absent) && (d.KeepFormulas || !d.guard.NeedsQuotes(value)):
		return append(dst, value...), nil
	case d.breaksLine(value):
		return dst, fmt.Errorf("%s has the record delimiter; unset SingleLine", types.Quote(value))
	case d.quote != absent:
		dst, _ = d.appendQuoted(dst, value, d.quote)
	case len(value) == 0 && (!d.KeepEmpty || d.skipsEmptyField()):
		return dst, errors.New("the empty value would not load back as such; set Quote, or KeepEmpty without SkipBlankLines")
	default:
		dst, _, err = d.appendUnquoted(dst, value, end)
	}
	return dst, err
}

// appendLiteral spells a text that NullIf has. A reader spares it only if it has an escape.
func (d *dialect) appendLiteral(dst, value []byte, end string) ([]byte, error) {
	if d.breaksLine(value) {
		return dst, errNullIf(value)
	}
	if d.quote != absent && d.escape != absent {
		if field, escaped := d.appendQuoted(dst, value, d.escape); escaped {
			return field, nil
		}
	}
	if len(value) > 0 && int(value[0]) != d.quote {
		if field, escaped, err := d.appendUnquoted(dst, value, end); escaped && err == nil {
			return field, nil
		}
	}
	return dst, errNullIf(value)
}

func (d *dialect) appendQuoted(dst, value []byte, beforeQuote int) (_ []byte, escaped bool) {
	dst = append(dst, byte(d.quote))
	from := 0
	for i, c := range value {
		if int(c) != d.quote && int(c) != d.escape {
			continue
		}
		before := d.escape
		if int(c) == d.quote {
			before = beforeQuote
		}
		dst, from = append(append(dst, value[from:i]...), byte(before)), i
		escaped = escaped || before == d.escape
	}
	return append(append(dst, value[from:]...), byte(d.quote)), escaped
}

func (d *dialect) appendUnquoted(dst, value []byte, end string) (_ []byte, escaped bool, err error) {
	if d.isTrimmed(value) {
		return dst, false, fmt.Errorf("%s would load back without the white space around it; set Quote, or unset TrimSpace", types.Quote(value))
	}
	for rest := value; len(rest) > 0; {
		n := d.delimiterAt(rest, end)
		if int(rest[0]) == d.escapeUnquoted {
			n = 1
		}
		switch {
		case n > len(rest):
			return dst, false, fmt.Errorf("%s ends in the start of a delimiter; set Quote, or other delimiters", types.Quote(value))
		case n > 0 && d.escapeUnquoted == absent:
			return dst, false, fmt.Errorf("%s has a delimiter; set Quote or EscapeUnquoted, or other delimiters", types.Quote(value))
		case n > 0:
			dst, escaped = append(dst, byte(d.escapeUnquoted)), true
		}
		dst, rest = append(dst, rest[:max(n, 1)]...), rest[max(n, 1):]
	}
	return dst, escaped, nil
}

// delimiterAt returns the length of the delimiter that rest starts with, once end follows it.
func (d *dialect) delimiterAt(rest []byte, end string) int {
	if !d.special[rest[0]] {
		return 0
	}
	delimiters := [...]string{d.field, d.record, ""}
	if d.record == "\n" {
		delimiters[2] = "\r\n"
	}
	for _, delimiter := range delimiters {
		n := min(len(delimiter), len(rest))
		if tail := delimiter[n:]; n > 0 && string(rest[:n]) == delimiter[:n] && tail == end[:min(len(tail), len(end))] {
			return len(delimiter)
		}
	}
	return 0
}
