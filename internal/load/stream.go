package load

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/typed"
	"github.com/penstock/penstock/loadmeta"
)

// Append is the rows that a channel was given in one call: whole lines of JSON, or typed rows.
type Append struct {
	Start, End int // of the lines, in their Log
	// Typed rows have no lines in the Log. If they no longer fit the table, their
	// lines are spelled whenever they are read, and End is the size of those.
	Typed *typed.Rows
	// Operation is WholeRows for typed rows.
	Operation Operation

	Channel, After, Through string
	Pipe                    string

	// PrepareAppends sets the rest.
	Rows, Rejected int64
	Rejects        []loadmeta.StreamReject // the first few
	drifted        bool

	// These say which of the load's rows are the append's, by their numbers.
	first, written int64
	updated        []int64
	late           int64 // counts the rows that were known to be late, and were not written
}

// reset forgets what became of the rows, since a conflict or an evolution has them read again.
func (a *Append) reset() {
	a.Rows = 0
	a.Rejected = 0
	a.Rejects = nil
	a.late = 0
	a.updated = nil
	a.drifted = false
	if a.isBound() {
		a.Rows = int64(a.Typed.Len())
	}
}

// Upserts returns what the rows do to a keyed table. The counter is that of Prepared.OnCounts, or nil before there is one.
func (a *Append) Upserts(count keyed.Counter) loadmeta.Upserts {
	sum := loadmeta.Upserts{Late: a.late}
	if count == nil {
		return sum
	}
	AddUpserts(&sum, loadmeta.Upserts(count(a.first, a.first+a.written)))
	for _, row := range a.updated {
		AddUpserts(&sum, loadmeta.Upserts(count(row, row+1)))
	}
	return sum
}

// AddUpserts adds counts to a sum.
func AddUpserts(sum *loadmeta.Upserts, more loadmeta.Upserts) {
	sum.Inserted += more.Inserted
	sum.Updated += more.Updated
	sum.Deleted += more.Deleted
	sum.Late += more.Late
}

// Size returns the bytes of the lines, or of the typed values.
func (a *Append) Size() int {
	if a.Typed != nil {
		return a.Typed.Size()
	}
	return a.End - a.Start
}

// Bind readies typed rows for the plan whose target that is.
func (a *Append) Bind(target *typed.Target) {
	a.Start, a.End = 0, 0
	if a.Typed.Bind(target) {
		return
	}
	// The lines may be many times the size that the rows were charged for, so they are never held at once.
	var line []byte
	for row := range a.Typed.Len() {
		line = a.Typed.AppendLine(line[:0], row)
		a.End += len(line)
	}
}

// isBound reports whether the rows need no parser.
func (a *Append) isBound() bool { return a.Typed != nil && a.Typed.IsBound() }

// NewStreamPlan is the plan of a streaming pipe, which reads JSON lines. The zero
// Spec is a table's default one: it matches by name, with defaults for the keys
// that a line lacks, and rejects a key that has no column.
func NewStreamPlan(l *lake.Lake, state catalog.TableState, spec Spec) (*Plan, error) {
	spec.Format = format.JSON{SingleLine: true, KeepBOM: true, Compression: format.Uncompressed, BinaryFormat: format.Base64}
	return newPlan(l, state, spec, true)
}

// At returns the plan for a later state of its table, which has the same version.
func (p *Plan) At(state catalog.TableState) *Plan {
	later := *p
	later.state = state
	later.at = p.lake.Now()
	return &later
}

// HasVaryingDefault reports whether a column's default is a counter's, or depends on the time or on chance.
func (p *Plan) HasVaryingDefault() bool {
	return slices.ContainsFunc(p.fills, func(f fill) bool {
		return f.counter != nil || (f.program != nil && (f.program.Volatile || f.program.Timed))
	})
}

// Table returns the table as it was when the plan was made.
func (p *Plan) Table() catalog.Table { return p.state.Table }

// openLines also yields the bound rows among the appends, whose lines are the text.
func (p *Plan) openLines(ctx context.Context, text io.Reader, appends []*Append, share *budget.Share) (*completion, error) {
	fills, err := p.fillsFor(File{})
	if err != nil {
		return nil, err
	}
	source := parse.Source{Reader: text, Appended: true, Shortened: shortenedIn(appends), Fallbacks: fills.fallbacks}
	return p.completing(ctx, p.interleave(p.parser.Open(ctx, source, share), appends), fills), nil
}

// CheckLines returns the first bad row of an operation's text as a *format.RowError.
func (p *Plan) CheckLines(ctx context.Context, op Operation, text []byte) error {
	p, err := p.For(op)
	if err != nil {
		return err
	}
	err = p.checkLines(ctx, text)
	if bad, ok := errors.AsType[*format.RowError](err); !ok || !p.evolves || !p.isDrift(parse.Reject(*bad)) {
		return err
	}
	e := p.newEvolution()
	e.partial[0] = op == Update
	if err := e.survey(ctx, 0, parse.Source{Reader: bytes.NewReader(text), Appended: true}, p.lake.Budget.Account()); err != nil {
		return err
	}
	evolved, err := e.evolvedPlan()
	if err != nil {
		return err
	}
	return evolved.checkLines(ctx, text)
}

func (p *Plan) checkLines(ctx context.Context, text []byte) error {
	stream, err := p.openLines(ctx, bytes.NewReader(text), nil, p.lake.Budget.Account())
	if err != nil {
		return err
	}
	defer stream.Close()
	stream.markAsTrial()
	return stream.each(func(block *parse.Block) error {
		block.Batch.Release()
		if len(block.Rejects) > 0 {
			return (*format.RowError)(&block.Rejects[0])
		}
		return nil
	})
}
