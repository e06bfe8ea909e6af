package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// leaf says how the stored values of a column become those of its type.
//
// Stored values are decoded to a Vector: BOOLEAN to Bools, INT32 and the bits of
// FLOAT to Int32s, INT64 and the bits of DOUBLE to Int64s, and the rest to Bytes.
type leaf struct {
	column   int
	physical format.Type
	width    int // in bytes; 0 for BOOLEAN and BYTE_ARRAY
	growth   int // about the most bytes that convert adds to a value

	convert converter // nil if the stored values are the array's
	// early says that convert makes Int64s and fails no row, so that it can be
	// done once to a dictionary, and not to each use of its values.
	early bool
	// settle, if there is one, mends or fails the rows from that one on.
	settle func(a *columnar.Array, first int)
}

// converter appends stored values, among which a NULL is zero or empty. The
// array's Null already covers them.
type converter func(a *columnar.Array, stored *column.Vector)

func (l *leaf) holdsBytes() bool {
	return l.physical == format.ByteArray || l.physical == format.FixedLenByteArray
}

func (l *leaf) holdsIntegers() bool { return l.physical == format.Int32 || l.physical == format.Int64 }

func (l *leaf) isFixed(width int) bool {
	return l.physical == format.FixedLenByteArray && l.width == width
}

// interpret gives a leaf its kind, and reports whether the annotation suits its physical type.
func (b *schemaBuilder) interpret(n *node, annotation format.LogicalTypeValue) bool {
	l := n.leaf
	switch t := annotation.(type) {
	case nil:
		b.interpretPhysical(n)
		return true
	case *format.StringType, *format.EnumType:
		n.Kind = columnar.String
		return l.holdsBytes()
	case *format.JsonType:
		n.Kind = columnar.JSON
		return l.holdsBytes()
	case *format.BsonType, *format.GeometryType, *format.GeographyType:
		n.Kind = columnar.Binary
		return l.holdsBytes()
	case *format.UUIDType:
		n.Kind, l.convert, l.growth = columnar.String, spelled(appendUUID), 20
		return l.isFixed(16)
	case *interval:
		n.Kind, l.convert, l.growth = columnar.JSON, spelled(appendInterval), 54
		return l.isFixed(12)
	case *format.Float16Type:
		n.Kind, l.convert = columnar.Float, fromFloat16
		return l.isFixed(2)
	case *format.NullType:
		n.Kind, l.convert = columnar.Null, toNull
		return true
	case *format.IntType:
		return interpretInteger(n, t)
	case *format.DecimalType:
		return interpretDecimal(n, int(t.Precision), int(t.Scale))
	case *format.DateType:
		n.Kind, l.settle = columnar.Date, b.calendar.dates.settleDates
		return l.physical == format.Int32
	case *format.TimeType:
		n.Kind, l.convert, l.settle = columnar.Time, fromUnit(t.Unit), settleTimes
		n.Nanos = isNanos(t.Unit)
		return l.holdsIntegers() && l.convert != nil
	case *format.TimestampType:
		n.Kind, l.convert, l.settle = columnar.Timestamp, fromUnit(t.Unit), proleptic.settleTimestamps
		n.Nanos = isNanos(t.Unit)
		if t.IsAdjustedToUTC {
			n.Kind, l.settle = columnar.Instant, b.calendar.instants.settleTimestamps
		}
		return l.physical == format.Int64 && l.convert != nil
	}
	return false
}

func (b *schemaBuilder) interpretPhysical(n *node) {
	switch l := n.leaf; l.physical {
	case format.Boolean:
		n.Kind = columnar.Bool
	case format.Int32:
		n.Kind, l.convert, l.early = columnar.Int, widen, true
	case format.Int64:
		n.Kind = columnar.Int
	case format.Int96:
		n.Kind, l.convert, l.settle = columnar.Instant, fromInt96, b.calendar.int96.settleTimestamps
		n.Nanos = true
	case format.Float, format.Double:
		n.Kind, l.convert = columnar.Float, fromFloatBits
		n.Single = l.physical == format.Float
	default:
		if n.Kind = columnar.Binary; b.BinaryAsText {
			n.Kind = columnar.String
		}
	}
}

func interpretInteger(n *node, t *format.IntType) bool {
	l := n.leaf
	switch n.Kind = columnar.Int; {
	case l.physical == format.Int32 && t.IsSigned:
		l.convert, l.early = widen, true
	case l.physical == format.Int32:
		l.convert = fromUnsigned(uint8(t.BitWidth))
	case !t.IsSigned:
		n.Kind, n.Precision, l.convert = columnar.Decimal, 20, fromUint64
	}
	return l.holdsIntegers()
}

// widen appends stored integers of either size to the array's Int64s.
func widen(a *columnar.Array, stored *column.Vector) {
	a.Int64s = append(a.Int64s, stored.Int64s...)
	values := extend(&a.Int64s, len(stored.Int32s))
	for i, n := range stored.Int32s {
		values[i] = int64(n)
	}
}

func fromUnsigned(bits uint8) converter {
	return func(a *columnar.Array, stored *column.Vector) {
		for _, n := range stored.Int32s {
			if uint32(n)>>bits != 0 {
				a.Fail(len(a.Int64s), types.Errorf(types.CodeNumberRange, "%d is out of range for an unsigned integer of %d bits", n, bits))
			}
			a.Int64s = append(a.Int64s, int64(uint32(n)))
		}
	}
}

func fromFloatBits(a *columnar.Array, stored *column.Vector) {
	values := extend(&a.Floats, stored.Len())
	for i, bits := range stored.Int32s {
		values[i] = float64(math.Float32frombits(uint32(bits)))
	}
	for i, bits := range stored.Int64s {
		values[i] = math.Float64frombits(uint64(bits))
	}
}

func fromFloat16(a *columnar.Array, stored *column.Vector) {
	values := extend(&a.Floats, stored.Len())
	for i := range values {
		if values[i] = 0; len(stored.Text(i)) > 0 {
			values[i] = float16(binary.LittleEndian.Uint16(stored.Text(i)))
		}
	}
}

func float16(bits uint16) float64 {
	// Moved to where a float64 has them, the bits are right but for the exponent's bias.
	sign, rest := uint64(bits>>15)<<63, uint64(bits&0x7fff)<<42
	if bits&0x7c00 == 0x7c00 {
		return math.Float64frombits(sign | 0x7ff<<52 | rest)
	}
	return math.Float64frombits(sign|rest) * 0x1p1008
}

var errNotNull = types.Errorf(types.CodeUnreadable, "a field whose type allows only NULL has a value")

func toNull(a *columnar.Array, stored *column.Vector) {
	for range stored.Len() {
		if row := len(a.Bools); !a.IsNull(row) {
			a.SetNull(row)
			a.Fail(row, errNotNull)
		}
		a.Bools = append(a.Bools, false)
	}
}

// spelled makes text of values that have a fixed length.
func spelled(spell func(dst, value []byte) []byte) converter {
	return func(a *columnar.Array, stored *column.Vector) {
		for i := range stored.Len() {
			if value := stored.Text(i); len(value) > 0 {
				a.Bytes = spell(a.Bytes, value)
			}
			a.Offsets = append(a.Offsets, int32(len(a.Bytes)))
		}
	}
}

func appendUUID(dst, id []byte) []byte {
	for _, digits := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		dst = append(hex.AppendEncode(dst, digits), '-')
	}
	return hex.AppendEncode(dst, id[10:])
}

func appendInterval(dst, parts []byte) []byte {
	part := binary.LittleEndian.Uint32
	return fmt.Appendf(dst, `{"months":%d,"days":%d,"milliseconds":%d}`, part(parts), part(parts[4:]), part(parts[8:]))
}
