package convert

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

func converter(t testing.TB, declared string, o Options) *Converter {
	t.Helper()
	typ, err := types.Parse(declared)
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(typ, o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// show spells row i: a number unscaled, a time in ISO 8601, binary in hex.
func show(v *column.Vector, i int) string {
	switch k := v.Type.Kind; {
	case k == types.Boolean:
		return strconv.FormatBool(v.Bools[i])
	case k == types.Float:
		return strconv.FormatFloat(v.Floats[i], 'g', -1, 64)
	case k == types.Date:
		return time.Unix(int64(v.Int32s[i])*86400, 0).UTC().Format(time.DateOnly)
	case k == types.Time:
		return strings.TrimPrefix(time.UnixMicro(v.Int64s[i]).UTC().Format("2006-01-02 15:04:05.999999"), "1970-01-01 ") + showExtra(v.Extra(i))
	case k.IsTimestamp():
		return time.UnixMicro(v.Int64s[i]).UTC().Format("2006-01-02 15:04:05.999999") + showExtra(v.Extra(i))
	case k == types.Binary:
		return fmt.Sprintf("%x", v.Text(i))
	case column.LayoutOf(v.Type) == column.Decimals:
		return v.Decimals[i].BigInt().String()
	case column.LayoutOf(v.Type) == column.Bytes:
		return string(v.Text(i))
	}
	return strconv.FormatInt(v.Int64s[i], 10)
}

// showExtra spells nanoseconds, and leaves an offset to the tests of whole loads.
func showExtra(e types.Extra) string {
	if e.Nanos() == 0 {
		return ""
	}
	return fmt.Sprintf(" +%dns", e.Nanos())
}

const lostDigits = " (shortened)"

// load returns the value of text or the code of its error. It checks that the
// fast loops agree with the scalar routines, whatever lies past the text.
func load(t testing.TB, c *Converter, text string) string {
	t.Helper()
	var first string
	for i, spaced := range []struct{ inside, past string }{
		{}, {past: strings.Repeat("7", 40)}, {past: strings.Repeat("\xff", 40)}, {past: ".5e1:00Z\x00\x00" + text}, {past: "12"},
		{inside: " "}, // no fast loop takes a leading space
	} {
		if spaced.inside != "" && column.LayoutOf(c.typ) == column.Bytes {
			continue
		}
		whole := spaced.inside + text + spaced.past
		buffer := slices.Clip(append([]byte{}, whole...))
		got := loadOnce(t, c, buffer[:len(whole)-len(spaced.past)])
		if i == 0 {
			first = got
		}
		if got != first || string(buffer) != whole {
			t.Fatalf("%s of %q is %s, but %s with %+q", c.typ, text, first, got, spaced)
		}
	}
	return first
}

func loadOnce(t testing.TB, c *Converter, text []byte) string {
	t.Helper()
	v := column.NewVector(c.typ)
	var r Report
	c.Append(&v, [][]byte{text}, &r)
	err := c.Explain(text)
	if failed := len(r.Failed) > 0; v.Len() != 1 || v.IsNull(0) != failed || (err != nil) != failed {
		t.Fatalf("%s of %q: %d rows, NULL %v, %+v, explained by %v", c.typ, text, v.Len(), v.IsNull(0), r, err)
	}
	if err != nil {
		return err.Code
	}
	return show(&v, 0) + strings.Repeat(lostDigits, r.Shortened)
}

// expect checks pairs of a text and its value or code.
func expect(t *testing.T, declared string, o Options, pairs ...string) {
	t.Helper()
	c := converter(t, declared, o)
	for pair := range slices.Chunk(pairs, 2) {
		if got := load(t, c, pair[0]); got != pair[1] {
			t.Errorf("%s of %s is %s, want %s", declared, types.Quote(pair[0]), got, pair[1])
		}
	}
}

func refuse(t *testing.T, declared string, o Options, code string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		expect(t, declared, o, text, code)
	}
}

// samples has, for each type, texts that take the fast loop, the scalar routine, and neither.
var samples = []struct {
	declared        string
	options         Options
	fast, slow, bad string
}{
	{"INT", Options{}, "123", "1.5e3", "1x"},
	{"NUMBER(15,2)", Options{}, "123.45", "-0.010", "1e15"},
	{"NUMBER(38,2)", Options{}, "123.45", "123456789012345678901234567890", "."},
	{"FLOAT", Options{}, "0.1", "1." + strings.Repeat("3", 900), "1.8e308"},
	{"BOOLEAN", Options{}, "true", "Yes", "maybe"},
	{"VARCHAR(3)", Options{}, "abc", "äöü", "abcd"},
	{"BINARY", Options{}, "00ff", " 0A ", "0g"},
	{"BINARY", Options{BinaryFormat: "base64"}, "AAAA", "AA\n==", strings.Repeat("A", 400) + "!"},
	{"OBJECT", Options{}, "{}", `{"a":1}`, "[]"},
	{"DATE", Options{}, "2024-01-31", "31-Jan-2024", "2023-02-29"},
	{"DATE", Options{DateFormat: "DD.MM.YYYY"}, "31.01.2024", "1.2.2024", "2024-01-31"},
	{"TIME", Options{}, "10:00:00.5", "1:00 PM", "24:00:00"},
	{"TIMESTAMP", Options{}, "2024-01-31 10:00:00", "1700000000", "2024-01-31 10:00:60"},
	{"TIMESTAMP_TZ(9)", Options{}, "2024-01-31T10:00:00.123456789-08:00", "1700000000123456789", "10:00"},
	{"TIMESTAMP_TZ", Options{Location: time.FixedZone("", 3600)}, "2024-01-31T10:00:00", "1/2/2024", "soon"},
}

func TestAppendKeepsRowsInStep(t *testing.T) {
	for _, s := range samples {
		c := converter(t, s.declared, s.options)
		fast, slow, bad := []byte(s.fast), []byte(s.slow), []byte(s.bad)
		texts := [][]byte{bad, fast, nil, slow, fast, bad, nil, fast}

		// Recycled memory holds old values, which a NULL row must not show.
		v, null := column.NewVector(c.typ), column.NewVector(c.typ)
		c.Append(&v, slices.Repeat([][]byte{fast}, 20), &Report{})
		v.Truncate(0)
		null.AppendNulls(1)

		var r Report
		c.Append(&v, texts, &r)
		c.Append(&v, nil, &r)
		c.Append(&v, texts, &r)
		if v.Len() != 2*len(texts) || !slices.Equal(r.Failed, []int{0, 5, 0, 5}) {
			t.Fatalf("%s: %d rows, failed %v", s.declared, v.Len(), r.Failed)
		}
		for i, text := range slices.Concat(texts, texts) {
			want, wantNull := show(&null, 0), text == nil || string(text) == s.bad
			if !wantNull {
				want = load(t, c, string(text))
			}
			if got := show(&v, i); got != want || v.IsNull(i) != wantNull {
				t.Errorf("%s row %d is %s, NULL %v; want %s, NULL %v", s.declared, i, got, v.IsNull(i), want, wantNull)
			}
		}
	}
}

func TestAppendDoesNotAllocateForAValue(t *testing.T) {
	for _, s := range samples {
		c := converter(t, s.declared, s.options)
		texts := slices.Repeat([][]byte{[]byte(s.fast), []byte(s.slow), []byte(s.bad), nil}, 10)
		v := column.NewVector(c.typ)
		v.Null = make([]bool, 0, len(texts))
		var r Report
		c.Append(&v, texts, &r)
		// Under the race detector, Vector.SetNull allocates a temporary.
		allowed := testing.AllocsPerRun(5, func() {
			v.Truncate(0)
			for i := 2; i < len(texts); i += 4 {
				v.SetNull(i)
				v.SetNull(i + 1)
			}
		})
		if n := testing.AllocsPerRun(5, func() {
			v.Truncate(0)
			r.Failed = r.Failed[:0]
			c.Append(&v, texts, &r)
		}); n > allowed {
			t.Errorf("%s: %v allocations", s.declared, n)
		}
	}
}

func TestBadOptionsAreRefusedByName(t *testing.T) {
	for _, tc := range []struct {
		options Options
		want    string
	}{
		{Options{BinaryFormat: "octal"}, `BinaryFormat "octal"`},
		{Options{DateFormat: "YYYY-MM-DD YY"}, "DateFormat \"YYYY-MM-DD YY\": YYYY and YY both give the year"},
		{Options{DateFormat: "--"}, "no element"},
		{Options{DateFormat: `YYYY"x`}, "not closed"},
		{Options{TimeFormat: "HH24:MI AM"}, `TimeFormat "HH24:MI AM": AM needs the hour as HH12`},
		{Options{TimeFormat: "MI:SS P"}, "P needs the hour as HH12"},
		{Options{TimestampFormat: "yyyy-MM-dd HH:mm"}, "minutes are MI"},
	} {
		_, errOfNew := New(types.Of(types.Int), tc.options)
		for _, err := range []error{tc.options.Check(), errOfNew} {
			if err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("%+v: got %v, want %s", tc.options, err, tc.want)
			}
		}
	}
	if err := (Options{DateFormat: "auto", TimeFormat: "Auto", BinaryFormat: "Utf8"}).Check(); err != nil {
		t.Error(err)
	}
}

func TestNewRefusesAnIncompleteType(t *testing.T) {
	for _, typ := range []types.Type{{}, {Kind: 99}, {Kind: types.Varchar}, {Kind: types.Number, Precision: 2, Scale: 3}} {
		if _, err := New(typ, Options{}); err == nil {
			t.Errorf("%#v was accepted", typ)
		}
	}
}

func TestExplainNamesTheMend(t *testing.T) {
	for _, tc := range []struct {
		declared   string
		options    Options
		text, want string
	}{
		{"INT", Options{}, "1,234", `cannot load "1,234" as INT: its mark may be a decimal one or divide thousands; set Numbers`},
		{"INT", Options{}, "7-", "sign goes before"},
		{"INT", Options{}, "NaN", "only FLOAT"},
		{"INT", Options{}, "", "it is empty"},
		{"INT", Options{}, "1e19", "NUMBER holds 38 digits"},
		{"NUMBER(5,2)", Options{}, "1000", "more than 3 digits before the point"},
		{"DATE", Options{}, "2024/01/31", "set DateFormat"},
		{"DATE", Options{}, "31/01/2024", "DD/MM/YYYY"},
		{"DATE", Options{DateFormat: "DD.MM.YYYY"}, "x", `does not fit DateFormat "DD.MM.YYYY"`},
		{"TIME", Options{}, "x", "set TimeFormat"},
		{"TIMESTAMP", Options{}, "2024-01-31 10:00:00 UTC", "zone names"},
		{"TIMESTAMP", Options{}, strings.Repeat("9", 30), "years 1 to 9999"},
		{"VARCHAR(2)", Options{}, "äöü", "3 characters and the column holds 2"},
		{"BINARY", Options{}, "0x00", "BinaryFormat"},
	} {
		err := converter(t, tc.declared, tc.options).Explain([]byte(tc.text))
		if err == nil || !strings.Contains(err.Message, tc.want) {
			t.Errorf("%s of %q: got %v, want %s", tc.declared, tc.text, err, tc.want)
		}
	}
}
