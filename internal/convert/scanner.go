package convert

import "github.com/penstock/penstock/internal/types"

// scanner reads the parts of a date or a time into a moment. The AUTO formats
// and the format models are both spelled in its methods. A method that returns
// false has consumed nothing, unless it reads several parts.
type scanner struct {
	text []byte
	at   int
	moment
}

var (
	monthNames = [...]string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
	weekdayNames = [...]string{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}
)

func (s *scanner) done() bool { return s.at == len(s.text) }

func (s *scanner) atDigit() bool { return s.at < len(s.text) && isDigit(s.text[s.at]) }

func (s *scanner) take(b byte) bool {
	if s.at < len(s.text) && s.text[s.at] == b {
		s.at++
		return true
	}
	return false
}

// word takes w in any case.
func (s *scanner) word(w string) bool {
	if !startsWith(s.text[s.at:], w) {
		return false
	}
	s.at += len(w)
	return true
}

// spaces takes one space or more.
func (s *scanner) spaces() bool {
	start := s.at
	for s.at < len(s.text) && isSpace(s.text[s.at]) {
		s.at++
	}
	return s.at > start
}

// number takes from least to most digits.
func (s *scanner) number(into *int, least, most int) bool {
	n, count := 0, 0
	for _, b := range s.text[s.at:] {
		if count == most || !isDigit(b) {
			break
		}
		n, count = n*10+int(b-'0'), count+1
	}
	if count < least {
		return false
	}
	*into, s.at = n, s.at+count
	return true
}

// fraction takes from least to most digits of a second.
func (s *scanner) fraction(least, most int) bool {
	start := s.at
	if !s.number(&s.nanos, least, most) {
		return false
	}
	s.fractionDigits = s.at - start
	s.nanos *= int(powersOfTen[9-s.fractionDigits])
	return true
}

func (s *scanner) monthName() bool {
	for i, name := range &monthNames {
		if s.word(name[:3]) {
			s.word(name[3:])
			s.month = i + 1
			return true
		}
	}
	return false
}

func (s *scanner) weekdayName() bool {
	for _, name := range &weekdayNames {
		if s.word(name) {
			return true
		}
	}
	return false
}

func (s *scanner) meridiem(am, pm string) bool {
	s.afternoon = s.word(pm)
	s.twelveHour = s.afternoon || s.word(am)
	return s.twelveHour
}

// offsetStyle is a set of ways to write the minutes of an offset.
type offsetStyle uint8

const (
	noMinutes offsetStyle = 1 << iota
	colonMinutes
	joinedMinutes
)

// zone takes Z or an offset. The sign may be left out unless a digit comes before.
func (s *scanner) zone(styles offsetStyle) bool {
	if s.hasOffset = true; s.word("Z") {
		return true
	}
	afterDigit := s.at > 0 && isDigit(s.text[s.at-1])
	negative := s.take('-')
	if !negative && !s.take('+') && afterDigit {
		return false
	}
	var hours, minutes int
	ok := s.number(&hours, 1, 2)
	switch {
	case styles&colonMinutes != 0 && s.take(':'), styles&joinedMinutes != 0 && s.atDigit():
		ok = ok && s.number(&minutes, 2, 2)
	case styles&noMinutes == 0:
		return false
	}
	offset, exists := offsetOf(negative, hours, minutes)
	s.offset = offset
	return ok && exists
}

func offsetOf(negative bool, hours, minutes int) (seconds int, ok bool) {
	seconds = hours*3600 + minutes*60
	ok = minutes < 60 && seconds <= types.MaxOffset
	if negative {
		return -seconds, ok
	}
	return seconds, ok
}
