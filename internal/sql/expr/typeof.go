package expr

import (
	"bytes"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
)

// typeTests ask what a VARIANT holds.
func typeTests() map[string]Function {
	test := func(holds func(value []byte) bool) Function {
		return plain(boolean, 1, func(r *row) (column.Value, *types.Error) { return column.Value{Bool: holds(r.args[0].Text)}, nil }, types.Variant)
	}
	is := func(names ...string) Function {
		return test(func(value []byte) bool { return slices.Contains(names, typeOf(value)) })
	}
	// JSON has no dates or times, so these look for a string that is spelled as one.
	spelled := func(layouts ...string) Function {
		return test(func(value []byte) bool {
			return value[0] == '"' && slices.ContainsFunc(layouts, func(layout string) bool {
				_, err := time.Parse(layout, string(jsonscan.AppendUnquoted(nil, value)))
				return err == nil
			})
		})
	}
	return withAliases(map[string]Function{
		"TYPEOF": plain(varchar, 1, func(r *row) (column.Value, *types.Error) {
			return r.text(append(r.buffer, typeOf(r.args[0].Text)...))
		}, types.Variant),
		"IS_ARRAY":         is("ARRAY"),
		"IS_OBJECT":        is("OBJECT"),
		"IS_BOOLEAN":       is("BOOLEAN"),
		"IS_VARCHAR":       is("VARCHAR"),
		"IS_NULL_VALUE":    is("NULL_VALUE"),
		"IS_INTEGER":       is("INTEGER"),
		"IS_DECIMAL":       is("INTEGER", "DECIMAL"),
		"IS_DOUBLE":        is("INTEGER", "DECIMAL", "DOUBLE"),
		"IS_DATE":          spelled(time.DateOnly),
		"IS_TIME":          spelled(time.TimeOnly),
		"IS_TIMESTAMP_NTZ": spelled(time.DateTime, "2006-01-02T15:04:05"),
		"IS_TIMESTAMP_TZ":  spelled(time.DateTime+" Z0700", time.RFC3339),
	}, map[string]string{"IS_TIMESTAMP_LTZ": "IS_TIMESTAMP_TZ"})
}

func typeOf(value []byte) string {
	switch value[0] {
	case '{':
		return "OBJECT"
	case '[':
		return "ARRAY"
	case '"':
		return "VARCHAR"
	case 't', 'f':
		return "BOOLEAN"
	case 'n':
		return "NULL_VALUE"
	}
	whole, fraction, _ := bytes.Cut(bytes.TrimLeft(value, "-0"), []byte("."))
	switch fraction = bytes.TrimRight(fraction, "0"); {
	case bytes.ContainsAny(value, "eE") || len(whole)+len(fraction) > types.MaxPrecision:
		return "DOUBLE"
	case len(fraction) > 0:
		return "DECIMAL"
	default:
		return "INTEGER"
	}
}
