package format_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/test/testenv"
)

// keysAB is the metadata of a VARIANT whose keys are a and b.
const keysAB = "\x01\x02\x00\x01\x02ab"

func variantGroup(parts ...parquetField) parquetField {
	parts = append([]parquetField{parquetLeaf(pq.Required, "metadata", pq.ByteArray)}, parts...)
	return parquetGroup(pq.Required, "x", parts...).logical(&pq.VariantType{})
}

// variantFile has a VARIANT that is not shredded, with a row for each value.
func variantFile(metadata string, values ...string) parquetFile {
	var keys []byte
	for range values {
		keys = append(keys, parquetSized(metadata)...)
	}
	return parquetFile{
		fields: []parquetField{variantGroup(parquetLeaf(pq.Required, "value", pq.ByteArray))}, rows: int64(len(values)),
		chunks: [][]parquetPage{{parquetData(len(values), keys)}, {parquetData(len(values), parquetSized(values...))}},
	}
}

// splitVariantFile has one object, whose field b is shredded. The rest of the object and b's own value may be empty, for NULL.
func splitVariantFile(metadata, rest, encodedB string) parquetFile {
	value := parquetLeaf(pq.Optional, "value", pq.ByteArray)
	b := parquetGroup(pq.Required, "b", value, parquetLeaf(pq.Optional, "typed_value", pq.ByteArray).converted(deprecated.UTF8))
	page := func(defined int, value string) []parquetPage {
		if value == "" {
			return []parquetPage{parquetData(1, parquetLevels(strconv.Itoa(defined-1)))}
		}
		return []parquetPage{parquetData(1, parquetLevels(strconv.Itoa(defined)), parquetSized(value))}
	}
	typedB := "shredded"
	if encodedB != "" {
		typedB = ""
	}
	return parquetFile{
		fields: []parquetField{variantGroup(value, parquetGroup(pq.Optional, "typed_value", b))}, rows: 1,
		chunks: [][]parquetPage{{parquetData(1, parquetSized(metadata))}, page(1, rest), page(2, encodedB), page(2, typedB)},
	}
}

// nestedVariant puts a null in that many arrays. Each has that many items, which all share their bytes.
func nestedVariant(depth, items int) string {
	value := "\x00"
	for range depth {
		offsets := append(make([]int32, items), int32(len(value)))
		value = string([]byte{0x0f, byte(items)}) + string(parquetPlain(offsets...)) + value
	}
	return value
}

func variantCases() []parquetCase {
	of := func(values ...string) parquetFile { return variantFile(keysAB, values...) }
	long := func(header string, n int64) string { return header + string(parquetPlain(n)) }
	const onlyA, onlyB = "\x02\x01\x00\x00\x01\x04", "\x02\x01\x01\x00\x01\x04"
	return []parquetCase{
		{"scalars", of("\x00", "\x04", "\x08", "\x0c\xff", "\x10\x00\x01", long("\x18", -1<<63)), "null true false -1 256 -9223372036854775808", ""},
		{"fractions", of("\x38\x00\x00\xc0\x3f", long("\x1c", 0x7ff8<<48), "\x20\x02\xfb\xff\xff\xff", long(long("\x28\x01", 0), 1)),
			`1.5 "NaN" -0.05 1844674407370955161.6`, ""},
		{"strings", of("\x01", "\x09a\"", "\x40\x01\x00\x00\x00z", "\x3c\x01\x00\x00\x00\xff"), `"" "a\"" "z" "ff"`, ""},
		{"times", of("\x2c\xff\xff\xff\xff", long("\x44", 1), long("\x30", 0), long("\x4c", -1)),
			`"1969-12-31" "00:00:00.000001" "1970-01-01T00:00:00Z" "1969-12-31T23:59:59.999999999"`, ""},
		{"keys and values in any order", of("\x02\x02\x01\x00\x01\x00\x02\x04\x08"), `{"a":true,"b":false}`, ""},
		{"large counts", of("\x13\x01\x00\x00\x00\x00\x01\x04", "\x42\x00\x00\x00\x00\x00"), `[true] {}`, ""},
		{"a split object", splitVariantFile(keysAB, onlyA, ""), `{"a":true,"b":"shredded"}`, ""},
		{"a field of another type", splitVariantFile(keysAB, "", "\x0c\x07"), `{"b":7}`, ""},
		{"a key in both halves", splitVariantFile(keysAB, onlyB, ""), "!1", `"b" is repeated`},
		{"a number with fields", splitVariantFile(keysAB, "\x0c\x07", ""), "!1", "both shredded and not"},
		{"cut short", of("", "\x18\x01", "\x04", "\x13\xff\xff\xff\xff", "\x03\x01\x09\x01\x00"), "true !1 !2 !4 !5", "cut short"},
		{"an unknown key", of("\x02\x01\x02\x00\x01\x04"), "!1", "lacks a key"},
		{"an unknown type", of("\xfc"), "!1", "unknown type 63"},
		{"an unknown version", variantFile("\x02\x00\x00", "\x00"), "!1", "unknown version 2"},
		{"invalid text", of("\x05\xff"), "!1", "UTF-8"},
		{"the end of the day", of(long("\x44", 86400e6)), "!1", "24:00:00"},
		{"exponential size", of(nestedVariant(60, 2)), "!1", "overlap"},
		{"as deep as allowed", of(nestedVariant(900, 1)), strings.Repeat("[", 900) + "null" + strings.Repeat("]", 900), ""},
		{"too deep", of(nestedVariant(901, 1)), "!1", "nesting limit of 900"},
	}
}

func TestParquetVariants(t *testing.T) { runParquetCases(t, variantCases()) }

func TestParquetVariantWithTooManyKeys(t *testing.T) {
	const count = 1<<20 + 1
	object := "\x42" + string(parquetPlain[int32](count)) + strings.Repeat("\x00", 2*count+1)
	got := variantFile(keysAB, object).input(t).read(t, parse.Tuning{}, true)
	if len(got.Rejects) != 1 || !strings.Contains(got.Rejects[0].Message, "limit of 1048576 keys") {
		t.Errorf("got %.200s", got)
	}
}

func TestParquetVariantsFillColumnsOfOtherTypes(t *testing.T) {
	const null, seven, bytes, date = "\x00", "\x0c\x07", "\x3c\x02\x00\x00\x00hi", "\x2c\x00\x00\x00\x00"
	for _, c := range []struct {
		format  format.Parquet
		columns string
		values  []string
		want    string
	}{
		{format.Parquet{BinaryAsText: true}, "x VARIANT", []string{null, "\x05a", bytes}, `[null] ["a"] ["6869"]`},
		{format.Parquet{}, "x VARCHAR", []string{null, "\x09a\"", "\x01", seven, bytes, date}, `[∅] [a"] [] [7] [hi] [1970-01-01]`},
		{format.Parquet{}, "x INT", []string{seven, "\x058", null}, "[7] [8] [∅]"},
		{format.Parquet{DateFormat: "DD.MM.YYYY"}, "x DATE", []string{date, "\x2902.01.2026"}, "[1970-01-01] [2026-01-02]"},
		{format.Parquet{NullIf: []string{"7", "-"}}, "x VARIANT", []string{seven, "\x05-", "\x04"}, "[∅] [∅] [true]"},
	} {
		in := variantFile(keysAB, c.values...).input(t)
		in.format, in.columns, in.options.Match = c.format, columns(c.columns), format.ByName
		if got := in.readEveryWay(t, 1); got.String() != c.want {
			t.Errorf("%s: got %s, want %s; %v", c.columns, got, c.want, got.Rejects)
		}
	}
}

// splitEncodedVariant divides metadata from the value that follows it.
func splitEncodedVariant(encoded string) (metadata, value string) {
	size := int(encoded[0]>>6) + 1
	number := func(index int) (n int) {
		for i := range size {
			n |= int(encoded[1+index*size+i]) << (8 * i)
		}
		return n
	}
	keys := number(0)
	end := 1 + (keys+2)*size + number(keys+1)
	return encoded[:end], encoded[end:]
}

// The corpus gives each row's value encoded whole, and describes it in words.
func TestParquetVariantCorpus(t *testing.T) {
	dir := testenv.Corpus(t, "parquet-shredded-variant")
	var cases []struct {
		File        string   `json:"parquet_file"`
		Row         string   `json:"variant_file"`
		Rows        []string `json:"variant_files"`
		Description string   `json:"variant"`
		Error       string   `json:"error_message"`
	}
	if err := json.Unmarshal([]byte(parquetText(t, filepath.Join(dir, "cases.json"))), &cases); err != nil || len(cases) == 0 {
		t.Fatal(err, len(cases))
	}
	read := func(in input, column string) result {
		in.columns, in.options.Match = columns(column+" VARIANT"), format.ByName
		return in.readEveryWay(t, 1)
	}
	scalar := regexp.MustCompile(`\), value=Variant\(type=(\w+), value=(.*)\)\)$`)
	for _, c := range cases {
		got := read(parquetInput(parquetText(t, filepath.Join(dir, c.File))), "var")
		if c.Error != "" {
			if len(got.Rows) > 0 || len(got.Rejects) != 1 || !strings.Contains(got.Rejects[0].Message, "both shredded and not") {
				t.Errorf("%s: got %s, want %s", c.File, got, c.Error)
			}
			continue
		}
		if c.Row != "" {
			c.Rows = []string{c.Row}
		}
		var want result
		for _, name := range c.Rows {
			metadata, value := splitEncodedVariant(parquetText(t, filepath.Join(dir, name)))
			want.Rows = append(want.Rows, read(variantFile(metadata, value).input(t), "x").Rows...)
		}
		if got.String() != want.String() || len(got.Rows) != len(c.Rows) {
			t.Errorf("%s:\n got %s %v\nwant %s", c.File, got, got.Fatal, want)
			continue
		}
		// A FLOAT is described by fewer digits than it has once widened.
		if m := scalar.FindStringSubmatch(c.Description); m != nil && m[1] != "FLOAT" {
			if !strings.EqualFold(strings.Trim(got.Rows[0][0], `"`), strings.Replace(m[2], "+00:00", "Z", 1)) {
				t.Errorf("%s: got %s, want %s", c.File, got, m[2])
			}
		}
	}
}

func FuzzParquetVariant(f *testing.F) {
	for header := range byte(21) {
		f.Add(keysAB, string([]byte{header << 2})+"\x02\x00\x00\x000123456789abcdef", "")
	}
	f.Add(keysAB, "\x02\x02\x01\x00\x01\x00\x03\x04\x05a", "")
	f.Add(keysAB, "\x02\x01\x00\x00\x01\x04", nestedVariant(3, 1))
	f.Add("\x41\x01\x00\x00\x00\x01\x00a", nestedVariant(4, 2), "\x00")
	f.Fuzz(func(t *testing.T, metadata, value, field string) {
		file := variantFile(metadata, value)
		if field != "" {
			file = splitVariantFile(metadata, value, field)
		}
		checkBinary(t, format.Parquet{}, file.input(t).text)
	})
}
