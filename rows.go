package penstock

import (
	"io"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/statement"
	"github.com/penstock/penstock/internal/types"
)

// Rows is the result of a statement, with Snowflake's columns, as Arrow records.
// A query's rows are made as they are read. It is not safe for concurrent use.
type Rows struct {
	result  *statement.Result
	schema  *arrow.Schema
	notices []string
	record  arrow.Record
	err     error
	extra   atomic.Int64 // references beyond the first

	onRelease func() // may be nil
}

var _ array.RecordReader = (*Rows)(nil)

func newRows(result *statement.Result) *Rows {
	return &Rows{result: result, schema: types.Schema(result.Columns), notices: result.Notices()}
}

// Schema returns the schema of the records.
func (r *Rows) Schema() *arrow.Schema { return r.schema }

// Next moves to the next record, which has at least one row. It returns false
// at the end, and on an error.
func (r *Rows) Next() bool {
	r.record = nil
	batch := r.nextBatch()
	if batch == nil {
		return false
	}
	r.record = batch.Record(r.schema)
	return true
}

// nextBatch returns nil at the end, and on an error.
func (r *Rows) nextBatch() (batch *column.Batch) {
	if r.err == nil {
		batch, r.err = r.result.Next()
	}
	return batch
}

// batches yields the rest of the rows, and then any error.
func (r *Rows) batches(yield func(*column.Batch, error) bool) {
	for batch := r.nextBatch(); batch != nil; batch = r.nextBatch() {
		if !yield(batch, nil) {
			return
		}
	}
	if err := r.Err(); err != nil {
		yield(nil, err)
	}
}

// Record returns the current record, which stays valid after Next and Release.
func (r *Rows) Record() arrow.Record { return r.record }

// Err returns the [*StatementError] that ended the rows, if one did.
func (r *Rows) Err() error {
	if r.err == nil || r.err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		return nil
	}
	return statementError(r.err)
}

// Notices returns warnings, what was accepted and has no meaning here, and what
// works here but not in Snowflake. From Exec, they are those of the whole script.
func (r *Rows) Notices() []string { return r.notices }

// Affected returns how many rows were loaded, unloaded, inserted or deleted.
func (r *Rows) Affected() int64 { return r.result.Affected }

// Retain adds a reference to the rows.
func (r *Rows) Retain() { r.extra.Add(1) }

// Release drops a reference. The last one gives back what a query holds.
func (r *Rows) Release() {
	if r.extra.Add(-1) != -1 {
		return
	}
	r.result.Close()
	if r.err == nil {
		r.err = io.EOF
	}
	if r.onRelease != nil {
		r.onRelease()
	}
}
