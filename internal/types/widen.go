package types

import "slices"

// IntDigits is how many digits the largest INT has.
const IntDigits = 19

// WholeDigits returns how many digits an INT or a NUMBER may have before the point.
func (t Type) WholeDigits() int {
	if t.Kind == Int {
		return IntDigits
	}
	return t.Precision - t.Scale
}

// Holds reports whether a column of type narrow can be widened to t, because t has
// every value of narrow unchanged. A type holds itself.
func (t Type) Holds(narrow Type) bool {
	if t.Kind == Number && (narrow.Kind == Number || narrow.Kind == Int) {
		return t.Scale >= narrow.Scale && t.WholeDigits() >= narrow.WholeDigits()
	}
	return t.Kind == narrow.Kind && t.Length >= narrow.Length && t.Precision >= narrow.Precision
}

// PromotesTo reports whether Iceberg lets a field of type t take a wider type. Iceberg's
// text and times have no size, and a decimal may only gain precision.
func (t Type) PromotesTo(wide Type) bool { return t.Kind == wide.Kind && t.Scale == wide.Scale }

// Former is a field id that a column had until a widening gave it a new one, and its
// type then. Data files have the column under that id until they are rewritten.
type Former struct {
	ID   int  `json:"id"`
	Type Type `json:"type"`
}

// FirstID identifies the column through every widening.
func (c Column) FirstID() int {
	if len(c.Formers) > 0 {
		return c.Formers[0].ID
	}
	return c.ID
}

// StoredAs returns the column with the field id and the type under which something has
// it, such as a data file. If has accepts none of its ids, it returns c and false.
func (c Column) StoredAs(has func(fieldID int) bool) (_ Column, found bool) {
	if has(c.ID) {
		return c, true
	}
	for i, former := range slices.Backward(c.Formers) {
		if has(former.ID) {
			c.ID, c.Type = former.ID, former.Type
			c.Formers = c.Formers[:i]
			return c, true
		}
	}
	return c, false
}

// HasFormers reports whether a widening has given any of the columns a new field id.
func HasFormers(columns []Column) bool {
	return slices.ContainsFunc(columns, func(c Column) bool { return len(c.Formers) > 0 })
}
