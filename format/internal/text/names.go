package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// Names finds the field of a plan that a header name or a key stands for.
type Names struct {
	plan   *parse.Plan
	fields map[string]int
}

// What Names.Field returns for a name that has no field.
const (
	Unknown = -1
	Filled  = -2 // its column is filled in another way
)

// NewNames indexes the plan's fields by their columns' names.
func NewNames(plan *parse.Plan) Names {
	n := Names{plan: plan, fields: make(map[string]int, len(plan.Columns))}
	for _, c := range plan.Columns {
		n.fields[n.key(c.Name)] = Filled
	}
	for i := range plan.Fields {
		n.fields[n.key(n.of(i))] = i
	}
	return n
}

func (n Names) of(field int) string {
	f := n.plan.Fields[field]
	return cmp.Or(f.Name, n.plan.Columns[f.Column].Name)
}

// Field returns an index in the plan's fields, or one below zero.
func (n Names) Field(name string) int {
	if i, ok := n.fields[n.key(name)]; ok {
		return i
	}
	return Unknown
}

func (n Names) key(name string) string {
	if n.plan.Match == parse.ByExactName {
		return name
	}
	return types.Fold(name)
}

// Refuses reports whether a name that is Unknown is a fault.
func (n Names) Refuses() bool { return n.plan.RefusesUnmatched() }

// Evolves reports whether the table may get a column for a name that is Unknown.
func (n Names) Evolves() bool { return n.plan.Unmatched != "" }

// Refusal returns the fault of a name that is Unknown. isFilled says which of the
// plan's fields the name's file or record has.
func (n Names) Refusal(name string, isFilled func(field int) bool) *types.Error {
	var lacking []string
	for field := range n.plan.Fields {
		if !isFilled(field) {
			lacking = append(lacking, n.of(field))
		}
	}
	if len(lacking) == 1 {
		return n.plan.Refusal("field", name, lacking[0])
	}
	return n.plan.Refusal("field", name, types.Nearest(name, lacking))
}

// The positions of a field that a file does not have.
const (
	Missing      = 1 << 30     // its column is NULL
	LeftToCaller = Missing + 1 // its column has a parse.Fallback
)

// Bind finds each field of the plan among the names that a whole file has. It
// refuses names that match nothing at all, and a name with no column unless the
// plan lets that go. It warns of any other difference.
func (n Names) Bind(names []string, fallbacks parse.Fallbacks) (positions []int, warnings []string, err *types.Error) {
	positions = slices.Repeat([]int{Missing}, len(n.plan.Fields))
	var unmatched []string
	for position, name := range names {
		switch i := n.Field(name); {
		case i < 0:
			unmatched = append(unmatched, name)
		case positions[i] != Missing:
			return nil, nil, types.Errorf(types.CodeColumnCount, "fields %d and %d both name the column %s",
				positions[i]+1, position+1, types.Quote(name))
		default:
			positions[i] = position
		}
	}
	matched := len(unmatched) < len(names)
	unknown := slices.IndexFunc(unmatched, func(name string) bool { return n.Field(name) == Unknown })
	if unknown >= 0 && n.Refuses() && (matched || n.Evolves()) {
		return nil, nil, n.Refusal(unmatched[unknown], func(field int) bool { return positions[field] != Missing })
	}
	if !matched {
		return nil, nil, n.noMatch(names)
	}

	var nulls []string
	for field, position := range positions {
		switch {
		case position != Missing:
		case fallbacks.Of(field) != parse.NoFallback:
			positions[field] = LeftToCaller
		default:
			nulls = append(nulls, n.of(field))
		}
	}
	if len(unmatched) > 0 && !n.plan.Picked {
		warnings = append(warnings, Unmatched(unmatched))
	}
	if len(nulls) > 0 {
		warnings = append(warnings, "NULL in every row, because the file lacks it: "+List(nulls))
	}
	return positions, warnings, nil
}

func (n Names) noMatch(names []string) *types.Error {
	wanted := make([]string, len(n.plan.Fields))
	for field := range wanted {
		wanted[field] = n.of(field)
	}
	if n.plan.Picked {
		return types.Errorf(types.CodeColumnCount, "no name (%s) is, in this case, one of those selected (%s)", List(names), List(wanted))
	}
	return types.Errorf(types.CodeColumnCount, "no name (%s) is that of a column (%s)", List(names), List(wanted))
}

// Shortened words the warning for columns whose values lost digits.
func Shortened(plan []types.Column, columns []int) string {
	var names []string
	for _, col := range slices.Sorted(slices.Values(columns)) {
		names = append(names, plan[col].Name)
	}
	return "values were rounded or cut to fit their type in: " + List(names)
}

// mostListed bounds the names in one message.
const mostListed = 8

// List quotes the first few of the names for a message.
func List(names []string) string {
	quoted := make([]string, min(len(names), mostListed))
	for i := range quoted {
		quoted[i] = types.Quote(names[i])
	}
	if len(names) > mostListed {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}

// Unmatched words the warning for names in a file that match no column.
func Unmatched(names []string) string {
	return fmt.Sprintf("not loaded, because no column has that name: %s", List(names))
}

// NullIf is the set of texts that stand for NULL.
type NullIf []string

// Has reports whether text stands for NULL.
func (n NullIf) Has(text []byte) bool {
	for _, null := range n {
		if null == string(text) {
			return true
		}
	}
	return false
}

// IsSpace reports whether c is white space that TrimSpace strips.
func IsSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

// Trim strips white space from both ends. It never returns nil for other text.
func Trim(text []byte) []byte {
	for len(text) > 0 && IsSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	for len(text) > 0 && IsSpace(text[0]) {
		text = text[1:]
	}
	return text
}
