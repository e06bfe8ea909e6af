package rowjson

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Field is a field of a struct that stands for a column.
type Field struct {
	Name string // its tag's, or else its own
	// IsTagged says that a tag gave the name, which is then a column's as it stands.
	IsTagged bool
	Type     reflect.Type
	SQLType  string // as its tag states it, if it does
	Index    []int
	OmitZero bool
	// IsOptional says that a row can lack the field.
	IsOptional bool
	// Spell appends the field's value.
	Spell func(dst []byte, v reflect.Value) ([]byte, error)
}

// In returns the field's value in a struct. A field of an embedded struct that is nil is left out.
func (f *Field) In(row reflect.Value) (_ reflect.Value, isPresent bool) {
	v, err := row.FieldByIndexErr(f.Index)
	return v, err == nil && (!f.OmitZero || !v.IsZero())
}

// Fields lists the fields of a struct, or of a pointer to one. It goes by column names, where Go's own rule
// would hide a field behind another that only shares its name in Go. The least deeply embedded one wins.
func (e *Encoder) Fields(t reflect.Type) (fields []Field, err error) {
	if t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct {
		t = t.Elem()
	}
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
		tag, err := tagOf(f)
		if err != nil {
			return nil, err
		}
		index, inner := slices.Concat(outer, f.Index), f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch embedded := f.Anonymous && tag.name == "" && tag.sqlType == "" && hasExportedFields(inner); {
		case embedded && !slices.Contains(structs, inner):
			promoted, err := e.flatten(append(slices.Clip(structs), inner), index)
			if err != nil {
				return nil, err
			}
			fields = append(fields, promoted...)
		case !embedded && tag.name != "-" && f.IsExported():
			fields = append(fields, Field{
				Name: cmp.Or(tag.name, f.Name), IsTagged: tag.name != "", Type: f.Type, SQLType: tag.sqlType, Index: index,
				OmitZero: tag.omitZero, IsOptional: tag.omitZero || isBehindPointer(structs[0], outer), Spell: e.speller(f.Type),
			})
		}
	}
	return fields, nil
}

// tag is what a field's tag says, as in `penstock:"amount,type=NUMBER(10,2),omitzero"`.
type tag struct {
	name, sqlType string
	omitZero      bool
}

func tagOf(f reflect.StructField) (t tag, err error) {
	text, ok := f.Tag.Lookup("penstock")
	if !ok {
		// A zero that JSON leaves out to save room is still a zero, and no default.
		text, _, _ = strings.Cut(f.Tag.Get("json"), ",")
	}
	t.name, text, _ = strings.Cut(text, ",")
	for text != "" {
		var option string
		option, text = cutOption(text)
		sqlType, isType := strings.CutPrefix(option, "type=")
		switch {
		case option == "omitzero":
			t.omitZero = true
		case isType && sqlType != "":
			t.sqlType = sqlType
		default:
			return t, fmt.Errorf("field %s has the tag option %q, and the options are omitzero and type=TYPE", f.Name, option)
		}
	}
	return t, nil
}

// cutOption cuts at the first comma that is not within a type's parentheses.
func cutOption(options string) (first, rest string) {
	inParentheses := false
	for i, c := range options {
		switch {
		case c == '(' || c == ')':
			inParentheses = c == '('
		case c == ',' && !inParentheses:
			return options[:i], options[i+1:]
		}
	}
	return options, ""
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

// IsSQLNull reports whether a type is one of database/sql's pairs of a value and a flag, in that order.
func IsSQLNull(t reflect.Type) bool {
	return t.PkgPath() == "database/sql" && t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid"
}
