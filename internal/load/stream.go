package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/rejects"
	"github.com/penstock/penstock/loadmeta"
)

// Append is whole lines of JSON that a channel was given in one call.
type Append struct {
	Start, End              int // in its Log
	Channel, After, Through string
	Pipe                    string

	// PrepareAppends sets the rest.
	Rows, Rejected int64
	Rejects        []loadmeta.StreamReject // the first few
	drifted        bool
}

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
	later.state, later.at = state, p.lake.Now()
	return &later
}

// Version returns that of the table which the plan was made for.
func (p *Plan) Version() int64 { return p.state.Version }

func (p *Plan) openLines(ctx context.Context, text io.Reader, share *budget.Share) (*completion, error) {
	fills, err := p.fillsFor(File{})
	if err != nil {
		return nil, err
	}
	source := parse.Source{Reader: text, Appended: true, Fallbacks: fills.fallbacks}
	return p.completing(ctx, p.parser.Open(ctx, source, share), fills), nil
}

// CheckLines returns the first bad row of the text as a *format.RowError.
func (p *Plan) CheckLines(ctx context.Context, text []byte) error {
	err := p.checkLines(ctx, text)
	if bad, ok := errors.AsType[*format.RowError](err); !ok || !p.evolves || !isDrift(parse.Reject(*bad)) {
		return err
	}
	e := p.newEvolution()
	if err := e.surveyLines(ctx, 0, bytes.NewReader(text), p.lake.Budget.Account()); err != nil {
		return err
	}
	evolved, err := e.evolved()
	if err != nil {
		return err
	}
	return evolved.checkLines(ctx, text)
}

func (p *Plan) checkLines(ctx context.Context, text []byte) error {
	stream, err := p.openLines(ctx, bytes.NewReader(text), p.lake.Budget.Account())
	if err != nil {
		return err
	}
	defer stream.Close()
	stream.markAsTrial()
	for {
		block, err := stream.Next()
		if err != nil {
			return endOfLines(err)
		}
		if block.Batch.Release(); len(block.Rejects) > 0 {
			return (*format.RowError)(&block.Rejects[0])
		}
	}
}

func endOfLines(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// PrepareAppends is Prepare for the appends of a table's channels, which share
// data files. Bad rows are always kept, and never stop the others. It works
// in the room that the appends were admitted with, and so waits for no memory.
func (p *Plan) PrepareAppends(ctx context.Context, log *Log, appends []*Append, room *budget.Share) (*Prepared, []string, error) {
	load, warnings, err := p.prepareAppends(ctx, log, appends, room)
	if err != nil || !p.evolves || !slices.ContainsFunc(appends, func(a *Append) bool { return a.drifted }) {
		return load, warnings, err
	}
	e := p.newEvolution()
	for i := 0; i < len(appends) && err == nil; i++ {
		if appends[i].drifted {
			err = e.surveyLines(ctx, i, &appendReader{log: log, appends: appends[i : i+1]}, room)
		}
	}
	if err == nil && len(e.needers) == 0 {
		return load, warnings, nil
	}
	var evolved *Prepared
	if err == nil {
		evolved, warnings, err = e.prepareAppends(ctx, load, log, appends)
	}
	if err = withCleanUp(err, load.Discard()); err != nil && evolved != nil {
		return nil, nil, withCleanUp(err, evolved.Discard())
	}
	return evolved, warnings, err
}

func (p *Plan) prepareAppends(ctx context.Context, log *Log, appends []*Append, room *budget.Share) (_ *Prepared, warnings []string, err error) {
	load := &Prepared{plan: p, reserve: room}
	if err := load.openOutputs(ctx, rejects.StreamColumns()); err != nil {
		return nil, nil, err
	}
	stream, err := p.openLines(ctx, &appendReader{log: log, appends: appends}, room)
	if err != nil {
		return nil, nil, err
	}
	defer stream.Close()
	for _, a := range appends {
		a.Rows, a.Rejected, a.Rejects, a.drifted = 0, 0, nil, false
	}
	t := tally{plan: p, log: log, rows: cursor{appends: appends}, rejects: cursor{appends: appends}, now: p.lake.Now()}
	for err == nil {
		var block *parse.Block
		if block, err = stream.Next(); err == nil {
			t.countRows(block)
			err = load.rowFiles.write(block.Batch)
			for left := block.Rejects; len(left) > 0 && err == nil; {
				bad := load.rejectBatches.Get()
				left = t.countRejects(left, bad)
				err = load.rejectFiles.write(bad)
			}
		}
	}
	if err = endOfLines(err); err == nil {
		err = cmp.Or(load.rowFiles.finish(), load.rejectFiles.finish())
	}
	if err != nil {
		return nil, nil, withCleanUp(err, load.Discard())
	}
	return load, stream.Warnings(), nil
}

// cursor finds the append at each of a rising series of offsets in their joined text.
type cursor struct {
	appends []*Append
	offset  int64 // of the first
	records int64 // before the first
}

func (c *cursor) seek(offset int64) *Append {
	for a := c.appends[0]; offset >= c.offset+int64(a.End-a.Start); a = c.appends[0] {
		c.appends, c.offset, c.records = c.appends[1:], c.offset+int64(a.End-a.Start), c.records+a.Rows+a.Rejected
	}
	return c.appends[0]
}

// tally gives each row back to its append.
type tally struct {
	plan          *Plan
	log           *Log
	rows, rejects cursor
	now           time.Time
	linesBefore   int64 // the append of the latest reject
	reported      int   // bytes of the rejects kept in appends
}

func (t *tally) countRows(block *parse.Block) {
	for _, record := range block.Records {
		t.rows.seek(block.Offset+int64(record.Start)).Rows++
	}
}

// countRejects fills a batch, in which each reject grows by its tokens, and returns the rest.
func (t *tally) countRejects(all []parse.Reject, bad *column.Batch) (left []parse.Reject) {
	const mostPerAppend, mostReported, batchBytes = 100, 4 << 20, 1 << 20
	for left = all; len(left) > 0 && bad.Size() < batchBytes; left = left[1:] {
		r := t.plan.redact(left[0])
		a := t.rejects.seek(r.Offset)
		a.drifted = a.drifted || isDrift(r)
		if r.Offset -= t.rejects.offset; a.Rejected == 0 {
			t.linesBefore = r.Line - 1 - t.log.countLines(a.Start, a.Start+int(r.Offset))
		}
		r.Line, r.StartLine, r.Row = r.Line-t.linesBefore, r.StartLine-t.linesBefore, r.Row-t.rejects.records
		origin := rejects.Origin{Channel: a.Channel, After: a.After, Through: a.Through, Time: t.now, Pipe: a.Pipe}
		rejects.Append(bad, &r)
		rejects.AppendOrigin(bad, origin)
		if a.Rejected++; a.Rejected == 1 || a.Rejected <= mostPerAppend && t.reported < mostReported {
			kept := loadmeta.StreamReject{RowError: *brief(r), Channel: a.Channel, After: a.After, Through: a.Through, Time: t.now, Pipe: a.Pipe}
			a.Rejects, t.reported = append(a.Rejects, kept), t.reported+len(kept.Record)+len(kept.Message)+256
		}
	}
	return left
}
