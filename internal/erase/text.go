package erase

import (
	"bytes"
	"encoding/hex"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

// text is what is to be erased. Rejects keep records as their files had them, and messages
// quote values, so the text is looked for in each spelling that those can give it.
type text struct {
	spellings [][]byte
}

func newText(s string) text {
	var t text
	add := func(spelling string) {
		if !slices.ContainsFunc(t.spellings, func(known []byte) bool { return string(known) == spelling }) {
			t.spellings = append(t.spellings, []byte(spelling))
		}
	}
	add(s)
	add(strings.ReplaceAll(s, `"`, `""`))
	add(strings.ReplaceAll(s, `'`, `''`))
	// A record is often rejected for being in this encoding.
	if legacy, err := charmap.Windows1252.NewEncoder().String(s); err == nil {
		add(legacy)
	}
	// The rejects of binary formats have bytes in hex. A short text would be found in any digits.
	const shortestInHex = 6
	if len(s) >= shortestInHex {
		add(hex.EncodeToString([]byte(s)))
		add(strings.ToUpper(hex.EncodeToString([]byte(s))))
	}
	return t
}

// isIn reports whether a value has the text, as it is or under escapes.
func (t text) isIn(value []byte) bool {
	// A message quotes a value of JSON, which has a string of JSON.
	const mostLayers = 3
	for range mostLayers {
		if t.isSpelledIn(value) || t.startsWhereCut(value) {
			return true
		}
		if !bytes.ContainsAny(value, `\&`) {
			return false
		}
		plain := unescape(value)
		if bytes.Equal(plain, value) {
			return false
		}
		value = plain
	}
	return t.isSpelledIn(value)
}

func (t text) isSpelledIn(value []byte) bool {
	return slices.ContainsFunc(t.spellings, func(spelling []byte) bool { return bytes.Contains(value, spelling) })
}

// startsWhereCut reports whether a message quotes a long value that it cuts off within the text.
func (t text) startsWhereCut(message []byte) bool {
	const shortestStart = 4
	whole := t.spellings[0]
	for {
		quoted, rest, isCut := bytes.Cut(message, []byte(`"...`))
		if !isCut {
			return false
		}
		for n := shortestStart; n < len(whole) && n <= len(quoted); n++ {
			if bytes.HasSuffix(quoted, whole[:n]) {
				return true
			}
		}
		message = rest
	}
}

var escape = regexp.MustCompile(`(?s)(?:\\u[0-9a-fA-F]{4})+|\\x[0-9a-fA-F]{2}|\\U[0-9a-fA-F]{8}|\\.|&#?\w+;`)

// unescape undoes one layer of the escapes of JSON, XML, CSV and quoted messages.
func unescape(value []byte) []byte {
	return escape.ReplaceAllFunc(value, func(escaped []byte) []byte {
		if escaped[0] == '&' {
			return []byte(html.UnescapeString(string(escaped)))
		}
		if escaped[1] == 'u' && len(escaped) > 2 {
			return decodeUnits(escaped)
		}
		if plain, err := strconv.Unquote(`"` + string(escaped) + `"`); err == nil {
			return []byte(plain)
		}
		return escaped[1:] // such as an escaped delimiter
	})
}

// decodeUnits reads a run of \uXXXX, in which a character may take two.
func decodeUnits(escaped []byte) []byte {
	var units []uint16
	for one := range slices.Chunk(escaped, len(`\uXXXX`)) {
		unit, _ := strconv.ParseUint(string(one[2:]), 16, 16) // the pattern matched four digits
		units = append(units, uint16(unit))
	}
	return []byte(string(utf16.Decode(units)))
}
