package pipe_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

func selecting(f format.Format, expressions ...string) pipe.Copy {
	return pipe.Copy{Format: f, Select: expressions, OnError: pipe.Continue}
}

// faultsOf shows each rejected row of a load as code@line/row:column record.
func faultsOf(t *testing.T, l *laketest.Lake, result *pipe.Result) string {
	var shown []string
	for _, r := range laketest.Collect(t, l.LoadMetadata(l.T).Rejects(t.Context(), result.LoadID)) {
		shown = append(shown, fmt.Sprintf("%s@%d/%d:%s %s", r.Code, r.Line, r.Row, r.Column, strings.TrimSpace(r.Record)))
	}
	return strings.Join(shown, "; ")
}

func TestSelectFromCSV(t *testing.T) {
	l := laketest.New(t, "a INT NOT NULL, b TEXT, c DATE, d TEXT, e INT, f TEXT NOT NULL")
	l.Put("x.csv", "head\nk,1,31.01.2026,unused\nn,none\nk,x\nk,4,bad\n,5\n")
	result := l.Load(selecting(format.CSV{SkipLines: 1, DateFormat: "DD.MM.YYYY"},
		"IFF(t.$1 = 'n', 0, $2::INT)", "$1", "$3::DATE", "METADATA$FILENAME", "METADATA$FILE_ROW_NUMBER", "CASE WHEN $1 <> '' THEN $1 END"))
	laketest.Equal(t, l.Rows(), "1|k|2026-01-31|x.csv|1|k 0|n|NULL|x.csv|2|n")
	laketest.Equal(t, faultsOf(t, l, result), "100038@4/3:a k,x; 100097@5/4:c k,4,bad; 100072@6/5:f ,5")
	laketest.Equal(t, len(result.Files[0].Warnings), 0)
}

func TestABranchThatIsNotTakenCannotFail(t *testing.T) {
	l := laketest.New(t, "a BOOLEAN, b BOOLEAN, c INT")
	l.Put("x.csv", "text,x\nnumber,7\n")
	laketest.Check(t, l.Load(selecting(nil,
		"$1 = 'number' AND $2::INT > 5", "$1 = 'text' OR $2::INT < 5", "CASE WHEN $1 = 'text' THEN -1 WHEN $2::INT > 0 THEN $2::INT ELSE 'x'::INT END")).Err())
	laketest.Equal(t, l.Rows(), "false|true|-1 true|false|7")
}

func TestSelectByPath(t *testing.T) {
	const lines = `{"id":1,"o":{"k\u0041":"a\"b","list":[1, {"z":true}]}}` + "\n" + `{"id":"x"}` + "\n" + `{"id":3,"o":null}` + "\n"
	expressions := []string{`$1:id::INT`, `$1:o.kA::TEXT`, `$1:o.list[1]['z']`, `$1:o.list[5]`}
	const columns, want = "id INT, s TEXT, z BOOLEAN, v VARIANT", `1|a"b|true|NULL 3|NULL|NULL|NULL`
	l := laketest.New(t, columns)
	l.Put("a.json", lines)
	laketest.Equal(t, faultsOf(t, l, l.Load(selecting(format.JSON{}, expressions...))), `100038@2/2:id {"id":"x"}`)
	laketest.Equal(t, l.Rows(), want)

	l = laketest.New(t, "id INT, title TEXT")
	l.Put("a.xml", `<all><book id="7"><title>Emma</title></book><book id="x"/></all>`)
	result := l.Load(selecting(format.XML{StripOuterElement: true}, `$1:"@id"`, `$1:"$"."$"`))
	laketest.Equal(t, l.Rows(), "7|Emma")
	laketest.Equal(t, faultsOf(t, l, result), `100038@0/2:id {"@":"book","@id":"x","$":""}`)
}

func TestSelectFromParquet(t *testing.T) {
	l := laketest.New(t, "id TEXT, Name TEXT, v VARIANT, unused INT")
	l.Put("in.json", `{"id":"1","Name":"a","v":{"k":[5]}} {"id":"2","Name":"b","v":{"k":["x"]}}`)
	l.Load(pipe.Copy{Format: format.JSON{}})
	laketest.Check(t, laketest.Err(l.Unload(t.Context(), pipe.Unload{From: "t", Into: "in", Prefix: "out/", Format: format.Parquet{}})))
	laketest.Check(t, l.T.Drop(t.Context()))
	l.Define("Name INT, id TEXT, again TEXT, k INT")

	c := selecting(format.Parquet{}, "$1:id::INT", "$1:Name", "$1:Name::TEXT", "$1:v.k[0]")
	c.Prefix = "out/"
	result := l.Load(c)
	laketest.Equal(t, l.Rows(), "1|a|a|5")
	laketest.Equal(t, faultsOf(t, l, result), `100038@0/2:k {"id":2,"Name":"b","v":{"k":["x"]}}`)
	laketest.Equal(t, len(result.Files[0].Warnings), 0)

	c.Force, c.Select = true, []string{"$1:unused", "$1", "NULL", "0"}
	l.Load(c)
	laketest.Equal(t, strings.Contains(l.Rows("id"), `{"id":"2","Name":"b","v":{"k":["x"]},"unused":null}`), true)
}

func TestSelectIsCheckedBeforeAnyFileIsRead(t *testing.T) {
	l := laketest.New(t, "a DATE")
	for want, c := range map[string]pipe.Copy{
		"2 expressions for 1 columns":    selecting(nil, "$1", "$2"),
		"line 1, column 5: syntax error": selecting(nil, "$1 +"),
		"BOOLEAN cannot become DATE":     selecting(nil, "$1 = 'a'"),
		"did you mean METADATA$FILENAME": selecting(nil, "METADATA$FILE_NAME"),
		"a path needs a VARIANT":         selecting(nil, "$1:a"),
		"is one value":                   selecting(format.JSON{}, "$2"),
		"explicit format":                selecting(format.Auto{}, "$1"),
		"matching by name":               {Select: []string{"$1"}, Match: format.ByName},
	} {
		laketest.Says(t, laketest.Err(l.Copy(t.Context(), laketest.FromIn(c))), want)
		laketest.Says(t, laketest.Err(l.CreatePipe(t.Context(), "p", laketest.FromIn(c))), want)
	}
}

func TestSelectKeepsOrderAcrossChunks(t *testing.T) {
	const rows = 300_000
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, "%d,%s\n", i+1, map[bool]string{true: "x", false: "1"}[i%100_000 == 99_999])
	}
	l := laketest.New(t, "same BOOLEAN, n INT")
	l.Put("x.csv", text.String())
	result := l.Load(selecting(nil, "$1::INT = METADATA$FILE_ROW_NUMBER", "IFF(TRUE, $2::INT, 0)"))
	laketest.Equal(t, strings.Count(l.Rows("same"), "true"), rows-3)
	laketest.Equal(t, faultsOf(t, l, result), "100038@100000/100000:n 100000,x; 100038@200000/200000:n 200000,x; 100038@300000/300000:n 300000,x")
}

func TestAPipeCallsAGoFunction(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{Functions: map[string]any{"mask": func(s string) (string, error) {
		if !strings.Contains(s, "@") {
			return "", errors.New("no address")
		}
		return "***" + s[strings.Index(s, "@"):], nil
	}}}).Define("mail TEXT")
	p, err := l.CreatePipe(t.Context(), "p", laketest.FromIn(selecting(nil, "Mask($1)")), pipe.Options{AutoIngest: true})
	laketest.Check(t, err)
	l.Put("x.csv", "al@x.org\nnobody\n")
	laketest.Check(t, p.Drain(t.Context()))
	laketest.Equal(t, l.Rows(), "***@x.org")
}

func TestDefaultsThatVary(t *testing.T) {
	l := laketest.Open(t, t.TempDir(), penstock.Options{})
	var err error
	l.T, err = l.CreateTable(t.Context(), "t", []table.Column{
		{Name: "id", Type: format.Int, NotNull: true, AutoIncrement: table.AutoIncrement{Start: 10, Step: 5}},
		{Name: "key", Type: format.Varchar, Default: "UUID_STRING()"}, {Name: "n", Type: format.Int},
	})
	laketest.Check(t, err)
	listed := pipe.Copy{Columns: []string{"n"}}
	l.Put("1.csv", "1\n2\n")
	laketest.Check(t, laketest.Err(l.Preview(t.Context(), laketest.FromIn(listed), 2)))
	l.Load(listed)
	l.Reopen(penstock.Options{})
	c, err := l.OpenChannel(t.Context(), l.T, "c", channel.Options{Strict: true})
	laketest.Check(t, err)
	laketest.Check(t, c.Append(t.Context(), "1", channel.NDJSON([]byte(`{"n":3}`+"\n"+`{"id":1,"n":4}`+"\n"+`{"n":5}`))))
	laketest.Check(t, laketest.Err(c.Flush(t.Context())))
	laketest.Equal(t, l.Rows("id", "n"), "10|1 15|2 20|3 1|4 25|5")
	keys := map[string]bool{}
	for key := range strings.FieldsSeq(l.Rows("key")) {
		keys[key] = true
	}
	laketest.Equal(t, len(keys), 5)
}

// The parser finds paths itself unless $1 is also wanted whole, and both ways must agree.
func TestPathsAreFoundAlikeByTheParserAndByExpressions(t *testing.T) {
	records := strings.Join([]string{
		`{"a":{"b":[1,{"c":"x"}],"c":2},"b":3}`, `{"b":{"a":1},"\u0061":{"b":[null,{"\u0063":"\n"}]}}`, `{"a":[{"b":1}],"":7}`, `[{"a":1},[2]]`,
		`{"a":{"b":[5],"b":[6]},"b":null}`, "{\"a\": {\n\"b\": [ 7,\n{ } ] } }", `{"a":{"b":[017]}}`, `{"a":{"b":[8`, `{}`, `"a"`,
	}, "\n")
	paths := []string{`$1:a`, `$1:a.b[0]`, `$1:a.b[1].c`, `$1:b`, `$1[0]`, `$1['']`}
	for _, f := range []format.JSON{{}, {AllowDuplicate: true, StripNulls: true, EnableOctal: true}} {
		var results []string
		for _, last := range []string{`TRUE`, `$1 IS NOT NULL`} {
			l := laketest.New(t, "a VARIANT, b VARIANT, c VARIANT, d VARIANT, e VARIANT, f VARIANT, last BOOLEAN")
			l.Put("a.json", records)
			faults := faultsOf(t, l, l.Load(selecting(f, append(paths, last)...)))
			results = append(results, l.Rows()+faults)
		}
		laketest.Equal(t, results[0], results[1])
		laketest.Equal(t, strings.HasPrefix(results[0], `{"b":[1,{"c":"x"}],"c":2}|1|"x"|3|NULL|NULL|true `), true)
	}
}
