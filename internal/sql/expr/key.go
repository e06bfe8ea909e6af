package expr

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
)

// AppendKey appends bytes that sort as values of the type do, with NULL highest,
// and are equal only if the values are. No key is the start of another.
func AppendKey(dst []byte, t types.Type, v column.Value) []byte {
	const signBit = 1 << 63
	if dst = append(dst, boolByte(v.Null)); v.Null {
		return dst
	}
	switch k := t.Kind; {
	case k == types.Varchar || k == types.Binary:
		return appendTextKey(dst, v.Text)
	case k.IsJSON():
		return appendJSONKey(dst, v.Text)
	case k == types.Number:
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(v.Decimal.HighBits())^signBit), v.Decimal.LowBits())
	case k == types.Boolean:
		return append(dst, boolByte(v.Bool))
	case t.HasNanos():
		dst = binary.BigEndian.AppendUint64(dst, uint64(v.Int)^signBit)
		return binary.BigEndian.AppendUint16(dst, uint16(v.Extra.Nanos()))
	case k != types.Float:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Int)^signBit)
	case math.IsNaN(v.Float):
		return binary.BigEndian.AppendUint64(dst, math.MaxUint64)
	case v.Float < 0:
		return binary.BigEndian.AppendUint64(dst, ^math.Float64bits(v.Float))
	default:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Float)|signBit)
	}
}

func appendTextKey(dst, text []byte) []byte {
	for _, b := range text {
		if dst = append(dst, b); b == 0 {
			dst = append(dst, 0xff)
		}
	}
	return append(dst, 0, 0)
}

// appendJSONKey goes by the value and not its spelling: booleans, numbers,
// strings, objects, arrays, and then null.
func appendJSONKey(dst, value []byte) []byte {
	switch value[0] {
	case 't', 'f':
		return append(dst, 1, value[0])
	case '"':
		return appendTextKey(append(dst, 3), jsonscan.AppendUnquoted(nil, value))
	case '{':
		var members [][]byte
		for key, item := range jsonscan.Items(value) {
			members = append(members, appendJSONKey(appendJSONKey(nil, key), item))
		}
		slices.SortFunc(members, bytes.Compare)
		return append(append(append(dst, 4), bytes.Join(members, nil)...), 0)
	case '[':
		dst = append(dst, 5)
		for _, item := range jsonscan.Items(value) {
			dst = appendJSONKey(dst, item)
		}
		return append(dst, 0)
	case 'n':
		return append(dst, 6)
	default:
		return appendNumberKey(append(dst, 2), string(value))
	}
}

// appendNumberKey is exact: the sign, the place of the point, and the digits.
func appendNumberKey(dst []byte, number string) []byte {
	number, negative := strings.CutPrefix(strings.ToLower(number), "-")
	mantissa, exponent, _ := strings.Cut(number, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return append(dst, 0x80)
	}
	point, _ := strconv.ParseInt(exponent, 10, 32) // 0 if there is none, and the bound if it is beyond that
	start := len(dst)
	dst = binary.BigEndian.AppendUint64(append(dst, 0xff), uint64(point+int64(len(digits)-len(fraction)))^1<<63)
	dst = append(append(dst, strings.TrimRight(digits, "0")...), 0)
	for i := start; i < len(dst) && negative; i++ {
		dst[i] = ^dst[i]
	}
	return dst
}
