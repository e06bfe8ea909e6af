// Package spell writes values as text that package convert reads back equal,
// and Arrow arrays as text or JSON.
package spell

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/types"
)

// Float appends the fewest digits that give f back, or NaN, inf or -inf.
func Float(dst []byte, f float64) []byte { return float(dst, f, 64) }

func float(dst []byte, f float64, width int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case size == 0 || 1e-6 <= size && size < 1e21:
		return strconv.AppendFloat(dst, f, 'f', -1, width)
	default:
		return strconv.AppendFloat(dst, f, 'e', -1, width)
	}
}

// IsFinite reports whether JSON has a number for f.
func IsFinite(f float64) bool { return f-f == 0 }

// JSONFloat appends a float of 32 or 64 bits as a number, or as a string if JSON has none for it.
func JSONFloat(dst []byte, f float64, width int) []byte {
	if IsFinite(f) {
		return float(dst, f, width)
	}
	return append(float(append(dst, '"'), f, width), '"')
}

// Padded appends n with zeros before it, to make at least width digits.
func Padded(dst []byte, n uint64, width int) []byte {
	var digits [20]byte
	at := len(digits)
	for ; n > 0 || len(digits)-at < width; n /= 10 {
		at--
		digits[at] = '0' + byte(n%10)
	}
	return append(dst, digits[at:]...)
}

// Decimal appends an unscaled value, with all the digits of its scale.
func Decimal(dst []byte, n decimal128.Num, scale int) []byte {
	start := len(dst)
	if n.Sign() < 0 {
		dst, n = append(dst, '-'), n.Negate()
	}
	if n.HighBits() == 0 {
		dst = strconv.AppendUint(dst, n.LowBits(), 10)
	} else {
		upper, lower := bits.Div64(uint64(n.HighBits()), n.LowBits(), 1e19)
		dst = Padded(strconv.AppendUint(dst, upper, 10), lower, 19)
	}
	return Point(dst, start, scale)
}

// Point puts a point before the last scale digits of the integer at dst[start:].
// A scale below zero adds zeros.
func Point(dst []byte, start, scale int) []byte {
	if scale <= 0 {
		for ; scale < 0 && dst[start] != '0'; scale++ {
			dst = append(dst, '0')
		}
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	digits := len(dst) - start
	zeros := max(scale+1-digits, 0)
	dst = append(dst, make([]byte, zeros+1)...)
	copy(dst[start+zeros:], dst[start:start+digits])
	for i := range zeros {
		dst[start+i] = '0'
	}
	point := len(dst) - 1 - scale
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

// TrimFraction drops the trailing zeros of a decimal of that scale.
func TrimFraction(decimal []byte, scale int) []byte {
	if scale <= 0 {
		return decimal
	}
	return bytes.TrimSuffix(bytes.TrimRight(decimal, "0"), []byte("."))
}

// Date appends days since 1970 as YYYY-MM-DD.
func Date(dst []byte, days int32) []byte {
	year, month, day := time.Unix(int64(days)*24*60*60, 0).UTC().Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	dst = append(Padded(dst, uint64(year), 4), '-')
	return Padded(append(Padded(dst, uint64(month), 2), '-'), uint64(day), 2)
}

// Time appends a time of day. nanos are those beyond the microseconds.
func Time(dst []byte, micros int64, nanos int) []byte {
	return time.UnixMicro(micros).Add(time.Duration(nanos)).UTC().AppendFormat(dst, "15:04:05.999999999")
}

// Timestamp appends ISO 8601. A zoned value ends in its offset, or in Z.
func Timestamp(dst []byte, micros int64, extra types.Extra, zoned bool) []byte {
	if zoned {
		return AtOffset(dst, extra.Time(micros))
	}
	return instant(dst, extra.Time(micros), false)
}

// AtOffset appends an instant in ISO 8601, as the clock of its own zone shows it.
func AtOffset(dst []byte, t time.Time) []byte {
	return types.WithWritableOffset(t).AppendFormat(dst, time.RFC3339Nano)
}

func instant(dst []byte, t time.Time, zoned bool) []byte {
	dst = t.UTC().AppendFormat(dst, time.RFC3339Nano)
	if !zoned {
		dst = dst[:len(dst)-len("Z")]
	}
	return dst
}

// Quoted appends a JSON string. Bytes that are not UTF-8 pass through.
func Quoted[T string | []byte](dst []byte, s T) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	from := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		switch dst, from = append(dst, s[from:i]...), i+1; {
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			dst = append(dst, '\\', c)
		}
	}
	return append(append(dst, s[from:]...), '"')
}
