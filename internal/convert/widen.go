package convert

import (
	"math"
	"strconv"

	"github.com/penstock/penstock/internal/raw"
)

// Widen returns the float that the text of a float32 is read as: 0.1, and not 0.100000001.
func Widen(f float32) float64 {
	if wide, ok := widenPlain(math.Abs(float64(f))); ok {
		return math.Copysign(wide, float64(f))
	}
	var room [32]byte
	wide, _ := strconv.ParseFloat(raw.String(strconv.AppendFloat(room[:0], float64(f), 'e', -1, 32)), 64) // strconv reads all that it writes
	return wide
}

// widenPlain rounds a float32 of everyday size to more and more digits, until those give it
// back. It starts with six, since no two numbers of six digits have the same float32. It
// leaves every tie to strconv.
func widenPlain(size float64) (_ float64, ok bool) {
	const belowFloat32, halfway = 1<<29 - 1, 1 << 28 // of the bits of a float64
	if size == 0 {
		return 0, true
	}
	if !(size >= 1e-4 && size < 1e6) {
		return 0, false
	}
	scale := 1.0
	for size*scale < 1e5 {
		scale *= 10
	}
	for ; size*scale < 1e9; scale *= 10 {
		scaled := size * scale // exact, as 24 bits times at most 28
		digits := math.RoundToEven(scaled)
		wide := digits / scale
		if math.Abs(scaled-digits) == 0.5 || math.Float64bits(wide)&belowFloat32 == halfway {
			return 0, false
		}
		if float64(float32(wide)) == size {
			return wide, true
		}
	}
	return 0, false
}
