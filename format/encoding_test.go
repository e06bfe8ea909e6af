package format_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/penstock/penstock/format"
)

func TestAByteOrderMarkDecidesTheEncoding(t *testing.T) {
	const value = "Wałęsa😀\ufffd"
	var examples []example
	for name, e := range map[string]encoding.Encoding{
		"UTF-8":    unicode.UTF8BOM,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-32LE": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"UTF-32BE": utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		csv := inEncoding(t, e, "a\n"+value+"\n")
		json := inEncoding(t, e, `{"a":"`+value+`"}`)
		xml := inEncoding(t, e, "<a>"+value+"</a>")
		const want = "[" + value + "]"
		for _, option := range []string{"", "WINDOWS1252", "UTF16BE"} {
			name := name + " over " + option
			examples = append(examples,
				example{"CSV " + name, format.CSV{Header: true, Encoding: option}, "a text", csv, want},
				example{"gzip " + name, format.CSV{Header: true, Encoding: option}, "a text", compress(t, format.Gzip, csv), want},
				example{"Auto " + name, format.Auto{Encoding: option}, "a text", csv, want},
				example{"JSON " + name, format.JSON{Encoding: option}, "a text", json, want},
				example{"XML " + name, format.XML{Encoding: option}, "v variant", xml, xmlRow(`"` + value + `"`)},
			)
		}
	}
	runExamples(t, examples)
}

func TestAutoGuessesNoEncoding(t *testing.T) {
	const table = "id,name\n1,Al\n2,Wałęsa\n"
	for name, c := range map[string]struct {
		encoding encoding.Encoding
		unnamed  string
	}{
		"WINDOWS1250": {charmap.Windows1250, "[1|Al] 100144@3:3/name"},
		"UTF16LE":     {unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "!100144@0:0"},
		"UTF16BE":     {unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "!100144@0:0"},
		"UTF32LE":     {utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "!100000@0:0"},
	} {
		in := input{text: inEncoding(t, c.encoding, table), format: format.Auto{}, columns: columns("id int, name text")}
		got := in.readEveryWay(t, 3)
		fault := got.Fatal
		if len(got.Rejects) > 0 {
			fault = &got.Rejects[0]
		}
		if got.String() != c.unnamed || !strings.Contains(fault.Message, "Encoding") {
			t.Errorf("%s unnamed: got %s, %v", name, got, fault)
		}
		in.format = format.Auto{Encoding: name}
		if got := in.readEveryWay(t, 3); got.String() != "[1|Al] [2|Wałęsa]" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestInvalidTextIsReplacedOnlyOnRequest(t *testing.T) {
	const loneSurrogate = "\xff\xfea\x00\n\x00b\x00\x00\xd8\n\x00"
	runExamples(t, []example{
		{"UTF-16", format.CSV{}, "a text", loneSurrogate, "[a] 100144@2:1/a"},
		{"UTF-16 replaced", format.CSV{ReplaceInvalid: true}, "a text", loneSurrogate, "[a] [b\ufffd]"},
		{"a key", format.JSON{}, "n int, café int", strings.Repeat("{\"n\":1,\"caf\xe9\":2}\n", 3), "100144@1:8 100144@2:8 100144@3:8"},
		{"Shift JIS", format.CSV{Encoding: "SHIFTJIS"}, "a text", "\x82\n", "100144@1:1/a"},
		{"Shift JIS replaced", format.CSV{Encoding: "SHIFTJIS", ReplaceInvalid: true}, "a text", "\x82\n", "[\ufffd]"},
	})
}

// countedRead counts the bytes of a text that were read by ranges.
type countedRead struct {
	*strings.Reader
	count int64
}

func (c *countedRead) ReadAt(p []byte, offset int64) (int, error) {
	c.count += int64(len(p))
	return c.Reader.ReadAt(p, offset)
}

func TestDetectReadsLittleOfASCIIText(t *testing.T) {
	source := &countedRead{Reader: strings.NewReader("id,name\n" + strings.Repeat("1,"+strings.Repeat("x", 1000)+"\n", 8000))}
	if _, err := format.Detect(t.Context(), source, "", format.Auto{}); err != nil {
		t.Fatal(err)
	}
	if source.count == 0 || source.count > source.Size()/2 {
		t.Errorf("%d of %d bytes were read", source.count, source.Size())
	}
}
