// Package rowjson spells Go values and Arrow records as lines of JSON, the
// form in which channels hand rows to the parser. Unlike encoding/json it
// allocates nothing for plain values, spells NaN and the infinities, and leaves
// invalid UTF-8 for the parser to reject.
package rowjson

import (
	"database/sql/driver"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/spell"
)

// Encoder remembers how to spell each type. The zero value is ready, and safe
// for concurrent use.
type Encoder struct {
	// Limit, unless it is zero, is the size past which no more rows are spelled.
	Limit int

	values    sync.Map // of spellValue, by reflect.Type
	copies    sync.Map // of *sync.Pool, likewise
	layouts   sync.Map // of *Layout, by type and keys
	noColumns Columns
}

func (e *Encoder) hasRoom(dst []byte) bool { return e.Limit == 0 || len(dst) <= e.Limit }

// spellValue appends a value.
type spellValue func(dst []byte, v reflect.Value) ([]byte, error)

func cached[V any](cache *sync.Map, t reflect.Type, build func(reflect.Type) V) V {
	found, ok := cache.Load(t)
	if !ok {
		found, _ = cache.LoadOrStore(t, build(t))
	}
	return found.(V)
}

func (e *Encoder) dynamic(dst []byte, v reflect.Value) ([]byte, error) {
	if !v.IsValid() {
		return append(dst, "null"...), nil
	}
	return cached(&e.values, v.Type(), e.speller)(dst, v)
}

func (e *Encoder) speller(t reflect.Type) spellValue {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer || kind == reflect.Interface:
		return func(dst []byte, v reflect.Value) ([]byte, error) { return e.dynamic(dst, v.Elem()) }
	case t == timeType:
		return spellTime
	case t == reflect.TypeFor[big.Rat]():
		return spellRat
	case implements[encoding.TextMarshaler](t) && !implements[json.Marshaler](t):
		return marshalText
	case isMarshaler(t):
		return marshal
	case implements[driver.Valuer](t):
		return e.valuer
	case implements[error](t):
		return func(dst []byte, v reflect.Value) ([]byte, error) {
			return spell.Quoted(dst, pointerTo(v).(error).Error()), nil
		}
	case kind == reflect.Struct && t.ConvertibleTo(timeType):
		return func(dst []byte, v reflect.Value) ([]byte, error) { return spellTime(dst, v.Convert(timeType)) }
	case kind == reflect.Struct && t.NumField() > 0 && !slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported):
		return func(dst []byte, _ reflect.Value) ([]byte, error) {
			return dst, fmt.Errorf("%s has no exported field and no marshaler, so it would load as {}", t)
		}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return func(dst []byte, v reflect.Value) ([]byte, error) {
			if v.IsNil() {
				return append(dst, "null"...), nil
			}
			return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes()), '"'), nil
		}
	default:
		return plainSpeller(t)
	}
}

// IsPlain reports whether a type's values are spelled by what they hold, and by no method of theirs.
func IsPlain(t reflect.Type) bool {
	return t == timeType || !isMarshaler(t) && !implements[driver.Valuer](t) && !implements[error](t)
}

func isMarshaler(t reflect.Type) bool {
	return implements[json.Marshaler](t) || implements[encoding.TextMarshaler](t) || t == reflect.TypeFor[json.Number]()
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

var timeType = reflect.TypeFor[time.Time]()

func spellTime(dst []byte, v reflect.Value) ([]byte, error) {
	when, _ := reflect.TypeAssert[time.Time](v)
	return append(spell.AtOffset(append(dst, '"'), when), '"'), nil
}

// spellRat writes 3/2 as 1.5, which a NUMBER takes. What no decimal holds stays a fraction.
func spellRat(dst []byte, v reflect.Value) ([]byte, error) {
	r := pointerTo(v).(*big.Rat)
	digits, isExact := r.FloatPrec()
	if !isExact {
		return marshalText(dst, v)
	}
	return spell.Quoted(dst, r.FloatString(digits)), nil
}

func plainSpeller(t reflect.Type) spellValue {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return func(dst []byte, v reflect.Value) ([]byte, error) { return strconv.AppendBool(dst, v.Bool()), nil }
	case t.Kind() == reflect.String:
		return func(dst []byte, v reflect.Value) ([]byte, error) { return spell.Quoted(dst, v.String()), nil }
	case zero.CanInt():
		return func(dst []byte, v reflect.Value) ([]byte, error) { return strconv.AppendInt(dst, v.Int(), 10), nil }
	case zero.CanUint():
		return func(dst []byte, v reflect.Value) ([]byte, error) { return strconv.AppendUint(dst, v.Uint(), 10), nil }
	case zero.CanFloat():
		return func(dst []byte, v reflect.Value) ([]byte, error) {
			return spell.JSONFloat(dst, v.Float(), t.Bits()), nil
		}
	default:
		return marshal
	}
}

// pointerTo reaches the methods of both receivers.
func pointerTo(v reflect.Value) any {
	if v.CanAddr() {
		return v.Addr().Interface()
	}
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer.Interface()
}

func marshal(dst []byte, v reflect.Value) ([]byte, error) {
	buffer := sink{dst}
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(pointerTo(v)); err != nil {
		return dst, err
	}
	return buffer.text[:len(buffer.text)-1], nil
}

// marshalText spares ids and addresses the cost of marshal, which still takes every text that may need an escape.
func marshalText(dst []byte, v reflect.Value) ([]byte, error) {
	text, err := pointerTo(v).(encoding.TextMarshaler).MarshalText()
	if err != nil || slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c > '~' }) {
		return marshal(dst, v)
	}
	return spell.Quoted(dst, text), nil
}

type sink struct{ text []byte }

func (s *sink) Write(p []byte) (int, error) {
	s.text = append(s.text, p...)
	return len(p), nil
}

// valuer serves sql.NullString and its like.
func (e *Encoder) valuer(dst []byte, v reflect.Value) ([]byte, error) {
	value, err := pointerTo(v).(driver.Valuer).Value()
	if err != nil {
		return dst, err
	}
	if _, again := value.(driver.Valuer); again {
		return marshal(dst, reflect.ValueOf(value))
	}
	return e.dynamic(dst, reflect.ValueOf(value))
}
