package erase

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// text is what is to be erased. Rejects keep records as their files had them, and messages
// quote values, so the text is looked for in each spelling that those can give it.
type text struct {
	spellings [][]byte
	// base64Cores are the characters that the text alone decides in base64, for each of its three alignments.
	base64Cores [][]byte
}

// shortestEncoded is the shortest text that is looked for in hex and base64. A shorter one would be found in any digits.
const shortestEncoded = 6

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
	// So is one in UTF-16, if its file has no byte order mark.
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		if wide, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(s); err == nil {
			add(wide)
		}
	}
	// The rejects of binary formats have bytes in hex, and those of channels in base64.
	if len(s) >= shortestEncoded {
		t.base64Cores = base64Cores(s)
		add(hex.EncodeToString([]byte(s)))
		add(strings.ToUpper(hex.EncodeToString([]byte(s))))
	}
	return t
}

// base64Cores encodes the whole groups of three bytes that lie within a text.
func base64Cores(s string) (cores [][]byte) {
	for skipped := range 3 {
		groups := (len(s) - skipped) / 3
		cores = append(cores, base64.StdEncoding.AppendEncode(nil, []byte(s[skipped:skipped+3*groups])))
	}
	return cores
}

// isIn reports whether a value has the whole text, as it is or under escapes.
func (t text) isIn(value []byte) bool { return underEscapes(value, t.isSpelledIn) }

// isInMessage also takes the start of the text, where a message cuts a value short. That may be
// the start of another person's text, so it is enough to erase a message, but never a row.
func (t text) isInMessage(message []byte) bool {
	return t.isIn(message) || underEscapes(message, t.startsWhereCut)
}

// underEscapes reports whether a value matches as it is, or with some layers of escapes undone.
func underEscapes(value []byte, matches func([]byte) bool) bool {
	// A message quotes a value of JSON, which has a string of JSON.
	const mostLayers = 3
	for range mostLayers {
		if matches(value) {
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
	return matches(value)
}

func (t text) isSpelledIn(value []byte) bool {
	return containsAny(value, t.spellings) || t.isInBase64(value)
}

func containsAny(value []byte, parts [][]byte) bool {
	return slices.ContainsFunc(parts, func(part []byte) bool { return bytes.Contains(value, part) })
}

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]+`)

// isInBase64 decodes what it finds, since a core lacks the ends of the text and may be another person's.
func (t text) isInBase64(value []byte) bool {
	if !containsAny(value, t.base64Cores) {
		return false
	}
	return slices.ContainsFunc(base64Run.FindAll(value, -1), func(run []byte) bool {
		decoded, _ := base64.RawStdEncoding.AppendDecode(nil, run) // a run that was cut short still gives its start
		return bytes.Contains(decoded, t.spellings[0])
	})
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
