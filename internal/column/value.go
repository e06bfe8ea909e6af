package column

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// Value is one row of a vector. Its type, which is known apart, says which field holds it.
type Value struct {
	Null    bool
	Bool    bool
	Extra   types.Extra // of a TIME or timestamp
	Int     int64       // INT; a DATE in days; a TIME or timestamp in microseconds
	Float   float64
	Decimal decimal128.Num // NUMBER of any precision, unscaled
	Text    []byte         // VARCHAR, BINARY, and JSON with no space around it
}

// ValueAt returns a row, whose Text points into the vector.
func ValueAt(v *Vector, row int) Value {
	switch {
	case v.IsNull(row):
		return Value{Null: true}
	case len(v.Offsets) > 0:
		return Value{Text: v.Text(row)}
	case len(v.Int64s) > 0 && v.Type.Kind == types.Number:
		return Value{Decimal: decimal128.FromI64(v.Int64s[row])}
	case len(v.Int64s) > 0:
		return Value{Int: v.Int64s[row], Extra: v.Extra(row)}
	case len(v.Floats) > 0:
		return Value{Float: v.Floats[row]}
	case len(v.Bools) > 0:
		return Value{Bool: v.Bools[row]}
	case len(v.Int32s) > 0:
		return Value{Int: int64(v.Int32s[row])}
	default:
		return Value{Decimal: v.Decimals[row]}
	}
}

// AppendValue adds a row, which must fit the vector's type.
func AppendValue(v *Vector, value Value) {
	switch layout := LayoutOf(v.Type); {
	case value.Null:
		v.AppendNulls(1)
	case layout == Bytes:
		AppendText(v, value.Text)
	case layout == Bools:
		v.Bools = append(v.Bools, value.Bool)
	case layout == Floats:
		v.Floats = append(v.Floats, value.Float)
	case layout == Int32s:
		v.Int32s = append(v.Int32s, int32(value.Int))
	case layout == Decimals:
		v.Decimals = append(v.Decimals, value.Decimal)
	case v.Type.Kind == types.Number:
		v.Int64s = append(v.Int64s, int64(value.Decimal.LowBits()))
	default:
		v.SetExtra(len(v.Int64s), value.Extra)
		v.Int64s = append(v.Int64s, value.Int)
	}
}

// AppendAsText appends a value that is not NULL as a cast to VARCHAR has it, but
// JSON as it is. A TIMESTAMP_LTZ is shown in the zone; nil is UTC.
func AppendAsText(dst []byte, t types.Type, v Value, zone *time.Location) []byte {
	switch t.Kind {
	case types.Boolean:
		return strconv.AppendBool(dst, v.Bool)
	case types.Int:
		return strconv.AppendInt(dst, v.Int, 10)
	case types.Number:
		return spell.Decimal(dst, v.Decimal, t.Scale)
	case types.Float:
		return spell.Float(dst, v.Float)
	case types.Binary:
		start := len(dst)
		dst = hex.AppendEncode(dst, v.Text)
		return append(dst[:start], bytes.ToUpper(dst[start:])...)
	case types.Date:
		return spell.Date(dst, int32(v.Int))
	case types.Time:
		return spell.Time(dst, v.Int, v.Extra.Nanos())
	case types.TimestampNTZ, types.TimestampLTZ, types.TimestampTZ:
		return AppendTimestamp(dst, v.Clock(t.Kind, zone), t.Kind.IsZoned())
	default:
		return append(dst, v.Text...)
	}
}

// Clock returns a date, a time or a timestamp as it reads on the clock. A TIMESTAMP_TZ is
// at its offset, a TIMESTAMP_LTZ in the zone, and a TIME on the first day of 1970.
func (v Value) Clock(k types.Kind, zone *time.Location) time.Time {
	switch {
	case k == types.Date:
		return time.Unix(v.Int*secondsPerDay, 0).UTC()
	case k == types.TimestampLTZ && zone != nil:
		return v.Extra.Time(v.Int).In(zone)
	default:
		return v.Extra.Time(v.Int)
	}
}

// InstantValue returns t as a TIMESTAMP_LTZ or a TIMESTAMP_TZ.
func InstantValue(k types.Kind, t time.Time) Value {
	return Value{Int: t.UnixMicro(), Extra: types.ExtraOf(k, t)}
}

// AppendTimestamp is Snowflake's default format, but drops no digit.
func AppendTimestamp(dst []byte, at time.Time, zoned bool) []byte {
	layout := "2006-01-02 15:04:05.000"
	if at.Nanosecond()%1e3 != 0 {
		layout = "2006-01-02 15:04:05.000000000"
	} else if at.Nanosecond()%1e6 != 0 {
		layout = "2006-01-02 15:04:05.000000"
	}
	if !zoned {
		return at.AppendFormat(dst, layout)
	}
	at = types.WithWritableOffset(at)
	return at.AppendFormat(append(at.AppendFormat(dst, layout), ' '), "Z0700")
}

// AppendAsJSON appends a value as it is within a VARIANT.
func AppendAsJSON(dst []byte, t types.Type, v Value, zone *time.Location) []byte {
	switch k := t.Kind; {
	case v.Null:
		return append(dst, "null"...)
	case k == types.Varchar:
		return spell.Quoted(dst, v.Text)
	case k.IsJSON(), k == types.Boolean, k == types.Int, k == types.Number, k == types.Float && spell.IsFinite(v.Float):
		return AppendAsText(dst, t, v, zone)
	default:
		return append(AppendAsText(append(dst, '"'), t, v, zone), '"')
	}
}

const secondsPerDay = 24 * 60 * 60
