package datafile

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/internal/types"
)

// maxBoundBytes is where the bounds of strings and binary values are cut.
const maxBoundBytes = 64

// Stats describes one column of a file.
type Stats struct {
	FieldID int   `json:"id"`
	Nulls   int64 `json:"nulls,omitzero"`
	NaNs    int64 `json:"nans,omitzero"`
	// Lower and Upper enclose every value but NULL and NaN, in Iceberg's binary
	// form of a single value. Nil is no bound; empty is the empty string. Those of
	// times are microseconds, so a value may be up to 999 nanoseconds above Upper.
	Lower []byte `json:"lower,omitzero"`
	Upper []byte `json:"upper,omitzero"`
}

// summary gathers the statistics of some rows.
type summary struct {
	nulls, nans int64
	textBytes   int64 // of BYTE_ARRAY values, without their lengths
	bounded     bool
	// The least and greatest value: words, with floats in their ordered form,
	// or text, of which one byte more than a bound is kept to tell if it is cut.
	low, high         int64
	lowText, highText []byte
}

// observe widens the bounds to hold v, and counts its NaNs.
func (s *summary) observe(f *field, v values) {
	switch {
	case v.len() == 0:
	case f.physical == format.Double:
		s.observeFloats(v.words)
	case f.isText():
		s.observeText(f, v)
	default:
		low, high := v.words[0], v.words[0]
		for _, w := range v.words {
			low, high = min(low, w), max(high, w)
		}
		s.includeWords(low, high)
	}
}

// ordered maps a float's bits to an integer that sorts as the float does, and back.
func ordered(word int64) int64 { return word ^ (word>>63)&math.MaxInt64 }

func (s *summary) observeFloats(words []int64) {
	const infinity = 0x7FF << 52
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, w := range words {
		if w&math.MaxInt64 > infinity {
			s.nans++
			continue
		}
		low, high = min(low, ordered(w)), max(high, ordered(w))
	}
	if low <= high {
		s.includeWords(low, high)
	}
}

func (s *summary) observeText(f *field, v values) {
	var sign uint64
	if f.physical == format.FixedLenByteArray {
		sign = 1 << 63
	}
	// Past what the bounds have in common, eight bytes tell that most values lie between them.
	var shared []byte
	low, high := uint64(math.MaxUint64), uint64(0)
	for i, start := range v.starts {
		value := v.text[start:v.ends[i]]
		if len(shared) == 0 || bytes.HasPrefix(value, shared) {
			if key := prefixKey(value[len(shared):]) ^ sign; low < key && key < high {
				continue
			}
		}
		s.includeText(f, value, value)
		if sign == 0 {
			shared = s.sharedWords()
		}
		low, high = prefixKey(s.lowText[len(shared):])^sign, prefixKey(s.highText[len(shared):])^sign
	}
}

// sharedWords returns the words of eight bytes with which both bounds begin.
func (s *summary) sharedWords() []byte {
	n := 0
	for n+8 <= min(len(s.lowText), len(s.highText), maxBoundBytes-8) && prefixKey(s.lowText[n:]) == prefixKey(s.highText[n:]) {
		n += 8
	}
	return s.lowText[:n]
}

func prefixKey(value []byte) uint64 {
	if cap(value) < 8 {
		var padded [8]byte
		copy(padded[:], value)
		return binary.BigEndian.Uint64(padded[:])
	}
	return binary.BigEndian.Uint64(value[:8]) &^ (math.MaxUint64 >> (8 * uint(len(value))))
}

func (s *summary) includeWords(low, high int64) {
	if s.bounded {
		low, high = min(low, s.low), max(high, s.high)
	}
	s.low, s.high, s.bounded = low, high, true
}

func (s *summary) includeText(f *field, low, high []byte) {
	if !s.bounded || f.less(low, s.lowText) {
		s.lowText = append(s.lowText[:0], low[:min(len(low), maxBoundBytes+1)]...)
	}
	if !s.bounded || f.less(s.highText, high) {
		s.highText = append(s.highText[:0], high[:min(len(high), maxBoundBytes+1)]...)
	}
	s.bounded = true
}

func (f *field) less(a, b []byte) bool {
	if f.physical == format.FixedLenByteArray && a[0] != b[0] {
		return int8(a[0]) < int8(b[0])
	}
	return bytes.Compare(a, b) < 0
}

func (s *summary) merge(f *field, other *summary) {
	s.nulls, s.nans, s.textBytes = s.nulls+other.nulls, s.nans+other.nans, s.textBytes+other.textBytes
	switch {
	case !other.bounded:
	case f.isText():
		s.includeText(f, other.lowText, other.highText)
	default:
		s.includeWords(other.low, other.high)
	}
}

// bounds returns them in Parquet's form.
func (s *summary) bounds(f *field) (lower, upper []byte) {
	switch {
	case !s.bounded:
		return nil, nil
	case f.isText():
		isUTF8 := f.Type.Kind != types.Binary
		return cutShort(s.lowText, isUTF8), roundUp(s.highText, isUTF8)
	}
	low, high := s.low, s.high
	if f.physical == format.Double {
		// The zeros are equal, so a bound at zero must take in both.
		const negativeZero = math.MinInt64
		if low, high = ordered(low), ordered(high); low == 0 {
			low = negativeZero
		}
		if high == negativeZero {
			high = 0
		}
	}
	plain := func(word int64) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(word))[:f.width] }
	return plain(low), plain(high)
}

// cutShort returns a copy of the start of value. It is never nil.
func cutShort(value []byte, isUTF8 bool) []byte {
	n := min(len(value), maxBoundBytes)
	for isUTF8 && 0 < n && n < len(value) && !utf8.RuneStart(value[n]) {
		n--
	}
	return append([]byte{}, value[:n]...)
}

// roundUp returns value if it is short, else something short that is above all
// that starts as value does, or nil if there is no such thing.
func roundUp(value []byte, isUTF8 bool) []byte {
	const lastBeforeSurrogates, firstAfterSurrogates = 0xD7FF, 0xE000
	bound := cutShort(value, isUTF8)
	if len(bound) == len(value) {
		return bound
	}
	for isUTF8 && len(bound) > 0 {
		r, size := utf8.DecodeLastRune(bound)
		bound = bound[:len(bound)-size]
		switch {
		case r == lastBeforeSurrogates:
			return utf8.AppendRune(bound, firstAfterSurrogates)
		case r != utf8.MaxRune && r != utf8.RuneError:
			return utf8.AppendRune(bound, r+1)
		}
	}
	for last := len(bound) - 1; last >= 0; last-- {
		if bound[last]++; bound[last] != 0 {
			return bound[:last+1]
		}
	}
	return nil
}

// parquet gives no bounds beside a NaN: DuckDB and Spark sort NaN above every
// number, and would skip the chunk on bounds that leave it out.
func (s *summary) parquet(f *field) format.Statistics {
	stats := format.Statistics{NullCount: s.nulls}
	if lower, upper := s.bounds(f); upper != nil && s.nans == 0 {
		stats.MinValue, stats.MaxValue = lower, upper
	}
	return stats
}

func (s *summary) iceberg(f *field) Stats {
	stats := Stats{FieldID: f.ID, Nulls: s.nulls, NaNs: s.nans}
	stats.Lower, stats.Upper = s.bounds(f)
	if f.Type.Kind == types.Number {
		stats.Lower, stats.Upper = icebergDecimal(f, stats.Lower), icebergDecimal(f, stats.Upper)
	}
	return stats
}

// icebergDecimal turns a Parquet bound into the fewest big-endian bytes.
func icebergDecimal(f *field, bound []byte) []byte {
	if !f.isText() {
		slices.Reverse(bound)
	}
	for len(bound) > 1 && int8(bound[0]) == int8(bound[1])>>7 {
		bound = bound[1:]
	}
	return bound
}
