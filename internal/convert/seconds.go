package convert

import (
	"bytes"
	"math"
	"strconv"
	"time"
)

// FractionalSeconds reads a number that has a fraction or an exponent as seconds
// since 1970, to the nanosecond. It refuses an integer, whose unit depends on its size.
func FractionalSeconds(number []byte) (_ time.Time, ok bool) {
	const millennium = 31_536_000_000 // from here on, the number may be in a finer unit
	if !bytes.ContainsAny(number, ".eE") || len(bytes.Trim(number, "0123456789+-.eE")) > 0 {
		return time.Time{}, false
	}
	approximate, err := strconv.ParseFloat(string(number), 64)
	if err != nil || math.Abs(approximate) >= millennium {
		return time.Time{}, false
	}
	if bytes.ContainsAny(number, "eE") { // as Java writes a double
		number = strconv.AppendFloat(nil, approximate, 'f', -1, 64)
	}
	negative, number := cutSign(number)
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	var seconds, nanos int64
	for _, digit := range whole {
		seconds = 10*seconds + int64(digit-'0')
	}
	for i := range 9 {
		nanos *= 10
		if i < len(fraction) {
			nanos += int64(fraction[i] - '0')
		}
	}
	if negative {
		seconds, nanos = -seconds, -nanos
	}
	return time.Unix(seconds, nanos).UTC(), true
}

// parseFractionalEpoch takes only seconds of nine or ten digits, since a smaller
// number, such as a spreadsheet's 46053.5, is seldom a time in 1970.
func parseFractionalEpoch(text []byte) (reading, outcome) {
	t, ok := FractionalSeconds(text)
	if size := max(t.Unix(), -t.Unix()); !ok || size < 1e8 || size >= 1e10 {
		return reading{}, malformed
	}
	return reading{wall: t.Unix(), nanos: t.Nanosecond(), hasOffset: true, isEpoch: true}, converted
}
