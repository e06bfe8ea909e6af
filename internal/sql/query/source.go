package query

import (
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// Source is what a query is FROM.
type Source struct {
	// Name has the parts that may qualify a column.
	Name []string
	// Columns are those of *. Each has an ID of its own.
	Columns []types.Column
	// Hidden, if it is set, finds a column that is not among those, or returns nil.
	Hidden func(n *syntax.Node) (*types.Column, error)
	// Read returns the rows, with just those of the columns.
	Read func(used []types.Column) (Batches, error)

	demand    *demand // nil if the source can leave out no row for its reader
	untyped   map[int]bool
	flattened []string // the aliases of the FLATTENs whose columns end Columns
}

// nothing is the one row of a query that has no FROM.
func nothing() Source {
	return Relation{Batches: func(yield func(*column.Batch, error) bool) { yield(&column.Batch{Rows: 1}, nil) }}.Source()
}

// Source lets a query read the relation.
func (r Relation) Source() Source {
	columns := slices.Clone(r.Columns)
	for i := range columns {
		columns[i].ID = i + 1
	}
	return Source{Columns: columns, untyped: r.untyped, demand: r.demand, Read: func(used []types.Column) (Batches, error) {
		return produced(func(emit func(*column.Batch) bool) error {
			for batch, err := range r.Batches {
				if err != nil {
					return err
				}
				picked := &column.Batch{Rows: batch.Rows, Vectors: make([]column.Vector, len(used))}
				for i, c := range used {
					picked.Vectors[i] = batch.Vectors[c.ID-1]
				}
				if !emit(picked) {
					break
				}
			}
			return nil
		}), nil
	}}
}

// renamed gives a source another name, and its first columns too.
func (s Source) renamed(at syntax.Place, name string, columns []string) (Source, error) {
	if len(columns) > len(s.Columns) {
		return Source{}, at.Errorf(syntax.CodeColumnCount, "%s names %d columns, and has %d", types.Quote(name), len(columns), len(s.Columns))
	}
	s.Name = []string{name}
	s.Columns = slices.Clone(s.Columns)
	for i, name := range columns {
		s.Columns[i].Name = name
	}
	return s, nil
}

// span is some of a source's Columns.
type span struct{ from, to int }

// own is the columns that no FLATTEN has added.
func (s Source) own() span { return span{0, len(s.Columns) - len(s.flattened)*len(flattenColumns)} }

// named returns the columns of a qualifier, which is empty, the end of the source's name, or a FLATTEN's alias.
func (s Source) named(qualifier []string) (_ span, found bool) {
	if len(qualifier) == 0 {
		return span{0, len(s.Columns)}, true
	}
	if i := slices.IndexFunc(s.flattened, func(alias string) bool { return sameName(alias, qualifier[0]) }); i >= 0 && len(qualifier) == 1 {
		from := s.own().to + i*len(flattenColumns)
		return span{from, from + len(flattenColumns)}, true
	}
	return s.own(), len(qualifier) <= len(s.Name) && slices.EqualFunc(s.Name[len(s.Name)-len(qualifier):], qualifier, sameName)
}

func sameName(a, b string) bool { return types.Fold(a) == types.Fold(b) }
