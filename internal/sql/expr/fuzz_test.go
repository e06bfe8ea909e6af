package expr

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/internal/types"
)

const fuzzRows = 5

// fuzzColumns hold values at the edges of their types.
var fuzzColumns = []struct {
	name, declared string
	values         [fuzzRows]string
}{
	{"i", "INT", [...]string{"0", "-1", "NULL", "9223372036854775807", "-9223372036854775808"}},
	{"k", "INT", [...]string{"2", "NULL", "1", "-3", "40"}},
	{"n", "NUMBER(5,2)", [...]string{"999.99", "0", "-0.05", "NULL", "1.5"}},
	{"w", "NUMBER(38,0)", [...]string{strings.Repeat("9", 38), "-" + strings.Repeat("9", 38), "0", "3", "NULL"}},
	{"f", "FLOAT", [...]string{"'NaN'", "'-inf'", "1e308", "NULL", "-0.5"}},
	{"b", "BOOLEAN", [...]string{"TRUE", "NULL", "FALSE", "TRUE", "FALSE"}},
	{"s", "VARCHAR", [...]string{"''", "'aß,İ日本 x'", "'12'", "'2024-02-29 10:00:00'", "NULL"}},
	{"p", "VARCHAR", [...]string{`'(a)|\\1%_'`, "','", "NULL", `'{"a":[1]}'`, "'<a><b>1</b></a>'"}},
	{"x", "BINARY", [...]string{"X'ff00'", "X''", "X'61'", "NULL", "X'c3'"}},
	{"d", "DATE", [...]string{"'0001-01-01'", "'9999-12-31'", "'2024-02-29'", "NULL", "'1969-12-31'"}},
	{"t", "TIME", [...]string{"'00:00:00'", "'23:59:59.999999'", "NULL", "'12:00:00'", "'01:02:03'"}},
	{"m", "TIMESTAMP", [...]string{"NULL", "'0001-01-01'", "'9999-12-31 23:59:59.999999'", "'2024-03-10 02:30:00'", "'1969-12-31 23:59:59.5'"}},
	{"z", "TIMESTAMP_TZ", [...]string{"'9999-12-31 23:59:59Z'", "NULL", "'0001-01-01 00:00:00Z'", "'2024-11-03 09:30:00Z'", "'1970-01-01 00:00:00Z'"}},
	{"v", "VARIANT", [...]string{"PARSE_JSON('null')", "PARSE_JSON('1e400')", `PARSE_JSON('"\\ud800a"')`, "{'a':[1,{'b':null}]}", "NULL"}},
	{"a", "ARRAY", [...]string{"[]", "[1,'a',NULL,[2]]", "NULL", "[1.5,TRUE]", "[{}]"}},
	{"o", "OBJECT", [...]string{"PARSE_XML('<a c=\"1\"><b>1</b><b/></a>')", "{}", "{'a':1,'':[]}", "NULL", "{'$':[1,{'@':2}],'@':'a'}"}},
}

// operands are what a ? in a fuzzed expression may become.
var operands = strings.Split(`i;k;n;w;f;b;s;p;x;d;t;m;z;v;a;o;s;k;v;NULL;0;1;-1;2;38;-40;9223372036854775807;0.5;1e30;'';'a';'a[0].b';'(a*)';'e';`+
	`day;month;year;week;hour;ns;epoch_second;'America/Los_Angeles';'UTC';'YYYY-MM-DD HH24:MI:SS.FF9 TZH';'MON DY';'S9,999.00';'TM9';'XXXX';'base64';'utf-8';`+
	`(?+?);(?*?);(?/?);(?||?);(?:a);[?,?];?::VARIANT;?::VARCHAR;?::NUMBER(38,37);IFF(b,?,?)`, ";")

// fill puts an operand for each ?, as the choices say.
func fill(text string, choices []byte) string {
	for _, choice := range choices[:min(len(choices), 12)] {
		text = strings.Replace(text, "?", operands[int(choice)%len(operands)], 1)
	}
	return strings.ReplaceAll(text, "?", "k")
}

func addExpressions(f *testing.F) {
	for _, text := range []string{
		"? + ? * ? - ? / ? % -?", "? < ? AND NOT ? <> ? OR ? IS NULL", "? BETWEEN ? AND ?", "? NOT IN (?, ?)", "? IS DISTINCT FROM ?",
		"? ILIKE ? ESCAPE '!'", "? RLIKE ?", "CASE ? WHEN ? THEN ? ELSE ? END", "CASE WHEN ? THEN ? END", `?:a[0]."b"[?]`, "{'a': ?, 'b': [?]}",
		"PARSE_URL('a://u@[::1]:80/p?x=1&y#f' || ?, 1)", "PARSE_IP('::ffff:1.2.3.4/9' || ?, 'INET', 1)", "BASE64_DECODE_BINARY('-_8=', '-_')",
		"? + INTERVAL '1 year, -2 hours'", "EXTRACT(? FROM ?)", "POSITION(? IN ?)", `$$a$$ || '\x41\u00e9\101''b' /* c */ || "S" || $1`,
	} {
		f.Add(text, []byte{1, 1, 2})
	}
	for _, c := range fuzzColumns {
		f.Add("CAST(? AS "+c.declared+")", []byte{6})
		f.Add("TRY_CAST(? AS "+c.declared+")", []byte{6})
	}
	isWord := regexp.MustCompile(`^\w+$`)
	for _, family := range families() {
		for _, name := range slices.DeleteFunc(slices.Sorted(maps.Keys(family)), func(name string) bool { return !isWord.MatchString(name) }) {
			function := family[name]
			for _, count := range slices.Compact([]int{function.least, max(function.least, function.most)}) {
				f.Add(name+"("+strings.Join(slices.Repeat([]string{"?"}, count), ", ")+")", []byte{6, 7, 1, 1})
			}
		}
	}
}

func fuzzInputs(f *testing.F) (columns []types.Column, inputs []*column.Vector) {
	for _, c := range fuzzColumns {
		t, err := types.Parse(c.declared)
		if err != nil {
			f.Fatal(err)
		}
		v := column.NewVector(t)
		for _, text := range c.values {
			value, err := Constant(text, t, time.Time{})
			if err != nil {
				f.Fatal(text, err)
			}
			v.Append(value, 0, 1)
		}
		columns, inputs = append(columns, types.Column{Name: c.name, Type: t}), append(inputs, &v)
	}
	return columns, inputs
}

// Each row gets a value of the result's type or a fault, and the same one alone as in its batch.
func FuzzExpression(f *testing.F) {
	addExpressions(f)
	columns, inputs := fuzzInputs(f)
	zones := []*time.Location{time.UTC, time.FixedZone("", -8*3600)}
	f.Fuzz(func(t *testing.T, text string, choices []byte) {
		text = fill(text, choices)
		n, err := syntax.Parse(text)
		if err != nil {
			return
		}
		var env Env
		env.Spelling.Location = zones[len(choices)%2]
		p, err := Compile(env, Columns(columns), []*syntax.Node{n}, nil)
		if err != nil {
			return
		}
		var together []string
		if used := testenv.Allocated(func() { together = outcomes(t, text, p, inputs, 0, fuzzRows) }); used > p.Nodes*fuzzRows*8*maxResult {
			t.Fatalf("%s took %d MiB", text, used>>20)
		}
		for row := 0; row < fuzzRows && !p.Volatile; row++ {
			if alone := outcomes(t, text, p, inputs, row, row+1)[0]; alone != together[row] {
				t.Fatalf("%s: row %d is %.200s alone, and %.200s in its batch", text, row, alone, together[row])
			}
		}
	})
}

func outcomes(t *testing.T, text string, p *Program, inputs []*column.Vector, from, to int) []string {
	var part []*column.Vector
	for _, input := range inputs {
		v := column.NewVector(input.Type)
		v.Append(input, from, to)
		part = append(part, &v)
	}
	results, faults := (&Frame{Now: time.Unix(1_700_000_000, 0)}).Run(p, part, to-from)
	if results[0].Len() != to-from || column.LayoutOf(results[0].Type) != column.LayoutOf(p.Types[0]) {
		t.Fatalf("%s is %s, and gave %d rows of %s for %d", text, p.Types[0], results[0].Len(), results[0].Type, to-from)
	}
	shown := make([]string, to-from)
	for _, fault := range faults {
		shown[fault.Row] = fmt.Sprint("error ", fault.Err.Code, fault.Err.Message)
	}
	for row := range shown {
		if value := column.ValueAt(results[0], row); shown[row] == "" && !value.Null {
			if !isOfType(value, p.Types[0]) {
				t.Fatalf("%s: row %d is %.200v, which is no %s", text, from+row, fmt.Sprintf("%+v", value), p.Types[0])
			}
			shown[row] = string(column.AppendAsText([]byte("="), p.Types[0], value, nil))
		}
	}
	return shown
}

func isOfType(v column.Value, t types.Type) bool {
	const day = 86_400_000_000
	isInYears := func(at time.Time) bool { return 1 <= at.UTC().Year() && at.UTC().Year() <= 9999 }
	switch k := t.Kind; {
	case k == types.Varchar:
		return utf8.Valid(v.Text) && utf8.RuneCount(v.Text) <= t.Length
	case k.IsJSON():
		return utf8.Valid(v.Text) && json.Valid(v.Text) && (k != types.Array || v.Text[0] == '[') && (k != types.Object || v.Text[0] == '{')
	case k == types.Number:
		return v.Decimal.FitsInPrecision(int32(t.Precision))
	case k == types.Date:
		return isInYears(time.Unix(v.Int*86400, 0))
	case k == types.Time:
		return 0 <= v.Int && v.Int < day
	case k == types.TimestampNTZ:
		return isInYears(time.UnixMicro(v.Int))
	case k.IsTimestamp(): // by some zone's clock
		return isInYears(time.UnixMicro(v.Int-day)) || isInYears(time.UnixMicro(v.Int+day))
	}
	return true
}
