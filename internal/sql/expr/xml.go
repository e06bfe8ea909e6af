package expr

import (
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/xmljson"
)

func markup() map[string]Function {
	return map[string]Function{
		"PARSE_XML": plain(types.Of(types.Object), 1, parseXML, types.Varchar, types.Boolean),
		"CHECK_XML": plain(varchar, 1, faultOf(parseXML), types.Varchar, types.Boolean),
		"XMLGET":    {least: 2, most: 3, bind: (*call).xmlGet},
	}
}

func parseXML(r *row) (column.Value, *types.Error) {
	element, err := xmljson.Element(r.args[0].Text, xmljson.Options{DisableAutoConvert: r.optional(1, column.Value{}).Bool, Limit: maxResult})
	return column.Value{Text: element, Null: element == nil}, err
}

func (c *call) xmlGet() term {
	c.args[0] = c.container()
	content, tag := pathsOf(jsonscan.Step{Key: "$", Index: jsonscan.ByKey}), pathsOf(jsonscan.Step{Key: "@", Index: jsonscan.ByKey})
	return c.strict(types.Of(types.Object), func(r *row) (column.Value, *types.Error) {
		within, skip := lookUp(content, r.args[0].Text), r.optional(2, column.Value{}).Int
		if within.Null {
			return null, nil
		}
		children := jsonscan.Items(within.Text)
		if within.Text[0] != '[' {
			children = func(yield func(_, child []byte) bool) { yield(nil, within.Text) }
		}
		for _, child := range children {
			name := lookUp(tag, child)
			if name.Null || name.Text[0] != '"' {
				continue
			}
			if r.buffer = jsonscan.AppendUnquoted(r.buffer[:0], name.Text); slices.Equal(r.buffer, r.args[1].Text) {
				if skip--; skip == -1 {
					return column.Value{Text: child}, nil
				}
			}
		}
		return null, nil
	}, c.converted(types.Variant, types.Varchar, types.Int)...)
}
