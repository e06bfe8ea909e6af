package syntax

import (
	"strconv"
	"strings"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// Arguments are the values of a text's parameters. Each ? takes the next by
// position, :1 the first, and :name that of the name, in any case.
type Arguments struct {
	Positional []*Node
	Named      map[string]*Node // by the name in upper case
	Variables  map[string]*Node // likewise, for $name
	// AllowUnbound makes a parameter that has no value an Unbound literal, and not an error.
	AllowUnbound bool
}

// Parameter consumes one if it is next, and returns its value. Otherwise it returns nil.
func (p *Parser) Parameter() *Node {
	first, start := p.Peek(), p.at
	value, isParameter := p.argumentOfNext()
	if !isParameter {
		return nil
	}
	if value == nil && p.arguments.AllowUnbound {
		return &Node{Place: first.Place, Value: column.Value{Null: true}, Unbound: true}
	}
	if value == nil {
		p.Fail(first.Errorf(CodeSyntax, "no value is bound to this parameter"))
		return Null()
	}
	if value.Op == list {
		p.Fail(first.Errorf(CodeTypes, "a slice binds only to the whole list of an IN, as in IN (?); for an ARRAY, bind a json.RawMessage"))
		return Null()
	}
	p.bound[start] = value
	literal := *value
	literal.Place = first.Place
	return &literal
}

// listParameter consumes a parameter that is a slice and is all of a list in parentheses,
// and returns its items. If anything else is next, it consumes nothing.
func (p *Parser) listParameter() (items []*Node, ok bool) {
	first, start, positional := p.Peek(), p.at, p.positional
	value, _ := p.argumentOfNext()
	if value == nil || value.Op != list || !p.Is(")") {
		p.at, p.positional = start, positional
		return nil, false
	}
	p.listItems += len(value.Args)
	if p.listItems > maxListItems {
		p.Fail(first.tooLarge(maxListItems, "elements of slices"))
		return nil, true
	}
	p.bound[start] = value
	return value.Args, true
}

// argumentOfNext consumes a parameter or a variable that is set. The value is nil if none is bound.
func (p *Parser) argumentOfNext() (value *Node, isParameter bool) {
	first, second := p.Peek(), p.PeekAt(1)
	switch {
	case p.Accept("?"):
		p.positional++
		return p.argumentAt(p.positional), true
	case first.Is(":") && second.Kind == Numeral:
		p.at += 2
		position, err := strconv.Atoi(second.Text)
		if err != nil || position < 1 {
			p.Fail(first.Errorf(CodeSyntax, "no value is bound to this parameter"))
			return nil, true
		}
		return p.argumentAt(position), true
	case first.Is(":") && second.Kind == Word:
		p.at += 2
		p.usedNames[second.Text] = true
		return p.arguments.Named[second.Text], true
	case first.Kind == Dollar:
		value = p.arguments.Variables[strings.ToUpper(first.Text)]
		if value != nil {
			p.Next()
		}
		return value, value != nil
	default:
		return nil, false
	}
}

// argumentAt takes a position from 1, and returns nil if there are fewer arguments.
func (p *Parser) argumentAt(position int) *Node {
	p.used = max(p.used, position)
	if position > len(p.arguments.Positional) {
		return nil
	}
	return p.arguments.Positional[position-1]
}

// Parameters returns how many values the text read so far takes: those up to its
// highest position, and one for each name.
func (p *Parser) Parameters() int { return p.used + len(p.usedNames) }

// NeedsValue is the error for an unbound parameter on which the columns of a result depend.
func (p Place) NeedsValue() error {
	return p.Errorf(CodeSyntax, "the statement cannot be described until a value is bound to this parameter")
}

// StringValue consumes a string, or a parameter that is one.
func (p *Parser) StringValue() string {
	first := p.Peek()
	parameter := p.Parameter()
	switch {
	case parameter == nil && first.Kind == String:
		return p.Next().Text
	case parameter == nil:
		p.Expected("a string in single quotes")
	case parameter.Unbound:
		p.Fail(first.NeedsValue())
	case parameter.Type.Kind != types.Varchar:
		p.Fail(first.Errorf(CodeTypes, "this parameter must be a string"))
	default:
		return string(parameter.Value.Text)
	}
	return ""
}

// Unused returns how many positional arguments come after the last that a parameter has taken.
func (p *Parser) Unused() int { return max(len(p.arguments.Positional)-p.used, 0) }
