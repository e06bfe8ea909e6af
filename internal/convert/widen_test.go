package convert_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/penstock/penstock/internal/convert"
)

func TestWidenAgreesWithTheText(t *testing.T) {
	check := func(bits uint32) {
		f := math.Float32frombits(bits)
		want, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64)
		if got := convert.Widen(f); math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%v became %v", want, got)
		}
	}
	for bits := math.Float32bits(5e-5); bits < math.Float32bits(2e6); bits += 1009 {
		check(bits)
	}
	for round := range uint32(1 << 16) { // with every power of two, sign, infinity and NaN
		check(round << 16)
		check(round<<16 - 1)
	}
}
