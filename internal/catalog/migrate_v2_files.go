package catalog

// addFileIdentity adds what keeps a file from loading twice when it has grown,
// has two names, or stays in its stage for longer than its record is kept.
func addFileIdentity(t tx) error {
	return t.exec(t.dialect.adaptDDL(`
		-- The commit that last truncated a table.
		ALTER TABLE ledgers ADD COLUMN cleared_seq BIGINT NOT NULL DEFAULT 0;

		-- Set only where a symbolic link was followed.
		ALTER TABLE file_loads ADD COLUMN real_url BYTEA;
		CREATE INDEX file_loads_by_real_url ON file_loads (('' || ledger_id || ''), real_url) WHERE real_url IS NOT NULL;

		-- A purge has deleted the file, so whatever has its name now is another file.
		ALTER TABLE file_loads ADD COLUMN was_purged BOOLEAN NOT NULL DEFAULT FALSE;

		-- Set only for a file that was written in place.
		ALTER TABLE purges ADD COLUMN written_at BIGINT;

		-- The files that bulk COPY has listed since they were loaded. url is the stage's and the path.
		CREATE TABLE listed_files (
			table_id    TEXT   NOT NULL,
			url         BYTEA  NOT NULL,
			digest      TEXT   NOT NULL,
			size        BIGINT NOT NULL,
			version     TEXT   NOT NULL,
			rows_loaded BIGINT NOT NULL,
			errors_seen BIGINT NOT NULL,
			pipe_name   TEXT   NOT NULL,
			table_seq   BIGINT NOT NULL,
			loaded_at   BIGINT NOT NULL,
			kept_from   BIGINT NOT NULL,
			PRIMARY KEY (table_id, url, digest)
		);
		CREATE INDEX listed_files_by_age ON listed_files ((table_id || ''), kept_from);

		-- When a complete listing first lacked the file.
		ALTER TABLE known_files ADD COLUMN absent_since BIGINT;
		CREATE INDEX known_files_absent ON known_files ((pipe_id || ''), absent_since) WHERE absent_since IS NOT NULL;

		-- The latest version of the file that loaded, if one did, and the table and commit that took it.
		ALTER TABLE known_files ADD COLUMN loaded_digest TEXT;
		ALTER TABLE known_files ADD COLUMN loaded_size   BIGINT;
		ALTER TABLE known_files ADD COLUMN loaded_errors BIGINT;
		ALTER TABLE known_files ADD COLUMN loaded_into   TEXT;
		ALTER TABLE known_files ADD COLUMN loaded_seq    BIGINT;
		ALTER TABLE known_files ADD COLUMN loaded_at     BIGINT;

		-- The pipe's commit that last handled the file, if one did.
		ALTER TABLE known_files ADD COLUMN handled_seq BIGINT NOT NULL DEFAULT 0;

		UPDATE known_files SET (loaded_digest, loaded_size, loaded_errors, loaded_into, loaded_seq, loaded_at) = (
			SELECT f.digest, f.size, f.errors_seen, l.table_id, l.table_seq, l.loaded_at
			FROM file_loads f CROSS JOIN loads l
			WHERE f.ledger_id || '' = known_files.pipe_id || '' AND f.name = known_files.path
				AND f.status IN ('LOADED', 'PARTIALLY_LOADED') AND l.ledger_id = f.ledger_id AND l.seq = f.seq
			ORDER BY f.seq DESC LIMIT 1)
		WHERE digest <> ''`))
}

func addDeletions(t tx) error {
	return t.exec(t.dialect.adaptDDL(`
		CREATE TABLE deleted_rows (
			path      TEXT  PRIMARY KEY,
			table_id  TEXT  NOT NULL,
			positions BYTEA NOT NULL
		);
		CREATE INDEX deleted_rows_by_table ON deleted_rows (table_id);
		CREATE TABLE deletions (
			table_id  TEXT   NOT NULL,
			seq       BIGINT NOT NULL,
			path      TEXT   NOT NULL,
			positions BYTEA  NOT NULL,
			PRIMARY KEY (table_id, seq, path)
		)`))
}
