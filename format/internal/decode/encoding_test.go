package decode_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/penstock/penstock/format/internal/decode"
)

// wantDecoded also reads a byte at a time, which puts a seam in every character.
func wantDecoded(t *testing.T, name, data, want string) {
	t.Helper()
	e, err := decode.LookupEncoding(name)
	if err != nil {
		t.Fatal(err)
	}
	e = e.For([]byte(data))
	for _, r := range []io.Reader{strings.NewReader(data), iotest.OneByteReader(strings.NewReader(data))} {
		if got, err := io.ReadAll(e.NewReader(r)); err != nil || string(got) != want {
			t.Errorf("%s of %.40q: got %.40q and %v, want %.40q", name, data, got, err, want)
		}
	}
}

func TestEncodings(t *testing.T) {
	for _, tc := range [][3]string{
		{"BIG5", "\xa4\xa4", "中"}, {"EUCJP", "\xa4\xa2", "あ"}, {"EUCKR", "\xb0\xa1", "가"}, {"GB18030", "\xd6\xd0\x94\x39\xfc\x36", "中😀"},
		{"ISO2022JP", "\x1b$B$\"\x1b(Ba", "あa"}, {"SHIFTJIS", "\x82\xa0", "あ"}, {"KOI8R", "\xc1", "а"},
		{"ISO88591", "\xa4\x80", "¤\u0080"}, {"ISO88592", "\xa3", "Ł"}, {"ISO88595", "\xb6", "Ж"}, {"ISO88596", "\xc7", "ا"},
		{"ISO88597", "\xe1", "α"}, {"ISO88598", "\xe0", "א"}, {"ISO88599", "\xf0", "ğ"}, {"ISO885915", "\xa4", "€"},
		{"WINDOWS874", "\xa1", "ก"}, {"WINDOWS949", "\x81\x41", "갂"}, {"WINDOWS1250", "\xa3", "Ł"}, {"WINDOWS1251", "\xc6", "Ж"},
		{"WINDOWS1252", "\x80", "€"}, {"WINDOWS1253", "\xe1", "α"}, {"WINDOWS1254", "\xf0", "ğ"}, {"WINDOWS1255", "\xe0", "א"},
		{"WINDOWS1256", "\xc7", "ا"},
		{"UTF16", "\x00a\xd8\x3d\xde\x00", "a😀"}, {"UTF16BE", "\x4e\x2d", "中"}, {"utf-16le", "\x3d\xd8\x00\xde", "😀"},
		{"UTF32", "\x00\x01\xf6\x00", "😀"}, {"UTF32BE", "\x00\x00\x00a", "a"}, {"UTF_32LE", "a\x00\x00\x00", "a"},
		{"iso-8859-1", "\xe9", "é"}, {"Latin-1", "\xe9", "é"}, {"Shift_JIS", "\x82\xa0", "あ"}, {"IBM-037", "\xc1", "A"},
		{"koi8u", "\xa4", "є"}, {"macintosh", "\x8e", "é"}, {"us_ascii", "a", "a"},
	} {
		// Long enough to cross the reader's buffers.
		wantDecoded(t, tc[0], strings.Repeat(tc[1], 3000), strings.Repeat(tc[2], 3000))
	}
}

func TestByteOrderMarks(t *testing.T) {
	for _, tc := range [][3]string{
		{"UTF16", "\xff\xfea\x00", "\ufeffa"}, {"UTF16", "\xfe\xff\x00a", "\ufeffa"}, {"UTF16", "\xff\xfe", "\ufeff"}, {"UTF16", "", ""},
		{"UTF32", "\xff\xfe\x00\x00a\x00\x00\x00", "\ufeffa"}, {"UTF32", "\x00\x00\xfe\xff\x00\x00\x00a", "\ufeffa"},
		{"UTF16LE", "\xff\xfea\x00", "\ufeffa"}, {"GB18030", "\x84\x31\x95\x33a", "\ufeffa"}, {"UTF8", "\ufeffa", "\ufeffa"},
		{"UTF16", "\x00a\xff\xfe\x00b", "a\ufffeb"}, // only the first counts
		{"UTF16BE", "\xff\xfea\x00", "\ufeffa"}, {"WINDOWS1252", "\ufeffé", "\ufeffé"}, {"", "\xfe\xff\x00a", "\ufeffa"},
	} {
		wantDecoded(t, tc[0], tc[1], tc[2])
	}
}

func TestBadInputStaysInvalid(t *testing.T) {
	for _, tc := range [][3]string{
		{"WINDOWS1252", "a\x81\xe9", "a\xffé"}, {"ASCII", "a\x80", "a\xff"}, {"SHIFTJIS", "\x82\n\x82", "\xff\n\xff"},
		{"EUCKR", "\xffa", "\xffa"}, {"BIG5", "\xa4", "\xff"}, {"ISO2022JP", "\x80a", "\xffa"},
		{"UTF16", "\xd8\x00\x00a\xdc\x00\xff\xfd\xd8\x00", "\xffa\xff\ufffd\xff"}, {"UTF16LE", "a\x00b", "a\xff"},
		{"UTF32", "\x00\x11\x00\x00\x00\x00\xd8\x00\xff\xff\xff\xff\x00\x00\xff\xfd\x00", "\xff\xff\xff\ufffd\xff"},
		{"GB18030", "\xff\x84\x31\xa4\x37\xd6\xd0\x84\x31\xa4\x37\x81", "\xff\ufffd中\ufffd\xff"},
		{"GB18030", "\x81\x84\x31\xa4\x37\n\n", "亜1\xff7\n\n"}, // the bytes of U+FFFD, out of step
	} {
		wantDecoded(t, tc[0], tc[1], tc[2])
	}
	wantDecoded(t, "GB18030", strings.Repeat("a\x84\x31\xa4\x37\xff", 3000), strings.Repeat("a\ufffd\xff", 3000))
}

func TestEncodingNames(t *testing.T) {
	for name, want := range map[string]bool{"": true, "utf-8": true, "UTF8": true, "csUTF8": true, "UTF16": false, "ASCII": false} {
		if e, err := decode.LookupEncoding(name); err != nil || e.IsUTF8() != want {
			t.Errorf("%q: IsUTF8 is %v, error %v", name, e.IsUTF8(), err)
		}
	}
	for name, want := range map[string]string{
		"IBM420": "not supported", "IBM424": "not supported", "IBM949": "not supported",
		"ISO2022CN": "not supported", "ISO-2022-KR": "not supported", "klingon": "unknown", "-": "unknown",
	} {
		if _, err := decode.LookupEncoding(name); err == nil || !strings.Contains(err.Error(), name+`" is `+want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestEncodingPassesOnStorageErrors(t *testing.T) {
	failure := errors.New("throttled")
	for _, name := range []string{"UTF16", "SHIFTJIS"} {
		r := must(decode.LookupEncoding(name)).NewReader(io.MultiReader(strings.NewReader("\x82"), iotest.ErrReader(failure)))
		if got, err := io.ReadAll(r); len(got) > 0 || !errors.Is(err, failure) {
			t.Errorf("%s: got %q and %v", name, got, err)
		}
	}
}
