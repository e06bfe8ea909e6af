// Package parse is the contract between the loader and the formats: a plan of
// which fields go where, a source of bytes, and the blocks of rows that come out.
package parse

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/infer"
	"github.com/penstock/penstock/internal/jsonscan"
	"github.com/penstock/penstock/internal/types"
)

// Match says how fields find their columns. format.Match documents the values.
type Match int

// The ways to match. Pipes store these numbers, so a new one goes last.
const (
	MatchAuto Match = iota
	ByPosition
	ByName
	ByExactName
)

// Plan says what a parser makes of each record.
type Plan struct {
	// Columns are those of every batch. The parser leaves the vector of a
	// column that is in no Field empty, for its caller to fill.
	Columns []types.Column
	Fields  []Field
	Match   Match
	// Listed says that the user chose the columns, so that MatchAuto goes by
	// position even under a header.
	Listed bool
	// Orders, if there are any, are the orders in which a file that is matched by position may have the Fields.
	Orders types.Orders
	// Picked says that expressions chose the fields, so that a record may have any
	// number of fields, and the others are left out with no warning.
	Picked   bool
	Truncate bool           // cut text to its column's length
	Location *time.Location // of zoned timestamps that name no offset; nil is UTC
	AnyEpoch bool           // every integer is time since 1970, as in Snowflake
	// Unmatched is set for a table that evolves. It rejects what has a name that is
	// no column's, whatever the Match, with this as the reason.
	Unmatched string
	// NeverWhole has MatchAuto go by name even into a lone JSON column.
	NeverWhole bool
	// Detected says that the format's options come from the file, so that none is the user's choice.
	Detected bool
	Tuning   Tuning
}

// RefusesUnmatched reports whether a field with no column is a fault. Such a
// field is left out only if the user chose a way of matching that does so.
func (p *Plan) RefusesUnmatched() bool {
	return p.Unmatched != "" || p.Match == MatchAuto && !p.Listed && !p.Picked
}

// Refusal returns the fault of a name that is no column's. what is "field" or
// "folder", and likely is the column that it seems to be meant for, if any.
func (p *Plan) Refusal(what, name, likely string) *types.Error {
	if p.Unmatched != "" {
		return types.Errorf(types.CodeNewColumn, "no column has the name %s, %s", types.Quote(name), p.Unmatched)
	}
	if likely != "" {
		likely = fmt.Sprintf(" (is it meant for %s?)", types.Quote(likely))
	}
	return types.Errorf(types.CodeNewColumn, "no column has the name of the %s %s%s; "+
		"add or rename a column, let the table evolve, or set Match to ByName to leave the %s out", what, types.Quote(name), likely, what)
}

// MatchesRecordsByName settles Match for a format whose records are each one value.
func (p *Plan) MatchesRecordsByName(format string) (bool, error) {
	oneDocument := len(p.Fields) == 1 && p.isJSON(0)
	if p.Match == ByPosition && !oneDocument {
		return false, types.Errorf(types.CodeSingleJSONValue, "in %s a record is one value, so it needs exactly one "+
			"VARIANT, OBJECT or ARRAY column; to fill other columns, match by name", format)
	}
	if p.Match != MatchAuto {
		return p.Match != ByPosition, nil
	}
	if p.NeverWhole {
		return true, nil
	}
	if !oneDocument && slices.ContainsFunc(p.Orders, p.isOneDocument) {
		return false, types.Errorf(types.CodeSingleJSONValue, "one additive declaration of the table takes each %s record whole, and "+
			"another has more columns; list the one column to keep records whole, or match by name", format)
	}
	return !oneDocument, nil
}

func (p *Plan) isJSON(field int) bool { return p.Columns[p.Fields[field].Column].Type.Kind.IsJSON() }

func (p *Plan) isOneDocument(order []int) bool { return len(order) == 1 && p.isJSON(order[0]) }

// Field asks for one column to be read from each record.
type Field struct {
	Column   int    // index in Plan.Columns
	Position int    // of the field in the record, from 0, when matching by position
	Name     string // to match in place of the column's, if the plan is Picked
	// Path leads into a record of JSON, to a value for a VARIANT column. Every
	// field of a plan has one, or none has.
	Path []jsonscan.Step
}

// AllFields reads n columns from the first n fields.
func AllFields(n int) []Field {
	fields := make([]Field, n)
	for i := range fields {
		fields[i] = Field{Column: i, Position: i}
	}
	return fields
}

// Tuning changes how a file is parsed, never the result. Zero values are defaults.
type Tuning struct {
	Workers   int
	ChunkSize int
	Portable  bool // use no assembly
	Scalar    bool // use no vector path where a scalar one defines the format
}

// Source is one file. It has either a Reader, or a ReaderAt and a Size, whose
// ranges are read in parallel. Bytes in memory come as a bytes.Reader.
type Source struct {
	Name     string
	Reader   io.Reader
	ReaderAt io.ReaderAt
	Size     int64
	// Turn, if it is set, is closed when the file is the oldest of its load. Only
	// then may it hold what is far larger than a chunk, which the budget's
	// reserve for it does not cover.
	Turn <-chan struct{}
	// Habits, if it is set, reads every file of the load, once. Detection calls it
	// only for a file that it would otherwise read by a convention.
	Habits func() (Habits, error)
	// Appended says that the text is the lines that channels were given. It is
	// no file, so nothing is detected, and no fault reaches past its line.
	Appended bool
	// Shortened is the columns in which appended rows that were no text lost digits. They share the text's warning.
	Shortened []int
	Fallbacks Fallbacks
	// Header, if it is set, gets the text of a CSV header by which fields find their columns.
	Header *string
}

// Fallbacks says, by field of the plan, what the parser's caller fills a column
// from where the source lacks the field. It may be nil.
//
// The parser does not hold such a column's NOT NULL against the source. If the
// whole source lacks the field, the parser leaves the column's vector empty. If
// single records do, their rows are NULL, and are listed in Block.Absent.
type Fallbacks []Fallback

// Fallback is where a value comes from that a source lacks.
type Fallback uint8

// The fallbacks.
const (
	NoFallback Fallback = iota // the value is NULL
	ToDefault                  // only a name can be lacking
	ToFolder                   // a file that is matched by position may lack the field too
)

// Of returns the fallback of a field.
func (f Fallbacks) Of(field int) Fallback {
	if field >= len(f) {
		return NoFallback
	}
	return f[field]
}

// Parser is a format bound to a plan. It is safe for concurrent use.
type Parser interface {
	// Open starts on a file, within that share of the memory budget.
	Open(ctx context.Context, source Source, share *budget.Share) Stream
}

// Surveyor is a Parser that can also say what a file has, whatever the plan asks for.
type Surveyor interface {
	Parser
	// Survey returns what it saw even with an error, which is as Stream.Next's.
	Survey(ctx context.Context, source Source, share *budget.Share) (*infer.Survey, error)
	// Habits returns what a file shows by itself. A file with bad data shows none.
	Habits(ctx context.Context, source Source) (Habits, error)
}

// Stream yields the rows of one file, in order.
type Stream interface {
	// Next returns io.EOF at the end of the file. A fault of the data that
	// leaves the rest unread is a *Reject; any other error is the source's.
	Next() (*Block, error)
	// Warnings describes what was read but not kept, so far.
	Warnings() []string
	// Size returns the bytes of the file after decompression, once Next has
	// returned io.EOF.
	Size() int64
	// Close waits for the stream's goroutines and gives back its memory.
	Close()
}

// Failed returns the stream of a file that cannot be begun.
func Failed(err error) Stream { return failed{err} }

type failed struct{ err error }

func (f failed) Next() (*Block, error) { return nil, f.err }
func (failed) Warnings() []string      { return nil }
func (failed) Size() int64             { return 0 }
func (failed) Close()                  {}

// Block is a run of records. Its caller owns Batch and Rejects; the rest is
// valid until the next call on the stream.
type Block struct {
	Batch   *column.Batch
	Rejects []Reject
	// Absent has, by column, the Index of each record that lacks a field with a
	// Fallback, in rising order. It may be nil, and may list records that are not in Batch.
	Absent [][]int32

	// Records holds the place in Text of each row of Batch, so that a later
	// step can still number or reject it.
	Records  []Record
	Text     []byte
	Offset   int64 // of Text in the file
	FirstRow int64 // the number in the file, from 1, of the block's first record
	// Locate returns a reject with the place and text of one of the Records. It is
	// called for them in order.
	Locate func(Record) Reject
}

// Record is the place of one row in its block.
type Record struct {
	Start, End int32 // in Block.Text
	Index      int32 // among the block's records, rejected ones included
}

// Reject is a record that cannot be loaded. format.RowError has the same
// fields, and documents them. The catalog stores a first error as JSON, without
// the file, which it knows, and the record, which is in a reject file.
type Reject struct {
	Code      string `json:"code"`
	Message   string `json:"message"`
	File      string `json:"-"`
	Line      int64  `json:"line"`
	Character int64  `json:"character"`
	Offset    int64  `json:"offset"`
	Column    string `json:"column,omitempty"`
	Row       int64  `json:"row"`
	StartLine int64  `json:"startLine"`
	Record    string `json:"-"`
}

func (r *Reject) Error() string { return r.Message }
