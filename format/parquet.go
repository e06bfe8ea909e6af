package format

import (
	"slices"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/format/internal/parquet"
	"github.com/penstock/penstock/internal/parse"
)

// Parquet is an Apache Parquet file, with its logical types honoured. Each row
// is a record, and a nested value or a VARIANT is JSON. Only the fields that match
// a column are read. An Arrow duration is a number of seconds.
type Parquet struct {
	// BinaryAsText reads as strings the byte columns that have no logical type,
	// which is how some old writers left their text.
	BinaryAsText bool

	// TrimSpace strips white space around strings. Like the options down to
	// DateOrder, which are those of [CSV], it acts on strings matched by name.
	// A number in NullIf also matches the numbers of that value.
	TrimSpace                               bool
	NullIf                                  []string
	DateFormat, TimeFormat, TimestampFormat string
	DateOrder                               DateOrder

	// ReplaceInvalid puts U+FFFD for each invalid byte of a string, rather than reject its row.
	ReplaceInvalid bool
}

func (f Parquet) parser(plan *parse.Plan) (parse.Parser, error) {
	return columnar.New(f.syntax(), columnar.Options{
		TrimSpace: f.TrimSpace, NullIf: slices.Clone(f.NullIf), ReplaceInvalid: f.ReplaceInvalid,
		Convert: f.traits().Spelling,
	}, plan)
}

func (f Parquet) syntax() columnar.Format { return parquet.Format{BinaryAsText: f.BinaryAsText} }

func (f Parquet) traits() parse.Traits {
	return parse.Traits{
		Shape:    parse.ValueByKey,
		Spelling: convertOptions(f.DateFormat, f.TimeFormat, f.TimestampFormat, f.DateOrder, ""),
	}
}
