package format_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
)

var xmlStripped = format.XML{StripOuterElement: true}

func xmlRead(t *testing.T, f format.XML, text string) result {
	return input{text: text, format: f, columns: columns("v variant")}.read(t, parse.Tuning{}, true)
}

// xmlRow shows an element a with that content.
func xmlRow(content string) string { return `[{"@":"a","$":` + content + "}]" }

func TestXMLObjects(t *testing.T) {
	const b = `{"@":"b","$":""}`
	spaced := format.XML{PreserveSpace: true}
	runExamples(t, []example{
		{"empty file", format.XML{}, "v variant", " \n", ""},
		{"empty element", format.XML{}, "v object", "<a/><a> </a>", xmlRow(`""`) + " " + xmlRow(`""`)},
		{"attributes", format.XML{}, "v variant", `<n:a n:b="1" b='x"' xmlns:n="u"/>`, `[{"@":"n:a","@n:b":1,"@b":"x\"","@xmlns:n":"u","$":""}]`},
		{"one child", format.XML{}, "v variant", "<a b='1'>\n <b/>\n</a>", `[{"@":"a","@b":1,"$":` + b + `,"b":0}]`},
		{"mixed", format.XML{}, "v variant", "<a>x <b/><c/> y<b/></a>", xmlRow(`["x",` + b + `,{"@":"c","$":""},"y",` + b + `],"b":[1,4],"c":2`)},
		{"text in pieces", format.XML{}, "v variant", "<a>x<!-- \xff --> <![CDATA[<&>]]><?p?>&amp;&#x41;</a>", xmlRow(`"x <&>&A"`)},
		{"lines in an attribute", format.XML{}, "v variant", "<a b='1\r\n2\t3&#10;'/>", `[{"@":"a","@b":"1 2 3\n","$":""}]`},
		{"prolog", format.XML{}, "v variant", `<?xml version="1.1"?><!DOCTYPE a SYSTEM "a.dtd"><a>1</a><!-- end -->`, xmlRow("1")},
		{"entities", format.XML{}, "v variant", xmlProlog + "<a>&e;</a>", xmlRow(`"(say \"é\"<)"`)},
		{"stripped", xmlStripped, "v variant", "<r><a>1</a> <a>2</a></r><r/><r><a>3</a></r>", xmlRow("1") + " " + xmlRow("2") + " " + xmlRow("3")},
		{"space kept", spaced, "v variant", "<a> 1\n</a><a>\n</a>", xmlRow(`" 1\n"`) + " " + xmlRow(`"\n"`)},
		{"indentation dropped", spaced, "v variant", "<a>\n <b/> <b/>\n</a>", xmlRow("[" + b + `," ",` + b + `],"b":[0,2]`)},
		{"no conversion", format.XML{DisableAutoConvert: true}, "v variant", "<a b='true'>1</a>", `[{"@":"a","@b":"true","$":"1"}]`},
	})
}

func TestXMLConversionDamagesNothing(t *testing.T) {
	for spelling, texts := range map[string]string{
		"%s": "0 -7 1.50 -0.001 true false 1e5 -1.25E-7 1.0e+308 12345678901234567890123456789012345678",
		"%q": "007 -01 +1555 1e400 1e-400 0e1234 1.2345678901234567890e5 -0 -0.0 1. .5 1e 1e1_0 0x1F 1,5 1.2.3 - NaN inf null True " +
			"2026-01-31 123456789012345678901234567890123456789",
	} {
		for text := range strings.FieldsSeq(texts) {
			if got, want := xmlRead(t, format.XML{}, "<a>"+text+"</a>"), xmlRow(fmt.Sprintf(spelling, text)); got.String() != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func TestXMLEncodings(t *testing.T) {
	wide := func(order binary.AppendByteOrder, text string) string {
		var encoded []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			encoded = order.AppendUint16(encoded, unit)
		}
		return string(encoded)
	}
	declared := func(encoding string) string { return "<?xml version='1.0' encoding='" + encoding + "'?>\n" }
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, declared("latin1"), "<a>\xe9</a>")
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	const text = "<a>é</a>"
	row := xmlRow(`"é"`)
	runExamples(t, []example{
		{"declared", format.XML{}, "v variant", declared("ISO-8859-1") + "<a>\xe9</a>", row},
		{"compressed", format.XML{}, "v variant", zipped.String(), row},
		{"compression denied", format.XML{Compression: format.Uncompressed}, "v variant", zipped.String(), "!100000@0:0"},
		{"option first", format.XML{Encoding: "WINDOWS1252"}, "v variant", declared("nonsense") + "<a>\xe9</a>", row},
		{"mark first", format.XML{}, "v variant", "\ufeff" + declared("ISO-8859-1") + text, row},
		{"doubled mark", format.XML{}, "v variant", "\ufeff\ufeff" + text, row},
		{"mark kept", format.XML{KeepBOM: true}, "v variant", "\ufeff" + text, "!100100@1:1"},
		{"UTF-16LE", format.XML{}, "v variant", wide(binary.LittleEndian, "\ufeff"+declared("UTF-16")+text), row},
		{"UTF-16BE with no mark", format.XML{}, "v variant", wide(binary.BigEndian, declared("UTF-16")+text), row},
		{"UTF-16 in name only", format.XML{}, "v variant", declared("utf-16") + text, row},
		{"unknown", format.XML{}, "v variant", declared("nonsense") + text, "!100144@0:0"},
		{"joined", format.XML{}, "v variant", strings.Repeat("\ufeff"+declared("UTF-8")+text, 2), row + " " + row},
		{"joined with another", format.XML{}, "v variant", declared("latin1") + "<a>\xe9</a>\n" + declared("UTF-8") + text, row + " !100144@3:1"},
		{"replaced", format.XML{ReplaceInvalid: true}, "v variant", "<a>\xff\x01&#xD83D;</a>", xmlRow("\"\ufffd\ufffd\ufffd\"")},
	})
}

func TestXMLFaultsOfOneRow(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(secret, []byte("x"), 0o600); err != nil {
		t.Fatal(err)
	}
	doctype := `<!DOCTYPE r [<!ENTITY out SYSTEM "` + secret + `"><!ENTITY via "&out;"><!ENTITY tag "<b/>"><!ENTITY me "&me;"><!ENTITY l0 "ha">`
	for i := range 20 {
		doctype += fmt.Sprintf(`<!ENTITY l%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&l%d;", i), 10))
	}
	for _, c := range []struct{ element, place, message string }{
		{"<a>é\xff</a>", "100144@3:5", "give its Encoding"},
		{"<a>\n<b c='\xff'/></a>", "100144@4:7", "give its Encoding"},
		{"<a>\x1f</a>", "100144@3:4", "U+001F"},
		{"<a>&#0;</a>", "100144@3:4", "U+0000"},
		{"<a>AT&T</a>", "100100@3:6", `write it as "&amp;"`},
		{"<a>&nbsp;</a>", "100100@3:4", `"&nbsp;" is not declared`},
		{"<a>&out;</a>", "100100@3:4", `"&out;" is external`},
		{"<a b='&via;'/>", "100100@3:7", `"&out;" is external`},
		{"<a>&tag;</a>", "100100@3:4", `"&tag;" has markup`},
		{"<a>&me;</a>", "100100@3:4", "refers to itself"},
		{"<a>&l20;</a>", "100082@3:4", "limit of 1 MiB"},
		{"<a b='1' c='' b='2'/>", "100100@3:1", `"b" is repeated`},
	} {
		before := doctype + "]>\n<r><a>1</a>\n"
		got := input{text: before + c.element + "\n<a>2</a></r>", format: xmlStripped, columns: columns("v variant")}.readEveryWay(t, 1)
		if got.String() != xmlRow("1")+" "+xmlRow("2")+" "+c.place {
			t.Errorf("%q: got %s %v", c.element, got, got.Fatal)
		} else if e := got.Rejects[0]; !strings.Contains(e.Message, c.message) || e.Row != 2 || e.StartLine != 3 || e.Record != c.element {
			t.Errorf("%q: got %#v", c.element, e)
		}
	}
}

func TestXMLFaultsOfTheFile(t *testing.T) {
	for _, c := range []struct{ text, want, message string }{
		{"<r><a>1</a>\n<a><b></a></r>", xmlRow("1") + " !100100@2:7", `"a" is closed while "b" is open`},
		{"<r><a>1</a>", xmlRow("1") + " !100100@1:12", `ends while the element "r" is open`},
		{"<r><a b=1/></r>", "!100100@1:9", "unquoted or missing attribute value"},
		{"<r><é\xff/></r>", "!100144@1:6", "give its Encoding"},
		{"<r/></r>", "!100100@1:5", "never opened"},
		{"<r/>\n oops", "!100100@2:2", `"oops" is outside any element`},
		{"<r/><r", "!100100@1:7", `ends within "<r"`},
		{"<r><!ENTITY a 'b'></r>", "!100100@1:4", "does not belong here"},
		{`<?xml version="1.0"?>`, "!100100@1:22", "no element"},
		{`<!DOCTYPE r [<!ENTITY rows SYSTEM "rows.xml">]><r>&rows;</r>`, "!100100@1:51", `"&rows;" is external`},
		{"<r>" + strings.Repeat("<a>", 501), "!100082@1:1504", "nesting limit of 500"},
		{"<r" + strings.Repeat(` a=""`, 120_000), "!100082@1:1", "100000 attributes"},
		{"PAR1\x15\x00\x15\x00", "!100000@0:0", "this is Parquet, not XML"},
		{`{"a":"<b>"}`, "!100000@0:0", "this is JSON, not XML"},
	} {
		got := xmlRead(t, xmlStripped, c.text)
		if got.String() != c.want || !strings.Contains(got.Fatal.Message, c.message) || got.Fatal.Line > 0 && got.Fatal.Row != int64(len(got.Rows))+1 {
			t.Errorf("%.80q: got %s %.300v", c.text, got, got.Fatal)
		}
	}
}

func TestXMLWarnsOfWhatStrippingDrops(t *testing.T) {
	for text, want := range map[string][]string{
		`<r xmlns="u" xmlns:xsi="v" xsi:schemaLocation="w"> <a/> </r>`: nil,
		`<r day="1"><a/>note</r>`: {
			`the attributes of the outer element "r" are not loaded`, `text directly within the outer element "r" is not loaded`,
		},
	} {
		if got := xmlRead(t, xmlStripped, text); len(got.Rows) != 1 || !reflect.DeepEqual(got.Warnings, want) {
			t.Errorf("%s: got %s %q", text, got, got.Warnings)
		}
	}
}

func TestXMLRefusesWhatItCannotFill(t *testing.T) {
	for _, c := range []struct {
		format  format.XML
		columns string
		match   format.Match
		want    string
	}{
		{format.XML{}, "v text", format.MatchAuto, "exactly one VARIANT or OBJECT column"},
		{format.XML{}, "v array", format.ByPosition, "exactly one VARIANT or OBJECT column"},
		{format.XML{}, "v variant, w variant", format.MatchAuto, "exactly one VARIANT or OBJECT column"},
		{format.XML{}, "v variant", format.ByName, "cannot be matched by name"},
		{format.XML{Encoding: "nonsense"}, "v variant", format.MatchAuto, "unknown"},
		{format.XML{Compression: "nonsense"}, "v variant", format.MatchAuto, "Compression"},
	} {
		_, err := format.NewReader(t.Context(), strings.NewReader("<a/>"), c.format, columns(c.columns), &format.ReaderOptions{Match: c.match})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestDeepestXMLIsValidJSON(t *testing.T) {
	got := xmlRead(t, format.XML{}, strings.Repeat("<a>x", 500)+strings.Repeat("</a>", 500))
	var scanner jsonscan.Scanner
	if _, err := scanner.Document(new([]byte), []byte(got.Rows[0][0])); err != nil {
		t.Error(err)
	}
}

func xmlOpen(t *testing.T, text io.Reader, memory *budget.Budget) parse.Stream {
	plan := &parse.Plan{Columns: []types.Column{{Name: "v", Type: types.Of(types.Variant)}}, Fields: parse.AllFields(1)}
	parser, err := wiring.Of[format.Reader]().NewParser(xmlStripped, plan)
	if err != nil {
		t.Fatal(err)
	}
	return parser.Open(t.Context(), parse.Source{Reader: text}, memory.Account())
}

func TestXMLEntitiesStopAtTheRecordSizeLimit(t *testing.T) {
	memory := budget.New(1 << 20)
	text := `<!DOCTYPE r [<!ENTITY e "` + strings.Repeat("x", 1<<16) + `">]><r><a>` + strings.Repeat("&e;", 1<<20)
	stream := xmlOpen(t, strings.NewReader(text), memory)
	_, err := stream.Next()
	stream.Close()
	if reject, ok := errors.AsType[*parse.Reject](err); !ok || reject.Code != types.CodeTooLarge || !strings.Contains(reject.Message, "64 MiB") {
		t.Errorf("got %v", err)
	}
	if now, peak := memory.Usage(); now != 0 || peak < format.MaxRecordSize || peak > 3*format.MaxRecordSize {
		t.Errorf("charged %d bytes, and kept %d", peak, now)
	}
}

func TestXMLPassesOnAFaultOfTheStorage(t *testing.T) {
	broken := errors.New("the disk is gone")
	stream := xmlOpen(t, io.MultiReader(strings.NewReader("<r><a>"+strings.Repeat(" ", 1<<20+1<<16)), iotest.ErrReader(broken)), budget.New(1<<20))
	defer stream.Close()
	if _, err := stream.Next(); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestXMLStreamsAndNumbersItsRows(t *testing.T) {
	const pairs = 10_000
	pair, memory := strings.Repeat(" ", 251)+"<a b='é'>&lt;\r\n</a>\n<a>\xff</a>\n", budget.New(1<<20)
	stream := xmlOpen(t, strings.NewReader("<r>"+strings.Repeat(pair, pairs)+"</r>"), memory)
	defer stream.Close()
	var good, bad int64
	block, err := stream.Next()
	for ; err == nil; block, err = stream.Next() {
		for i, record := range block.Records {
			if row, text := block.FirstRow+int64(record.Index), block.Batch.Vectors[0].Text(i); row != 2*good+1 || string(text) != `{"@":"a","@b":"é","$":"<"}` {
				t.Fatalf("good row %d is %s, numbered %d", good, text, row)
			}
			good++
		}
		for _, r := range block.Rejects {
			if bad++; r.Row != 2*bad || r.Line != 3*bad || r.Character != 4 || r.Offset != 3+bad*int64(len(pair))-6 {
				t.Fatalf("bad row %d is %+v", bad, r)
			}
		}
	}
	if _, peak := memory.Usage(); !errors.Is(err, io.EOF) || good != pairs || bad != pairs || peak > 2<<20 {
		t.Errorf("got %v after %d and %d rows, with %d bytes charged", err, good, bad, peak)
	}
}

// xmlCheck requires that whatever is loaded is sound JSON.
func xmlCheck(t *testing.T, text string, strip bool) {
	var scanner jsonscan.Scanner
	for _, row := range xmlRead(t, format.XML{StripOuterElement: strip, PreserveSpace: strip}, text).Rows {
		if _, err := scanner.Document(new([]byte), []byte(row[0])); err != nil || strings.ToValidUTF8(row[0], "") != row[0] {
			t.Fatalf("%q gave %q: %v", text, row[0], err)
		}
	}
}

func TestDamagedXML(t *testing.T) {
	dice := rand.New(rand.NewPCG(3, 4))
	for i := range 1000 {
		text := []byte(xmlProlog + xmlElement(dice, 2))
		text[dice.IntN(len(text))] = "<>&;'\"/!?]\x00\xff "[dice.IntN(13)]
		xmlCheck(t, string(text[:len(text)-i%2*dice.IntN(len(text))]), i%3 == 0)
	}
}
