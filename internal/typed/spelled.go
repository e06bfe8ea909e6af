package typed

import (
	"bytes"

	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/simd"
	"github.com/penstock/penstock/internal/types"
)

// A pair of types that has no short cut, such as a string and a DATE, still needs no
// parser. The one field is spelled, and its column's converter reads the text.

// speller is the scratch space for that.
type speller struct {
	scanner jsonscan.Scanner
	text    []byte
	cells   [][]byte
}

func (t *Target) convertSpelled(f *field, report *convert.Report) bool {
	const rowsAtOnce = 256 // whose text stays in the cache
	if f.values.Type.Kind == types.Variant && mayHaveSurrogate(f.values.Bytes) {
		return false
	}
	s, ok := t.spellers.Get().(*speller)
	if !ok {
		s = &speller{scanner: jsonscan.Scanner{Kernels: simd.Best()}}
	}
	defer t.spellers.Put(s)
	count := f.values.Len()
	for from := 0; from < count && len(report.Failed) == 0; from += rowsAtOnce {
		if !s.spell(f, from, min(from+rowsAtOnce, count), t.slots[f.slot].Type.Kind) {
			return false
		}
		t.converters[f.slot].Append(&f.converted, s.cells, report)
	}
	return len(report.Failed) == 0
}

// mayHaveSurrogate finds the escapes that can stand for half a character.
func mayHaveSurrogate(json []byte) bool {
	return bytes.Contains(json, []byte(`\ud`)) || bytes.Contains(json, []byte(`\uD`))
}

// spell sets the cells to those of some rows, for a column of that kind.
func (s *speller) spell(f *field, from, to int, kind types.Kind) bool {
	s.text, s.cells = s.text[:0], s.cells[:0]
	for row := from; row < to; row++ {
		if f.isAbsent(row) {
			s.cells = append(s.cells, nil)
			continue
		}
		start := len(s.text)
		s.text = f.appendJSON(s.text, row)
		cell, ok := s.cell(s.text[start:], kind)
		if !ok {
			return false
		}
		s.cells = append(s.cells, cell)
	}
	return true
}

// cell returns the text that the parser of JSON converts a value from, which is nil for NULL.
// It gives up on a value that the parser would refuse, or read by a rule of its own.
func (s *speller) cell(value []byte, kind types.Kind) (_ []byte, ok bool) {
	takesAnything := kind == types.Varchar || kind.IsJSON()
	switch value[0] {
	case 'n':
		if kind == types.Variant {
			return value, true
		}
		return nil, true
	case '"':
		if kind.IsJSON() {
			return value, true
		}
		return s.unquote(value), true
	case 't', 'f':
		return value, takesAnything || kind == types.Boolean
	case '{', '[':
		if !takesAnything || mayBeTooDeep(value) {
			return nil, false
		}
		document, fault := s.scanner.Document(&s.text, value)
		return document, fault == nil
	default:
		return value, kind != types.Binary && kind != types.Boolean
	}
}

func (s *speller) unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	start := len(s.text)
	s.text = jsonscan.AppendUnquoted(s.text, quoted)
	return s.text[start:]
}

// mayBeTooDeep allows for the level that a row's own braces add.
func mayBeTooDeep(document []byte) bool {
	return len(document) >= jsonscan.MaxDepth && bytes.Count(document, []byte("["))+bytes.Count(document, []byte("{")) >= jsonscan.MaxDepth
}
