package typed

import (
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// A clock that shows a year outside 1 to 9999 is left to the parser.
const (
	firstSecond = -62135596800
	lastSecond  = 253402300799

	secondsPerDay = 24 * 60 * 60
)

// setTime stores a time with every digit and the offset that its text would have.
func setTime(v *column.Vector, row int, t time.Time) (isInRange bool) {
	offset := 0
	if t.Location() != time.UTC {
		_, offset = t.Zone()
	}
	if offset%60 != 0 { // as types.WithWritableOffset has it
		offset = 0
	}
	seconds, nanos := t.Unix(), uint32(t.Nanosecond())
	wall := seconds + int64(offset)
	if wall < firstSecond || wall > lastSecond || max(offset, -offset) > types.MaxOffset {
		return false
	}
	v.Int64s[row] = seconds*1e6 + int64(nanos/1000)
	if extra := types.NewExtra(offset, int(nanos%1000)); extra != 0 {
		setExtra(v, row, extra)
	}
	return true
}

// setExtra makes room for every row at once, since times that have an Extra seldom come alone.
func setExtra(v *column.Vector, row int, extra types.Extra) {
	if len(v.Extras) == 0 {
		clear(resize(&v.Extras, len(v.Int64s)))
	}
	v.Extras[row] = extra
}

// scaleToMicros converts a vector whose Int64s are counts of another unit.
func scaleToMicros(v *column.Vector, unit arrow.TimeUnit) (isInRange bool) {
	if unit == arrow.Nanosecond { // any such count is in range
		for row, count := range v.Int64s {
			nanos := (count%1000 + 1000) % 1000
			v.Int64s[row] = count / 1000
			if count < 0 && nanos > 0 {
				v.Int64s[row]--
			}
			if nanos != 0 {
				setExtra(v, row, types.NewExtra(0, int(nanos)))
			}
		}
		return true
	}
	perSecond := int64(time.Second / unit.Multiplier())
	if !isWithin(v.Int64s, firstSecond*perSecond, (lastSecond+1)*perSecond-1) {
		return false
	}
	if micros := unit.Multiplier().Microseconds(); micros > 1 {
		for row := range v.Int64s {
			v.Int64s[row] *= micros
		}
	}
	return true
}
