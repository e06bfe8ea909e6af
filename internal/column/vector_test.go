package column_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

const null = "(null)"

func fill(v *column.Vector, digits []string) {
	for _, text := range digits {
		n, _ := strconv.Atoi(text)
		switch {
		case text == null:
			v.AppendNulls(1)
		case v.Type.Kind == types.Varchar:
			column.AppendText(v, text)
		default:
			v.Int64s = append(v.Int64s, int64(n))
		}
	}
}

func someValues(random *rand.Rand) []string {
	choices := []string{null, "0", "-7", "123456"}
	values := make([]string, 1+random.IntN(12))
	for i := range values {
		values[i] = choices[random.IntN(len(choices))]
	}
	return values
}

func TestVectorsAgreeWithSlices(t *testing.T) {
	for _, kind := range []types.Type{types.Of(types.Int), types.Of(types.Varchar), {Kind: types.Number, Precision: 9}} {
		columns := []types.Column{{Name: "c", Type: kind}}
		for seed := range uint64(1000) {
			random := rand.New(rand.NewPCG(seed, 0))
			want, more := someValues(random), someValues(random)
			b, source := column.NewPool(columns).Get(), column.NewVector(kind)
			v := &b.Vectors[0]
			fill(v, want)
			fill(&source, more)

			from, repeats := random.IntN(len(more)+1), random.IntN(10)
			v.Append(&source, from, len(more))
			v.AppendRepeated(&source, repeats)
			want = slices.Concat(want, more[from:], slices.Repeat(more[:1], repeats))

			doomed := random.Perm(len(want))[:random.IntN(len(want)+1)]
			slices.Sort(doomed)
			v.Delete(doomed)
			for _, i := range slices.Backward(doomed) {
				want = slices.Delete(want, i, i+1)
			}
			b.Rows = len(want)
			b.Truncate(random.IntN(31))

			array := b.Record(types.Schema(columns)).Column(0)
			b.Release() // must leave the record alone
			got := make([]string, array.Len())
			for i := range got {
				got[i] = array.ValueStr(i)
			}
			if !slices.Equal(got, want[:b.Rows]) {
				t.Errorf("%s, seed %d: got %v, want %v", kind, seed, got, want[:b.Rows])
			}
		}
	}
}
