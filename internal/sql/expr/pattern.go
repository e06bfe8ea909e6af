package expr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	resyntax "regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

func patterns() map[string]Function {
	return withAliases(map[string]Function{
		"LIKE":           {least: 2, most: 3, bind: func(c *call) term { return c.like("s") }},
		"ILIKE":          {least: 2, most: 3, bind: func(c *call) term { return c.like("si") }},
		"RLIKE":          {least: 2, most: 3, bind: (*call).rlike},
		"REGEXP_SUBSTR":  {least: 2, most: 6, bind: (*call).regexpSubstr},
		"REGEXP_REPLACE": {least: 2, most: 6, bind: (*call).regexpReplace},
	}, map[string]string{"REGEXP_LIKE": "RLIKE"})
}

// maxPattern bounds the bytes of a pattern, whose program is many times its size.
const maxPattern = 64 << 10

// compilePattern takes the flags of Go's syntax. A whole pattern must match all of a text.
func compilePattern(pattern, flags string, whole bool) (*regexp.Regexp, error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the pattern is over the limit of %d KiB", maxPattern>>10)
	}
	// Alone first, so that it cannot close the group that it is put in.
	tree, err := resyntax.Parse("(?"+flags+"-U)"+pattern, resyntax.Perl)
	if fault, ok := errors.AsType[*resyntax.Error](err); ok {
		return nil, fmt.Errorf("the pattern %s is no regular expression: %s", types.Quote(pattern), fault.Code)
	} else if err != nil {
		return nil, err
	}
	if whole {
		return regexp.Compile(`\A(?:` + tree.String() + `)\z`)
	}
	return regexp.Compile(tree.String())
}

// compileRegexp is compilePattern for the REGEXP functions, whose empty pattern matches nothing.
func compileRegexp(pattern, flags string, whole bool) (*regexp.Regexp, error) {
	const noCharacter = `[^\s\S]`
	return compilePattern(cmp.Or(pattern, noCharacter), flags, whole)
}

// likePattern returns the regular expression for a pattern of LIKE.
func likePattern(pattern, escape string) (string, error) {
	var out strings.Builder
	escaped := false
	for _, c := range pattern {
		switch s := string(c); {
		case s == escape && !escaped:
			escaped = true
			continue
		case c == '%' && !escaped:
			out.WriteString(".*")
		case c == '_' && !escaped:
			out.WriteString(".")
		default:
			out.WriteString(regexp.QuoteMeta(s))
		}
		escaped = false
	}
	if escaped {
		return "", fmt.Errorf("the pattern %s ends with its escape character", types.Quote(pattern))
	}
	return out.String(), nil
}

func (c *call) like(flags string) term {
	var escape string
	if len(c.args) == 3 {
		if escape = string(c.constant(2, types.Varchar).Text); utf8.RuneCountInString(escape) != 1 {
			c.failf(syntax.CodeArgument, "the escape must be one character, and is %s", types.Quote(escape))
		}
	}
	return c.matches(func(like string) (*regexp.Regexp, error) {
		pattern, err := likePattern(like, escape)
		if err != nil {
			return nil, err
		}
		return compilePattern(pattern, flags, true)
	})
}

func (c *call) rlike() term {
	flags, _ := c.regexpParameters(2)
	return c.matches(func(pattern string) (*regexp.Regexp, error) { return compileRegexp(pattern, flags, true) })
}

func (c *call) matches(compile func(string) (*regexp.Regexp, error)) term {
	args := c.converted(types.Varchar)[:2]
	pattern := prepare(c, args[1], compile)
	return c.strict(boolean, func(r *row) (column.Value, *types.Error) {
		re, err := pattern(r.args[1])
		return column.Value{Bool: err == nil && re.Match(r.args[0].Text)}, err
	}, args...)
}

// regexpParameters reads an argument that may have been left out, such as 'ie'.
func (c *call) regexpParameters(i int) (flags string, extract bool) {
	if i >= len(c.args) {
		return "", false
	}
	for _, letter := range string(c.constant(i, types.Varchar).Text) {
		switch letter {
		case 'c':
			flags = strings.ReplaceAll(flags, "i", "")
		case 'i', 'm', 's':
			flags += string(letter)
		case 'e':
			extract = true
		default:
			c.failf(syntax.CodeArgument, "the parameter %q is none of c, i, m, e and s", letter)
		}
	}
	return flags, extract
}

// maxMatches bounds the positions that are listed for one text, which take far more room than it does.
const maxMatches = 1 << 20

// search is a pattern's matches in a text, from some position.
type search struct {
	skipped, text []byte
	matches       [][]int
}

// searcher returns a function that finds so many matches of the second argument
// in the first, or all of them for 0.
func (c *call) searcher(pattern term, flags string) func(r *row, position, count int64) (search, *types.Error) {
	compiled := prepare(c, pattern, func(pattern string) (*regexp.Regexp, error) { return compileRegexp(pattern, flags, false) })
	return func(r *row, position, count int64) (s search, _ *types.Error) {
		re, err := compiled(r.args[1])
		switch {
		case err != nil:
			return s, err
		case position < 1 || count < 0:
			return s, types.Errorf(syntax.CodeArgument, "the position counts from 1, and the occurrence cannot be negative")
		}
		most := int64(maxMatches / (re.NumSubexp() + 1))
		if count == 0 || count > most {
			count = most + 1
		}
		s.skipped, s.text = inCharacters.cutAfter(r.args[0].Text, position-1)
		if s.matches = re.FindAllSubmatchIndex(s.text, int(count)); int64(len(s.matches)) > most {
			return s, types.Errorf(types.CodeTooLarge, "the pattern is over the limit of %d matches in one text", most)
		}
		return s, nil
	}
}

// group returns what a group matched, if it took part.
func (s *search) group(match []int, n int64) (_ []byte, ok bool) {
	if n < 0 || n >= int64(len(match)/2) || match[2*n] < 0 {
		return nil, false
	}
	return s.text[match[2*n]:match[2*n+1]], true
}

var one = column.Value{Int: 1}

func (c *call) regexpSubstr() term {
	args := c.converted(types.Varchar, types.Varchar, types.Int, types.Int, types.Varchar, types.Int)
	flags, extract := c.regexpParameters(4)
	find := c.searcher(args[1], flags)
	return c.strict(varchar, bounded(varchar, func(r *row) (column.Value, *types.Error) {
		occurrence := r.optional(3, one).Int
		if occurrence < 1 {
			return null, types.Errorf(syntax.CodeArgument, "the occurrence counts from 1, and is %d", occurrence)
		}
		s, err := find(r, r.optional(2, one).Int, occurrence)
		if err != nil || int64(len(s.matches)) < occurrence {
			return null, err
		}
		match := s.matches[occurrence-1]
		text, ok := s.group(match, r.optional(5, column.Value{Int: int64(boolByte(extract && len(match) > 2))}).Int)
		return column.Value{Text: text, Null: !ok}, nil
	}), args...)
}

func (c *call) regexpReplace() term {
	args := c.converted(types.Varchar, types.Varchar, types.Varchar, types.Int, types.Int, types.Varchar)
	flags, _ := c.regexpParameters(5)
	find := c.searcher(args[1], flags)
	return c.strict(varchar, bounded(varchar, func(r *row) (column.Value, *types.Error) {
		occurrence := r.optional(4, column.Value{}).Int
		s, err := find(r, r.optional(3, one).Int, occurrence)
		if err != nil {
			return null, err
		}
		out, done := append(r.buffer, s.skipped...), 0
		for _, match := range s.matches[min(max(occurrence-1, 0), int64(len(s.matches))):] {
			if out, err = s.expand(append(out, s.text[done:match[0]]...), r.optional(2, column.Value{}).Text, match); err != nil {
				return null, err
			}
			done = match[1]
		}
		return r.text(append(out, s.text[done:]...))
	}), args...)
}

// expand appends a replacement, in which \1 is the first group and \\ a backslash.
func (s *search) expand(dst, replacement []byte, match []int) ([]byte, *types.Error) {
	for len(replacement) > 0 {
		piece, size := replacement[:1], 1
		if rest, escaped := bytes.CutPrefix(replacement, []byte(`\`)); escaped && len(rest) > 0 && rest[0] == '\\' {
			size = 2
		} else if escaped && len(rest) > 0 && isDigit(rest[0]) {
			n := int64(rest[0] - '0')
			if n >= int64(len(match)/2) {
				return nil, types.Errorf(syntax.CodeArgument, "the replacement refers to group %d, which the pattern lacks", n)
			}
			piece, _ = s.group(match, n)
			size = 2
		}
		if len(dst)+len(piece) > maxResult {
			return nil, errResultSize(maxResult)
		}
		dst, replacement = append(dst, piece...), replacement[size:]
	}
	return dst, nil
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
