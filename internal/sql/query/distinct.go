package query

import (
	"bytes"
	"context"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/spill"
	"github.com/penstock/penstock/internal/sql/syntax"
)

// distinct keeps the first of the rows that are equal, in their order.
func (e Env) distinct(ctx context.Context, in Relation) (Relation, error) {
	p, err := e.compile(in, in.fields(syntax.Place{}), nil)
	return Relation{Columns: in.Columns, Batches: produced(func(emit func(*column.Batch) bool) error {
		seen := newKeySet(e.Spill)
		defer seen.close()
		var inputErr error
		for rows, err := range e.evaluate(in, p) {
			if err != nil {
				inputErr = err // the rows before a fault come first, since a LIMIT may need no more
				break
			}
			if err := keepFirsts(ctx, seen, rows); err != nil {
				return err
			}
			if !emit(rows.Batch) {
				return nil
			}
		}
		wantsMore := true
		err := emitRecords(in.Columns, seen.postponedFirsts(ctx), func(batch *column.Batch) bool {
			wantsMore = emit(batch)
			return wantsMore
		})
		if err != nil || !wantsMore {
			return err
		}
		return inputErr
	})}, err
}

// keepFirsts leaves in a batch the rows that are known to be new, and postpones those in doubt.
func keepFirsts(ctx context.Context, seen *keySet, rows evaluated) error {
	var r spill.Record
	if !seen.hasSpilled() {
		keep(rows.Batch, func(row int) bool {
			r.Key = appendKey(r.Key[:0], rows.results, row)
			return seen.add(r.Key)
		})
		return seen.spillIfFull(ctx)
	}
	for row := range rows.Rows {
		r.Key = appendKey(r.Key[:0], rows.results, row)
		r.Row = spill.AppendRow(r.Row[:0], rows.Vectors, row)
		if err := seen.postpone(ctx, r); err != nil {
			return err
		}
	}
	rows.Truncate(0)
	return nil
}

// mapEntryBytes is about what a map needs for an entry, beside its key's text.
const mapEntryBytes = 64

// keySet finds the first record of each key.
//
// While its keys fit in memory, add answers at once. Then the keys move to a sorter, as
// records with no row, and every later record is postponed: it joins them there with its
// position. In the end, a key's first record in the sorter is its first of all. Those
// that have a row are sorted again, by position.
type keySet struct {
	pool   *spill.Pool
	memory *spill.Memory
	keys   map[string]struct{} // nil once spilled

	byKey     *spill.Sorter
	postponed int
	row       []byte
}

func newKeySet(pool *spill.Pool) *keySet {
	return &keySet{pool: pool, memory: pool.NewMemory(), keys: map[string]struct{}{}, byKey: pool.NewSorter()}
}

func (s *keySet) hasSpilled() bool { return s.keys == nil }

// add reports whether the key is new. The set must not have spilled.
func (s *keySet) add(key []byte) bool {
	if _, seen := s.keys[string(key)]; seen {
		return false
	}
	s.keys[string(key)] = struct{}{}
	s.memory.Add(len(key) + mapEntryBytes)
	return true
}

func (s *keySet) spillIfFull(ctx context.Context) error {
	if s.memory.Fits() {
		return nil
	}
	for key := range s.keys {
		if err := s.byKey.Add(ctx, spill.Record{Key: []byte(key)}); err != nil {
			return err
		}
	}
	s.keys = nil
	s.memory.Release()
	return nil
}

// postpone takes the place of add once the set has spilled.
func (s *keySet) postpone(ctx context.Context, r spill.Record) error {
	s.row = append(encodePosition(s.row[:0], s.postponed), r.Row...)
	s.postponed++
	return s.byKey.Add(ctx, spill.Record{Key: r.Key, Row: s.row})
}

// postponedFirsts closes the set, and yields the rows that were postponed with a new key, in their order.
func (s *keySet) postponedFirsts(ctx context.Context) spill.Records {
	return func(yield func(spill.Record, error) bool) {
		byPosition := s.pool.NewSorter()
		defer byPosition.Close()
		if err := s.moveFirsts(ctx, byPosition); err != nil {
			yield(spill.Record{}, err)
			return
		}
		byPosition.Sorted(ctx)(yield)
	}
}

func (s *keySet) moveFirsts(ctx context.Context, byPosition *spill.Sorter) error {
	defer s.close()
	var previous []byte // no key is empty
	for r, err := range s.byKey.Sorted(ctx) {
		if err != nil {
			return err
		}
		if bytes.Equal(r.Key, previous) {
			continue
		}
		previous = append(previous[:0], r.Key...)
		if len(r.Row) == 0 {
			continue // add has answered for this key
		}
		if err := byPosition.Add(ctx, spill.Record{Key: r.Row[:positionBytes], Row: r.Row[positionBytes:]}); err != nil {
			return err
		}
	}
	return nil
}

func (s *keySet) close() {
	s.keys = nil
	s.memory.Release()
	s.byKey.Close()
}
