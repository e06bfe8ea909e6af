package pipetest

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// WantQuery fails the test unless a statement gives just the rows of the grid. If the
// statement has an ORDER BY of its own, the rows must also be in the grid's order.
func (l *Lake) WantQuery(statement, want string, args ...any) {
	l.t.Helper()
	rows, err := l.query(statement, args)
	l.check(err)
	got := l.gridOf(rows)
	got.isOrdered = hasOrderBy(statement)
	l.compare(rowsOf(statement), got, want)
}

func (l *Lake) query(statement string, args []any) (*penstock.Rows, error) {
	rows, err := l.session.Exec(l.t.Context(), statement, args...)
	if err != nil {
		return nil, err
	}
	l.notices = append(l.notices, rows.Notices()...)
	return rows, nil
}

func rowsOf(statement string) string {
	return "the rows of " + strings.Join(strings.Fields(statement), " ")
}

// hasOrderBy looks at a script's last statement. An ORDER BY within parentheses, as
// in a window or a subquery, does not order the result.
func hasOrderBy(script string) (found bool) {
	for p := syntax.NewParser(script, syntax.Arguments{}); p.NextStatement(); {
		found = false
		for depth := 0; p.Peek().Kind != syntax.End; p.Next() {
			switch {
			case p.Is("("):
				depth++
			case p.Is(")"):
				depth--
			case depth == 0 && p.Is("ORDER BY"):
				found = true
			}
		}
	}
	return found
}

// WantStructs is [Lake.WantQuery] with the wanted rows as structs, which are read as by
// [penstock.Query]. Only the columns that T has are compared. The source is a query, or
// else a table's name if it is one word.
func WantStructs[T any](l *Lake, source string, want ...T) {
	l.t.Helper()
	statement, args := source, []any(nil)
	if !strings.ContainsFunc(source, unicode.IsSpace) {
		statement, args = "SELECT * FROM IDENTIFIER(?)", []any{source}
	}
	rows, err := l.query(statement, args)
	l.check(err)
	var columns []types.Column
	for _, field := range rows.Schema().Fields() {
		columns = append(columns, types.Column{Name: field.Name, Type: types.Declared(field)})
	}
	structs, err := readStructs[T](l.t.Context(), rows)
	l.check(err)
	got := gridOfStructs(l, columns, structs)
	got.isOrdered = hasOrderBy(statement)
	l.compareGrids(rowsOf(source), got, gridOfStructs(l, columns, want))
}

// readStructs releases the rows.
func readStructs[T any](ctx context.Context, rows *penstock.Rows) (structs []T, err error) {
	for row, err := range penstock.Query[T](ctx, answered{rows}, "") {
		if err != nil {
			return nil, err
		}
		structs = append(structs, row)
	}
	return structs, nil
}

// answered gives Query the rows of a statement that has run.
type answered struct{ rows *penstock.Rows }

func (a answered) Exec(context.Context, string, ...any) (*penstock.Rows, error) { return a.rows, nil }

// gridOfStructs takes columns among which each field has its own.
func gridOfStructs[T any](l *Lake, columns []types.Column, structs []T) (g grid) {
	l.t.Helper()
	fields, err := new(rowjson.Encoder).Fields(reflect.TypeFor[T]())
	l.check(err)
	positions, err := rowjson.Match(fields, columns)
	l.check(err)
	for _, position := range positions {
		g.header = append(g.header, columns[position].Name)
		g.kinds = append(g.kinds, columns[position].Type.Kind)
	}
	for i := range structs {
		whole := reflect.Indirect(reflect.ValueOf(&structs[i]).Elem())
		if !whole.IsValid() {
			l.t.Fatalf("pipetest: the wanted row %d is a nil pointer", i+1)
		}
		row := make([]string, len(fields))
		for c, f := range fields {
			row[c], err = fieldCell(f, whole, g.kinds[c])
			l.check(err)
		}
		g.rows = append(g.rows, row)
	}
	return g
}

// fieldCell spells a field as a channel would append it to a column of that kind.
func fieldCell(f rowjson.Field, whole reflect.Value, kind types.Kind) (string, error) {
	value, isPresent := f.In(whole)
	if !isPresent {
		return "NULL", nil
	}
	written, err := f.Spell(nil, value)
	switch {
	case err != nil:
		return "", err
	case string(written) == "null":
		return "NULL", nil
	case kind.IsJSON() || written[0] != '"':
		return escapeBars(string(written)), nil
	}
	var text string
	if err := json.Unmarshal(written, &text); err != nil {
		return "", err
	}
	if instant, err := time.Parse(time.RFC3339Nano, text); err == nil && kind.IsZoned() {
		return instant.UTC().Format(time.RFC3339Nano), nil
	}
	return textCell(text), nil
}
