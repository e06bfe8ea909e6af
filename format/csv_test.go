package format_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
)

func TestCSV(t *testing.T) {
	type csv = format.CSV
	const one, two = "a text", "a text, b text"
	runExamples(t, []example{
		{"empty file", csv{}, two, "", ""},
		{"line ends", csv{}, two, "1,2\n3,4\r\n5,6", "[1|2] [3|4] [5|6]"},
		{"a lone CR is data", csv{}, two, "1\r,2\r3\n", "[1\r|2\r3]"},
		{"quotes", csv{}, two, "\"a,\"\"b\"\"\",\"c\r\nd\"\r\n", "[a,\"b\"|c\r\nd]"},
		{"a quote later in a field is data", csv{}, two, "5\" pipe, \"x\"\n1,2\n", `[5" pipe| "x"] [1|2]`},
		{"spaces after a closing quote", csv{}, two, "\"a\"  ,\"b\" \n", "[a|b]"},
		{"text after a closing quote", csv{}, two, "1,\"a\"b\n3,4\n", "[3|4] 100065@1:6/b"},
		{"unclosed quote", csv{}, two, "1,2\n3,\"4\n5,6\n", "[1|2] !100065@2:3"},
		{"no quote", csv{Quote: format.None}, two, "\"a,b\"\n", `["a|b"]`},
		{"single quote", csv{Quote: "'"}, two, "'a,''b',\"\n", `[a,'b|"]`},
		{"escape", csv{Escape: `\`}, two, `"a\"b\\","c\d"` + "\n", `[a"b\|c\d]`},
		{"escape is not for unquoted fields", csv{Escape: `\`}, two, `a\,b`, `[a\|b]`},
		{"escape unquoted", csv{EscapeUnquoted: `\`}, two, "a\\,b\\\\,c\\d\\\ne\n", "[a,b\\|c\\d\ne]"},
		{"escaped NULL", csv{EscapeUnquoted: `\`, NullIf: []string{`\N`}}, two, `\N,\\N` + "\n", `[∅|\N]`},
		{"long delimiters", csv{FieldDelimiter: "¢|", RecordDelimiter: "<>"}, two, "a|¢|b\n<>\"<>\"¢|d<>", "[a||b\n] [<>|d]"},
		{"CR records", csv{RecordDelimiter: "\r", SkipLines: 1}, "a int", "h\r1\rx\r", "[1] 100038@3:1/a"},
		{"CRLF records", csv{RecordDelimiter: "\r\n"}, two, "a\nb,c\r\n1,2\r\n", "[a\nb|c] [1|2]"},
		{"no field delimiter", csv{FieldDelimiter: format.None}, one, "a,b\nc\n", "[a,b] [c]"},
		{"no record delimiter", csv{RecordDelimiter: format.None}, two, "a\n,b\n", "[a\n|b\n]"},
		{"single line", csv{SingleLine: true}, two, "1,\"a\r\n2,b\n\"3\",4\n", "[2|b] [3|4] 100065@1:3/b"},
		{"a stray quote must not swallow rows", csv{}, two, "0,0\n1,\"a\n2,b\n3,\"c\"\n4,d\n", "[0|0] !100065@2:3"},

		{"skip lines ignores quotes", csv{SkipLines: 2}, "a int", "\"x\ny\n1\nz\n", "[1] 100038@4:1/a"},
		{"skip past the end", csv{SkipLines: 3}, one, "a\nb", ""},
		{"skip a file of CR lines", csv{SkipLines: 1}, one, "h\r1\r2\r", "!100080@1:1"},
		{"skip CR lines up to a last CRLF", csv{SkipLines: 1}, one, "h\r1\r2\r\n", "!100080@1:1"},
		{"CR lines are no surplus fields", csv{Ragged: true}, two, "1,a\r2,b\r\n3,c,\"\r\"\r\n", "[3|c] 100080@1:7"},
		{"UTF-16 behind a skipped line", csv{SkipLines: 1}, one, "\xff\xfeh\x00\n\x001\x00", "[1]"},
		{"header after lines", csv{Header: true, SkipLines: 1, SkipBlankLines: true}, one, "title\n\n\"a\"\n1\n", "[1]"},
		{"header alone", csv{Header: true}, one, "a", ""},
		{"header matches nothing", csv{Header: true}, two, "x,y\n1,2\n", "!100080@1:1"},
		{"header repeats a column", csv{Header: true}, one, "a,A\n1,2\n", "!100080@1:1"},
		{"header of a file of CR lines", csv{Header: true}, two, "a,b\r1,2\r", "!100080@1:1"},

		{"wrong width first", csv{}, two, "1\n1,2\n", "[1|2] 100080@1:2/b"},
		{"wrong width later", csv{}, two, "1,2\n1,2,3\n1\n", "[1|2] 100016@2:4 100068@3:2/b"},
		{"ragged", csv{Ragged: true}, two, "1\n1,2,3\n", "[1|∅] [1|2]"},
		{"blank line", csv{}, two, "1,2\n\n", "[1|2] 100068@2:1/b"},
		{"blank line in one column", csv{}, one, "1\n\n2\n\n", "[1] [∅] [2] [∅]"},
		{"skip blank lines", csv{SkipBlankLines: true, TrimSpace: true}, two, "\n1,2\r\n\r\n \n,\n", "[1|2] [∅|∅]"},

		{"empty fields", csv{}, two, ",\"\"\n", "[∅|]"},
		{"keep empty", csv{KeepEmpty: true}, "a text, b variant, c int", ",,1\n,,\n", "[|∅|1] 100038@2:3/c"},
		{"null if", csv{NullIf: []string{"NA", ""}, KeepEmpty: true}, "a int, b text", "NA,\"NA\"\n,\"\"\n1,na\n", "[∅|∅] [∅|∅] [1|na]"},
		{"trim", csv{TrimSpace: true, NullIf: []string{"-"}}, two, " a\t, \" b,\" \n  , - \n", "[a| b,] [∅|∅]"},
		{"trim spares the delimiter", csv{TrimSpace: true, FieldDelimiter: "\t"}, two, "\t \"b\"\n", "[∅|b]"},
		{"not null", csv{}, "a int, b text!", "1,\n2,\"\"\n", "[2|] 100072@1:3/b"},
		{"a row fails once", csv{}, "a text, b int, c int", "é,x,y\n", "100038@1:3/b"},
		{"line of a fault", csv{}, "a text, b int", "\"x\ny\",z\n", "100038@2:4/b"},
		{"too long", csv{}, "a varchar(2)", "éé\nabc\n", "[éé] 100074@2:1/a"},
		{"variant", csv{}, "a variant, b array", "\"{\"\"k\"\": 1.50}\", [1] \nnope,[]\n1,{}\n", `[{"k": 1.50}|[1]] 100069@2:1/a 100071@3:3/b`},
		{"formats", csv{DateFormat: "DD.MM.YYYY", TimeFormat: "HH24MI", TimestampFormat: "YYYY/MM/DD HH24", BinaryFormat: format.Base64},
			"a date, b time, c timestamp, d binary", "31.01.2024,0930,2024/02/29 23,/w==", "[2024-01-31|09:30:00|2024-02-29T23:00:00|ff]"},

		{"byte order mark", csv{}, one, "\ufeff\"a\"\n\ufeffb\n", "[a] [\ufeffb]"},
		{"keep byte order mark", csv{KeepBOM: true}, one, "\ufeffa\n", "[\ufeffa]"},
		{"invalid UTF-8", csv{}, two, "a,b\xff\nc,d\n", "[c|d] 100144@1:3/b"},
		{"replace invalid", csv{ReplaceInvalid: true}, one, "a\xff\xfeb\n", "[a��b]"},
		{"Windows-1252", csv{Encoding: "WINDOWS1252"}, one, "\x80\xe9\n", "[€é]"},
		{"UTF-16", csv{Encoding: "UTF-16", Header: true}, one, "\xff\xfea\x00\n\x00\xe9\x00\n\x00\x00\xd8\n\x00", "[é] 100144@3:1/a"},
	})
	runExamplesWith(t, byName, []example{
		{"header sets the width", csv{Header: true}, one, "a,x\n1,2\n3\n", "[1] 100068@3:2"},
		{"header by name", csv{Header: true}, "a int, b text, c text", "x, B ,a\n0,b,1\n", "[1|b|∅]"},
	})
}

func TestCSVRefusesBadOptions(t *testing.T) {
	for want, f := range map[string]format.CSV{
		"overlap":         {FieldDelimiter: "ab", RecordDelimiter: "b"},
		"FieldDelimiter":  {FieldDelimiter: strings.Repeat("x", 21)},
		"RecordDelimiter": {RecordDelimiter: "\xff"},
		"Quote":           {Quote: "<>"},
		"delimiter too":   {Escape: ","},
		"EscapeUnquoted":  {EscapeUnquoted: `"`},
		"SkipLines":       {SkipLines: -1},
		"EBCDIC9":         {Encoding: "EBCDIC9"},
		"LZO":             {Compression: "LZO"},
		"OCTAL":           {BinaryFormat: "OCTAL"},
	} {
		_, err := format.NewReader(t.Context(), strings.NewReader(""), f, textColumns(1), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error about %s", f, err, want)
		}
	}
	_, err := format.NewReader(t.Context(), nil, format.CSV{}, textColumns(1), &format.ReaderOptions{Match: format.ByName})
	if err == nil || !strings.Contains(err.Error(), "Header") {
		t.Errorf("by name with no header: %v", err)
	}
}

func TestCSVMatching(t *testing.T) {
	in := input{text: "B,a,x\n1,2,3\n", format: format.CSV{Header: true}, columns: columns("a int, b int, c int")}
	for match, want := range map[format.Match]string{format.ByPosition: "[1|2|3]", format.ByName: "[2|1|∅]", format.ByExactName: "[2|∅|∅]"} {
		in.options.Match = match
		if got := in.readEveryWay(t); got.String() != want {
			t.Errorf("match %d: got %s, want %s", match, got, want)
		}
	}
	in.options.Match = format.ByName
	want := []string{`not loaded, because no column has that name: "x"`, `NULL in every row, because the file lacks it: "c"`}
	if got := in.readEveryWay(t).Warnings; !slices.Equal(got, want) {
		t.Errorf("warnings: %q", got)
	}
}

func TestErrorsSayWhatTheFileLooksLike(t *testing.T) {
	for _, c := range []struct {
		format     format.CSV
		text, want string
	}{
		{format.CSV{}, "1;2;3\n", `FieldDelimiter looks to be ";"`},
		{format.CSV{}, "1,2,3\r4,5,6\r", `RecordDelimiter looks to be "\r"`},
		{format.CSV{Header: true}, "\"c0\"\r\"1\"\r", "carriage return"},
		{format.CSV{}, `{"a":1}`, "looks like JSON"},
		{format.CSV{Quote: format.None}, `1,2,"3,4"`, "look quoted"},
		{format.CSV{}, "1\x00,\x002\x00,\x003\x004\x005\x00\n\x00", "UTF-16"},
		{format.CSV{Compression: format.Uncompressed}, compress(t, format.Gzip, "1,2,3\n"), "gzip"},
	} {
		got := input{text: c.text, format: c.format, columns: textColumns(3)}.readEveryWay(t, 2)
		if got.Fatal != nil {
			got.Rejects = append(got.Rejects, *got.Fatal)
		}
		if len(got.Rejects) == 0 || !strings.Contains(got.Rejects[0].Message, c.want) {
			t.Errorf("%q: got %+v, want a mention of %s", c.text, got.Rejects, c.want)
		}
	}
}

func TestCSVWarnsOfWhatItDrops(t *testing.T) {
	for text, want := range map[string]string{
		"1,2024-01-01,,\n2\n":      "",
		"1,2024-01-01,,x\n":        "some records have more fields than there are columns for, and those were not loaded",
		"1.5,2024-01-01 00:00\n":   `values were rounded or cut to fit their type in: "a"`,
		"1.000,2024-01-01 10:00\n": `values were rounded or cut to fit their type in: "b"`,
	} {
		got := input{text: text, format: format.CSV{Ragged: true}, columns: columns("a int, b date")}.readEveryWay(t, 3)
		if strings.Join(got.Warnings, "; ") != want || len(got.Rows) == 0 {
			t.Errorf("%q: got %s with %q", text, got, got.Warnings)
		}
	}
}

func TestTextThatTurnsBinaryEndsAtOneRecordHoweverItIsRead(t *testing.T) {
	const binary = "\xff\x02\x03\x04\x05\n"
	text := strings.Repeat("a\n", 300) + binary + "b\n" + binary + "c\n" + binary
	got := input{text: text, format: format.CSV{}, columns: textColumns(1)}.readEveryWay(t, 1, 7, 100)
	if len(got.Rows) != 301 || len(got.Rejects) != 1 || got.Fatal == nil || got.Fatal.Row != 303 {
		t.Errorf("got %s", got)
	}
}
