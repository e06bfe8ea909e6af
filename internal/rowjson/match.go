package rowjson

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/penstock/penstock/internal/types"
)

// Unmatched stands for the position of a field that has no column.
const Unmatched = -1

// Match returns the position of each field's column. First each field takes the column of its
// name, without regard to case. An untagged field that is left then takes a free column whose
// name differs only by underscores within it, as order_id does from OrderID.
func Match(fields []Field, columns []types.Column) ([]int, error) {
	m := matching{fields: fields, columns: columns, positions: slices.Repeat([]int{Unmatched}, len(fields))}
	if err := m.matchBy(types.Fold, func(Field) bool { return true }); err != nil {
		return nil, err
	}
	if err := m.matchBy(WithoutUnderscores, func(f Field) bool { return !f.IsTagged }); err != nil {
		return nil, err
	}
	return m.positions, nil
}

type matching struct {
	fields    []Field
	columns   []types.Column
	positions []int // by field
}

// matchBy pairs the fields and the columns that are still free, and have the same key.
func (m *matching) matchBy(keyOf func(name string) string, takesPart func(Field) bool) error {
	free := map[string][]int{}
	for position, c := range m.columns {
		if !slices.Contains(m.positions, position) {
			free[keyOf(c.Name)] = append(free[keyOf(c.Name)], position)
		}
	}
	for i, f := range m.fields {
		found := free[keyOf(f.Name)]
		if m.positions[i] != Unmatched || !takesPart(f) || len(found) == 0 {
			continue
		}
		name := m.columns[found[0]].Name
		if len(found) > 1 {
			return fmt.Errorf("field %s is ambiguous: it matches the columns %q and %q", f.Name, name, m.columns[found[1]].Name)
		}
		if rival := slices.Index(m.positions, found[0]); rival >= 0 {
			return fmt.Errorf("column %q is ambiguous: it matches the fields %s and %s", name, m.fields[rival].Name, f.Name)
		}
		m.positions[i] = found[0]
	}
	return nil
}

// WithoutUnderscores returns the key by which an untagged field may match a column. It keeps
// the underscores at the ends, since _id is seldom the same thing as id.
func WithoutUnderscores(name string) string {
	inner := strings.Trim(name, "_")
	return types.Fold(strings.Replace(name, inner, strings.ReplaceAll(inner, "_", ""), 1))
}

// ColumnName returns the name of a new column for the field: its tag's, or else its own in snake case.
func (f *Field) ColumnName() string {
	if f.IsTagged {
		return f.Name
	}
	var name strings.Builder
	letters := []rune(f.Name)
	for i, letter := range letters {
		if i > 0 && startsWord(letters[i-1], letter, letters[i+1:]) {
			name.WriteByte('_')
		}
		name.WriteRune(unicode.ToLower(letter))
	}
	return name.String()
}

// startsWord finds the I of OrderID and the S of HTTPServer. A lone s or v after
// capitals belongs to them, as in UserIDs and IPv4.
func startsWord(before, letter rune, after []rune) bool {
	switch {
	case !unicode.IsUpper(letter) || before == '_':
		return false
	case !unicode.IsUpper(before):
		return true
	case len(after) == 0 || !unicode.IsLower(after[0]):
		return false
	case len(after) > 1 && unicode.IsLower(after[1]):
		return true
	default:
		return after[0] != 's' && after[0] != 'v'
	}
}
