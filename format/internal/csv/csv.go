// Package csv parses delimited text. A scalar tokenizer defines the format. A
// vector index reads the records of common dialects that it can prove regular,
// and leaves each other record to the tokenizer.
package csv

import (
	"errors"
	"sync"

	"github.com/penstock/penstock/format/internal/text"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// The places between records. The first has its own error for a wrong width.
const (
	beforeFirst text.State = iota
	afterFirst
)

// format is what the files of one load share.
type format struct {
	*dialect
	plan       *parse.Plan
	byName     bool
	names      text.Names
	byPosition layout
	parsers    sync.Pool // of *parser
}

// layout says where in a file's records each field of the plan is.
type layout struct {
	positions []int // by field of the plan
	width     int   // of every record; 0 allows any
	used      int   // fields beyond this many have no column, nor a name
	widthOf   string
	// usualWidth is that of the first record with no escaped delimiter, if width is 0.
	usualWidth int
	header     *header // nil unless its repeats are skipped
}

// New returns a parser of CSV files.
func New(o Options, plan *parse.Plan) (parse.Parser, error) {
	d, err := newDialect(o)
	if err != nil {
		return nil, err
	}
	f := &format{dialect: d, plan: plan, names: text.NewNames(plan)}
	switch plan.Match {
	case parse.MatchAuto:
		f.byName = o.Header && !plan.Listed
	case parse.ByName, parse.ByExactName:
		if f.byName = true; !o.Header {
			return nil, errors.New("CSV can be matched by name only with Header set")
		}
	}
	f.byPosition.widthOf = "the columns to load are"
	for _, field := range plan.Fields {
		f.byPosition.positions = append(f.byPosition.positions, field.Position)
		f.byPosition.used = max(f.byPosition.used, field.Position+1)
	}
	if !o.Ragged && !plan.Picked {
		f.byPosition.width = len(plan.Fields)
	}
	d.Text.Name, d.Text.Delimiters = "CSV", d.field+d.record
	d.Text.HasLines = d.record == "\n" || d.record == "\r\n" || d.record == "\r"
	return text.NewParser(d.Text, plan, func(source parse.Source) text.Grammar {
		return &grammar{format: f, layout: f.byPosition, linesToSkip: o.SkipLines, fallbacks: source.Fallbacks, headerText: source.Header}
	})
}

// grammar is the syntax of one file.
type grammar struct {
	*format
	layout      layout
	linesToSkip int
	headerRead  bool
	headerText  *string // may be nil
	fallbacks   parse.Fallbacks
	warnings    []string
}

func (g *grammar) Warnings() []string { return g.warnings }

func (*grammar) End(text.State) *types.Error { return nil }

func (g *grammar) Parse(in text.Input, rows *text.Rows) (consumed int, next text.State) {
	p, ok := g.parsers.Get().(*parser)
	if !ok {
		p = newParser(g.format)
	}
	if !in.IsHuge() {
		defer g.parsers.Put(p)
	}
	p.layout = g.layout
	return p.parse(in, rows)
}
