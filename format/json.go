package format

import (
	"slices"

	"github.com/penstock/penstock/format/internal/json"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/parse"
)

// JSON is RFC 8259 values, one after another: each on a line, spread
// over lines, or several to a line, with or without a comma after each. Each
// value is a record.
//
// In line-delimited input, bad syntax rejects its line. Elsewhere there is no
// telling where the next record starts, so it fails the file.
type JSON struct {
	// StripOuterArray makes a record of each element of a top-level array.
	StripOuterArray bool
	// RecordsKey makes a record of each element of the array under that key of a
	// top-level object, as in {"Records": [...]}. The object's other keys are left
	// out, with a warning.
	RecordsKey string
	// SingleLine rejects a record that spans lines. It also declares the input
	// line-delimited, so that a broken line never fails the file.
	SingleLine bool
	// StripNulls drops, at any depth, the members of objects whose value is null.
	StripNulls bool
	// AllowDuplicate keeps the last of a repeated key, rather than reject the record.
	AllowDuplicate bool
	// EnableOctal reads an integer with a leading zero as octal.
	EnableOctal bool
	// AllowNaN reads NaN, Infinity and -Infinity, as Python writes them. They are
	// numbers in a FLOAT column, and strings in a VARIANT.
	AllowNaN bool

	// TrimSpace strips white space around strings. Like the options down to
	// BinaryFormat, which are those of [CSV], it acts on values matched by name.
	// A number in NullIf also matches the numbers of that value.
	TrimSpace                               bool
	NullIf                                  []string
	DateFormat, TimeFormat, TimestampFormat string
	DateOrder                               DateOrder
	ColumnDateOrder                         map[string]DateOrder
	BinaryFormat                            BinaryFormat

	Compression Compression
	// Encoding is as for [CSV]. The default, UTF-8, is what RFC 8259 asks for.
	Encoding string
	// ReplaceInvalid puts U+FFFD for each invalid byte, rather than reject its row.
	ReplaceInvalid bool
	// KeepBOM reads a byte order mark as data, which is bad syntax.
	KeepBOM bool
}

func (f JSON) parser(plan *parse.Plan) (parse.Parser, error) { return json.New(f.options(), plan) }

func (f JSON) traits() parse.Traits {
	return parse.Traits{
		Shape:          parse.ValueByPath,
		Spelling:       convertOptions(f.DateFormat, f.TimeFormat, f.TimestampFormat, f.DateOrder, f.BinaryFormat),
		SpelledColumns: sortedNames(f.ColumnDateOrder),
	}
}

func (f JSON) options() json.Options {
	spelling := convertOptions(f.DateFormat, f.TimeFormat, f.TimestampFormat, f.DateOrder, f.BinaryFormat)
	spelling.FractionalEpochs = true
	spelling.ColumnDateOrder = byFoldedName(f.ColumnDateOrder)
	return json.Options{
		StripOuterArray: f.StripOuterArray, RecordsKey: f.RecordsKey, SingleLine: f.SingleLine, TrimSpace: f.TrimSpace, NullIf: slices.Clone(f.NullIf),
		Scan: jsonscan.Options{AllowDuplicate: f.AllowDuplicate, StripNulls: f.StripNulls, Octal: f.EnableOctal, AllowNaN: f.AllowNaN},
		Text: text.Options{
			Compression: string(f.Compression), Encoding: f.Encoding, ReplaceInvalid: f.ReplaceInvalid, KeepBOM: f.KeepBOM,
			Convert: spelling,
		},
	}
}
