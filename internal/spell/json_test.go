package spell_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/penstock/penstock/internal/spell"
)

func TestAMapOverSlicedEntries(t *testing.T) {
	mapType := arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64)
	const pairs = `[{"key":"a","value":1},{"key":"b","value":2},{"key":"c","value":3}]`
	entries, _, err := array.FromJSON(memory.DefaultAllocator, mapType.Elem(), strings.NewReader(pairs))
	if err != nil {
		t.Fatal(err)
	}
	offsets := memory.NewBufferBytes(arrow.Int32Traits.CastToBytes([]int32{0, 2}))
	sliced := array.NewSlice(entries, 1, 3).Data()
	values := array.NewMapData(array.NewData(mapType, 1, []*memory.Buffer{nil, offsets}, []arrow.ArrayData{sliced}, 0, 0))
	got, err := spell.Style{}.JSON(values, false)(nil, 0)
	if want := `{"b":2,"c":3}`; err != nil || string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
