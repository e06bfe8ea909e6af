package load

import (
	"context"
	"io"
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/keyindex"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/types"
)

// operationReader gives an editor the rows of the appends that have one operation, a row at a time.
type operationReader struct {
	editor     *editor
	stream     *completion
	tally      *tally
	keyColumns []int // the positions in a batch of the key's columns and the sequence
	hasEnded   bool

	block   *parse.Block // nil between blocks
	row     int
	keys    []keyindex.Entry // of the block's rows, if the load has updates
	refused []expr.Fault     // of the block's rows
}

func (e *editor) newReader(ctx context.Context, p *Plan, appends []*Append) (*operationReader, error) {
	stream, err := p.openLines(ctx, &appendReader{log: e.log, appends: appends}, appends, e.room)
	if err != nil {
		return nil, err
	}
	r := &operationReader{editor: e, stream: stream, tally: newTally(e.load, e.log, appends)}
	for _, key := range e.table.Columns() {
		r.keyColumns = append(r.keyColumns, slices.IndexFunc(p.columns, func(c types.Column) bool { return c.ID == key.ID }))
	}
	return r, nil
}

func (r *operationReader) appendKeys(keys []keyindex.Entry, batch *column.Batch) []keyindex.Entry {
	vectors := make([]column.Vector, len(r.keyColumns))
	for i, position := range r.keyColumns {
		vectors[i] = batch.Vectors[position]
	}
	keys = append(keys, make([]keyindex.Entry, batch.Rows)...)
	r.editor.table.Describe(keys[len(keys)-batch.Rows:], vectors)
	return keys
}

// eachRow visits the rows of the next append. It reads on to a row of a later append, or to
// the end, since only then has the tally counted all the rows of this append.
func (r *operationReader) eachRow(a *Append, visit func() error) error {
	var kept int64
	for {
		if err := r.seekRow(); err != nil || r.hasEnded || kept == a.Rows {
			return err
		}
		refusedBefore := len(r.refused)
		if err := visit(); err != nil {
			return err
		}
		if len(r.refused) == refusedBefore {
			kept++
		}
		r.row++
	}
}

// seekRow has a row at hand, unless the appends have ended.
func (r *operationReader) seekRow() error {
	for !r.hasEnded && (r.block == nil || r.row == r.block.Batch.Rows) {
		if err := r.endBlock(); err != nil {
			return err
		}
		if err := r.beginBlock(); err != nil {
			return err
		}
	}
	return nil
}

func (r *operationReader) beginBlock() error {
	block, err := r.stream.Next()
	if err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		r.hasEnded = true
		return nil
	}
	if err != nil {
		return err
	}
	r.block, r.row = block, 0
	r.tally.countRows(block)
	if r.editor.updates == nil {
		return nil
	}
	r.keys = r.appendKeys(r.keys[:0], block.Batch)
	return r.editor.chargeUpdates()
}

func (r *operationReader) endBlock() error {
	block := r.block
	if block == nil {
		return nil
	}
	r.stream.reject(block, r.refused, func(expr.Fault) string { return "" })
	block.Batch.Release()
	r.block, r.refused = nil, r.refused[:0]
	return r.tally.writeRejects(block.Rejects)
}

// names reports whether the current row has a field for a column.
func (r *operationReader) names(position int) bool {
	if r.block.Absent == nil {
		return true
	}
	_, isAbsent := slices.BinarySearch(r.block.Absent[position], r.block.Records[r.row].Index)
	return !isAbsent
}

// refuse makes a reject of the current row.
func (r *operationReader) refuse(a *Append, cause *types.Error) {
	a.Rows--
	r.refused = append(r.refused, expr.Fault{Row: r.row, Err: cause})
}
