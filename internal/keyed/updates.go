package keyed

import (
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/keyindex"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/types"
)

// A partial update becomes a whole row before it is written, so that nothing else need know of it.
//
// The keys that a load updates are looked up first. The load's rows, deletions and updates of those keys
// are then followed in order, and each key keeps only the values that the load gave it. A key whose last
// change was an update gets one row at the end of the load, where it wins any tie. Only then are the other
// columns read from the table, a batch at a time, so memory follows the load and not the rows that it changes.

// Updates follows the keys that one load updates.
type Updates struct {
	*Lookup
	condition *Condition // may be nil
	states    []keyState // of the Lookup's keys

	values  []column.Vector // by column; what the cells refer to
	size    int             // of the values and cells
	scratch []cell
	frame   expr.Frame
	inputs  []*column.Vector // of the condition
}

// keyState is a key as the load's rows so far leave it.
type keyState struct {
	// latest has the sequence of the key's row or deletion. Its Row has the flags of a tombstone.
	latest     keyindex.Entry
	isKnown    bool // latest is set
	isLive     bool
	isReplaced bool   // by a whole row, so that the table's row has no say
	cells      []cell // in the order of the columns
	// origin is that of the update which made the key what it is, or noOrigin.
	origin int
}

const noOrigin = -1

// cell is the place of one value in Updates.values.
type cell struct{ column, row int32 }

// Verdict is what became of a row, a deletion or an update.
type Verdict uint8

// The verdicts.
const (
	Taken Verdict = iota
	Late
	NoRow // there was none to update
)

// NewUpdates looks up the keys that will be updated. It keeps the slice.
func (t *Table) NewUpdates(ctx context.Context, keys []keyindex.Entry) (*Updates, error) {
	condition, err := ConditionOf(t.stored.Definition)
	if err != nil {
		return nil, err
	}
	lookup, err := t.newLookup(ctx, keys)
	if err != nil {
		return nil, err
	}
	u := &Updates{Lookup: lookup, condition: condition, states: make([]keyState, len(lookup.keys))}
	u.values = column.NewBatch(t.stored.Definition.Columns).Vectors
	for i := range u.states {
		u.states[i].origin = noOrigin
	}
	if err := u.search(ctx, u.snapshot, u.note); err != nil {
		return nil, err
	}
	return u, u.readConditionInputs(ctx)
}

func (u *Updates) note(f finding) {
	state := &u.states[f.key]
	if f.file != noFile {
		u.rows[f.key] = place{f.file, f.Row}
		state.moveTo(f.Entry, true)
	} else if !state.stops(f.Entry) {
		state.latest, state.isKnown = f.Entry, true
	}
}

func (s *keyState) stops(row keyindex.Entry) bool { return s.isKnown && stops(s.latest, &row) }

func (s *keyState) moveTo(row keyindex.Entry, isLive bool) {
	s.latest = keyindex.Entry{Sequence: row.Sequence}
	s.isKnown, s.isLive = true, isLive
}

// readConditionInputs gives each key the values by which DeleteWhen judges its updates.
func (u *Updates) readConditionInputs(ctx context.Context) error {
	if u.condition == nil {
		return nil
	}
	for _, position := range u.condition.Positions {
		u.inputs = append(u.inputs, new(column.NewVector(u.values[position].Type)))
	}
	positions := slices.Compact(slices.Sorted(slices.Values(u.condition.Positions)))
	columns := make([]types.Column, len(positions))
	for i, position := range positions {
		columns[i] = u.table.stored.Definition.Columns[position]
	}
	isStored := func(key int) bool { return u.rows[key].file != noFile }
	return u.eachStored(ctx, u.keysWhere(isStored), columns, func(key int, stored *column.Batch, row int) error {
		for i, position := range positions {
			u.states[key].cells = append(u.states[key].cells, u.keep(position, &stored.Vectors[i], row))
		}
		return u.CheckSize()
	})
}

// Size returns about how much memory the Updates hold.
func (u *Updates) Size() int {
	const keyBytes = 2*keyindex.EntryBytes + 56
	return u.size + len(u.keys)*keyBytes
}

// CheckSize refuses values that are about to outgrow their vectors.
func (u *Updates) CheckSize() error {
	if u.size > 1<<30 {
		return errors.New("the keys that one commit updates are over the limit of 1 GiB of values; flush more often")
	}
	return nil
}

func (u *Updates) keep(position int, from *column.Vector, row int) cell {
	const cellBytes = 8
	to := &u.values[position]
	before := to.Size()
	to.Append(from, row, row+1)
	u.size += to.Size() - before + cellBytes
	return cell{int32(position), int32(to.Len() - 1)}
}

// stateOf returns nil for a key that the load does not update.
func (u *Updates) stateOf(key keyindex.Entry) *keyState {
	if i, found := u.indexOf(key.Hash); found {
		return &u.states[i]
	}
	return nil
}

// Replace follows a whole row. Unless the row is Late, the caller writes it.
func (u *Updates) Replace(key keyindex.Entry, from *column.Batch, row int) (Verdict, *types.Error) {
	state := u.stateOf(key)
	if state == nil {
		return Taken, nil
	}
	if state.stops(key) {
		return Late, nil
	}
	if fault := u.change(state, key, from, row, func(int) bool { return true }); fault != nil {
		return Taken, fault
	}
	state.isReplaced, state.origin = true, noOrigin
	return Taken, nil
}

// Delete follows a deletion. Unless the deletion is Late, the caller writes it.
func (u *Updates) Delete(key keyindex.Entry) Verdict {
	state := u.stateOf(key)
	if state == nil {
		return Taken
	}
	if state.stops(key) {
		return Late
	}
	state.moveTo(key, false)
	state.cells, state.origin = nil, noOrigin
	return Taken
}

// Update gives one of the keys a row's values in the columns that the row names. EachRow hands the origin, which
// is not negative, back with the key's whole row. The error is that of DeleteWhen, and leaves the key as it was.
func (u *Updates) Update(key keyindex.Entry, from *column.Batch, row int, names func(position int) bool, origin int) (Verdict, *types.Error) {
	state := u.stateOf(key)
	if state.stops(key) {
		return Late, nil
	}
	if !state.isLive {
		return NoRow, nil
	}
	if fault := u.change(state, key, from, row, names); fault != nil {
		return Taken, fault
	}
	state.origin = origin
	return Taken, nil
}

func (u *Updates) change(state *keyState, key keyindex.Entry, from *column.Batch, row int, names func(position int) bool) *types.Error {
	u.scratch = u.scratch[:0]
	former := state.cells
	for position := range u.values {
		hasFormer := len(former) > 0 && int(former[0].column) == position
		if names(position) {
			u.scratch = append(u.scratch, u.keep(position, &from.Vectors[position], row))
		} else if hasFormer {
			u.scratch = append(u.scratch, former[0])
		}
		if hasFormer {
			former = former[1:]
		}
	}
	deletes, fault := u.asksForDeletion(u.scratch)
	if fault != nil {
		return fault
	}
	state.cells = append(state.cells[:0], u.scratch...)
	state.moveTo(key, !deletes)
	return nil
}

func (u *Updates) asksForDeletion(cells []cell) (bool, *types.Error) {
	if u.condition == nil {
		return false, nil
	}
	for i, position := range u.condition.Positions {
		at, _ := slices.BinarySearchFunc(cells, position, func(c cell, position int) int { return int(c.column) - position })
		u.inputs[i].Truncate(0)
		u.appendCell(u.inputs[i], cells[at])
	}
	results, faults := u.frame.Run(u.condition.Program, u.inputs, 1)
	if len(faults) > 0 {
		return false, ConditionFault(faults[0].Err)
	}
	return !results[0].IsNull(0) && results[0].Bools[0], nil
}

// ConditionFault says that a fault is that of a table's DeleteWhen.
func ConditionFault(cause *types.Error) *types.Error {
	return types.Errorf(cause.Code, "the table's condition for deleting a key: %s", cause.Message)
}

func (u *Updates) appendCell(to *column.Vector, c cell) {
	to.Append(&u.values[c.column], int(c.row), int(c.row)+1)
}
