// Package syntax turns the text of statements and expressions into trees. It resolves no name.
//
// A SELECT, an INSERT or a DELETE becomes a Statement, and an expression becomes a Node.
// Both are plain data. The grammars of the other statements are built on Parser elsewhere.
package syntax

import (
	"cmp"
	"slices"
	"strings"
)

// Parser reads the statements of a text, one at a time. After its first error
// every token is End, so a grammar need check Err only when it is done.
type Parser struct {
	lexer  lexer
	tokens []Token // of the current statement, the last being End
	at     int
	err    error
	depth  int

	counts // of the current statement so far

	arguments  Arguments
	positional int             // the ? read so far
	used       int             // the highest position taken
	usedNames  map[string]bool // of the :name read so far
	bound      map[int]*Node   // by the index of the first token of each parameter
}

// NewParser returns a parser that stands before the first statement.
func NewParser(text string, arguments Arguments) *Parser {
	return &Parser{lexer: lexer{text: text, Place: Place{1, 1}}, tokens: []Token{{}}, arguments: arguments, usedNames: map[string]bool{}}
}

// NextStatement moves to the next that is not empty. It returns false at the
// end of the text, and after an error.
func (p *Parser) NextStatement() bool {
	p.tokens, p.at, p.bound = []Token{{}}, 0, map[int]*Node{}
	p.counts = counts{}
	if p.err != nil {
		return false
	}
	// Tokens take far more room than their text, so it is measured before any is kept.
	var start Place
	ahead, count := p.lexer, 0
	p.err = ahead.statement(func(t Token) {
		start = cmp.Or(start, t.Place)
		count++
	})
	if p.err != nil {
		return false
	}
	if count-1 > maxTokens { // the last is End
		p.err = start.tooLarge(maxTokens, "words, values and symbols")
		return false
	}
	p.tokens = make([]Token, 0, count)
	p.err = p.lexer.statement(func(t Token) { p.tokens = append(p.tokens, t) })
	return count > 1
}

// statement visits the tokens of the next that is not empty, and then an End.
func (l *lexer) statement(visit func(Token)) error {
	var first Token
	for {
		t, err := l.next()
		switch isBegun := first.Kind != End; {
		case err != nil:
			return err
		case isBegun && l.at-first.start > MaxStatementSize:
			return first.Errorf(CodeSyntax, "the statement is over the limit of %d MiB", MaxStatementSize>>20)
		case t.Kind != End && !t.Is(";"):
			first = cmp.Or(first, t)
			visit(t)
		case isBegun || t.Kind == End:
			visit(Token{Place: t.Place, start: t.start})
			return nil
		}
	}
}

// IsLast reports whether no statement follows the current one.
func (p *Parser) IsLast() bool {
	for ahead := p.lexer; ; {
		if t, err := ahead.next(); err != nil || !t.Is(";") {
			return err == nil && t.Kind == End
		}
	}
}

// Err returns the first error.
func (p *Parser) Err() error { return p.err }

// Fail keeps an error, unless it is nil or there is one already.
func (p *Parser) Fail(err error) { p.err = cmp.Or(p.err, err) }

// Expected fails at the next token.
func (p *Parser) Expected(what string) {
	if p.err != nil {
		return
	}
	found := p.Peek().String()
	if p.Peek().Kind != End && slices.ContainsFunc(p.tokens[:p.at], func(t Token) bool { return t.Is("CREDENTIALS") || t.Is("ENCRYPTION") }) {
		found = "something else" // it may be a secret
	}
	p.Fail(p.Peek().Errorf(CodeSyntax, "syntax error: expected %s, found %s", what, found))
}

// Unsupported refuses a feature by name, at the next token.
func (p *Parser) Unsupported(feature string) { p.Fail(p.Peek().Unsupported(feature)) }

// Peek returns the next token.
func (p *Parser) Peek() Token { return p.PeekAt(0) }

// PeekAt returns the token that is n after the next.
func (p *Parser) PeekAt(n int) Token {
	if p.err != nil {
		return p.tokens[len(p.tokens)-1]
	}
	return p.tokens[min(p.at+n, len(p.tokens)-1)]
}

// Next consumes a token.
func (p *Parser) Next() Token {
	t := p.Peek()
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

// Is reports whether the next tokens are the words and symbols of a phrase,
// such as "IF NOT EXISTS" or "TABLE (".
func (p *Parser) Is(phrase string) bool {
	n := 0
	for part := range strings.SplitSeq(phrase, " ") {
		if !p.PeekAt(n).Is(part) {
			return false
		}
		n++
	}
	return true
}

// Is reports whether the token is that word or symbol.
func (t Token) Is(text string) bool { return (t.Kind == Word || t.Kind == Symbol) && t.Text == text }

// Accept consumes the phrase, if it is next.
func (p *Parser) Accept(phrase string) bool {
	found := p.Is(phrase)
	if found {
		p.at += strings.Count(phrase, " ") + 1
	}
	return found
}

// AcceptOne consumes the first of the phrases that is next, and returns it, or "".
func (p *Parser) AcceptOne(phrases ...string) string {
	for _, phrase := range phrases {
		if p.Accept(phrase) {
			return phrase
		}
	}
	return ""
}

// Expect is AcceptOne, and fails if none is next.
func (p *Parser) Expect(phrases ...string) string {
	found := p.AcceptOne(phrases...)
	if found == "" {
		last := len(phrases) - 1
		p.Expected(strings.TrimPrefix(strings.Join(phrases[:last], ", ")+" or "+phrases[last], " or "))
	}
	return found
}

// ExpectEnd fails unless the statement is over.
func (p *Parser) ExpectEnd() {
	if p.Peek().Kind != End {
		p.Expected("the end of the statement")
	}
}

// Identifier consumes one part of a name. Unless it is quoted, it is in upper case.
func (p *Parser) Identifier() string {
	if t := p.Peek(); t.Kind != Word && t.Kind != Quoted || t.Text == "" {
		p.Expected("a name")
	}
	return p.Next().Text
}

// List calls item for each of one or more items with commas between them.
func (p *Parser) List(item func()) {
	for item(); p.Accept(","); {
		item()
	}
}

// Nested calls parse one level deeper, within MaxDepth.
func (p *Parser) Nested(parse func()) {
	if p.depth++; p.depth > MaxDepth {
		p.Fail(p.Peek().Errorf(CodeSyntax, "the statement is over the nesting limit of %d levels", MaxDepth))
	} else {
		parse()
	}
	p.depth--
}

// Mark returns the current position, for Since.
func (p *Parser) Mark() int { return p.at }

// Since returns the text from a mark to the last token consumed, with each
// parameter written as a literal.
func (p *Parser) Since(mark int) string {
	return p.textSince(mark, func(at Place, items []*Node) string {
		if len(items) == 0 || len(items) > maxWrittenItems {
			p.Fail(at.Errorf(CodeTypes, "this part of the statement is kept as text, so a slice here must have from 1 to %d elements", maxWrittenItems))
			return ""
		}
		return string(appendNodes(nil, items))
	})
}

// labelSince is Since for the name of a result, in which a slice stays a parameter.
func (p *Parser) labelSince(mark int) string {
	return p.textSince(mark, func(Place, []*Node) string { return "?" })
}

func (p *Parser) textSince(mark int, listText func(Place, []*Node) string) string {
	var text strings.Builder
	for i := mark; i < p.at && p.err == nil; i++ {
		t := p.tokens[i]
		if i > mark {
			text.WriteString(p.lexer.text[p.tokens[i-1].start+len(p.tokens[i-1].Raw) : t.start])
		}
		value := p.bound[i]
		switch {
		case value == nil:
			text.WriteString(t.Raw)
		case value.Op == list:
			text.WriteString(listText(t.Place, value.Args))
		default:
			text.WriteString(value.String())
		}
		if value != nil && t.Raw == ":" {
			i++ // the parameter's name or position
		}
	}
	return text.String()
}

// Parse reads a text that is one expression.
func Parse(text string) (*Node, error) { return ParseWith(text, nil) }

// ParseWith is Parse for an expression with parameters, whose values are as for ArgumentsOf.
func ParseWith(text string, values []any) (*Node, error) {
	arguments, err := ArgumentsOf(values)
	if err != nil {
		return nil, err
	}
	p := NewParser(text, arguments)
	p.NextStatement()
	n := p.Expression()
	p.ExpectEnd()
	if unused := p.Unused(); unused > 0 {
		p.Fail(Place{}.Errorf(CodeSyntax, "%d more values are bound than there are parameters", unused))
	}
	if p.NextStatement() {
		p.Expected("one expression")
	}
	return n, p.err
}
