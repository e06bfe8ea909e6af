package catalog

func addWorkers(t tx) error {
	return t.exec(t.dialect.adaptDDL(`
		CREATE TABLE workers (
			id          TEXT   PRIMARY KEY,
			alive_until BIGINT NOT NULL
		);
		CREATE TABLE worker_reports (
			worker_id          TEXT    NOT NULL,
			pipe_id            TEXT    NOT NULL,
			pipe_version       BIGINT  NOT NULL,
			state              TEXT    NOT NULL,
			cause              TEXT    NOT NULL,
			is_local           BOOLEAN NOT NULL,
			event_error        TEXT    NOT NULL,
			waiting_for_memory BOOLEAN NOT NULL,
			PRIMARY KEY (worker_id, pipe_id)
		)`))
}

func markLoadsWithErrors(t tx) error {
	return t.execAll([]string{
		`ALTER TABLE loads ADD COLUMN has_errors BOOLEAN NOT NULL DEFAULT FALSE`,
		`UPDATE loads SET has_errors = TRUE WHERE EXISTS (
			SELECT 1 FROM file_loads f WHERE f.ledger_id = loads.ledger_id AND f.seq = loads.seq AND f.errors_seen > 0)`,
		`CREATE INDEX loads_with_errors ON loads (('' || ledger_id), seq) WHERE has_errors`,
		`CREATE INDEX loads_with_errors_by_table ON loads ((table_id || ''), table_seq) WHERE has_errors`,
	})
}
