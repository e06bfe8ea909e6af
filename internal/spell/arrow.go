package spell

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/float16"
)

// Style says how the values of Arrow arrays are spelled. The zero value has
// binary in hex, and every digit of a decimal's scale.
type Style struct {
	Binary       func(dst, value []byte) []byte
	TrimDecimals bool
	// Offsets writes a TIMESTAMP_TZ at its own offset, and not in UTC.
	Offsets bool
	// OmitNullVariants leaves a NULL VARIANT out of its object, since JSON's null
	// would be a value there.
	OmitNullVariants bool
	// Other appends as JSON a value whose type has no spelling here. The default
	// is a string of Arrow's own spelling.
	Other func(dst []byte, values arrow.Array, row int) ([]byte, error)
}

// Scalar appends the text of one value, which is not NULL, of some array.
type Scalar func(dst []byte, row int) []byte

// Scalar returns nil if the values are not numbers, booleans, strings, bytes or times.
func (s Style) Scalar(values arrow.Array) Scalar {
	if integer := Integers(values); integer != nil {
		return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, integer(row), 10) }
	}
	if value, width := Floats(values); value != nil {
		return func(dst []byte, row int) []byte { return float(dst, value(row), width) }
	}
	if when := Times(values); when != nil {
		return s.timeScalar(values.DataType(), when)
	}
	switch a := values.(type) {
	case *array.Boolean:
		return func(dst []byte, row int) []byte { return strconv.AppendBool(dst, a.Value(row)) }
	case *array.Uint64:
		return func(dst []byte, row int) []byte { return strconv.AppendUint(dst, a.Value(row), 10) }
	case *array.Decimal128:
		return s.decimal(a, func(dst []byte, row int) []byte { return Decimal(dst, a.Value(row), 0) })
	case *array.Decimal256:
		return s.decimal(a, func(dst []byte, row int) []byte { return a.Value(row).BigInt().Append(dst, 10) })
	case Strings:
		return func(dst []byte, row int) []byte { return append(dst, a.Value(row)...) }
	case Binaries:
		encode := s.Binary
		if encode == nil {
			encode = hex.AppendEncode
		}
		return func(dst []byte, row int) []byte { return encode(dst, a.Value(row)) }
	}
	return nil
}

func (s Style) decimal(values arrow.Array, unscaled Scalar) Scalar {
	scale := int(values.DataType().(arrow.DecimalType).GetScale())
	return func(dst []byte, row int) []byte {
		if dst = Point(unscaled(dst, row), len(dst), scale); s.TrimDecimals {
			return TrimFraction(dst, scale)
		}
		return dst
	}
}

func (s Style) timeScalar(t arrow.DataType, when func(row int) time.Time) Scalar {
	switch t := t.(type) {
	case *arrow.TimestampType:
		if s.Offsets && t.TimeZone != "" {
			return func(dst []byte, row int) []byte { return AtOffset(dst, when(row)) }
		}
		return func(dst []byte, row int) []byte { return instant(dst, when(row), t.TimeZone != "") }
	case *arrow.Date32Type, *arrow.Date64Type:
		return func(dst []byte, row int) []byte {
			return bytes.TrimSuffix(instant(dst, when(row), false), []byte("T00:00:00")) // a date64 can hold a time
		}
	default:
		return func(dst []byte, row int) []byte { return Time(dst, when(row).UnixMicro(), when(row).Nanosecond()%1000) }
	}
}

// Strings is an array of text, in any of Arrow's layouts.
type Strings interface{ Value(row int) string }

// Binaries is an array of bytes, in any of Arrow's layouts.
type Binaries interface{ Value(row int) []byte }

// Integers reads an array whose type fits an int64. It returns nil for any other.
func Integers(values arrow.Array) func(row int) int64 {
	switch a := values.(type) {
	case *array.Int8:
		return widen(a.Int8Values())
	case *array.Int16:
		return widen(a.Int16Values())
	case *array.Int32:
		return widen(a.Int32Values())
	case *array.Int64:
		return a.Value
	case *array.Uint8:
		return widen(a.Uint8Values())
	case *array.Uint16:
		return widen(a.Uint16Values())
	case *array.Uint32:
		return widen(a.Uint32Values())
	}
	return nil
}

func widen[T int8 | int16 | int32 | uint8 | uint16 | uint32](values []T) func(row int) int64 {
	return func(row int) int64 { return int64(values[row]) }
}

// Floats reads an array of floats, which need 32 or 64 bits. It returns nil for any other.
func Floats(values arrow.Array) (value func(row int) float64, width int) {
	switch a := values.(type) {
	case *array.Float16:
		return func(row int) float64 { return half(a.Value(row)) }, 32
	case *array.Float32:
		return func(row int) float64 { return float64(a.Value(row)) }, 32
	case *array.Float64:
		return a.Value, 64
	}
	return nil, 0
}

// half mends Arrow's own conversion, which is wrong for subnormal values.
func half(n float16.Num) float64 {
	if bits := n.Uint16(); bits&0x7c00 == 0 {
		return math.Copysign(math.Ldexp(float64(bits&0x3ff), -24), float64(n.Float32()))
	}
	return float64(n.Float32())
}

// Times reads an array of dates, timestamps or times of day, which fall on the
// first day of 1970. A TIMESTAMP_TZ is at its offset, and the rest are in UTC. It
// returns nil for any other array.
func Times(values arrow.Array) func(row int) time.Time {
	switch a := values.(type) {
	case *array.Date32:
		return since1970(a.Date32Values(), 24*60*60, arrow.Second)
	case *array.Date64:
		return since1970(a.Date64Values(), 1, arrow.Millisecond)
	case *array.Time32:
		return since1970(a.Time32Values(), 1, a.DataType().(*arrow.Time32Type).Unit)
	case *array.Time64:
		return withExtras(a, since1970(a.Time64Values(), 1, a.DataType().(*arrow.Time64Type).Unit))
	case *array.Timestamp:
		return withExtras(a, since1970(a.TimestampValues(), 1, a.DataType().(*arrow.TimestampType).Unit))
	}
	return nil
}

func since1970[T ~int32 | ~int64](values []T, units int64, unit arrow.TimeUnit) func(row int) time.Time {
	nanos, perSecond := int64(unit.Multiplier()), int64(time.Second/unit.Multiplier())
	return func(row int) time.Time {
		n := int64(values[row]) * units
		return time.Unix(n/perSecond, n%perSecond*nanos).UTC()
	}
}

// Indirect returns the array that holds the values of a dictionary, of runs or
// of an extension type, and where each row's is. It returns nil for any other.
func Indirect(values arrow.Array) (inner arrow.Array, at func(row int) int) {
	switch a := values.(type) {
	case *array.Dictionary:
		return a.Dictionary(), a.GetValueIndex
	case *array.RunEndEncoded:
		return a.Values(), a.GetPhysicalIndex
	case array.ExtensionArray:
		return a.Storage(), func(row int) int { return row }
	}
	return nil, nil
}

// IsNull is the array's own IsNull, which an array of the null type answers wrongly.
func IsNull(values arrow.Array) func(row int) bool {
	if values.DataType().ID() == arrow.NULL {
		return func(int) bool { return true }
	}
	return values.IsNull
}
