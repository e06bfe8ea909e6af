package convert

import (
	"bytes"

	"github.com/penstock/penstock/internal/types"
)

// Clue is what one text shows about the options that its file needs.
type Clue uint8

// The clues.
const (
	NoClue         Clue = iota // it is neither a number nor a date
	PlainInteger               // 1234
	SpacedInteger              // 1 234
	OnlyPoint                  // 1.5 and 1,234.5
	OnlyComma                  // 1,5 and 1.234,5
	OpenPoint                  // 1.234
	OpenComma                  // 1,234
	PlainDate                  // 2026-04-03 and 3 Apr 2026
	OnlyDayFirst               // 31/01/2026
	OnlyMonthFirst             // 01/31/2026
	OpenOrder                  // 03/04/2026
	Clues                      // their number
)

// IsNumber reports whether the text was a number.
func (c Clue) IsNumber() bool { return PlainInteger <= c && c <= OpenComma }

// ClueOf reads a text in every way that an option allows.
func ClueOf(text []byte) Clue {
	const longest = 48
	if text = trimSpace(text); len(text) == 0 || len(text) > longest {
		return NoClue
	}
	if isAllDigits(text) {
		return PlainInteger
	}
	switch point, comma := fitsMark(text, '.'), fitsMark(text, ','); {
	case isLabel(text):
		return NoClue
	case point && !comma:
		return OnlyPoint
	case comma && !point:
		return OnlyComma
	case point && bytes.IndexByte(text, '.') >= 0:
		return OpenPoint
	case point && bytes.IndexByte(text, ',') >= 0:
		return OpenComma
	case point && Numeral(text).Kind == types.Varchar && text[0] != '+' && text[0] != '-' && text[0] != '0':
		return SpacedInteger
	case point:
		return PlainInteger
	}
	if r, o := parseReading(text, nil, types.TimestampNTZ, EitherOrder); o == converted || o == ambiguous {
		return [...]Clue{0: PlainDate, dayOrder: OnlyDayFirst, monthOrder: OnlyMonthFirst, bothOrders: OpenOrder}[r.order]
	}
	if _, o := parseReading(text, nil, types.Time, ""); o == converted {
		return PlainDate
	}
	return NoClue
}

// MayBeList reports whether a text that is a number may as well be several whole
// numbers: 1,5 and 101,102 may, but 1,05 and 1.234,5 may not. One point makes no list.
func MayBeList(text []byte) bool {
	_, rest := cutSign(trimSpace(text))
	_, rest = cutDigits(rest)
	if len(rest) == 0 || bytes.IndexByte([]byte(",. "), rest[0]) < 0 {
		return false
	}
	separator := rest[0]
	if separator == '.' && bytes.Count(rest, []byte(".")) == 1 {
		return false
	}
	for len(rest) > 0 && rest[0] == separator {
		var digits []byte
		digits, rest = cutDigits(rest[1:])
		if len(digits) > 1 && digits[0] == '0' {
			return false
		}
	}
	return len(rest) == 0
}

// IsPlainNumber reports whether a text is a number with no option.
func IsPlainNumber(text []byte) bool {
	_, ok := scanNumeral(trimSpace(text))
	return ok
}

// Amount returns a text's value under a value of Numbers, or 0 if it is no number.
func Amount(text []byte, numbers string) float64 {
	var room [48]byte
	plain, o := respell(room[:0], text, numbers)
	if o.failed() || !IsPlainNumber(plain) {
		return 0
	}
	amount, _ := parseFloat(plain)
	return amount
}
