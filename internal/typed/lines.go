package typed

import (
	"encoding/base64"
	"strconv"

	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// AppendLines appends the lines that rowjson writes for the values that were copied.
func (r *Rows) AppendLines(dst []byte) []byte {
	for row := range r.count {
		dst = r.AppendLine(dst, row)
	}
	return dst
}

// AppendLine appends the line of one row.
func (r *Rows) AppendLine(dst []byte, row int) []byte {
	dst = append(dst, '{')
	for i := range r.fields {
		if f := &r.fields[i]; !f.isAbsent(row) {
			dst = append(f.appendJSON(append(dst, f.key...), row), ',')
		}
	}
	return append(spell.Close(dst, '}'), '\n')
}

func (f *field) appendJSON(dst []byte, row int) []byte {
	v := &f.values
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	switch kind := v.Type.Kind; kind {
	case types.Boolean:
		return strconv.AppendBool(dst, v.Bools[row])
	case types.Int:
		return strconv.AppendInt(dst, v.Int64s[row], 10)
	case types.Number:
		return spell.Decimal(dst, v.Decimals[row], v.Type.Scale)
	case types.Float:
		if f.isFloat32 {
			return spell.JSONFloat(dst, v.Floats[row], 32)
		}
		return spell.JSONFloat(dst, v.Floats[row], 64)
	case types.Varchar:
		return spell.Quoted(dst, v.Text(row))
	case types.Binary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Text(row)), '"')
	case types.Date:
		return append(spell.Date(append(dst, '"'), v.Int32s[row]), '"')
	case types.TimestampNTZ, types.TimestampTZ:
		return append(spell.Timestamp(append(dst, '"'), v.Int64s[row], v.Extra(row), kind.IsZoned()), '"')
	default:
		return append(dst, v.Text(row)...)
	}
}

// linesFitIn reports whether AppendLines is sure to write no more than limit bytes.
func (r *Rows) linesFitIn(limit int) bool {
	const mostPerEscape = len(`\u0000`) - 1
	size, text := r.count*len("{}\n"), 0
	for i := range r.fields {
		f := &r.fields[i]
		size += r.count*(len(f.key)+longestJSON(f.values.Type.Kind)+len(",")) + len(f.values.Bytes)
		switch f.values.Type.Kind {
		case types.Binary:
			size += len(f.values.Bytes) / 3 // base64
		case types.Varchar:
			text += len(f.values.Bytes)
		}
	}
	return size+mostPerEscape*text <= limit || size+mostPerEscape*r.countEscapes() <= limit
}

// longestJSON bounds the JSON of one value, apart from its Bytes.
func longestJSON(k types.Kind) int {
	switch k {
	case types.Int:
		return len("-9223372036854775808")
	case types.Float:
		return len("-0.0000012345678901234567")
	case types.Number:
		return len("-0.") + types.MaxPrecision + 1
	case types.Date, types.TimestampNTZ, types.TimestampTZ:
		return len(`"2006-01-02T15:04:05.999999999+07:00"`)
	default:
		return len(`"AA=="`)
	}
}

func (r *Rows) countEscapes() (n int) {
	for i := range r.fields {
		if v := &r.fields[i].values; v.Type.Kind == types.Varchar {
			for _, c := range v.Bytes {
				if c < ' ' || c == '"' || c == '\\' {
					n++
				}
			}
		}
	}
	return n
}
