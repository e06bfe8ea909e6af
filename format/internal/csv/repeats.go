package csv

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/penstock/penstock/internal/types"
)

const byteOrderMark = "\ufeff"

// header is what SkipRepeatedHeaders compares records with. A nil one matches none.
type header struct {
	names []string
	has   [256]bool // the bytes that a repeat may have
}

// newHeader takes the record that t has just read.
func newHeader(t *tokenizer) *header {
	h := &header{names: t.bareNames(), has: t.filler}
	text := []byte(byteOrderMark)
	for _, f := range t.fields {
		text = append(text, f.text...)
	}
	for _, c := range slices.Concat(text, bytes.ToUpper(text), bytes.ToLower(text)) {
		h.has[c] = true
	}
	return h
}

// mayBe rules out nearly every record by its first few bytes.
func (h *header) mayBe(record []byte) bool {
	return h != nil && !slices.ContainsFunc(record, func(c byte) bool { return !h.has[c] })
}

// actionForNames judges a record that may repeat the header. With the names in another
// order, the rows after it would load into the wrong columns.
func (p *parser) actionForNames(start int) action {
	r := &p.tokenizer.record
	names, want := p.tokenizer.bareNames(), p.layout.header.names
	switch {
	case r.fault != nil:
		return load
	case slices.Equal(names, want):
		p.rows.Warn("lines that repeat the header were skipped")
		return skip
	case slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(want))) && hasLetter(p.in.Data[start:r.contentEnd]):
		p.rows.Fatal(start, start, r.end, types.Errorf(types.CodeColumnCount,
			"the header is repeated with its names in another order, so the file seems to be several that were joined; load each by itself"))
		return await
	default:
		return load
	}
}

func hasLetter(text []byte) bool { return bytes.ContainsFunc(text, unicode.IsLetter) }

// bareNames returns the fields of t.record as names: folded, and without spaces, quotes
// or the byte order mark of a file that was joined to another.
func (t *tokenizer) bareNames() []string {
	isPadding := func(r rune) bool { return r == ' ' || int(r) == t.quote }
	var names []string
	for _, f := range t.fields[t.record.first:] {
		name := strings.TrimPrefix(string(f.text), byteOrderMark)
		names = append(names, types.Fold(strings.TrimFunc(name, isPadding)))
	}
	return names
}
