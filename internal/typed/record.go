package typed

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// Record copies the rows of a record. It returns nil if the rows are for
// rowjson, which also says what is wrong with them, if anything.
func (e *Encoder) Record(record arrow.Record) *Rows {
	count, columns := int(record.NumRows()), record.Columns()
	if !e.hasRoomFor(count, len(columns)) {
		return nil
	}
	r, room := newRows(&e.records, count, len(columns)), e.JSON.Limit
	isWhole := true
	for i := 0; i < len(columns) && isWhole; i++ {
		source := arraySource{encoder: e, field: record.Schema().Field(i), values: columns[i], count: count, room: &room}
		isWhole = source.field.Name != "" && source.copyTo(&r.fields[i])
	}
	return e.keepIf(isWhole, r)
}

// arraySource is one column of a record.
type arraySource struct {
	encoder *Encoder
	field   arrow.Field
	values  arrow.Array // may be longer than the record
	count   int
	room    *int // the bytes of text that may still be copied
}

func (s arraySource) copyTo(f *field) bool {
	if s.field.HasMetadata() && types.KindOf(s.field).IsJSON() {
		return s.copyJSON(f)
	}
	v := &f.values
	switch a := s.values.(type) {
	case *array.Boolean:
		s.begin(f, types.Boolean)
		for row := range resize(&v.Bools, s.count) {
			v.Bools[row] = a.Value(row) && !v.IsNull(row)
		}
	case *array.Int8:
		widen(s.begin(f, types.Int), &v.Int64s, a.Int8Values()[:s.count])
	case *array.Int16:
		widen(s.begin(f, types.Int), &v.Int64s, a.Int16Values()[:s.count])
	case *array.Int32:
		widen(s.begin(f, types.Int), &v.Int64s, a.Int32Values()[:s.count])
	case *array.Int64:
		copyAll(s.begin(f, types.Int), &v.Int64s, a.Int64Values()[:s.count])
	case *array.Uint8:
		widen(s.begin(f, types.Int), &v.Int64s, a.Uint8Values()[:s.count])
	case *array.Uint16:
		widen(s.begin(f, types.Int), &v.Int64s, a.Uint16Values()[:s.count])
	case *array.Uint32:
		widen(s.begin(f, types.Int), &v.Int64s, a.Uint32Values()[:s.count])
	case *array.Uint64:
		widen(s.begin(f, types.Int), &v.Int64s, a.Uint64Values()[:s.count])
		return !hasWrapped(v.Int64s) || s.copyJSON(f)
	case *array.Float32:
		widen(s.begin(f, types.Float), &v.Floats, a.Float32Values()[:s.count])
		f.isFloat32 = true
	case *array.Float64:
		copyAll(s.begin(f, types.Float), &v.Floats, a.Float64Values()[:s.count])
	case *array.Decimal128:
		return s.copyDecimals(f, a)
	case *array.Date32:
		widen(s.begin(f, types.Date), &v.Int32s, a.Date32Values()[:s.count])
		return isWithin(v.Int32s, firstSecond/secondsPerDay, lastSecond/secondsPerDay)
	case *array.Timestamp:
		return s.copyTimestamps(f, a)
	case *array.String:
		return s.copyJoined(s.begin(f, types.Varchar), a.ValueOffsets(), a.ValueBytes()) || copyEach(s, f, types.Varchar, a.Value)
	case *array.Dictionary:
		return s.copyDictionary(f, a)
	case array.ExtensionArray: // its own Value method, if it has one, is not its spelling
		return s.copyJSON(f)
	case spell.Strings:
		return copyEach(s, f, types.Varchar, a.Value)
	case spell.Binaries:
		return copyEach(s, f, types.Binary, a.Value)
	default:
		return s.copyJSON(f)
	}
	return true
}

// begin empties a field for values of that kind, and marks the array's NULLs.
func (s arraySource) begin(f *field, kind types.Kind) *column.Vector {
	return s.beginAs(f, types.Type{Kind: kind})
}

func (s arraySource) beginAs(f *field, t types.Type) *column.Vector {
	s.reset(f, t)
	if validity := s.values.NullBitmapBytes(); len(validity) > 0 && s.hasNulls(validity) {
		offset := s.values.Data().Offset()
		null := resize(&f.values.Null, s.count)
		for row := range null {
			null[row] = bitutil.BitIsNotSet(validity, offset+row)
		}
	}
	return &f.values
}

// hasNulls counts for itself, since an array's NullN writes to the array, which others may be reading.
func (s arraySource) hasNulls(validity []byte) bool {
	return bitutil.CountSetBits(validity, s.values.Data().Offset(), s.count) < s.count
}

func (s arraySource) reset(f *field, t types.Type) {
	if f.name == s.field.Name {
		f.reset(f.label, t)
	} else {
		f.reset(labelOf(s.field.Name), t)
	}
}

func copyAll[T any](v *column.Vector, to *[]T, from []T) {
	*to = append(*to, from...)
	zeroNulls(v, *to)
}

func widen[From, To number](v *column.Vector, to *[]To, from []From) {
	out := resize(to, len(from))
	for row, value := range from {
		out[row] = To(value)
	}
	zeroNulls(v, out)
}

// zeroNulls is needed because Arrow lets anything lie under a NULL.
func zeroNulls[T any](v *column.Vector, values []T) {
	var zero T
	for row, null := range v.Null {
		if null {
			values[row] = zero
		}
	}
}

func isWithin[T int32 | int64](values []T, least, most T) bool {
	for _, value := range values {
		if value < least || value > most {
			return false
		}
	}
	return true
}

func (s arraySource) copyDecimals(f *field, a *array.Decimal128) bool {
	scale := int(a.DataType().(*arrow.Decimal128Type).Scale)
	if scale < 0 || scale > types.MaxScale {
		return s.copyJSON(f)
	}
	v := s.beginAs(f, types.Type{Kind: types.Number, Precision: types.MaxPrecision, Scale: scale})
	copyAll(v, &v.Decimals, a.Values()[:s.count])
	return true
}

func (s arraySource) copyTimestamps(f *field, a *array.Timestamp) bool {
	t, kind := a.DataType().(*arrow.TimestampType), types.TimestampNTZ
	if t.TimeZone != "" {
		kind = types.TimestampTZ
	}
	v := s.begin(f, kind)
	widen(v, &v.Int64s, a.TimestampValues()[:s.count])
	if hasExtras := len(a.Data().Children()) > 0; !hasExtras {
		return scaleToMicros(v, t.Unit)
	}
	when := spell.Times(a)
	for row := range s.count {
		if v.IsNull(row) {
			continue
		}
		value := when(row)
		if kind == types.TimestampNTZ {
			value = value.UTC()
		}
		if !setTime(v, row, value) {
			return false
		}
	}
	return true
}

// copyJoined copies strings at once. It gives up if a NULL has text, or there is no room.
func (s arraySource) copyJoined(v *column.Vector, offsets []int32, text []byte) bool {
	first := offsets[0]
	size := int(offsets[s.count] - first)
	if size > *s.room {
		return false
	}
	for row, null := range v.Null {
		if null && offsets[row] != offsets[row+1] {
			return false
		}
	}
	out := resize(&v.Offsets, 1+s.count)
	for i, offset := range offsets[:len(out)] {
		out[i] = offset - first
	}
	v.Bytes = append(v.Bytes, text[:size]...)
	*s.room -= size
	return true
}

func copyEach[T string | []byte](s arraySource, f *field, kind types.Kind, valueAt func(row int) T) bool {
	v := s.begin(f, kind)
	for row := range s.count {
		var value T
		if !v.IsNull(row) {
			value = valueAt(row)
		}
		*s.room -= len(value)
		if *s.room < 0 {
			return false
		}
		column.AppendText(v, value)
	}
	return true
}

func (s arraySource) copyDictionary(f *field, a *array.Dictionary) bool {
	words, ok := a.Dictionary().(*array.String)
	if !ok {
		return s.copyJSON(f)
	}
	return copyEach(s, f, types.Varchar, func(row int) string {
		word := a.GetValueIndex(row)
		if words.IsNull(word) {
			f.values.SetNull(row)
			return ""
		}
		return words.Value(word)
	})
}

func (s arraySource) copyJSON(f *field) bool {
	s.reset(f, types.Type{Kind: types.Variant})
	declared := types.KindOf(s.field)
	spellValue := s.encoder.JSON.Style().JSON(s.values, declared.IsJSON())
	for row := range s.count {
		text := f.values.Bytes
		var err error
		if declared == types.Variant && s.values.IsNull(row) {
			f.markAbsent(row) // JSON's null would be a value there
		} else {
			text, err = spellValue(text, row)
		}
		if err != nil || !endJSON(&f.values, text, s.room) {
			return false
		}
	}
	return true
}
