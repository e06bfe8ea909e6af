package catalog

import "time"

// createVersion1 makes a catalog as the first release did, for the tests of migrations.
func createVersion1(t tx) error {
	if err := t.exec(t.dialect.adaptDDL(schemaOfVersion1)); err != nil {
		return err
	}
	const insert = `
		INSERT INTO objects (id, parent_id, kind, name, name_key, version, definition, created_at)
		VALUES ($1, $2, $3, $4, $4, 1, '{}', $5)`
	database, never := NewID(), micros(time.Time{})
	if err := t.exec(insert, database, "", "database", DefaultDatabase, never); err != nil {
		return err
	}
	if err := t.exec(insert, NewID(), database, "schema", DefaultSchema, never); err != nil {
		return err
	}
	return t.exec(`INSERT INTO lake (id, format_version) VALUES ($1, 1)`, NewID())
}

const schemaOfVersion1 = `
CREATE TABLE lake (
	id             TEXT    NOT NULL,
	format_version BIGINT  NOT NULL,
	has_storage    BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE objects (
	id         TEXT   PRIMARY KEY,
	parent_id  TEXT   NOT NULL,
	kind       TEXT   NOT NULL,
	name       TEXT   NOT NULL,
	name_key   TEXT   NOT NULL,
	version    BIGINT NOT NULL,
	definition TEXT   NOT NULL,
	created_at BIGINT NOT NULL,
	UNIQUE (parent_id, kind, name_key)
);

CREATE TABLE ledgers (
	id            TEXT   PRIMARY KEY,
	seq           BIGINT NOT NULL,
	pruned_seq    BIGINT NOT NULL,
	by_content    BOOLEAN NOT NULL DEFAULT FALSE,
	first_load_at BIGINT,
	horizon       BIGINT
);

CREATE TABLE counters (
	ledger_id TEXT   NOT NULL,
	column_id BIGINT NOT NULL,
	taken     BIGINT NOT NULL,
	PRIMARY KEY (ledger_id, column_id)
);

CREATE TABLE commits (
	id      TEXT    PRIMARY KEY,
	aborted BOOLEAN NOT NULL
);

CREATE TABLE leases (
	job          TEXT   PRIMARY KEY,
	leased_to    TEXT   NOT NULL,
	leased_until BIGINT NOT NULL
);

CREATE TABLE writers (
	id      TEXT    PRIMARY KEY,
	seen_at BIGINT  NOT NULL,
	revoked BOOLEAN NOT NULL
);

CREATE TABLE data_files (
	path        TEXT   PRIMARY KEY,
	ledger_id   TEXT   NOT NULL,
	content     TEXT   NOT NULL,
	added_seq   BIGINT NOT NULL,
	added_at    BIGINT NOT NULL,
	order_seq   BIGINT NOT NULL,
	ordinal     BIGINT NOT NULL,
	row_count   BIGINT NOT NULL,
	size        BIGINT NOT NULL,
	checksum    TEXT   NOT NULL,
	bounds      TEXT   NOT NULL,
	removed_seq BIGINT,
	removed_at  BIGINT
);
CREATE INDEX data_files_live ON data_files (ledger_id, content, order_seq, ordinal) WHERE removed_at IS NULL;
CREATE INDEX data_files_by_adding ON data_files ((ledger_id || ''), added_seq);
CREATE INDEX data_files_by_removal ON data_files (ledger_id, removed_seq) WHERE removed_seq IS NOT NULL;
CREATE INDEX data_files_removed ON data_files (removed_at) WHERE removed_at IS NOT NULL;

CREATE TABLE publications (
	table_id    TEXT   PRIMARY KEY,
	revision    BIGINT NOT NULL,
	pinned_from BIGINT NOT NULL,
	pinned_to   BIGINT NOT NULL,
	state       TEXT   NOT NULL
);

CREATE TABLE loads (
	ledger_id TEXT   NOT NULL,
	seq       BIGINT NOT NULL,
	id        TEXT   NOT NULL UNIQUE,
	table_id  TEXT   NOT NULL,
	table_seq BIGINT NOT NULL,
	pipe_name TEXT   NOT NULL,
	location  BYTEA  NOT NULL,
	loaded_at BIGINT NOT NULL,
	kept_from BIGINT NOT NULL,
	PRIMARY KEY (ledger_id, seq)
);
CREATE INDEX loads_by_age ON loads ((ledger_id || ''), kept_from);
CREATE INDEX loads_by_table ON loads (table_id, table_seq);

CREATE TABLE file_loads (
	ledger_id   TEXT   NOT NULL,
	seq         BIGINT NOT NULL,
	ordinal     BIGINT NOT NULL,
	name        BYTEA  NOT NULL,
	size        BIGINT NOT NULL,
	modified_at BIGINT NOT NULL,
	version     TEXT   NOT NULL,
	digest      TEXT   NOT NULL,
	status      TEXT   NOT NULL,
	rows_parsed BIGINT NOT NULL,
	rows_loaded BIGINT NOT NULL,
	errors_seen BIGINT NOT NULL,
	error_limit BIGINT NOT NULL,
	billable    BIGINT NOT NULL,
	queued_at   BIGINT,
	details     TEXT   NOT NULL,
	by_content  BOOLEAN NOT NULL,
	PRIMARY KEY (ledger_id, seq, ordinal)
);
CREATE INDEX file_loads_by_name ON file_loads ((ledger_id || ''), name);
CREATE INDEX file_loads_by_digest ON file_loads (('' || ledger_id), digest) WHERE by_content;

CREATE TABLE purges (
	ledger_id TEXT    NOT NULL,
	location  BYTEA   NOT NULL,
	path      BYTEA   NOT NULL,
	size      BIGINT  NOT NULL,
	version   TEXT    NOT NULL,
	weak      BOOLEAN NOT NULL,
	digest    TEXT    NOT NULL,
	PRIMARY KEY (ledger_id, location, path)
);

CREATE TABLE pipes (
	id             TEXT   PRIMARY KEY,
	tickets        BIGINT NOT NULL,
	lost_events    BIGINT NOT NULL,
	reconciled_at  BIGINT NOT NULL,
	paused_at      BIGINT,
	forwarded_at   BIGINT,
	forwarded_path BYTEA,
	ingested_at    BIGINT,
	ingested_path  BYTEA
);

CREATE TABLE pipe_queue (
	pipe_id    TEXT    NOT NULL,
	place      BIGINT  NOT NULL,
	path       BYTEA   NOT NULL,
	ticket     BIGINT  NOT NULL,
	queued_at  BIGINT  NOT NULL,
	requested  BOOLEAN NOT NULL,
	retry      BOOLEAN NOT NULL,
	complete   BOOLEAN NOT NULL,
	guess      BOOLEAN NOT NULL,
	listed     TEXT    NOT NULL,
	missing    BOOLEAN NOT NULL DEFAULT FALSE,
	attempts   BIGINT  NOT NULL DEFAULT 0,
	observed   TEXT    NOT NULL DEFAULT '',
	not_before BIGINT,

	leased_to    TEXT   NOT NULL DEFAULT '',
	leased_until BIGINT NOT NULL DEFAULT 0,
	PRIMARY KEY (pipe_id, place)
);
CREATE UNIQUE INDEX pipe_queue_by_path ON pipe_queue ((pipe_id || ''), path);

CREATE TABLE known_files (
	pipe_id     TEXT    NOT NULL,
	path        BYTEA   NOT NULL,
	size        BIGINT  NOT NULL,
	modified_at BIGINT  NOT NULL,
	version     TEXT    NOT NULL,
	weak        BOOLEAN NOT NULL,
	digest      TEXT    NOT NULL,
	earlier     TEXT    NOT NULL DEFAULT '',
	PRIMARY KEY (pipe_id, path)
);

CREATE TABLE pipe_faults (
	pipe_id   TEXT    NOT NULL,
	activity  TEXT    NOT NULL,
	message   TEXT    NOT NULL,
	denied    BOOLEAN NOT NULL,
	active    BOOLEAN NOT NULL,
	raised_at BIGINT  NOT NULL,
	PRIMARY KEY (pipe_id, activity)
);

CREATE TABLE notices (
	id        TEXT   PRIMARY KEY,
	pipe_id   TEXT   NOT NULL,
	body      TEXT   NOT NULL,
	raised_at BIGINT NOT NULL
);
CREATE INDEX notices_by_pipe ON notices (pipe_id, id);

CREATE TABLE channels (
	table_id     TEXT   NOT NULL,
	name         TEXT   NOT NULL,
	holder       TEXT   NOT NULL,
	epoch        BIGINT NOT NULL,
	created_at   BIGINT NOT NULL,
	active_at    BIGINT NOT NULL,
	expire_after BIGINT NOT NULL,
	origin       TEXT   NOT NULL DEFAULT '',
	pipe_name    TEXT   NOT NULL DEFAULT '',
	token        BYTEA,
	inserted     BIGINT NOT NULL DEFAULT 0,
	rejected     BIGINT NOT NULL DEFAULT 0,
	replayed     BIGINT NOT NULL DEFAULT 0,
	last_reject  TEXT,
	reject_token BYTEA,
	rejected_at  BIGINT,
	PRIMARY KEY (table_id, name)
);

CREATE TABLE requests (
	table_id   TEXT   NOT NULL,
	id         BYTEA  NOT NULL,
	expires_at BIGINT NOT NULL,
	PRIMARY KEY (table_id, id)
);
CREATE INDEX requests_by_expiry ON requests ((table_id || ''), expires_at);
`
