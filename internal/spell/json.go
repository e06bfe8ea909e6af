package spell

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock/internal/types"
)

// JSON appends one value of some array as JSON. It is for one goroutine at a time.
type JSON func(dst []byte, row int) ([]byte, error)

// JSON spells the values, NULL as null. With isJSON, strings are documents.
func (s Style) JSON(values arrow.Array, isJSON bool) JSON {
	isNull, value := IsNull(values), s.value(values, isJSON)
	return func(dst []byte, row int) ([]byte, error) {
		if isNull(row) {
			return append(dst, "null"...), nil
		}
		return value(dst, row)
	}
}

func (s Style) value(values arrow.Array, isJSON bool) JSON {
	if inner, at := Indirect(values); inner != nil {
		value := s.JSON(inner, isJSON)
		return func(dst []byte, row int) ([]byte, error) { return value(dst, at(row)) }
	}
	if value, width := Floats(values); value != nil {
		return func(dst []byte, row int) ([]byte, error) { return JSONFloat(dst, value(row), width), nil }
	}
	switch a := values.(type) {
	case *array.Map:
		return enclosed(a, "{}", s.entry(a))
	case array.ListLike:
		return enclosed(a, "[]", s.JSON(a.ListValues(), false))
	case *array.Struct:
		children := make([]arrow.Array, a.NumField())
		for i := range children {
			children[i] = a.Field(i)
		}
		return s.Object(a.DataType().(*arrow.StructType).Fields(), children)
	case Strings:
		if isJSON {
			return func(dst []byte, row int) ([]byte, error) { return compact(dst, a.Value(row)) }
		}
		return func(dst []byte, row int) ([]byte, error) { return Quoted(dst, a.Value(row)), nil }
	}
	switch id, text := values.DataType().ID(), s.Scalar(values); {
	case text == nil && s.Other != nil:
		return func(dst []byte, row int) ([]byte, error) { return s.Other(dst, values, row) }
	case text == nil:
		return func(dst []byte, row int) ([]byte, error) { return Quoted(dst, values.ValueStr(row)), nil }
	case id == arrow.BOOL || arrow.IsInteger(id) || arrow.IsDecimal(id):
		return func(dst []byte, row int) ([]byte, error) { return text(dst, row), nil }
	default:
		return func(dst []byte, row int) ([]byte, error) { return append(text(append(dst, '"'), row), '"'), nil }
	}
}

// Object spells the rows of a record or a struct. A string field that Penstock
// marked as a VARIANT, OBJECT or ARRAY is taken for JSON.
func (s Style) Object(fields []arrow.Field, columns []arrow.Array) JSON {
	keys, values, omitNull := make([][]byte, len(fields)), make([]JSON, len(fields)), make([]bool, len(fields))
	for c, field := range fields {
		kind := types.KindOf(field)
		keys[c], values[c] = append(Quoted(nil, field.Name), ':'), s.JSON(columns[c], kind.IsJSON())
		omitNull[c] = s.OmitNullVariants && kind == types.Variant
	}
	return func(dst []byte, row int) (_ []byte, err error) {
		dst = append(dst, '{')
		for c, value := range values {
			if omitNull[c] && columns[c].IsNull(row) {
				continue
			}
			if dst, err = value(append(dst, keys[c]...), row); err != nil {
				return dst, fmt.Errorf("field %q: %w", fields[c].Name, err)
			}
			dst = append(dst, ',')
		}
		return Close(dst, '}'), nil
	}
}

// Close ends an array or an object in which a comma follows each value.
func Close(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

func enclosed(a array.ListLike, brackets string, item JSON) JSON {
	return func(dst []byte, row int) (_ []byte, err error) {
		dst = append(dst, brackets[0])
		for i, end := a.ValueOffsets(row); i < end && err == nil; i++ {
			dst, err = item(dst, int(i))
			dst = append(dst, ',')
		}
		return Close(dst, brackets[1]), err
	}
}

// entry spells a key that is no string as a string of its JSON.
func (s Style) entry(a *array.Map) JSON {
	// Map.Keys and Map.Items ignore the offset of entries that are a slice.
	entries := a.ListValues().(*array.Struct)
	key, value := s.JSON(entries.Field(0), false), s.JSON(entries.Field(1), false)
	var name []byte
	return func(dst []byte, i int) (_ []byte, err error) {
		if name, err = key(name[:0], i); err != nil {
			return dst, err
		}
		if name[0] == '"' {
			dst = append(dst, name...)
		} else {
			dst = Quoted(dst, name)
		}
		return value(append(dst, ':'), i)
	}
}

// compact appends a document without its white space. It passes through dst, as
// json.Compact takes no string.
func compact(dst []byte, document string) ([]byte, error) {
	start := len(dst)
	dst = append(dst, document...)
	end := len(dst)
	buffer := bytes.NewBuffer(dst)
	err := json.Compact(buffer, dst[start:])
	return append(buffer.Bytes()[:start], buffer.Bytes()[end:]...), err
}
