package rowstruct

import (
	"bytes"
	"database/sql"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"time"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// decodeFunc sets a Go value, which is zero and addressable.
type decodeFunc func(value column.Value, to reflect.Value) error

var (
	timeType   = reflect.TypeFor[time.Time]()
	bigIntType = reflect.TypeFor[big.Int]()
	numberType = reflect.TypeFor[json.Number]()

	errNull = errors.New("the value is NULL")
)

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func isTime(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(timeType) }
func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// decoderOf takes NULLs too. JSON's null counts as one, since a nil is appended as that.
func decoderOf(t reflect.Type, from types.Type) (decodeFunc, error) {
	decode, err := valueDecoder(t, from)
	if err != nil {
		return nil, err
	}
	decodeNull := nullDecoder(t)
	return func(value column.Value, to reflect.Value) error {
		if value.Null || from.Kind.IsJSON() && value.Text[0] == 'n' {
			return decodeNull(value, to)
		}
		return decode(value, to)
	}, nil
}

func nullDecoder(t reflect.Type) decodeFunc {
	kind := t.Kind()
	hasNil := kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Map || kind == reflect.Slice
	return func(value column.Value, to reflect.Value) error {
		if hasNil {
			return nil
		}
		if scanner, ok := reflect.TypeAssert[sql.Scanner](to.Addr()); ok {
			return scanner.Scan(nil)
		}
		if unmarshaler, ok := reflect.TypeAssert[json.Unmarshaler](to.Addr()); ok && !value.Null && !isTime(t) && t != bigIntType {
			return unmarshaler.UnmarshalJSON([]byte("null")) // which its MarshalJSON may have written
		}
		return errNull
	}
}

// valueDecoder takes only values that are not NULL.
func valueDecoder(t reflect.Type, from types.Type) (decodeFunc, error) {
	switch {
	case t.Kind() == reflect.Pointer:
		decode, err := valueDecoder(t.Elem(), from)
		return func(value column.Value, to reflect.Value) error { return decode(value, allocated(to)) }, err
	case rowjson.IsSQLNull(t):
		decode, err := valueDecoder(t.Field(0).Type, from)
		return func(value column.Value, to reflect.Value) error {
			to.Field(1).SetBool(true)
			return decode(value, to.Field(0))
		}, err
	case from.Kind.IsJSON():
		return variantDecoder(t, from)
	}
	if decode := methodDecoder(t, from); decode != nil {
		return decode, nil
	}
	if decode := plainDecoder(t, from); decode != nil {
		return decode, nil
	}
	return nil, fmt.Errorf("%s cannot hold a value of type %s", t, from.Kind)
}

// methodDecoder returns nil for a type that has no method for such a column.
func methodDecoder(t reflect.Type, from types.Type) decodeFunc {
	readsText := implements[encoding.TextUnmarshaler](t) && from.Kind != types.Binary
	switch {
	case t == timeType && from.Kind != types.Varchar, t == bigIntType:
		return nil // they are read with no text, or a stricter one
	case readsText && (from.Kind == types.Varchar || !implements[sql.Scanner](t)):
		return func(value column.Value, to reflect.Value) error {
			return to.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(textOf(from, value))
		}
	case implements[sql.Scanner](t):
		return func(value column.Value, to reflect.Value) error {
			return to.Addr().Interface().(sql.Scanner).Scan(driverValueOf(from, value))
		}
	case implements[json.Unmarshaler](t) && from.Kind != types.Binary:
		return func(value column.Value, to reflect.Value) error {
			return to.Addr().Interface().(json.Unmarshaler).UnmarshalJSON(jsonOf(from, value))
		}
	default:
		return nil
	}
}

// plainDecoder returns nil if the type cannot hold such a column.
func plainDecoder(t reflect.Type, from types.Type) decodeFunc {
	kind := from.Kind
	switch {
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		return func(value column.Value, to reflect.Value) error {
			to.Set(reflect.ValueOf(naturalValueOf(from, value)))
			return nil
		}
	case isBytes(t) && kind == types.Binary:
		return func(value column.Value, to reflect.Value) error {
			to.SetBytes(append([]byte{}, value.Text...))
			return nil
		}
	case isBytes(t) || kind == types.Binary:
		return nil // a channel would take the other side for base64
	case isNumber(t):
		return numberDecoder(t, from)
	case t.Kind() == reflect.String:
		return func(value column.Value, to reflect.Value) error {
			if kind != types.Varchar {
				value.Text = textOf(from, value)
			}
			to.SetString(string(value.Text))
			return nil
		}
	case t.Kind() == reflect.Bool && kind == types.Boolean:
		return func(value column.Value, to reflect.Value) error {
			to.SetBool(value.Bool)
			return nil
		}
	case isTime(t) && (kind == types.Date || kind.HasClock()):
		return func(value column.Value, to reflect.Value) error {
			*timeIn(to) = value.Clock(kind, nil)
			return nil
		}
	case kind == types.Varchar && (isNested(t) || t.Kind() == reflect.Bool): // which are appended as their JSON
		return func(value column.Value, to reflect.Value) error { return unmarshal(value.Text, to) }
	default:
		return nil
	}
}

func timeIn(v reflect.Value) *time.Time {
	return v.Addr().Convert(reflect.TypeFor[*time.Time]()).Interface().(*time.Time)
}

// textOf returns a copy of a value's text, with times in ISO 8601.
func textOf(t types.Type, v column.Value) []byte {
	switch {
	case t.Kind == types.Varchar:
		return append([]byte{}, v.Text...)
	case t.Kind.IsTimestamp():
		return spell.Timestamp(nil, v.Int, v.Extra, t.Kind.IsZoned())
	default:
		return column.AppendAsText(nil, t, v, nil)
	}
}

// jsonOf returns the JSON that a value would have been appended as.
func jsonOf(t types.Type, v column.Value) []byte {
	isNested := t.Kind == types.Varchar && bytes.IndexAny(v.Text, "{[") == 0 && json.Valid(v.Text)
	switch {
	case isNested:
		return textOf(t, v)
	case t.Kind.IsTimestamp():
		return spell.Quoted(nil, textOf(t, v))
	case t.Kind == types.Number:
		return spell.TrimFraction(textOf(t, v), t.Scale)
	default:
		return column.AppendAsJSON(nil, t, v, nil)
	}
}

// naturalValueOf is what an interface gets.
func naturalValueOf(t types.Type, v column.Value) any {
	if t.Kind == types.Number {
		return json.Number(textOf(t, v))
	}
	return driverValueOf(t, v)
}

// driverValueOf is what database/sql would give a Scanner.
func driverValueOf(t types.Type, v column.Value) any {
	switch t.Kind {
	case types.Boolean:
		return v.Bool
	case types.Int:
		return v.Int
	case types.Float:
		return v.Float
	case types.Number:
		if small := int64(v.Decimal.LowBits()); t.Scale == 0 && v.Decimal == decimal128.FromI64(small) {
			return small
		}
		return string(textOf(t, v))
	case types.Varchar:
		return string(v.Text)
	case types.Binary:
		return append([]byte{}, v.Text...)
	default:
		return v.Clock(t.Kind, nil)
	}
}
