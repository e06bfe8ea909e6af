package pipetest

import (
	"math/big"
	"regexp"

	"github.com/penstock/penstock/internal/types"
)

const numberPattern = `[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3}\b)?`

var (
	wholeNumber    = regexp.MustCompile(`^` + numberPattern + `$`)
	stringOrNumber = regexp.MustCompile(`"(?:\\.|[^"\\])*"|` + numberPattern)
)

// normalizeNumbers gives each number in the columns of those kinds its one spelling, so that
// numbers compare by value. Text that looks like a number stays as it is.
func (g *grid) normalizeNumbers(kinds []types.Kind) {
	for _, row := range g.rows {
		for c, kind := range kinds {
			switch {
			case kind == types.Int || kind == types.Number || kind == types.Float:
				row[c] = normalNumber(row[c])
			case kind.IsJSON():
				row[c] = stringOrNumber.ReplaceAllStringFunc(row[c], normalNumber)
			}
		}
	}
}

func normalNumber(text string) string {
	var value big.Rat
	if !wholeNumber.MatchString(text) {
		return text
	}
	if _, ok := value.SetString(text); !ok {
		return text
	}
	digits, _ := value.FloatPrec() // a decimal is always exact
	return value.FloatString(digits)
}
