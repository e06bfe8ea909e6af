package csv

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/types"
)

// Record is a record as the tokenizer reads it, for telling what a file is like.
type Record struct {
	Fields []Field
	Line   int // the lines before it
	Fault  *types.Error
}

// Field is a text without its quotes, and trimmed if the options say so.
type Field struct {
	Text   []byte
	Quoted bool
}

// Records yields the whole records of the start of a text, after SkipLines and
// with any header. whole says that it is all of the text.
func Records(o Options, data []byte, whole bool) (iter.Seq[Record], error) {
	d, err := newDialect(o)
	if err != nil {
		return nil, err
	}
	lineEnd := []byte{d.Text.LineEnd}
	for range min(o.SkipLines, len(data)) {
		_, data, _ = bytes.Cut(data, lineEnd)
	}
	return func(yield func(Record) bool) {
		var scratch []byte
		t := tokenizer{dialect: d, data: data, final: whole, scratch: &scratch}
		for start, line := 0, o.SkipLines; start < len(data); start = t.record.end {
			t.fields = t.fields[:0]
			outcome := t.next(start)
			if outcome == needsMore {
				return
			}
			if outcome == unreadable {
				yield(Record{Line: line, Fault: t.record.fault})
				return
			}
			if !t.blank() && !yield(t.sample(line)) {
				return
			}
			line += bytes.Count(data[start:t.record.end], lineEnd)
		}
	}, nil
}

// Names returns those of the header at the start of a text. With no Header it
// makes some up, for as many fields as the first record has, or under Ragged any.
func Names(o Options, data []byte, whole bool) (names []string, err error) {
	records, err := Records(o, data, whole)
	if err != nil {
		return nil, err
	}
	for r := range records {
		if r.Fault != nil && (o.Header || r.Fields == nil && names == nil) {
			return nil, types.Errorf(r.Fault.Code, "in line %d, %s", r.Line+1, r.Fault.Message)
		}
		if o.RowNames {
			r.Fields = slices.Insert(r.Fields, 0, Field{Text: []byte(PositionName(0))})
		}
		for i := len(names); i < len(r.Fields); i++ {
			if !o.Header {
				names = append(names, PositionName(i))
				continue
			}
			name := r.Fields[i].Text
			if !utf8.Valid(name) && !o.Text.ReplaceInvalid {
				fault := text.EncodingError(name)
				return nil, types.Errorf(fault.Code, "in line %d, %s", r.Line+1, fault.Message)
			}
			names = append(names, strings.TrimSpace(string(text.AppendValid(nil, o.name(name)))))
		}
		if o.Header || !o.Ragged {
			break
		}
	}
	if o.UniqueNames {
		mendNames(names)
	}
	return names, nil
}

func (t *tokenizer) sample(line int) Record {
	r := Record{Fields: make([]Field, len(t.fields)), Line: line, Fault: t.record.fault}
	for i, f := range t.fields {
		if r.Fields[i] = (Field{f.text, f.quoted}); t.TrimSpace && !f.quoted {
			r.Fields[i].Text = text.Trim(f.text)
		}
	}
	return r
}
