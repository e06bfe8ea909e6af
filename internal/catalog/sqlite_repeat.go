package catalog

import (
	"bytes"
	"database/sql"
	"slices"
	"strconv"
	"strings"
)

// rowsPerInsert is how many rows share one run of an INSERT. Starting and ending a
// run costs SQLite more than a row does.
const rowsPerInsert = 64

func (sqliteDialect) countEach(t tx, query string, n int, args func(i int) []any) (changed int64, err error) {
	done := 0
	if insert := parseInsert(query, n); insert != nil {
		done = n - n%rowsPerInsert
		if changed, err = insert.run(t, done, args); err != nil {
			return 0, err
		}
	}
	for ; done < n; done++ {
		rows, err := t.count(query, args(done))
		if err != nil {
			return 0, err
		}
		changed += rows
	}
	return changed, nil
}

func (t tx) count(statement string, args []any) (changed int64, err error) {
	result, err := t.sqlTx.ExecContext(t.ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// groupInsert turns an INSERT of one row into one of rowsPerInsert rows. To bind a value
// is much of a row's cost, so a column that is the same in all the rows is bound once.
type groupInsert struct {
	before, after string // the text around VALUES (...)
	varies        []bool // by column; it never turns false again, so that few texts are prepared
	text          string // for the present varies; empty if it must be made again
	rows          []any  // reused for each group
}

// parseInsert returns nil unless the rows fill a group, and all of the statement's parameters are its list of values.
func parseInsert(query string, rows int) *groupInsert {
	if rows < rowsPerInsert {
		return nil
	}
	columns := strings.Count(query, "$")
	before, after, found := strings.Cut(query, "VALUES ("+placeholders(1, columns)+")")
	if !found || columns == 0 {
		return nil
	}
	varies := make([]bool, columns)
	varies[columns-1] = true // VALUES needs a column
	return &groupInsert{before: before, after: after, varies: varies}
}

// boundGroup is the statement for one group of rows, with its arguments.
type boundGroup struct {
	text   string
	values []any
}

// run inserts n rows, which make whole groups. Every other writer waits meanwhile, so
// another goroutine gathers the arguments of the coming groups.
func (g *groupInsert) run(t tx, n int, args func(i int) []any) (changed int64, err error) {
	const groupsAhead = 8
	groups := make(chan boundGroup, groupsAhead)
	go func() {
		defer close(groups)
		for first := 0; first < n; first += rowsPerInsert {
			groups <- g.group(first, args)
		}
	}()
	for group := range groups {
		if err != nil {
			continue // until the goroutine has ended
		}
		var rows int64
		rows, err = t.count(group.text, group.values)
		changed += rows
	}
	return changed, err
}

// group takes the rows from first on.
func (g *groupInsert) group(first int, args func(i int) []any) boundGroup {
	g.rows = g.rows[:0]
	for i := range rowsPerInsert {
		g.rows = append(g.rows, args(first+i)...)
	}
	g.findVarying()
	if g.text == "" {
		g.text = g.statementText()
	}
	values := g.appendColumns(make([]any, 0, len(g.rows)/2), g.rows[:len(g.varies)], false)
	for row := range slices.Chunk(g.rows, len(g.varies)) {
		values = g.appendColumns(values, row, true)
	}
	return boundGroup{g.text, values}
}

func (g *groupInsert) appendColumns(values, row []any, varying bool) []any {
	for column, value := range row {
		if g.varies[column] == varying {
			values = append(values, value)
		}
	}
	return values
}

func (g *groupInsert) findVarying() {
	for row := range slices.Chunk(g.rows, len(g.varies)) {
		for column, value := range row {
			if !g.varies[column] && !isSameValue(value, g.rows[column]) {
				g.varies[column] = true
				g.text = ""
			}
		}
	}
}

// isSameValue may say false of equal values.
func isSameValue(a, b any) bool {
	switch a := a.(type) {
	case nil, bool, int, int64, string, sql.NullInt64:
		return a == b
	case []byte:
		b, isBytes := b.([]byte)
		return isBytes && len(a) > 0 && bytes.Equal(a, b) // no bytes may be NULL or empty
	default:
		return false
	}
}

// statementText uses plain parameters, since the driver looks up a numbered one by its name at every run.
func (g *groupInsert) statementText() string {
	selected := make([]string, len(g.varies))
	varying := 0
	for column, varies := range g.varies {
		selected[column] = "?"
		if varies {
			varying++
			selected[column] = "column" + strconv.Itoa(varying)
		}
	}
	row := "(?" + strings.Repeat(",?", varying-1) + ")"
	rows := row + strings.Repeat(","+row, rowsPerInsert-1)
	// Without a WHERE, SQLite would take the ON of ON CONFLICT for that of a join.
	return g.before + "SELECT " + strings.Join(selected, ", ") + " FROM (VALUES " + rows + ") WHERE TRUE" + g.after
}
