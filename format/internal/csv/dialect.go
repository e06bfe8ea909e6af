package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/format/internal/formula"
	"github.com/penstock/penstock/format/internal/text"
)

// None turns a delimiter or the quote off.
const None = "NONE"

const maxDelimiterLength = 20

// Options are those of format.CSV.
type Options struct {
	Text                            text.Options
	FieldDelimiter, RecordDelimiter string
	Quote, Escape, EscapeUnquoted   string
	Backslashes                     bool
	Header, UniqueNames, RowNames   bool
	SkipLines                       int
	SkipBlankLines, SkipEmptyRows   bool
	SkipTrailingEmptyRows           bool
	SkipRepeatedHeaders             bool
	SingleLine                      bool
	TrimSpace, KeepEmpty, Ragged    bool
	NullIf                          text.NullIf
	KeepFormulas                    bool
}

// absent is the value of a quote or escape that is off. It equals no byte.
const absent = -1

// dialect is Options checked, and in the form that the parsers use.
type dialect struct {
	Options
	field, record string // empty when off
	optionalCR    bool   // the record delimiter is LF or CRLF

	quote, escape, escapeUnquoted int
	special                       [256]bool // bytes that may end plain, unquoted text
	filler                        [256]bool // bytes that an empty record may have
	vectorizable                  bool
	guard                         formula.Guard
}

func newDialect(o Options) (*dialect, error) {
	d := &dialect{Options: o, guard: o.Guard()}
	var errs [5]error
	d.field, errs[0] = delimiter("FieldDelimiter", cmp.Or(o.FieldDelimiter, ","))
	d.record, errs[1] = delimiter("RecordDelimiter", cmp.Or(o.RecordDelimiter, "\n"))
	d.quote, errs[2] = character("Quote", cmp.Or(o.Quote, `"`))
	d.escape, errs[3] = character("Escape", cmp.Or(o.Escape, None))
	d.escapeUnquoted, errs[4] = character("EscapeUnquoted", cmp.Or(o.EscapeUnquoted, None))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if o.Backslashes {
		if err := d.escapeWithBackslashes(); err != nil {
			return nil, err
		}
	}
	if d.escape == d.quote {
		d.escape = absent // a doubled quote is always one quote
	}
	d.optionalCR = d.record == "\n"
	if err := d.checkConflicts(); err != nil {
		return nil, err
	}

	for _, delimiter := range []string{d.field, d.record} {
		if delimiter != "" {
			d.special[delimiter[0]] = true
		}
	}
	d.special['\r'] = d.special['\r'] || d.optionalCR
	if d.escapeUnquoted != absent {
		d.special[d.escapeUnquoted] = true
	}
	d.markFiller()
	d.vectorizable = len(d.field) <= 1 && (len(d.record) == 1 || d.record == "\r\n")
	if d.Text.LineEnd = '\n'; d.record == "\r" {
		d.Text.LineEnd = '\r'
	}
	return d, nil
}

func (d *dialect) checkConflicts() error {
	record := d.record
	if d.optionalCR {
		record = "\r\n"
	}
	overlap := strings.Contains(d.field, d.record) || strings.Contains(record, d.field)
	if d.field != "" && d.record != "" && overlap {
		return fmt.Errorf("FieldDelimiter %q and RecordDelimiter %q overlap", d.field, d.record)
	}
	for _, c := range []int{d.quote, d.escape, d.escapeUnquoted} {
		if c != absent && strings.IndexByte(d.field+record, byte(c)) >= 0 {
			return fmt.Errorf("%q cannot be a quote or escape, and part of a delimiter too", rune(c))
		}
	}
	switch {
	case d.quote != absent && d.quote == d.escapeUnquoted:
		return fmt.Errorf("%q cannot be both Quote and EscapeUnquoted", rune(d.quote))
	case d.RowNames && !d.Header:
		return errors.New("the option RowNames needs Header")
	case d.SkipRepeatedHeaders && !d.Header:
		return errors.New("the option SkipRepeatedHeaders needs Header")
	case d.SkipLines < 0:
		return fmt.Errorf("SkipLines is %d, below zero", d.SkipLines)
	case d.Text.SkipTrailer < 0:
		return fmt.Errorf("SkipTrailer is %d, below zero", d.Text.SkipTrailer)
	}
	return nil
}

func delimiter(option, value string) (string, error) {
	if value == None {
		return "", nil
	}
	if !utf8.ValidString(value) || utf8.RuneCountInString(value) > maxDelimiterLength {
		return "", fmt.Errorf("%s %q must be valid UTF-8 of at most %d characters", option, value, maxDelimiterLength)
	}
	return value, nil
}

func character(option, value string) (int, error) {
	if value == None {
		return absent, nil
	}
	if len(value) != 1 || value[0] >= utf8.RuneSelf || text.IsSpace(value[0]) {
		return 0, fmt.Errorf("%s %q must be one ASCII character other than white space, or None", option, value)
	}
	return int(value[0]), nil
}

// fieldEnd returns the length of the field delimiter at i, or 0.
func (d *dialect) fieldEnd(data []byte, i int) int { return matchAt(data, i, d.field) }

// recordEnd returns the length of the record delimiter at i, or 0.
func (d *dialect) recordEnd(data []byte, i int) int {
	if d.optionalCR && i < len(data) && data[i] == '\r' {
		return matchAt(data, i, "\r\n")
	}
	return matchAt(data, i, d.record)
}

func (d *dialect) delimiterAt(data []byte, i int) int {
	return max(d.fieldEnd(data, i), d.recordEnd(data, i))
}

func matchAt(data []byte, i int, s string) int {
	if len(data)-i >= len(s) && string(data[i:i+len(s)]) == s {
		return len(s)
	}
	return 0
}

// looksQuoted reports whether, with no Quote set, a field of some records starts with a double quote.
func (d *dialect) looksQuoted(records []byte) bool {
	if d.quote != absent || d.field == "" {
		return false
	}
	for at := 0; ; at++ {
		n := bytes.IndexByte(records[at:], '"')
		if n < 0 {
			return false
		}
		at += n
		before := records[:at]
		if at == 0 || bytes.HasSuffix(before, []byte(d.field)) || d.record != "" && bytes.HasSuffix(before, []byte(d.record)) {
			return true
		}
	}
}

// isBlank reports whether a record of one unquoted field is to be skipped.
func (d *dialect) isBlank(field []byte) bool {
	const ctrlZ = "\x1a" // with which DOS ends a file, and which an editor may give a line end
	return d.SkipBlankLines && (len(field) == 0 || string(field) == ctrlZ || d.TrimSpace && len(text.Trim(field)) == 0)
}

// unquotedValue gives a field's text, or nil for NULL.
func (d *dialect) unquotedValue(field []byte) []byte {
	if d.TrimSpace {
		field = text.Trim(field)
	}
	if len(field) == 0 && !d.KeepEmpty {
		return nil
	}
	return d.orNull(field)
}

func (d *dialect) orNull(field []byte) []byte {
	if d.NullIf.Has(field) {
		return nil
	}
	return field
}
