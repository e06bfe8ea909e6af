package catalog

import (
	"errors"
	"strings"
)

// rowsPerInsert is how many rows share one run of an INSERT. Starting and ending a
// run costs SQLite more than a row does.
const rowsPerInsert = 64

func (sqliteDialect) countEach(t tx, query string, n int, args func(i int) []any) (changed int64, err error) {
	parameters := strings.Count(query, "$")
	if parameters == 0 {
		return runGroups(t, query, 0, n, 1, args)
	}
	// The driver looks up a numbered parameter by its name at every run.
	plain := "?" + strings.Repeat(", ?", parameters-1)
	query = strings.Replace(query, placeholders(1, parameters), plain, 1)

	var grouped int
	if n >= rowsPerInsert && strings.HasSuffix(query, "VALUES ("+plain+")") {
		grouped = n - n%rowsPerInsert
		manyRows := query + strings.Repeat(", ("+plain+")", rowsPerInsert-1)
		changed, err = runGroups(t, manyRows, 0, grouped, rowsPerInsert, args)
		if err != nil {
			return 0, err
		}
	}
	rest, err := runGroups(t, query, grouped, n, 1, args)
	return changed + rest, err
}

// runGroups runs a statement once for each group of the rows [from, to), with the arguments of the whole group.
func runGroups(t tx, query string, from, to, size int, args func(i int) []any) (changed int64, err error) {
	statement, err := t.sqlTx.PrepareContext(t.ctx, query)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, statement.Close()) }()
	var group []any
	for first := from; first < to; first += size {
		group = group[:0]
		for i := range size {
			group = append(group, args(first+i)...)
		}
		result, err := statement.ExecContext(t.ctx, group...)
		if err != nil {
			return 0, err
		}
		rows, err := result.RowsAffected()
		if err != nil {
			return 0, err
		}
		changed += rows
	}
	return changed, nil
}
