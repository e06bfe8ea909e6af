package csv

import (
	"errors"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/types"
)

// endOfDump is the line after the last row of a PostgreSQL dump.
const endOfDump = `\.`

func (d *dialect) escapeWithBackslashes() error {
	for _, escape := range []int{d.escape, d.escapeUnquoted} {
		if escape != absent && escape != '\\' {
			return errors.New("the option Backslashes cannot go with another Escape or EscapeUnquoted")
		}
	}
	d.escape, d.escapeUnquoted = '\\', '\\'
	return nil
}

// Unescape returns the byte that a backslash and c stand for in a dump of
// PostgreSQL, MySQL or ClickHouse. Delimiters and backslashes stand for themselves.
func Unescape(c byte) (meant byte, ok bool) {
	switch c {
	case 'n':
		return '\n', true
	case 't':
		return '\t', true
	case 'r':
		return '\r', true
	case 'b':
		return '\b', true
	case 'f':
		return '\f', true
	case 'v':
		return '\v', true
	case '0':
		return 0, true
	case '"', '\'':
		return c, true
	}
	return 0, false
}

// unescapeAt replaces the escape at i, if the option Backslashes gives it a meaning of its own.
func (t *tokenizer) unescapeAt(i int, value *pieces) bool {
	if !t.Backslashes || i+1 == len(t.data) || t.delimiterAt(t.data, i+1) > 0 {
		return false
	}
	meant, ok := Unescape(t.data[i+1])
	if ok {
		value.replacePair(t.data, i, meant)
	}
	return ok
}

// In statements the backslash escapes by default, so a value such as C:\data\ swallows
// the delimiter after it. Where the count of fields is checked, that check fails. Where
// it is not, the record is compared with the file's first that escapes no delimiter.

// usualWidthWindow is how far into a file that record is looked for.
const usualWidthWindow = 64 << 10

// findUsualWidth reports whether it has seen enough of the data.
func (g *grammar) findUsualWidth(data []byte, final bool) bool {
	if g.layout.width != 0 || g.escapeUnquoted == absent || g.Backslashes {
		return true
	}
	window := data[:min(len(data), usualWidthWindow)]
	t := tokenizer{dialect: g.dialect, data: window, final: final && len(data) < usualWidthWindow, scratch: new([]byte)}
	for start := 0; start < len(window) && t.next(start) == complete; start = t.record.end {
		if t.record.escapedDelimiters == 0 && t.record.contentEnd > start {
			g.layout.usualWidth = t.record.count
			return true
		}
	}
	return final || len(data) >= usualWidthWindow
}

// isJoined reports whether a record has the right width only if its backslashes are data.
func (p *parser) isJoined(r *record) bool {
	if r.escapedDelimiters == 0 || p.Backslashes {
		return false
	}
	if r.endsInEscapedLineEnd {
		return true
	}
	width := max(p.layout.width, p.layout.usualWidth)
	if width == 0 {
		return r.count < p.layout.used && r.count+r.escapedDelimiters >= p.layout.used
	}
	return r.count != width && r.count+r.escapedDelimiters == width*(1+r.escapedLineEnds)
}

func (p *parser) rejectJoined(start int, r *record) {
	r.faultAt, r.faultField = start, text.Missing
	r.fault = types.Errorf(types.CodeColumnCount, "in the record %s, a value ends with the escape character, which joins it to the next; "+
		"if that character is data, set EscapeUnquoted to None", types.Quote(p.in.Data[start:r.contentEnd]))
}
