package catalog

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

func (t tx) exec(query string, args ...any) error {
	_, err := t.ExecContext(t.ctx, query, args...)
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
	return t.dialect.repeat(t, query, n, args)
}

// countInTurn is countEach where one row, known by its key, may be changed twice.
func (t tx) countInTurn(query string, n int, key func(i int) string, args func(i int) []any) (changed int64, err error) {
	for from, to := 0, 0; from < n; from = to {
		for seen := map[string]bool{}; to < n && !seen[key(to)]; to++ {
			seen[key(to)] = true
		}
		more, err := t.countEach(query, to-from, func(i int) []any { return args(from + i) })
		if err != nil {
			return 0, err
		}
		changed += more
	}
	return changed, nil
}

func (t tx) row(query string, args ...any) *sql.Row { return t.QueryRowContext(t.ctx, query, args...) }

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

func collect[T any](t tx, scan func(scanner) (T, error), query string, args ...any) (all []T, err error) {
	rows, err := t.QueryContext(t.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// collectIn is collect for a query that has one parameter, and ends with a
// column that is to have any of n keys.
func collectIn[T any](t tx, scan func(scanner) (T, error), query string, first any, n int, key func(int) any) (all []T, err error) {
	const keysPerQuery = 100
	for from := 0; from < n; from += keysPerQuery {
		args := []any{first}
		for i := from; i < min(from+keysPerQuery, n); i++ {
			args = append(args, key(i))
		}
		some, err := collect(t, scan, t.dialect.among(query, args[1:]), args...)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

// asBytes gives paths to collectIn.
func asBytes(paths []string) func(int) any { return func(i int) any { return []byte(paths[i]) } }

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

// asText makes a message fit a TEXT column.
func asText(message string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(message, "\ufffd"), "\x00", "\ufffd")
}
