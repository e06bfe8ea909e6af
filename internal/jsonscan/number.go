package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// maxOctalDigits keeps the conversion to decimal quick. 43 hold any NUMBER.
const maxOctalDigits = 64

// Number scans a number.
func (s *Scanner) Number(start int) int {
	data := s.data
	first := start
	if peek(data, first) == '-' {
		first++
	}
	i := skipDigits(data, first)
	switch {
	case i == first && (peek(data, i) == 'I' || i == start && peek(data, i) == 'N'):
		return s.nonFinite(i)
	case i == start:
		return s.fail(i, "a value")
	case i == first:
		return s.fail(i, "a digit")
	case data[first] == '0' && i > first+1:
		return s.octal(first, i)
	}
	if peek(data, i) == '.' {
		if first, i = i+1, skipDigits(data, i+1); i == first {
			return s.fail(i, "a digit")
		}
	}
	if peek(data, i)|0x20 == 'e' {
		first = i + 1
		if c := peek(data, first); c == '+' || c == '-' {
			first++
		}
		if i = skipDigits(data, first); i == first {
			return s.fail(i, "a digit")
		}
	}
	return i
}

// nonFinite scans the words that Python and JavaScript have for such numbers.
func (s *Scanner) nonFinite(i int) int {
	if !s.AllowNaN {
		return s.fail(i, "a value (AllowNaN reads NaN and Infinity)")
	}
	s.notes |= NonFinite
	if s.data[i] == 'N' {
		return s.word(i, "NaN")
	}
	return s.word(i, "Infinity")
}

func (s *Scanner) octal(first, end int) int {
	if !s.Octal {
		return s.fail(first+1, "no digit after a leading zero (EnableOctal reads octal numbers)")
	}
	for i := first; i < end; i++ {
		if s.data[i] > '7' || i-first >= maxOctalDigits {
			return s.fail(i, "at most 64 octal digits")
		}
	}
	s.notes |= octalInteger
	return end
}

// ShortDigits returns the position after the digits at i, of which it looks at eight. The data must have those.
func ShortDigits(data []byte, i int) int {
	// A digit becomes 0 to 9, which stays below 0x80 when 0x76 is added.
	// A carry spoils only the bytes after the first that is no digit.
	const ones = 0x0101010101010101
	word := binary.LittleEndian.Uint64(data[i:i+8]) ^ '0'*ones
	return i + bits.TrailingZeros64((word|(word+0x76*ones))&(0x80*ones))/8
}

func skipDigits(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		if end := ShortDigits(data, i); end < i+8 {
			return end
		}
	}
	for peek(data, i)-'0' <= 9 {
		i++
	}
	return i
}
