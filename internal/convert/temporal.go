package convert

import "github.com/penstock/penstock/internal/types"

// reading is a checked date and time.
type reading struct {
	wall      int64 // seconds from 1970 to what the clock shows
	nanos     int
	offset    int // seconds east of UTC
	hasOffset bool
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
	r := reading{wall: int64(whole), nanos: int(fraction * powersOfTen[9-len(digits[point:])]), hasOffset: true}
	if negative {
		borrow, nanos := floorDiv(-int64(r.nanos), 1e9)
		r.wall, r.nanos = borrow-r.wall, int(nanos)
	}
	if r.wall < first || r.wall > last {
		return reading{}, outOfRange
	}
	return r, converted
}

func (c *Converter) parseDate(text []byte) (int32, outcome) {
	r, o := parseReading(text, c.model, types.Date, c.options.DateOrder)
	days, seconds := floorDiv(r.wall, secondsPerDay)
	if o == converted && (seconds != 0 || r.nanos != 0) {
		o = shortened
	}
	return int32(days), o
}

func (c *Converter) parseTime(text []byte) (int64, outcome) {
	r, o := parseReading(text, c.model, types.Time, c.options.DateOrder)
	if o.failed() {
		return 0, o
	}
	_, seconds := floorDiv(r.wall, secondsPerDay)
	return micros(seconds, r.nanos, c.typ.Precision)
}

func (c *Converter) parseTimestamp(text []byte) (int64, outcome) {
	r, o := parseReading(text, c.model, c.typ.Kind, c.options.DateOrder)
	if o == malformed && c.model == nil && c.options.FractionalEpochs {
		r, o = parseFractionalEpoch(trimSpace(text))
	}
	if o.failed() {
		return 0, o
	}
	return micros(c.seconds(r), r.nanos, c.typ.Precision)
}

// seconds returns the instant for a zoned type, and the wall clock for NTZ.
func (c *Converter) seconds(r reading) int64 {
	switch {
	case c.typ.Kind == types.TimestampNTZ:
		return r.wall
	case r.hasOffset:
		return r.wall - int64(r.offset)
	}
	return InstantIn(c.options.Location, r.wall)
}

// micros keeps that many digits of the fraction, and at most six.
func micros(seconds int64, nanos, precision int) (int64, outcome) {
	kept := uint32(nanos) / 1000
	if precision < 6 {
		kept -= kept % uint32(powersOfTen[6-precision])
	}
	if kept*1000 != uint32(nanos) {
		return seconds*1e6 + int64(kept), shortened
	}
	return seconds*1e6 + int64(kept), converted
}
