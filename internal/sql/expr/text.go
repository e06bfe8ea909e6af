package expr

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

func texts() map[string]Function {
	const text, whole = types.Varchar, types.Int
	trim := func(fn func(s []byte, characters string) []byte) Function {
		return plain(varchar, 1, func(r *row) (column.Value, *types.Error) {
			return column.Value{Text: fn(r.args[0].Text, string(r.optional(1, space).Text))}, nil
		}, text, text)
	}
	return withAliases(map[string]Function{
		"CONCAT":     {least: 1, most: -1, bind: (*call).concat},
		"CONCAT_WS":  {least: 2, most: -1, bind: (*call).concatWithSeparator},
		"UPPER":      recased(bytes.ToUpper, cases.Upper),
		"LOWER":      recased(bytes.ToLower, cases.Lower),
		"INITCAP":    plain(varchar, 1, initcap, text, text),
		"TRIM":       trim(bytes.Trim),
		"LTRIM":      trim(bytes.TrimLeft),
		"RTRIM":      trim(bytes.TrimRight),
		"REPLACE":    plain(varchar, 2, replace, text, text, text),
		"SPLIT":      plain(types.Of(types.Array), 2, split, text, text),
		"SPLIT_PART": plain(varchar, 3, splitPart, text, text, whole),
		"ASCII":      plain(integer, 1, firstByte, text),
		"UNICODE":    plain(integer, 1, firstCodePoint, text),
		"CHR":        plain(varchar, 1, character, whole),
	}, map[string]string{"||": "CONCAT", "CHAR": "CHR"})
}

var space = column.Value{Text: []byte(" ")}

// textOrBytes returns BINARY if an argument is, and otherwise VARCHAR.
func (c *call) textOrBytes() types.Kind {
	if slices.ContainsFunc(c.args, func(t term) bool { return t.Kind == types.Binary }) {
		return types.Binary
	}
	return types.Varchar
}

func (c *call) concat() term {
	t := types.Of(c.textOrBytes())
	return c.strict(t, func(r *row) (column.Value, *types.Error) { return r.join(r.args, nil, t.Length) }, c.converted(t.Kind)...)
}

func (c *call) concatWithSeparator() term {
	t := types.Of(c.textOrBytes())
	return c.strict(t, func(r *row) (column.Value, *types.Error) {
		return r.join(r.args[1:], r.args[0].Text, t.Length)
	}, c.unmixed(types.Varchar)...)
}

func (r *row) join(parts []column.Value, separator []byte, limit int) (column.Value, *types.Error) {
	for i, part := range parts {
		if i > 0 {
			r.buffer = append(r.buffer, separator...)
		}
		if len(r.buffer)+len(part.Text) > limit {
			return null, errResultSize(limit)
		}
		r.buffer = append(r.buffer, part.Text...)
	}
	return r.text(r.buffer)
}

// recased uses Unicode's full mappings beyond ASCII, by which ß becomes SS.
func recased(ascii func([]byte) []byte, full func(language.Tag, ...cases.Option) cases.Caser) Function {
	return plain(varchar, 1, func(r *row) (column.Value, *types.Error) {
		s := r.args[0].Text
		if utf8.RuneCount(s) == len(s) {
			return column.Value{Text: ascii(s)}, nil
		}
		return column.Value{Text: full(language.Und).Bytes(s)}, nil // a Caser has state, so rows cannot share one
	}, types.Varchar)
}

func replace(r *row) (column.Value, *types.Error) {
	s, old, replacement := r.args[0].Text, r.args[1].Text, r.optional(2, column.Value{}).Text
	for len(old) > 0 {
		before, after, found := bytes.Cut(s, old)
		if !found {
			break
		}
		if len(r.buffer)+len(before)+len(replacement) > maxResult {
			return null, errResultSize(maxResult)
		}
		r.buffer, s = append(append(r.buffer, before...), replacement...), after
	}
	return r.text(append(r.buffer, s...))
}

// pieces yields the whole text if the separator is empty.
func pieces(s, separator []byte) iter.Seq[[]byte] {
	if len(separator) == 0 {
		return slices.Values([][]byte{s})
	}
	return bytes.SplitSeq(s, separator)
}

func split(r *row) (column.Value, *types.Error) {
	out := append(r.buffer, '[')
	for piece := range pieces(r.args[0].Text, r.args[1].Text) {
		if len(out)+len(piece) > maxResult {
			return null, errResultSize(maxResult)
		}
		out = append(spell.Quoted(out, piece), ',')
	}
	return r.text(spell.Close(out, ']'))
}

// splitPart counts as substring does.
func splitPart(r *row) (column.Value, *types.Error) {
	s, separator, skip := r.args[0].Text, r.args[1].Text, r.args[2].Int
	if skip < 0 {
		for range pieces(s, separator) {
			skip++
		}
	} else if skip > 0 {
		skip--
	}
	for piece := range pieces(s, separator) {
		if skip == 0 {
			return column.Value{Text: piece}, nil
		}
		skip--
	}
	return column.Value{}, nil
}

var wordBreaks = column.Value{Text: []byte(" \t\n\r\f\v!?@\"^#$&~_,.:;+-*%/|\\[](){}<>")}

func initcap(r *row) (column.Value, *types.Error) {
	breaks, starts := string(r.optional(1, wordBreaks).Text), true
	for _, c := range string(r.args[0].Text) {
		cased := unicode.ToLower(c)
		if starts {
			cased = unicode.ToTitle(c)
		}
		r.buffer, starts = utf8.AppendRune(r.buffer, cased), strings.ContainsRune(breaks, c)
	}
	return r.text(r.buffer)
}

func firstByte(r *row) (column.Value, *types.Error) {
	if len(r.args[0].Text) == 0 {
		return column.Value{}, nil
	}
	return column.Value{Int: int64(r.args[0].Text[0])}, nil
}

func firstCodePoint(r *row) (column.Value, *types.Error) {
	if c, size := utf8.DecodeRune(r.args[0].Text); size > 0 {
		return column.Value{Int: int64(c)}, nil
	}
	return column.Value{}, nil
}

func character(r *row) (column.Value, *types.Error) {
	n := r.args[0].Int
	if n < 0 || n > unicode.MaxRune || !utf8.ValidRune(rune(n)) {
		return null, types.Errorf(syntax.CodeArgument, "%d is no Unicode character", n)
	}
	return r.text(utf8.AppendRune(r.buffer, rune(n)))
}
