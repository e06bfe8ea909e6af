package query

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/spill"
	"github.com/penstock/penstock/internal/types"
)

// groupTable has the tallies of every group.
//
// It starts as a hash table. If that outgrows its memory, each group moves to a sorter as
// one record, and each later row follows it there. The sorter brings a group's records
// together in their order of arrival, so the aggregates take the same values in the same
// order as in memory, and even a sum of floats is the same. A second sort puts the finished
// groups in the order of their first rows.
//
// A record's row is a head and then some steps. The head has a position and the values of the
// keys, and counts only in a group's first record. A step is an aggregate's number, a count
// of rows, and a value: a tally of that many rows, or with a count of 0 an argument to add.
type groupTable struct {
	keys       int
	aggregates []*aggregate
	pool       *spill.Pool

	memory  *spill.Memory
	numbers map[string]int // of the groups, by key; nil once spilled
	groups  [][]tally      // each has its keys, and then its aggregates

	byKey     *spill.Sorter
	position  int // of the next record
	head, row []byte
}

// argument is a value for one of the aggregates.
type argument struct {
	aggregate int
	value     column.Value
}

func newGroupTable(pool *spill.Pool, keys int, aggregates []*aggregate) *groupTable {
	return &groupTable{
		keys:       keys,
		aggregates: aggregates,
		pool:       pool,
		memory:     pool.NewMemory(),
		numbers:    map[string]int{},
		byKey:      pool.NewSorter(),
	}
}

func (g *groupTable) hasSpilled() bool { return g.numbers == nil }

// add gives arguments to a group. The values of its keys are needed only if it may be new.
func (g *groupTable) add(ctx context.Context, key []byte, values []column.Value, arguments []argument) error {
	if g.hasSpilled() {
		return g.addRecord(ctx, key, values, arguments)
	}
	tallies := g.find(key, values)[g.keys:]
	for _, arg := range arguments {
		t := &tallies[arg.aggregate]
		before := cap(t.Text)
		if err := g.aggregates[arg.aggregate].add(t, arg.value); err != nil {
			return err
		}
		g.memory.Add(cap(t.Text) - before)
	}
	// Spilling frees nothing if there is one group, since the merge would hold that too.
	if len(g.groups) == 1 || g.memory.Fits() {
		return nil
	}
	return g.spill(ctx)
}

// find returns a group in memory, which it starts if need be.
func (g *groupTable) find(key []byte, values []column.Value) []tally {
	const tallyBytes, sliceBytes = 72, 48
	if g.keys == 0 && len(g.groups) > 0 {
		return g.groups[0]
	}
	if number, known := g.numbers[string(key)]; known {
		return g.groups[number]
	}
	tallies := make([]tally, g.keys+len(g.aggregates))
	for i, v := range values {
		v.Text = bytes.Clone(v.Text)
		tallies[i].Value = v
		g.memory.Add(cap(v.Text))
	}
	g.numbers[string(key)] = len(g.groups)
	g.groups = append(g.groups, tallies)
	g.memory.Add(len(key) + mapEntryBytes + sliceBytes + len(tallies)*tallyBytes)
	return tallies
}

// spill moves the groups from memory to the sorter.
func (g *groupTable) spill(ctx context.Context) error {
	for key, number := range g.numbers {
		tallies := g.groups[number]
		g.head = encodePosition(g.head[:0], number)
		for _, t := range tallies[:g.keys] {
			g.head = spill.AppendValue(g.head, t.Value)
		}
		g.row = spill.AppendBytes(g.row[:0], g.head)
		for i, t := range tallies[g.keys:] {
			if t.rows > 0 {
				g.row = encodeStep(g.row, i, t)
			}
		}
		if err := g.byKey.Add(ctx, spill.Record{Key: []byte(key), Row: g.row}); err != nil {
			return err
		}
	}
	g.position = len(g.groups)
	g.numbers = nil
	g.groups = nil
	g.memory.Release()
	return nil
}

func (g *groupTable) addRecord(ctx context.Context, key []byte, values []column.Value, arguments []argument) error {
	g.head = encodePosition(g.head[:0], g.position)
	g.position++
	for _, v := range values {
		g.head = spill.AppendValue(g.head, v)
	}
	g.row = spill.AppendBytes(g.row[:0], g.head)
	for _, arg := range arguments {
		g.row = encodeStep(g.row, arg.aggregate, tally{Value: arg.value})
	}
	return g.byKey.Add(ctx, spill.Record{Key: key, Row: g.row})
}

func encodeStep(dst []byte, aggregate int, t tally) []byte {
	dst = binary.AppendVarint(dst, int64(aggregate))
	dst = binary.AppendVarint(dst, t.rows)
	return spill.AppendValue(dst, t.Value)
}

// emit gives a row for each group: its keys, and then its aggregates.
func (g *groupTable) emit(ctx context.Context, columns []types.Column, emit func(*column.Batch) bool) error {
	if !g.hasSpilled() {
		return gather(columns, len(g.groups), emit, g.appendResults)
	}
	byPosition := g.pool.NewSorter()
	defer byPosition.Close()
	if err := g.mergeGroups(ctx, byPosition); err != nil {
		return err
	}
	return emitRecords(columns, byPosition.Sorted(ctx), emit)
}

func (g *groupTable) appendResults(to []column.Vector, number int) (err error) {
	for i, t := range g.groups[number] {
		if i >= g.keys {
			if t.Value, err = g.aggregates[i-g.keys].finish(t); err != nil {
				return err
			}
		}
		column.AppendValue(&to[i], t.Value)
	}
	return nil
}

// mergeGroups makes one finished row of each group's records.
func (g *groupTable) mergeGroups(ctx context.Context, byPosition *spill.Sorter) error {
	defer g.byKey.Close()
	var key, head []byte // of the group in hand; a table with an empty key never spills
	tallies := make([]tally, len(g.aggregates))
	for r, err := range g.byKey.Sorted(ctx) {
		if err != nil {
			return err
		}
		d := spill.Decoder{Rest: r.Row}
		ownHead := d.Bytes()
		if !bytes.Equal(r.Key, key) {
			if err := g.finishGroup(ctx, head, tallies, byPosition); err != nil {
				return err
			}
			key = append(key[:0], r.Key...)
			head = append(head[:0], ownHead...)
			clear(tallies)
		}
		if err := g.applySteps(d, tallies); err != nil {
			return err
		}
	}
	return g.finishGroup(ctx, head, tallies, byPosition)
}

func (g *groupTable) applySteps(d spill.Decoder, tallies []tally) error {
	for len(d.Rest) > 0 {
		i := d.Int()
		rows := d.Int()
		value := d.Value()
		if rows > 0 {
			value.Text = bytes.Clone(value.Text)
			tallies[i] = tally{Value: value, rows: rows}
			continue
		}
		if err := g.aggregates[i].add(&tallies[i], value); err != nil {
			return err
		}
	}
	return nil
}

// finishGroup adds a group's row to the sorter. Before the first group, the head is nil.
func (g *groupTable) finishGroup(ctx context.Context, head []byte, tallies []tally, byPosition *spill.Sorter) error {
	if head == nil {
		return nil
	}
	g.row = append(g.row[:0], head[positionBytes:]...)
	for i, a := range g.aggregates {
		result, err := a.finish(tallies[i])
		if err != nil {
			return err
		}
		g.row = spill.AppendValue(g.row, result)
	}
	return byPosition.Add(ctx, spill.Record{Key: head[:positionBytes], Row: g.row})
}

func (g *groupTable) close() {
	g.memory.Release()
	g.byKey.Close()
}
