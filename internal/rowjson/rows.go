package rowjson

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/penstock/penstock/internal/spell"
)

// Structs appends a line for each struct, or pointer to one.
func Structs[T any](e *Encoder, dst []byte, rows []T) (_ []byte, err error) {
	spellRow := cached(&e.rows, reflect.TypeFor[T](), e.rowSpeller)
	// Reflection on a copy lets the caller's rows stay on its stack.
	copies := cached(&e.copies, reflect.TypeFor[T](), func(reflect.Type) *sync.Pool {
		return &sync.Pool{New: func() any { return new(T) }}
	})
	row := copies.Get().(*T)
	for i := 0; i < len(rows) && err == nil && e.hasRoom(dst); i++ {
		*row = rows[i]
		if dst, err = spellRow(dst, reflect.ValueOf(row).Elem()); err != nil {
			err = fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	*row = *new(T)
	copies.Put(row)
	return dst, err
}

// Field is a field of a struct that is a key of its lines.
type Field struct {
	Name  string
	Index []int
	// IsOptional says that a row can lack the field.
	IsOptional bool
	// Spell appends the field's value.
	Spell func(dst []byte, v reflect.Value) ([]byte, error)

	key      []byte
	omitZero bool
}

// In returns the field's value in a struct. A field of an embedded struct that is nil is left out.
func (f *Field) In(row reflect.Value) (_ reflect.Value, isPresent bool) {
	v, err := row.FieldByIndexErr(f.Index)
	return v, err == nil && (!f.omitZero || !v.IsZero())
}

func (e *Encoder) rowSpeller(t reflect.Type) spellValue {
	if t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct {
		spellStruct := e.rowSpeller(t.Elem())
		return func(dst []byte, v reflect.Value) ([]byte, error) {
			if v.IsNil() {
				return dst, errors.New("it is a nil pointer")
			}
			return spellStruct(dst, v.Elem())
		}
	}
	fields, err := e.Fields(t)
	return func(dst []byte, row reflect.Value) ([]byte, error) {
		if err != nil {
			return dst, err
		}
		dst = append(dst, '{')
		for i := range fields {
			f := &fields[i]
			v, isPresent := f.In(row)
			if !isPresent {
				continue
			}
			var err error
			if dst, err = f.Spell(append(dst, f.key...), v); err != nil {
				return dst, fmt.Errorf("field %q: %w", f.Name, err)
			}
			dst = append(dst, ',')
		}
		return endRow(dst), nil
	}
}

func endRow(dst []byte) []byte { return append(spell.Close(dst, '}'), '\n') }

// Fields lists the fields of a struct. It goes by column names, where Go's own rule would hide
// a field behind another that only shares its name in Go. The least deeply embedded one wins.
func (e *Encoder) Fields(t reflect.Type) (fields []Field, err error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	all, err := e.flatten([]reflect.Type{t}, nil)
	if err != nil {
		return nil, err
	}
	for _, f := range all {
		rival := func(other Field) bool { return strings.EqualFold(other.Name, f.Name) }
		if slices.ContainsFunc(all, func(other Field) bool { return rival(other) && len(other.Index) < len(f.Index) }) {
			continue
		}
		if slices.ContainsFunc(fields, rival) {
			return nil, fmt.Errorf("%s has two fields for the column %q", t, f.Name)
		}
		fields = append(fields, f)
	}
	if len(fields) == 0 {
		return nil, fmt.Errorf("%s has no exported field", t)
	}
	return fields, nil
}

// flatten lists the fields of the last of some structs, each embedded in the one before.
func (e *Encoder) flatten(structs []reflect.Type, outer []int) (fields []Field, err error) {
	for f := range structs[len(structs)-1].Fields() {
		tag, ok := f.Tag.Lookup("penstock")
		if !ok {
			// A zero that JSON leaves out to save room is still a zero, and no default.
			tag, _, _ = strings.Cut(f.Tag.Get("json"), ",")
		}
		name, option, _ := strings.Cut(tag, ",")
		index, inner := slices.Concat(outer, f.Index), f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch embedded := f.Anonymous && name == "" && hasExportedFields(inner); {
		case option != "" && option != "omitzero":
			return nil, fmt.Errorf("field %s has the tag option %q, and the only one is omitzero", f.Name, option)
		case embedded && !slices.Contains(structs, inner):
			promoted, err := e.flatten(append(slices.Clip(structs), inner), index)
			if err != nil {
				return nil, err
			}
			fields = append(fields, promoted...)
		case !embedded && name != "-" && f.IsExported():
			name = cmp.Or(name, f.Name)
			fields = append(fields, Field{
				Name: name, Index: index, IsOptional: option != "" || isBehindPointer(structs[0], outer), Spell: e.speller(f.Type),
				key: append(spell.Quoted(nil, name), ':'), omitZero: option != "",
			})
		}
	}
	return fields, nil
}

// isBehindPointer reports whether any of the embedded structs along an index is a pointer.
func isBehindPointer(t reflect.Type, index []int) bool {
	for _, i := range index {
		t = t.Field(i).Type
		if t.Kind() == reflect.Pointer {
			return true
		}
	}
	return false
}

func hasExportedFields(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
}

// Maps appends a line for each map, with its keys in order.
func (e *Encoder) Maps(dst []byte, rows []map[string]any) (_ []byte, err error) {
	var keys []string
	for i := 0; i < len(rows) && e.hasRoom(dst); i++ {
		row := rows[i]
		dst, keys = append(dst, '{'), slices.AppendSeq(keys[:0], maps.Keys(row))
		slices.Sort(keys)
		for _, key := range keys {
			if dst, err = e.dynamic(append(spell.Quoted(dst, key), ':'), reflect.ValueOf(row[key])); err != nil {
				return dst, fmt.Errorf("row %d: key %q: %w", i+1, key, err)
			}
			dst = append(dst, ',')
		}
		dst = endRow(dst)
	}
	return dst, nil
}
