package statement

import (
	"cmp"
	"context"
	"slices"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/sql/query"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// insertion is an INSERT, which has either values or a query.
type insertion struct {
	at      syntax.Place
	columns []string
	values  [][]*syntax.Node
	query   parsedQuery
}

func (s *Session) parseInsert(parser *syntax.Parser) statement {
	p := queryParser{s: s, Parser: parser}
	p.refuse("INSERT OVERWRITE", "INSERT ALL", "INSERT FIRST")
	in := insertion{at: p.Next().Place}
	p.Expect("INTO")
	name := s.name(parser)
	if !slices.ContainsFunc([]string{"( SELECT", "( WITH", "( ("}, p.Is) {
		in.columns = p.columnList()
	}
	if p.Accept("VALUES") {
		in.values = p.valueRows()
	} else if p.Is("SELECT") || p.Is("WITH") || p.Is("(") {
		in.query = p.query()
	} else {
		p.Expected("VALUES or SELECT")
	}
	return func(ctx context.Context) (*Result, error) {
		table, err := catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, name)
		if err != nil {
			return nil, err
		}
		var rows int64
		err = catalog.RetryOnConflict(func() error {
			state, err := s.lake.Catalog.State(ctx, table)
			if err != nil {
				return err
			}
			rows, err = s.insert(ctx, state, in, nil)
			return err
		})
		return rowsAffected("inserted", rows), err
	}
}

// insert adds the rows to a commit, or makes a commit of their own if that is nil.
func (s *Session) insert(ctx context.Context, state catalog.TableState, in insertion, commit *catalog.Commit) (int64, error) {
	all := state.Definition.Columns
	listed, err := types.Pick(all, in.columns)
	if err != nil {
		return 0, in.at.Errorf(syntax.CodeIdentifier, "%w", err)
	}
	for i := 0; i < len(all) && in.columns == nil; i++ {
		listed = append(listed, i)
	}
	var rows query.Relation
	if in.query != nil {
		rows, err = s.insertedQuery(ctx, in, columnsAt(all, listed))
	} else if err = in.checkWidth(len(in.values[0]), len(listed)); err == nil {
		listed, in.values = withoutDefaults(listed, in.values)
		rows, err = s.insertedValues(ctx, in.values, columnsAt(all, listed))
	}
	if err != nil {
		return 0, err
	}
	return load.Insert(ctx, s.lake, state, load.Insertion{Columns: listed, Rows: rows.Batches, Few: in.query == nil, Location: s.zone, Commit: commit})
}

func columnsAt(all []types.Column, positions []int) []types.Column {
	columns := make([]types.Column, len(positions))
	for i, at := range positions {
		columns[i] = all[at]
	}
	return columns
}

func (in insertion) checkWidth(values, columns int) error {
	if values == columns {
		return nil
	}
	return in.at.Errorf(syntax.CodeColumnCount, "there are %d values in a row, for %d columns", values, columns)
}

func (s *Session) insertedQuery(ctx context.Context, in insertion, into []types.Column) (query.Relation, error) {
	rows, err := s.bindQuery(ctx, in.query)
	if err == nil {
		err = in.checkWidth(len(rows.Columns), len(into))
	}
	for i := 0; i < len(into) && err == nil; i++ {
		if into[i].Type.Kind.IsJSON() && rows.Columns[i].Type.Kind == types.Varchar && !rows.IsUntyped(i) {
			err = s.noteExtension(in.at, "inserting text as JSON without PARSE_JSON")
		}
	}
	if err != nil {
		return rows, err
	}
	return s.queryEnv().Convert(in.at, rows, into)
}

func isDefault(n *syntax.Node) bool {
	return n.Op == syntax.Column && n.Name == "DEFAULT" && len(n.Qualifier) == 0
}

// withoutDefaults copies the rows, less each column that is DEFAULT in them all.
func withoutDefaults(listed []int, rows [][]*syntax.Node) (given []int, narrowed [][]*syntax.Node) {
	narrowed = make([][]*syntax.Node, len(rows))
	for i, at := range listed {
		if slices.ContainsFunc(rows, func(row []*syntax.Node) bool { return !isDefault(row[i]) }) {
			given = append(given, at)
			for r, row := range rows {
				narrowed[r] = append(narrowed[r], row[i])
			}
		}
	}
	return given, narrowed
}

// insertedValues writes each column's default into the rows that ask for it.
func (s *Session) insertedValues(ctx context.Context, rows [][]*syntax.Node, into []types.Column) (_ query.Relation, err error) {
	for _, row := range rows {
		for i, n := range row {
			switch c := into[i]; {
			case isDefault(n) && c.Identity.Step != 0:
				err = n.Unsupported("DEFAULT for an AUTOINCREMENT column in only some of the rows")
			case isDefault(n):
				row[i], err = syntax.Parse(cmp.Or(c.Default, "NULL"))
			case c.Type.Kind.IsJSON() && !n.Value.Null:
				err = s.noteExtension(n.Place, "inserting a VARIANT, OBJECT or ARRAY by VALUES rather than SELECT")
			}
			if err != nil {
				return query.Relation{}, err
			}
		}
	}
	return s.values(ctx, rows, into)
}
