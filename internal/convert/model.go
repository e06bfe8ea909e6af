package convert

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// model is a compiled format model, such as DD.MM.YYYY.
type model []element

type element struct {
	kind        elementKind
	text        string // a literal, or the name of any other element
	least, most int    // digits, for a number
	style       offsetStyle
	afterPoint  bool // a fraction takes its point with it, so both may be absent
}

type elementKind uint8

const (
	literalElement elementKind = iota
	spaceElement
	yearElement
	signedYearElement
	shortYearElement
	monthElement
	monthNameElement
	dayElement
	weekdayElement
	hour24Element
	hour12Element
	meridiemElement
	meridiemLetterElement
	minuteElement
	secondElement
	fractionElement
	zoneElement
)

// partNames says what each kind of element supplies. A model supplies a part once.
var partNames = [...]string{
	yearElement: "year", signedYearElement: "year", shortYearElement: "year",
	monthElement: "month", monthNameElement: "month", dayElement: "day", weekdayElement: "weekday",
	hour24Element: "hour", hour12Element: "hour", meridiemElement: "AM or PM", meridiemLetterElement: "AM or PM",
	minuteElement: "minute", secondElement: "second", fractionElement: "fraction", zoneElement: "offset",
}

// elements lists a name before any that is a prefix of it. Here least is the
// padded width, which loosen lowers where that is safe.
var elements = [...]element{
	{text: "YYYY", kind: yearElement, least: 4, most: 4},
	{text: "UUUU", kind: signedYearElement, least: 4, most: 4},
	{text: "YY", kind: shortYearElement, least: 2, most: 2},
	{text: "Y", kind: shortYearElement, least: 1, most: 2},
	{text: "MMMM", kind: monthNameElement},
	{text: "MON", kind: monthNameElement},
	{text: "MM", kind: monthElement, least: 2, most: 2},
	{text: "MO", kind: monthElement, least: 1, most: 2},
	{text: "DY", kind: weekdayElement},
	{text: "DD", kind: dayElement, least: 2, most: 2},
	{text: "D", kind: dayElement, least: 1, most: 2},
	{text: "HH24", kind: hour24Element, least: 2, most: 2},
	{text: "HH12", kind: hour12Element, least: 2, most: 2},
	{text: "HH", kind: hour24Element, least: 2, most: 2},
	{text: "H24", kind: hour24Element, least: 1, most: 2},
	{text: "H12", kind: hour12Element, least: 1, most: 2},
	{text: "H", kind: hour24Element, least: 1, most: 2},
	{text: "AM", kind: meridiemElement},
	{text: "PM", kind: meridiemElement},
	{text: "P", kind: meridiemLetterElement},
	{text: "MI", kind: minuteElement, least: 2, most: 2},
	{text: "ME", kind: minuteElement, least: 1, most: 2},
	{text: "SS", kind: secondElement, least: 2, most: 2},
	{text: "S", kind: secondElement, least: 1, most: 2},
	{text: "FF", kind: fractionElement, most: 9},
	{text: "TZH:TZM", kind: zoneElement, style: colonMinutes},
	{text: "TZHTZM", kind: zoneElement, style: joinedMinutes},
	{text: "TZH", kind: zoneElement, style: noMinutes},
}

func compileModel(source string) (model, error) {
	var m model
	for source = strings.TrimSpace(source); source != ""; {
		if source[0] == '"' {
			quoted, rest, closed := strings.Cut(source[1:], `"`)
			if !closed {
				return nil, errors.New("a double quote is not closed")
			}
			m, source = m.withLiteral(quoted), rest
			continue
		}
		word, size := nextWord(source)
		for _, e := range word {
			m = m.with(e)
		}
		source = source[size:]
	}
	m.loosen()
	return m, m.check()
}

func (m model) with(e element) model {
	if e.kind == literalElement {
		return m.withLiteral(e.text)
	}
	if last := len(m) - 1; e.kind == fractionElement && last >= 0 && m[last].text == "." {
		m, e.afterPoint = m[:last], true
	}
	return append(m, e)
}

// nextWord reads a run of letters and elements, or else one literal byte. In a word
// that is not all elements, such as "hours" or "EST", an element of one letter is literal.
func nextWord(source string) (word []element, size int) {
	var asProse []element
	for size < len(source) && isLetter(source[size]) {
		literal := element{text: source[size : size+1]}
		e, length := nextElement(source[size:])
		if length == 0 {
			e, length = literal, 1
		}
		word = append(word, e)
		if length == 1 {
			e = literal
		}
		asProse = append(asProse, e)
		size += length
	}
	if size == 0 {
		return []element{{text: source[:1]}}, 1
	}
	for i, e := range word {
		if e.kind == literalElement && !isISOLetter(word, i) {
			return asProse, size
		}
	}
	return word, size
}

func isLetter(b byte) bool { return 'A' <= upper(b) && upper(b) <= 'Z' }

// isISOLetter reports whether a literal is ISO 8601's T before the hour, or its Z at the end.
func isISOLetter(word []element, i int) bool {
	if i == len(word)-1 {
		return word[i].text == "Z"
	}
	return word[i].text == "T" && i > 0 && word[i-1].kind == dayElement && word[i+1].kind == hour24Element
}

func nextElement(source string) (e element, size int) {
	for _, e := range &elements {
		if !startsWith(source, e.text) {
			continue
		}
		if e.kind == fractionElement && len(source) > 2 && isDigit(source[2]) {
			e.most = int(source[2] - '0')
			return e, 3
		}
		return e, len(e.text)
	}
	return element{}, 0
}

// withLiteral adds an element a byte, and one for a run of spaces.
func (m model) withLiteral(text string) model {
	for i := range len(text) {
		switch {
		case !isSpace(text[i]):
			m = append(m, element{kind: literalElement, text: text[i : i+1]})
		case len(m) > 0 && m[len(m)-1].kind != spaceElement:
			m = append(m, element{kind: spaceElement})
		}
	}
	return m
}

// loosen lets a number be unpadded, unless it touches another: by YYYYMMDD,
// 2024115 is in January as well as in November. YYYY keeps its four digits,
// since 26 is hardly ever the year 26; UUUU is for such years.
func (m model) loosen() {
	for i := range m {
		touches := i > 0 && m[i-1].most > 0 || i+1 < len(m) && m[i+1].most > 0 && !m[i+1].afterPoint
		if !touches && m[i].kind != yearElement {
			m[i].least = min(m[i].least, 1)
		}
	}
}

// fitsWithShortYear reports whether text would fit if the model took fewer digits of a year.
func (m model) fitsWithShortYear(text []byte) bool {
	year := slices.IndexFunc(m, func(e element) bool { return e.kind == yearElement })
	if year < 0 {
		return false
	}
	lenient := slices.Clone(m)
	lenient[year].least = 1
	s := scanner{text: text}
	return s.follow(lenient) && s.done()
}

func (m model) check() error {
	given := make(map[string]element)
	for _, e := range m {
		part := partNames[e.kind]
		if part == "" {
			continue
		}
		if earlier, twice := given[part]; twice {
			return fmt.Errorf("%s and %s both give the %s; minutes are MI, and literal letters go in double quotes", earlier.text, e.text, part)
		}
		given[part] = e
	}
	if len(given) == 0 {
		return errors.New("it has no element, such as YYYY, MM, DD, HH24, MI or SS")
	}
	if e, ok := given[partNames[meridiemElement]]; ok && given[partNames[hour12Element]].kind != hour12Element {
		return fmt.Errorf("%s needs the hour as HH12", e.text)
	}
	return nil
}

// follow takes each element of the model in turn.
func (s *scanner) follow(m model) bool {
	for i := range m {
		e := &m[i]
		if e.kind != spaceElement && !e.afterPoint {
			s.spaces() // tolerated between any two parts
		}
		if !s.element(e) {
			return false
		}
	}
	return true
}

func (s *scanner) element(e *element) bool {
	switch e.kind {
	case literalElement:
		return s.take(e.text[0]) || s.word(e.text)
	case yearElement:
		return s.number(&s.year, e.least, e.most)
	case signedYearElement:
		negative := s.take('-')
		s.signedYear = s.number(&s.year, e.least, e.most)
		if negative {
			s.year = -s.year
		}
		return s.signedYear
	case shortYearElement:
		ok := s.number(&s.year, e.least, e.most)
		s.year = 1970 + (s.year+30)%100
		return ok
	case monthElement:
		return s.number(&s.month, e.least, e.most)
	case monthNameElement:
		return s.monthName()
	case dayElement:
		return s.number(&s.day, e.least, e.most)
	case weekdayElement:
		return s.weekdayName()
	case hour24Element:
		return s.number(&s.hour, e.least, e.most)
	case hour12Element:
		return s.number(&s.hour, e.least, e.most) && within(s.hour, 1, 12)
	case meridiemElement:
		return s.meridiem("AM", "PM")
	case meridiemLetterElement:
		return s.meridiem("A", "P")
	case minuteElement:
		return s.number(&s.minute, e.least, e.most)
	case secondElement:
		return s.number(&s.second, e.least, e.most)
	case fractionElement:
		return e.afterPoint && !s.take('.') || s.fraction(0, e.most)
	case zoneElement:
		return s.zone(e.style)
	default: // a space; a value has none at its end
		return s.spaces() || s.done()
	}
}
