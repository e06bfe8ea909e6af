package columnar

import "strconv"

// hasNullNumber reports whether NullIf lists any number of an array.
func (c *caster) hasNullNumber(a *Array) bool {
	if c.nullNumbers.IsEmpty() || !a.Of.isNumber() {
		return false
	}
	for row := range a.Len() {
		if !a.IsNull(row) && c.isNullNumber(a, row) {
			return true
		}
	}
	return false
}

// isNullNumber reports whether a value is a number that NullIf lists.
func (c *caster) isNullNumber(a *Array, row int) bool {
	if c.nullNumbers.IsEmpty() || !a.Of.isNumber() {
		return false
	}
	c.number = appendPlain(c.number[:0], a, row)
	if c.nullNumbers.Has(c.number) {
		return true
	}
	if !a.Of.Single {
		return false
	}
	// Widening made -999.9000244140625 of what the writer knew as -999.9.
	c.number = strconv.AppendFloat(c.number[:0], a.Floats[row], 'e', -1, 32)
	return c.nullNumbers.Has(c.number)
}

func (t *Type) isNumber() bool {
	return t.Kind == Int || t.Kind == Float || t.Kind == Decimal || t.Kind == Numeral
}
