package columnar

import (
	"encoding/hex"
	"math"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/google/uuid"

	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// This file reads the binary encoding of Parquet's VARIANT in place. The decoder
// of parquet-go builds a whole tree first, whose size the caller cannot limit.

// The basic types, which are the low two bits of a value's first byte.
const (
	basicPrimitive = iota
	basicShortString
	basicObject
	basicArray
)

// The primitive types, which are the other six bits.
const (
	variantNull = iota
	variantTrue
	variantFalse
	variantInt8
	variantInt16
	variantInt32
	variantInt64
	variantDouble
	variantDecimal4
	variantDecimal8
	variantDecimal16
	variantDate
	variantInstant
	variantTimestamp
	variantFloat
	variantBinary
	variantString
	variantTime
	variantInstantNanos
	variantTimestampNanos
	variantUUID
)

// lengthFirst is the size of a primitive that starts with its length, in four bytes.
const lengthFirst = -1

var primitives = [...]struct {
	kind Kind
	size int
}{
	variantNull: {Null, 0}, variantTrue: {Bool, 0}, variantFalse: {Bool, 0},
	variantInt8: {Int, 1}, variantInt16: {Int, 2}, variantInt32: {Int, 4}, variantInt64: {Int, 8},
	variantFloat: {Float, 4}, variantDouble: {Float, 8},
	variantDecimal4: {Decimal, 1 + 4}, variantDecimal8: {Decimal, 1 + 8}, variantDecimal16: {Decimal, 1 + 16},
	variantDate: {Date, 4}, variantTime: {Time, 8},
	variantInstant: {Instant, 8}, variantInstantNanos: {Instant, 8},
	variantTimestamp: {Timestamp, 8}, variantTimestampNanos: {Timestamp, 8},
	variantBinary: {Binary, lengthFirst}, variantString: {String, lengthFirst}, variantUUID: {String, 16},
}

func corruptVariant(why string) *types.Error {
	return types.Errorf(types.CodeUnreadable, "a VARIANT is corrupt: %s", why)
}

var (
	errVariantShort    = corruptVariant("a value is cut short")
	errVariantKey      = corruptVariant("its metadata lacks a key of an object")
	errVariantScale    = corruptVariant("a decimal has a scale over 38")
	errVariantTime     = types.Errorf(types.CodeTime, "a time of day in a VARIANT is negative, or is not before 24:00:00")
	errVariantInfinite = types.Errorf(types.CodeTimestamp, "a date or timestamp in a VARIANT is infinite")
)

// byteCursor takes bytes from the front of a value. After a read beyond the end it gives only zeros.
type byteCursor struct {
	rest    []byte
	overrun bool
}

func (c *byteCursor) take(n int) []byte {
	if n < 0 || n > len(c.rest) {
		c.rest, c.overrun = nil, true
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *byteCursor) number(size int) int { return int(littleEndian(c.take(size))) }

func (c *byteCursor) numbers(count, size int) packed { return packed{c.take(count * size), size} }

// packed is a run of unsigned integers of one size.
type packed struct {
	data []byte
	size int
}

func (p packed) at(i int) int { return int(littleEndian(p.data[i*p.size:][:p.size])) }

func littleEndian(data []byte) (n uint64) {
	for i, b := range data {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func signedLittleEndian(data []byte) int64 {
	unused := 64 - 8*len(data)
	return int64(littleEndian(data)) << unused >> unused
}

// variantKeys is the metadata of a VARIANT: the keys that its objects refer to by number.
type variantKeys struct {
	count   int
	offsets packed
	text    []byte
}

func parseVariantKeys(metadata []byte) (variantKeys, *types.Error) {
	c := byteCursor{rest: metadata}
	header := c.number(1)
	if version := header & 0x0f; version != 1 {
		return variantKeys{}, types.Errorf(types.CodeUnreadable, "a VARIANT has the unknown version %d", version)
	}
	size := header>>6 + 1
	keys := variantKeys{count: c.number(size)}
	keys.offsets = c.numbers(keys.count+1, size)
	keys.text = c.rest
	if c.overrun && keys.count > 0 {
		return variantKeys{}, corruptVariant("its metadata is cut short")
	}
	return keys, nil
}

func (k *variantKeys) key(id int) ([]byte, *types.Error) {
	if id >= k.count {
		return nil, errVariantKey
	}
	start, end := k.offsets.at(id), k.offsets.at(id+1)
	if start > end || end > len(k.text) {
		return nil, errVariantKey
	}
	return k.text[start:end], nil
}

// variantValue is the outermost level of an encoded value.
type variantValue struct {
	kind      Kind // Struct for an object, and List for an array
	primitive int
	payload   []byte // a primitive's bytes, or all the values of an object or array
	ownSize   int    // the bytes that are not those of a value within it

	count        int
	ids, offsets packed
}

func parseVariantValue(data []byte) (variantValue, *types.Error) {
	var v variantValue
	c := byteCursor{rest: data}
	first := c.number(1)
	header := first >> 2
	switch first & 3 {
	case basicPrimitive:
		if header >= len(primitives) {
			return v, types.Errorf(types.CodeUnreadable, "a VARIANT has a value of the unknown type %d", header)
		}
		v.kind, v.primitive = primitives[header].kind, header
		size := primitives[header].size
		if size == lengthFirst {
			size = c.number(4)
		}
		v.payload = c.take(size)
	case basicShortString:
		v.kind, v.primitive = String, variantString
		v.payload = c.take(header)
	case basicObject:
		v.kind = Struct
		v.count = c.number(countSize(header&0x10 != 0))
		v.ids = c.numbers(v.count, header>>2&3+1)
	case basicArray:
		v.kind = List
		v.count = c.number(countSize(header&0x04 != 0))
	}
	isNested := v.kind == Struct || v.kind == List
	if isNested {
		v.offsets = c.numbers(v.count+1, header&3+1)
	}
	v.ownSize = len(data) - len(c.rest)
	if isNested && !c.overrun {
		v.payload = c.take(v.offsets.at(v.count))
	}
	if c.overrun {
		return variantValue{}, errVariantShort
	}
	return v, nil
}

func countSize(isLarge bool) int {
	if isLarge {
		return 4
	}
	return 1
}

// item returns bytes that start with a value of an object or array. They may
// run on beyond the value, since an object's values are stored in any order.
func (v *variantValue) item(i int) []byte { return v.payload[min(v.offsets.at(i), len(v.payload)):] }

// primitive appends a value as JSON, just as a column of its type would be.
func (s *speller) primitive(dst []byte, v *variantValue) ([]byte, *types.Error) {
	switch v.kind {
	case Null:
		return append(dst, "null"...), nil
	case Bool:
		return strconv.AppendBool(dst, v.primitive == variantTrue), nil
	case Int:
		return strconv.AppendInt(dst, signedLittleEndian(v.payload), 10), nil
	case Float:
		bits := littleEndian(v.payload)
		if v.primitive == variantFloat {
			return spell.JSONFloat(dst, float64(math.Float32frombits(uint32(bits))), 64), nil
		}
		return spell.JSONFloat(dst, math.Float64frombits(bits), 64), nil
	case Decimal:
		return appendVariantDecimal(dst, int(v.payload[0]), v.payload[1:])
	case Binary:
		return append(hex.AppendEncode(append(dst, '"'), v.payload), '"'), nil
	case String:
		if v.primitive == variantUUID {
			return spell.Quoted(dst, uuid.UUID(v.payload).String()), nil
		}
		return spell.Quoted(dst, s.valid(v.payload)), nil
	default:
		dst, err := appendVariantTime(append(dst, '"'), v)
		return append(dst, '"'), err
	}
}

func appendVariantDecimal(dst []byte, scale int, unscaled []byte) ([]byte, *types.Error) {
	if scale > types.MaxPrecision {
		return dst, errVariantScale
	}
	if len(unscaled) <= 8 {
		return spell.Decimal(dst, decimal128.FromI64(signedLittleEndian(unscaled)), scale), nil
	}
	return spell.Decimal(dst, decimal128.New(signedLittleEndian(unscaled[8:]), littleEndian(unscaled[:8])), scale), nil
}

// appendVariantTime appends a date, a time or a timestamp. DuckDB stores
// infinity as the largest integer, and minus infinity as its negative.
func appendVariantTime(dst []byte, v *variantValue) ([]byte, *types.Error) {
	n := signedLittleEndian(v.payload)
	switch v.primitive {
	case variantDate:
		if n == math.MaxInt32 || n == -math.MaxInt32 {
			return dst, errVariantInfinite
		}
		return spell.Date(dst, int32(n)), nil
	case variantTime:
		if n < 0 || n >= MicrosPerDay {
			return dst, errVariantTime
		}
		return spell.Time(dst, n, 0), nil
	case variantInstantNanos, variantTimestampNanos:
		micros, nanos := FloorDiv(n, 1000)
		return spell.Timestamp(dst, micros, types.NewExtra(0, int(nanos)), v.kind == Instant), nil
	default:
		if n == math.MaxInt64 || n == -math.MaxInt64 {
			return dst, errVariantInfinite
		}
		return spell.Timestamp(dst, n, 0, v.kind == Instant), nil
	}
}
