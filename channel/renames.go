package channel

import (
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/types"
)

// A row's keys name the columns that the table had when the row was appended, and
// a column may be renamed or dropped before the row commits. An append does not
// read the catalog, so two things say which columns it was written for.
//
// This process announces each ALTER, which makes the columns of the appends that
// are buffered then certain. Those appends load as if they had committed first,
// even if two columns swap names.
//
// Of another process's ALTER, the stream knows only the columns that it saw last.
// An append may have come before the change or after, so a former name is followed
// only if no column has that name now, and no field is left out.
//
// The key of a struct's field also depends on the columns: OrderID is written as
// order_id if the table has that column. The append goes by the columns that the
// stream saw last, and the commit corrects a key that has no column by then.

// columnsAt is a table's columns as of one version.
type columnsAt struct {
	version int64
	columns []types.Column
}

// writtenFor is what is known of the columns that an append's keys name.
type writtenFor struct {
	seen    *columnsAt // the latest that the stream had seen
	certain *columnsAt // nil if there was no ALTER in this process
}

// noteColumns is told a table's columns just before this process alters it, and just after.
func (e *engine) noteColumns(table catalog.Table) {
	now := &columnsAt{table.Version, table.Definition.Columns}
	for _, s := range e.allStreams() {
		if s.table.ID == table.ID {
			s.noteAlter(now)
		}
	}
}

// noteAlter makes the columns of the buffered appends certain.
func (s *stream) noteAlter(now *columnsAt) {
	s.plan.Store(nil) // or Strict would check against the old columns
	if s.structColumns.Load() != nil {
		s.structColumns.Store(rowjson.NewColumns(now.columns))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteLatestColumns(now)
	for _, g := range s.pending() {
		for i := range g.entries {
			if e := &g.entries[i]; e.writtenFor.certain == nil {
				e.writtenFor.certain = now
			}
		}
	}
}

// noteLatestColumns needs the stream's lock.
func (s *stream) noteLatestColumns(now *columnsAt) {
	if s.latestColumns == nil || now.version > s.latestColumns.version {
		s.latestColumns = now
	}
}

// followRenames rewrites the appends whose keys are no longer the names of their columns.
func (a *attempt) followRenames(p *plan) {
	a.stream.mu.Lock()
	defer a.stream.mu.Unlock()
	current := &columnsAt{p.Table().Version, p.Columns()}
	var last writtenFor
	var rekeying *load.Rekeying // for last
	for _, e := range a.entries {
		if e.writtenFor != last {
			last = e.writtenFor
			rekeying = last.rekeying(p)
		}
		if rekeying != nil {
			rekeying.Apply(&a.group.log, &e.Append)
			e.writtenFor = writtenFor{seen: current, certain: current}
		}
		if correction, layout := a.stream.correctKeys(e.layout, p); correction != nil {
			correction.Apply(&a.group.log, &e.Append)
			e.layout = layout
		}
	}
}

// correctKeys returns how structs that were written in one layout, which may be nil,
// get the layout that a plan gives them. It returns nil if the keys can stay as they are.
func (s *stream) correctKeys(written *rowjson.Layout, p *plan) (*load.Rekeying, *rowjson.Layout) {
	if written == nil {
		return nil, nil
	}
	current := s.engine.encoder.JSON.Layout(written.Type, p.structColumns)
	if current == written {
		return nil, nil
	}
	renames := written.RenamesTo(current, p.structColumns)
	if len(renames) == 0 {
		return nil, nil
	}
	return p.Rekey(renames), current
}

// rekeying returns nil if the keys can stay as they are.
func (w writtenFor) rekeying(p *plan) *load.Rekeying {
	switch {
	case w.certain == nil && w.seen.version >= p.Table().Version:
		return nil // the table has not changed since the append
	case w.certain == nil:
		return p.RekeyFrom(w.seen.columns, nil) // another process has changed it
	case w.certain.version > p.Table().Version:
		return nil // the plan is outdated, and its commit will be refused
	default:
		return p.RekeyFrom(w.seen.columns, w.certain.columns)
	}
}
