package sniff

import (
	"bytes"
	"context"
	"slices"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/internal/types"
)

// CSV returns the options that read the sample as a table, but for those that
// Evidence gives. isColumn knows the names of the columns to be loaded, if any.
// A file that has two readings gives a *types.Error.
func (s *Sample) CSV(ctx context.Context, isColumn func(string) bool) (csv.Options, error) {
	t, err := s.asDump(ctx, s.dialect())
	if err != nil {
		return csv.Options{}, err
	}
	if len(t.records) == 0 {
		return csv.Options{SkipBlankLines: true, SkipEmptyRows: true, SkipLines: t.SkipLines, RecordDelimiter: t.RecordDelimiter}, nil
	}
	t.RowNames = t.hasRowNames()
	if t.RowNames {
		t.records[0].Fields = slices.Insert(t.records[0].Fields, 0, csv.Field{})
	}
	l := newLayout(t)
	start, verdict := l.find(isColumn)
	if t.width > 1 && len(t.records[start].Fields) == 1 && t.isOneColumn() {
		s.warn("the file is read as one column, though some lines have %q; if that divides fields, set FieldDelimiter", t.FieldDelimiter)
		t.FieldDelimiter, t.TrimSpace = csv.None, false
		l = newLayout(s.split(t.Options))
		start, verdict = l.find(isColumn)
	}
	if start > 0 {
		l.SkipLines = l.records[start].Line
		s.warn("the lines above line %d are skipped as titles; the first is %s", l.SkipLines+1, types.Quote(firstText(l.records[0])))
		l.records = l.records[start:]
	}
	if err := s.settleHeader(l, verdict); err != nil {
		return csv.Options{}, err
	}
	s.settleRows(l)
	return l.Options, nil
}

// settleHeader takes a layout that starts after its titles.
func (s *Sample) settleHeader(l layout, v verdict) error {
	first := l.records[0]
	switch v {
	case isData:
		return nil
	case ambiguous:
		return types.Errorf(types.CodeColumnCount, "line %d, %s, could be a header or data; give CSV options, with or without Header",
			first.Line+1, l.quote(first))
	case likelyHeader:
		s.doubt("line %d is taken for a header, though it could be data; if it is, give CSV options with no Header", first.Line+1)
	}
	if l.RowNames {
		s.warn("the header has one name too few, so the first field is taken for the row's name, and called c1")
	}
	l.Header, l.UniqueNames = true, true
	l.SkipRepeatedHeaders = l.width > 1 || v == isHeader && l.countTyped() > 0
	return nil
}

// settleRows chooses what is skipped, and what is NULL.
func (s *Sample) settleRows(l layout) {
	first := l.records[0]
	if l.hasUnevenEnd() {
		s.warn("line %d and those below it differ by a delimiter at the end, so Ragged is set", first.Line+1)
		l.Ragged = true
	}
	if r, found := l.swallowedRows(); found {
		s.warn("in line %d a quoted field holds what looks like further rows; if quotes are data, set Quote to None", r.Line+1)
	}
	// In one column, a blank line is a NULL.
	l.SkipEmptyRows = false
	l.SkipBlankLines = l.width > 1
	l.SkipTrailingEmptyRows = l.width > 1
	if l.Header || l.width == 1 {
		l.SkipLines = first.Line
	}
	if l.quotesNulls() && len(l.NullIf) == 0 {
		l.NullIf = []string{""}
	}
	l.NullIf = append(l.NullIf, l.spacesForNull()...)
}

func (t *table) quote(r csv.Record) string {
	return types.Quote(bytes.Join(textsOf(r), []byte(t.FieldDelimiter)))
}

func firstText(r csv.Record) []byte {
	if i := slices.IndexFunc(r.Fields, func(f csv.Field) bool { return len(f.Text) > 0 }); i >= 0 {
		return r.Fields[i].Text
	}
	return nil
}

// isOneColumn judges a table whose first record has one field, and is no title:
// its delimiter is a part of some values, or a decimal comma.
func (t *table) isOneColumn() bool {
	lone := 0
	for _, r := range t.records {
		if len(r.Fields) == 1 {
			lone++
		} else if slices.ContainsFunc(r.Fields, func(f csv.Field) bool { return f.Quoted }) {
			return false
		}
	}
	return 2*lone >= len(t.records) || t.FieldDelimiter == "," && t.width == 2
}

// hasUnevenEnd reports whether the first record, or else all the others, have
// one more field, which is empty.
func (t *table) hasUnevenEnd() bool {
	first, rest := t.records[0], t.records[1:]
	endsEmpty := func(r csv.Record) bool { return len(r.Fields[len(r.Fields)-1].Text) == 0 }
	switch {
	case t.width == 1 || len(rest) == 0 || slices.ContainsFunc(rest, func(r csv.Record) bool { return len(r.Fields) != t.width }):
		return false
	case len(first.Fields) == t.width+1:
		return endsEmpty(first)
	default:
		return len(first.Fields) == t.width-1 && !slices.ContainsFunc(rest, func(r csv.Record) bool { return !endsEmpty(r) })
	}
}

// spacesForNull returns the runs of white space that stand in columns of numbers or dates.
func (l layout) spacesForNull() (texts []string) {
	const most = 4
	for _, r := range l.records {
		for i, f := range r.Fields[:min(len(r.Fields), l.width)] {
			if l.sorts[i] > words && len(f.Text) > 0 && len(bytes.TrimSpace(f.Text)) == 0 && len(texts) < most && !slices.Contains(texts, string(f.Text)) {
				texts = append(texts, string(f.Text))
			}
		}
	}
	return texts
}
