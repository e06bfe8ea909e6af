package syntax

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/types"
)

// TokenKind is what sort of thing a Token is.
type TokenKind uint8

// The kinds of token, each with what its Text has.
const (
	End      TokenKind = iota // of the statement
	Word                      // in upper case
	Quoted                    // a name, without its double quotes
	String                    // without its quotes and escapes
	Numeral                   // as written
	Dollar                    // what follows the $ of $1
	Location                  // @stage/path, or a URL with no quotes, as written
	Symbol                    // such as ( or <=
)

// Token is the smallest part of a statement.
type Token struct {
	Kind TokenKind
	Text string
	Raw  string // as written
	Place
	start int
}

// Offset returns the number of bytes before the token in its text.
func (t Token) Offset() int { return t.start }

func (t Token) String() string {
	switch t.Kind {
	case End:
		return "the end of the statement"
	case String: // which may be a secret
		return "a string"
	default:
		return types.Quote(t.Raw)
	}
}

type lexer struct {
	text string
	at   int
	Place
	joined bool // the latest token could be followed by the dot of a name or a path
}

func (l *lexer) advance(n int) {
	for _, r := range l.text[l.at : l.at+n] {
		if l.Column++; r == '\n' {
			l.Line, l.Column = l.Line+1, 1
		}
	}
	l.at += n
}

func (l *lexer) skipSpace() error {
	for {
		rest := l.text[l.at:]
		n := len(rest) - len(strings.TrimLeftFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }))
		switch {
		case n > 0:
		case strings.HasPrefix(rest, "--"), strings.HasPrefix(rest, "//"):
			if n = strings.IndexAny(rest, "\r\n"); n < 0 {
				n = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			if n = strings.Index(rest[2:], "*/") + 4; n < 4 {
				return l.Errorf(CodeSyntax, "this comment is never closed")
			}
		default:
			return nil
		}
		l.advance(n)
		l.joined = false
	}
}

func (l *lexer) next() (Token, error) {
	if err := l.skipSpace(); err != nil {
		return Token{}, err
	}
	t, rest := Token{Place: l.Place, start: l.at}, l.text[l.at:]
	if rest == "" {
		return t, nil
	}
	n := t.scan(rest, l.joined)
	if n < 0 {
		return t, l.Errorf(CodeSyntax, "this quote is never closed")
	}
	if t.Raw = rest[:n]; !utf8.ValidString(t.Raw) || !utf8.ValidString(t.Text) {
		return t, l.Errorf(CodeSyntax, "%s is not valid UTF-8", types.Quote(t.Raw))
	}
	l.advance(n)
	l.joined = t.Kind == Word || t.Kind == Quoted || t.Raw == "]" || t.Raw == ")"
	return t, nil
}

// scan sets the kind and text of the token that starts rest, and returns its
// length, which is negative for an open quote.
func (t *Token) scan(rest string, joined bool) (n int) {
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case first == '\'':
		t.Kind = String
		t.Text, n = scanString(rest)
		return n
	case first == '"':
		if t.Kind, n = Quoted, quotedLength(rest); n > 0 {
			t.Text = strings.ReplaceAll(rest[1:n-1], `""`, `"`)
		}
		return n
	case strings.HasPrefix(rest, "$$"):
		text, _, closed := strings.Cut(rest[2:], "$$")
		if t.Kind, t.Text = String, text; !closed {
			return -1
		}
		return len(text) + 4
	case first == '$' && wordLength(rest) > 1:
		n = wordLength(rest)
		t.Kind, t.Text = Dollar, rest[1:n]
		return n
	case first == '_' || unicode.IsLetter(first):
		if n = wordLength(rest); !strings.HasPrefix(rest[n:], "://") {
			t.Kind, t.Text = Word, strings.ToUpper(rest[:n])
			return n
		}
		fallthrough
	case first == '@':
		t.Kind, n = Location, locationLength(rest)
	case isDigit(rest[0]), first == '.' && !joined && len(rest) > 1 && isDigit(rest[1]):
		t.Kind, n = Numeral, numeralLength(rest)
	default:
		t.Kind, n = Symbol, size
		for _, pair := range [...]string{"::", "<=", ">=", "<>", "!=", "||", "=>", "->"} {
			if strings.HasPrefix(rest, pair) {
				n = 2
			}
		}
	}
	t.Text = rest[:max(n, 0)]
	return n
}

func isDigit(b byte) bool { return b-'0' <= 9 }

func wordLength(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }))
}

func quotedLength(text string) (n int) {
	for strings.HasPrefix(text[n:], `"`) {
		inside := strings.IndexByte(text[n+1:], '"')
		if inside < 0 {
			return -1
		}
		n += inside + 2
	}
	return n
}

func locationLength(text string) (n int) {
	for n < len(text) && strings.IndexByte(" \t\r\n;,()", text[n]) < 0 {
		step := 1
		if text[n] == '"' {
			if step = quotedLength(text[n:]); step < 0 {
				return -1
			}
		}
		n += step
	}
	return n
}

func numeralLength(text string) int {
	digits := func(from int) int { return len(text) - len(strings.TrimLeft(text[from:], "0123456789")) }
	n := digits(0)
	if strings.HasPrefix(text[n:], ".") {
		n = digits(n + 1)
	}
	if exponent := n + 1; exponent < len(text) && text[n]|0x20 == 'e' {
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if digits(exponent) > exponent {
			return digits(exponent)
		}
	}
	return n
}

func scanString(text string) (value string, n int) {
	var out []byte
	for n = 1; n < len(text); {
		switch c := text[n]; {
		case strings.HasPrefix(text[n:], "''"):
			out, n = append(out, c), n+2
		case c == '\'':
			return string(out), n + 1
		case c == '\\' && n+1 < len(text):
			r, size := unescape(text[n+1:])
			out, n = utf8.AppendRune(out, r), n+1+size
		default:
			out, n = append(out, c), n+1
		}
	}
	return "", -1
}

// unescape reads what follows a backslash. Before any other character, as in
// Snowflake, the backslash is dropped.
func unescape(text string) (r rune, size int) {
	for _, form := range [...]struct {
		prefix       string
		digits, base int
	}{{"x", 2, 16}, {"u", 4, 16}, {"", 3, 8}} {
		if size = len(form.prefix) + form.digits; size <= len(text) && strings.HasPrefix(text, form.prefix) {
			if code, err := strconv.ParseUint(text[len(form.prefix):size], form.base, 16); err == nil {
				return rune(code), size
			}
		}
	}
	if i := strings.IndexByte("bfnrt0", text[0]); i >= 0 {
		return rune("\b\f\n\r\t\x00"[i]), 1
	}
	return utf8.DecodeRuneInString(text)
}

// QuoteString spells text as a string literal.
func QuoteString(text string) string {
	return "'" + strings.NewReplacer(`'`, `''`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\x00", `\x00`).Replace(text) + "'"
}

// QuoteName spells a name so that it is read back as it is.
func QuoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
