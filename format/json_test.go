package format_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
)

func TestJSONDocuments(t *testing.T) {
	type json = format.JSON
	const v = "v variant"
	strip := json{StripOuterArray: true}
	runExamples(t, []example{
		{"only space", json{}, v, " \n\t\r\n", ""},
		{"lines", json{}, v, "{\"a\": 1.50}\r\n\n[1e3]\n\"s\"\nnull\n-0", `[{"a": 1.50}] [[1e3]] ["s"] [null] [-0]`},
		{"concatenated", json{}, v, `{"a":1}{"a":2} [3],[4],` + "\n1 2", `[{"a":1}] [{"a":2}] [[3]] [[4]] [1] [2]`},
		{"over lines", json{}, v, "{\n  \"a\": [\n    \"x y\"\n  ]\n}\n{}", `[{"a":["x y"]}] [{}]`},
		{"array kept", json{}, v, "[1,2]", "[[1,2]]"},
		{"array stripped", strip, v, "[ {\"a\":1} ,\n[2],3 ]\n[]\n[4]{}", `[{"a":1}] [[2]] [3] [4] [{}]`},
		{"byte order mark", json{}, v, "\ufeff1", "[1]"},
		{"keep byte order mark", json{KeepBOM: true}, v, "\ufeff1", "100069@1:1"},
		{"object column", json{}, "v object", "{}\n[]\n", "[{}] 100071@2:1/v"},

		{"repeated key", strip, v, `[{"a":{"k":1,"\u006b":2}},{"k":{"k":1}}]`, `[{"k":{"k":1}}] 100069@1:14`},
		{"last key wins", json{AllowDuplicate: true}, v, `{"a":1,"b":{"c":1,"c":2},"a":3}`, `[{"b":{"c":2},"a":3}]`},
		{"strip nulls", json{StripNulls: true}, v, `{"a":null,"b":[null,{"c":null}],"d":null}`, `[{"b":[null,{}]}]`},
		{"a null that wins is stripped", json{StripNulls: true, AllowDuplicate: true}, v, `{"a":1,"a":null}`, `[{}]`},
		{"octal", json{EnableOctal: true}, v, "[010,-07,0,0.5]\n09\n", "[[8,-7,0,0.5]] 100069@2:2"},
		{"no octal", json{}, v, "010\n", "100069@1:2"},
		{"single line", json{SingleLine: true}, v, "{\n}\n{\"a\":\n\"x\n1\n", "[1] 100069@1:2 100069@3:6 100069@4:3"},
		{"invalid UTF-8", json{}, v, "\"\xff\"\n1\n", "[1] 100144@1:1/v"},
		{"replace invalid", json{ReplaceInvalid: true}, v, "\"\xff\"", `["�"]`},

		{"bad line", json{}, v, "{\"a\":1}\n{\"a\":x}\n{\"a\":3}\n", `[{"a":1}] [{"a":3}] 100069@2:6`},
		{"line cut in a string", json{}, v, "{\"a\":\"x\n{\"a\":2}\n", `[{"a":2}] 100069@1:8`},
		{"line cut after a value", json{}, v, "{\"a\":1\n{\"a\":2,\n{\"a\":3}\n", `[{"a":3}] 100069@1:7 100069@2:8`},
		{"line cut before a value", json{}, v, "{\"a\":\n{\"a\":2}\n{\"a\":3}\n", `[{"a":2}] [{"a":3}] 100069@1:6`},
		{"lines cut one after another", json{}, v, "{\"a\":\n{\"a\":\n{\"a\":3}\n{\"a\":4}\n", `[{"a":3}] [{"a":4}] 100069@1:6 100069@2:6`},
		{"declared lines never fail the file", json{SingleLine: true}, v, "{} {x} {}\n[]", "[{}] [[]] 100069@1:5"},
		{"last line cut", json{}, v, "{\"a\":1}\n{\"a\":", `[{"a":1}] 100069@2:6`},
		{"a good start is not a row", json{}, v, "2024-01-01 log\n{\"a\":1}}\n{\"a\":1},\"b\":2}\n1\n", "[1] 100069@1:5 100069@2:8 100069@3:9"},
		{"bad value over lines", json{}, v, "{}\n{\n \"a\": x,\n \"b\": [\n1\n]\n}\n{}", "[{}] !100069@3:7"},
		{"bad first line of a value", json{}, v, "{\"a\": x,\n\"b\": 1}\n{}", "!100069@1:7"},
		{"bad element of a kept array", json{}, v, "[\n{\"a\":x}\n]", "!100069@2:6"},
		{"bad element of an inner array", json{}, v, "{\"d\":[\n{\"a\":x},\n{\"a\":2}\n]}", "!100069@2:6"},
		{"bad value within a line", json{}, v, `{"a":1}{"a":x}{"a":3}`, `[{"a":1}] !100069@1:13`},
		{"bad element", strip, v, "[1,\nx,\n3]", "[1] !100069@2:1"},
		{"trailing comma", strip, v, "[1,]", "[1] !100069@1:4"},
		{"array cut in an element", strip, v, "[1,2", "[1] !100069@1:5"},
		{"array cut after a comma", strip, v, "[1, ", "[1] !100069@1:5"},
	})
}

func TestJSONByName(t *testing.T) {
	type json = format.JSON
	const ab = "a int, b text"
	runExamples(t, []example{
		{"escapes", json{}, "b text", `{"b":"\"\\\/\n\u00e9\ud83d\ude00"} {"b":""}`, "[\"\\/\né😀] []"},
		{"half a surrogate pair", json{}, "b text", `{"b":"\ud83d"}`, "100144@1:6/b"},
		{"anything as text", json{}, "b text", `{"b":1.50} {"b":true} {"b":{"k": [1]}}`, `[1.50] [true] [{"k": [1]}]`},
		{"numbers", json{}, "a number(20,2), b float", `{"a":123456789012345678.905,"b":"1e3"}`, "[123456789012345678.91|1000]"},
		{"booleans", json{}, "a boolean", `{"a":true} {"a":"no"} {"a":-0.0e5} {"a":0.2}`, "[true] [false] [false] [true]"},
		{"times", json{DateFormat: "DD/MM/YYYY"}, "a date, b timestamp_tz", `{"a":"02/03/2024","b":1700000000123}`, "[2024-03-02|2023-11-14T22:13:20.123Z]"},
		{"variants", json{}, "a variant, b array", `{"a":"x\n","b":[1]} {"a":null,"b":null}`, `["x\n"|[1]] [null|∅]`},
		{"strip nulls", json{StripNulls: true}, "a variant, b int", `{"a":null} {"a":{"k":null}}`, "[∅|∅] [{}|∅]"},
		{"octal", json{EnableOctal: true}, ab, `{"a":010}`, "[8|∅]"},
		{"trim and null if", json{TrimSpace: true, NullIf: []string{"-"}}, ab, `{"a":" - ","b":" x "}`, "[∅|x]"},
		{"wrong kind", json{}, ab, "{\"a\":[1]}\n{\"a\":true}\n{\"b\":\"é\",\"a\":\"x\"}\n", "100071@1:6/a 100071@2:6/a 100038@3:14/a"},
		{"not null", json{}, "a int!, b text", `{"b":"x"}`, "100072@1:1/a"},
		{"not an object", json{}, ab, "[{\"a\":1}]\n7\n", "100071@1:1 100071@2:1"},
		{"no key matches", json{}, ab, `{"z":1}`, "100080@1:1"},
		{"repeated key", json{}, ab, "{\"a\":1,\"a\":2}\n{\"a\":1,\"A\":2}\n{\"a\":1,\"z\":{\"k\":1,\"k\":2}}", "100069@1:8 100069@2:2/a 100069@3:19"},
		{"last key wins", json{AllowDuplicate: true}, ab, `{"a":[],"A":2}`, "[2|∅]"},
	})
	runExamplesWith(t, byName, []example{
		{"any order and case", json{}, ab, `{"a":1,"b":"x"} {"B":"y","z":[],"\u0061":2} {"a":null} {}`, "[1|x] [2|y] [∅|∅] [∅|∅]"},
	})
}

func TestJSONWarnsOfWhatItDrops(t *testing.T) {
	got := input{
		text: `{"z":1,"t":"10:00:00.1234567"}` + "\n" + `{"t":"10:00","y":2}`, format: format.JSON{}, columns: columns("t time"), options: byName,
	}.readEveryWay(t, 1, 20)
	want := []string{`not loaded, because no column has that name: "y", "z"`, `values were rounded or cut to fit their type in: "t"`}
	if !slices.Equal(got.Warnings, want) {
		t.Errorf("got %q", got.Warnings)
	}
}

func TestJSONByPositionNeedsOneVariant(t *testing.T) {
	_, err := format.NewReader(t.Context(), nil, format.JSON{}, textColumns(2), &format.ReaderOptions{Match: format.ByPosition})
	if err == nil || !strings.Contains(err.Error(), "exactly one VARIANT") {
		t.Errorf("got %v", err)
	}
}

func TestJSONObjectsWithManyKeys(t *testing.T) {
	var members strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&members, `"a_rather_long_key_%05d_name":%d,`, i, i)
	}
	text := "{" + members.String() + `"a":1}` + "\n{" + members.String() + `"a":2,"a_rather_long_key_12345_name":0}`
	got := input{text: text, format: format.JSON{}, columns: columns("a int, a_rather_long_key_00007_name int"), options: byName}.readEveryWay(t, 1<<16)
	if len(got.Rows) != 1 || !slices.Equal(got.Rows[0], []string{"1", "7"}) || len(got.Rejects) != 1 || !strings.Contains(got.Rejects[0].Message, "12345") {
		t.Errorf("got %s", got)
	}
}
