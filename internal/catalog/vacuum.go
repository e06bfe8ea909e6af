package catalog

import (
	"context"
	"database/sql"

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

// vacuumSteps rewrites each table that has messages or the bounds of files, and takes new samples for the planner.
func (p *postgres) vacuumSteps() []vacuumStep {
	tables := []string{"data_files"}
	for _, column := range messageColumns {
		tables = append(tables, column.table)
	}
	var steps []vacuumStep
	for _, table := range tables {
		steps = append(steps, statementStep(`VACUUM (FULL, ANALYZE) `+p.quotedSchema()+`.`+table))
	}
	return steps
}
