package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

func (t tx) exec(query string, args ...any) error {
	_, err := t.sqlTx.ExecContext(t.ctx, query, args...)
	return err
}

// execAll runs statements that take the same arguments.
func (t tx) execAll(statements []string, args ...any) error {
	for _, statement := range statements {
		if err := t.exec(statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// execEach runs one statement n times, each time on other rows.
func (t tx) execEach(query string, n int, args func(i int) []any) error {
	_, err := t.countEach(query, n, args)
	return err
}

// countEach is execEach, and returns how many rows were changed.
func (t tx) countEach(query string, n int, args func(i int) []any) (changed int64, err error) {
	if n == 0 {
		return 0, nil
	}
	return t.dialect.countEach(t, query, n, args)
}

// countInOrder is countEach where one row, known by its key, may be changed twice.
// PostgreSQL runs the repeats of countEach as one statement, which can change a row
// only once, so a repeated key starts a new call.
func (t tx) countInOrder(query string, n int, key func(i int) string, args func(i int) []any) (int64, error) {
	var changed int64
	for from := 0; from < n; {
		to := endOfDistinctKeys(from, n, key)
		more, err := t.countEach(query, to-from, func(i int) []any { return args(from + i) })
		if err != nil {
			return 0, err
		}
		changed += more
		from = to
	}
	return changed, nil
}

// endOfDistinctKeys returns the first index after from whose key is a repeat, or n.
func endOfDistinctKeys(from, n int, key func(i int) string) int {
	seen := map[string]bool{}
	for i := from; i < n; i++ {
		if seen[key(i)] {
			return i
		}
		seen[key(i)] = true
	}
	return n
}

func (t tx) row(query string, args ...any) *sql.Row {
	return t.sqlTx.QueryRowContext(t.ctx, query, args...)
}

// exists reports whether a query has any rows.
func (t tx) exists(query string, args ...any) (bool, error) {
	return scanBool(t.row(`SELECT EXISTS (`+query+`)`, args...))
}

// scanner is a *sql.Row or *sql.Rows.
type scanner interface{ Scan(into ...any) error }

func scanText(row scanner) (text string, err error) {
	err = row.Scan(&text)
	return text, err
}

func scanNumber(row scanner) (n int64, err error) {
	err = row.Scan(&n)
	return n, err
}

func scanBool(row scanner) (b bool, err error) {
	err = row.Scan(&b)
	return b, err
}

// scanTime reads NULL as the zero time.
func scanTime(row scanner) (at time.Time, err error) {
	err = row.Scan((*instant)(&at))
	return at, err
}

// forEachRow calls visit for each row of a query, and keeps no rows itself.
func (t tx) forEachRow(visit func(scanner) error, query string, args ...any) (err error) {
	rows, err := t.sqlTx.QueryContext(t.ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect returns all the rows of a query.
func collect[T any](t tx, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	keep := func(row scanner) error {
		item, err := scan(row)
		if err != nil {
			return err
		}
		all = append(all, item)
		return nil
	}
	if err := t.forEachRow(keep, query, args...); err != nil {
		return nil, err
	}
	return all, nil
}

// collectIn is collect for a query that has one parameter, and ends with a
// column that is to have any of n keys.
func collectIn[T any](t tx, scan func(scanner) (T, error), query string, first any, n int, key func(int) any) ([]T, error) {
	return collectInWith(t, scan, query, []any{first}, n, key)
}

// collectInWith is collectIn for a query with any number of parameters.
func collectInWith[T any](t tx, scan func(scanner) (T, error), query string, own []any, n int, key func(int) any) (all []T, err error) {
	const keysPerQuery = 100
	for from := 0; from < n; from += keysPerQuery {
		args := slices.Clone(own)
		for i := from; i < min(from+keysPerQuery, n); i++ {
			args = append(args, key(i))
		}
		some, err := collect(t, scan, t.dialect.matchKeys(query, len(own)+1, args[len(own):]), args...)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

// asBytes gives collectIn the keys for a BYTEA column.
func asBytes(keys []string) func(int) any { return func(i int) any { return []byte(keys[i]) } }

// asStrings gives collectIn the keys for a TEXT column.
func asStrings(keys []string) func(int) any { return func(i int) any { return keys[i] } }

// readValue is Catalog.read for a function with a result.
func readValue[T any](ctx context.Context, c *Catalog, f func(tx) (T, error)) (value T, err error) {
	err = c.read(ctx, func(t tx) (err error) {
		value, err = f(t)
		return err
	})
	return value, err
}

// readRow runs a query for one row, in a transaction of its own.
func readRow[T any](ctx context.Context, c *Catalog, scan func(scanner) (T, error), query string, args ...any) (T, error) {
	return readValue(ctx, c, func(t tx) (T, error) { return scan(t.row(query, args...)) })
}

// readRows is collect in a transaction of its own.
func readRows[T any](ctx context.Context, c *Catalog, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	return readValue(ctx, c, func(t tx) ([]T, error) { return collect(t, scan, query, args...) })
}

// exists is tx.exists in a transaction of its own.
func (c *Catalog) exists(ctx context.Context, query string, args ...any) (bool, error) {
	return readValue(ctx, c, func(t tx) (bool, error) { return t.exists(query, args...) })
}

// writeStatement is tx.exec in a transaction of its own.
func (c *Catalog) writeStatement(ctx context.Context, statement string, args ...any) error {
	return c.write(ctx, func(t tx) error { return t.exec(statement, args...) })
}

// deleteIfAny deletes the rows that "table WHERE condition" selects. It reads first,
// since upkeep seldom finds anything, and a write costs a sync.
func (c *Catalog) deleteIfAny(ctx context.Context, tableWhere string, args ...any) error {
	found, err := c.exists(ctx, `SELECT 1 FROM `+tableWhere, args...)
	if err != nil || !found {
		return err
	}
	return c.writeStatement(ctx, `DELETE FROM `+tableWhere, args...)
}

// placeholders returns n parameters for a list, numbered from first.
func placeholders(first, n int) string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf("$%d", first+i)
	}
	return strings.Join(list, ", ")
}

// instant is a time as the catalog stores it, in microseconds since 1970.
type instant time.Time

func micros(t time.Time) int64 { return t.UnixMicro() }

// microsOrNull stores the zero time as NULL, which reads back as the zero time.
func microsOrNull(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: micros(t), Valid: !t.IsZero()}
}

func (i *instant) Scan(value any) error {
	switch n := value.(type) {
	case nil:
		*i = instant{}
	case int64:
		*i = instant(time.UnixMicro(n).UTC())
	default:
		return fmt.Errorf("a stored time is a %T", value)
	}
	return nil
}

// bytesOrNull stores empty text as NULL.
func bytesOrNull(text string) any {
	if text == "" {
		return nil
	}
	return []byte(text)
}

// asText makes a message fit a TEXT column.
func asText(message string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(message, "\ufffd"), "\x00", "\ufffd")
}
