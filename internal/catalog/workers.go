package catalog

import (
	"context"
	"time"
)

// A worker is a process that is running the pipes. It says so at intervals, together with
// what keeps it from working any of them, so that other processes can show a true status.
// That is the worker's word on itself, and no state of a pipe: no load depends on it,
// and it ends with the worker.

// WorkerReport is what one worker has to say of one pipe. It is zero if all is well.
type WorkerReport struct {
	PipeVersion int64  // of the definition that the report is about
	State       string // as Snowflake names it; empty if the worker can load the pipe
	Cause       string // of the state
	IsLocal     bool   // the cause is something that the worker lacks

	EventError       string
	WaitingForMemory bool
}

// sharedNow returns an expression for the time that all processes agree on. Those
// of a SQLite catalog are on one machine.
func (c *Catalog) sharedNow() string {
	if _, isPostgres := c.dialect.(*postgres); isPostgres {
		return serverNow
	}
	return `CAST(unixepoch('subsec') * 1000000 AS BIGINT)`
}

// ReportWorker records that a worker is alive for a time, and replaces its reports, which
// are by pipe id. A worker that stops gives no time. Dead workers are forgotten on the way.
func (c *Catalog) ReportWorker(ctx context.Context, id string, lasting time.Duration, reports map[string]WorkerReport) error {
	var rows [][]any
	for pipeID, r := range reports {
		rows = append(rows, []any{id, pipeID, r.PipeVersion, r.State, asText(r.Cause), r.IsLocal, asText(r.EventError), r.WaitingForMemory})
	}
	return c.writeIdempotent(ctx, writingHints, func(t tx) error {
		gone, err := collect(t, scanText, `DELETE FROM workers WHERE id = $1 OR alive_until <= `+c.sharedNow()+` RETURNING id`, id)
		if err != nil {
			return err
		}
		err = t.execEach(`DELETE FROM worker_reports WHERE worker_id = $1`, len(gone), func(i int) []any { return []any{gone[i]} })
		if err != nil || lasting == 0 {
			return err
		}
		if err := t.exec(`INSERT INTO workers (id, alive_until) VALUES ($1, `+c.sharedNow()+` + $2)`, id, lasting.Microseconds()); err != nil {
			return err
		}
		return t.execEach(`
			INSERT INTO worker_reports (worker_id, pipe_id, pipe_version, state, cause, is_local, event_error, waiting_for_memory)
			VALUES (`+placeholders(1, 8)+`)`, len(rows), func(i int) []any { return rows[i] })
	})
}

// WorkerReports returns a report on a pipe from each live worker but one.
func (c *Catalog) WorkerReports(ctx context.Context, pipe Pipe, exceptID string) ([]WorkerReport, error) {
	scan := func(row scanner) (r WorkerReport, err error) {
		err = row.Scan(&r.PipeVersion, &r.State, &r.Cause, &r.IsLocal, &r.EventError, &r.WaitingForMemory)
		return r, err
	}
	return readRows(ctx, c, scan, `
		SELECT COALESCE(r.pipe_version, 0), COALESCE(r.state, ''), COALESCE(r.cause, ''), COALESCE(r.is_local, FALSE),
			COALESCE(r.event_error, ''), COALESCE(r.waiting_for_memory, FALSE)
		FROM workers w LEFT JOIN worker_reports r ON r.worker_id = w.id AND r.pipe_id = $1 AND r.pipe_version = $2
		WHERE w.id <> $3 AND w.alive_until > `+c.sharedNow()+` ORDER BY w.id`, pipe.ID, pipe.Version, exceptID)
}
