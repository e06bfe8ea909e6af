package format_test

import (
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
)

func TestAFieldWithNoColumnIsRejected(t *testing.T) {
	const ab = "a int, b int"
	plain := strings.Repeat(`{"a":1,"z":null}`+"\n", 4)
	runExamples(t, []example{
		{"in a header", format.CSV{Header: true}, ab, "a,z\n1,2\n", "!100001@1:1"},
		{"under no name", format.CSV{Header: true}, ab, "a,b,\n1,2,\n3,4,5\n6,7,\"\"\n", "[1|2] [6|7] 100001@3:5"},
		{"under no name, with Ragged", format.CSV{Header: true, Ragged: true}, ab, "a,b,\n3,4,5\n", "[3|4]"},
		{"the first of several keys", format.JSON{}, ab, `{"a":1,"y":2,"z":3} {"b":4}`, "[∅|4] 100001@1:8"},
		{"among records of its shape", format.JSON{}, ab, plain + `{"a":2,"z":0}` + "\n" + plain, strings.Repeat("[1|∅] ", 8) + "100001@5:8"},
		{"a null that is all of its record", format.JSON{}, ab, `{"z":null}`, "100080@1:1"},
		{"in Avro", format.Avro{}, "a int, c int", avroHeader(avroRecord(`"int"`, `"int"`)) + avroBlock(1, 1, 2), "!100001@0:0"},
		{"in ORC", format.ORC{}, "open text, b int", orcTable(1, orcStrings("open", "a"), orcStrings("z", "b")).String(), "!100001@0:0"},
	})
}

func TestALoneFieldFillsTheLoneColumnOfItsName(t *testing.T) {
	runExamples(t, []example{
		{"Avro", format.Avro{}, "A variant", avroField(`"int"`, 7), "[7]"},
		{"Avro of another name", format.Avro{}, "v variant", avroField(`"int"`, 7), `[{"a":7}]`},
		{"ORC", format.ORC{}, "a variant", orcTable(1, orcStrings("a", "x")).String(), `["x"]`},
		{"JSON, where the record may be the value", format.JSON{}, "a variant", `{"a":7}`, `[{"a":7}]`},
	})
}
