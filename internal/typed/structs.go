package typed

import (
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/raw"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/types"
)

// structType is how the structs of one type, or pointers to them, are copied.
type structType struct {
	whole     *raw.Path // to the struct itself
	fields    []structField
	reflected []int // the fields that may be absent, or are kept as JSON
	rows      sync.Pool
}

type structField struct {
	rowjson.Field
	label label
	kind  types.Kind // of its vector
	value *raw.Path
	valid *raw.Path // to the flag of a sql.NullString or its like; else nil
}

// Structs copies structs, or pointers to them, in a layout of T. It returns nil if the
// rows are for rowjson, which also says what is wrong with them, if anything.
func Structs[T any](e *Encoder, layout *rowjson.Layout, rows []T) *Rows {
	t := e.structType(layout)
	all := raw.SliceOf(rows)
	if t == nil || !e.hasRoomFor(len(rows), len(t.fields)) || hasNil(all, t.whole, len(rows)) {
		return nil
	}
	r := newRows(&t.rows, len(rows), len(t.fields))
	for i := range t.fields {
		r.fields[i].reset(t.fields[i].label, types.Type{Kind: t.fields[i].kind})
	}
	room := e.JSON.Limit
	isWhole := reflectOn(t, r, rows, &room) && t.copyPlainFields(r, all, &room)
	return e.keepIf(isWhole, r)
}

// hasRoomFor is false for values so many that their JSON is surely over the limit.
func (e *Encoder) hasRoomFor(rows, fields int) bool {
	return fields > 0 && rows <= e.JSON.Limit/len(`"a":0,`)/fields
}

func hasNil(all raw.Slice, whole *raw.Path, count int) bool {
	structs := raw.ColumnOf[struct{}](all, whole)
	for row := range count {
		if structs.At(row) == nil {
			return true
		}
	}
	return false
}

// structType returns nil for a type that rowjson refuses.
func (e *Encoder) structType(layout *rowjson.Layout) *structType {
	if layout.Err != nil {
		return nil
	}
	found, ok := e.structs.Load(layout)
	if !ok {
		found, _ = e.structs.LoadOrStore(layout, compile(layout))
	}
	return found.(*structType)
}

func compile(layout *rowjson.Layout) *structType {
	row := layout.Type
	t := &structType{whole: raw.PathTo(row, nil)}
	for i, from := range layout.Fields {
		f := structField{Field: from, label: labelOf(layout.Keys[i]), value: raw.PathTo(row, from.Index)}
		if isSQLNull(f.value.Type()) {
			f.value = raw.PathTo(row, append(slices.Clip(from.Index), 0))
			f.valid = raw.PathTo(row, append(slices.Clip(from.Index), 1))
		}
		f.kind = kindOf(f.value.Type())
		if f.IsOptional || f.kind == types.Variant {
			t.reflected = append(t.reflected, i)
		}
		t.fields = append(t.fields, f)
	}
	return t
}

// isSQLNull reports whether a type is one of database/sql's pairs of a value and
// a flag, with a value that its Value method spells no differently.
func isSQLNull(t reflect.Type) bool {
	return rowjson.IsSQLNull(t) && slices.Contains([]reflect.Type{
		reflect.TypeFor[string](), reflect.TypeFor[bool](), reflect.TypeFor[float64](), reflect.TypeFor[time.Time](),
		reflect.TypeFor[int](), reflect.TypeFor[int64](), reflect.TypeFor[int32](), reflect.TypeFor[int16](), reflect.TypeFor[byte](),
	}, t.Field(0).Type)
}

// kindOf returns the kind of vector that holds a type's values.
func kindOf(t reflect.Type) types.Kind {
	if !rowjson.IsPlain(t) {
		return types.Variant
	}
	switch kind, zero := t.Kind(), reflect.Zero(t); {
	case kind == reflect.Bool:
		return types.Boolean
	case zero.CanInt(), zero.CanUint() && kind != reflect.Uintptr:
		return types.Int
	case zero.CanFloat():
		return types.Float
	case kind == reflect.String:
		return types.Varchar
	case kind == reflect.Slice && t.Elem() == reflect.TypeFor[byte]():
		return types.Binary
	case kind == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		return types.TimestampTZ
	default:
		return types.Variant
	}
}

// reflectOn does what takes reflection, a row at a time. room is the bytes of text that may still be copied.
func reflectOn[T any](t *structType, r *Rows, rows []T, room *int) bool {
	if len(t.reflected) == 0 {
		return true
	}
	copied := new(T) // reflection on a copy lets the caller's rows stay on its stack
	value := reflect.ValueOf(copied).Elem()
	for row := range rows {
		*copied = rows[row]
		for _, i := range t.reflected {
			if !t.fields[i].reflectOn(&r.fields[i], reflect.Indirect(value), row, room) {
				return false
			}
		}
	}
	return true
}

func (s *structField) reflectOn(f *field, whole reflect.Value, row int, room *int) bool {
	value, isPresent := s.In(whole)
	if !isPresent {
		f.markAbsent(row)
	}
	if s.kind != types.Variant {
		return true
	}
	v := &f.values
	text := v.Bytes
	if isPresent {
		var err error
		if text, err = s.Spell(text, value); err != nil {
			return false
		}
	}
	return endJSON(v, text, room)
}

// endJSON adds a row whose JSON has been appended to the vector's Bytes, which gave text.
func endJSON(v *column.Vector, text []byte, room *int) (hasRoom bool) {
	*room -= len(text) - len(v.Bytes)
	v.Bytes = text
	v.Offsets = append(v.Offsets, int32(len(text)))
	return *room >= 0
}

func (t *structType) copyPlainFields(r *Rows, all raw.Slice, room *int) bool {
	for i := range t.fields {
		s, f := &t.fields[i], &r.fields[i]
		if s.kind == types.Variant {
			continue
		}
		f.isFloat32 = s.value.Type().Kind() == reflect.Float32
		source := fieldSource{all: all, path: s.value, count: r.count}
		if s.valid != nil {
			markInvalid(&f.values, fieldSource{all: all, path: s.valid, count: r.count})
		}
		if !source.copyTo(&f.values, room) {
			return false
		}
	}
	return true
}
