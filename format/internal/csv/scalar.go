package csv

import (
	"bytes"
	"slices"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/types"
)

// tokenizer is the state machine that defines CSV. It reads one record at a
// time, of any dialect.
type tokenizer struct {
	*dialect
	data    []byte
	final   bool
	scratch *[]byte
	fields  []field // of every record since the last reset
	record  record
	// stopsAtLimit ends a record at its first field too many, for a caller that will read no further.
	stopsAtLimit bool
}

type field struct {
	start  int
	text   []byte // without quotes and escapes
	quoted bool
	// An escape was taken out, so the text is meant as it stands: \\N is no NULL.
	escaped bool
}

type record struct {
	first, count int          // in tokenizer.fields
	contentEnd   int          // where its delimiter starts
	end          int          // as far as it was read, if it is not complete
	fault        *types.Error // the first
	faultAt      int
	faultField   int
	isTooWide    bool

	escapedDelimiters    int // in unquoted fields; line ends included
	escapedLineEnds      int
	endsInEscapedLineEnd bool
}

type outcome int

const (
	complete outcome = iota
	needsMore
	unreadable // record.fault leaves no telling where the next record starts
)

// next reads the record at i into t.record.
func (t *tokenizer) next(i int) outcome {
	t.record = record{first: len(t.fields), end: len(t.data)}
	r := &t.record
	for {
		f := field{start: i}
		if t.TrimSpace {
			i = t.skipSpace(i)
		}
		if i < len(t.data) && int(t.data[i]) == t.quote {
			var o outcome
			if i, o = t.quoted(i, &f); o != complete {
				return o
			}
		} else {
			i = t.unquoted(f.start, &f)
		}
		if r.count < types.MaxColumns {
			t.fields = append(t.fields, f)
			r.count++
		} else if !r.isTooWide {
			r.isTooWide = true
			t.fail(f.start, types.Errorf(types.CodeTooManyFields, "the record is over the column count limit of %d", types.MaxColumns))
			if t.stopsAtLimit {
				r.contentEnd, r.end = i, i
				return complete
			}
			i = t.skipPlainFields(i)
		}

		if n := t.recordEnd(t.data, i); n > 0 || i == len(t.data) {
			if r.contentEnd, r.end = i, i+n; n > 0 || t.final {
				return complete
			}
			return needsMore
		}
		i += len(t.field)
	}
}

// skipPlainFields goes from the delimiter at i to the record's last field delimiter that
// comes before any quote or escape. It finds the end of a rejected record quickly.
func (t *tokenizer) skipPlainFields(i int) int {
	if len(t.field) != 1 {
		return i // longer delimiters may overlap, so only a reading in order finds them
	}
	plain := t.data[i:]
	if t.dialect.record != "" {
		plain = before(plain, int(t.dialect.record[0]))
	}
	plain = before(plain, t.quote)
	plain = before(plain, t.escapeUnquoted)
	return i + max(bytes.LastIndexByte(plain, t.field[0]), 0)
}

// before returns the data up to the first c, which may be absent.
func before(data []byte, c int) []byte {
	if c == absent {
		return data
	}
	head, _, _ := bytes.Cut(data, []byte{byte(c)})
	return head
}

func (t *tokenizer) fail(at int, err *types.Error) {
	if r := &t.record; r.fault == nil {
		r.fault, r.faultAt, r.faultField = err, at, r.count
	}
}

func (t *tokenizer) skipSpace(i int) int {
	for i < len(t.data) && text.IsSpace(t.data[i]) && t.delimiterAt(t.data, i) == 0 {
		i++
	}
	return i
}

// unquoted returns the position of the delimiter after the field, or the end.
func (t *tokenizer) unquoted(start int, f *field) int {
	data := t.data
	value := pieces{scratch: t.scratch, from: start}
	i := start
	for ; i < len(data); i++ {
		if !t.special[data[i]] {
			continue
		}
		if t.delimiterAt(data, i) > 0 {
			break
		}
		if int(data[i]) != t.escapeUnquoted || i+1 == len(data) {
			continue
		}
		if t.unescapeAt(i, &value) {
			f.escaped = true
			i++
			continue
		}
		// Before anything else, the escape character is data: C:\temp stays whole.
		n := t.delimiterAt(data, i+1)
		if n > 0 {
			t.countEscapedDelimiter(i + 1)
		}
		if data[i+1] == data[i] {
			n = 1
		}
		if n > 0 {
			if at := t.lineEndWithin(i+1, i+1+n); at >= 0 {
				t.fail(at, types.Errorf(types.CodeQuote, "the record delimiter is escaped, and SingleLine is set"))
			}
			value.skip(data, i)
			f.escaped, i = true, i+n
		}
	}
	f.text = value.finish(data, i)
	if i == len(data) && t.dialect.record == "\r" && !f.escaped {
		f.text = bytes.TrimSuffix(f.text, []byte("\n")) // editors end any file with one
	}
	return i
}

func (t *tokenizer) countEscapedDelimiter(i int) {
	t.record.escapedDelimiters++
	if n := t.recordEnd(t.data, i); n > 0 {
		t.record.escapedLineEnds++
		t.record.endsInEscapedLineEnd = i+n == len(t.data)
	}
}

// quoted returns the position of the delimiter after the field, or the end.
func (t *tokenizer) quoted(opening int, f *field) (int, outcome) {
	data := t.data
	value := pieces{scratch: t.scratch, from: opening + 1}
	i := opening + 1
	for {
		next := t.nextQuoteOrEscape(i)
		if end := t.lineEndWithin(i, next); end >= 0 {
			t.fail(opening, types.Errorf(types.CodeQuote, "this quote is not closed on its line, and SingleLine is set"))
			return end, complete
		}
		if i = next; i == len(data) {
			if !t.final {
				return i, needsMore
			}
			return i, t.giveUp(opening, "this quote is never closed")
		}
		isQuote := int(data[i]) == t.quote
		if i+1 < len(data) && (int(data[i+1]) == t.quote || data[i+1] == data[i]) {
			value.skip(data, i)
			f.escaped, i = f.escaped || !isQuote, i+2
		} else if isQuote {
			break
		} else if t.unescapeAt(i, &value) {
			f.escaped, i = true, i+2
		} else if t.Backslashes && t.delimiterAt(data, i+1) > 0 {
			value.skip(data, i)
			i++
		} else {
			i++
		}
	}
	f.quoted, f.text = true, value.finish(data, i)
	if i = t.skipSpace(i + 1); i == len(data) || t.delimiterAt(data, i) > 0 {
		return i, complete
	}
	return t.strayAfterQuote(opening, i, f)
}

// strayAfterQuote rejects the record. But if the field spans records, its
// opening quote may be the stray one, and have swallowed any number of good rows.
func (t *tokenizer) strayAfterQuote(opening, at int, f *field) (int, outcome) {
	end := t.unquoted(at, &field{})
	switch {
	case end == len(t.data) && !t.final:
		return end, needsMore
	case t.dialect.record != "" && bytes.Contains(t.data[opening:at], []byte(t.dialect.record)):
		t.record.end = end
		return end, t.giveUp(opening, "this quote opens a field that spans lines and goes on after its closing quote, so it may be "+
			"a stray one; if no field spans lines, SingleLine rejects this line alone")
	case t.optionalCR && t.data[at-1] == '\r':
		t.fail(at, errCarriageReturn())
	default:
		t.fail(at, types.Errorf(types.CodeQuote, "the quoted field %s goes on after its closing quote: a quote inside a field "+
			"must be doubled, or follow the Escape character", types.Quote(f.text)))
	}
	return end, complete
}

func errCarriageReturn() *types.Error {
	return types.Errorf(types.CodeColumnCount, `there is a carriage return with no line feed: if lines end so, set RecordDelimiter to "\r"`)
}

func (t *tokenizer) giveUp(at int, why string) outcome {
	t.record.fault, t.record.faultAt = &types.Error{Code: types.CodeQuote, Message: why}, at
	return unreadable
}

// nextQuoteOrEscape returns the length of the data if there is none.
func (t *tokenizer) nextQuoteOrEscape(i int) int {
	if t.escape == absent {
		if n := bytes.IndexByte(t.data[i:], byte(t.quote)); n >= 0 {
			return i + n
		}
		return len(t.data)
	}
	for ; i < len(t.data); i++ {
		if c := int(t.data[i]); c == t.quote || c == t.escape {
			break
		}
	}
	return i
}

// lineEndWithin returns the position of a record delimiter that SingleLine
// forbids there, or -1.
func (t *tokenizer) lineEndWithin(from, to int) int {
	if !t.SingleLine || t.dialect.record == "" {
		return -1
	}
	if i := bytes.Index(t.data[from:to], []byte(t.dialect.record)); i >= 0 {
		return from + i
	}
	return -1
}

// hasBareReturn reports whether an unquoted field of t.record has a CR inside it.
func (t *tokenizer) hasBareReturn() bool {
	return t.optionalCR && slices.ContainsFunc(t.fields[t.record.first:], func(f field) bool {
		return !f.quoted && bytes.IndexByte(text.Trim(f.text), '\r') >= 0
	})
}

// value gives a field's text, or nil for NULL.
func (t *tokenizer) value(f *field) []byte {
	switch {
	case f.escaped && !f.quoted && t.TrimSpace:
		return text.Trim(f.text)
	case f.escaped:
		return f.text
	case f.quoted:
		return t.orNull(f.text)
	default:
		return t.unquotedValue(f.text)
	}
}

// pieces is a field's text less the bytes that are skipped. It stays in the
// input unless there are some.
type pieces struct {
	scratch *[]byte
	from    int // in the input, of what is not yet copied
	start   int // in scratch
	copied  bool
}

func (p *pieces) skip(data []byte, i int) {
	if !p.copied {
		p.copied, p.start = true, len(*p.scratch)
	}
	*p.scratch, p.from = append(*p.scratch, data[p.from:i]...), i+1
}

// replacePair puts one byte for the two at i.
func (p *pieces) replacePair(data []byte, i int, c byte) {
	p.skip(data, i)
	*p.scratch = append(*p.scratch, c)
	p.from = i + 2
}

func (p *pieces) finish(data []byte, end int) []byte {
	if !p.copied {
		return data[p.from:end]
	}
	*p.scratch = append(*p.scratch, data[p.from:end]...)
	return (*p.scratch)[p.start:]
}
