package convert

import (
	"encoding/binary"
	"math"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

const (
	dateLength  = len("2006-01-02")
	clockLength = len("15:04:05")
)

// isoDate reads the YYYY-MM-DD that starts a text of at least that length. It
// leaves 29 February to the scalar routine.
func isoDate(text []byte) (days int, ok bool) {
	year, month, spelled := isoMonth(text)
	day, exists := isoDay(text, month)
	return daysSince1970(year, month, day), spelled && exists && year > 0
}

func isoMonth(text []byte) (year, month int, spelled bool) {
	const (
		spelling = 0x2d30302d30303030 // "0000-00-"
		excess   = 0x7f76767f76767676 // as overNine, but a separator must be zero
	)
	w := binary.LittleEndian.Uint64(text) ^ spelling
	p := pairs(w)
	return int(byte(p))*100 + int(byte(p>>16)), int(byte(p >> 40)), (w+excess|w)&highBits == 0
}

func isoDay(text []byte, month int) (day int, exists bool) {
	tens, units := text[8]-'0', text[9]-'0'
	day = int(tens)*10 + int(units)
	return day, units <= 9 && month <= 12 && uint(day-1) < uint(monthLengths[month&15])
}

// isoSeconds reads the HH:MM:SS that starts a text of at least clockLength.
func isoSeconds(text []byte) (seconds int, ok bool) {
	const (
		spelling = 0x30303a30303a3030 // "00:00:00"
		excess   = 0x767a7f767a7f7676 // likewise, and tens of minutes and seconds stop at 5
	)
	w := binary.LittleEndian.Uint64(text) ^ spelling
	p := pairs(w)
	seconds = int(byte(p))*3600 + int(byte(p>>24))*60 + int(byte(p>>48))
	return seconds, (w+excess|w)&highBits == 0 && seconds < secondsPerDay
}

// isoClock is isoSeconds, and reads any fraction too.
func isoClock(text []byte) (seconds, nanos int, rest []byte, ok bool) {
	seconds, ok = isoSeconds(text)
	if rest = text[clockLength:]; len(rest) == 0 || rest[0] != '.' {
		return seconds, 0, rest, ok
	}
	fraction, after := moreDigits(0, rest[1:])
	count := len(rest) - 1 - len(after)
	if !within(count, 1, 9) {
		return 0, 0, nil, false
	}
	return seconds, int(fraction * powersOfTen[9-count]), after, ok
}

// isoOffset reads a text that is Z or ±HH:MM.
func isoOffset(text []byte) (offset int, ok bool) {
	if len(text) != len("+00:00") {
		return 0, string(text) == "Z"
	}
	if text[3] != ':' || !isDigit(text[1]) || !isDigit(text[2]) || !isDigit(text[4]) || !isDigit(text[5]) {
		return 0, false
	}
	offset, ok = offsetOf(text[0] == '-', int(text[1]-'0')*10+int(text[2]-'0'), int(text[4]-'0')*10+int(text[5]-'0'))
	return offset, ok && (text[0] == '+' || text[0] == '-')
}

func (c *Converter) plainDates(out []int32, texts [][]byte) int {
	if c.model != nil {
		return 0
	}
	out = out[:len(texts)]
	for i, text := range texts {
		if len(text) != dateLength {
			return i
		}
		// This is isoDate, in the parts that the compiler inlines.
		year, month, spelled := isoMonth(text)
		day, exists := isoDay(text, month)
		if !spelled || !exists || year == 0 {
			return i
		}
		out[i] = int32(daysSince1970(year, month, day))
	}
	return len(texts)
}

func (c *Converter) plainTimes(v *column.Vector, row int, texts [][]byte, r *Report) int {
	for i, text := range texts {
		if c.model != nil || len(text) < clockLength {
			return i
		}
		seconds, nanos, rest, ok := isoClock(text)
		if !ok || len(rest) > 0 {
			return i
		}
		value, o := c.timeOf(int64(seconds), nanos, 0)
		if o.failed() {
			return i
		}
		r.note(i, o)
		value.store(v, row+i)
	}
	return len(texts)
}

func (c *Converter) plainTimestamps(v *column.Vector, row int, texts [][]byte, r *Report) int {
	isNTZ := c.typ.Kind == types.TimestampNTZ
	keepsWords := c.model == nil && c.tick <= 1000 && (isNTZ || !c.options.Exact)
	for i := 0; i < len(texts); i++ {
		if keepsWords {
			i += wordTimestamps(v.Int64s[row+i:], texts[i:], !isNTZ)
			if i == len(texts) {
				break
			}
		}
		text := texts[i]
		if c.model != nil || len(text) <= dateLength+clockLength || text[dateLength] != 'T' && text[dateLength] != ' ' {
			return i
		}
		days, isDate := isoDate(text)
		seconds, nanos, rest, ok := isoClock(text[dateLength+1:])
		at := reading{wall: int64(days)*secondsPerDay + int64(seconds), nanos: nanos, hasOffset: len(rest) > 0}
		if ok && at.hasOffset {
			at.offset, ok = isoOffset(rest)
		}
		if !ok || !isDate {
			return i
		}
		value, o := c.timestampOf(at)
		if o.failed() {
			return i
		}
		r.note(i, o)
		value.store(v, row+i)
	}
	return len(texts)
}

// wordTimestamps takes timestamps with up to six digits of a fraction, and a Z if they are
// to have one, but no other offset. It makes no call, which keeps its state in registers.
func wordTimestamps(out []int64, texts [][]byte, haveZ bool) int {
	const whole = dateLength + 1 + clockLength
	out = out[:len(texts)]
	for i, text := range texts {
		if haveZ {
			if len(text) == 0 || text[len(text)-1] != 'Z' {
				return i
			}
			text = text[:len(text)-1]
		}
		if len(text) < whole || (text[dateLength] != 'T' && text[dateLength] != ' ') {
			return i
		}
		year, month, spelled := isoMonth(text)
		day, exists := isoDay(text, month)
		seconds, isClock := isoSeconds(text[dateLength+1:])
		if !spelled || !exists || year == 0 || !isClock {
			return i
		}
		micros := (int64(daysSince1970(year, month, day))*secondsPerDay + int64(seconds)) * 1e6
		if len(text) > whole {
			digits := uint(len(text) - whole - 1)
			fraction := (binary.LittleEndian.Uint64(text[len(text)-8:]) ^ zeroDigits) &^ (math.MaxUint64 >> (8 * digits & 63))
			if text[whole] != '.' || digits-1 >= 6 || nonDigits(fraction) != 0 {
				return i
			}
			micros += int64(eightDigits(fraction) * powersOfTen[6-digits])
		}
		out[i] = micros
	}
	return len(texts)
}
