package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/sqlitefile"
)

// vacuumStep runs outside any transaction, and may be repeated.
type vacuumStep func(ctx context.Context, conn *sql.Conn) error

// Vacuum has the database write its files anew, without what was deleted or overwritten. Writers wait meanwhile.
func (c *Catalog) Vacuum(ctx context.Context) error {
	for _, step := range c.dialect.vacuumSteps() {
		err := c.retry(ctx, func() error {
			return c.withConnection(ctx, writing, func(conn *sql.Conn) error { return step(context.WithoutCancel(ctx), conn) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func statementStep(statement string) vacuumStep {
	return func(ctx context.Context, conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, statement)
		return err
	}
}

// vacuumSteps rebuilds the database by way of the log, and then empties the log.
func (sqliteDialect) vacuumSteps() []vacuumStep {
	return []vacuumStep{statementStep(`VACUUM`), truncateLog}
}

func truncateLog(ctx context.Context, conn *sql.Conn) error {
	var isBusy bool
	if err := conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&isBusy, new(int), new(int)); err != nil {
		return err
	}
	if isBusy {
		return sqlitefile.ErrBusy
	}
	return nil
}

// vacuumSteps rewrites each table that can have a user's text, even in a row that was deleted long ago.
func (p *postgres) vacuumSteps() []vacuumStep {
	tables := []string{"data_files"} // for their bounds
	for _, column := range messageColumns {
		tables = append(tables, column.table)
	}
	for _, place := range kept {
		tables = append(tables, place.table)
	}
	slices.Sort(tables)
	var steps []vacuumStep
	for _, table := range slices.Compact(tables) {
		steps = append(steps, rewriteStep(p.quotedSchema()+`.`+table))
	}
	return steps
}

// rewriteStep also takes new samples for the planner. PostgreSQL skips a table that the role
// does not own with only a warning, so the step checks that the table has a new file.
func rewriteStep(table string) vacuumStep {
	return func(ctx context.Context, conn *sql.Conn) error {
		const selectFile = `SELECT pg_relation_filenode($1::text::regclass)::bigint`
		var before, after int64
		if err := conn.QueryRowContext(ctx, selectFile, table).Scan(&before); err != nil {
			return err
		}
		if _, err := conn.ExecContext(ctx, `VACUUM (FULL, ANALYZE) `+table); err != nil {
			return err
		}
		if err := conn.QueryRowContext(ctx, selectFile, table).Scan(&after); err != nil {
			return err
		}
		if after == before {
			return fmt.Errorf("PostgreSQL did not rewrite the table %s; erase again as the role that owns the table", table)
		}
		return nil
	}
}
