package load

import (
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/rejects"
	"github.com/penstock/penstock/loadmeta"
)

// cursor finds the append at each of a rising series of offsets in their joined text.
type cursor struct {
	appends []*Append
	offset  int64 // of the first
	records int64 // before the first
}

func (c *cursor) seek(offset int64) *Append {
	for {
		a := c.appends[0]
		end := c.offset + int64(a.End-a.Start)
		if offset < end {
			return a
		}
		c.appends = c.appends[1:]
		c.offset = end
		if !a.isBound() {
			c.records += a.Rows + a.Rejected
		}
	}
}

// tally writes the blocks of some appends, and gives each row back to its append.
type tally struct {
	load          *Prepared
	log           *Log
	rows, rejects cursor
	now           time.Time
	linesBefore   int64 // the append of the latest reject
	reported      int   // bytes of the rejects kept in appends
}

func newTally(load *Prepared, log *Log, appends []*Append) *tally {
	return &tally{load: load, log: log, rows: cursor{appends: appends}, rejects: cursor{appends: appends}, now: load.plan.lake.Now()}
}

func (t *tally) take(block *parse.Block) error {
	t.countRows(block)
	if err := t.load.rowFiles.write(block.Batch); err != nil {
		return err
	}
	return t.writeRejects(block.Rejects)
}

func (t *tally) countRows(block *parse.Block) {
	if block.Text != nil { // bound rows are counted already
		for _, record := range block.Records {
			t.rows.seek(block.Offset+int64(record.Start)).Rows++
		}
	}
}

func (t *tally) writeRejects(left []parse.Reject) error {
	// A reject grows by its tokens, so the rejects of one block may fill several batches.
	const batchBytes = 1 << 20
	for len(left) > 0 {
		bad := t.load.rejectBatches.Get()
		for ; len(left) > 0 && bad.Size() < batchBytes; left = left[1:] {
			t.reject(left[0], bad)
		}
		if err := t.load.rejectFiles.write(bad); err != nil {
			return err
		}
	}
	return nil
}

// reject adds a bad row to a batch, placed within its own append.
func (t *tally) reject(r parse.Reject, to *column.Batch) {
	r = t.load.plan.redact(r)
	a := t.rejects.seek(r.Offset)
	if t.load.plan.isDrift(r) {
		a.drifted, t.load.drifted = true, true
	}
	r.Offset -= t.rejects.offset
	r.Row -= t.rejects.records
	if a.Rejected == 0 {
		t.linesBefore = r.Line - t.lineOf(r, a)
	}
	r.Line -= t.linesBefore
	r.StartLine -= t.linesBefore
	rejects.Append(to, &r)
	rejects.AppendOrigin(to, rejects.Origin{
		Channel: a.Channel, After: a.After, Through: a.Through, Time: t.now, Pipe: a.Pipe, Match: parse.Match(t.load.plan.spec.Match),
		Operation: a.Operation.String(),
	})
	a.Rejected++
	t.report(r, a)
}

// lineOf returns the line of a reject whose Offset and Row are within its append.
func (t *tally) lineOf(r parse.Reject, a *Append) int64 {
	if a.Typed != nil {
		return r.Row // each row is one line
	}
	return 1 + t.log.countLines(a.Start, a.Start+int(r.Offset))
}

// report keeps an append's first reject for its caller, and a few more while there is room.
func (t *tally) report(r parse.Reject, a *Append) {
	const mostPerAppend, mostReported, overhead = 100, 4 << 20, 256
	if a.Rejected > 1 && (a.Rejected > mostPerAppend || t.reported >= mostReported) {
		return
	}
	kept := loadmeta.StreamReject{
		RowError: *brief(r), Channel: a.Channel, After: a.After, Through: a.Through, Time: t.now, Pipe: a.Pipe, Operation: a.Operation.String(),
	}
	a.Rejects = append(a.Rejects, kept)
	t.reported += len(kept.Record) + len(kept.Message) + overhead
}
