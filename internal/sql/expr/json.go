package expr

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

func semiStructured() map[string]Function {
	return map[string]Function{
		"PARSE_JSON":                 {least: 1, most: 1, bind: func(c *call) term { return c.to(c.document(), variant, assigning) }},
		"TRY_PARSE_JSON":             {least: 1, most: 1, bind: func(c *call) term { return c.to(c.document(), variant, assigning|trying) }},
		"CHECK_JSON":                 {least: 1, most: 1, bind: func(c *call) term { return c.strict(varchar, faultOf(parseJSON), c.document()) }},
		"TO_JSON":                    plain(varchar, 1, toJSON, types.Variant),
		"OBJECT_CONSTRUCT":           {most: -1, bind: func(c *call) term { return c.object(false) }},
		"OBJECT_CONSTRUCT_KEEP_NULL": {most: -1, bind: func(c *call) term { return c.object(true) }},
		"ARRAY_CONSTRUCT":            {most: -1, bind: (*call).array},
		"ARRAY_SIZE":                 plain(integer, 1, arraySize, types.Variant),
		"ARRAY_TO_STRING":            plain(varchar, 2, arrayToString, types.Array, types.Varchar),
		"OBJECT_KEYS":                plain(types.Of(types.Array), 1, objectKeys, types.Object),
		"STRIP_NULL_VALUE":           plain(variant, 1, stripNullValue, types.Variant),
		"GET":                        {least: 2, most: 2, bind: (*call).get},
		"GET_PATH":                   {least: 2, most: 2, bind: (*call).getPath},
	}
}

// document returns the first argument as text, which is NULL if it is blank.
func (c *call) document() term {
	text := c.as(0, types.Varchar)
	return c.strict(text.Type, func(r *row) (column.Value, *types.Error) {
		return column.Value{Text: r.args[0].Text, Null: len(bytes.Trim(r.args[0].Text, " \t\r\n")) == 0}, nil
	}, text)
}

func parseJSON(r *row) (column.Value, *types.Error) { return validJSON(r, r.args[0].Text) }

// validJSON makes a VARIANT of text that is UTF-8.
func validJSON(r *row, text []byte) (column.Value, *types.Error) {
	document, err := r.scanner.Document(&r.buffer, text)
	return column.Value{Text: document}, err
}

// faultOf makes a function that tells why another fails, or is NULL.
func faultOf(fn rowFunc) rowFunc {
	return func(r *row) (column.Value, *types.Error) {
		if _, err := fn(r); err != nil {
			return column.Value{Text: bytes.ToValidUTF8([]byte(err.Message), []byte("\ufffd"))}, nil //nolint:nilerr // the fault is the result
		}
		return null, nil
	}
}

func toJSON(r *row) (column.Value, *types.Error) {
	out := bytes.NewBuffer(r.buffer)
	if err := json.Compact(out, r.args[0].Text); err != nil {
		return null, types.Errorf(types.CodeJSON, "%v", err)
	}
	return r.text(out.Bytes())
}

// appendItem appends a VARIANT and a comma.
func appendItem(dst []byte, v column.Value) ([]byte, *types.Error) {
	if len(dst)+len(v.Text) > maxResult {
		return nil, errResultSize(maxResult)
	}
	return append(column.AppendAsJSON(dst, variant, v, nil), ','), nil
}

// constructed ends an object or an array, which is deeper than any of its items.
func (r *row) constructed(items []byte, bracket byte) (column.Value, *types.Error) {
	v, _ := r.text(spell.Close(items, bracket))
	if bytes.Count(v.Text, []byte("["))+bytes.Count(v.Text, []byte("{")) <= jsonscan.MaxDepth {
		return v, nil
	}
	_, err := r.scanner.Document(new([]byte), v.Text)
	return v, err
}

func (c *call) array() term {
	return c.rowwise(types.Of(types.Array), func(r *row) (_ column.Value, err *types.Error) {
		out := append(r.buffer, '[')
		for _, item := range r.args {
			if out, err = appendItem(out, item); err != nil {
				return null, err
			}
		}
		return r.constructed(out, ']')
	}, c.converted(types.Variant)...)
}

// object puts the keys in order, as Snowflake shows them.
func (c *call) object(keepNull bool) term {
	if len(c.args)%2 != 0 {
		return c.refuse(syntax.CodeArguments, "it takes pairs of a key and a value, and the last key has none")
	}
	var args []term
	for i := 0; i < len(c.args); i += 2 {
		args = append(args, c.as(i, types.Varchar), c.as(i+1, types.Variant))
	}
	return c.rowwise(types.Of(types.Object), func(r *row) (_ column.Value, err *types.Error) {
		members := make([][]column.Value, 0, len(r.args)/2)
		for pair := range slices.Chunk(r.args, 2) {
			if !pair[0].Null && (keepNull || !pair[1].Null) {
				members = append(members, pair)
			}
		}
		slices.SortFunc(members, func(a, b []column.Value) int { return bytes.Compare(a[0].Text, b[0].Text) })
		out := append(r.buffer, '{')
		for i, pair := range members {
			if i > 0 && bytes.Equal(pair[0].Text, members[i-1][0].Text) {
				return null, types.Errorf(types.CodeJSON, "the object is given the key %s twice", types.Quote(pair[0].Text))
			}
			if out, err = appendItem(append(spell.Quoted(out, pair[0].Text), ':'), pair[1]); err != nil {
				return null, err
			}
		}
		return r.constructed(out, '}')
	}, args...)
}

func arraySize(r *row) (size column.Value, _ *types.Error) {
	if r.args[0].Text[0] != '[' {
		return null, nil
	}
	for range jsonscan.Items(r.args[0].Text) {
		size.Int++
	}
	return size, nil
}

// arrayToString joins the items as text, in which a null is empty.
func arrayToString(r *row) (column.Value, *types.Error) {
	out := bytes.NewBuffer(r.buffer)
	var separator []byte
	for _, item := range jsonscan.Items(r.args[0].Text) {
		if out.Len()+len(separator) > maxResult {
			return null, errResultSize(maxResult)
		}
		out.Write(separator)
		separator = r.args[1].Text
		switch item[0] {
		case 'n':
		case '"':
			out.Write(jsonscan.AppendUnquoted(out.AvailableBuffer(), item))
		default:
			if err := json.Compact(out, item); err != nil {
				return null, types.Errorf(types.CodeJSON, "%v", err)
			}
		}
	}
	return r.text(bytes.ToValidUTF8(out.Bytes(), []byte("\ufffd")))
}

// objectKeys puts the keys in order, as Snowflake shows them.
func objectKeys(r *row) (column.Value, *types.Error) {
	var keys [][]byte
	for key := range jsonscan.Items(r.args[0].Text) {
		keys = append(keys, bytes.ToValidUTF8(jsonscan.AppendUnquoted(nil, key), []byte("\ufffd")))
	}
	slices.SortFunc(keys, bytes.Compare)
	out := append(r.buffer, '[')
	for _, key := range keys {
		out = append(spell.Quoted(out, key), ',')
	}
	return r.text(spell.Close(out, ']'))
}

func stripNullValue(r *row) (column.Value, *types.Error) {
	if r.args[0].Text[0] == 'n' {
		return null, nil
	}
	return r.args[0], nil
}

// container returns the first argument, which must be JSON.
func (c *call) container() term {
	if k := c.args[0].Kind; k != 0 && !k.IsJSON() {
		c.failf(syntax.CodeTypes, "it needs a VARIANT, OBJECT or ARRAY, and has %s", k)
	}
	return c.as(0, types.Variant)
}

func pathsOf(steps ...jsonscan.Step) *jsonscan.Paths {
	paths := &jsonscan.Paths{}
	paths.Add(steps)
	return paths
}

// lookUp returns what is at the one path.
func lookUp(path *jsonscan.Paths, document []byte) column.Value {
	var found [1][]byte
	path.Find(document, found[:])
	return column.Value{Text: found[0], Null: found[0] == nil}
}

func (c *call) get() term {
	selector := c.args[1]
	if isNumeric(selector.Kind) {
		selector = c.as(1, types.Int)
	}
	// As JSON, a selector says for itself whether it is a key or an index.
	return c.strict(variant, func(r *row) (column.Value, *types.Error) {
		step := jsonscan.Step{Index: jsonscan.ByKey}
		if text := r.args[1].Text; text[0] == '"' {
			step.Key = string(jsonscan.AppendUnquoted(r.buffer, text))
		} else if index, err := strconv.Atoi(string(text)); err != nil {
			return null, nil //nolint:nilerr // what is no key and no index finds nothing
		} else if step.Index = index; index < 0 {
			return null, types.Errorf(syntax.CodeArgument, "an index counts from 0, and this is %d", index)
		}
		return lookUp(pathsOf(step), r.args[0].Text), nil
	}, c.container(), c.to(selector, variant, 0))
}

func (c *call) getPath() term {
	text := c.as(1, types.Varchar)
	path := prepare(c, text, parsePath)
	return c.strict(variant, func(r *row) (column.Value, *types.Error) {
		p, err := path(r.args[1])
		if err != nil {
			return null, err
		}
		return lookUp(p, r.args[0].Text), nil
	}, c.container(), text)
}

// parsePath reads what would follow the colon in an expression.
func parsePath(path string) (*jsonscan.Paths, error) {
	start := "v:"
	if strings.HasPrefix(path, "[") {
		start = "v"
	}
	n, err := syntax.Parse(start + path)
	if err != nil || n.Op != syntax.Reach || n.Args[0].Op != syntax.Column {
		return nil, fmt.Errorf(`%s is no path such as a.b[0]."c d"`, types.Quote(path))
	}
	return pathsOf(n.Path...), nil
}
