// Package columnar is what the formats that have a schema share: Parquet, ORC
// and Avro. A format decodes a file's own types into Arrays, a part at a time.
// This package runs the parts in parallel, matches fields to columns, casts,
// makes JSON of nested values, and rejects rows.
package columnar

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// MaxRecordSize limits what one row may take in Arrays, and as JSON.
const MaxRecordSize = text.MaxRecordSize

// BatchBytes is the size of Arrays at which Part.Read should stop.
const BatchBytes = 1 << 20

// Format is a syntax with its own options.
//
// Any error from it, its Files or their Parts fails the file as bad data,
// unless the Input's storage has failed. A *types.Error is shown as it is, and
// any other as the reason why the file is corrupt.
type Format interface {
	// Kind is what the format's files are, by their first bytes.
	Kind() filetype.Kind
	// Open reads the file's schema. An empty file never gets here.
	Open(in *decode.Input) (File, error)
}

// File is an open file. Its methods are called from one goroutine.
type File interface {
	Schema() *Type
	// NextPart returns the next row group, stripe or run of blocks, or io.EOF.
	// fields are the ascending indexes in Schema().Fields() of those to decode,
	// at least one if there are any, and the same in every call. It should
	// leave the work to Part.Read.
	NextPart(fields []int) (Part, error)
}

// Part is rows that can be decoded while other Parts of their File are.
type Part interface {
	// Memory is about the most that the Part will hold, beside the Arrays.
	Memory() int
	// Read appends the next rows to empty Arrays, one for each wanted field,
	// and returns how many: at most limit, fewer if they reach BatchBytes, and 0
	// only at the end. The Arrays share no memory with the Part.
	Read(arrays []Array, limit int) (rows int, err error)
	// Close gives back what can be recycled. Read may never have been called.
	Close()
}

// Options are those that the formats have in common.
type Options struct {
	TrimSpace      bool
	NullIf         text.NullIf
	ReplaceInvalid bool
	Convert        convert.Options // for strings
}

// parser is a Format bound to a plan.
type parser struct {
	Options
	format  Format
	plan    *parse.Plan
	names   text.Names
	workers int
	batches *column.Pool
	// takesRecords says that the plan is one JSON column, for whole records.
	takesRecords bool
	// nullNumbers are the numbers in NullIf.
	nullNumbers convert.NumberSet
	// By field of the plan: for the file's strings, and for its other values once spelled.
	fromString, fromValue []*convert.Converter
}

// New returns a parser of the format's files.
func New(f Format, o Options, plan *parse.Plan) (parse.Parser, error) {
	byName, err := plan.MatchesRecordsByName(f.Kind().String())
	if err != nil {
		return nil, err
	}
	o.Convert.Location, o.Convert.Truncate, o.Convert.BinaryFormat = plan.Location, plan.Truncate, "UTF8"
	o.Convert.StrictEpochs = !plan.AnyEpoch
	if err := o.Convert.Check(); err != nil {
		return nil, err
	}
	p := &parser{
		Options: o, format: f, plan: plan, takesRecords: !byName, names: text.NewNames(plan),
		workers: cmp.Or(plan.Tuning.Workers, runtime.GOMAXPROCS(0)), batches: column.NewPool(plan.Columns),
		nullNumbers: convert.NumbersIn(o.NullIf),
	}
	// With a DateOrder, 20240115 is not taken for seconds since 1970.
	spelled := convert.Options{Location: plan.Location, Truncate: plan.Truncate, BinaryFormat: "UTF8", DateOrder: convert.EitherOrder}
	for _, field := range plan.Fields {
		c := plan.Columns[field.Column]
		fromString, err := convert.New(c.Type, o.Convert.For(c))
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
		fromValue, _ := convert.New(c.Type, spelled.For(c)) // the type was just accepted
		p.fromString, p.fromValue = append(p.fromString, fromString), append(p.fromValue, fromValue)
	}
	return p, nil
}

// SchemaOf reads a file's schema, which is nil if the file is empty. A fault of
// the data is a *parse.Reject.
func SchemaOf(ctx context.Context, f Format, source parse.Source) (*Type, error) {
	in := decode.NewInput(ctx, source, nil)
	defer in.Close()
	file, err := open(f, in)
	if file == nil {
		return nil, blame(f, in, err, 0)
	}
	return file.Schema(), nil
}

// Unsupported refuses a feature by name.
func Unsupported(feature string) *types.Error {
	return types.Errorf(types.CodeUnreadable, "the file has %s, which is not supported", feature)
}

// TooLarge refuses something whose size is over a limit, in bytes.
func TooLarge(what string, limit int) *types.Error {
	return types.Errorf(types.CodeTooLarge, "%s is over the limit of %d MiB", what, limit>>20)
}

// TooDeep refuses a schema that nests beyond MaxDepth.
func TooDeep() *types.Error {
	return types.Errorf(types.CodeTooLarge, "the schema is over the nesting limit of %d levels", MaxDepth)
}
