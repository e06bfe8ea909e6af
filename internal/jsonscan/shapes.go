package jsonscan

import (
	"encoding/binary"
	"slices"
)

// A Lead is the text that came before a value in one document, and is looked for in the next.
type Lead struct {
	head, mask [2]uint64 // of its first bytes
	text       []byte
}

const leadHeadBytes = 16

// NewLead keeps the text.
func NewLead(text []byte) Lead {
	var head, mask [leadHeadBytes]byte
	copy(mask[:copy(head[:], text)], "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff")
	le := binary.LittleEndian
	return Lead{[2]uint64{le.Uint64(head[:]), le.Uint64(head[8:])}, [2]uint64{le.Uint64(mask[:]), le.Uint64(mask[8:])}, text}
}

// End returns the position after the lead if it starts at i, or 0 if that is too near the end to look.
func (l *Lead) End(data []byte, i int) int {
	if end := i + len(l.text); end+leadHeadBytes <= len(data) {
		return end
	}
	return 0
}

// IsAt reports whether the lead starts at a position for which it has an End.
func (l *Lead) IsAt(data []byte, i int) bool {
	head := (*[leadHeadBytes]byte)(data[i : i+leadHeadBytes])
	return (binary.LittleEndian.Uint64(head[:])&l.mask[0]^l.head[0])|(binary.LittleEndian.Uint64(head[8:])&l.mask[1]^l.head[1]) == 0 &&
		(len(l.text) <= leadHeadBytes || string(data[i:i+len(l.text)]) == string(l.text))
}

// Shapes are valid documents less their strings, numbers and words. A document of
// a known shape is valid if those are, so its brackets and keys need only be compared.
// The zero value has none.
type Shapes struct {
	turns []turn // a tree, whose root is the first and has no text
	text  []byte
}

// turn is the text between two scalars. One with no child ends its document.
type turn struct {
	Lead
	child, sibling int
	path           int // the number, from 1, of the path that leads to the scalar after it; or 0
}

// Bounds on what is remembered.
const (
	mostTurns    = 2048
	mostText     = 64 << 10
	mostSiblings = 6
)

var startsScalar = [256]bool{
	'"': true, '-': true, 't': true, 'f': true, 'n': true,
	'0': true, '1': true, '2': true, '3': true, '4': true, '5': true, '6': true, '7': true, '8': true, '9': true,
}

// Follow is Find for a document of a known shape, with the paths that the shapes were learned with.
// It returns 0 for any other document, and for one that Normalize would change.
func (s *Scanner) Follow(shapes *Shapes, i int, found [][]byte) (end int) {
	if len(shapes.turns) == 0 || s.StripNulls {
		return 0
	}
	s.notes = 0
	clear(found)
	data, turns := s.data, shapes.turns
	for next := turns[0].child; next > 0; {
		t := &turns[next]
		end = t.End(data, i)
		switch {
		case end == 0 || !t.IsAt(data, i):
			next = t.sibling
			continue
		case t.child == 0 && s.notes.AsWritten():
			return end
		case data[end] == '"':
			i = s.NextStop(end+1) + 1
			if peek(data, i-1) != '"' {
				i = s.string(end)
			}
		case data[end]-'1' < 9:
			// Most numbers are short, and have no exponent. A lead leaves room to look at two words.
			i = ShortDigits(data, end)
			if data[i] == '.' && i < end+8 && data[i+1]-'0' <= 9 {
				i = ShortDigits(data, i+1)
			}
			if next := peek(data, i); next != ',' && next != '}' {
				i = s.Number(end)
			}
		case !startsScalar[data[end]]:
			next = t.sibling
			continue
		default:
			i = s.value(end, 0)
		}
		if i < 0 {
			break
		}
		if t.path > 0 {
			found[t.path-1] = data[end:i]
		}
		next = t.child
	}
	return 0
}

// Learn takes an object or an array that is valid, and that Normalize would not change, with
// what Find found in it. A shape cannot hold a path that leads to an object or an array.
func (s *Shapes) Learn(document []byte, found [][]byte) {
	isNested := func(value []byte) bool { return value != nil && !startsScalar[value[0]] }
	if len(document) > mostText || slices.ContainsFunc(found, isNested) {
		return
	}
	if len(s.turns) == 0 || len(s.turns) > mostTurns || len(s.text) > mostText {
		s.turns, s.text = append(s.turns[:0], turn{}), nil
	}
	for at, from := 0, 0; ; {
		start, end := nextScalar(document, from)
		at = s.childWith(at, document[from:start])
		if at == 0 || start == len(document) {
			return
		}
		isHere := func(value []byte) bool { return value != nil && &value[0] == &document[start] }
		s.turns[at].path = 1 + slices.IndexFunc(found, isHere)
		from = end
	}
}

// childWith finds or adds a turn. It returns 0 if the parent has too many.
func (s *Shapes) childWith(parent int, text []byte) int {
	siblings := 0
	for at := s.turns[parent].child; at > 0; at, siblings = s.turns[at].sibling, siblings+1 {
		if string(s.turns[at].text) == string(text) {
			return at
		}
	}
	if siblings == mostSiblings {
		return 0
	}
	s.text = append(s.text, text...)
	s.turns = append(s.turns, turn{Lead: NewLead(s.text[len(s.text)-len(text):]), sibling: s.turns[parent].child})
	s.turns[parent].child = len(s.turns) - 1
	return len(s.turns) - 1
}

// nextScalar passes over keys. After the last, both ends are that of the document.
func nextScalar(document []byte, i int) (start, end int) {
	for ; i < len(document); i++ {
		if !startsScalar[document[i]] {
			continue
		}
		end = skipValue(document, i)
		if document[skipSpace(document, end)] != ':' {
			return i, end
		}
		i = end - 1
	}
	return i, i
}
