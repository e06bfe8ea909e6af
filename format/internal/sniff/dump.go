package sniff

import (
	"bytes"
	"context"
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
)

// nullMark is how the text dumps of PostgreSQL, MySQL, ClickHouse and Hive spell NULL.
// A field of just that marks a file as a dump. All but Hive also escape with backslashes.
const nullMark = `\N`

// backslashes is what a text does with them.
type backslashes struct {
	delimiter string
	enclosed  bool // its fields are in quotes

	nulls   bool // \N as a whole field
	letters bool // \n and the like, which a Windows path has too
	certain bool // a doubled backslash, or an escaped delimiter or quote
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
	case c == '\\', b.isBoundary(c), c == '"' && b.enclosed:
		b.certain = true
	case isEscape && c != '"':
		b.letters = true
	default:
		b.invalid = true
	}
}

func (b *backslashes) isBoundary(c byte) bool {
	return c == '\n' || c == '\r' || c == b.delimiter[0]
}

// areEscapes judges those of a dump. Only among tabs are letters proof enough.
func (b *backslashes) areEscapes() bool {
	return !b.invalid && (b.certain || b.letters && b.delimiter == "\t")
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
	s.Habits.Backslashes = b.nulls && b.areEscapes()
	isDump, err := s.isDump(b)
	if !isDump {
		return t, err
	}
	o := t.Options
	o.NullIf, o.Backslashes = []string{nullMark}, b.areEscapes()
	dump := s.split(o)
	if b.enclosed || !t.hasDumpDelimiter() {
		return dump, nil
	}
	o.Quote, o.TrimSpace = csv.None, false
	if unquoted := s.split(o); unquoted.even >= dump.even {
		return unquoted, nil
	}
	return dump, nil
}

// isDump takes a file with no NULL for a dump if another file of its load is one.
func (s *Sample) isDump(b backslashes) (bool, error) {
	if b.nulls || !b.areEscapes() {
		return b.nulls, nil
	}
	habits, err := s.source.LoadHabits()
	return habits.Backslashes, err
}

func (s *Sample) endOfLines() int {
	if s.Whole {
		return len(s.Text)
	}
	return bytes.LastIndexAny(s.Text, "\r\n") + 1
}

func (t *table) hasDumpDelimiter() bool {
	return t.FieldDelimiter == "\t" || t.FieldDelimiter == "\x01"
}

// mayBeDump reports whether a table has a dump's delimiter and, like a dump, no header.
func (t *table) mayBeDump() bool {
	return t.hasDumpDelimiter() && newLayout(t).judge(t.records[0]) != isHeader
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
