package table

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// Scan reads the table as it is now, whatever is committed later: the named
// columns, or all of them. Rows come in the order in which they were loaded.
//
// Times are microseconds, and zoned timestamps are in UTC. Offsets and further
// digits show in statements, unloads and channels that are given the records.
//
// Check the reader's Err when Next returns false, and call its Release when
// done. Records stay valid after either. A scan that outlasts a truncation or
// a compaction by more than the DB's grace period fails.
func (t *Table) Scan(ctx context.Context, columns ...string) (array.RecordReader, error) {
	return t.ScanWith(ctx, ScanOptions{Columns: columns})
}

// ScanOptions are the options of [Table.ScanWith]. The zero value reads the whole table.
type ScanOptions struct {
	_ struct{} // literals must name their fields, so that there can be more
	// Columns are those to read. By default all are.
	Columns []string
	// Where is an SQL condition, such as "day = ? AND amount > 0". Times are in UTC.
	// Files and row groups are skipped where their bounds show that no row matches.
	Where string
	// Args has the values of Where's parameters, as for penstock.DB.Exec. A slice binds to IN (?).
	Args []any
}

// ScanWith is [Table.Scan] for the rows that match a condition.
func (t *Table) ScanWith(ctx context.Context, options ScanOptions) (array.RecordReader, error) {
	current, err := t.snapshot(ctx, options)
	if err != nil {
		return nil, err
	}
	columns, err := current.Pick(options.Columns)
	if err != nil {
		return nil, fmt.Errorf("table %q: %w", t.Name(), err)
	}
	return &recordReader{ctx: ctx, table: t.Name(), schema: types.Schema(columns), batches: current.Read(columns)}, nil
}

func (t *Table) snapshot(ctx context.Context, options ScanOptions) (*scan.Table, error) {
	if options.Where == "" && len(options.Args) > 0 {
		return nil, fmt.Errorf("table %q: the option Args needs Where", t.Name())
	}
	if options.Where == "" {
		return scan.Current(ctx, t.lake, t.stored)
	}
	condition, err := syntax.ParseWith(options.Where, options.Args)
	if err != nil {
		return nil, fmt.Errorf("table %q: the option Where: %w", t.Name(), err)
	}
	var current *scan.Table
	err = catalog.RetryOnConflict(func() error {
		state, err := t.lake.Catalog.State(ctx, t.stored)
		if err != nil {
			return err
		}
		filter, err := t.filter(state.Table, condition)
		if err != nil {
			return fmt.Errorf("table %q: the option Where: %w", t.Name(), err)
		}
		current, err = scan.Take(ctx, t.lake, state.Table, filter)
		return err
	})
	return current, err
}

type recordReader struct {
	ctx     context.Context
	table   string
	schema  *arrow.Schema
	batches *scan.Reader
	record  arrow.Record
	err     error
	extra   atomic.Int64 // references beyond the first
}

func (s *recordReader) Next() bool {
	s.record = nil
	if s.err != nil {
		return false
	}
	batch, err := s.batches.Next(s.ctx)
	if err != nil {
		s.err = err
		return false
	}
	s.record = batch.Record(s.schema)
	return true
}

func (s *recordReader) Err() error {
	if s.err == nil || s.err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		return nil
	}
	return fmt.Errorf("scan table %q: %w", s.table, s.err)
}

func (s *recordReader) Schema() *arrow.Schema { return s.schema }
func (s *recordReader) Record() arrow.Record  { return s.record }
func (s *recordReader) Retain()               { s.extra.Add(1) }

func (s *recordReader) Release() {
	if s.extra.Add(-1) == -1 {
		s.batches.Close()
	}
}
