package format_test

import (
	"archive/zip"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
)

// These targets search the steps between a file's bytes and its text. Each compares
// a file with the plain text that it stands for.

// asLines reads each line whole. The first line of its callers' texts is firstLine,
// so that no text is taken for another kind of file.
func asLines(text string) input {
	return input{text: text, format: format.CSV{FieldDelimiter: format.None, Quote: format.None}, columns: textColumns(1)}
}

var firstLine = strings.Repeat("x", 300) + "\n"

func wantSameAsPlain(t *testing.T, got result, plain string) {
	t.Helper()
	want := asLines(plain).read(t, parse.Tuning{Workers: 1}, true)
	if got.String() != want.String() {
		t.Fatalf(" got %s (%v)\nwant %s (%v)", got, got.Fatal, want, want.Fatal)
	}
}

// A sound file gives its text. One with a damaged byte gives that or fails.
func FuzzPacked(f *testing.F) {
	for kind := range uint8(3) {
		f.Add("a\nb\n", kind, uint16(0), uint8(0))
		f.Add("a\nb\n", kind, uint16(20), uint8(1))
	}
	f.Fuzz(func(t *testing.T, text string, kind uint8, at uint16, damage uint8) {
		if len(text) > longestFuzzed {
			return
		}
		text = firstLine + text
		var file []byte
		switch kind % 3 {
		case 0:
			file = []byte(zipOf(t, zip.FileHeader{}, "a", text))
		case 1:
			file = []byte(zipOf(t, zip.FileHeader{Method: zip.Deflate}, "a", text))
		default:
			file = []byte(compress(t, format.Gzip, compress(t, format.Gzip, text)))
		}
		const signature = 4 // without which the file is of no known kind
		file[signature+int(at)%(len(file)-signature)] ^= damage
		got := asLines(string(file)).readFrugally(t, parse.Tuning{Workers: 1})
		if damage == 0 || got.Fatal == nil {
			wantSameAsPlain(t, got, text)
		}
	})
}

// Any bytes after a zip signature fail, or give a file that package zip finds there too.
func FuzzZip(f *testing.F) {
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		f.Add(zipOf(f, zip.FileHeader{Method: method}, "a", "1\n2\n")[4:])
		f.Add(zipOf(f, zip.FileHeader{Method: method}, "d/", "", "d/a", "1\n", "__MACOSX/d/._a", "x")[4:])
	}
	f.Add(zipDeclaring(f, zip.FileHeader{UncompressedSize64: 4 << 30}, "1\n")[4:])
	f.Fuzz(func(t *testing.T, rest string) {
		file := "PK\x03\x04" + rest
		got := asLines(file).readFrugally(t, parse.Tuning{Workers: 1})
		if got.Fatal != nil {
			return
		}
		archive, err := zip.NewReader(strings.NewReader(file), int64(len(file)))
		if err != nil {
			t.Fatalf("got %s, and package zip %v", got, err)
		}
		for _, entry := range archive.File {
			content, err := entry.Open()
			if err != nil {
				continue
			}
			text, _ := io.ReadAll(content) // it also checks a second copy of the checksum, which no row depends on
			if asLines(string(text)).read(t, parse.Tuning{Workers: 1}, true).String() == got.String() {
				return
			}
		}
		t.Fatalf("no file of the archive has %s", got)
	})
}

// Padding after the last line changes nothing, and no padding depends on the size of chunks.
func FuzzPadding(f *testing.F) {
	f.Add("a\x1a\nb\x00", []byte{0, 1, 0}, uint8(1))
	f.Add("\x00\x00\n\x1a\r", []byte{1}, uint8(7))
	f.Fuzz(func(t *testing.T, text string, pads []byte, chunk uint8) {
		if len(text)+len(pads) > longestFuzzed {
			return
		}
		var padding strings.Builder
		for _, pad := range pads {
			padding.WriteByte("\x00\x1a"[pad%2])
		}
		text = firstLine + text
		asLines(text+padding.String()).readEveryWay(t, 1+int(chunk))
		wantSameAsPlain(t, asLines(text+"\n"+padding.String()).readEveryWay(t, 1+int(chunk)), text+"\n")
	})
}

var fuzzedEncodings = []struct {
	name string
	encoding.Encoding
}{
	{"WINDOWS1252", charmap.Windows1252},
	{"ISO-8859-7", charmap.ISO8859_7},
	{"SHIFTJIS", japanese.ShiftJIS},
	{"ISO2022JP", japanese.ISO2022JP},
	{"GB18030", simplifiedchinese.GB18030},
	{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"UTF-32BE", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
}

// Valid text reads as its UTF-8 does. Other bytes never load as a character that they are not.
func FuzzEncodings(f *testing.F) {
	for which := range uint8(len(fuzzedEncodings)) {
		f.Add("\x00a\x00\n\xd8\x00\x81\x83\x41\n", which, uint8(3))
		f.Add("\x00\x00\x00a\xfd\xff\xff\xfd\x1b$B$\"\x1b(B", which, uint8(0))
	}
	f.Fuzz(func(t *testing.T, data string, which, chunk uint8) {
		if len(data) > longestFuzzed {
			return
		}
		e := fuzzedEncodings[int(which)%len(fuzzedEncodings)]
		start, err := e.NewEncoder().String(firstLine)
		if err != nil {
			t.Fatal(err)
		}
		in := asLines(start + data)
		in.format = format.CSV{FieldDelimiter: format.None, Quote: format.None, Encoding: e.name}
		got := in.readEveryWay(t, 1+int(chunk))
		wantSoundJSON(t, in.columns, got)

		plain, err := e.NewDecoder().String(in.text)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.ContainsRune(plain, utf8.RuneError) {
			wantSameAsPlain(t, got, plain)
			return
		}
		if replacement, err := e.NewEncoder().String("x\ufffd"); err == nil && strings.Contains(data, replacement[len(replacement)-2:]) {
			return // the text may really have U+FFFD
		}
		if got.Fatal == nil && len(got.Rejects) == 0 {
			t.Fatalf("invalid text loaded as %s", got)
		}
	})
}
