package encode

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/format/internal/formula"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/types"
)

type csvSyntax struct {
	*dialect
	columns []csvColumn
	cell    []byte
}

type csvColumn struct {
	types.Column
	print   convert.Printer
	end     string // the delimiter after it
	null    []byte // nil if NULL has no spelling
	guarded bool   // against formulas
}

// NewCSV returns a writer of delimited text, under a reader's options that its parser has checked.
func NewCSV(o csv.Options, columns []types.Column) (*Writer, error) {
	s := &csvSyntax{dialect: newDialect(o, len(columns))}
	if err := s.check(); err != nil {
		return nil, err
	}
	printers, err := printers(columns, o.Text.Convert)
	if err != nil {
		return nil, err
	}
	for i, c := range columns {
		end, k := s.field, c.Type.Kind
		if i == len(columns)-1 {
			end = s.record
		}
		isNumber := k == types.Int || k == types.Number || k == types.Float
		s.columns = append(s.columns, csvColumn{c, printers[i], end, s.null(k, end), !o.KeepFormulas && !isNumber})
	}
	header, err := s.header()
	if err != nil {
		return nil, err
	}
	return newWriter(syntax{extension: ".csv", header: header, record: s.row}, o.Text)
}

func (d *dialect) check() error {
	switch {
	case d.SkipLines != 0:
		return errors.New("the option SkipLines would pass over rows as they load back; a header, if one is written, is a single line")
	case d.record == "":
		return errors.New("the option RecordDelimiter is None, so rows could not be told apart")
	case d.field == "" && d.width > 1:
		return fmt.Errorf("the option FieldDelimiter is None, and there are %d columns", d.width)
	}
	return nil
}

func (s *csvSyntax) header() (line []byte, err error) {
	if !s.Header {
		return nil, nil
	}
	for _, c := range s.columns {
		name := []byte(c.Name)
		if !s.KeepFormulas {
			name = s.guard.Append(nil, name)
		}
		if s.quote == absent && s.record == "\n" && bytes.IndexByte(name, '\r') >= 0 {
			return nil, fmt.Errorf("the name %q has a carriage return; set Quote", c.Name)
		}
		if line, err = s.appendField(line, name, c.end); err != nil {
			return nil, fmt.Errorf("the name %w", err)
		}
		line = append(line, c.end...)
	}
	return line, nil
}

// null returns the first spelling of NULL that reads back as NULL, or nil.
func (d *dialect) null(k types.Kind, end string) []byte {
	if len(d.NullIf) > 0 && d.NullIf[0] == "" && !d.skipsEmptyField() {
		return []byte{}
	}
	for _, null := range d.NullIf {
		// No escape may be taken out of it, so one that is harmless stays single.
		if null != "" && d.isPlain([]byte(null), d.escapeUnquoted) && !undoes(null+end[:1], d.escapeUnquoted, end[0]) {
			return []byte(null)
		}
		if quote := string(rune(d.quote)); d.quote != absent && !d.breaksLine([]byte(null)) && !undoes(null+quote, d.escape, quote[0]) {
			return []byte(quote + strings.ReplaceAll(null, quote, quote+quote) + quote)
		}
	}
	if (!d.KeepEmpty || k.IsJSON() || d.NullIf.Has(nil)) && !d.skipsEmptyField() {
		return []byte{}
	}
	return nil
}

// undoes reports whether a reader would take an escape out of the text.
func undoes(text string, escape int, escapable byte) bool {
	for i := range len(text) - 1 {
		if int(text[i]) == escape && (text[i+1] == text[i] || text[i+1] == escapable) {
			return true
		}
	}
	return false
}

func (s *csvSyntax) row(dst []byte, b *column.Batch, row int) (_ []byte, err error) {
	hasText := false
	for i := range s.columns {
		c, v, start := &s.columns[i], &b.Vectors[i], len(dst)
		if v.IsNull(row) {
			dst, err = s.appendNull(dst, c)
		} else {
			dst, err = s.appendValue(dst, c, v, row)
		}
		if err != nil {
			return dst, inColumn(&c.Column, err)
		}
		hasText = hasText || !s.SkipEmptyRows || !s.isEmpty(dst[start:])
		dst = append(dst, c.end...)
	}
	if !hasText {
		return dst, errors.New("all its fields are empty, so it would not load back; unset SkipEmptyRows")
	}
	return dst, nil
}

func (d *dialect) isEmpty(field []byte) bool {
	if len(field) > 0 && int(field[0]) == d.quote {
		field = field[1 : len(field)-1]
	}
	return len(text.Trim(field)) == 0
}

func (s *csvSyntax) appendNull(dst []byte, c *csvColumn) ([]byte, error) {
	switch {
	case c.null != nil:
		return append(dst, c.null...), nil
	case s.skipsEmptyField():
		return dst, errors.New(`NULL would be a blank line, which SkipBlankLines passes over; give NullIf a text such as \N`)
	default:
		return dst, errors.New(`NULL has no spelling with KeepEmpty set; give NullIf a text such as \N`)
	}
}

// appendValue prints in place, since few values need quotes.
func (s *csvSyntax) appendValue(dst []byte, c *csvColumn, v *column.Vector, row int) (_ []byte, err error) {
	start := len(dst)
	if dst, err = c.print(dst, v, row); err != nil {
		return dst, err
	}
	value := dst[start:]
	needsGuard := c.guarded && len(value) > 0 && formula.MayStart(value[0]) && s.guard.Needs(value)
	if !needsGuard && s.isOrdinary(value) && !s.NullIf.Has(value) {
		return dst, nil
	}
	if c.guarded {
		s.cell = s.guard.Append(s.cell[:0], value)
	} else {
		s.cell = append(s.cell[:0], value...)
	}
	if s.NullIf.Has(s.cell) && len(s.cell) == 0 {
		return dst, errors.New("the empty value would load back as NULL, because NullIf has it; with Quote and an empty NullIf, NULL is still an empty field")
	}
	if s.NullIf.Has(s.cell) {
		return s.appendLiteral(dst[:start], s.cell, c.end)
	}
	return s.appendField(dst[:start], s.cell, c.end)
}
