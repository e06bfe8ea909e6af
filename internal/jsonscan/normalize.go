package jsonscan

import (
	"fmt"
	"math/big"

	"github.com/penstock/penstock/internal/types"
)

// AsWritten reports whether Normalize leaves such a value as it is.
func (n Notes) AsWritten() bool { return n&^Escape == 0 }

// Normalize returns the text to store for a value that has been scanned: the
// value as written, unless it spans lines or the options change it. Then it is
// written again without white space, at the end of *scratch. A repeated key is
// an error, at that position, unless the options allow it.
func (s *Scanner) Normalize(scratch *[]byte, start, end int, notes Notes) (text []byte, at int, err *types.Error) {
	if notes.AsWritten() {
		return s.data[start:end], 0, nil
	}
	return s.rewrite(scratch, start, notes)
}

// Document validates and normalizes text that holds exactly one value.
func (s *Scanner) Document(scratch *[]byte, text []byte) ([]byte, *types.Error) {
	s.Reset(text)
	start, _ := s.token(text, 0)
	end, notes := s.Value(start)
	if end >= 0 {
		if after, _ := s.token(text, end); after < len(text) {
			end = s.fail(after, "nothing after the value")
		}
	}
	if end < 0 {
		return nil, types.Errorf(types.CodeJSON, "%s is not JSON: %s", types.Quote(text), s.Fault())
	}
	text, _, err := s.Normalize(scratch, start, end, notes)
	return text, err
}

// rewriter copies a value that is known to be valid.
type rewriter struct {
	*Scanner
	out        []byte
	checkKeys  bool
	repeatedAt int // position of the first key that may not repeat and does; or 0
}

// keptMember is a member's span in the output, with the comma after it.
type keptMember struct {
	start, end int
	dropped    bool
}

func (s *Scanner) rewrite(scratch *[]byte, start int, notes Notes) ([]byte, int, *types.Error) {
	r := rewriter{Scanner: s, out: *scratch, checkKeys: notes&RepeatedKey != 0}
	r.copyValue(start)
	if at := r.repeatedAt; at > 0 {
		key := AppendUnquoted(nil, s.data[at:s.string(at)])
		return nil, at, RepeatedKeyError(key)
	}
	text := r.out[len(*scratch):]
	*scratch = r.out
	return text, 0, nil
}

// RepeatedKeyAdvice ends the message of a [RepeatedKeyError].
const RepeatedKeyAdvice = "; AllowDuplicate keeps the last"

// RepeatedKeyError refuses an object that has the key twice.
func RepeatedKeyError(key []byte) *types.Error {
	return types.Errorf(types.CodeJSON, "the key %s is repeated%s", types.Quote(key), RepeatedKeyAdvice)
}

func (r *rewriter) copyValue(start int) (end int) {
	switch r.data[start] {
	case '{':
		return r.copyObject(start)
	case '[':
		return r.copyArray(start)
	}
	r.notes = 0
	end = r.value(start, 0)
	switch written := r.data[start:end]; {
	case r.notes&octalInteger != 0:
		n, _ := new(big.Int).SetString(string(written), 8)
		r.out = n.Append(r.out, 10)
	case r.notes&NonFinite != 0:
		r.out = fmt.Appendf(r.out, `"%s"`, written)
	default:
		r.out = append(r.out, written...)
	}
	return end
}

func (r *rewriter) copyArray(start int) (end int) {
	r.out = append(r.out, '[')
	i, c := r.token(r.data, start+1)
	for c != ']' {
		if i, c = r.token(r.data, r.copyValue(i)); c == ',' {
			r.out = append(r.out, ',')
			i, _ = r.token(r.data, i+1)
		}
	}
	r.out = append(r.out, ']')
	return i + 1
}

func (r *rewriter) copyObject(start int) (end int) {
	r.out = append(r.out, '{')
	body, first := len(r.out), len(r.kept)
	var byKey map[string]int
	if r.checkKeys {
		byKey = map[string]int{}
	}
	i, c := r.token(r.data, start+1)
	for c != '}' {
		member := keptMember{start: len(r.out)}
		keyEnd := r.string(i)
		if r.checkKeys {
			r.noteKey(byKey, i, keyEnd)
		}
		if r.repeatedAt > 0 { // the output is of no use, so the rest is only stepped over
			r.kept = r.kept[:first]
			return r.value(start, 0)
		}
		r.out = append(append(r.out, r.data[i:keyEnd]...), ':')
		i, _ = r.token(r.data, keyEnd)
		i, c = r.token(r.data, i+1)
		member.dropped = c == 'n' && r.StripNulls
		i, c = r.token(r.data, r.copyValue(i))
		r.out = append(r.out, ',')
		member.end = len(r.out)
		r.kept = append(r.kept, member)
		if c == ',' {
			i, _ = r.token(r.data, i+1)
		}
	}
	r.closeObject(body, first)
	return i + 1
}

// noteKey is called just before the key's member joins r.kept.
func (r *rewriter) noteKey(byKey map[string]int, start, end int) {
	key := string(AppendUnquoted(nil, r.data[start:end]))
	if earlier, ok := byKey[key]; ok {
		r.kept[earlier].dropped = true
		if !r.AllowDuplicate && r.repeatedAt == 0 {
			r.repeatedAt = start
		}
	}
	byKey[key] = len(r.kept)
}

// closeObject moves the members that stay over those that were dropped.
func (r *rewriter) closeObject(body, first int) {
	end := body
	for _, m := range r.kept[first:] {
		switch {
		case m.dropped:
		case m.start == end:
			end = m.end
		default:
			end += copy(r.out[end:], r.out[m.start:m.end])
		}
	}
	r.kept = r.kept[:first]
	r.out = append(r.out[:max(body, end-1)], '}')
}
