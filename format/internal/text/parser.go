// Package text is what the parsers of text formats share: reading a file in
// chunks, parsing the chunks in parallel, converting fields and placing errors.
//
// # Chunks and seams
//
// Only a parser that has read everything before a byte knows whether a record starts
// there: a line end may lie within a quoted field, and a brace within a string. To
// read everything first would leave all cores but one idle, so the work is split on
// a guess, and the guess is checked afterwards.
//
// A format supplies a Grammar, whose Parse is a state machine that can stop after any
// record and go on from there. The splitter asks Grammar.Cut where a record near the
// end of each chunk probably starts, and in what state. Workers then parse the chunks
// at once, each from the cut of the chunk before it. The place where two chunks meet
// is a seam.
//
// The stream takes the chunks in order, and always knows the true position and state,
// since it starts at the top of the file. A seam holds if the earlier chunk's last record
// ended exactly at the cut, in the state that was guessed. The later chunk's rows are
// then what a single parser would have made, and are used as they are. If a seam does
// not hold, those rows are dropped, and the stream parses the same bytes itself from the
// true position. The next seam is judged afresh, so one wrong guess costs one chunk.
//
// Two rules keep the result the same for every chunk size and number of workers. A
// grammar decides nothing by where its input ends, unless the file ends there: it stops
// before the record, and is called again with more. And a grammar keeps nothing between
// records but its State.
package text

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/simd"
	"github.com/penstock/penstock/internal/types"
)

// MaxRecordSize limits the bytes of one record.
const MaxRecordSize = 64 << 20

const defaultChunkSize = 1 << 20

// State is what a grammar must know to go on from a position between records.
// A file starts in state 0.
type State uint8

// Grammar is the syntax of one file. Preamble is called until it is done, and
// then Cut and Parse are, from several goroutines at once.
type Grammar interface {
	// Preamble consumes what comes before the first record. If it is not done,
	// it is called again with more data after what it left.
	Preamble(data []byte, final bool) (consumed int, done bool, err *types.Error)
	// Warnings describes what the preamble showed would not be loaded.
	Warnings() []string
	// Cut guesses where a record near the end of data starts, and the state
	// there. It returns 0 if it has no guess.
	Cut(data []byte) (cut int, next State)
	// Parse adds to rows the records that start before in.Stop. It returns
	// early at a record that needs more data, and when rows is full.
	Parse(in Input, rows *Rows) (consumed int, next State)
	// End refuses a file that may not end in that state.
	End(state State) *types.Error
}

// Input is a piece of a file that starts between two records.
type Input struct {
	Data  []byte
	Stop  int
	Final bool // the file ends with Data
	State State
}

// IsHuge reports whether a parser that has seen the input must stay out of its pool,
// where the parser would keep the input alive after the budget has let go of it.
func (in Input) IsHuge() bool { return cap(in.Data) > 8<<20 }

// Options are the format options that do not depend on the syntax.
type Options struct {
	Name           string // of the format, for messages
	Compression    string
	Encoding       string
	KeepBOM        bool
	ReplaceInvalid bool
	SkipTrailer    int
	Delimiters     string // of fields and records
	HasLines       bool   // records end at line ends
	LineEnd        byte   // by which lines are counted
	Convert        convert.Options
}

// Parser is a text format bound to a plan.
type Parser struct {
	options    Options
	expected   decode.Text
	columns    []types.Column
	converters []*convert.Converter
	grammar    func(parse.Source) Grammar
	kernels    simd.Kernels
	workers    int
	chunkSize  int

	batches *column.Pool
	buffers sync.Pool // of *[]byte
	rows    sync.Pool // of *Rows
}

// NewParser returns a parser that calls grammar once for each file.
func NewParser(o Options, plan *parse.Plan, grammar func(parse.Source) Grammar) (*Parser, error) {
	o.Convert.Location, o.Convert.Truncate = plan.Location, plan.Truncate
	o.Convert.StrictEpochs = !plan.AnyEpoch
	encoding, err := decode.LookupEncoding(o.Encoding)
	if err := cmp.Or(err, decode.CheckCompression(o.Compression), o.Convert.Check()); err != nil {
		return nil, err
	}
	p := &Parser{
		options: o, columns: plan.Columns, grammar: grammar,
		expected:   decode.Text{Format: o.Name, Encoding: encoding, Delimiters: o.Delimiters},
		converters: make([]*convert.Converter, len(plan.Columns)),
		kernels:    Kernels(plan),
		workers:    cmp.Or(plan.Tuning.Workers, runtime.GOMAXPROCS(0)),
		chunkSize:  cmp.Or(plan.Tuning.ChunkSize, defaultChunkSize),
		batches:    column.NewPool(plan.Columns),
	}
	for _, f := range plan.Fields {
		c := plan.Columns[f.Column]
		if p.converters[f.Column], err = convert.New(c.Type, o.Convert.For(c)); err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	return p, nil
}

// Kernels returns the kernels that the plan asks for.
func Kernels(plan *parse.Plan) simd.Kernels {
	if plan.Tuning.Portable {
		return simd.Kernels{}
	}
	return simd.Best()
}

// outputLimit is the size at which a chunk's rows are full. A few bytes of
// input can make a wide row, so the size of the chunk is no bound.
func (p *Parser) outputLimit() int { return 3 * p.chunkSize }

func (p *Parser) buffer(size int) *[]byte {
	if b, ok := p.buffers.Get().(*[]byte); ok && cap(*b) >= size {
		*b = (*b)[:size]
		return b
	}
	b := make([]byte, size)
	return &b
}
