package table

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock/internal/lake"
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
	state, files, err := t.lake.Catalog.Snapshot(ctx, t.stored)
	if err != nil {
		return nil, err
	}
	selected := state.Definition.Columns
	if len(columns) > 0 {
		picked, err := types.Pick(selected, columns)
		if err != nil {
			return nil, fmt.Errorf("table %q: %w", t.Name(), err)
		}
		selected = make([]types.Column, len(picked))
		for i, at := range picked {
			selected[i] = state.Definition.Columns[at]
		}
	}
	return &scan{ctx: ctx, table: t.Name(), schema: types.Schema(selected), batches: t.lake.Read(files, selected)}, nil
}

type scan struct {
	ctx     context.Context
	table   string
	schema  *arrow.Schema
	batches *lake.Reader
	record  arrow.Record
	err     error
	extra   atomic.Int64 // references beyond the first
}

func (s *scan) Next() bool {
	if s.record = nil; s.err != nil {
		return false
	}
	batch, err := s.batches.Next(s.ctx)
	if s.err = err; err == nil {
		s.record = batch.Record(s.schema)
	}
	return err == nil
}

func (s *scan) Err() error {
	if s.err == nil || s.err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		return nil
	}
	return fmt.Errorf("scan table %q: %w", s.table, s.err)
}

func (s *scan) Schema() *arrow.Schema { return s.schema }
func (s *scan) Record() arrow.Record  { return s.record }
func (s *scan) Retain()               { s.extra.Add(1) }

func (s *scan) Release() {
	if s.extra.Add(-1) == -1 {
		s.batches.Close()
	}
}
