package format_test

import (
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/parse"
)

func TestPaddingAtTheEndIsNoRecord(t *testing.T) {
	nuls := strings.Repeat("\x00", 40)
	for _, end := range []string{"\r\n\x1a", "\x1a", "\n" + nuls, "\n\x1a\x1a\x1a", "\x1a" + nuls} {
		runExamples(t, []example{
			{"CSV", format.CSV{}, "a int", "1\n2" + end, "[1] [2]"},
			{"gzip", format.CSV{}, "a int", compress(t, format.Gzip, "1\n2"+end), "[1] [2]"},
			{"only a header", format.CSV{Header: true}, "a int", "a" + end, ""},
			{"JSON", format.JSON{StripOuterArray: true}, "a int", `[{"a":1},{"a":2}]` + end, "[1] [2]"},
		})
		for _, text := range []string{"id,name\n1,Al", `{"id":1,"name":"Al"}`} {
			if got, _ := loadAny(t, text+end, format.Auto{}); got != "id INT, name VARCHAR: [1|Al]" {
				t.Errorf("%q: got %s", text+end, got)
			}
		}
	}
}

func TestOtherNULsAndCtrlZsAreData(t *testing.T) {
	runExamples(t, []example{
		{"within the file", format.CSV{}, "a text", "a\x1a\n\x00\x00\x1a\nb\n", "[a\x1a] [\x00\x00\x1a] [b]"},
		{"in the last field", format.CSV{}, "a text", "a\nb\x00\x00", "[a] [b\x00\x00]"},
		{"a delimiter", format.CSV{FieldDelimiter: "\x1a"}, "a text, b text", "a\x1a", "[a|∅]"},
		{"no lines", format.CSV{RecordDelimiter: "|"}, "a text", "a|b\x1a", "[a] [b\x1a]"},
		{"nothing but NULs", format.CSV{}, "a int", "\x00\x00", "100038@1:1/a"},
	})
	got, _ := loadAny(t, "id,code\n1,A\x00\x00\x00\n2,BC\x00\x00\n", format.Auto{})
	if want := "id INT, code VARCHAR: [1|A\x00\x00\x00] [2|BC\x00\x00]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	long := input{text: "1\n" + strings.Repeat("\x00", 1<<20+1), format: format.CSV{}, columns: columns("a int")}
	if got := long.read(t, parse.Tuning{ChunkSize: 64 << 10}, true); got.String() != "[1] 100038@2:1/a" {
		t.Errorf("a run past the limit: got %.100q", got)
	}
}
