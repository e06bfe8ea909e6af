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
// So a file with a row that adds up the others is refused, where chance cannot explain that.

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

// How many times a column's sum counts each amount of a row.
const withTotal, withSubtotals = 2, 3

// hasTotal reports whether one of the amounts is the total of two or more others.
func (t *tally) hasTotal(value []byte, counted float64) bool {
	const floatError = 1e-12
	for i, mark := range marks {
		total := convert.Amount(bytes.Trim(value, currencySigns), mark)
		if total != 0 && t.nonZero > 2 && math.Abs(t.sums[i]-counted*total) <= math.Abs(total)*floatError {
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

var totalLabel = regexp.MustCompile(`(?i)(^|\PL)((sub)?totals?|totaal|totale|sum|summe|suma|somme|gesamt\pL*|overall|razem|итого)($|\PL)|合計|合计|^all$`)

func hasLabel(record [][]byte) bool { return slices.ContainsFunc(record, totalLabel.Match) }

// isNextTotal reports whether an amount is the sum of two or more before it. The sum of
// rounded fractions may be a little off.
func (t *tally) isNextTotal(value []byte) bool {
	const rounding = 0.02
	if t.nonZero < 2 {
		return false
	}
	for i, mark := range marks {
		total := convert.Amount(bytes.Trim(value, currencySigns), mark)
		difference := math.Abs(t.sums[i] - total)
		if total != 0 && (difference == 0 || difference <= math.Abs(total)*rounding && bytes.ContainsAny(value, ".,")) {
			return true
		}
	}
	return false
}

// noteLabelledTotal looks at a record before it is added, wherever in the file it stands.
func (e *Evidence) noteLabelledTotal(record [][]byte) {
	if e.labelledTotal != nil || !slices.ContainsFunc(record, mayBeLabel) {
		return
	}
	for i, value := range record {
		if e.columns[i].tally.isNextTotal(value) && hasLabel(record) {
			for _, value := range record {
				e.labelledTotal = append(e.labelledTotal, bytes.Clone(value))
			}
			return
		}
	}
}

func mayBeLabel(value []byte) bool {
	const shortest, longest = len("all"), 48
	return shortest <= len(value) && len(value) <= longest && value[0] > '9'
}

// CheckTotals refuses a file that has a row of totals. The evidence is that of the whole file.
func (s *Sample) CheckTotals(e *Evidence, delimiter string) error {
	quote := func(row [][]byte) string { return types.Quote(bytes.Join(row, []byte(delimiter))) }
	totals := e.labelledTotal
	if totals == nil && e.endsInTotals() {
		totals = e.last
	}
	if totals != nil {
		return types.Errorf(types.CodeColumnCount, "the row %s is the total of those above it; SkipTrailer skips lines at the end, "+
			"and explicit CSV options load it as data", quote(totals))
	}
	if hasLabel(e.last) {
		s.warn("the last row, %s, does not add up the others, and is read as data; SkipTrailer skips it", quote(e.last))
	}
	return nil
}

// endsInTotals judges the last row. Chance may explain a match of few
// digits or few addends, and the less so the more the row differs from the others.
func (e *Evidence) endsInTotals() bool {
	digits, hasManyAddends, hasOtherValues := 0, false, false
	for i, value := range e.last {
		t := &e.columns[i].tally
		if t.hasTotal(value, withSubtotals) && hasLabel(e.last) {
			return true
		}
		isCount := string(value) == "3" // 1 and 2 add up to the next id
		if isCount || !t.hasTotal(value, withTotal) {
			hasOtherValues = hasOtherValues || !isBlank(value)
			continue
		}
		digits += countSignificant(value)
		hasManyAddends = hasManyAddends || t.nonZero > 3
	}
	if digits > 0 && e.isSetApart(e.last, 1) {
		return hasManyAddends || digits > 1 || !hasOtherValues
	}
	return hasManyAddends && digits > 2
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
	if e.last == nil || e.labelledTotal != nil {
		return e.labelledTotal != nil, nil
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
	const trailerRows = 5
	all := slices.Collect(records)
	var last [][]byte
	for _, r := range all[max(len(all)-trailerRows, 0):] {
		if hasLabel(textsOf(r)) {
			return true, nil
		}
		if len(numbersOf(r)) > 0 {
			last = textsOf(r)
		}
	}
	for i, value := range last[:min(len(last), len(e.columns))] {
		if e.columns[i].tally.isReachedBy(value) {
			return true, nil
		}
	}
	return e.isSetApart(last, 0), nil
}
