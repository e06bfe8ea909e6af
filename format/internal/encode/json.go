package encode

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/format/internal/json"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

type jsonSyntax struct {
	json.Options
	columns  []types.Column
	printers []convert.Printer
	keys     [][]byte
	cell     []byte
	scanner  jsonscan.Scanner

	nullNumbers convert.NumberSet // the numbers in NullIf
}

// NewJSON returns a writer of a line for each row: the document of a lone
// VARIANT, OBJECT or ARRAY column, or else an object.
func NewJSON(o json.Options, columns []types.Column) (*Writer, error) {
	printers, err := printers(columns, o.Text.Convert)
	if err != nil {
		return nil, err
	}
	s := &jsonSyntax{Options: o, columns: columns, printers: printers, nullNumbers: convert.NumbersIn(o.NullIf)}
	for _, c := range columns {
		s.keys = append(s.keys, append(spell.Quoted(nil, c.Name), ':'))
	}
	record := s.object
	if len(columns) == 1 && columns[0].Type.Kind.IsJSON() {
		record = s.document
	}
	return newWriter(syntax{extension: ".json", record: record}, o.Text)
}

func (s *jsonSyntax) document(dst []byte, b *column.Batch, row int) ([]byte, error) {
	switch v := &b.Vectors[0]; {
	case v.IsNull(row):
		return dst, inColumn(&s.columns[0], errors.New("no JSON document stands for SQL's NULL; "+
			"write another column with it, or choose the Format CSV or Parquet"))
	case s.StripOuterArray && v.Text(row)[0] == '[':
		return dst, inColumn(&s.columns[0], errors.New("an array would load back as its elements; unset StripOuterArray"))
	case s.Scan.StripNulls && hasNullMember(v.Text(row)):
		return dst, inColumn(&s.columns[0], errStripNulls)
	default:
		return append(append(dst, v.Text(row)...), '\n'), nil
	}
}

var errStripNulls = errors.New("it would load back without its JSON null; unset StripNulls")

// hasNullMember reports whether an object at any depth of a stored document, which has no white space, has a null.
func hasNullMember(document []byte) bool {
	inString := false
	for i := 0; i < len(document); i++ {
		switch c := document[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case c == ':' && !inString && document[i+1] == 'n':
			return true
		}
	}
	return false
}

func (s *jsonSyntax) object(dst []byte, b *column.Batch, row int) (_ []byte, err error) {
	dst = append(dst, '{')
	for c := range s.columns {
		switch v := &b.Vectors[c]; {
		case !v.IsNull(row):
			if dst, err = s.value(append(dst, s.keys[c]...), c, v, row); err != nil {
				return dst, inColumn(&s.columns[c], err)
			}
			dst = append(dst, ',')
		case v.Type.Kind != types.Variant: // where null would be a value
			dst = append(append(dst, s.keys[c]...), "null,"...)
		case s.columns[c].Default != "" && !strings.EqualFold(s.columns[c].Default, "NULL"):
			return dst, inColumn(&s.columns[c], errors.New("JSON leaves a NULL out, so it would load back as the column's default; write CSV or Parquet"))
		}
	}
	return append(spell.Close(dst, '}'), '\n'), nil
}

func (s *jsonSyntax) value(dst []byte, c int, v *column.Vector, row int) (_ []byte, err error) {
	switch k := v.Type.Kind; {
	case k.IsJSON():
		return append(dst, v.Text(row)...), s.checkMember(v.Text(row))
	case k == types.Int, k == types.Number, k == types.Boolean, k == types.Float && spell.IsFinite(v.Floats[row]):
		start := len(dst)
		if dst, err = s.printers[c](dst, v, row); err != nil {
			return dst, err
		}
		return dst, s.checkNumber(dst[start:])
	}
	if s.cell, err = s.printers[c](s.cell[:0], v, row); err != nil {
		return dst, err
	}
	if s.TrimSpace && len(text.Trim(s.cell)) < len(s.cell) {
		return dst, fmt.Errorf("%s would load back without the white space around it; unset TrimSpace", types.Quote(s.cell))
	}
	if s.NullIf.Has(s.cell) {
		return dst, errNullIf(s.cell)
	}
	return spell.Quoted(dst, s.cell), nil
}

// checkNumber refuses a JSON value that is a number in NullIf.
func (s *jsonSyntax) checkNumber(value []byte) error {
	if s.nullNumbers.Has(value) {
		return errNullIf(value)
	}
	return nil
}

// checkMember refuses a document that does not load back from within an object.
func (s *jsonSyntax) checkMember(document []byte) error {
	if err := s.checkNumber(document); err != nil {
		return err
	}
	if s.Scan.StripNulls && (document[0] == 'n' || hasNullMember(document)) {
		return errStripNulls
	}
	if document[0] == '"' && len(s.NullIf) > 0 {
		s.cell = jsonscan.AppendUnquoted(s.cell[:0], document)
		if s.TrimSpace && s.NullIf.Has(text.Trim(s.cell)) || s.NullIf.Has(s.cell) {
			return errNullIf(s.cell)
		}
	}
	if len(document) >= 2*jsonscan.MaxDepth && bytes.Count(document, []byte("["))+bytes.Count(document, []byte("{")) >= jsonscan.MaxDepth {
		s.cell = append(append(append(s.cell[:0], '['), document...), ']')
		s.scanner.Reset(s.cell)
		if end, _ := s.scanner.Value(0); end < 0 {
			return fmt.Errorf("within a row's object it is over the nesting limit of %d; write the column alone, or choose the Format CSV or Parquet",
				jsonscan.MaxDepth)
		}
	}
	return nil
}
