// Package formula keeps a spreadsheet from running the text of a CSV file.
//
// A writer puts an apostrophe, the guard, before a formula, and a reader takes
// the guard off. Text that already looks like a guarded formula, such as '=1,
// gets one more apostrophe. Every text therefore reads back as it was written,
// and other text, such as 'tis, is changed by neither side.
//
// Spreadsheets know only the double quote. In a dialect without that quote, a
// spreadsheet also starts a cell after each delimiter or line break within a
// value. Such inner cells are guarded first, and then the start of the value.
package formula

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Apostrophe is the guard.
const Apostrophe = '\''

const (
	signs = "=+-@＝＋－＠" // spreadsheets in East Asian locales take the full-width signs too

	// digitsAndPunctuation can neither call a function nor refer to a cell.
	digitsAndPunctuation = "0123456789 .,-/:()%]}"

	// usualDelimiters are where a spreadsheet may split a line, whatever the file's delimiter is.
	usualDelimiters = ",;\t"
)

var scientific = regexp.MustCompile(`^[+-]([0-9]+[.,]?[0-9]*|[.,][0-9]+)[eE][+-]?[0-9]+$`)

// Guard is the rule for one dialect.
type Guard struct {
	// separators start an inner cell. There are none if double quotes enclose fields.
	separators string
}

// NewGuard returns the rule for a dialect, given whether its quote is the double quote.
func NewGuard(fieldDelimiter string, doubleQuoted bool) Guard {
	switch {
	case doubleQuoted:
		return Guard{}
	case len(fieldDelimiter) == 1 && fieldDelimiter[0] != Apostrophe:
		return Guard{separators: "\r\n" + fieldDelimiter}
	default:
		return Guard{separators: "\r\n"}
	}
}

// HasInnerCells reports whether a guard may stand elsewhere than at the start of a value.
func (g Guard) HasInnerCells() bool { return g.separators != "" }

// MayStart reports whether a value that starts with c could need a guard before it.
func MayStart(c byte) bool { return mayStart[c] }

var mayStart = func() (table [256]bool) {
	for c := range table {
		table[c] = c >= utf8.RuneSelf || isInvisible(rune(c)) || strings.ContainsRune(signs+`'"`, rune(c))
	}
	return table
}()

// Append appends value to dst with the guards that the value needs.
func (g Guard) Append(dst, value []byte) []byte {
	start := len(dst)
	cell, rest := g.cut(value)
	dst = append(dst, cell...)
	for len(rest) > 0 {
		dst = append(dst, rest[0])
		cell, rest = g.cut(rest[1:])
		if g.isFormula(cell) {
			dst = append(dst, Apostrophe)
		}
		dst = append(dst, cell...)
	}
	if g.Needs(dst[start:]) {
		dst = slices.Insert(dst, start, Apostrophe)
	}
	return dst
}

// Needs reports whether a value needs a guard at its start.
func (g Guard) Needs(value []byte) bool {
	// Some spreadsheets drop a tab or a carriage return, and then judge what follows.
	text := bytes.TrimLeft(value, "'")
	return len(text) > 0 && (text[0] == '\t' || text[0] == '\r' || g.isFormula(text))
}

// TrimStart returns a value without the guard at its start.
func (g Guard) TrimStart(value []byte) []byte {
	if len(value) > 0 && value[0] == Apostrophe && g.Needs(value) {
		return value[1:]
	}
	return value
}

// Remove undoes Append. The result is a part of value, or else is appended to scratch.
func (g Guard) Remove(value []byte, scratch *[]byte) []byte {
	value = g.TrimStart(value)
	if !g.mayHaveInnerGuard(value) {
		return value
	}
	start := len(*scratch)
	cell, rest := g.cut(value)
	*scratch = append(*scratch, cell...)
	for len(rest) > 0 {
		*scratch = append(*scratch, rest[0])
		cell, rest = g.cut(rest[1:])
		if g.isFormula(cell) {
			cell = bytes.TrimPrefix(cell, []byte{Apostrophe})
		}
		*scratch = append(*scratch, cell...)
	}
	return (*scratch)[start:]
}

func (g Guard) mayHaveInnerGuard(value []byte) bool {
	if !g.HasInnerCells() || bytes.IndexByte(value, Apostrophe) < 0 {
		return false
	}
	for i := range len(g.separators) {
		if bytes.Contains(value, []byte{g.separators[i], Apostrophe}) {
			return true
		}
	}
	return false
}

// Triggers returns the bytes that a value must have for Append to guard an inner
// cell, or for NeedsQuotes to be true.
func (g Guard) Triggers() string {
	if g.HasInnerCells() {
		return g.separators
	}
	return usualDelimiters
}

// NeedsQuotes reports whether a value should be enclosed in double quotes because
// a spreadsheet that splits at another delimiter would find a formula within.
func (g Guard) NeedsQuotes(value []byte) bool {
	if g.HasInnerCells() {
		return false
	}
	other := Guard{separators: usualDelimiters}
	_, rest := other.cut(value)
	for len(rest) > 0 {
		var cell []byte
		cell, rest = other.cut(rest[1:])
		if g.isFormula(cell) {
			return true
		}
	}
	return false
}

// cut splits text before its first separator.
func (g Guard) cut(text []byte) (cell, rest []byte) {
	i := bytes.IndexAny(text, g.separators)
	if i < 0 {
		return text, nil
	}
	return text[:i], text[i:]
}

// isFormula reports whether a spreadsheet could run a cell, but for any apostrophes before the cell.
func (g Guard) isFormula(cell []byte) bool {
	text := bytes.TrimLeftFunc(bytes.TrimLeft(cell, "'"), isInvisible)
	if g.HasInnerCells() && bytes.HasPrefix(text, []byte(`"`)) {
		// The spreadsheet takes this quote off, and its cell may run on past a
		// separator, so digits here prove nothing.
		return startsWithSign(bytes.TrimLeftFunc(text, func(r rune) bool { return r == '"' || isInvisible(r) }))
	}
	return startsWithSign(text) && !isNumeral(text)
}

func startsWithSign(text []byte) bool {
	first, _ := utf8.DecodeRune(text)
	return strings.ContainsRune(signs, first)
}

// isNumeral reports whether text that starts with a sign is a number, a phone number or the like.
func isNumeral(text []byte) bool {
	if text[0] != '+' && text[0] != '-' {
		return false
	}
	return len(bytes.TrimLeft(text[1:], digitsAndPunctuation)) == 0 || scientific.Match(text)
}

func isInvisible(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff' }
