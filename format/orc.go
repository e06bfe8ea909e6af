package format

import (
	"slices"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/format/internal/orc"
	"github.com/penstock/penstock/internal/parse"
)

// ORC is Apache ORC. Each row is a record, whose fields are matched to columns
// by name, or go together into one VARIANT. A map becomes an array of objects
// with "key" and "value", and a union an object with "tag" and "value".
//
// A timestamp is the wall clock in the zone of the file's writer. On a host that
// has no time zone database, import time/tzdata for zones other than UTC.
type ORC struct {
	// TrimSpace strips white space around strings. Like the options down to
	// DateOrder, which are those of [CSV], it acts on strings matched by name.
	// A number in NullIf also matches the numbers of that value.
	TrimSpace                               bool
	NullIf                                  []string
	DateFormat, TimeFormat, TimestampFormat string
	DateOrder                               DateOrder

	// ReplaceInvalid puts U+FFFD for each invalid byte, rather than reject its row.
	ReplaceInvalid bool
}

func (f ORC) parser(plan *parse.Plan) (parse.Parser, error) {
	return columnar.New(f.syntax(), columnar.Options{
		TrimSpace: f.TrimSpace, NullIf: slices.Clone(f.NullIf), ReplaceInvalid: f.ReplaceInvalid,
		Convert: f.traits().Spelling,
	}, plan)
}

func (ORC) syntax() columnar.Format { return orc.Format{} }

func (f ORC) traits() parse.Traits {
	return parse.Traits{
		Shape:    parse.ValueByKey,
		Spelling: convertOptions(f.DateFormat, f.TimeFormat, f.TimestampFormat, f.DateOrder, ""),
	}
}
