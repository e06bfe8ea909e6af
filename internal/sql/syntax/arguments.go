package syntax

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/jsonscan"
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

// LiteralOf returns the literal for a Go value: nil, a boolean, a number, a
// string, bytes, a json.RawMessage, a time, or a pointer to one.
func LiteralOf(value any) (*Node, error) {
	v := reflect.Indirect(reflect.ValueOf(value))
	of := func(k types.Kind, v column.Value) (*Node, error) { return &Node{Type: types.Of(k), Value: v}, nil }
	switch {
	case !v.IsValid():
		return Null(), nil
	case v.Kind() == reflect.Bool:
		return of(types.Boolean, column.Value{Bool: v.Bool()})
	case v.CanInt():
		return of(types.Int, column.Value{Int: v.Int()})
	case v.CanUint():
		return numberLiteral(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		return of(types.Float, column.Value{Float: v.Float()})
	case v.Kind() == reflect.String && !utf8.ValidString(v.String()):
		return nil, fmt.Errorf("the string %s is not valid UTF-8; pass bytes", types.Quote(v.String()))
	case v.Kind() == reflect.String:
		return Text(v.String()), nil
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		return variantLiteral(v.Bytes())
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return of(types.Binary, column.Value{Null: v.IsNil(), Text: append([]byte{}, v.Bytes()...)})
	}
	if t, ok := v.Interface().(time.Time); ok {
		return &Node{Type: types.Finest(types.TimestampTZ), Value: column.InstantValue(types.TimestampTZ, t), FromGo: true}, nil
	}
	return nil, fmt.Errorf("a value of type %T cannot be bound", value)
}

// variantLiteral is NULL for a nil document.
func variantLiteral(document []byte) (*Node, error) {
	if document == nil {
		return &Node{Type: types.Of(types.Variant), Value: column.Value{Null: true}}, nil
	}
	if !utf8.Valid(document) {
		return nil, types.Errorf(types.CodeEncoding, "%s is not valid UTF-8", types.Quote(document))
	}
	text, err := new(jsonscan.Scanner).Document(new([]byte), bytes.Clone(document))
	if err != nil {
		return nil, err
	}
	return &Node{Type: types.Of(types.Variant), Value: column.Value{Text: text}}, nil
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
	p.bound[start] = value
	literal := *value
	literal.Place = first.Place
	return &literal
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
