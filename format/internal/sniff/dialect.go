package sniff

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/format/internal/formula"
	"github.com/penstock/penstock/internal/convert"
)

// A dialect is judged on this much of the sample.
const (
	mostRecords = 500
	mostFields  = 32 << 10
)

// delimiters are tried in this order, and the first wins a tie.
const delimiters = ",\t;|\x01\x1f"

// table is the first records of a sample, as one dialect splits them.
type table struct {
	csv.Options
	records []csv.Record // less the empty ones
	width   int          // the commonest above one, or else one
	even    int          // records of that width, with no fault
	faults  int
	quoted  int // fields
}

var separatorLine = regexp.MustCompile(`^(?i:"?sep=([^\r\n"])"?)[ ,;\t]*[\r\n]`)

// dialect tries each that the sample could be in.
func (s *Sample) dialect() *table {
	if declared := separatorLine.FindSubmatch(s.Text); declared != nil {
		return s.bestOf(string(declared[1]), 1)
	}
	usual := s.bestOf(delimiters, 0)
	if unusual := s.unusualDialect(usual); unusual != nil {
		return unusual
	}
	return usual
}

func (s *Sample) bestOf(candidates string, skipLines int) (best *table) {
	for _, lineEnd := range s.lineEnds() {
		for i, delimiter := range candidates {
			if i == 0 || bytes.ContainsRune(s.Text, delimiter) {
				o := csv.Options{FieldDelimiter: string(delimiter), RecordDelimiter: lineEnd, SkipLines: skipLines, SkipEmptyRows: true}
				best = better(best, s.withQuotes(o))
			}
		}
	}
	return best
}

func (s *Sample) lineEnds() []string {
	feeds, returns := bytes.Count(s.Text, []byte("\n")), bytes.Count(s.Text, []byte("\r"))
	switch lone := returns - bytes.Count(s.Text, []byte("\r\n")); {
	case feeds+returns <= 1 && bytes.Contains(s.Text, []byte("\x1e")): // ASCII's own record separator
		return []string{"\x1e"}
	case lone == 0:
		return []string{""}
	case feeds == 0 || feeds == 1 && bytes.HasSuffix(s.Text, []byte("\n")):
		return []string{"\r"}
	default:
		return []string{"", "\r"}
	}
}

func better(a, b *table) *table {
	switch {
	case a == nil:
		return b
	case (a.width > 1) != (b.width > 1):
		if b.width > 1 {
			return b
		}
	case b.even > a.even, b.even == a.even && b.neatness() > a.neatness():
		return b
	}
	return a
}

// neatness is the share of fields that do not look like several.
func (t *table) neatness() float64 {
	neat, all := 0, 1
	for _, r := range t.records {
		for _, f := range r.Fields {
			if all++; f.Quoted || !bytes.ContainsAny(f.Text, delimiters+"\"\r\n") || convert.ClueOf(f.Text) != convert.NoClue {
				neat++
			}
		}
	}
	return float64(neat) / float64(all)
}

// withQuotes departs from RFC 4180 only for a dialect that reads the sample better.
func (s *Sample) withQuotes(o csv.Options) *table {
	plain := s.split(o)
	if plain.isPadded() {
		o.TrimSpace = true
		plain = s.split(o)
	}
	if escaped := o; plain.faults > 0 && bytes.Contains(s.Text, []byte(`\"`)) {
		escaped.Escape = `\`
		if t := s.split(escaped); t.faults < plain.faults && t.even > plain.even {
			return t
		}
	}
	if single := o; plain.quoted == 0 && plain.hasColumnInApostrophes() {
		single.Quote = "'"
		if t := s.split(single); t.faults <= plain.faults && t.even >= plain.even || t.even > plain.even {
			return t
		}
	}
	if none := o; plain.faults > 0 && plain.mayKnowNoQuotes() {
		none.Quote = csv.None
		if t := s.split(none); t.even == len(t.records) && plain.quoted <= t.even/2+plain.faults {
			return t
		}
	}
	return plain
}

func (s *Sample) split(o csv.Options) *table {
	t := &table{Options: o, width: 1}
	records, err := csv.Records(o, s.Text, s.Whole)
	if err != nil { // a sep= line names a delimiter that cannot be one, as the parser will say
		return t
	}
	widths, fields, seekingQuotes := map[int]int{}, 0, false
	for r := range records {
		if seekingQuotes && !hasQuote(r) {
			continue
		}
		t.records, fields = append(t.records, r), fields+len(r.Fields)
		if width := len(r.Fields); r.Fault != nil {
			t.faults++
		} else if widths[width]++; width > 1 && (t.width == 1 || cmp.Or(widths[width]-widths[t.width], width-t.width) > 0) {
			t.width = width
		}
		for _, f := range r.Fields {
			if f.Quoted {
				t.quoted++
			}
		}
		if len(t.records)%mostRecords == 0 || fields > mostFields && len(t.records) > 10 {
			// Records with no quote show nothing of quoting, so later ones have their say.
			if t.width == 1 || !bytes.ContainsRune(s.Text, '"') || slices.ContainsFunc(t.records, hasQuote) {
				break
			}
			fields, seekingQuotes = 0, true
		}
	}
	t.even = widths[t.width]
	return t
}

func hasQuote(r csv.Record) bool {
	return r.Fault != nil || slices.ContainsFunc(r.Fields, func(f csv.Field) bool { return f.Quoted || bytes.ContainsRune(f.Text, '"') })
}

// swallowedRows returns the first record with a quoted field that holds what
// would be whole records if quotes were data, as two ditto marks make it.
func (t *table) swallowedRows() (csv.Record, bool) {
	delimiter, lineEnd := []byte(t.FieldDelimiter), []byte(cmp.Or(t.RecordDelimiter, "\n"))
	holdsRows := func(f csv.Field) bool {
		breaks := bytes.Count(f.Text, lineEnd)
		return f.Quoted && breaks > 0 && bytes.Count(f.Text, delimiter) == breaks*(t.width-1)
	}
	for _, r := range t.records {
		if t.width > 1 && t.mayKnowNoQuotes() && slices.ContainsFunc(r.Fields, holdsRows) {
			return r, true
		}
	}
	return csv.Record{}, false
}

// mayKnowNoQuotes is true of tabs and bars, whose writers often quote nothing.
func (t *table) mayKnowNoQuotes() bool { return t.FieldDelimiter != "," && t.FieldDelimiter != ";" }

// isPadded reports whether a space follows nearly every delimiter.
func (t *table) isPadded() bool {
	padded, all := 0, 0
	for _, r := range t.records {
		for i, f := range r.Fields {
			if i > 0 && len(f.Text) > 0 {
				if all++; f.Text[0] == ' ' && !f.Quoted {
					padded++
				}
			}
		}
	}
	return padded > 0 && padded >= all*8/10
}

func (t *table) hasColumnInApostrophes() bool {
	opened := map[int]int{}
	for _, r := range t.records {
		for i, f := range r.Fields {
			if opensApostrophes(f.Text) {
				if opened[i]++; opened[i] > 1 && 2*opened[i] > len(t.records) {
					return true
				}
			}
		}
	}
	return false
}

// opensApostrophes tells an apostrophe that may be a quote from one that guards a formula.
func opensApostrophes(field []byte) bool {
	isGuard := formula.Guard{}.Needs(field) && !bytes.HasSuffix(field, []byte("'"))
	return bytes.HasPrefix(field, []byte("'")) && !isGuard
}

// quotesNulls reports whether the writer quotes every field, and so has no way
// but "" to spell NULL.
func (t *table) quotesNulls() bool {
	hasBare := func(r csv.Record) bool {
		return len(r.Fields) == t.width && slices.ContainsFunc(r.Fields, func(f csv.Field) bool { return !f.Quoted && len(f.Text) > 0 })
	}
	return t.quoted > 0 && !slices.ContainsFunc(t.records[min(1, len(t.records)-1):], hasBare)
}
