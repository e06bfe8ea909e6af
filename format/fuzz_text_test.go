package format_test

import (
	"archive/zip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
)

// longestFuzzed spans many of the vector paths' 64-byte blocks. More would only slow the search.
const longestFuzzed = 2 << 10

func diceOf(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 1))} }

// wantNumbered requires that the rejects' numbers leave room for just the rows that loaded.
func wantNumbered(t *testing.T, got result) {
	t.Helper()
	var last int64
	for _, reject := range got.Rejects {
		if reject.Row <= last || got.Fatal == nil && reject.Row > int64(got.records()) || reject.Code == "" || reject.Message == "" {
			t.Fatalf("%+v follows row %d, in a file of %d records", reject, last, got.records())
		}
		last = reject.Row
	}
}

func FuzzCSV(f *testing.F) {
	for seed := range uint64(8) {
		f.Add("a,\"b\"\"\n\",1\r\n", seed)
		f.Add("a,b\n"+strings.Repeat("12,\"some, text\"\n3,é\\,x\n", 6)+"total\n", seed)
		f.Add(strings.Repeat("1\t\"{\"\"a\"\":1}\";;\\N¢, 2 \r", 5), seed)
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		if len(text) > longestFuzzed {
			return
		}
		d := diceOf(seed)
		dialect := d.csvFormat()
		dialect.Compression, dialect.SkipTrailer, dialect.SkipEmptyRows = format.Uncompressed, pick(d, 0, 0, 0, 1), d.oneIn(4)
		dialect.UniqueNames, dialect.Encoding = dialect.Header && d.oneIn(2), pick(d, "", "", "", "", "", "WINDOWS1252", "UTF-16LE")
		in := input{text: text, format: dialect, columns: pick(d, textColumns(1), d.columns("a", "b"), d.columns("a", "b", "c"))}
		wantNumbered(t, in.readEveryWay(t, pick(d, d.chunkSizes()...)))
		wantEncodingCSVsRecords(t, text)
	})
}

func wantEncodingCSVsRecords(t *testing.T, text string) {
	// encoding/csv drops some carriage returns, and takes any bytes for text.
	if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00\ufeff") {
		return
	}
	want, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(want) == 0 {
		return
	}
	in := input{text: text, format: format.CSV{KeepEmpty: true, SkipBlankLines: true, Compression: format.Uncompressed}, columns: textColumns(len(want[0]))}
	if got := in.read(t, parse.Tuning{Workers: 1, ChunkSize: longestFuzzed}, true); !isOfAnotherFormat(got) && !reflect.DeepEqual(got.Rows, want) {
		t.Fatalf("%q\n got %s\nwant %q", text, got, want)
	}
}

func isOfAnotherFormat(got result) bool {
	return got.Fatal != nil && got.records() == 0 && strings.Contains(got.Fatal.Message, "this is ")
}

func FuzzJSON(f *testing.F) {
	for seed := range uint64(8) {
		text, _ := diceOf(seed).jsonFile()
		f.Add(text[:min(len(text), 400)], seed)
		f.Add(`{"n":1,"r":[{"a":NaN},{"b":[-Infinity]}],"m":2}`, seed)
		f.Add("{\"a\":[1,\"\\u00e9\",010]}\n{\"b\":\n[{}]", seed)
		f.Add(strings.Repeat(`{"a":12,"b":"text","c":[true,{"d":null}]}`+"\n", 5), seed)
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		if len(text) > longestFuzzed {
			return
		}
		d := diceOf(seed)
		options := format.JSON{
			Compression: format.Uncompressed, StripOuterArray: d.oneIn(2), SingleLine: d.oneIn(4), StripNulls: d.oneIn(4), AllowDuplicate: d.oneIn(3),
			EnableOctal: d.oneIn(4), TrimSpace: d.oneIn(4), NullIf: pick(d, nil, nil, []string{"1"}), ReplaceInvalid: d.oneIn(3),
			AllowNaN: d.oneIn(2),
		}
		if !options.StripOuterArray && d.oneIn(2) {
			options.RecordsKey = "r"
		}
		in := input{text: text, format: options, columns: pick(d, columns("v variant"), d.columns("a", "b", "c"))}
		got := in.readEveryWay(t, pick(d, d.chunkSizes()...))
		wantNumbered(t, got)
		wantSoundJSON(t, in.columns, got)
		wantEncodingJSONsLines(t, text)
	})
}

func wantSoundJSON(t *testing.T, of []format.Column, got result) {
	t.Helper()
	for _, row := range got.Rows {
		for c, cell := range row {
			if !utf8.ValidString(cell) || strings.EqualFold(string(of[c].Type), "variant") && cell != null && !json.Valid([]byte(cell)) {
				t.Fatalf("the %s column has %q", of[c].Type, cell)
			}
		}
	}
}

// wantEncodingJSONsLines reads those of the lines that are JSON.
func wantEncodingJSONsLines(t *testing.T, text string) {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return !utf8.ValidString(line) || !json.Valid([]byte(line)) || strings.Count(line, "[") >= format.MaxJSONDepth
	})
	in := input{text: strings.Join(lines, "\n"), format: format.JSON{AllowDuplicate: true}, columns: columns("v variant")}
	got := in.read(t, parse.Tuning{Workers: 1, ChunkSize: longestFuzzed}, true)
	if len(got.Rows) != len(lines) {
		t.Fatalf("%q gave %s", in.text, got)
	}
	for i, line := range lines {
		if !reflect.DeepEqual(decodeJSON(t, got.Rows[i][0]), decodeJSON(t, line)) {
			t.Fatalf("%s became %s", line, got.Rows[i][0])
		}
	}
}

func FuzzXML(f *testing.F) {
	for seed := range uint64(4) {
		f.Add(xmlProlog+xmlElement(rand.New(rand.NewPCG(seed, 2)), 2), seed)
		f.Add("\ufeff<a b='1e5'>&#65;<![CDATA[x]]><c/></a><!-- c --><?p?>", seed)
		f.Add(`<!DOCTYPE r [<!ENTITY a "x&#x41;"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "c">]><r><n:a n:b="&b;">&b;</n:a><a>&c;</a></r>`, seed)
		f.Add("<?xml version='1.0' encoding='ISO-8859-1'?><r><a>\xe9</a><a>true</a></r>", seed)
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		d := diceOf(seed)
		options := format.XML{Compression: format.Uncompressed, StripOuterElement: d.oneIn(2), PreserveSpace: d.oneIn(2), ReplaceInvalid: d.oneIn(2)}
		in := input{text: text, format: options, columns: columns("v variant")}
		got := in.readFrugally(t, parse.Tuning{Workers: 1})
		wantNumbered(t, got)
		wantSoundJSON(t, in.columns, got)
	})
}

// What Auto chose must read the same once it is pinned.
func FuzzAuto(f *testing.F) {
	const table = "Sales\n\nid;price;day;name\n1;1.234,50;31.01.2024;\"a;b\"\n2;7,5;01.02.2024;é\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(table)
	for _, text := range []string{
		zipOf(f, zip.FileHeader{Method: zip.Deflate}, "a.csv", table), table + "\x1a\x00",
		table, wide, "sep=|\na|a|\n1|\\N|true\n", "1 2.5\n3 4e1\n", "a,b\r\n'x\xe9', 1/2/2024 10:00\r\n,\r\n", "a\tb\n\"x\\\"y\"\t2024-01-31T10:00:00Z\n",
		`[{"a":1,"A":"13/01/2024"},{"a":1.5,"b":[1]}]`, "{\"a\":\"10:00:00\"}\n{\"a\":null}\n7\n", "<r><a>1</a><a>2</a></r>",
		"1\ta\\nb\n2\t\\N\n\\.\n", "\"x\" \"y\"\n\"1\" 4 \"p\"\n", "k,n\nx,5\nk,n\n,\ny,6\nTotal,12\n", ",0,1\n0,7,5\n",
		"a~b~c\n1~2,5~3E4\n", `{"r":[{"a":NaN,"d":"13/01/2024"}]}`, "h p s\ndb 5432 \"a, b\"\n",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		in := input{text: text, format: format.Auto{}}
		if len(text) > longestFuzzed || !in.infer(t) {
			return
		}
		got := in.readFrugally(t, parse.Tuning{Workers: 1, ChunkSize: longestFuzzed})
		wantNumbered(t, got)
		wantSoundJSON(t, in.columns, got)
		reader, err := format.NewReader(t.Context(), strings.NewReader(text), in.format, in.columns, &in.options)
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Release()
		reader.Next()
		if in.format = reader.Detected(); in.format == nil {
			return
		}
		if pinned := in.read(t, parse.Tuning{Workers: 1, ChunkSize: longestFuzzed}, false); pinned.String() != got.String() {
			t.Fatalf("%v gives %s, and Auto %s", in.format, pinned, got)
		}
	})
}

// infer gives the input the columns of its text, and reports whether it has any.
func (in *input) infer(t *testing.T) bool {
	t.Helper()
	schema, err := format.Infer(t.Context(), strings.NewReader(in.text), in.format, nil)
	if fault, ok := errors.AsType[*format.RowError](err); ok {
		wantNoPanic(t, fault)
		return false
	} else if err != nil {
		t.Fatal(err)
	}
	in.columns, in.options.Match = schema.Columns(), schema.Match()
	return len(in.columns) > 0
}
