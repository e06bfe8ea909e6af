package typed

import (
	"reflect"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/raw"
)

// fieldSource is a plain field of every struct. Its loops copy the field to a vector
// that has no values yet, but may have NULLs marked, whose values they leave out.
type fieldSource struct {
	all   raw.Slice
	path  *raw.Path
	count int
}

// copyTo calls each loop by name, since a call of a function value would move the structs to the heap.
func (s fieldSource) copyTo(v *column.Vector, room *int) bool {
	switch s.path.Type().Kind() {
	case reflect.Bool:
		copyBools(v, s)
	case reflect.Int:
		copyNumbers[int](v, &v.Int64s, s)
	case reflect.Int8:
		copyNumbers[int8](v, &v.Int64s, s)
	case reflect.Int16:
		copyNumbers[int16](v, &v.Int64s, s)
	case reflect.Int32:
		copyNumbers[int32](v, &v.Int64s, s)
	case reflect.Int64:
		copyNumbers[int64](v, &v.Int64s, s)
	case reflect.Uint8:
		copyNumbers[uint8](v, &v.Int64s, s)
	case reflect.Uint16:
		copyNumbers[uint16](v, &v.Int64s, s)
	case reflect.Uint32:
		copyNumbers[uint32](v, &v.Int64s, s)
	case reflect.Uint:
		copyNumbers[uint](v, &v.Int64s, s)
		return !hasWrapped(v.Int64s)
	case reflect.Uint64:
		copyNumbers[uint64](v, &v.Int64s, s)
		return !hasWrapped(v.Int64s)
	case reflect.Float32:
		copyNumbers[float32](v, &v.Floats, s)
	case reflect.Float64:
		copyNumbers[float64](v, &v.Floats, s)
	case reflect.String:
		return copyTexts[string](v, s, room)
	case reflect.Slice:
		markNilSlices(v, s)
		return copyTexts[[]byte](v, s, room)
	default:
		return copyTimes(v, s)
	}
	return true
}

type number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// resize gives an empty slice that many elements, which the caller must set.
func resize[T any](values *[]T, n int) []T {
	*values = slices.Grow(*values, n)[:n]
	return *values
}

// hasWrapped reports whether any of some unsigned numbers was too large for an int64.
func hasWrapped(values []int64) bool {
	return slices.ContainsFunc(values, func(n int64) bool { return n < 0 })
}

func markInvalid(v *column.Vector, s fieldSource) {
	flags := raw.ColumnOf[bool](s.all, s.path)
	for row := range s.count {
		if valid := flags.At(row); valid != nil && !*valid {
			v.SetNull(row)
		}
	}
}

func markNilSlices(v *column.Vector, s fieldSource) {
	from := raw.ColumnOf[[]byte](s.all, s.path)
	for row := range s.count {
		if value := from.At(row); value != nil && *value == nil {
			v.SetNull(row)
		}
	}
}

func copyBools(v *column.Vector, s fieldSource) {
	from, out := raw.ColumnOf[bool](s.all, s.path), resize(&v.Bools, s.count)
	for row := range out {
		if value := from.At(row); value != nil && !v.IsNull(row) {
			out[row] = *value
		} else {
			out[row] = false
			v.SetNull(row)
		}
	}
}

func copyNumbers[From, To number](v *column.Vector, values *[]To, s fieldSource) {
	from, out := raw.ColumnOf[From](s.all, s.path), resize(values, s.count)
	for row := range out {
		if value := from.At(row); value != nil && !v.IsNull(row) {
			out[row] = To(*value)
		} else {
			out[row] = 0
			v.SetNull(row)
		}
	}
}

func copyTimes(v *column.Vector, s fieldSource) bool {
	from, out := raw.ColumnOf[time.Time](s.all, s.path), resize(&v.Int64s, s.count)
	for row := range out {
		if value := from.At(row); value == nil || v.IsNull(row) {
			out[row] = 0
			v.SetNull(row)
		} else if !setTime(v, row, *value) {
			return false
		}
	}
	return true
}

// copyTexts measures the texts first, so that too many are refused before they are copied.
func copyTexts[T string | []byte](v *column.Vector, s fieldSource, room *int) bool {
	from, ends := raw.ColumnOf[T](s.all, s.path), resize(&v.Offsets, 1+s.count)[1:]
	size := 0
	for row := range ends {
		if value := from.At(row); value != nil && !v.IsNull(row) {
			size += len(*value)
		} else {
			v.SetNull(row)
		}
		ends[row] = int32(size)
	}
	*room -= size
	if *room < 0 {
		return false
	}
	text, start := resize(&v.Bytes, size), int32(0)
	for row, end := range ends {
		if end > start {
			copy(text[start:end], *from.At(row))
		}
		start = end
	}
	return true
}
