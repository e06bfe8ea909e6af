package rowjson

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/penstock/penstock/internal/spell"
)

// Structs appends a line for each struct, or pointer to one. The layout is that of T.
func Structs[T any](e *Encoder, layout *Layout, dst []byte, rows []T) (_ []byte, err error) {
	// Reflection on a copy lets the caller's rows stay on its stack.
	copies := cached(&e.copies, reflect.TypeFor[T](), func(reflect.Type) *sync.Pool {
		return &sync.Pool{New: func() any { return new(T) }}
	})
	row := copies.Get().(*T)
	for i := 0; i < len(rows) && err == nil && e.hasRoom(dst); i++ {
		*row = rows[i]
		if dst, err = layout.appendLine(dst, reflect.ValueOf(row).Elem()); err != nil {
			err = fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	*row = *new(T)
	copies.Put(row)
	return dst, err
}

func (l *Layout) appendLine(dst []byte, row reflect.Value) (_ []byte, err error) {
	if l.Err != nil {
		return dst, l.Err
	}
	row = reflect.Indirect(row)
	if !row.IsValid() {
		return dst, errors.New("it is a nil pointer")
	}
	dst = append(dst, '{')
	for i := range l.Fields {
		f := &l.Fields[i]
		v, isPresent := f.In(row)
		if !isPresent {
			continue
		}
		if dst, err = f.Spell(append(dst, l.quoted[i]...), v); err != nil {
			return dst, fmt.Errorf("field %q: %w", f.Name, err)
		}
		dst = append(dst, ',')
	}
	return endRow(dst), nil
}

func endRow(dst []byte) []byte { return append(spell.Close(dst, '}'), '\n') }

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
