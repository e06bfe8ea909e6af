package rowstruct

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
)

// isNested reports whether a type with no method for it is written as an object or an array.
func isNested(t reflect.Type) bool {
	kind := t.Kind()
	return kind == reflect.Struct && !isTime(t) || kind == reflect.Map || kind == reflect.Slice || kind == reflect.Array
}

// variantDecoder leaves nested values to encoding/json. Any other type reads a VARIANT's
// text as it would a VARCHAR, so that a number keeps its digits in a string or a big.Rat.
func variantDecoder(t reflect.Type, from types.Type) (decodeFunc, error) {
	text := types.Of(types.Varchar)
	isOpen := t.Kind() == reflect.Interface && t.NumMethod() == 0
	if isOpen || implements[json.Unmarshaler](t) || isNested(t) && methodDecoder(t, text) == nil {
		return func(value column.Value, to reflect.Value) error { return unmarshal(value.Text, to) }, nil
	}
	decode, err := valueDecoder(t, text)
	if err != nil {
		return nil, fmt.Errorf("%s cannot hold a value of type %s", t, from.Kind)
	}
	return func(value column.Value, to reflect.Value) error {
		if value.Text[0] == '"' {
			value.Text = jsonscan.AppendUnquoted(nil, value.Text)
		}
		return decode(value, to)
	}, nil
}

// unmarshal gives an interface a json.Number, since a float64 could lose digits.
func unmarshal(document []byte, to reflect.Value) error {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	if err := decoder.Decode(to.Addr().Interface()); err != nil {
		return fmt.Errorf("cannot read %s as %s: %w", types.Quote(document), to.Type(), err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s is more than one JSON value", types.Quote(document))
	}
	return nil
}
