package decode

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/penstock/penstock/internal/types"
)

// Encoding is a text encoding. The zero value is UTF-8.
type Encoding struct {
	charset encoding.Encoding // nil for UTF-8
	wide    bool              // UTF-16 or UTF-32, whose text is full of control bytes
}

// IgnoreBOM leaves a byte order mark in the text, for the option KeepBOM to decide on.
var (
	utf16BE = Encoding{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), true}
	utf16LE = Encoding{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), true}
	utf32BE = Encoding{utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), true}
	utf32LE = Encoding{utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), true}
)

var unicodeNames = map[string]Encoding{
	"UTF8":  {},
	"UTF16": utf16BE, "UTF16BE": utf16BE, "UTF16LE": utf16LE,
	"UTF32": utf32BE, "UTF32BE": utf32BE, "UTF32LE": utf32LE,
}

// byteOrderMarks stands in for unicode.BOMOverride, which would take UTF-32 for
// UTF-16, and cannot tell its caller that a file needs no decoding.
var byteOrderMarks = [...]struct {
	mark     string
	encoding Encoding
}{
	{"\xef\xbb\xbf", Encoding{}},
	{"\x00\x00\xfe\xff", utf32BE},
	{"\xff\xfe\x00\x00", utf32LE}, // before the mark that it starts with
	{"\xfe\xff", utf16BE},
	{"\xff\xfe", utf16LE},
}

// Marked returns the encoding of the byte order mark that a file starts with, if any.
func Marked(head []byte) (Encoding, bool) {
	for _, m := range &byteOrderMarks {
		if bytes.HasPrefix(head, []byte(m.mark)) {
			return m.encoding, true
		}
	}
	return Encoding{}, false
}

// For returns the encoding of a file that starts with head: that of its byte order mark, or else e.
func (e Encoding) For(head []byte) Encoding {
	if marked, ok := Marked(head); ok {
		return marked
	}
	return e
}

// LookupEncoding finds an encoding by Snowflake's or IANA's name, whatever its
// case, hyphens and underscores. The empty name is UTF-8.
func LookupEncoding(name string) (Encoding, error) {
	key := nameKey(name)
	// IANA has aliases such as csUTF16.
	if e, ok := unicodeNames[strings.TrimPrefix(key, "CS")]; ok || name == "" {
		return e, nil
	}
	found, registered := legacyNamed(name, key)
	if found == nil && registered {
		return Encoding{}, fmt.Errorf("ENCODING %s is not supported; convert the file to UTF-8 first", types.Quote(name))
	}
	if found == nil {
		return Encoding{}, fmt.Errorf("ENCODING %s is unknown; names are like UTF8, UTF16, ISO88591 and WINDOWS1252", types.Quote(name))
	}
	return Encoding{charset: found}, nil
}

func nameKey(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToUpper(name))
}

// legacyNamed returns nil for a name that is unknown, or registered but not in x/text.
func legacyNamed(name, key string) (found encoding.Encoding, registered bool) {
	switch key {
	case "WINDOWS949":
		return korean.EUCKR, true // which x/text implements as this superset
	case "ASCII", "USASCII":
		name = "US-ASCII"
	case "IBM949", "ISO2022CN", "ISO2022KR":
		return nil, true
	}
	for _, spelling := range []string{name, key} {
		if e, err := ianaindex.IANA.Encoding(spelling); err == nil {
			return e, true
		}
	}
	for _, e := range slices.Concat(charmap.All, japanese.All, korean.All, simplifiedchinese.All, traditionalchinese.All) {
		for _, index := range []*ianaindex.Index{ianaindex.MIME, ianaindex.IANA} {
			if known, err := index.Name(e); err == nil && nameKey(known) == key {
				return e, true
			}
		}
	}
	return nil, false
}

// IsUTF8 reports whether the text needs no decoding.
func (e Encoding) IsUTF8() bool { return e.charset == nil }

// NewReader returns the text of r as UTF-8. A byte order mark comes out as
// U+FEFF. Each sequence that the encoding does not allow comes out as the one
// byte 0xFF, so that it is still invalid. Errors of r come through unchanged.
func (e Encoding) NewReader(r io.Reader) io.Reader {
	if e.IsUTF8() {
		return r
	}
	r = bufio.NewReaderSize(r, 32<<10) // a transform.Reader asks for 4 KiB at a time
	return transform.NewReader(r, newStrictDecoder(e.charset))
}
