// Package jsonscan validates RFC 8259 JSON where it lies, and finds the members
// of objects, without building a tree. It does not check UTF-8.
package jsonscan

import (
	"fmt"
	"math/bits"

	"github.com/penstock/penstock/internal/simd"
)

// MaxDepth limits the nesting of arrays and objects.
const MaxDepth = 1000

// MaxMembers limits the members that Object lists. It gives one more to show
// that there are too many.
const MaxMembers = 100_000

// Options are the departures from strict JSON, and what Normalize changes.
type Options struct {
	AllowDuplicate bool // the last of a repeated key wins
	StripNulls     bool // members whose value is null are dropped
	Octal          bool // a leading zero marks an octal integer
	AllowNaN       bool // NaN, Infinity and -Infinity are numbers, and become strings
}

// Notes records what a scan met that may need a second look.
type Notes uint8

// The notes.
const (
	LineBreak    Notes = 1 << iota // between tokens
	Escape                         // in a string
	RepeatedKey                    // two keys of one object have the same hash
	nullMember                     // noted only under StripNulls
	octalInteger                   // accepted only under Octal
	NonFinite                      // accepted only under AllowNaN
)

// Member is one key of an object with its value. Both spans include any quotes.
type Member struct {
	KeyStart, KeyEnd int32
	Start, End       int32
	KeyHash          uint64
	Notes            Notes // of the value
}

// Scanner scans values in one buffer at a time. Its scanning methods take the
// position of a value's first byte and return the position after its last, or
// a negative number for bad syntax, which Fault then describes.
type Scanner struct {
	Options
	Kernels simd.Kernels

	data    []byte
	stops   []uint64 // see simd.StringStops; the end of data is a stop too
	notes   Notes
	hashes  []uint64 // of the keys of all open objects
	members []Member
	key     []byte
	kept    []keptMember
	branch  *branch // of the value that is being scanned, if a path goes through it
	found   [][]byte

	faultAt  int
	expected string
}

// Reset points the scanner at new data, of less than 2 GiB.
func (s *Scanner) Reset(data []byte) {
	s.data = data
	s.stops = append(s.Kernels.StringStops(s.stops, data), 0, 0)
	s.stops[len(data)/simd.BlockSize] |= 1 << (len(data) % simd.BlockSize)
}

// Value scans any value.
func (s *Scanner) Value(i int) (end int, notes Notes) {
	s.notes, s.hashes = 0, s.hashes[:0]
	end = s.value(i, 0)
	return end, s.notes
}

// MemberValue is Value for one within a record's own object.
func (s *Scanner) MemberValue(i int) (end int, notes Notes) {
	s.notes, s.hashes = 0, s.hashes[:0]
	end = s.value(i, 1)
	return end, s.notes
}

// Object scans the object at i and lists its members, until the next call.
func (s *Scanner) Object(i int) (end int, notes Notes, members []Member) {
	s.notes, s.hashes, s.members = 0, s.hashes[:0], s.members[:0]
	end = s.object(i, 1, true)
	return end, s.notes, s.members
}

// Find is Value that also does what Paths.Find does, in the same pass. The texts
// are as written, so they hold only if Normalize would change nothing.
func (s *Scanner) Find(i int, paths *Paths, found [][]byte) (end int, notes Notes) {
	clear(found)
	s.branch, s.found = &paths.root, found
	end, notes = s.Value(i)
	s.branch, s.found = nil, nil
	return end, notes
}

// keep notes the value of a branch, which may be nil.
func (s *Scanner) keep(b *branch, start, end int) {
	if b != nil && b.number > 0 {
		s.found[b.number-1] = s.data[start:end]
	}
}

// FaultAt returns the position of the byte at which the last scan failed. That
// is the length of the data if it ended too soon.
func (s *Scanner) FaultAt() int { return s.faultAt }

// Fault says why the last scan failed.
func (s *Scanner) Fault() string {
	if s.expected == "" {
		return fmt.Sprintf("the nesting is over the JSON depth limit of %d", MaxDepth)
	}
	return Unexpected(s.data, s.faultAt, s.expected)
}

// Unexpected describes finding data[at] in place of something else.
func Unexpected(data []byte, at int, expected string) string {
	switch {
	case at >= len(data):
		return "expected " + expected + ", but the input ends"
	case data[at] == '\n' || data[at] == '\r':
		return "expected " + expected + ", but the line ends"
	case data[at] >= 0x80:
		return fmt.Sprintf("expected %s, found the byte 0x%X", expected, data[at])
	default:
		return fmt.Sprintf("expected %s, found %q", expected, data[at])
	}
}

func (s *Scanner) fail(at int, expected string) int {
	s.faultAt, s.expected = at, expected
	return -1
}

// peek reads past the end as 0, which no rule of the grammar accepts.
func peek(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

// IsSpace reports whether c is white space to JSON.
func IsSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// token skips white space, and returns the next byte and its position.
func (s *Scanner) token(data []byte, i int) (int, byte) {
	for ; uint(i) < uint(len(data)); i++ {
		c := data[i]
		if c > ' ' {
			return i, c
		}
		if c == '\n' {
			s.notes |= LineBreak
		} else if c != ' ' && c != '\t' && c != '\r' {
			break
		}
	}
	return i, 0
}

func (s *Scanner) value(i, depth int) int {
	switch peek(s.data, i) {
	case '"':
		return s.string(i)
	case '{':
		return s.object(i, depth+1, false)
	case '[':
		return s.array(i, depth+1)
	case 't':
		return s.word(i, "true")
	case 'f':
		return s.word(i, "false")
	case 'n':
		return s.word(i, "null")
	default:
		return s.Number(i)
	}
}

func (s *Scanner) array(i, depth int) int {
	if depth > MaxDepth {
		return s.fail(i, "")
	}
	data := s.data
	i, c := s.token(data, i+1)
	if c == ']' {
		return i + 1
	}
	var child *branch
	for parent, index := s.branch, 0; ; index++ {
		if parent != nil {
			child = parent.element(index)
			s.branch = child
		}
		start := i
		if i = s.value(start, depth); i < 0 {
			return i
		}
		s.keep(child, start, i)
		if i, c = s.token(data, i); c == ']' {
			return i + 1
		} else if c != ',' {
			return s.fail(i, "',' or ']'")
		}
		i, _ = s.token(data, i+1)
	}
}

func (s *Scanner) object(i, depth int, list bool) int {
	if depth > MaxDepth {
		return s.fail(i, "")
	}
	data := s.data
	i, c := s.token(data, i+1)
	if c == '}' {
		return i + 1
	}
	firstKey := len(s.hashes)
	var seen uint64 // one bit for each key, chosen by its hash
	var child *branch
	for parent := s.branch; ; {
		if c != '"' {
			return s.fail(i, "a key in double quotes")
		}
		keyStart, keyEnd := i, s.NextStop(i+1)+1
		var hash uint64
		if peek(data, keyEnd-1) == '"' {
			hash = HashKey(data[keyStart+1 : keyEnd-1])
		} else if keyEnd, hash = s.escapedKey(keyStart); keyEnd < 0 {
			return keyEnd
		}
		if bit := uint64(1) << (hash >> 58); seen&bit == 0 {
			seen |= bit
		} else {
			s.checkKey(firstKey, hash)
		}
		s.hashes = append(s.hashes, hash)

		if i, c = s.token(data, keyEnd); c != ':' {
			return s.fail(i, "':'")
		}
		i, c = s.token(data, i+1)
		if c == 'n' && s.StripNulls {
			s.notes |= nullMember
		}
		if parent != nil {
			child = parent.hashedMember(data[keyStart:keyEnd], hash)
			s.branch = child
		}
		start, before := i, s.notes
		s.notes = 0
		if c != '"' {
			i = s.value(start, depth)
		} else if i = s.NextStop(start+1) + 1; peek(data, i-1) != '"' {
			i = s.string(start)
		}
		if i < 0 {
			return i
		}
		s.keep(child, start, i)
		if list && len(s.members) <= MaxMembers {
			s.members = append(s.members, Member{int32(keyStart), int32(keyEnd), int32(start), int32(i), hash, s.notes})
		}
		s.notes |= before

		if i, c = s.token(data, i); c == '}' {
			if len(s.hashes)-firstKey > fewKeys {
				s.checkManyKeys(firstKey)
			}
			s.hashes = s.hashes[:firstKey]
			return i + 1
		} else if c != ',' {
			return s.fail(i, "',' or '}'")
		}
		i, c = s.token(data, i+1)
	}
}

// NextStop returns the first quote, backslash or control character at or after i,
// which is at most len(data), or else that length.
func (s *Scanner) NextStop(i int) int {
	for ; ; i += simd.BlockSize {
		pair := s.stops[uint(i)/simd.BlockSize:]
		if ahead := pair[0]>>(i&63) | pair[1]<<1<<(^i&63); ahead != 0 {
			return i + bits.TrailingZeros64(ahead)
		}
	}
}

func (s *Scanner) string(i int) int {
	data := s.data
	for i++; ; {
		switch i = s.NextStop(i); peek(data, i) {
		case '"':
			return i + 1
		case '\\':
			s.notes |= Escape
		default:
			return s.fail(i, "a closing quote")
		}
		switch peek(data, i+1) {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			i += 2
		case 'u':
			for at := i + 2; at < i+6; at++ {
				if hexValue(peek(data, at)) < 0 {
					return s.fail(at, `four hex digits after \u`)
				}
			}
			i += 6
		default:
			return s.fail(i+1, `one of "\/bfnrtu after a backslash`)
		}
	}
}

func (s *Scanner) word(i int, word string) int {
	for n := 1; n < len(word); n++ {
		if peek(s.data, i+n) != word[n] {
			return s.fail(i+n, word)
		}
	}
	return i + len(word)
}
