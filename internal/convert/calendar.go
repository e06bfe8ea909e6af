package convert

import "time"

const secondsPerDay = 24 * 60 * 60

// moment is a date and a time of day as written, not yet checked.
type moment struct {
	year, month, day     int
	hour, minute, second int
	nanos                int
	fractionDigits       int // as written
	offset               int // seconds east of UTC
	hasOffset            bool
	signedYear           bool // the year may be zero or negative
	twelveHour           bool // AM or PM was given
	afternoon            bool
	order                orders
}

// startOf1970 supplies the parts that a text leaves out.
var startOf1970 = moment{year: 1970, month: 1, day: 1}

// Both are by month, from 1, and 16 long so that four bits need no bounds check.
var (
	monthLengths  = [16]uint8{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	daysFromMarch = [16]uint16{0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275}
)

// daysSince1970 counts in the Gregorian calendar, from year -9999 on. Its
// years start in March, which puts a leap day last.
func daysSince1970(year, month, day int) int {
	const (
		shift     = 10000 // whole 400-year cycles, to keep the year positive
		daysShift = shift/400*146097 + 719469
	)
	y := uint32(year + shift + (month-3)>>8)
	centuries := y / 100
	return int(y*1461/4-centuries+centuries/4) + int(daysFromMarch[month&15]) + day - daysShift
}

// wall returns the seconds from 1970 to the reading of the clock, if there is
// such a reading.
func (m *moment) wall() (seconds int64, ok bool) {
	hour := m.hour
	if m.twelveHour {
		if !within(hour, 1, 12) {
			return 0, false
		}
		if hour %= 12; m.afternoon {
			hour += 12
		}
	}
	if !m.dateExists() || hour > 23 || m.minute > 59 || m.second > 59 {
		return 0, false
	}
	return int64(daysSince1970(m.year, m.month, m.day))*secondsPerDay + int64(hour*3600+m.minute*60+m.second), true
}

func (m *moment) dateExists() bool {
	if m.year < 1 && !m.signedYear || !within(m.month, 1, 12) {
		return false
	}
	if m.month == 2 && m.day == 29 {
		return m.year%4 == 0 && (m.year%100 != 0 || m.year%400 == 0)
	}
	return within(m.day, 1, int(monthLengths[m.month]))
}

// InstantIn returns when the clocks of a zone show wall. Around a change of
// offset it takes the old one: a repeated time is its first occurrence, and a
// skipped one moves forward. time.Date promises neither.
func InstantIn(zone *time.Location, wall int64) int64 {
	if isUTC(zone) {
		return wall
	}
	offsetAt := func(seconds int64) int64 {
		_, offset := time.Unix(seconds, 0).In(zone).Zone()
		return int64(offset)
	}
	old := offsetAt(wall - secondsPerDay)
	if next := offsetAt(wall - old); next != old && offsetAt(wall-next) == next {
		return wall - next
	}
	return wall - old
}

func isUTC(zone *time.Location) bool { return zone == nil || zone == time.UTC }

// floorDiv divides by a positive b, rounding down, so the rest is never negative.
func floorDiv(a, b int64) (quotient, rest int64) {
	if a%b < 0 {
		return a/b - 1, a%b + b
	}
	return a / b, a % b
}
