package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

func (g *grammar) Preamble(data []byte, final bool) (consumed int, done bool, err *types.Error) {
	consumed, done, err = g.skipLines(data, final)
	if !done || err != nil {
		return consumed, done, err
	}
	if g.Header && !g.headerRead {
		consumed, g.headerRead, err = g.readHeader(data, consumed, final)
		if !g.headerRead || err != nil {
			return consumed, g.headerRead, err
		}
	}
	if done, err := g.fitPositions(data[consumed:], final); !done || err != nil {
		return consumed, done, err
	}
	return consumed, g.findUsualWidth(data[consumed:], final), nil
}

func (g *grammar) skipLines(data []byte, final bool) (consumed int, done bool, err *types.Error) {
	for ; g.linesToSkip > 0; g.linesToSkip-- {
		line, _, ended := bytes.Cut(data[consumed:], []byte{g.Text.LineEnd})
		if !ended && !final {
			return consumed, false, nil
		}
		if err := g.checkSkipped(text.Trim(line)); err != nil {
			return consumed, true, err
		}
		consumed += len(line)
		if !ended {
			break
		}
		consumed++
	}
	return consumed, true, nil
}

func (g *grammar) readHeader(data []byte, start int, final bool) (consumed int, done bool, err *types.Error) {
	t := tokenizer{dialect: g.dialect, data: data, final: final, scratch: new([]byte), stopsAtLimit: true}
	for ; start < len(data); start = t.record.end {
		t.fields = t.fields[:0]
		switch t.next(start) {
		case needsMore:
			return start, false, nil
		case unreadable:
			return start, true, t.record.fault
		}
		if t.blank() {
			continue
		}
		var repeats *header
		if g.SkipRepeatedHeaders {
			repeats = newHeader(&t)
		}
		if g.RowNames {
			t.fields = slices.Insert(t.fields, 0, field{text: []byte(PositionName(0))})
		}
		if err := g.bind(&t); err != nil {
			return start, true, types.Errorf(err.Code, "in the header, %s", err.Message)
		}
		g.layout.header = repeats
		if g.byName && g.headerText != nil {
			*g.headerText = string(data[start:t.record.end])
		}
		return t.record.end, true, nil
	}
	return start, final, nil
}

// checkSkipped guards against a line that is really many records, or the whole file.
func (g *grammar) checkSkipped(line []byte) *types.Error {
	const warning = "a line that SkipLines passed over holds several records; Header skips just one"
	if g.optionalCR && bytes.IndexByte(line, '\r') >= 0 {
		return errCarriageReturn()
	}
	if g.record != "" && bytes.Contains(bytes.TrimSuffix(line, []byte(g.record)), []byte(g.record)) && len(g.warnings) == 0 {
		g.warnings = append(g.warnings, warning)
	}
	return nil
}

// bind finds the plan's fields in the header that t has just read.
func (g *grammar) bind(t *tokenizer) *types.Error {
	if t.record.fault != nil {
		return t.record.fault
	}
	// Else the whole of a file with CR line ends would pass for its header.
	if t.hasBareReturn() {
		return errCarriageReturn()
	}
	if !g.byName {
		return nil
	}
	names, err := g.headerNames(t.fields)
	if err != nil {
		return err
	}
	// What a delimiter at the end of each line leaves is surplus, and no new column.
	for n := len(names); n > 1 && len(text.Trim(t.fields[n-1].text)) == 0 && g.names.Field(names[n-1]) == text.Unknown; n-- {
		names = names[:n-1]
	}
	positions, warnings, err := g.names.Bind(names, g.fallbacks)
	if err != nil {
		return types.Errorf(err.Code, "%s%s", err.Message, g.dialectHint(t.fields))
	}
	g.layout, g.warnings = layout{positions: positions, used: len(names), widthOf: "the header has"}, append(g.warnings, warnings...)
	if !g.Ragged {
		g.layout.width = len(t.fields)
	}
	return nil
}

func (g *grammar) headerNames(fields []field) ([]string, *types.Error) {
	names := make([]string, len(fields))
	for i, f := range fields {
		if !utf8.Valid(f.text) && !g.Text.ReplaceInvalid {
			return nil, text.EncodingError(f.text)
		}
		name := f.text
		if g.TrimSpace && !f.quoted {
			name = text.Trim(name)
		}
		names[i] = string(text.AppendValid(nil, g.name(name)))
		if g.names.Field(names[i]) == text.Unknown && (g.TrimSpace || g.plan.Match != parse.ByExactName) {
			names[i] = strings.TrimSpace(names[i])
		}
	}
	if g.UniqueNames {
		mendNames(names)
	}
	return names, nil
}

// mendNames makes each name one that a column can have, and no two the same.
func mendNames(names []string) {
	const longest = 240 // which leaves room for a number
	taken := map[string]bool{}
	var clashing []int
	for i, name := range names {
		if name = strings.ReplaceAll(name, "\x00", ""); types.CheckName(name) != nil && name != "" {
			name = string([]rune(name)[:longest])
		}
		if names[i] = name; name == "" || taken[types.Fold(name)] {
			clashing = append(clashing, i)
		}
		taken[types.Fold(name)] = true
	}
	next := map[string]int{}
	for _, i := range clashing {
		base := cmp.Or(fmt.Sprintf("%.*s", longest, names[i]), PositionName(i))
		key := types.Fold(base)
		for names[i] = base; taken[types.Fold(names[i])]; next[key]++ {
			names[i] = fmt.Sprintf("%s_%d", base, next[key]+2)
		}
		taken[types.Fold(names[i])] = true
	}
}

// PositionName names a field that has no name, by its index.
func PositionName(i int) string { return fmt.Sprint("c", i+1) }

// dialectHint says what a record that has the wrong fields looks like.
func (d *dialect) dialectHint(fields []field) string {
	first := fields[0].text
	if !fields[0].quoted && (bytes.HasPrefix(first, []byte(`{"`)) || bytes.HasPrefix(first, []byte(`[{`))) {
		return "; this looks like JSON"
	}
	if !fields[0].quoted && bytes.HasPrefix(first, []byte("<")) && filetype.OfText(first) == filetype.XML {
		return "; this looks like XML"
	}
	if len(fields) == 1 {
		for _, delimiter := range []string{"\t", ";", "|", ","} {
			if delimiter != d.field && bytes.Contains(first, []byte(delimiter)) {
				return "; the FieldDelimiter looks to be " + types.Quote(delimiter)
			}
		}
	}
	for _, f := range fields {
		switch {
		case f.quoted:
		case d.optionalCR && bytes.IndexByte(f.text, '\r') >= 0:
			return `; the RecordDelimiter looks to be "\r"`
		case d.quote != '"' && bytes.HasPrefix(f.text, []byte(`"`)):
			return `; the fields look quoted, but Quote is not set to "`
		}
	}
	return ""
}
