package format_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
)

var rounds = flag.Int("rounds", 600, "random cases for each property")

// dice makes the random choices of one seeded case.
type dice struct{ *rand.Rand }

func eachSeed(check func(dice)) {
	n := *rounds
	if testing.Short() {
		n /= 10
	}
	for seed := range n {
		check(dice{rand.New(rand.NewPCG(uint64(seed), 1))})
	}
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) chunkSizes() []int { return []int{1 + d.IntN(8), 9 + d.IntN(60), 70 + d.IntN(600)} }

func (d dice) text(most int, pieces ...string) string {
	var text strings.Builder
	for range d.IntN(most + 1) {
		text.WriteString(pick(d, pieces...))
	}
	return text.String()
}

// damage deletes, replaces or inserts in a few places.
func (d dice) damage(text string, pieces ...string) string {
	for range pick(d, 0, 1, 2, 12) {
		at := d.IntN(len(text) + 1)
		text = text[:at] + d.text(1, pieces...) + text[min(at+pick(d, 0, 1, 5), len(text)):]
	}
	return text
}

func (d dice) columns(names ...string) (all []format.Column) {
	for _, name := range names {
		t := pick(d, format.Varchar, format.Varchar, format.Varchar, format.Variant, format.Int, "varchar(3)")
		all = append(all, format.Column{Name: name, Type: t, NotNull: d.oneIn(10)})
	}
	return all
}

func (d dice) csvFormat() format.CSV {
	f := format.CSV{
		FieldDelimiter: pick(d, ",", ",", ",", "\t", " ", "¢,", format.None), RecordDelimiter: pick(d, "\n", "\n", "\n", "\r\n", "\r", ";", ";;"),
		Quote: pick(d, `"`, `"`, `"`, `"`, format.None, format.None, "'"), Escape: pick(d, "", "", `\`, "^"), EscapeUnquoted: pick(d, "", "", `\`),
		Header: d.oneIn(4), SkipLines: pick(d, 0, 0, 0, 2), SkipBlankLines: d.oneIn(3), SingleLine: d.oneIn(5), Ragged: d.oneIn(3),
		TrimSpace: d.oneIn(3), KeepEmpty: d.oneIn(3), NullIf: pick(d, nil, nil, []string{`\N`, "1"}, []string{""}), ReplaceInvalid: d.oneIn(2),
		SkipTrailingEmptyRows: d.oneIn(3),
	}
	f.Backslashes = f.Escape != "^" && d.oneIn(4)
	f.SkipRepeatedHeaders = f.Header && d.oneIn(2)
	f.RowNames = f.Header && d.oneIn(6)
	return f
}

func TestCSVIsTheSameHoweverItIsRead(t *testing.T) {
	eachSeed(func(d dice) {
		f, names := d.csvFormat(), []string{"a", "b", "c"}[:1+d.IntN(3)]
		var text strings.Builder
		for row := range d.IntN(60) {
			fields := make([]string, len(names))
			for i := range fields {
				if fields[i] = d.text(3, "1", "23", "é", " ", `\N`, "'="); d.oneIn(3) {
					fields[i] = `"` + d.text(6, "1", "some more text", `""`, " ", "'=", f.FieldDelimiter, f.RecordDelimiter) + `"`
				}
			}
			if f.Header && (row == f.SkipLines || d.oneIn(10)) {
				fields = names
			}
			text.WriteString(strings.Join(fields, f.FieldDelimiter) + pick(d, f.RecordDelimiter, strings.Replace(f.RecordDelimiter, "\n", "\r\n", 1)))
		}
		damaged := d.damage(text.String(), `"`, `\`, `\\`, `\"`, `\n`, "^", "\r", "\n", " ", "\xff", f.FieldDelimiter, f.RecordDelimiter)
		input{text: pick(d, "", "", "\ufeff") + damaged, format: f, columns: d.columns(names...)}.readEveryWay(t, d.chunkSizes()...)
	})
}

func TestCSVAgreesWithEncodingCSV(t *testing.T) {
	eachSeed(func(d dice) {
		// encoding/csv drops blank lines and the CR of a quoted CRLF, so the text has neither.
		width, comma := 2+d.IntN(3), pick(d, ',', '\t', '§')
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma = comma
		for range d.IntN(40) {
			record := make([]string, width)
			for i := range record {
				record[i] = d.text(5, "a", "longer words", "日本", " ", `"`, "\n", `\`, string(comma))
			}
			if err := w.Write(record); err != nil {
				t.Fatal(err)
			}
		}
		w.Flush()
		r := csv.NewReader(bytes.NewReader(text.Bytes()))
		r.Comma = comma
		want, err := r.ReadAll()
		f := format.CSV{FieldDelimiter: string(comma), KeepEmpty: true}
		got := input{text: text.String(), format: f, columns: textColumns(width)}.readEveryWay(t, d.chunkSizes()[1:]...)
		if err != nil || !reflect.DeepEqual(got, result{Rows: want}) {
			t.Fatalf("%q\n got %s\nwant %q (%v)", text.String(), got, want, err)
		}
	})
}

func (d dice) jsonValue(depth int, space ...string) string {
	switch choice := d.IntN(6); {
	case depth > 0 && choice == 0:
		return d.jsonObject(depth-1, space...)
	case depth > 0 && choice == 1:
		elements := make([]string, d.IntN(4))
		for i := range elements {
			elements[i] = pick(d, space...) + d.jsonValue(depth-1, space...)
		}
		return "[" + strings.Join(elements, ",") + pick(d, space...) + "]"
	case choice <= 3:
		return `"` + d.text(5, "a", "text that is long enough to cross a block", "é", `\"`, `\\`, `\n`, `\u00e9`, `\ud83d\ude00`, "}{", "],[") + `"`
	default:
		return pick(d, "0", "-17", "123456789012", "1.50", "2e-3", "-0.1E+2", "true", "false", "null")
	}
}

func (d dice) jsonObject(depth int, space ...string) string {
	var members []string
	for _, i := range d.Perm(4)[:d.IntN(5)] {
		members = append(members, fmt.Sprintf(`%s"%c":%s%s`, pick(d, space...), 'a'+i, pick(d, space...), d.jsonValue(depth, space...)))
	}
	return "{" + strings.Join(members, ",") + pick(d, space...) + "}"
}

// jsonFile returns objects in one of the layouts that need no option but StripOuterArray.
func (d dice) jsonFile() (text string, records []string) {
	space := pick(d, []string{""}, []string{"", " "}, []string{"", "\n", "\n  "})
	records = make([]string, d.IntN(30))
	for i := range records {
		records[i] = d.jsonObject(3, space...)
	}
	if d.oneIn(3) {
		return "[" + strings.Join(records, pick(d, ",", ",\n", " , ")) + "]", records
	}
	return strings.Join(records, pick(d, "\n", "\n", "\r\n", "", ",\n")) + pick(d, "", "\n"), records
}

var jsonDamage = []string{`"`, `\`, "{", "}", "[", "]", ",", ":", "\n", " ", "0", "e", "-", ".", "\x01", "\xff", `"a":1,`, `\ud800`, `"c":NaN,`, `"b":-Infinity,`}

func TestJSONIsTheSameHoweverItIsRead(t *testing.T) {
	eachSeed(func(d dice) {
		text, _ := d.jsonFile()
		f := format.JSON{
			StripOuterArray: !d.oneIn(4), SingleLine: d.oneIn(4), StripNulls: d.oneIn(3), AllowDuplicate: d.oneIn(3),
			EnableOctal: d.oneIn(3), TrimSpace: d.oneIn(3), NullIf: pick(d, nil, []string{"a"}), ReplaceInvalid: d.oneIn(2),
			AllowNaN: d.oneIn(3),
		}
		if strings.HasPrefix(text, "[") && d.oneIn(2) {
			text = pick(d, `{"r":`, `{"n": [1], "r" : `) + text + pick(d, "}", ` , "m":12}`, `}{"r":[]}`)
			f.StripOuterArray, f.RecordsKey = false, "r"
		}
		in := input{text: d.damage(text, jsonDamage...), format: f, columns: pick(d, columns("v variant"), d.columns("a", "b", "c"))}
		got := in.readEveryWay(t, d.chunkSizes()...)
		for _, row := range got.Rows {
			if len(row) == 1 && !json.Valid([]byte(row[0])) {
				t.Fatalf("%q gave the VARIANT %q", in.text, row[0])
			}
		}
	})
}

// Lines that share their keys take the one-pass path, and follow each other's shape.
func TestJSONLinesOfOneShapeAreTheSameHoweverTheyAreRead(t *testing.T) {
	const long, longer = "a_key_of_twenty_bytes", "a_key_of_twenty_bytes_and_then_more"
	eachSeed(func(d dice) {
		var lines strings.Builder
		var keys []string
		space, end := pick(d, "", "", " "), pick(d, "\n", "\n", "\r\n")
		for range d.IntN(80) {
			if keys == nil || d.oneIn(8) {
				keys = []string{"a", "b", long, longer, "unknown", "", pick(d, "c", "c", "c", "a", "B", `\u0062`, "unknown", long[:20]+"z")}
				d.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
				keys = keys[:1+d.IntN(len(keys))]
			}
			members := make([]string, len(keys))
			for i, key := range keys {
				members[i] = `"` + key + `":` + space + pick(d, "1", "1", `"1"`, d.jsonValue(pick(d, 0, 0, 2), ""))
			}
			lines.WriteString("{" + strings.Join(members, ","+space) + "}" + end)
		}
		typed := d.columns("a", "b", long, longer)
		typed[0].Type = pick(d, typed[0].Type, format.Boolean, format.Float, format.Binary, format.Object)
		f := format.JSON{StripNulls: d.oneIn(4), AllowDuplicate: d.oneIn(3), EnableOctal: d.oneIn(4), TrimSpace: d.oneIn(6), NullIf: pick(d, nil, nil, nil, []string{"1"})}
		input{text: d.damage(lines.String(), jsonDamage...), format: f, columns: typed}.readEveryWay(t, 200+d.IntN(2000))
	})
}

func TestJSONDocumentsOfAFewShapesAreTheSameHoweverTheyAreRead(t *testing.T) {
	scalar := regexp.MustCompile(`"[^"]*":|"(\\.|[^"\\])*"|[-+.0-9a-zE]+`)
	eachSeed(func(d dice) {
		space := pick(d, []string{""}, []string{"", " "})
		shapes := []string{d.jsonObject(3, space...), d.jsonObject(3, space...), "[" + d.jsonValue(3, space...) + "]"}
		var lines strings.Builder
		for range d.IntN(60) {
			lines.WriteString(scalar.ReplaceAllStringFunc(pick(d, shapes...), func(old string) string {
				if strings.HasSuffix(old, ":") {
					return old
				}
				return d.jsonValue(pick(d, 0, 0, 0, 0, 0, 1), "")
			}) + "\n")
		}
		f := format.JSON{StripNulls: d.oneIn(6), AllowDuplicate: d.oneIn(3), EnableOctal: d.oneIn(3)}
		input{text: d.damage(lines.String(), jsonDamage...), format: f, columns: columns("v variant")}.readEveryWay(t, 200+d.IntN(2000))
	})
}

func decodeJSON(t *testing.T, text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return value
}

func TestJSONAgreesWithEncodingJSON(t *testing.T) {
	eachSeed(func(d dice) {
		text, records := d.jsonFile()
		in := input{text: text, format: format.JSON{StripOuterArray: true}, columns: columns("v variant")}
		documents := in.readEveryWay(t, d.chunkSizes()[2])
		in.columns = columns("a text, b text, c text, d text")
		fields := in.readEveryWay(t, d.chunkSizes()[2])
		if len(documents.Rows) != len(records) || len(fields.Rows) != len(records) {
			t.Fatalf("%q\ngave %s\n and %s", text, documents, fields)
		}
		for i, record := range records {
			want := decodeJSON(t, record).(map[string]any)
			if got := decodeJSON(t, documents.Rows[i][0]); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s became %s", record, documents.Rows[i][0])
			}
			for c, cell := range fields.Rows[i] {
				var got any = cell
				value := want[in.columns[c].Name]
				if _, isString := value.(string); !isString {
					got = decodeJSON(t, strings.Replace(cell, null, "null", 1))
				}
				if !reflect.DeepEqual(got, value) {
					t.Fatalf("field %d of %s became %q", c, record, cell)
				}
			}
		}
	})
}

// accepts reports whether text is exactly one JSON document to us.
func accepts(t testing.TB, text string) bool {
	f := format.JSON{AllowDuplicate: true, KeepBOM: true}
	got := input{text: text, format: f, columns: columns("v variant")}.readEveryWay(t, 5+len(text)/8)
	return len(got.Rows) == 1 && len(got.Rejects) == 0 && got.Fatal == nil
}

func TestJSONAcceptsWhatEncodingJSONDoes(t *testing.T) {
	eachSeed(func(d dice) {
		for range 4 {
			text := strings.ToValidUTF8(d.damage(d.jsonValue(2, "", " ", "\n"), jsonDamage...), "?")
			if want := json.Valid([]byte(text)); accepts(t, text) != want && !strings.HasSuffix(strings.TrimSpace(text), ",") {
				t.Fatalf("%q: encoding/json says valid is %v", text, want)
			}
		}
	})
}

// Long files of typed columns reach the kernels that short ones do not.
func TestLongTypedCSVIsTheSameHoweverItIsRead(t *testing.T) {
	values := map[format.Type][]string{
		format.Int:                {"1", "23", "12345678", "007", "123456789", "-4", "1.5", "x"},
		format.Number(7, 2):       {"1", "0.25", "99999.99", ".50", "100000", "1.5", "-1.25", "1.234"},
		format.Date:               {"2024-01-31", "1999-12-01", "0001-01-01", "2023-02-28", "2024-02-29", "2023-02-29", "2024-1-1", "20240101"},
		format.Timestamp:          {"2024-01-31 10:20:30", "2024-01-31T23:59:59.5", "1969-12-31 23:59:59.000001", "2024-01-31 10:20:30.123", "2024-01-31 10:20:30.1234567", "2024-01-31 10:20:30.", "2024-01-31 24:00:00", "2024-01-31T10:20:30Z"},
		format.Varchar:            {"a", "é", "a text of more than thirty-two bytes", `say "a" or "b"`, `"`, "a,b\nc", "'=1", `\N`},
		format.Type("varchar(3)"): {"a", "abc", "é", `a"`, `"""`, "ééé", "abcd", `a"b`},
	}
	types := slices.Sorted(maps.Keys(values))
	eachSeed(func(d dice) {
		if !d.oneIn(3) {
			return
		}
		var all []format.Column
		for i := range 1 + d.IntN(4) {
			all = append(all, format.Column{Name: fmt.Sprint("c", i), Type: pick(d, types...), NotNull: d.oneIn(5)})
		}
		oddEvery, quoteEvery, end := pick(d, 2, 20, 1000), pick(d, 1, 5, 1000), pick(d, "\n", "\r\n")
		var text strings.Builder
		for range 200 + d.IntN(400) {
			fields := make([]string, len(all))
			for i, c := range all {
				fields[i] = pick(d, values[c.Type][:4]...)
				if d.oneIn(oddEvery) {
					fields[i] = pick(d, "", pick(d, values[c.Type]...))
				}
				if d.oneIn(quoteEvery) || strings.ContainsAny(fields[i], "\",\n") {
					fields[i] = `"` + strings.ReplaceAll(fields[i], `"`, `""`) + `"`
				}
			}
			text.WriteString(strings.Join(fields, ",") + end)
		}
		f := format.CSV{KeepEmpty: d.oneIn(3), Ragged: d.oneIn(5), NullIf: pick(d, nil, nil, []string{`\N`}, []string{"", "23"}, []string{`a"b`})}
		input{text: d.damage(text.String(), `"`, ",", "\r", "\xff"), format: f, columns: all}.readEveryWay(t, 1500+d.IntN(3000))
	})
}
