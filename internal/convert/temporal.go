package convert

import (
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// reading is a checked date and time.
type reading struct {
	wall      int64 // seconds from 1970 to what the clock shows
	nanos     int
	offset    int // seconds east of UTC
	hasOffset bool
	isEpoch   bool // it is a count since 1970, and so in UTC
	hasNanos  bool // over six digits of a fraction were written
	order     orders
}

// parseReading reads text by a model, or if that is nil by the AUTO formats of the
// kind and those that a DateOrder adds.
func parseReading(text []byte, m model, k types.Kind, dateOrder string) (reading, outcome) {
	s := scanner{text: trimSpace(text), moment: startOf1970}
	var ok bool
	switch {
	case m != nil:
		ok = s.follow(m)
	case k == types.Time:
		ok = s.autoTime()
	case dateOrder != "" && s.writtenTimestamp(dateOrder):
		ok = true
	default:
		s.at, s.moment = 0, startOf1970
		if ok = s.autoTimestamp(); !ok && (dateOrder == "" || hasEpochLength(s.text)) {
			return parseEpoch(s.text)
		}
	}
	if !ok || !s.done() {
		return reading{}, malformed
	}
	wall, ok := s.wall()
	if !ok {
		return reading{}, outOfRange
	}
	r := reading{wall: wall, nanos: s.nanos, offset: s.offset, hasOffset: s.hasOffset, order: s.order}
	r.hasNanos = s.fractionDigits > types.DefaultTimePrecision
	if s.order == bothOrders && dateOrder == EitherOrder {
		return r, ambiguous
	}
	return r, converted
}

// parseEpoch reads an integer as time since 1970, in the unit that its size suggests.
func parseEpoch(text []byte) (reading, outcome) {
	const (
		millennium  = 31_536_000_000 // in seconds; from here on a finer unit is meant
		first, last = -62135596800, 253402300799
	)
	negative, text := cutSign(text)
	digits, rest := cutDigits(text)
	if len(digits) == 0 || len(rest) > 0 {
		return reading{}, malformed
	}
	if digits = trimZeros(digits); len(digits) > len("253402300799999999999") {
		return reading{}, outOfRange
	}
	point := len(digits)
	for point > 12 {
		point -= 3
	}
	whole, _ := moreDigits(0, digits[:point])
	if whole >= millennium && len(digits)-point < 9 {
		whole, point = whole/1000, point-3
	}
	fraction, _ := moreDigits(0, digits[point:])
	r := reading{wall: int64(whole), nanos: int(fraction * powersOfTen[9-len(digits[point:])]), hasOffset: true, isEpoch: true}
	if negative {
		borrow, nanos := floorDiv(-int64(r.nanos), 1e9)
		r.wall, r.nanos = borrow-r.wall, int(nanos)
	}
	if r.wall < first || r.wall > last {
		return reading{}, outOfRange
	}
	return r, converted
}

// read is parseReading under all of the converter's options.
func (c *Converter) read(text []byte) (reading, outcome) {
	text = trimSpace(text)
	dateOrder := c.options.DateOrder
	if c.options.StrictEpochs && dateOrder == "" && !hasEpochLength(text) && isInteger(text) {
		dateOrder = EitherOrder // an integer has no day and month to put in order
	}
	r, o := parseReading(text, c.model, c.typ.Kind, dateOrder)
	if o == malformed && c.model == nil && c.options.FractionalEpochs && c.typ.Kind.IsTimestamp() {
		return parseFractionalEpoch(text)
	}
	return r, o
}

func isInteger(text []byte) bool {
	_, unsigned := cutSign(text)
	return isAllDigits(unsigned)
}

func (c *Converter) parseDate(text []byte) (int32, outcome) {
	r, o := c.read(text)
	if o.failed() {
		return 0, o
	}
	if c.options.Exact && c.changesZone(r) {
		return 0, changed
	}
	days, seconds := floorDiv(r.wall, secondsPerDay)
	if seconds != 0 || r.nanos != 0 {
		o = c.unlessExact()
	}
	return int32(days), o
}

// timeValue is a time or a timestamp as a vector holds it.
type timeValue struct {
	micros int64
	extra  types.Extra
}

func (t timeValue) store(v *column.Vector, row int) {
	v.Int64s[row] = t.micros
	v.SetExtra(row, t.extra)
}

func (c *Converter) parseTime(text []byte) (timeValue, outcome) {
	r, o := c.read(text)
	if o.failed() {
		return timeValue{}, o
	}
	days, seconds := floorDiv(r.wall, secondsPerDay)
	if c.options.Exact && (days != 0 || c.changesZone(r)) {
		return timeValue{}, changed
	}
	return c.timeOf(seconds, r.nanos, 0)
}

func (c *Converter) parseTimestamp(text []byte) (timeValue, outcome) {
	r, o := c.read(text)
	if o.failed() {
		return timeValue{}, o
	}
	return c.timestampOf(r)
}

// timestampOf returns the wall clock for NTZ, and the instant for a zoned type.
func (c *Converter) timestampOf(r reading) (timeValue, outcome) {
	if c.options.Exact && c.changesZone(r) {
		return timeValue{}, changed
	}
	if c.typ.Kind == types.TimestampNTZ {
		return c.timeOf(r.wall, r.nanos, 0)
	}
	seconds, offset := r.wall-int64(r.offset), r.offset
	if zone := c.options.Location; !isUTC(zone) {
		if !r.hasOffset {
			seconds = InstantIn(zone, r.wall)
		}
		if c.typ.Kind == types.TimestampTZ && (!r.hasOffset || r.isEpoch) {
			_, offset = time.Unix(seconds, 0).In(zone).Zone()
		}
	}
	if c.typ.Kind == types.TimestampLTZ {
		offset = 0
	}
	return c.timeOf(seconds, r.nanos, offset)
}

// timeOf keeps the type's digits of the fraction.
func (c *Converter) timeOf(seconds int64, nanos, offset int) (timeValue, outcome) {
	kept, o := uint32(nanos), converted
	surelyFits := kept%1000 == 0 && c.tick <= 1000 // which spares most values a slow division
	if !surelyFits && kept%c.tick != 0 {
		kept -= kept % c.tick
		o = c.unlessExact()
	}
	return timeValue{seconds*1e6 + int64(kept/1000), types.NewExtra(offset, int(kept%1000))}, o
}
