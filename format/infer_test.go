package format_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
)

func infer(t *testing.T, f format.Format, options *format.InferOptions, texts ...string) *format.Schema {
	t.Helper()
	all := &format.Schema{}
	for _, text := range texts {
		schema, err := format.Infer(t.Context(), strings.NewReader(text), f, options)
		if err != nil {
			t.Fatal(err)
		}
		all.Merge(schema)
	}
	return all
}

func TestInferredTypesDamageNoValue(t *testing.T) {
	for values, want := range map[string]format.Type{
		"1|-2": "INT", "007|1": "VARCHAR", "+15551234": "VARCHAR", "12345678901234567890": "NUMBER(38,0)", strings.Repeat("9", 39): "VARCHAR",
		"1|.5": "NUMBER(38,9)", "0.1234567890123": "NUMBER(38,19)", "1e3|2.5": "FLOAT", "1e3|12345678901234567891": "VARCHAR", "1e999": "VARCHAR",
		"2310009E13": "VARCHAR", "1.5|NaN|-inf": "FLOAT", "true|FALSE": "BOOLEAN", "yes|no": "VARCHAR", "1|true": "VARCHAR", "": "VARCHAR",
		"2024-02-29": "DATE", "2023-02-29": "VARCHAR", "2024-01-01|2024-01-01 10:00": "TIMESTAMP_NTZ", "2024-01-01T10:00:00+01:00": "TIMESTAMP_TZ",
		"2024-01-01T10:00:00Z|2024-01-01T10:00:00": "VARCHAR", "2024-01-01 10:00:00.123456789": "TIMESTAMP_NTZ(9)", "20240101": "INT",
		"09:30:00|1:05 PM": "TIME", "12:34": "VARCHAR", "09:30:00+01:00": "VARCHAR", "03/04/2026": "VARCHAR", "03/04/2026|03/14/2026": "DATE",
	} {
		text := strings.ReplaceAll(values, "|", "\n") + "\n"
		if got := infer(t, format.CSV{}, nil, text).Columns(); len(got) != 1 || got[0] != (format.Column{Name: "c1", Type: want}) {
			t.Errorf("%s: got %v, want %s", values, got, want)
		}
	}
}

func TestInfer(t *testing.T) {
	late := "n\n" + strings.Repeat("1\n", 5000) + "x\n"
	for _, c := range []struct {
		format  format.Format
		maxRows int64
		texts   []string
		want    string
	}{
		{format.CSV{Header: true}, 0, []string{late}, "n VARCHAR"},
		{format.CSV{Header: true}, 5000, []string{late}, "n INT"},
		{format.CSV{Header: true, DateFormat: "YYYYMMDD", NullIf: []string{"NA"}}, 0, []string{"d,n\n20240131,NA\nbad\n20240201,5\n"}, "d DATE, n INT"},
		{format.CSV{Ragged: true}, 0, []string{"1\n2,x\n"}, "c1 INT, c2 VARCHAR"},
		{format.JSON{}, 0, []string{`{"a":1,"b":"1","c":null,"d":[1],"e":1} {"A":1.5,"e":"x","f":"2024-01-01"}`},
			"a NUMBER(38,9), b VARCHAR, c VARIANT, d VARIANT, e VARIANT, f DATE"},
		{format.JSON{}, 0, []string{`{"a":1,"A":2}`}, "document VARIANT"},
		{format.JSON{}, 0, []string{`{"":1}`}, "document VARIANT"},
		{format.JSON{}, 0, []string{`{}`}, "document VARIANT"},
		{format.XML{}, 0, []string{`<a/>`}, "document VARIANT"},
		{format.Auto{}, 0, []string{"a,b\n1,2\n", "", `{"B":{"k":1},"c":true}`}, "a INT, b VARCHAR, c BOOLEAN"},
		{format.Auto{}, 0, []string{""}, ""},
	} {
		if got := showColumns(infer(t, c.format, &format.InferOptions{MaxRows: c.maxRows}, c.texts...)); got != c.want {
			t.Errorf("%v of %.80q: got %s, want %s", c.format, c.texts, got, c.want)
		}
	}
}

func TestInferNamesAFaultOfTheFile(t *testing.T) {
	for _, c := range []struct {
		format     format.Format
		text, want string
	}{
		{format.CSV{Header: true}, "a,A\n1,2\n", "UniqueNames"},
		{format.CSV{}, "1\n\"2\n", "never closed"},
		{format.CSV{}, "PAR1\x15\x00\x15", "this is Parquet, not CSV"},
		{format.JSON{}, "{'a': 1}\n{'a': 2}\n", "bad JSON"},
		{format.Parquet{}, "a,b\n1,2\n", "this is plain text, not Parquet"},
	} {
		_, err := format.Infer(t.Context(), strings.NewReader(c.text), c.format, &format.InferOptions{Name: "f"})
		if fault, ok := errors.AsType[*format.RowError](err); !ok || fault.File != "f" || !strings.Contains(fault.Message, c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}
