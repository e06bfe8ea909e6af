package rowjson

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// Layout is the keys under which a struct's fields are written. An Encoder has one for
// each type and list of keys, so pointers to layouts can be compared.
type Layout struct {
	Type   reflect.Type // a struct, or a pointer to one
	Fields []Field
	Keys   []string // by field
	Err    error    // why no row of the type can be written

	quoted [][]byte // the keys, as they stand before a value
}

// Columns are those that the fields of structs look for, with one Encoder. With nil
// Columns, each field's key is its own name.
type Columns struct {
	all     []types.Column
	layouts sync.Map // of *Layout, by reflect.Type
}

// NewColumns does no work until a layout is asked for.
func NewColumns(all []types.Column) *Columns { return &Columns{all: all} }

func (c *Columns) has(name string) bool {
	return c != nil && slices.ContainsFunc(c.all, func(other types.Column) bool { return types.Fold(other.Name) == types.Fold(name) })
}

// Layout returns the keys that lead a type's fields to their columns. A field
// keeps its own name unless that would miss its column.
func (e *Encoder) Layout(t reflect.Type, columns *Columns) *Layout {
	if columns == nil {
		columns = &e.noColumns
	}
	return cached(&columns.layouts, t, func(t reflect.Type) *Layout { return e.newLayout(t, columns.all) })
}

func (e *Encoder) newLayout(t reflect.Type, columns []types.Column) *Layout {
	fields, err := e.Fields(t)
	if err != nil {
		return &Layout{Type: t, Err: err}
	}
	positions, err := Match(fields, columns)
	if err != nil {
		return &Layout{Type: t, Err: err}
	}
	l := &Layout{Type: t, Fields: fields}
	for i, f := range fields {
		key := f.Name
		if at := positions[i]; at != Unmatched && types.Fold(columns[at].Name) != types.Fold(key) {
			key = columns[at].Name
		}
		l.Keys = append(l.Keys, key)
		l.quoted = append(l.quoted, append(spell.Quoted(nil, key), ':'))
	}
	type identity struct {
		of   reflect.Type
		keys string
	}
	first, _ := e.layouts.LoadOrStore(identity{t, strings.Join(l.Keys, "\x00")}, l)
	return first.(*Layout)
}

// RenamesTo maps each of the layout's keys that names none of the columns to its key in their layout, if that differs.
func (l *Layout) RenamesTo(current *Layout, columns *Columns) map[string]string {
	renames := map[string]string{}
	for i, key := range current.Keys {
		if written := l.Keys[i]; written != key && !columns.has(written) {
			renames[written] = key
		}
	}
	return renames
}
