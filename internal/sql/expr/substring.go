package expr

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// substrings count characters in text, and bytes in BINARY.
func substrings() map[string]Function {
	const text, whole = types.Varchar, types.Int
	test := func(holds func(s, part []byte) bool) Function {
		return measured(types.Boolean, 2, func(_ measure, r *row) (column.Value, *types.Error) {
			return column.Value{Bool: holds(r.args[0].Text, r.args[1].Text)}, nil
		}, text, text)
	}
	return withAliases(map[string]Function{
		"LENGTH":     measured(whole, 1, measure.length, text),
		"REVERSE":    measured(text, 1, measure.reverse, text),
		"LEFT":       measured(text, 2, measure.left, text, whole),
		"RIGHT":      measured(text, 2, measure.right, text, whole),
		"SUBSTR":     measured(text, 2, measure.substring, text, whole, whole),
		"POSITION":   measured(whole, 2, measure.position, text, text, whole),
		"LPAD":       padding(true),
		"RPAD":       padding(false),
		"STARTSWITH": test(bytes.HasPrefix),
		"ENDSWITH":   test(bytes.HasSuffix),
		"CONTAINS":   test(bytes.Contains),
	}, map[string]string{"LEN": "LENGTH", "SUBSTRING": "SUBSTR", "CHARINDEX": "POSITION"})
}

// measure is the unit in which a function counts lengths and positions.
type measure uint8

const (
	inCharacters measure = iota
	inBytes
)

// measured is plain for a function that also takes BINARY. If an argument is
// BINARY, then so are the result and the parameters that are given as VARCHAR.
func measured(result types.Kind, least int, fn func(measure, *row) (column.Value, *types.Error), parameters ...types.Kind) Function {
	return Function{least: least, most: len(parameters), bind: func(c *call) term {
		m, t := inCharacters, types.Of(result)
		if c.textOrBytes() == types.Binary {
			m = inBytes
		}
		if result == types.Varchar {
			t = types.Of(c.textOrBytes())
		}
		return c.strict(t, bounded(t, func(r *row) (column.Value, *types.Error) { return fn(m, r) }), c.unmixed(parameters...)...)
	}}
}

// unmixed is converted for a function whose VARCHAR parameters may all be BINARY
// instead. It refuses a mixture, since text beside bytes might mean its UTF-8 or hex.
func (c *call) unmixed(kinds ...types.Kind) []term {
	if c.textOrBytes() != types.Binary {
		return c.converted(kinds...)
	}
	args := make([]term, len(c.args))
	for i, arg := range c.args {
		k := kinds[min(i, len(kinds)-1)]
		if k != types.Varchar {
			args[i] = c.as(i, k)
			continue
		}
		if arg.Kind != 0 && arg.Kind != types.Binary {
			c.failf(syntax.CodeTypes, "argument %d is %s, and another is BINARY; convert one with TO_BINARY or TO_CHAR", i+1, arg.Kind)
		}
		args[i] = c.as(i, types.Binary)
	}
	return args
}

func (m measure) count(s []byte) int64 {
	if m == inBytes {
		return int64(len(s))
	}
	return int64(utf8.RuneCount(s))
}

// cutAfter splits a value after n units, or as near as it can.
func (m measure) cutAfter(s []byte, n int64) (head, tail []byte) {
	if m == inBytes {
		end := min(max(n, 0), int64(len(s)))
		return s[:end], s[end:]
	}
	end := 0
	for ; n > 0 && end < len(s); n-- {
		_, size := utf8.DecodeRune(s[end:])
		end += size
	}
	return s[:end], s[end:]
}

func (m measure) length(r *row) (column.Value, *types.Error) {
	return column.Value{Int: m.count(r.args[0].Text)}, nil
}

func (m measure) left(r *row) (column.Value, *types.Error) {
	head, _ := m.cutAfter(r.args[0].Text, r.args[1].Int)
	return column.Value{Text: head}, nil
}

func (m measure) right(r *row) (column.Value, *types.Error) {
	_, tail := m.cutAfter(r.args[0].Text, m.count(r.args[0].Text)-max(r.args[1].Int, 0))
	return column.Value{Text: tail}, nil
}

// substring counts from 1, takes 0 for 1, and counts from the end if the start is negative.
func (m measure) substring(r *row) (column.Value, *types.Error) {
	s, start := r.args[0].Text, r.args[1].Int
	if start < 0 {
		start += m.count(s) + 1
		if start < 1 {
			return column.Value{}, nil
		}
	}
	_, s = m.cutAfter(s, start-1)
	if len(r.args) == 3 {
		s, _ = m.cutAfter(s, r.args[2].Int)
	}
	return column.Value{Text: s}, nil
}

func (m measure) position(r *row) (column.Value, *types.Error) {
	start := max(r.optional(2, column.Value{}).Int, 1)
	head, tail := m.cutAfter(r.args[1].Text, start-1)
	at := bytes.Index(tail, r.args[0].Text)
	if at < 0 || m.count(head) < start-1 {
		return column.Value{}, nil
	}
	return column.Value{Int: start + m.count(tail[:at])}, nil
}

func (m measure) reverse(r *row) (column.Value, *types.Error) {
	s := r.args[0].Text
	if m == inBytes {
		r.buffer = append(r.buffer, s...)
		slices.Reverse(r.buffer)
		return r.text(r.buffer)
	}
	for len(s) > 0 {
		_, size := utf8.DecodeLastRune(s)
		r.buffer, s = append(r.buffer, s[len(s)-size:]...), s[:len(s)-size]
	}
	return r.text(r.buffer)
}

func padding(before bool) Function {
	pad := func(m measure, r *row) (column.Value, *types.Error) { return m.pad(r, before) }
	padded := measured(types.Varchar, 2, pad, types.Varchar, types.Int, types.Varchar)
	return Function{least: padded.least, most: padded.most, bind: func(c *call) term {
		if c.args[0].Kind == types.Binary && len(c.args) < 3 {
			return c.refuse(syntax.CodeArguments, "BINARY has no default filler; give one, such as X'00'")
		}
		return padded.bind(c)
	}}
}

func (m measure) pad(r *row, before bool) (column.Value, *types.Error) {
	length, filler := max(r.args[1].Int, 0), r.optional(2, space).Text
	s, _ := m.cutAfter(r.args[0].Text, length)
	missing := length - m.count(s)
	if missing == 0 || len(filler) == 0 {
		return column.Value{Text: s}, nil
	}
	times := missing / m.count(filler)
	if times > int64(maxResult/len(filler)) {
		return null, errResultSize(maxResult)
	}
	out := r.buffer
	if !before {
		out, s = append(out, s...), nil
	}
	for range times {
		out = append(out, filler...)
	}
	rest, _ := m.cutAfter(filler, missing%m.count(filler))
	return r.text(append(append(out, rest...), s...))
}
