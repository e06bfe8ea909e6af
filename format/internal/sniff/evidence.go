package sniff

import (
	"bytes"
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/internal/convert"
)

// Evidence is what the values of each column show about how its numbers and dates are
// spelled. Only a column's own values settle that. The rest of the file can only
// raise a doubt, which leaves a value to be rejected or kept as text.
type Evidence struct {
	columns []column
	// last is the latest record that has a number, which may be a row of totals.
	last [][]byte
	// labelledTotal is the first record that says it is a total, and is.
	labelledTotal [][]byte
}

type column struct {
	clues [convert.Clues]int
	// lists counts the numbers that may as well be lists, and marked all that need the option Numbers.
	lists, marked int
	tally         tally
}

// Evidence returns what the sample's values show, under those options.
func (s *Sample) Evidence(o csv.Options) (*Evidence, error) {
	records, err := csv.Records(o, s.Text, s.Whole)
	if err != nil {
		return nil, err
	}
	e := &Evidence{}
	var header *csv.Record
	for r := range records {
		if o.Header && header == nil {
			header = &r
		} else if r.Fault == nil && (header == nil || !areSame(r, *header)) {
			e.Add(textsOf(r))
		}
	}
	return e, nil
}

// Add takes the values of one record.
func (e *Evidence) Add(values [][]byte) {
	for len(e.columns) < len(values) {
		e.columns = append(e.columns, column{})
	}
	e.noteLabelledTotal(values)
	hasNumber := false
	for i, value := range values {
		hasNumber = e.columns[i].add(value) || hasNumber
	}
	if !hasNumber {
		return
	}
	e.last = slices.Grow(e.last[:0], len(values))[:len(values)]
	for i, value := range values {
		e.last[i] = append(e.last[i][:0], value...)
	}
}

// add reports whether the value is an amount.
func (c *column) add(value []byte) bool {
	const enoughText = 1000
	if isBlank(value) {
		return false
	}
	if c.clues[convert.NoClue] > enoughText && c.tally.count == 0 && !c.isTyped() {
		c.clues[convert.NoClue]++
		return false
	}
	clue := convert.ClueOf(value)
	c.clues[clue]++
	if clue.IsNumber() && clue != convert.PlainInteger && !convert.IsPlainNumber(value) {
		c.marked++
		if convert.MayBeList(value) {
			c.lists++
		}
	}
	return c.tally.add(value, clue)
}

// isBlank knows the usual ways to write that there is no value.
func isBlank(value []byte) bool {
	if value = bytes.TrimSpace(value); len(value) > len("#N/A") {
		return false
	}
	for _, blank := range [...]string{"", "-", ".", "?", "NA", "N/A", "#N/A", "NaN", "null", "None", `\N`} {
		if len(value) == len(blank) && bytes.EqualFold(value, []byte(blank)) {
			return true
		}
	}
	return false
}

// counts returns how many values are numbers, how many dates, and how many there are.
func (c *column) counts() (numbers, dates, all int) {
	for clue, n := range c.clues {
		all += n
		if convert.Clue(clue).IsNumber() {
			numbers += n
		} else if convert.Clue(clue) != convert.NoClue {
			dates += n
		}
	}
	return numbers, dates, all
}

func (c *column) isTyped() bool {
	numbers, dates, all := c.counts()
	return 2*max(numbers, dates) > all
}

func (c *column) has(clue convert.Clue) bool { return c.clues[clue] > 0 }

// dateOrder returns the order that the column settles, or else EitherOrder.
func (c *column) dateOrder() string {
	switch day, month := c.has(convert.OnlyDayFirst), c.has(convert.OnlyMonthFirst); {
	case day && !month:
		return convert.DayFirst
	case month && !day:
		return convert.MonthFirst
	default:
		return convert.EitherOrder
	}
}

// mayBeLists reports whether each value with a comma or a space could be a list of whole numbers.
func (c *column) mayBeLists() bool {
	return c.lists > 0 && c.lists == c.marked && !c.has(convert.OpenPoint)
}

// hasOpenNumbers reports whether the column has numbers such as 1,234, and none that shows its decimal mark.
func (c *column) hasOpenNumbers() bool {
	return (c.has(convert.OpenComma) || c.has(convert.OpenPoint)) && !c.has(convert.OnlyPoint) && !c.has(convert.OnlyComma)
}

func (c *column) hasOpenDates() bool {
	return c.has(convert.OpenOrder) && !c.has(convert.OnlyDayFirst) && !c.has(convert.OnlyMonthFirst)
}

// HasOpenNumbers reports whether more values might settle how some column's numbers are read.
func (e *Evidence) HasOpenNumbers() bool {
	return e.hasTyped(func(c *column) bool { return c.hasOpenNumbers() || c.mayBeLists() })
}

// HasOpenDates is HasOpenNumbers for dates.
func (e *Evidence) HasOpenDates() bool { return e.hasTyped((*column).hasOpenDates) }

func (e *Evidence) hasTyped(matches func(*column) bool) bool {
	for i := range e.columns {
		if c := &e.columns[i]; matches(c) && c.isTyped() {
			return true
		}
	}
	return false
}

func (e *Evidence) shows(clue convert.Clue) bool {
	return e.hasTyped(func(c *column) bool { return c.has(clue) })
}

// DateOrder returns that of the column at a position.
func (e *Evidence) DateOrder(position int) string {
	if position >= len(e.columns) {
		return convert.EitherOrder
	}
	return e.columns[position].dateOrder()
}
