package format

import (
	"slices"

	"github.com/penstock/penstock/format/internal/avro"
	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/parse"
)

// Avro is an Avro object container file, read by the schema in its header. Its
// blocks may be compressed by deflate, snappy, zstandard, bzip2 or xz.
//
// The fields of a record go to columns by name, with nested values as JSON, or
// the whole record goes to one VARIANT column.
type Avro struct {
	// TrimSpace strips white space around strings. Like the options down to
	// DateOrder, which are those of [CSV], it acts on strings matched by name.
	// A number in NullIf also matches the numbers of that value.
	TrimSpace                               bool
	NullIf                                  []string
	DateFormat, TimeFormat, TimestampFormat string
	DateOrder                               DateOrder

	// Compression is that of the whole file. The header names that of the blocks.
	Compression Compression
	// ReplaceInvalid puts U+FFFD for each invalid byte of a string, rather than reject its row.
	ReplaceInvalid bool
}

func (f Avro) syntax() columnar.Format { return avro.Format{Compression: string(f.Compression)} }

func (f Avro) parser(plan *parse.Plan) (parse.Parser, error) {
	if err := decode.CheckCompression(string(f.Compression)); err != nil {
		return nil, err
	}
	return columnar.New(f.syntax(), columnar.Options{
		TrimSpace: f.TrimSpace, NullIf: slices.Clone(f.NullIf), ReplaceInvalid: f.ReplaceInvalid,
		Convert: f.traits().Spelling,
	}, plan)
}

func (f Avro) traits() parse.Traits {
	return parse.Traits{
		Shape:    parse.ValueByKey,
		Spelling: convertOptions(f.DateFormat, f.TimeFormat, f.TimestampFormat, f.DateOrder, ""),
	}
}
