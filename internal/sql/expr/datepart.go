package expr

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// datePart is a unit of time, or some other figure that a moment has.
type datePart struct {
	names string // the first is the usual one
	of    func(time.Time) int
	// A unit has one of these lengths.
	months, days int64
	span         time.Duration
}

func (p *datePart) isUnit() bool { return p.months+p.days != 0 || p.span != 0 }

func isoWeek(t time.Time) int {
	_, week := t.ISOWeek()
	return week
}

func isoYear(t time.Time) int {
	year, _ := t.ISOWeek()
	return year
}

func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

func offsetOf(t time.Time) int {
	_, seconds := t.Zone()
	return seconds
}

var dateParts = []datePart{
	{names: "YEAR Y YY YYY YYYY YR YEARS YRS", months: 12, of: time.Time.Year},
	{names: "QUARTER Q QTR QTRS QUARTERS", months: 3, of: func(t time.Time) int { return (int(t.Month()) + 2) / 3 }},
	{names: "MONTH MM MON MONS MONTHS", months: 1, of: func(t time.Time) int { return int(t.Month()) }},
	{names: "WEEK W WK WEEKS WEEKOFYEAR WOY WY WEEKISO WEEK_ISO", days: 7, of: isoWeek},
	{names: "DAY D DD DAYS DAYOFMONTH", days: 1, of: time.Time.Day},
	{names: "HOUR H HH HR HOURS HRS", span: time.Hour, of: time.Time.Hour},
	{names: "MINUTE M MI MIN MINUTES MINS", span: time.Minute, of: time.Time.Minute},
	{names: "SECOND S SEC SECONDS SECS", span: time.Second, of: time.Time.Second},
	{names: "MILLISECOND MS MSEC MILLISECONDS", span: time.Millisecond, of: func(t time.Time) int { return t.Nanosecond() / 1e6 }},
	{names: "MICROSECOND US USEC MICROSECONDS", span: time.Microsecond, of: func(t time.Time) int { return t.Nanosecond() / 1e3 }},
	{names: "NANOSECOND NS NSEC NANOSEC NSECOND NANOSECONDS NANOSECS NSECONDS", span: time.Nanosecond, of: time.Time.Nanosecond},
	{names: "DAYOFWEEK WEEKDAY DOW DW", of: func(t time.Time) int { return int(t.Weekday()) }},
	{names: "DAYOFWEEKISO WEEKDAY_ISO DOW_ISO DW_ISO", of: isoWeekday},
	{names: "DAYOFYEAR YEARDAY DOY DY", of: time.Time.YearDay},
	{names: "YEAROFWEEK YEAROFWEEKISO", of: isoYear},
	{names: "TIMEZONE_HOUR TZH", of: func(t time.Time) int { return offsetOf(t) / 3600 }},
	{names: "TIMEZONE_MINUTE TZM", of: func(t time.Time) int { return offsetOf(t) / 60 % 60 }},
}

// epochParts count from 1970. Each has the digits of a second's fraction that it keeps.
var epochParts = map[string]int{
	"EPOCH": 0, "EPOCH_SECOND": 0, "EPOCH_SECONDS": 0, "EPOCH_MILLISECOND": 3, "EPOCH_MILLISECONDS": 3,
	"EPOCH_MICROSECOND": 6, "EPOCH_MICROSECONDS": 6, "EPOCH_NANOSECOND": 9, "EPOCH_NANOSECONDS": 9,
}

func partNamed(name string) (*datePart, error) {
	var usual []string
	for i := range dateParts {
		names := strings.Fields(dateParts[i].names)
		if slices.Contains(names, strings.ToUpper(name)) {
			return &dateParts[i], nil
		}
		usual = append(usual, names[0])
	}
	return nil, fmt.Errorf("%s is no part of a date or a time%s", types.Quote(name), syntax.Nearest(name, usual))
}

// part returns the part of that name, which values of the kind must have.
func (c *call) part(name string, k types.Kind) *datePart {
	p, err := partNamed(name)
	switch {
	case err != nil:
		c.failf(syntax.CodeArgument, "%w", err)
		return &dateParts[0]
	case k == types.Time && p.span == 0:
		c.failf(syntax.CodeTypes, "a TIME has no %s", strings.ToUpper(name))
	}
	return p
}

// unit is part for one that has a length.
func (c *call) unit(name string, k types.Kind) *datePart {
	p := c.part(name, k)
	if !p.isUnit() {
		c.failf(syntax.CodeArgument, "%s is no unit of time", strings.ToUpper(name))
	}
	return p
}

const (
	secondsPerDay = 24 * 60 * 60
	microsPerDay  = secondsPerDay * 1_000_000
	// farthest is more days than lie between any two dates.
	farthest = 20_000 * 366
)

func floorDiv(x, y int64) int64 { return (x - (x%y+y)%y) / y }

// add goes by the calendar for a day or more, and keeps within a shorter month.
func (p *datePart) add(t time.Time, n int64) (_ time.Time, ok bool) {
	if p.span != 0 {
		micros, ok := multiply(n, p.span.Microseconds())
		nanos := int64(t.Nanosecond() % 1000)
		if p.span < time.Microsecond {
			micros, nanos = n/1000, nanos+n%1000
		}
		sum := time.UnixMicro(t.UnixMicro() + micros).Add(time.Duration(nanos))
		return sum.In(t.Location()), ok && magnitude(micros) < farthest*microsPerDay
	}
	if magnitude(n) > farthest {
		return t, false
	}
	if n == 0 { // t may be the second of two instants that show the same time
		return t, true
	}
	year, month, day := t.Date()
	month += time.Month(n * p.months)
	day = min(day, time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()) + int(n*p.days)
	wall := time.Date(year, month, day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
	return whenClockShows(wall, t.Location()), true
}

// whenClockShows returns the instant at which a zone's clock shows what wall does
// in UTC. As in a cast, a skipped time moves forward and a repeated time is the
// first. time.Date promises neither.
func whenClockShows(wall time.Time, zone *time.Location) time.Time {
	return time.Unix(convert.InstantIn(zone, wall.Unix()), int64(wall.Nanosecond())).In(zone)
}

// truncate returns the start of the unit that t is in. A week starts on Monday.
func (p *datePart) truncate(t time.Time) time.Time {
	year, month, day := t.Date()
	switch {
	case p.span != 0:
		offset := time.Duration(offsetOf(t)) * time.Second
		return t.Add(offset).Truncate(p.span).Add(-offset)
	case p.months != 0:
		month, day = month-(month-1)%time.Month(p.months), 1
	default:
		day -= (isoWeekday(t) - 1) % int(p.days)
	}
	return whenClockShows(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), t.Location())
}

// between counts the starts of a unit that are passed from a to b.
func (p *datePart) between(a, b time.Time) (_ int64, ok bool) {
	a, b = p.truncate(a), p.truncate(b)
	switch micros := b.UnixMicro() - a.UnixMicro(); {
	case p.months != 0:
		return int64(12*(b.Year()-a.Year())+int(b.Month()-a.Month())) / p.months, true
	case p.days != 0:
		return (dayOf(b) - dayOf(a)) / p.days, true
	case p.span < time.Microsecond:
		passed := b.Sub(a) // which stops at the limits of a Duration
		return int64(passed), a.Add(passed).Equal(b)
	default:
		return micros / p.span.Microseconds(), true
	}
}

// wallMicros counts from 1970 to what the clock shows.
func wallMicros(t time.Time) int64 { return t.UnixMicro() + int64(offsetOf(t))*1e6 }
func dayOf(t time.Time) int64      { return floorDiv(wallMicros(t), microsPerDay) }
