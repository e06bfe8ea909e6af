package laketest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Describe spells a value much as Go source, but for the fields that are zero or unexported.
func Describe(value any) string { return describe(reflect.ValueOf(value)) }

func describe(v reflect.Value) string {
	switch value := v.Interface().(type) {
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	case time.Duration:
		return value.String()
	}
	var parts []string
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		return describe(v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !value.IsZero() {
				parts = append(parts, field.Name+": "+describe(value))
			}
		}
	case reflect.Slice:
		for _, element := range v.Seq2() {
			parts = append(parts, describe(element))
		}
	case reflect.Map:
		for key, element := range v.Seq2() {
			parts = append(parts, describe(key)+": "+describe(element))
		}
		slices.Sort(parts)
	default:
		return fmt.Sprintf("%#v", v)
	}
	return v.Type().Name() + "{" + strings.Join(parts, ", ") + "}"
}
