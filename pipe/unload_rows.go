package pipe

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/types"
)

// unloadBatchBytes is the size at which a batch that is made row by row is cut.
const unloadBatchBytes = 1 << 20

// batches is the rows to unload. Next ends with io.EOF.
type batches interface {
	Next(ctx context.Context) (*column.Batch, error)
	Close()
}

func (u *Unload) openRows(ctx context.Context, l *lake.Lake) (batches, []types.Column, error) {
	if u.Rows != nil {
		columns, err := column.ColumnsOf(u.Rows.Schema())
		if err != nil {
			return nil, nil, err
		}
		fields := u.Rows.Schema().Fields()
		return &records{reader: u.Rows, budget: l.Budget, fields: fields, columns: columns, pool: column.NewPool(columns)}, columns, nil
	}
	table, err := lake.Find[catalog.TableDefinition](ctx, l, u.From)
	if err != nil {
		return nil, nil, err
	}
	current, err := scan.Current(ctx, l, table)
	if err != nil {
		return nil, nil, err
	}
	columns, err := current.Pick(u.Columns)
	if err != nil {
		return nil, nil, err
	}
	return current.Read(columns), columns, nil
}

// records turns a caller's records, of any size, into batches of about a MiB.
type records struct {
	reader  array.RecordReader
	budget  *budget.Budget
	fields  []arrow.Field
	columns []types.Column
	pool    *column.Pool

	importer  *column.Importer
	row, rows int   // of the current record
	before    int64 // rows in earlier records
}

func (r *records) Next(ctx context.Context) (*column.Batch, error) {
	for {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if r.row < r.rows {
			return r.nextBatch()
		}
		if err := r.nextRecord(ctx); err != nil {
			return nil, err
		}
	}
}

func (r *records) nextRecord(ctx context.Context) error {
	// The reader may be the result of a query that waits for memory.
	r.budget.Pause(ctx)
	defer r.budget.Resume(ctx)
	if !r.reader.Next() {
		// Some of Arrow's own readers end with io.EOF.
		if err := r.reader.Err(); err != nil && err != io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
			return fmt.Errorf("reading Rows: %w", err)
		}
		return io.EOF
	}
	record := r.reader.Record()
	hasType := func(values arrow.Array, field arrow.Field) bool {
		return arrow.TypeEqual(values.DataType(), field.Type)
	}
	if !slices.EqualFunc(record.Columns(), r.fields, hasType) {
		return fmt.Errorf("the record at row %d has other types than the schema of Rows", r.before+int64(r.rows)+1)
	}
	r.importer = column.NewImporter(r.columns, record)
	r.before += int64(r.rows)
	r.row = 0
	r.rows = int(record.NumRows())
	return nil
}

func (r *records) nextBatch() (*column.Batch, error) {
	batch := r.pool.Get()
	for room := unloadBatchBytes; room > 0 && r.row < r.rows; r.row++ {
		size, err := r.importer.Append(batch, r.row)
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", r.before+int64(r.row)+1, err)
		}
		room -= size
	}
	return batch, nil
}

// Close leaves the reader to its owner.
func (*records) Close() {}
