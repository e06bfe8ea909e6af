package format_test

import (
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format"
)

func TestNullIfMatchesNumbersByValue(t *testing.T) {
	nulls := []string{"NA", "-999", "1e20", "007", "-999.9"}
	json, parquet := format.JSON{NullIf: nulls}, format.Parquet{NullIf: nulls}
	lines := func(values ...string) string { return `{"x":` + strings.Join(values, "}\n"+`{"x":`) + "}\n" }
	cents := parquetColumn(parquetRequired(pq.Int32).logical(&pq.DecimalType{Precision: 9, Scale: 2}), parquetData(2, parquetPlain[int32](-99900, -999)))
	const singleBits = -0x3b860666 // -999.9 in 32 bits
	singles := parquetColumn(parquetRequired(pq.Float), parquetData(2, parquetPlain[int32](singleBits, 0)))
	avro := avroHeader(avroRecord(`"long"`, `["null","long","string"]`)) + avroBlock(2, -999, 1, -999, 7, 1, 7)
	orc := orcTable(2, orcColumn{name: "x", kind: orcFloat, data: parquetPlain[int32](singleBits, 0)}).String()
	for _, e := range []example{
		{"JSON", json, "x FLOAT", lines("-999", "-999.0", "-9.99e2", "1E+20", "999", "-9990", "7"), "[∅] [∅] [∅] [∅] [999] [-9990] [7]"},
		{"a JSON string must match exactly", json, "x VARCHAR", lines(`"-999"`, `"-999.0"`), "[∅] [-999.0]"},
		{"nested numbers stay", json, "x VARIANT", lines("-999", "[-999]"), "[∅] [[-999]]"},
		{"Parquet integers", parquet, "x INT", parquetOfLongs(7, -999).input(t).text, "[7] [∅]"},
		{"Parquet decimals", parquet, "x NUMBER(9,2)", cents.input(t).text, "[∅] [-9.99]"},
		{"Parquet floats", parquet, "x FLOAT", singles.input(t).text, "[∅] [0]"},
		{"Avro", format.Avro{NullIf: nulls}, "a INT, b INT", avro, "[∅|∅] [7|7]"},
		{"ORC", format.ORC{NullIf: nulls}, "x FLOAT", orc, "[∅] [0]"},
	} {
		in := input{text: e.text, format: e.format, columns: columns(e.columns), options: format.ReaderOptions{Match: format.ByName}}
		if got := in.readEveryWay(t, 1); got.String() != e.want {
			t.Errorf("%s: got %s, want %s; %v %v", e.name, got, e.want, got.Rejects, got.Fatal)
		}
	}

	schema, err := format.Infer(t.Context(), strings.NewReader(lines("-999", `"2026-01-31"`)), json, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := schema.Columns()[0].Type; got != format.Date {
		t.Errorf("dates and a number that stands for NULL are inferred as %s", got)
	}
}
