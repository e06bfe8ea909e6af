package convert

import "github.com/penstock/penstock/internal/types"

// NumberSet holds numbers by value, so that -999, -999.00 and -9.99e2 are one member.
type NumberSet struct{ members []numeral }

// NumbersIn returns the numbers among some texts. A code such as 007 is no number.
func NumbersIn(texts []string) NumberSet {
	var s NumberSet
	for _, text := range texts {
		if Numeral([]byte(text)).Kind == types.Varchar {
			continue
		}
		if n, ok := scanNumeral([]byte(text)); ok {
			s.members = append(s.members, n)
		}
	}
	return s
}

// IsEmpty reports whether the set has no number.
func (s NumberSet) IsEmpty() bool { return len(s.members) == 0 }

// Has reports whether text is a number of the set.
func (s NumberSet) Has(text []byte) bool { return len(s.members) > 0 && s.search(text) }

func (s NumberSet) search(text []byte) bool {
	n, ok := scanNumeral(text)
	if !ok {
		return false
	}
	for i := range s.members {
		if n.equals(&s.members[i]) {
			return true
		}
	}
	return false
}

func (n *numeral) equals(other *numeral) bool {
	if n.len() == 0 || other.len() == 0 { // zero, whatever its sign and exponent
		return n.len() == other.len()
	}
	if n.negative != other.negative || n.point != other.point {
		return false
	}
	for i := range max(n.len(), other.len()) {
		if n.digit(i) != other.digit(i) {
			return false
		}
	}
	return true
}
