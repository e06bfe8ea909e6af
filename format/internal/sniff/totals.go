package sniff

import (
	"bytes"
	"context"
	"math"
	"regexp"
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/types"
)

// A row of totals doubles every sum if it loads, and is lost if it was data after all.
// So a file whose last row adds up the others is refused, where chance cannot explain that.

// marks are the readings under which amounts are added, before a column's own is known.
var marks = [...]string{convert.DecimalPoint, convert.DecimalComma}

const currencySigns = "$£€¥% \u00a0"

// tally adds up the amounts of one column.
type tally struct {
	count, nonZero int
	sums           [len(marks)]float64
}

// add reports whether the value is an amount, with or without a currency.
func (t *tally) add(value []byte, clue convert.Clue) bool {
	if bare := bytes.Trim(value, currencySigns); len(bare) < len(value) {
		value, clue = bare, convert.ClueOf(bare)
	}
	if !clue.IsNumber() {
		return false
	}
	t.count++
	if countSignificant(value) > 0 {
		t.nonZero++
	}
	for i, mark := range marks {
		t.sums[i] += convert.Amount(value, mark)
	}
	return true
}

// hasTotal reports whether one of the amounts is the sum of two or more others, within that share of itself.
func (t *tally) hasTotal(value []byte, tolerance float64) bool {
	for i, mark := range marks {
		total := convert.Amount(bytes.Trim(value, currencySigns), mark)
		if total != 0 && t.nonZero > 2 && math.Abs(t.sums[i]-2*total) <= math.Abs(total)*tolerance {
			return true
		}
	}
	return false
}

// isReachedBy reports whether an amount is as large as the sum so far.
func (t *tally) isReachedBy(value []byte) bool {
	for i, mark := range marks {
		if t.sums[i] > 0 && convert.Amount(bytes.Trim(value, currencySigns), mark) >= t.sums[i] {
			return true
		}
	}
	return false
}

// countSignificant returns how many digits a number has between its leading and its trailing zeros.
func countSignificant(value []byte) (digits int) {
	for _, c := range bytes.TrimFunc(value, func(r rune) bool { return r < '1' || r > '9' }) {
		if '0' <= c && c <= '9' {
			digits++
		}
	}
	return digits
}

var totalLabel = regexp.MustCompile(`(?i)^\s*(grand )?(totals?|totaal|totale|sum|summe|suma|somme|gesamt|razem|итого|合計|合计)\s*:?\s*$`)

// CheckTotals refuses a file whose last row is the totals of the others. The evidence is that of the whole file.
func (s *Sample) CheckTotals(e *Evidence, delimiter string) error {
	row := types.Quote(bytes.Join(e.last, []byte(delimiter)))
	if e.endsInTotals() {
		return types.Errorf(types.CodeColumnCount, "the last row, %s, is the total of the others; SkipTrailer skips it, "+
			"and explicit CSV options load it as data", row)
	}
	if slices.ContainsFunc(e.last, totalLabel.Match) {
		s.warn("the last row, %s, does not add up the others, and is read as data; SkipTrailer skips it", row)
	}
	return nil
}

func (e *Evidence) endsInTotals() bool {
	const (
		exact, rounded = 1e-12, 0.02
		// With nothing else to set the row apart, a match takes this many digits and addends.
		fewestDigits, fewestAddends = 3, 3
	)
	isLabelled := slices.ContainsFunc(e.last, totalLabel.Match)
	isSetApart := e.isSetApart(e.last, 1)
	digits := 0
	for i, value := range e.last {
		t := &e.columns[i].tally
		// Subtotals, as in a pivot table, count each amount once more.
		if isLabelled && (t.hasTotal(value, rounded) || t.withoutSubtotals().hasTotal(value, rounded)) {
			return true
		}
		isCount := string(value) == "3" // 1 and 2 add up to the next id
		if isCount || !t.hasTotal(value, exact) {
			continue
		}
		if isSetApart {
			return true
		}
		if t.nonZero > fewestAddends {
			digits += countSignificant(value)
		}
	}
	return digits >= fewestDigits
}

// withoutSubtotals takes a column that has its rows, their subtotals and their total.
func (t *tally) withoutSubtotals() *tally {
	rest := *t
	for i := range rest.sums {
		rest.sums[i] *= 2.0 / 3
	}
	return &rest
}

// isSetApart reports whether a record alone has no value in some column, or alone has a
// word there. added is 1 if the evidence includes the record, and 0 if not.
func (e *Evidence) isSetApart(record [][]byte, added int) bool {
	rows := 0
	for i := range e.columns {
		_, _, filled := e.columns[i].counts()
		rows = max(rows, filled)
	}
	for i, value := range record[:min(len(record), len(e.columns))] {
		c := &e.columns[i]
		_, _, filled := c.counts()
		if isBlank(value) && filled == rows-added || sortOf(value) == words && c.isTyped() && c.clues[convert.NoClue] == added {
			return true
		}
	}
	return false
}

// MayEndInTotals looks at the end of a file that CanReadOn, with the evidence of its sample.
func (s *Sample) MayEndInTotals(ctx context.Context, o csv.Options, e *Evidence) (bool, error) {
	if e.last == nil {
		return false, nil
	}
	lines, err := s.lastLines(ctx)
	if err != nil {
		return false, err
	}
	o.SkipLines = 0
	records, err := csv.Records(o, lines, true)
	if err != nil {
		return false, err
	}
	var last [][]byte
	for r := range records {
		if len(numbersOf(r)) > 0 {
			last = textsOf(r)
		}
	}
	for i, value := range last[:min(len(last), len(e.columns))] {
		if totalLabel.Match(value) || e.columns[i].tally.isReachedBy(value) {
			return true, nil
		}
	}
	return e.isSetApart(last, 0), nil
}
