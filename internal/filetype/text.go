package filetype

import (
	"bytes"
	"regexp"
	"unicode/utf8"
)

// OfText is [Of] for a file with no signature. It returns JSON, XML, PlainText,
// or Unknown for bytes that are no text.
func OfText(head []byte) Kind {
	head = clip(head)
	start := bytes.TrimLeft(head, "\ufeff \t\r\n")
	switch {
	case HasControls(head):
		return Unknown
	case jsonStart.Match(start):
		return JSON
	case xmlStart.Match(start):
		return XML
	default:
		return PlainText
	}
}

// A CSV header may start with a bracket too, as in "[id],[name]" and "<none>,a".
var (
	jsonStart = regexp.MustCompile(`^(\{\s*(["'}]|\w+\s*:|$)|\[\s*([{\["\]]|(-?[0-9][0-9.eE+-]*|true|false|null)\s*(,|\]\s*($|\[))|$))`)
	xmlStart  = regexp.MustCompile(`^(<\?xml|<!--|<!DOCTYPE|<[\pL_][^<>]*(>\s*<|/>\s*$|>[^<]*</|="[^<>]*$))`)
)

// IsPlainText reports whether a head is UTF-8 with no unusual control character.
// It wants a few bytes, as an empty Brotli stream can be ";".
func IsPlainText(head []byte) bool { return len(head) >= 4 && !HasControls(head) && IsUTF8(head) }

// UsualControls has a bit for each control character that is white space or a common delimiter.
const UsualControls uint32 = 1<<'\t' | 1<<'\n' | 1<<'\f' | 1<<'\r' | 1<<0x01 | 1<<0x1e | 1<<0x1f

// HasControls reports whether a head has a control character that is not in [UsualControls].
func HasControls(head []byte) bool {
	for _, b := range head {
		if b < ' ' && UsualControls>>b&1 == 0 {
			return true
		}
	}
	return false
}

// IsUTF8 reports whether a head is valid UTF-8. A full head may end within a character.
func IsUTF8(head []byte) bool {
	if utf8.Valid(head) {
		return true
	}
	for rest := head; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 {
			return len(head) == HeadSize && !utf8.FullRune(rest)
		}
		rest = rest[size:]
	}
	return true
}

// isBareUTF16 knows text with no byte order mark by eight leading Latin characters.
func isBareUTF16(head []byte) bool {
	if len(head) < 16 {
		return false
	}
	for i, b := range head[1:16] {
		if (b == 0) == (head[i] == 0) || b != 0 && b < '\t' {
			return false
		}
	}
	return true
}
