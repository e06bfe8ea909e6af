package format_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/test/testenv"
)

// loadAny reads a file as a program with no table does, and shows its columns
// and rows. What Auto chose, once pinned, must give the same.
func loadAny(t *testing.T, text string, auto format.Auto) (shown string, got result) {
	t.Helper()
	schema, err := format.Infer(t.Context(), strings.NewReader(text), auto, nil)
	if fault, ok := errors.AsType[*format.RowError](err); ok {
		return "!" + fault.Message, result{Fatal: fault}
	} else if err != nil || len(schema.Columns()) == 0 {
		t.Fatalf("%.200q has no columns: %v", text, err)
	}
	in := input{text: text, format: auto, columns: schema.Columns(), options: format.ReaderOptions{Match: schema.Match()}}
	got = in.read(t, parse.Tuning{}, true)
	detection, err := format.Detect(t.Context(), strings.NewReader(text), "", auto)
	if err != nil {
		t.Fatal(err)
	}
	in.format = detection.Format
	if pinned := in.read(t, parse.Tuning{}, false); pinned.String() != got.String() {
		t.Errorf("%v gives %.300s, and Auto %.300s", in.format, pinned, got)
	}
	got.Warnings = append(got.Warnings, schema.Warnings()...)
	return showColumns(schema) + ": " + got.String(), got
}

func showColumns(schema *format.Schema) string {
	var parts []string
	for _, c := range schema.Columns() {
		if parts = append(parts, c.Name+" "+string(c.Type)); c.NotNull {
			parts[len(parts)-1] += "!"
		}
	}
	return strings.Join(parts, ", ")
}

func inEncoding(t *testing.T, e encoding.Encoding, text string) string {
	text, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestAutoReadsATableHoweverItIsSaved(t *testing.T) {
	const plain = "id,name,price,day\n1,Zoë,1234.5,2024-01-31\n2,\"Lee, Al\",0.25,2024-02-03\n"
	const want = "id INT, name VARCHAR, price NUMBER(38,9), day DATE: [1|Zoë|1234.5|2024-01-31] [2|Lee, Al|0.25|2024-02-03]"
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }
	semicolons := with(", ", ", ", ",", ";")
	zstandard, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	for name, text := range map[string]string{
		"plain": plain, "BOM": "\ufeff" + plain, "CRLF": with("\n", "\r\n"), "CR": with("\n", "\r"), "no last line end": strings.TrimSpace(plain),
		"CR and a last LF": strings.TrimSpace(with("\n", "\r")) + "\n",
		"UTF-16":           inEncoding(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), plain),
		"zstd":             string(zstandard.EncodeAll([]byte(plain), nil)),
		"semicolons":       semicolons, "tabs": with(`"Lee, Al"`, "Lee, Al", ",", "\t"), "bars": with(", ", ", ", ",", "|"),
		"sep line": "sep=^\r\n" + with(", ", ", ", ",", "^"), "padded": with(", ", ", ", ",", ", "),
		"apostrophes": with(`"`, "'", "Zoë", "'Zoë'"), "spaces in names": with("id,name", " id ,name "),
		"titles":        "Orders, 2024\nby day\n\n" + plain,
		"padded titles": "Orders,,,\n,,,\nExported,2024-05-01,,\n" + plain, "comments": "# a, b, c, d\n# more\n" + plain,
		"header twice": "id,name,price,day\n" + plain, "blank lines and empty rows at the end": with("31\n", "31\n\n  \n") + ",,,\n",
		"delimiter at the end": with("\n", ",\n"), "delimiter after data": with("31\n", "31,\n", "03\n", "03,\n"),
		"decimal commas": strings.ReplaceAll(semicolons, ".", ","), "quoted decimal commas": with("1234.5", `"1.234,5"`, "0.25", `"0,25"`),
		"group commas": with("1234.5", `"1,234.5"`), "group points": strings.NewReplacer("1234.5", "1.234,5", "0.25", "0,25").Replace(semicolons),
		"group spaces": with("1234", "1\u202f234"), "group apostrophes": with("1234", "1'234"),
		"day first": with("2024-01-31", "31/01/2024", "2024-02-03", "3/2/2024"), "month first": with("2024-01-31", "1-31-2024", "2024-02-03", "02-03-2024"),
		"dots": with("2024-01-31", "31.01.2024", "2024-02-03", "03.02.2024"), "year first": with("-", "/"),
		"month names": with("2024-01-31", "31 Jan 2024", "2024-02-03", `"February 3, 2024"`),
		"JSON array":  `[{"id":1,"name":"Zoë","price":1234.5,"day":"2024-01-31"},` + "\n" + `{"id":2,"name":"Lee, Al","price":0.25,"day":"2024-02-03"}]`,
		"JSON lines in UTF-16": inEncoding(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
			`{"id":1,"name":"Zoë","price":1234.5,"day":"31/01/2024"}`+"\r\n"+`{"day":"03/02/2024","ID":2,"name":"Lee, Al","price":0.25}`),
	} {
		if got, _ := loadAny(t, text, format.Auto{}); got != want {
			t.Errorf("%s: %q\n got %s\nwant %s", name, text, got, want)
		}
	}
}

func TestAutoDecisions(t *testing.T) {
	for _, c := range []struct{ text, want, warning string }{
		{"1,a\n2,b\n", "c1 INT, c2 VARCHAR: [1|a] [2|b]", ""},
		{"1,5;2,5\n3,5;4\n", "c1 NUMBER(38,9), c2 NUMBER(38,9): [1.5|2.5] [3.5|4]", ""},
		{"a,b\nx,y\n", "a VARCHAR, b VARCHAR: [x|y]", "taken for a header"},
		{"al@x.org,Al\nbo@x.org,Bo\n", "c1 VARCHAR, c2 VARCHAR: [al@x.org|Al] [bo@x.org|Bo]", ""},
		{"Al,Rome\n", "Al VARCHAR, Rome VARCHAR: ", "taken for a header"},
		{"1,x,y\n2,3,4\n", "1 INT, x INT, y INT: [2|3|4]", "taken for a header"},
		{"land,2024,2023\nx,5,6\n", "land VARCHAR, 2024 INT, 2023 INT: [x|5|6]", "taken for a header"},
		{"a,1990,2020\nb,1985,2000\nc,,\n", "c1 VARCHAR, c2 INT, c3 INT: [a|1990|2020] [b|1985|2000] [c|∅|∅]", ""},
		{"Title\nname;city\nAl;Rome\n", "name VARCHAR, city VARCHAR: [Al|Rome]", "titles"},
		{"Title\n\nn\n1\n2\n", "n INT: [1] [2]", "titles"},
		{"a\tb\nx\t\"\ny\t\"\n", "a VARCHAR, b VARCHAR: [x|\ny\t]", "further rows"},
		{"land,2023,2024\nx,5,6\n", "land VARCHAR, 2023 INT, 2024 INT: [x|5|6]", ""},
		{",a,A,,c1\n1,2,3,4,5\n", "c1_2 INT, a INT, A_2 INT, c4 INT, c1 INT: [1|2|3|4|5]", ""},
		{",value\nx,1\ny,2\n", "c1 VARCHAR, value INT: [x|1] [y|2]", ""},
		{"amount\n1,5\n22,05\n", "amount NUMBER(38,9): [1.5] [22.05]", "one column"},
		{"name\nLee, Al\nRay, Bo\n", "name VARCHAR: [Lee, Al] [Ray, Bo]", "one column"},
		{"n\n1\n\n2\n", "n INT: [1] [∅] [2]", ""},
		{"x y\n1.5 2\n3.5 4\n", "x NUMBER(38,9), y INT: [1.5|2] [3.5|4]", ""},
		{"a\tb\n1\t\"Hi\" she said\n2\t5\" nail\n", `a INT, b VARCHAR: [1|"Hi" she said] [2|5" nail]`, ""},
		{"a,b\n1,\"say \\\"hi\\\", ok\"\n", `a INT, b VARCHAR: [1|say "hi", ok]`, ""},
		{"a,b\n1, \n2,3\n", "a INT, b INT: [1|∅] [2|3]", ""},
		{"a,b\n1,2\n3,4\nTotal,5\n", "a VARCHAR, b INT: [1|2] [3|4] [Total|5]", "SkipTrailer"},
		{"Title\n\na,b\n1,2\n", "a INT, b INT: [1|2]", `titles; the first is "Title"`},
		{"a,b\n1,2\n,\n", "a INT, b INT: [1|2]", "all empty"},
		{"a,b\n1,caf\xe9\n", "a INT, b VARCHAR: 100144@2:3/b", ""},
		// A header of the wrong width is no title.
		{"a,b\n1,2,3\n4,5,6\n", "a VARCHAR, b VARCHAR: 100080@2:6 100016@3:4", ""},

		{"d,n\n03/04/2026,1\n", "d VARCHAR, n INT: [03/04/2026|1]", "DateOrder"},
		{"d,n\n13/04/26,1\n", "d VARCHAR, n INT: [13/04/26|1]", "DateFormat"},
		{"d,e\n13/04/2026,04/13/2026\n03/04/2026,04/14/2026\n", "d DATE, e DATE: [2026-04-13|2026-04-13] [2026-04-03|2026-04-14]", ""},
		{"a,n\nx,\"1,234\"\ny,5\n", "a VARCHAR, n VARCHAR: [x|1,234] [y|5]", "Numbers"},
		{"a;n\nx;1.234\n", "a VARCHAR, n VARCHAR: [x|1.234]", "Numbers"},
		{"a,n\nx,1.234\n", "a VARCHAR, n NUMBER(38,9): [x|1.234]", ""},
		{"a;ip;tel\n1,5;192.168.100.200;555 123 456\n", "a NUMBER(38,9), ip VARCHAR, tel VARCHAR: [1.5|192.168.100.200|555 123 456]", ""},

		{"[1,2]\n[3]\n", "document VARIANT: [[1,2]] [[3]]", "not all are objects"},
		{"[id],[n]\n1,2\n", "[id] INT, [n] INT: [1|2]", ""},
		{"PK\x03\x04" + strings.Repeat("\x00", 40), "!this is a zip archive that cannot be read: zip: not a valid zip file", ""},
	} {
		got, all := loadAny(t, c.text, format.Auto{})
		if warnings := strings.Join(all.Warnings, "\n"); got != c.want || !strings.Contains(warnings, c.warning) {
			t.Errorf("%q\n got %s %q\nwant %s %q", c.text, got, warnings, c.want, c.warning)
		}
	}
}

func TestAutoRefusesWhatItCannotTell(t *testing.T) {
	for text, want := range map[string]string{
		inEncoding(t, charmap.Windows1251, "имя,город\nИван,Тверь\n"): "give the file's Encoding",
		strings.Repeat("\x02\x00\x93\x05", 50):                        "neither text nor",
	} {
		if got, _ := loadAny(t, text, format.Auto{}); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	got, _ := loadAny(t, inEncoding(t, charmap.Windows1251, "имя,n\nИван,1\nEnd\n"), format.Auto{Encoding: "WINDOWS1251", SkipTrailer: 1, NullIf: []string{"1"}})
	if want := "имя VARCHAR, n VARCHAR: [Иван|∅]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAutoIntoTypedColumns(t *testing.T) {
	for _, c := range []struct {
		auto                      format.Auto
		columns, text, want, mend string
	}{
		{format.Auto{}, "d date", "d\n03/04/2026\n", "100040@2:1/d", "DateOrder"},
		{format.Auto{}, "d date", `{"d":"03/04/2026"}`, "100040@1:6/d", "DateOrder"},
		{format.Auto{}, "d date", "d\n20260403\n46115\n", "[2026-04-03] 100040@3:1/d", "DateFormat"},
		{format.Auto{DateOrder: format.DayFirst}, "d date", "d\n03/04/2026\n", "[2026-04-03]", ""},
		{format.Auto{}, "a text, n int", "a,n\nx,\"1,234\"\n", "100038@2:3/n", "Numbers"},
		{format.Auto{Numbers: format.DecimalPoint}, "a text, n int", "a,n\nx,\"1,234\"\n", "[x|1234]", ""},
		{format.Auto{}, "a text, b text", "Report\nB,A\nx,y\n", "[y|x]", ""},
		{format.Auto{}, "a text, b text", "<r><a n='1'/><a/></r>", "!100080@0:0", "format.XML{StripOuterElement: true}"},
	} {
		got := input{text: c.text, format: c.auto, columns: columns(c.columns)}.readEveryWay(t, 3)
		if got.String() != c.want || !strings.Contains(fmt.Sprint(got.Rejects, got.Fatal), c.mend) {
			t.Errorf("%q: got %s %v %v, want %s and %s", c.text, got, got.Rejects, got.Fatal, c.want, c.mend)
		}
	}
}

func TestAutoLooksPastItsSample(t *testing.T) {
	body := "d,n,s\n" + strings.Repeat("03/04/2026,\"1,234\","+strings.Repeat("x", 200)+"\n", 5200)
	source := strings.NewReader(body + "13/04/2026,\"1,05\",café\n")
	d, err := format.Detect(t.Context(), source, "", format.Auto{})
	if err != nil {
		t.Fatal(err)
	}
	if f := d.Format.(format.CSV); f.ColumnDateOrder["d"] != format.DayFirst || f.ColumnNumbers["n"] != format.DecimalComma {
		t.Errorf("got %v", f)
	}
	// What cannot be read twice is judged by its start, and loses none of it.
	reader, err := format.NewReader(t.Context(), io.MultiReader(strings.NewReader(body)), format.Auto{}, columns("d text"), &byName)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	var rows int64
	for reader.Next() {
		rows += reader.Record().NumRows()
	}
	if f := reader.Detected().(format.CSV); rows != 5200 || reader.Err() != nil || f.DateOrder != format.EitherOrder {
		t.Errorf("got %d rows of %v, %v", rows, f, reader.Err())
	}
}

func TestAutoJudgesQuotesThatComeLate(t *testing.T) {
	body := "a\tb\n" + strings.Repeat("1\tx\n", 600)
	for last, want := range map[string]string{"2\t\"Hi\" there\n": `[2|"Hi" there]`, "2\t\"y\tz\"\n": "[2|y\tz]"} {
		if got, _ := loadAny(t, body+last, format.Auto{}); !strings.HasSuffix(got, want) {
			t.Errorf("%q: the rows end with %s", last, got[len(got)-30:])
		}
	}
}

func TestDetectCopesWithAnyText(t *testing.T) {
	pieces := []string{",", ",", "\n", "\n", "\n", "\r", "\t", ";", " ", `"`, "'", `\"`, "#", "a", "b", "1", "2024", "1,5", "sep=", "\xe9"}
	random := rand.New(rand.NewPCG(5, 5))
	for range 1000 {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		d, err := format.Detect(t.Context(), strings.NewReader(text.String()), "", format.Auto{})
		if _, isFault := errors.AsType[*format.RowError](err); !isFault && (err != nil || d.Format == nil) {
			t.Fatalf("%q: got %v, %v", text.String(), d, err)
		}
	}
}

func TestDetectsXMLRecords(t *testing.T) {
	for text, strip := range map[string]bool{
		"<?xml version=\"1.0\"?>\n<all xmlns='x'><a n='1'/><a/></all>": true, "<all><a><b>1</b></a></all>": true,
		"<order><id>1</id><line/><line/><line/></order>": false, "<order id='1'><line><n/></line></order>": false,
		"<all><n>1</n><n>2</n></all>": false, "<all><n>1</n></all>": false,
		"<order><id>1</id><n>2</n></order>": false, "<a><b/><b/></a><a/>": false,
	} {
		d, err := format.Detect(t.Context(), strings.NewReader(text), "", format.Auto{})
		if err != nil || d.Format != (format.XML{StripOuterElement: strip}) {
			t.Errorf("%s: got %v, %v", text, d, err)
		}
	}
}

// Each file loads whole, as its repaired twin has it, or reports a fault or a guess.
func TestAutoOnPublishedCSV(t *testing.T) {
	for _, corpus := range []string{"pollock-survey", "pollock-polluted"} {
		dir := testenv.Corpus(t, corpus)
		paths, _ := filepath.Glob(filepath.Join(dir, "csv", "*"))
		agreed := 0
		for _, path := range paths {
			text, err := os.ReadFile(path)
			clean, cleanErr := os.ReadFile(filepath.Join(dir, "clean", filepath.Base(path)))
			if err != nil || cleanErr != nil {
				t.Fatal(err, cleanErr)
			}
			reader := csv.NewReader(bytes.NewReader(clean))
			reader.FieldsPerRecord, reader.LazyQuotes = -1, true
			want, _ := reader.ReadAll()
			// These twins have other values than their files: a dash for U+0096, and "0.\" for 0.0.
			if name := filepath.Base(path); len(want) < 2 || strings.HasPrefix(name, "HMRC_spending") || name == "O18_air.csv" {
				continue
			}
			want = slices.DeleteFunc(want[1:], func(row []string) bool { return strings.Join(row, "") == "" })
			in := input{text: string(text), format: format.Auto{}, columns: textColumns(len(want[0])), options: format.ReaderOptions{Match: format.ByPosition}}
			got := in.read(t, parse.Tuning{}, true)
			got.Rows = slices.DeleteFunc(got.Rows, func(row []string) bool { return strings.Trim(strings.Join(row, ""), null+" ") == "" })
			same := slices.EqualFunc(got.Rows, want, func(a, b []string) bool {
				return slices.EqualFunc(a, b, func(a, b string) bool { return strings.TrimSpace(strings.Trim(a, null)) == strings.TrimSpace(b) })
			})
			// These twins keep their row of totals, which Auto must find.
			hasTotals := slices.Contains([]string{"public-toilet-borough-grid.csv", "business_expenses_apr_jun_14_peter_lewis.csv"}, filepath.Base(path))
			if hasTotals && (got.Fatal == nil || !strings.Contains(got.Fatal.Message, "SkipTrailer")) {
				t.Errorf("%s: its totals gave %v", filepath.Base(path), got.Fatal)
			}
			if same || hasTotals {
				agreed++
			} else if len(got.Rejects)+len(got.Warnings) == 0 && got.Fatal == nil {
				t.Errorf("%s: %d rows differ in silence from the %d expected", filepath.Base(path), len(got.Rows), len(want))
			}
		}
		if t.Logf("%s: %d of %d agree", corpus, agreed, len(paths)); agreed < map[string]int{"pollock-survey": 38, "pollock-polluted": 13}[corpus] {
			t.Errorf("%s: only %d files agree", corpus, agreed)
		}
	}
}
