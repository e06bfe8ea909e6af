package sniff

import "github.com/penstock/penstock/internal/convert"

// Numbers chooses the option of that name for each column of a file.
type Numbers struct {
	// Usual is for a column that shows nothing. 1.234 has a decimal point, unless the file
	// has semicolons, or it or another file of its load has numbers such as 1,5.
	Usual string

	evidence *Evidence
	isWhole  bool // the evidence is that of every value
	// commasAreDecimal is the convention among semicolons, where no column goes against it.
	commasAreDecimal bool
}

// Numbers weighs the evidence of the sample's file, whose fields have that delimiter.
func (s *Sample) Numbers(e *Evidence, delimiter string) (Numbers, error) {
	n := Numbers{evidence: e, isWhole: s.Whole, commasAreDecimal: delimiter == ";" && !e.shows(convert.OnlyPoint)}
	s.Habits.DecimalCommas = e.shows(convert.OnlyComma)
	if delimiter == ";" || s.Habits.DecimalCommas {
		n.Usual = convert.EitherMark
		return n, nil
	}
	if !e.hasTyped(func(c *column) bool { return c.hasOpenNumbers() && c.has(convert.OpenPoint) }) {
		return n, nil
	}
	habits, err := s.source.LoadHabits()
	if habits.DecimalCommas {
		n.Usual = convert.EitherMark
	}
	return n, err
}

// Of returns the option for the column at a position. isDeclared says that the user made
// that a column of numbers, so that it holds no lists.
func (n Numbers) Of(position int, isDeclared bool) string {
	if position >= len(n.evidence.columns) {
		return n.Usual
	}
	c := &n.evidence.columns[position]
	switch point, comma := c.has(convert.OnlyPoint), c.has(convert.OnlyComma); {
	case !isDeclared && !c.isTyped():
		return n.Usual
	case n.isWhole && c.marked == 0 && (n.Usual == "" || !c.has(convert.OpenPoint)):
		return n.Usual // which reads them all, and keeps the detected format short
	case !isDeclared && c.mayBeLists() && (point || c.has(convert.OpenComma) || !n.commasAreDecimal):
		return "" // which takes none of them for a number
	case point && comma:
		return convert.EitherMark
	case point:
		return convert.DecimalPoint
	case comma:
		return convert.DecimalComma
	case c.marked > 0:
		return convert.EitherMark
	default:
		return n.Usual
	}
}
