package jsonscan_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/jsonscan"
)

func TestPathsByShapeAreThoseThatAScanFinds(t *testing.T) {
	key := func(name string) jsonscan.Step { return jsonscan.Step{Key: name, Index: jsonscan.ByKey} }
	var paths jsonscan.Paths
	for _, path := range [][]jsonscan.Step{{key("a")}, {key("b"), key("a")}, {key("c"), {Index: 1}}, {key("absent")}} {
		paths.Add(path)
	}
	shapes := []string{
		`{"a":%s,"b":{"a":%s},"c":[%s,%s]}`,
		`{"a":%s,"b":{"x":%s},"c":[%s],"d":%s}`,
		`{"b":{"a":%s,"c":[%s,%s]},"\u0061":%s}`,
		`{"a":%s,"b":%s,"c":[%s,%s,1]}`,
	}
	values := []string{"1", "12345678", "123456789", "0", "-1", "1.5", "1234567.12345678", "1e3", `"a"`, `"\""`, "null", "true",
		"{}", `{"a":2}`, "[1,2]", "1.", "01", "1.2.3", `"`}
	random := rand.New(rand.NewPCG(1, 2))
	value := func() string { return values[random.IntN(1+random.IntN(len(values)))] }

	var scanner jsonscan.Scanner
	var learned jsonscan.Shapes
	followed := 0
	const rounds = 20_000
	for range rounds {
		document := fmt.Sprintf(shapes[random.IntN(len(shapes))], value(), value(), value(), value())
		data := []byte(document + strings.Repeat(" ", 20))
		scanner.Reset(data)
		got, want := make([][]byte, paths.Len()), make([][]byte, paths.Len())
		end := scanner.Follow(&learned, 0, got)
		wantEnd, notes := scanner.Find(0, &paths, want)
		switch {
		case end > 0 && (end != wantEnd || !reflect.DeepEqual(got, want)):
			t.Fatalf("%s: its shape ends at %d with %q, want %d with %q", document, end, got, wantEnd, want)
		case end > 0:
			followed++
		case wantEnd > 0 && notes.AsWritten():
			learned.Learn(data[:wantEnd], want)
		}
	}
	if followed < rounds/4 {
		t.Errorf("only %d of %d documents followed a shape", followed, rounds)
	}
}
