package columnar

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

// speller writes values as text. After a fault it still writes something, so
// that a rejected row can be shown.
type speller struct {
	replaceInvalid bool
	fault          *types.Error // the first since begin
	limit          int          // the length of the output at which a value is too large

	scanner jsonscan.Scanner
	scratch []byte
	keys    []span   // in the output, of the maps that are being written
	members []member // of the objects of a Variant that are being written
	names   []byte   // the keys of those members that are shredded
}

type span struct{ start, end int }

func (s *speller) begin(dst []byte) { s.fault, s.limit = nil, len(dst)+MaxRecordSize }

func (s *speller) fail(err *types.Error) {
	if s.fault == nil {
		s.fault = err
	}
}

// text appends a value that is not NULL as a VARCHAR has it.
func (s *speller) text(dst []byte, a *Array, row int) []byte {
	switch a.Of.Kind {
	case String, JSON:
		return append(dst, s.valid(a.Text(row))...)
	case List, Map, Struct, Union, Variant:
		return s.json(dst, a, row)
	default:
		return appendPlain(dst, a, row)
	}
}

// appendPlain appends a value that has no children and needs no check.
func appendPlain(dst []byte, a *Array, row int) []byte {
	switch a.Of.Kind {
	case Bool:
		return strconv.AppendBool(dst, a.Bools[row])
	case Int:
		return strconv.AppendInt(dst, a.Int64s[row], 10)
	case Float:
		return spell.Float(dst, a.Floats[row])
	case Decimal:
		if len(a.Decimals) > 0 {
			return spell.Decimal(dst, a.Decimals[row], a.Of.Scale)
		}
		return spell.Decimal(dst, decimal128.FromI64(a.Int64s[row]), a.Of.Scale)
	case Binary:
		return hex.AppendEncode(dst, a.Text(row))
	case Date:
		return spell.Date(dst, a.Int32s[row])
	case Time:
		return spell.Time(dst, a.Int64s[row], a.Extra(row).Nanos())
	case Timestamp, Instant:
		return spell.Timestamp(dst, a.Int64s[row], a.Extra(row), a.Of.Kind == Instant)
	default:
		return append(dst, a.Text(row)...)
	}
}

// AppendScalar appends as JSON a value that has no children. It does not check that text is UTF-8.
func AppendScalar(dst []byte, a *Array, row int) []byte {
	if a.IsNull(row) {
		return append(dst, "null"...)
	}
	switch a.Of.Kind {
	case Bool, Int, Decimal, Numeral:
		return appendPlain(dst, a, row)
	case Float:
		return spell.JSONFloat(dst, a.Floats[row], 64)
	case String:
		return spell.Quoted(dst, a.Text(row))
	default:
		return append(appendPlain(append(dst, '"'), a, row), '"')
	}
}

func (s *speller) valid(value []byte) []byte {
	if utf8.Valid(value) {
		return value
	}
	if !s.replaceInvalid {
		s.fail(types.Errorf(types.CodeEncoding, "%s is not valid UTF-8; ReplaceInvalid loads it with U+FFFD, and a BINARY column as it is",
			types.Quote(value)))
	}
	return text.AppendValid(nil, value)
}

func (s *speller) json(dst []byte, a *Array, row int) []byte {
	if len(a.bad) > 0 && a.bad[row] != nil {
		s.fail(a.bad[row])
		return append(dst, "null"...)
	}
	if a.IsNull(row) {
		return append(dst, "null"...)
	}
	switch a.Of.Kind {
	case String:
		return spell.Quoted(dst, s.valid(a.Text(row)))
	case JSON:
		return s.document(dst, s.valid(a.Text(row)))
	case List:
		return s.list(dst, a, row)
	case Map:
		return s.entries(dst, a, row)
	case Struct:
		return s.object(dst, a.Children, int(a.Offsets[row]))
	case Union:
		return s.branch(dst, a, row)
	case Variant:
		return s.variant(dst, a, row)
	default:
		return AppendScalar(dst, a, row)
	}
}

func (s *speller) document(dst, value []byte) []byte {
	s.scratch = s.scratch[:0]
	document, err := s.scanner.Document(&s.scratch, value)
	if err != nil {
		// The scanner's advice is an option that only JSON files have.
		message := strings.TrimSuffix(err.Message, jsonscan.RepeatedKeyAdvice)
		s.fail(types.Errorf(err.Code, "%s", message))
		return spell.Quoted(dst, value)
	}
	return append(dst, document...)
}

// hasRoom bounds the output, since names and dictionaries make it far larger than the file.
func (s *speller) hasRoom(dst []byte) bool {
	if len(dst) > s.limit {
		s.fail(TooLarge("the record, as JSON,", MaxRecordSize))
	}
	return len(dst) <= s.limit
}

func (s *speller) list(dst []byte, a *Array, row int) []byte {
	dst = append(dst, '[')
	for i := int(a.Offsets[row]); i < int(a.Offsets[row+1]) && s.hasRoom(dst); i++ {
		dst = append(s.json(dst, &a.Children[0], i), ',')
	}
	return spell.Close(dst, ']')
}

func (s *speller) entries(dst []byte, a *Array, row int) []byte {
	dst = append(dst, '{')
	outer := len(s.keys)
	for i := int(a.Offsets[row]); i < int(a.Offsets[row+1]) && s.hasRoom(dst); i++ {
		start := len(dst)
		if dst = s.json(dst, &a.Children[0], i); dst[start] != '"' {
			s.scratch = append(s.scratch[:0], dst[start:]...)
			dst = spell.Quoted(dst[:start], s.scratch)
		}
		s.keys = append(s.keys, span{start, len(dst)})
		dst = append(s.json(append(dst, ':'), &a.Children[1], i), ',')
	}
	s.checkKeys(dst, s.keys[outer:])
	s.keys = s.keys[:outer]
	return spell.Close(dst, '}')
}

// checkKeys compares keys as they were written, since two of a map's may become one in JSON.
func (s *speller) checkKeys(written []byte, keys []span) {
	compare := func(a, b span) int { return bytes.Compare(written[a.start:a.end], written[b.start:b.end]) }
	slices.SortFunc(keys, compare)
	for i := 1; i < len(keys) && s.fault == nil; i++ {
		if compare(keys[i-1], keys[i]) == 0 {
			key := jsonscan.AppendUnquoted(nil, written[keys[i].start:keys[i].end])
			s.fail(types.Errorf(types.CodeJSON, "the key %s is repeated in a map", types.Quote(key)))
		}
	}
}

func (s *speller) object(dst []byte, fields []Array, row int) []byte {
	dst = append(dst, '{')
	for i := 0; i < len(fields) && s.hasRoom(dst); i++ {
		dst = append(spell.Quoted(dst, fields[i].Of.Name), ':')
		dst = append(s.json(dst, &fields[i], row), ',')
	}
	return spell.Close(dst, '}')
}

func (s *speller) branch(dst []byte, a *Array, row int) []byte {
	child, at := a.branch(row)
	if !a.Of.Tagged {
		return s.json(dst, child, at)
	}
	dst = strconv.AppendInt(append(dst, `{"tag":`...), a.Int64s[row]>>32, 10)
	return append(s.json(append(dst, `,"value":`...), child, at), '}')
}
