package types

import (
	"fmt"
	"strings"
)

// NamePart is one part of a name, as it was written. It may be empty.
type NamePart struct {
	Text   string // without its quotes
	Quoted bool
}

// SplitName cuts a name at its dots. Only a dot, and a quote that starts a part,
// have a meaning: spaces and all else belong to the name.
func SplitName(text string) ([]NamePart, error) {
	var parts []NamePart
	rest := text
	for {
		part, after, closed := cutPart(rest)
		next, hasDot := strings.CutPrefix(after, ".")
		if !closed || (after != "" && !hasDot) {
			return nil, fmt.Errorf("the name %s has a misplaced quote", Quote(text))
		}
		parts = append(parts, part)
		if !hasDot {
			return parts, nil
		}
		rest = next
	}
}

// cutPart returns the first part of a name, and the text after that part. It
// returns false if the part opens a quote and does not close it.
func cutPart(text string) (part NamePart, after string, closed bool) {
	if !strings.HasPrefix(text, `"`) {
		plain, _, _ := strings.Cut(text, ".")
		return NamePart{Text: plain}, text[len(plain):], true
	}
	// A doubled quote reads as two quoted pieces, one right after the other.
	var pieces []string
	for strings.HasPrefix(text, `"`) {
		piece, rest, found := strings.Cut(text[1:], `"`)
		if !found {
			return NamePart{}, "", false
		}
		pieces = append(pieces, piece)
		text = rest
	}
	return NamePart{Text: strings.Join(pieces, `"`), Quoted: true}, text, true
}
