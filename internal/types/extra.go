package types

import "time"

// Extra is what a time or a timestamp has besides its microseconds: the nanoseconds
// beyond them and, for a TIMESTAMP_TZ, its offset from UTC.
//
// Nanoseconds alone would fill 64 bits by the year 2262, and neither Arrow nor Parquet
// has a place for an offset. So values are microseconds everywhere, which every engine
// can read, and an Extra travels beside each. Most are zero, and then take no room.
//
// Data files store this number: the offset in seconds times 1000, plus the nanoseconds.
type Extra int32

// NewExtra takes seconds east of UTC, and nanoseconds from 0 to 999.
func NewExtra(offset, nanos int) Extra { return Extra(offset*1000 + nanos) }

// Nanos returns the nanoseconds beyond the microsecond.
func (e Extra) Nanos() int { return (int(e)%1000 + 1000) % 1000 }

// Offset returns the seconds east of UTC.
func (e Extra) Offset() int { return (int(e) - e.Nanos()) / 1000 }

// Time returns the whole value, at its offset.
func (e Extra) Time(micros int64) time.Time {
	t := time.UnixMicro(micros).Add(time.Duration(e.Nanos()))
	if e.Offset() == 0 {
		return t.UTC()
	}
	return t.In(time.FixedZone("", e.Offset()))
}

// ExtraOf returns what a value of that kind keeps of t besides t.UnixMicro().
func ExtraOf(k Kind, t time.Time) Extra {
	offset := 0
	if k == TimestampTZ {
		_, offset = t.Zone()
	}
	if max(offset, -offset) > MaxOffset {
		offset = 0 // no place has such a zone, though a Go program can make one
	}
	return NewExtra(offset, t.Nanosecond()%1000)
}

// MaxOffset is the farthest that a clock may be from UTC, in seconds.
const MaxOffset = 18 * 60 * 60

// WithWritableOffset returns t, in UTC if text cannot give its offset. An offset in
// text has no seconds, which local times before about 1900 need.
func WithWritableOffset(t time.Time) time.Time {
	if _, offset := t.Zone(); offset%60 != 0 {
		return t.UTC()
	}
	return t
}
