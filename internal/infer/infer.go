// Package infer works out the columns that hold the values of files without damage.
package infer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/types"
)

// Survey is what has been seen of some files' fields. The zero value has seen none.
type Survey struct {
	Fields []*Field
	Rows   int64
	// Documents says why the records cannot be spread over columns, if so.
	Documents string
	// Nameless says that the fields have only their positions, as in CSV with no header.
	Nameless bool

	byName map[string]*Field
}

// Field is what has been seen under one name, in any case.
type Field struct {
	Name     string
	Present  int64 // rows that have it, if only as a NULL
	Nullable bool  // not every file's schema rules out NULL

	guess         guess
	isKey         bool   // of JSON
	typed, other  int64  // values that are numbers, dates and the like, and those that are not
	firstOther    string // quoted
	open, settled bool
	openValue     string
	openOption    string
	floats        floats
	width         width
}

// Field returns that of a name, or nil if no column can have it.
func (s *Survey) Field(name string) *Field {
	key := types.Fold(name)
	if f := s.byName[key]; f != nil {
		return f
	}
	if err := types.CheckName(name); err != nil {
		s.Refuse(err.Error())
		return nil
	}
	if len(s.Fields) == types.MaxColumns {
		s.Refuse(fmt.Sprintf("they have over %d names", types.MaxColumns))
		return nil
	}
	if s.byName == nil {
		s.byName = map[string]*Field{}
	}
	f := &Field{Name: name}
	s.Fields, s.byName[key] = append(s.Fields, f), f
	return f
}

// Find returns the field of a name, or nil.
func (s *Survey) Find(name string) *Field { return s.byName[types.Fold(name)] }

// Refuse notes why the records cannot be spread over columns.
func (s *Survey) Refuse(why string) { s.Documents = cmp.Or(s.Documents, why) }

// Drop forgets a field.
func (s *Survey) Drop(f *Field) {
	s.Fields = slices.DeleteFunc(s.Fields, func(other *Field) bool { return other == f })
	delete(s.byName, types.Fold(f.Name))
}

// Merge adds what another survey has seen.
func (s *Survey) Merge(other *Survey) {
	for _, theirs := range other.Fields {
		if f := s.Field(theirs.Name); f != nil {
			f.Merge(theirs)
		}
	}
	s.Rows += other.Rows
	s.Refuse(other.Documents)
}

// Merge adds what has been seen of another field.
func (f *Field) Merge(other *Field) {
	f.guess.merge(other.guess)
	f.floats.merge(other.floats)
	f.width.merge(other.width)
	f.Present, f.Nullable = f.Present+other.Present, f.Nullable || other.Nullable
	f.typed, f.other, f.firstOther = f.typed+other.typed, f.other+other.other, cmp.Or(f.firstOther, other.firstOther)
	if f.open, f.settled = f.open || other.open, f.settled || other.settled; f.openOption == "" {
		f.openOption, f.openValue = other.openOption, other.openValue
	}
}

// Declare notes the type that a file's schema gives.
func (f *Field) Declare(t types.Type) {
	f.guess.merge(declared(t))
	f.width.declare(t)
	f.floats.add(convert.Shape{Kind: t.Kind, Fraction: t.Scale})
}

// Untyped notes that the values are CSV fields.
func (f *Field) Untyped() { f.guess.untyped, f.Nullable = true, true }

// Add notes a value that is not NULL.
func (f *Field) Add(shape convert.Shape, value []byte) {
	f.floats.add(shape)
	f.width.add(shape, value)
	if shape.Word {
		return // what it is depends on the other values
	}
	f.guess.merge(guessOf(shape))
	if shape.Open != "" && f.openOption == "" {
		f.open, f.openOption, f.openValue = true, shape.Open, types.Quote(value)
	}
	if f.settled = f.settled || shape.Settles; shape.Kind != types.Varchar || shape.Open != "" {
		f.typed++
	} else if f.other++; f.other == 1 {
		f.firstOther = types.Quote(value)
	}
}

// AddText is Add for a field that IsText, where only the length of a value is news.
func (f *Field) AddText(value []byte) { f.width.addText(value) }

// IsText reports whether further values need no shape.
func (f *Field) IsText() bool {
	const enough = 100
	return f.other > enough && f.other > f.typed && f.guess.isText()
}

// HasValue reports whether anything but NULLs has been seen.
func (f *Field) HasValue() bool { return f.guess.kind != 0 || f.floats.words }

// IsOnlyNullKey reports whether it is a JSON key that was never anything but null.
func (f *Field) IsOnlyNullKey() bool { return f.isKey && !f.HasValue() }

// Type returns a type that holds every value, with room for others like them.
func (f *Field) Type() types.Type {
	if k := f.guess.kind; f.open && !f.settled && (k == types.Date || k.IsTimestamp()) {
		return types.Of(types.Varchar)
	}
	g := f.floats.settle(f.guess)
	return g.columnType()
}

// Warning says why a column that looks like numbers or dates is text, if it is.
func (f *Field) Warning() string {
	switch {
	case f.Type().Kind != types.Varchar || f.other > f.typed:
		return ""
	case f.other > 0:
		return fmt.Sprintf("column %s is kept as text, because of the value %s", types.Quote(f.Name), f.firstOther)
	case f.open:
		return fmt.Sprintf("column %s is kept as text, because the data does not settle how to read %s; the option %s does",
			types.Quote(f.Name), f.openValue, f.openOption)
	case f.floats.areCodes():
		return fmt.Sprintf("column %s is kept as text, because values such as 1E1 may be codes, and not numbers with an exponent", types.Quote(f.Name))
	case f.typed > 0:
		return fmt.Sprintf("column %s is kept as text, because no other type holds all its values unchanged", types.Quote(f.Name))
	}
	return ""
}
