package expr

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// encodings go between bytes and the text that spells them.
func encodings() map[string]Function {
	family := map[string]Function{
		"HEX_ENCODE":    {least: 1, most: 2, bind: (*call).hexEncode},
		"BASE64_ENCODE": {least: 1, most: 3, bind: (*call).base64Encode},
	}
	for prefix, mode := range map[string]castMode{"": 0, "TRY_": trying} {
		for suffix, t := range map[string]types.Type{"STRING": varchar, "BINARY": types.Of(types.Binary)} {
			family[prefix+"HEX_DECODE_"+suffix] = plain(t, 1, tried(mode, decodedAs(t, hexDecode)), types.Varchar)
			family[prefix+"BASE64_DECODE_"+suffix] = Function{least: 1, most: 2, bind: func(c *call) term {
				decode := decodedAs(t, base64Decoder(c.base64Alphabet(1)))
				return c.strict(t, bounded(t, tried(mode, decode)), c.converted(types.Varchar)...)
			}}
		}
	}
	return family
}

// decodedAs checks that the bytes of a VARCHAR are UTF-8.
func decodedAs(t types.Type, decode rowFunc) rowFunc {
	return func(r *row) (column.Value, *types.Error) {
		v, err := decode(r)
		if err != nil || t.Kind == types.Binary {
			return v, err
		}
		return validText(v.Text)
	}
}

func (c *call) hexEncode() term {
	upper := len(c.args) == 1 || c.bound(1, "case", 0, 1) == 1
	return c.strict(varchar, func(r *row) (column.Value, *types.Error) {
		if hex.EncodedLen(len(r.args[0].Text)) > maxResult {
			return null, errResultSize(maxResult)
		}
		if r.buffer = hex.AppendEncode(r.buffer, r.args[0].Text); upper {
			return column.Value{Text: bytes.ToUpper(r.buffer)}, nil
		}
		return r.text(r.buffer)
	}, c.as(0, c.textOrBytes()))
}

func hexDecode(r *row) (column.Value, *types.Error) {
	var err error
	if r.buffer, err = hex.AppendDecode(r.buffer, r.args[0].Text); err != nil {
		return null, types.Errorf(types.CodeHex, "%s is not pairs of hex digits", types.Quote(r.args[0].Text))
	}
	return r.text(r.buffer)
}

// base64Alphabet reads an argument that may have been left out: the characters for
// 62, for 63 and for padding, of which the later may be left out too.
func (c *call) base64Alphabet(i int) *base64.Encoding {
	const alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	if i >= len(c.args) {
		return base64.StdEncoding
	}
	given, marks := c.constant(i, types.Varchar).Text, []byte("+/=")
	copy(marks, given)
	isUnfit := func(b byte) bool {
		return b <= ' ' || b > '~' || strings.IndexByte(alphanumerics, b) >= 0 || bytes.Count(marks, []byte{b}) > 1
	}
	if len(given) > len(marks) || slices.ContainsFunc(marks, isUnfit) {
		c.failf(syntax.CodeArgument, "the alphabet %s must replace +, / and = in turn, and leave three different ASCII symbols", types.Quote(given))
		return base64.StdEncoding
	}
	// NewEncoding checks no padding, so = may be one of its digits.
	return base64.NewEncoding(alphanumerics + string(marks[:2])).WithPadding(rune(marks[2]))
}

func (c *call) base64Encode() term {
	lineLength := 0
	if len(c.args) > 1 {
		lineLength = c.bound(1, "line length", 0, math.MaxInt32)
	}
	encoding := c.base64Alphabet(2)
	return c.strict(varchar, bounded(varchar, func(r *row) (column.Value, *types.Error) {
		if encoding.EncodedLen(len(r.args[0].Text)) > maxResult {
			return null, errResultSize(maxResult)
		}
		if lineLength == 0 {
			return r.text(encoding.AppendEncode(r.buffer, r.args[0].Text))
		}
		for line := range slices.Chunk(encoding.AppendEncode(nil, r.args[0].Text), lineLength) {
			r.buffer = append(append(r.buffer, line...), '\n')
		}
		return r.text(bytes.TrimSuffix(r.buffer, []byte("\n")))
	}), c.as(0, c.textOrBytes()))
}

func base64Decoder(encoding *base64.Encoding) rowFunc {
	return func(r *row) (column.Value, *types.Error) {
		decoded, err := encoding.AppendDecode(r.buffer, r.args[0].Text)
		if err != nil {
			return null, types.Errorf(types.CodeBase64, "%s is not base64 with its padding", types.Quote(r.args[0].Text))
		}
		return r.text(decoded)
	}
}

func (c *call) writeBinary(x term) term {
	switch format := c.constant(1, types.Varchar).Text; strings.ToUpper(string(format)) {
	case "HEX":
		return c.as(0, types.Varchar)
	case "BASE64":
		return c.strict(varchar, bounded(varchar, func(r *row) (column.Value, *types.Error) {
			return r.text(base64.StdEncoding.AppendEncode(r.buffer, r.args[0].Text))
		}), x)
	case "UTF8", "UTF-8":
		return c.strict(varchar, bounded(varchar, func(r *row) (column.Value, *types.Error) { return validText(r.args[0].Text) }), x)
	default:
		return c.refuse(syntax.CodeArgument, "the format %s is none of HEX, BASE64 and UTF8", types.Quote(format))
	}
}

func validText(text []byte) (column.Value, *types.Error) {
	if !utf8.Valid(text) {
		return null, types.Errorf(types.CodeEncoding, "%s is not valid UTF-8", types.Quote(text))
	}
	return column.Value{Text: text}, nil
}
