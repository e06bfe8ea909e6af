package query

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
)

// group gives a row for each value of the keys, in the order of their first
// rows: the keys, and then the aggregates. With no keys, there is always one.
func (e Env) group(in Relation, keys, calls []*syntax.Node) (Relation, error) {
	nodes, aggregates := slices.Clone(keys), make([]*aggregate, len(calls))
	for i, call := range calls {
		a, err := e.newAggregate(in, call)
		if err != nil {
			return in, err
		}
		aggregates[i], nodes = a, append(nodes, a.args...)
	}
	p, err := e.compile(in, nodes, nil)
	if err != nil {
		return in, err
	}
	results := slices.Clone(p.Types[:len(keys)])
	for _, a := range aggregates {
		results = append(results, a.result)
	}
	columns := columnsOf(results)
	return Relation{Columns: columns, Batches: produced(func(emit func(*column.Batch) bool) error {
		g := &grouping{keys: len(keys), aggregates: aggregates, held: e.hold("GROUP BY"), byKey: map[string]int{}, taken: keySet{}}
		defer g.held.release()
		if len(keys) == 0 {
			g.held.operator = "an aggregate with DISTINCT"
			g.find(nil, 0)
		}
		for rows, err := range e.evaluate(in, p) {
			if err == nil {
				err = g.add(rows)
			}
			if err != nil {
				return err
			}
		}
		return gather(columns, len(g.groups), emit, g.appendResults)
	})}, nil
}

type grouping struct {
	keys       int
	aggregates []*aggregate
	held       *holding

	byKey  map[string]int
	groups [][]tally // each has its keys, and then its aggregates
	taken  keySet    // the values that aggregates with DISTINCT have had
	key    []byte
}

// find returns the number of a row's group, which it starts if need be.
func (g *grouping) find(keys []*column.Vector, row int) int {
	const tallyBytes, sliceBytes = 72, 48
	g.key = appendKey(g.key[:0], keys, row)
	if number, known := g.byKey[string(g.key)]; known {
		return number
	}
	tallies := make([]tally, g.keys+len(g.aggregates))
	for i, v := range keys {
		tallies[i].Value = column.ValueAt(v, row)
		tallies[i].Text = bytes.Clone(tallies[i].Text)
		g.held.bytes += cap(tallies[i].Text)
	}
	g.byKey[string(g.key)], g.groups = len(g.groups), append(g.groups, tallies)
	g.held.bytes += len(g.key) + entryBytes + sliceBytes + len(tallies)*tallyBytes
	return len(g.groups) - 1
}

func (g *grouping) add(rows evaluated) error {
	for row := range rows.Rows {
		number, rest := 0, rows.results[g.keys:]
		if g.keys > 0 {
			number = g.find(rows.results[:g.keys], row)
		}
		for i, a := range g.aggregates {
			args, t := rest[:len(a.args)], &g.groups[number][g.keys+i]
			if rest = rest[len(args):]; slices.ContainsFunc(args, func(v *column.Vector) bool { return v.IsNull(row) }) {
				continue
			}
			if a.call.Distinct {
				g.key = appendKey(binary.AppendUvarint(g.key[:0], uint64(number*len(g.aggregates)+i)), args, row)
				if !g.taken.add(g.key, g.held) {
					continue
				}
			}
			before := cap(t.Text)
			if err := a.add(t, args, row); err != nil {
				return err
			}
			g.held.bytes += cap(t.Text) - before
		}
	}
	return g.held.settle()
}

func (g *grouping) appendResults(to []column.Vector, number int) (err error) {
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
