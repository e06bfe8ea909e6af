package sniff

import (
	"bytes"
	"context"
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/internal/types"
)

// nullMark is how the text dumps of PostgreSQL, MySQL, ClickHouse and Hive spell NULL.
// A field of just that marks a file as a dump. All but Hive also escape with backslashes.
const nullMark = `\N`

const hiveDelimiter = "\x01"

// backslashes is what a text does with them.
type backslashes struct {
	delimiter string
	enclosed  bool // its fields are in quotes

	nulls   bool // \N as a whole field
	letters bool // \n and the like, which a Windows path has too
	doubled bool
	joins   bool // an escaped delimiter or quote
	endMark bool
	invalid bool // a backslash that no dump would leave bare
}

// add takes whole lines.
func (b *backslashes) add(lines []byte) {
	for i := 0; ; i += 2 {
		n := bytes.IndexByte(lines[min(i, len(lines)):], '\\')
		if n < 0 {
			return
		}
		i += n
		b.note(lines[:i], lines[i+1:])
	}
}

func (b *backslashes) note(before, after []byte) {
	if len(after) == 0 {
		b.invalid = true
		return
	}
	startsField := len(before) == 0 || b.isBoundary(before[len(before)-1])
	isField := startsField && (len(after) == 1 || b.isBoundary(after[1]))
	_, isEscape := csv.Unescape(after[0])
	switch c := after[0]; {
	case c == 'N' && isField:
		b.nulls = true
	case c == '.' && isField:
		b.endMark = true
	case c == '\\':
		b.doubled = true
	case b.isBoundary(c), c == '"' && b.enclosed:
		b.joins = true
	case isEscape && c != '"':
		b.letters = true
	default:
		b.invalid = true
	}
}

func (b *backslashes) isBoundary(c byte) bool {
	return c == '\n' || c == '\r' || c == b.delimiter[0]
}

// mayBeEscapes reports whether some dump with that delimiter would have written them.
func (b *backslashes) mayBeEscapes() bool {
	switch {
	case b.invalid:
		return false
	case b.delimiter == hiveDelimiter: // Hive escapes only if it is told to
		return b.joins
	default: // only PostgreSQL and ClickHouse write letters
		return b.doubled || b.joins || b.endMark || b.letters && b.delimiter == "\t"
	}
}

// asDump reads the sample again as a database's dump, if it is one.
func (s *Sample) asDump(ctx context.Context, t *table) (*table, error) {
	if len(t.records) == 0 {
		return t, nil
	}
	b := backslashes{delimiter: t.FieldDelimiter, enclosed: t.FieldDelimiter == "," || t.hasQuotedColumn()}
	b.add(s.Text[:s.endOfLines()])
	if s.CanReadOn() && !b.invalid && (b.nulls || t.mayBeDump()) {
		err := s.readOn(ctx, func(lines []byte) bool {
			b.add(lines)
			return !b.invalid
		})
		if err != nil {
			return nil, err
		}
	}
	escapes, err := s.areEscapes(b, t)
	if !b.nulls && !escapes || err != nil {
		return t, err
	}
	s.Habits.Backslashes = escapes
	return s.splitDump(t, b, escapes), nil
}

// areEscapes refuses a file whose backslashes may as well be escapes as data.
func (s *Sample) areEscapes(b backslashes, t *table) (bool, error) {
	if !b.mayBeEscapes() {
		return false, nil
	}
	escaped := t.Options
	escaped.Backslashes = true
	if s.split(escaped).faults > t.faults {
		return false, nil // as for the quoted value "C:\"
	}
	isHeaderless := !t.startsWithHeader()
	if b.endMark || b.nulls && (b.doubled || b.joins || isHeaderless) || t.Escape != "" && b.doubled {
		return true, nil
	}
	habits, err := s.source.LoadHabits()
	if habits.Backslashes || err != nil {
		return true, err
	}
	if b.nulls || isHeaderless && (b.doubled || b.letters) {
		return false, types.Errorf(types.CodeColumnCount, "the file's backslashes could be the escapes of a database's dump, or data; "+
			"give CSV options, with or without Backslashes")
	}
	return false, nil
}

func (s *Sample) splitDump(t *table, b backslashes, escapes bool) *table {
	o := t.Options
	o.NullIf, o.Backslashes = []string{nullMark}, escapes
	dump := s.split(o)
	if b.enclosed || !t.hasDumpDelimiter() {
		return dump
	}
	o.Quote, o.TrimSpace = csv.None, false
	if unquoted := s.split(o); unquoted.even >= dump.even {
		return unquoted
	}
	return dump
}

func (s *Sample) endOfLines() int {
	if s.Whole {
		return len(s.Text)
	}
	return bytes.LastIndexAny(s.Text, "\r\n") + 1
}

func (t *table) hasDumpDelimiter() bool {
	return t.FieldDelimiter == "\t" || t.FieldDelimiter == hiveDelimiter
}

// mayBeDump reports whether a table has a dump's delimiter and, like a dump, no header.
func (t *table) mayBeDump() bool {
	return t.hasDumpDelimiter() && !t.startsWithHeader()
}

// startsWithHeader takes words above words for a header too.
func (t *table) startsWithHeader() bool {
	l := newLayout(t)
	v := l.weigh(l.afterTitles())
	return v == isHeader || v == likelyHeader
}

// hasQuotedColumn reports whether some column has all its values in quotes.
func (t *table) hasQuotedColumn() bool {
	for i := range t.width {
		isQuoted := func(r csv.Record) bool { return i < len(r.Fields) && r.Fields[i].Quoted }
		isBare := func(r csv.Record) bool {
			return len(r.Fields) == t.width && !r.Fields[i].Quoted && string(r.Fields[i].Text) != nullMark
		}
		if t.quoted > 0 && slices.ContainsFunc(t.records, isQuoted) && !slices.ContainsFunc(t.records, isBare) {
			return true
		}
	}
	return false
}
