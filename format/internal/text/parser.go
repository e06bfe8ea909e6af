// Package text is what the parsers of text formats share: reading a file in
// chunks, parsing the chunks in parallel, converting fields and placing errors.
//
// A format supplies a Grammar, whose Parse is a state machine that can stop
// after any record and go on from there. To parse in parallel, the stream cuts
// the file where the grammar guesses that a record starts. A chunk's rows are
// used only if the chunk before it ended exactly at its cut, in the state that
// was guessed. If not, its bytes are parsed again from the true position. So a
// guess can cost time, but cannot change the result.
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
