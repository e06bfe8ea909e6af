package format

import (
	"maps"
	"slices"

	"github.com/penstock/penstock/internal/types"
)

// DateOrder says how to read a date such as 03/04/2026. With any but the zero
// value, its parts may be divided by "/", "." or "-", the year may come first,
// and the month may be an English name: "2026/4/3", "20260403", "3 Apr 2026",
// "April 3, 2026". A year must have four digits.
//
// The zero value is Snowflake's AUTO, whose only such date is MM/DD/YYYY.
type DateOrder string

// The date orders.
const (
	DayFirst   DateOrder = "DAY_FIRST"
	MonthFirst DateOrder = "MONTH_FIRST"
	// EitherOrder reads 31/01/2026 and 01/31/2026, and rejects 03/04/2026.
	EitherOrder DateOrder = "EITHER_ORDER"
)

// Numbers says how to read a number such as 1,234. With any but the zero value,
// digits may also be grouped by spaces or apostrophes.
//
// The zero value has a decimal point and no groups.
type Numbers string

// The spellings of numbers.
const (
	DecimalPoint Numbers = "DECIMAL_POINT" // 1,234.5
	DecimalComma Numbers = "DECIMAL_COMMA" // 1.234,5
	// EitherMark reads both of those, and rejects 1,234 and 1.234.
	EitherMark Numbers = "EITHER_MARK"
)

// BinaryFormat is how text spells the values of BINARY columns.
type BinaryFormat string

// The binary formats. The zero value is Hex.
const (
	Hex    BinaryFormat = "HEX"
	Base64 BinaryFormat = "BASE64"
	UTF8   BinaryFormat = "UTF8"
)

// byFoldedName returns a per-column option as package convert takes it.
func byFoldedName[T ~string](byName map[string]T) map[string]string {
	if len(byName) == 0 {
		return nil
	}
	folded := make(map[string]string, len(byName))
	for _, name := range sortedNames(byName) {
		folded[types.Fold(name)] = string(byName[name])
	}
	return folded
}

func sortedNames[T any](byName map[string]T) []string { return slices.Sorted(maps.Keys(byName)) }
