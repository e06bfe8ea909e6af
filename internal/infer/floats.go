package infer

import (
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/types"
)

// floats tells a column of floats from one whose text only passes for them. The
// log level INF is a float only beside numbers, and the code 1E1 only beside fractions.
type floats struct{ words, codes, fractions bool }

func (f *floats) add(s convert.Shape) {
	isFraction := s.Kind == types.Number && s.Fraction > 0 || s.Kind == types.Float && !s.Code && !s.Word
	f.merge(floats{words: s.Word, codes: s.Code, fractions: isFraction})
}

func (f *floats) merge(other floats) {
	f.words = f.words || other.words
	f.codes = f.codes || other.codes
	f.fractions = f.fractions || other.fractions
}

func (f *floats) areCodes() bool { return f.codes && !f.fractions }

// settle widens the guess for the column's other values, so that it holds the words and codes.
func (f *floats) settle(g guess) guess {
	isNumeric := g.kind == types.Number || g.kind == types.Float
	switch {
	case f.areCodes(), f.words && !isNumeric:
		g.merge(guess{kind: types.Varchar})
	case f.words:
		g.merge(guess{kind: types.Float})
	}
	return g
}
