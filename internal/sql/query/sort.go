package query

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// sort is stable. It may drop the rows after the first wanted.
func (e Env) sort(in Relation, keys []syntax.SortKey, wanted int64, operator string) (Relation, error) {
	nodes := make([]*syntax.Node, len(keys))
	for i, key := range keys {
		nodes[i] = key.Node
	}
	p, err := e.compile(in, nodes, nil)
	return Relation{Columns: in.Columns, Batches: produced(func(emit func(*column.Batch) bool) error {
		s := &sorter{columns: in.Columns, keys: keys, wanted: wanted, held: e.hold(operator)}
		defer s.held.release()
		for rows, err := range e.evaluate(in, p) {
			if err == nil {
				err = s.add(rows)
			}
			if err != nil {
				return err
			}
		}
		s.order()
		return gather(in.Columns, len(s.rows), emit, func(to []column.Vector, i int) error {
			for c := range to {
				to[c].Append(&s.rows[i].batch.Vectors[c], s.rows[i].row, s.rows[i].row+1)
			}
			return nil
		})
	})}, err
}

type sorter struct {
	columns []types.Column
	keys    []syntax.SortKey
	wanted  int64
	held    *holding

	rows    []keyedRow
	filling *column.Batch // has copies of the latest rows
	seen    uint64
	cutOff  []byte // no row with a higher key is wanted; nil until that is known
}

type keyedRow struct {
	key   []byte
	batch *column.Batch
	row   int
}

func (s *sorter) add(rows evaluated) error {
	var key []byte
	for row := range rows.Rows {
		key = key[:0]
		for i, v := range rows.results {
			key = appendSortKey(key, s.keys[i], v, row)
		}
		key, s.seen = binary.BigEndian.AppendUint64(key, s.seen), s.seen+1
		if s.cutOff != nil && bytes.Compare(key, s.cutOff) > 0 {
			continue
		}
		if s.store(keyedRow{bytes.Clone(key), rows.Batch, row}); int64(len(s.rows))/2 > s.wanted {
			s.prune()
		}
	}
	return s.held.settle()
}

func appendSortKey(dst []byte, key syntax.SortKey, v *column.Vector, row int) []byte {
	start := len(dst)
	dst = expr.AppendKey(dst, v.Type, column.ValueAt(v, row))
	for i := start; i < len(dst) && key.Descending; i++ {
		dst[i] = ^dst[i]
	}
	if key.NullsFirst != key.Descending { // the first byte tells NULL from the rest
		dst[start] = ^dst[start]
	}
	return dst
}

// store copies a row, so that the rest of its batch is not kept.
func (s *sorter) store(r keyedRow) {
	const rowBytes = 64 // a keyedRow, in a slice with room to grow
	if s.filling == nil || s.filling.Size() >= batchBytes {
		s.filling = column.NewBatch(s.columns)
	}
	before := s.filling.Footprint()
	s.rows = append(s.rows, keyedRow{r.key, s.filling, s.filling.Rows})
	s.filling.Append(r.batch, r.row, r.row+1)
	s.held.bytes += s.filling.Footprint() - before + cap(r.key) + rowBytes
}

func (s *sorter) order() {
	slices.SortFunc(s.rows, func(a, b keyedRow) int { return bytes.Compare(a.key, b.key) })
}

// prune drops the rows that cannot be among those wanted.
func (s *sorter) prune() {
	s.order()
	best := s.rows[:s.wanted]
	s.cutOff, s.rows, s.filling, s.held.bytes = s.rows[s.wanted].key, nil, nil, 0
	for _, r := range best {
		s.store(r)
	}
}

// number adds the column of a ROW_NUMBER() OVER, and leaves the rows in the window's order.
func (e Env) number(in Relation, call *syntax.Node) (Relation, error) {
	var keys []syntax.SortKey
	for _, n := range call.Over.PartitionBy {
		keys = append(keys, syntax.SortKey{Node: n})
	}
	keys = append(keys, call.Over.OrderBy...)
	switch {
	case call.Name != "ROW_NUMBER":
		return in, call.Unsupported("the window function " + call.Name)
	case len(call.Args) > 0:
		return in, call.Errorf(syntax.CodeArguments, "ROW_NUMBER takes no arguments")
	case len(call.Over.OrderBy) == 0:
		return in, call.Errorf(syntax.CodeSyntax, "ROW_NUMBER needs an ORDER BY in its window")
	}
	sorted, err := e.sort(in, keys, allRows, "ROW_NUMBER")
	if err != nil {
		return in, err
	}
	p, err := e.compile(sorted, call.Over.PartitionBy, nil)
	added := types.Column{Type: types.Of(types.Int)}
	return Relation{Columns: append(slices.Clone(in.Columns), added), Batches: produced(func(emit func(*column.Batch) bool) error {
		var partition, previous []byte
		var number int64
		for rows, err := range e.evaluate(sorted, p) {
			if err != nil {
				return err
			}
			numbers := column.NewVector(added.Type)
			for row := range rows.Rows {
				if partition = appendKey(partition[:0], rows.results, row); !bytes.Equal(partition, previous) {
					partition, previous, number = previous, partition, 0
				}
				number++
				numbers.Int64s = append(numbers.Int64s, number)
			}
			if rows.Vectors = append(rows.Vectors, numbers); !emit(rows.Batch) {
				break
			}
		}
		return nil
	})}, err
}
