package format_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
)

func orcRecords(t *testing.T, file string, tuning parse.Tuning) result {
	t.Helper()
	return input{text: file, format: format.ORC{}, columns: columns("v variant")}.read(t, tuning, true)
}

// orcShow lists the values, and then each reject as code@row.
func orcShow(t *testing.T, f orcFile, table string) string {
	t.Helper()
	in := input{text: f.String(), format: format.ORC{}, columns: columns(table)}
	if table != "v variant" { // the others pick some of the fields
		in.options = byName
	}
	got := in.readEveryWay(t, 1, 3)
	var parts []string
	for _, row := range got.Rows {
		parts = append(parts, strings.Join(row, "|"))
	}
	for _, reject := range got.Rejects {
		parts = append(parts, fmt.Sprintf("%s@%d", reject.Code, reject.Row))
	}
	if got.Fatal != nil {
		parts = append(parts, got.Fatal.Message)
	}
	return strings.Join(parts, " ")
}

func orcWant(t *testing.T, f orcFile, table, want string) {
	t.Helper()
	if got := orcShow(t, f, table); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func orcWantRefusal(t *testing.T, got result, cause string) {
	t.Helper()
	if got.Fatal == nil || !strings.Contains(got.Fatal.Message, cause) || len(got.Rows) > 0 {
		t.Errorf("got %.200s (%v), want a refusal with %q", got, got.Fatal, cause)
	}
}

// orcSample has three rows of every kind of decoder.
func orcSample() orcFile {
	word := orcColumn{
		kind: orcString, encoding: orcDictionary, dictionarySize: 3, lengths: orcUnsigned(0, 2, 40),
		dictionary: []byte("hi" + strings.Repeat("long", 10)), data: orcUnsigned(2, 0, 1), present: orcBits("1101"),
	}
	f := orcTable(3,
		orcColumn{name: "b", kind: orcBoolean, present: orcBits("101"), data: orcBits("10")},
		orcColumn{name: "i", kind: orcByte, data: orcHex("00 ff")},
		orcColumn{name: "n", kind: orcLong, encoding: orcDirectV2, data: orcHex("c2 02 04 02 c0")},
		orcColumn{name: "f", kind: orcFloat, present: orcBits("010"), data: orcHex("0000c03f")},
		orcColumn{name: "g", kind: orcDouble, present: orcBits("001"), data: orcHex("00000000000004c0")},
		orcDecimals(20, 1, "15/1", "-2/0", "0/0"),
		orcColumn{name: "x", kind: orcBinary, present: orcBits("011"), lengths: orcUnsigned(0, 1), data: []byte{0xff}},
		orcColumn{name: "day", kind: orcDate, present: orcBits("010"), data: orcSigned(1)},
		orcColumn{name: "t", kind: orcTimestamp, present: orcBits("010"), data: orcSigned(1), secondary: orcUnsigned(7 << 3)},
		orcColumn{name: "l", kind: orcList, present: orcBits("101"), lengths: orcUnsigned(3, 1), children: []orcColumn{word}},
		orcColumn{name: "m", kind: orcMap, lengths: orcUnsigned(0, 2, 0), children: []orcColumn{
			orcStrings("", "k", "k"),
			{kind: orcStruct, present: orcBits("01"), children: []orcColumn{orcStrings("s", "é")}},
		}},
		orcColumn{name: "u", kind: orcUnion, present: orcBits("011"), data: orcBytes(1, 0), children: []orcColumn{
			{kind: orcLong, present: orcBits("0")}, orcStrings("", "one"),
		}},
	)
	f.zone = "GMT+01:00"
	return f
}

func TestORCTypesUnderEachCodec(t *testing.T) {
	want := `{"b":true,"i":-1,"n":2,"f":null,"g":null,"d":1.5,"x":null,"day":null,"t":null,` +
		`"l":["` + strings.Repeat("long", 10) + `","",null],"m":[],"u":null} ` +
		`{"b":null,"i":-1,"n":3,"f":1.5,"g":null,"d":-2.0,"x":"","day":"1970-01-02","t":"2015-01-01T00:00:01.000000007",` +
		`"l":null,"m":[{"key":"k","value":null},{"key":"k","value":{"s":"é"}}],"u":{"tag":1,"value":"one"}} ` +
		`{"b":false,"i":-1,"n":6,"f":null,"g":-2.5,"d":0.0,"x":"ff","day":null,"t":null,` +
		`"l":["hi"],"m":[],"u":{"tag":0,"value":null}}`
	for _, codec := range []int{0, orcZlib, orcSnappy, orcLZ4, orcZstd, orcBrotli} {
		for _, blockSize := range []int{0, 5} {
			f := orcSample()
			f.codec, f.blockSize, f.stripes = codec, blockSize, 2
			orcWant(t, f, "v variant", want+" "+want)
		}
	}
}

func TestORCByName(t *testing.T) {
	orcWant(t, orcSample(), "T timestamp, d number(4,2), n text, b boolean, none int",
		"∅|1.5|2|true|∅ 2015-01-01T00:00:01|-2|3|∅|∅ ∅|0|6|false|∅")

	options := format.ORC{
		TrimSpace: true, NullIf: []string{"-"}, ReplaceInvalid: true,
		DateFormat: "DD.MM.YYYY", TimeFormat: "HH24.MI", TimestampFormat: "DD.MM.YYYY HH24",
	}
	f := orcTable(1, orcStrings("a", " - "), orcStrings("b", "\xff"),
		orcStrings("c", "03.04.2026"), orcStrings("d", "13.30"), orcStrings("e", "03.04.2026 13"))
	got := input{text: f.String(), format: options, columns: columns("a text, b text, c date, d time, e timestamp")}.readEveryWay(t)
	if want := "[∅|\uFFFD|2026-04-03|13:30:00|2026-04-03T13:00:00]"; got.String() != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestORCRoots(t *testing.T) {
	numbers := orcColumn{name: "a", kind: orcLong, data: orcSigned(1, 2)}
	orcWant(t, orcFile{rows: 2, root: numbers}, "v variant", "1 2")
	orcWant(t, orcFile{rows: 2, root: numbers}, "value int", "1 2")
	orcWant(t, orcTable(2), "v variant", "{} {}")

	f := orcTable(4, numbers, orcColumn{name: "b", kind: orcLong, present: orcBits("01"), data: orcSigned(3)})
	f.root.present = orcBits("0101")
	orcWant(t, f, "a int, b int", "∅|∅ 1|∅ ∅|∅ 2|3")
}

func TestORCIntegerRuns(t *testing.T) {
	for _, c := range []struct {
		name     string
		encoding int
		stream   string
		want     []int64
	}{
		{"version 1", 0, "01 fe 0e fe 01 d804", []int64{7, 5, 3, 1, -1, 300}},
		{"the ends of 64 bits", 0, "fe ffffffffffffffffff01 feffffffffffffffff01", []int64{math.MinInt64, math.MaxInt64}},
		{"short repeat", orcDirectV2, "09 2711", slices.Repeat([]int64{-5001}, 4)},
		{"direct", orcDirectV2, "44 04 05 3e", []int64{0, -1, 1, -2, -4}},
		{"direct in 64 bits", orcDirectV2, "7e 00 ffffffffffffffff", []int64{math.MinInt64}},
		{"fixed delta", orcDirectV2, "c0 03 14 05", []int64{10, 7, 4, 1}},
		{"falling deltas", orcDirectV2, "c6 04 14 01 20 f0", []int64{10, 9, 7, 7, -8}},
		{"patched, from a negative base", orcDirectV2, "86 03 03 21 8a 12 34 bc", []int64{-9, -8, 233, -6}},
		{
			"patched, past a gap of 255", orcDirectV2, "81 07 00 e2 00" + strings.Repeat("00", 33) + "ff 01 c0",
			slices.Concat(make([]int64, 258), []int64{2}, make([]int64, 5)),
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := orcTable(len(c.want), orcColumn{name: "n", kind: orcLong, encoding: c.encoding, data: orcHex(c.stream)})
			orcWant(t, f, "n int", strings.Trim(fmt.Sprint(c.want), "[]"))
		})
	}
}

func TestORCVarintsOfEverySize(t *testing.T) {
	values := make([]int64, 200)
	for shift := range 64 {
		values = append(values, 1<<shift-1, -1<<shift, int64(shift))
	}
	f := orcTable(len(values), orcColumn{name: "n", kind: orcLong, data: orcSigned(values...)})
	orcWant(t, f, "n int", strings.Trim(fmt.Sprint(values), "[]"))
}

func TestORCDecimals(t *testing.T) {
	nines := strings.Repeat("9", 38)
	for _, c := range []struct {
		name             string
		precision, scale int
		values           []string
		want             string
	}{
		{"scales of their own", 5, 2, []string{"1/0", "-15/1", "-99999/2", "2/-2", "12300/4", "0/60"}, "1.00 -1.50 -999.99 200.00 1.23 0.00"},
		{"digits that the type lacks", 5, 2, []string{"1234/3", "1/2", "1000/0", "-100000/2", "1/999"}, "0.01 100039@1 100039@3 100039@4 100039@5"},
		{"short, stored long", 18, 0, []string{"999999999999999999/0", "-7" + strings.Repeat("0", 30) + "/30"}, "999999999999999999 -7"},
		{"long", 38, 2, []string{nines + "/2", "-" + nines + "/2", nines + "/1", "1" + nines + "/2"},
			nines[2:] + ".99 -" + nines[2:] + ".99 100039@3 100039@4"},
		{"Hive 0.11", 0, 0, []string{"12345/7", "-5/-3", "0/-2", nines + "/40", "1/-999"}, "0.0012345 -5000 0 0.00" + nines + " 100039@5"},
	} {
		t.Run(c.name, func(t *testing.T) {
			// Values near the end of a stream take another path, so the rows are read with and without more.
			for _, more := range []int{0, 80} {
				column := orcDecimals(c.precision, c.scale, append(c.values, slices.Repeat([]string{"3/0"}, more)...)...)
				three := " 3" + strings.TrimSuffix("."+strings.Repeat("0", c.scale), ".")
				got := orcShow(t, orcTable(len(c.values)+more, column), "d text")
				if got = strings.Replace(got, strings.Repeat(three, more), "", 1); got != c.want {
					t.Errorf("\n got %s\nwant %s", got, c.want)
				}
			}
		})
	}

	draft := orcTable(2, orcColumn{name: "d", kind: orcDecimal, precision: 5, scale: 2, encoding: orcDirectV2, data: orcHex("c0 01 14 05")})
	draft.postscript = slices.Concat(orcNumber(4, 1), orcNumber(4, 9999))
	orcWant(t, draft, "d text", "0.10 0.07")
}

func TestORCRejectsFindTheirRowsAmongNulls(t *testing.T) {
	days := orcColumn{name: "d", kind: orcDate, present: orcBits("01011"), data: orcSigned(0, 1<<31, 1)}
	orcWant(t, orcTable(5, days), "d date", "∅ 1970-01-01 ∅ 1970-01-02 100040@4")
	lists := orcColumn{name: "l", kind: orcList, lengths: orcUnsigned(3, 1, 1), children: []orcColumn{days}}
	orcWant(t, orcTable(3, lists), "v variant", `{"l":[null,"1970-01-01",null]} {"l":["1970-01-02"]} 100040@2`)
}

// orcMeter notes how a file is read.
type orcMeter struct {
	*strings.Reader
	total, longest atomic.Int64
}

func (m *orcMeter) ReadAt(p []byte, offset int64) (int, error) {
	m.total.Add(int64(len(p)))
	m.longest.Store(max(m.longest.Load(), int64(len(p))))
	return m.Reader.ReadAt(p, offset)
}

func TestORCReadsLittleAtATime(t *testing.T) {
	const rows, size = 60, 100_000
	var texts []string
	for i := range rows {
		texts = append(texts, strings.Repeat(string(rune('0'+i)), size))
	}
	repeated := orcColumn{
		name: "repeated", kind: orcString, encoding: orcDictionary, dictionarySize: 1,
		lengths: orcUnsigned(size), dictionary: []byte(texts[0]), data: orcUnsigned(make([]int64, rows)...),
	}
	file := orcTable(rows, orcStrings("direct", texts...), repeated).String()
	for name, want := range map[string][]string{"direct": texts, "repeated": slices.Repeat(texts[:1], rows)} {
		source := &orcMeter{Reader: strings.NewReader(file)}
		reader, err := format.NewReader(t.Context(), source, format.ORC{}, columns(name+" text"), &byName)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for reader.Next() {
			values := reader.Record().Column(0)
			if values.Len()*size > 1<<20 {
				t.Errorf("%s: a batch has %d long rows", name, values.Len())
			}
			for row := range values.Len() {
				got = append(got, format.Text(values, row))
			}
		}
		if reader.Err() != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %d rows, not those written: %v", name, len(got), reader.Err())
		}
		reader.Release()
		if source.longest.Load() > 1<<20 || name == "repeated" && source.total.Load() > 2*size {
			t.Errorf("%s: read %d bytes, up to %d at once", name, source.total.Load(), source.longest.Load())
		}
	}
}
