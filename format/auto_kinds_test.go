package format_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
)

// A detection is a file, what loadAny shows of it, and a part of some warning.
// A want that starts with "!" is a part of a refusal.
type detection struct{ text, want, warning string }

func wantDetections(t *testing.T, cases []detection) {
	t.Helper()
	for _, c := range cases {
		got, all := loadAny(t, c.text, format.Auto{})
		cause, isRefusal := strings.CutPrefix(c.want, "!")
		holds := got == c.want || isRefusal && all.Fatal != nil && strings.Contains(all.Fatal.Message, cause)
		if warnings := strings.Join(all.Warnings, "\n"); !holds || !strings.Contains(warnings, c.warning) {
			t.Errorf("%.300q\n got %.300s %q\nwant %s %q", c.text, got, warnings, c.want, c.warning)
		}
	}
}

func TestOneColumnNeverDecidesAnother(t *testing.T) {
	wantDetections(t, []detection{
		{"a\tb\n2,05\t3.141\n", "a NUMBER(38,9), b VARCHAR: [2.05|3.141]", "Numbers"},
		{"a\tb\n2.5\t3,141\n", "a NUMBER(38,9), b VARCHAR: [2.5|3,141]", "Numbers"},
		{"a\tb\n1.000,5\t1,000.5\n2.500\t2.500\n", "a NUMBER(38,9), b NUMBER(38,9): [1000.5|1000.5] [2500|2.5]", ""},
		{"a,b\n25/12/2025,01/02/2026\n", "a DATE, b VARCHAR: [2025-12-25|01/02/2026]", "DateOrder"},
		{`{"a":"25/12/2025","b":"01/02/2026","c":{"b":"25/12/2025"}} {"A":"01/02/2026"}`,
			`a DATE, b VARCHAR, c VARIANT: [2025-12-25|01/02/2026|{"b":"25/12/2025"}] [2026-02-01|∅|∅]`, "DateOrder"},
	})
}

func TestListsCodesAndWordsStayText(t *testing.T) {
	wantDetections(t, []detection{
		{"k,ids\nx,\"310,422\"\ny,\"510,622,733\"\n", "k VARCHAR, ids VARCHAR: [x|310,422] [y|510,622,733]", "Numbers"},
		{"k|pair\nx|4,20\ny|4,2\n", "k VARCHAR, pair VARCHAR: [x|4,20] [y|4,2]", "Numbers"},
		{"pair;price\n4,2;9.5\n", "pair VARCHAR, price NUMBER(38,9): [4,2|9.5]", "Numbers"},
		{"k,ids\nx,310 422\n", "k VARCHAR, ids VARCHAR: [x|310 422]", "Numbers"},
		{"k,n\nx,\"310,422\"\ny,\"2,000,000\"\n", "k VARCHAR, n INT: [x|310422] [y|2000000]", ""},
		{"well,n\n3E4,1\n107,2\n", "well VARCHAR, n INT: [3E4|1] [107|2]", "codes"},
		{"x,n\n3E4,1\n1e-3,2\n", "x FLOAT, n INT: [30000|1] [0.001|2]", ""},
		{"name,n\nNan,1\nINF,2\n", "name VARCHAR, n INT: [Nan|1] [INF|2]", ""},
	})
	declared := input{text: "n\tx\n4,5\ta\n", format: format.Auto{}, columns: columns("n float, x text")}
	if got := declared.readEveryWay(t, 3); got.String() != "[4.5|a]" {
		t.Errorf("a declared number holds no list, but got %s", got)
	}
}

func TestHeadersOfNumbers(t *testing.T) {
	const ambiguous = "!could be a header or data"
	wantDetections(t, []detection{
		{"land,2024\nx,5\n", ambiguous, ""},
		{"0,1\n7,5\n", ambiguous, ""},
		{"dose,5,10,15\nx,9,3,4\n", ambiguous, ""},
		{"disk,64,128,512\nx,9,3,4\ny,2,8,1\n", ambiguous, ""},
		{"rent,1850,1900\nfood,400,420\n", ambiguous, ""},
		{"week,1,2,3,4\nx,10,22,31,4\ny,7,8,19,20\n", ambiguous, ""},
		{"id,907,112\n1,3,4\n2,8,1\n", ambiguous, ""},
		{"id,name,2024\n1,x,5\n", "id INT, name VARCHAR, 2024 INT: [1|x|5]", "taken for a header"},
		{",0,1\n0,7,5\n1,4,2\n", "c1 INT, 0 INT, 1 INT: [0|7|5] [1|4|2]", "taken for a header"},
		{"1,2,3\n4,5,6\n", "c1 INT, c2 INT, c3 INT: [1|2|3] [4|5|6]", ""},
		{"1,22Y\n2,15\n5,16\n", "c1 INT, c2 VARCHAR: [1|22Y] [2|15] [5|16]", "as text"},
	})
}

func TestHeadersThatAreShortOrRepeated(t *testing.T) {
	wantDetections(t, []detection{
		{"\"x\" \"y\"\n\"1\" 4 \"p\"\n\"2\" 7 \"q\"\n", "c1 INT, x INT, y VARCHAR: [1|4|p] [2|7|q]", ""},
		{"s1\ts2\nTP53\t4\t5\nMYC\t7\t1\n", "s1 VARCHAR, s2 VARCHAR: 100080@2:9 100016@3:6", ""},
		{"name\tage\nAnn\t30\t7\nBob\t41\t8\n", "name VARCHAR, age VARCHAR: 100080@2:9 100016@3:7", ""},
		{"\"name\",\"age\"\n\"Ann\",30,7\n\"Bob\",41,8\n", "name VARCHAR, age VARCHAR: 100080@2:11 100016@3:9", ""},
		{"id,name\n1,Lee, Al\n2,Ray, Bo\n", "id VARCHAR, name VARCHAR: 100080@2:10 100016@3:6", ""},
		{"k,n\nx,1\n\ufeff\"k\",\"n\"\r\ny,2\nk,n\n", "k VARCHAR, n INT: [x|1] [y|2]", "repeat the header"},
		{"k,v\nx,p\nv,k\nq,y\n", "!another order", ""},
		{"id,v\n1,p\nID,V\n2,q\n\x1a\n", "id INT, v VARCHAR: [1|p] [2|q]", "repeat the header"},
		{"k,v\nx,p\ny,q,r,s\nz,t,u,w\nm,n,o,l\n", "k VARCHAR, v VARCHAR: [x|p] 100016@3:4 100016@4:4 100016@5:4", ""},
		{"k,v\nx,p\nk,v,n,m\ny,q,1,2\nz,r,3,4\n", "k VARCHAR, v VARCHAR: [x|p] 100016@3:4 100016@4:4 100016@5:4", ""},
		{"a,b\n1,2\n,\n5,6\n,\n,\n", "a INT, b INT: [1|2] [∅|∅] [5|6]", "all empty"},
	})
}

func TestRowsOfTotals(t *testing.T) {
	const refused = "!SkipTrailer"
	wantDetections(t, []detection{
		{"k,n\nx,5\ny,6\nTotal,11\n", refused, ""},
		{"k;n\nx;0,33\ny;0,33\nz;0,33\nSumme;1,00\n", refused, ""},
		{"k,n\nx,$1.50\ny,$2.25\n,$3.75\n,\n", refused, ""},
		{"id,n\n1,5\n2,7\nall,12\n", refused, ""},
		{"k,n\nx,117\ny,230\nz,54\nEurope,401\n", refused, ""},
		{"k,n\nx,1\ny,2\nA,3\nz,4\nB,4\nGrand total,7\n", refused, ""},
		{"k,n\nx,500\ny,600\nTOTAL SALES,1100\nAverage,550\n", refused, ""},
		{"id,k,note\n10,x,p\n20,y,q\n30,z,\n", "id INT, k VARCHAR, note VARCHAR: [10|x|p] [20|y|q] [30|z|∅]", ""},
		{"k,n\nx,10\ny,20\nz,30\n", "k VARCHAR, n INT: [x|10] [y|20] [z|30]", ""},
		{"id,k\n1,x\n2,y\n3,\n", "id INT, k VARCHAR: [1|x] [2|y] [3|∅]", ""},
	})
}

func TestTotalsPastTheSample(t *testing.T) {
	const rows = 6000
	body := "n,note\n" + strings.Repeat("7,"+strings.Repeat("x", 200)+"\n", rows)
	for last, isRefused := range map[string]bool{fmt.Sprint(7*rows, ",\n"): true, "8,\n": false} {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		if _, err := w.Write([]byte(body + last)); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		for _, text := range []string{body + last, zipped.String()} {
			if _, err := format.Detect(t.Context(), strings.NewReader(text), "", format.Auto{}); (err != nil) != isRefused {
				t.Errorf("with the last row %q: %v", last, err)
			}
		}
	}
}

func TestDatabaseDumps(t *testing.T) {
	wantDetections(t, []detection{
		{"1\ta\\tb\\\\c\\nd\n2\t\\N\n5\t\"q\"\n6\t\\\\N\n\\.\n", "c1 INT, c2 VARCHAR: [1|a\tb\\c\nd] [2|∅] [5|\"q\"] [6|\\N]", ""},
		{"1\tone\\\ntwo\\\tthree\n2\t\\N\n", "c1 INT, c2 VARCHAR: [1|one\ntwo\tthree] [2|∅]", ""},
		{"1,\"say \\\"hi\\\"\\\nbye\"\n2,\\N\n", "c1 INT, c2 VARCHAR: [1|say \"hi\"\nbye] [2|∅]", ""},
		{"1\x01C:\\temp\n2\x01\\N\n", `c1 INT, c2 VARCHAR: [1|C:\temp] [2|∅]`, ""},
		{"id\tband\n1\tAC\\DC\\two\n2\t\\N\n", `id INT, band VARCHAR: [1|AC\DC\two] [2|∅]`, ""},
		{"1\ta\\nb\n2\tC:\\\\tmp\n", "!Backslashes", ""},
		{"id\tpath\n1\tC:\\new\n2\t\\N\n", "!Backslashes", ""},
		{"1\x01a\\\\b\\n\n2\x01\\N\n", `c1 INT, c2 VARCHAR: [1|a\\b\n] [2|∅]`, ""},
		{"Al\x01Oslo\nBo\x01Rome\n", "c1 VARCHAR, c2 VARCHAR: [Al|Oslo] [Bo|Rome]", ""},
		{"Al\tOslo\nBo\t\\N\n", "!could be a header or data", ""},
		{"1\t\\N\n2\tx\n\\.\n", "c1 INT, c2 VARCHAR: [1|∅] [2|x]", ""},
		{"1,\"C:\\\"\n2,\\N\n", `c1 INT, c2 VARCHAR: [1|C:\] [2|∅]`, ""},
		{"id\tpath\n1\tC:\\new\n", `id INT, path VARCHAR: [1|C:\new]`, ""},
	})
	late := strings.Repeat("0\t"+strings.Repeat("x", 200)+"\n", 6000) + "0\t\\N\n0\ta\\\\b\n"
	if got, _ := loadAny(t, late, format.Auto{}); !strings.HasSuffix(got, `[0|∅] [0|a\b]`) {
		t.Errorf("the rows end with %s", got[len(got)-30:])
	}
}

func TestSpacesAndOtherDelimiters(t *testing.T) {
	wantDetections(t, []detection{
		{"host port state\ndb 5432 up\nweb 80 down\n", "host VARCHAR, port INT, state VARCHAR: [db|5432|up] [web|80|down]", ""},
		{"a 200 5 \"X (b, c)\"\nb 404 0 \"Y (d, e)\"\n", "c1 VARCHAR, c2 INT, c3 INT, c4 VARCHAR: [a|200|5|X (b, c)] [b|404|0|Y (d, e)]", ""},
		{"x y z\n10 200 300\n11 250 310\n", "x INT, y INT, z INT: [10|200|300] [11|250|310]", ""},
		{"full name\nAl Lee\nBo Ray\n", "full name VARCHAR: [Al Lee] [Bo Ray]", ""},
		{"net weight\n5 kg\n7 kg\n", "net weight VARCHAR: [5 kg] [7 kg]", ""},
		{"555 123 4567\n555 987 6543\n", "c1 VARCHAR: [555 123 4567] [555 987 6543]", ""},
		{"1  2.5  3\n10 12.5 30\n", "c1 VARCHAR: [1  2.5  3] [10 12.5 30]", ""},
		{"3 Apr 2026\n4 May 2026\n", "c1 DATE: [2026-04-03] [2026-05-04]", ""},
		{"10:00:01 started\n10:00:02 all is well\n", "c1 VARCHAR: [10:00:01 started] [10:00:02 all is well]", ""},
		{"id^name^n\n1^Lee, Al^5\n2^Bo^6\n", "id INT, name VARCHAR, n INT: [1|Lee, Al|5] [2|Bo|6]", ""},
		{"id\x1fk\x1e1\x1fx\x1e", "id INT, k VARCHAR: [1|x]", ""},
	})
}

func TestNaNAndRecordsUnderAKey(t *testing.T) {
	wantDetections(t, []detection{
		{"{\"x\":1,\"s\":NaN,\"v\":[-Infinity]}\n{\"x\":-Infinity,\"s\":\"a\"}\n", `x FLOAT, s VARCHAR, v VARIANT: [1|NaN|["-Infinity"]] [-inf|a|∅]`, ""},
		{"{\n \"rows\": [\n  {\"a\": 1},\n  {\"a\": NaN}\n ]\n}\n", "a FLOAT: [1] [NaN]", ""},
		{`{"n":1,"rows":[{"a":1}]}`, `n INT, rows VARIANT: [1|[{"a":1}]]`, "RecordsKey"},
		{"{\"rows\":[{\"a\":1}]}\n{\"rows\":[]}\n", `rows VARIANT: [[{"a":1}]] [[]]`, ""},
	})
	lateKey := `{"rows":[` + strings.Repeat(`{"a":"`+strings.Repeat("x", 200)+`"},`, 6000) + `{}],"next":2}`
	late := input{text: lateKey, format: format.Auto{}, columns: columns("a text")}.read(t, parse.Tuning{}, true)
	if late.Fatal == nil || !strings.Contains(late.Fatal.Message, `has "next"`) {
		t.Errorf("a key past the sample gave %v", late.Fatal)
	}
	named := input{text: `{"rows":[{"a":1}]}`, format: format.Auto{}, columns: columns("id int, rows array")}
	if got := named.readEveryWay(t, 3); got.String() != `[∅|[{"a":1}]]` {
		t.Errorf("a key that names a column gave %s", got)
	}
}

func TestOptionsThatAutoChooses(t *testing.T) {
	records := format.JSON{RecordsKey: "r"}
	for _, c := range []struct {
		format                      format.Format
		columns, text, want, remark string
	}{
		{records, "a int", `{"n":{"r":[]}, "r" : [{"a":1},{"a":2}], "m":3} {"r":[]} {"r":[{"a":3}]}`, "[1] [2] [3]", `"m"`},
		{records, "a int", `{"n":1}`, "!100069@1:7", `the key "r"`},
		{records, "a int", `{"r":[{"a":1}]`, "[1] !100069@1:15", "never closed"},
		{records, "a int", `{"r":[],"r":[]}`, "!100069@1:9", "repeated"},
		{format.JSON{}, "a float", `{"a":NaN}`, "100069@1:6", "AllowNaN"},
		{format.JSON{AllowNaN: true}, "a int", `{"a":NaN}`, "100038@1:6/a", "only FLOAT"},
		{format.CSV{ColumnNumbers: map[string]format.Numbers{"B": format.DecimalComma}}, "a float, b float", "1.200,1.200\n", "[1.2|1200]", ""},
		{format.CSV{SkipTrailingEmptyRows: true}, "a int, b int", ",\n1,2\n,\n\"\", \n3,4\n,\n,", "[∅|∅] [1|2] [∅|∅] [3|4] 100038@4:1/a", "all empty"},
		{format.CSV{EscapeUnquoted: `\`, Ragged: true}, "a int, b text", "1,C:\\x\\\n2,y\n3,z\n4,p\\\nq\n", "[3|z] [4|p\nq] 100080@1:1", "EscapeUnquoted"},
		{format.CSV{EscapeUnquoted: `\`}, "a int, b text", "1,y\n2,C:\\x\\\n", "[1|y] 100080@2:1", "EscapeUnquoted"},
		{format.CSV{Quote: format.None}, "a int", "\"1\"\n", "100038@1:1/a", "set Quote"},
	} {
		got := input{text: c.text, format: c.format, columns: columns(c.columns)}.readEveryWay(t, 3)
		if got.String() != c.want || !strings.Contains(fmt.Sprint(got.Rejects, got.Fatal, got.Warnings), c.remark) {
			t.Errorf("%q: got %s %v %v %q, want %s and %s", c.text, got, got.Rejects, got.Fatal, got.Warnings, c.want, c.remark)
		}
	}
}
