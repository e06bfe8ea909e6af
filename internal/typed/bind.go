package typed

import (
	"iter"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/simd"
	"github.com/penstock/penstock/internal/types"
)

// Slot is a column that a field can fill.
type Slot struct {
	types.Column
	Position    int  // among the table's columns
	HasFallback bool // so a row may lack it even if it is NOT NULL
}

func (s *Slot) isRequired() bool { return s.NotNull && !s.HasFallback }

// Target is the columns that rows are bound to. It is safe for concurrent use.
type Target struct {
	slots      []Slot
	converters []*convert.Converter // by slot
	byName     map[string]int       // slots, by folded name
	required   int                  // counts slots
	exactNames bool
	spellers   sync.Pool // of *speller
}

// NewTarget takes the options that the parser converts with. With exactNames, case matters.
// It returns nil if a type or an option is not valid, which is for the parser to report.
func NewTarget(slots []Slot, options convert.Options, exactNames bool) *Target {
	t := &Target{slots: slots, byName: make(map[string]int, len(slots)), exactNames: exactNames}
	for i, s := range slots {
		converter, err := convert.New(s.Type, options.For(s.Column))
		if err != nil {
			return nil
		}
		t.converters = append(t.converters, converter)
		t.byName[types.Fold(s.Name)] = i
		if s.isRequired() {
			t.required++
		}
	}
	return t
}

// Bind converts the rows for a target, which may be nil. It reports whether each field
// has a column, and each row would load. If not, the rows are for the parser.
func (r *Rows) Bind(t *Target) bool {
	if t != nil && t == r.target {
		return true
	}
	r.target = nil
	if t == nil || !r.match(t) {
		return false
	}
	for i := range r.fields {
		f := &r.fields[i]
		fits := t.convert(f)
		if !fits || !t.allowsNulls(f) {
			return false
		}
	}
	r.trim()
	r.target = t
	return true
}

// IsBound reports whether the latest Bind succeeded.
func (r *Rows) IsBound() bool { return r.target != nil }

// match gives each field a slot of its own, and leaves out no slot that is required.
func (r *Rows) match(t *Target) bool {
	taken, required := make([]bool, len(t.slots)), 0
	for i := range r.fields {
		f := &r.fields[i]
		slot, ok := t.byName[f.folded]
		if !ok || taken[slot] {
			return false
		}
		differsInCase := t.exactNames && t.slots[slot].Name != f.name
		if differsInCase || !utf8.ValidString(f.name) {
			return false
		}
		f.slot, taken[slot] = slot, true
		if t.slots[slot].isRequired() {
			required++
		}
	}
	return required == t.required
}

func (t *Target) convert(f *field) bool {
	kind, converter := f.values.Type.Kind, t.converters[f.slot]
	if (kind == types.Varchar || kind == types.Variant) && !isText(&f.values) {
		return false
	}
	to := t.slots[f.slot].Type
	empty(&f.converted, to)
	f.isShortened = false
	f.isConverted = f.isFloat32 || !converter.Holds(&f.values)
	if !f.isConverted {
		return true
	}
	var report convert.Report
	if !converter.AppendValues(&f.converted, f.widened(), &report) {
		report.Reset()
		empty(&f.converted, to)
		if !t.convertSpelled(f, &report) {
			return false
		}
	}
	f.isShortened = report.Shortened > 0
	return true
}

// widened returns the values, with those of a float32 as their text has them.
func (f *field) widened() *column.Vector {
	if !f.isFloat32 {
		return &f.values
	}
	wide := f.values
	wide.Floats = make([]float64, len(wide.Floats))
	for row, value := range f.values.Floats {
		wide.Floats[row] = convert.Widen(float32(value))
	}
	return &wide
}

// isText reports whether each row is valid UTF-8: all of them together are, and none starts within a character.
func isText(v *column.Vector) bool {
	text := v.Bytes
	for _, start := range v.Offsets {
		if int(start) < len(text) && !utf8.RuneStart(text[start]) {
			return false
		}
	}
	return simd.Best().ValidUTF8(text)
}

func (t *Target) allowsNulls(f *field) bool {
	slot := &t.slots[f.slot]
	if !slot.NotNull {
		return true
	}
	null := f.result().Null
	if !slot.HasFallback {
		return !slices.Contains(null, true)
	}
	nulls := 0
	for _, isNull := range null {
		if isNull {
			nulls++
		}
	}
	return nulls == len(f.absent)
}

func (f *field) result() *column.Vector {
	if f.isConverted {
		return &f.converted
	}
	return &f.values
}

// Column is what bound rows have for one of the table's columns. Its memory is the rows'.
type Column struct {
	Position int
	// Values has the layout of the column's type, but need not have that type.
	Values *column.Vector
	// Absent is the rows that lack the field, in order. Their values are NULL.
	Absent []int32
	// IsShortened says that values were rounded or cut to fit the type.
	IsShortened bool
}

// Columns yields the columns that bound rows have a field for.
func (r *Rows) Columns() iter.Seq[Column] {
	return func(yield func(Column) bool) {
		for i := range r.fields {
			f := &r.fields[i]
			if !yield(Column{r.target.slots[f.slot].Position, f.result(), f.absent, f.isShortened}) {
				return
			}
		}
	}
}
