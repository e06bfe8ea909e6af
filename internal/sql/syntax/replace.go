package syntax

import "strings"

// ReplaceTokens returns SQL text with what replace gives for each token. It drops
// what follows the last token, since a comment there would swallow any text after it.
func ReplaceTokens(source string, replace func(Token) string) string {
	p := NewParser(source, Arguments{})
	p.NextStatement()
	var text strings.Builder
	end := 0 // of the latest token
	for p.Peek().Kind != End {
		t := p.Next()
		text.WriteString(source[end:t.Offset()])
		text.WriteString(replace(t))
		end = t.Offset() + len(t.Raw)
	}
	return text.String()
}
