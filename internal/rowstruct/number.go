package rowstruct

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"strconv"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

func isNumber(t reflect.Type) bool {
	zero := reflect.Zero(t)
	return zero.CanInt() || zero.CanUint() || zero.CanFloat() || t == bigIntType || t == numberType
}

// numberDecoder never changes an exact value. It returns nil for a column that holds no numbers.
func numberDecoder(t reflect.Type, from types.Type) decodeFunc {
	zero := reflect.Zero(t)
	switch kind := from.Kind; {
	case kind != types.Int && kind != types.Number && kind != types.Float && kind != types.Varchar:
		return nil
	case kind == types.Int && zero.CanInt():
		return func(value column.Value, to reflect.Value) error {
			if to.OverflowInt(value.Int) {
				return overflow(textOf(from, value), t)
			}
			to.SetInt(value.Int)
			return nil
		}
	case kind == types.Float && t.Kind() == reflect.Float64:
		return func(value column.Value, to reflect.Value) error {
			to.SetFloat(value.Float)
			return nil
		}
	case zero.CanFloat():
		isExact := kind == types.Int || kind == types.Number
		return func(value column.Value, to reflect.Value) error { return setFloat(to, textOf(from, value), isExact) }
	case t == numberType:
		return func(value column.Value, to reflect.Value) error { return unmarshal(textOf(from, value), to) }
	default:
		return func(value column.Value, to reflect.Value) error {
			return setInteger(to, spell.TrimFraction(textOf(from, value), from.Scale))
		}
	}
}

func overflow(text []byte, t reflect.Type) error { return fmt.Errorf("%s overflows %s", text, t) }

func setInteger(to reflect.Value, text []byte) error {
	var n big.Int
	if _, ok := n.SetString(string(text), 10); !ok {
		return fmt.Errorf("%s cannot hold %s, which is not a whole number", to.Type(), types.Quote(text))
	}
	switch {
	case to.Type() == bigIntType:
		to.Addr().Interface().(*big.Int).Set(&n)
	case to.CanInt() && n.IsInt64() && !to.OverflowInt(n.Int64()):
		to.SetInt(n.Int64())
	case to.CanUint() && n.IsUint64() && !to.OverflowUint(n.Uint64()):
		to.SetUint(n.Uint64())
	default:
		return overflow(text, to.Type())
	}
	return nil
}

// setFloat takes an exact number only if the float prints as that number, as 19.99 does.
func setFloat(to reflect.Value, text []byte, isExact bool) error {
	bits := to.Type().Bits()
	f, err := strconv.ParseFloat(string(text), bits)
	if errors.Is(err, strconv.ErrRange) {
		return overflow(text, to.Type())
	}
	if err != nil {
		return fmt.Errorf("%s is not a number", types.Quote(text))
	}
	if isExact && strconv.FormatFloat(f, 'f', -1, bits) != withoutTrailingZeros(text) {
		return fmt.Errorf("%s would lose digits of %s; use a string, a json.Number or a big.Rat, or cast the column to FLOAT", to.Type(), text)
	}
	to.SetFloat(f)
	return nil
}

func withoutTrailingZeros(decimal []byte) string {
	_, fraction, _ := bytes.Cut(decimal, []byte("."))
	return string(spell.TrimFraction(decimal, len(fraction)))
}
