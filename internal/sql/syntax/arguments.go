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
	first, name, at := p.Peek(), p.PeekAt(1), p.at
	position := 0
	switch {
	case p.Accept("?"):
		p.positional++
		position = p.positional
	case first.Is(":") && (name.Kind == Numeral || name.Kind == Word):
		p.at += 2
		position, _ = strconv.Atoi(name.Text) // 0 for a name
	case first.Kind == Dollar && p.arguments.Variables[strings.ToUpper(first.Text)] != nil:
		p.Next()
	default:
		return nil
	}
	value := p.arguments.Named[name.Text]
	if first.Kind == Dollar {
		value = p.arguments.Variables[strings.ToUpper(first.Text)]
	} else if first.Is("?") || name.Kind == Numeral {
		if value = nil; 1 <= position && position <= len(p.arguments.Positional) {
			value, p.used = p.arguments.Positional[position-1], max(p.used, position)
		}
	}
	if value == nil {
		p.Fail(first.Errorf(CodeSyntax, "no value is bound to this parameter"))
		return Null()
	}
	literal := *value
	literal.Place, p.bound[at] = first.Place, value
	return &literal
}

// Unused returns how many positional arguments come after the last that a parameter has taken.
func (p *Parser) Unused() int { return len(p.arguments.Positional) - p.used }
