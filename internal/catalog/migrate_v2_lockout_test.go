package catalog

import (
	"database/sql"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/testenv"
)

// version1Commit starts every commit of the release with format version 1.
const version1Commit = `INSERT INTO commits (id, aborted) SELECT 'old', FALSE FROM lake WHERE format_version = 1 RETURNING id`

// version1Statements are how that release starts the work that needs no commit, less their parameters.
var version1Statements = map[string]string{
	"finding an object":       `SELECT o.id, '', '', o.name, o.version, o.definition, o.created_at FROM objects o WHERE o.parent_id = ''`,
	"reading a table or pipe": `SELECT version, definition FROM objects WHERE id = 'a'`,
	"deleting removed files": `
		SELECT path FROM data_files f WHERE removed_at <= 0 AND NOT EXISTS (
			SELECT 1 FROM publications p
			WHERE p.table_id = f.ledger_id AND f.content = 'rows' AND f.added_seq <= p.pinned_to AND f.removed_seq > p.pinned_from)`,
	"purging":           `SELECT path, size, version, weak, digest FROM purges WHERE ledger_id = 'a'`,
	"notifying":         `SELECT id, body FROM notices WHERE id > ''`,
	"leasing a job":     `INSERT INTO leases AS l (job, leased_to, leased_until) VALUES ('sweep', 'old', 0)`,
	"leasing its files": `UPDATE pipe_queue SET leased_to = 'old', leased_until = 0 WHERE pipe_id = 'a'`,
}

// atVersion1 returns a new catalog of that version, and a way to run statements
// on it as its release does, with no check of the version.
func atVersion1(t *testing.T, d dialect, db *sql.DB) (c *Catalog, run func(func(tx) error) error) {
	c = &Catalog{db: db, dialect: d, commit: (*sql.Tx).Commit}
	check(t, c.migrate(t.Context(), []migration{createVersion1}))
	return c, func(f func(tx) error) error { return c.writeIdempotent(t.Context(), migrating, f) }
}

func atVersion1OnPostgres(t *testing.T) (*Catalog, func(func(tx) error) error) {
	return atVersion1(t, &postgres{schema: testenv.Schema(t), lease: time.Minute}, testenv.Postgres(t))
}

func atVersion1OnSQLite(t *testing.T) (*Catalog, func(func(tx) error) error) {
	db, err := sql.Open("sqlite", addressOf(filepath.Join(t.TempDir(), "catalog.db")))
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return atVersion1(t, sqliteDialect{writers: make(chan struct{}, 1)}, db)
}

func commitAsVersion1(t tx) error { return t.row(version1Commit).Scan(new(string)) }

func TestVersion1IsLockedOut(t *testing.T) {
	for name, open := range map[string]func(*testing.T) (*Catalog, func(func(tx) error) error){
		"SQLite": atVersion1OnSQLite, "PostgreSQL": atVersion1OnPostgres,
	} {
		t.Run(name, func(t *testing.T) {
			c, run := open(t)
			check(t, run(commitAsVersion1))
			for _, statement := range version1Statements {
				check(t, run(func(t tx) error { return t.exec(statement) }))
			}
			check(t, run(func(t tx) error { return t.exec(`DELETE FROM commits; DELETE FROM leases`) }))

			check(t, c.migrate(t.Context(), migrations))
			if run(commitAsVersion1) == nil {
				t.Error("it can still commit")
			}
			for work, statement := range version1Statements {
				if run(func(t tx) error { return t.exec(statement) }) == nil {
					t.Errorf("it can still start %s", work)
				}
			}
			check(t, run(func(t tx) error {
				return t.exec(`INSERT INTO commits (id, aborted) VALUES ('lost', TRUE) ON CONFLICT DO NOTHING`)
			}))
		})
	}
}

func TestACommitOfVersion1ThatBeginsDuringTheMigrationFails(t *testing.T) {
	c, run := atVersion1OnPostgres(t)
	steps := slices.Clone(migrations)
	if beside(t, c, steps, func() error { return run(commitAsVersion1) }) == nil {
		t.Error("the commit was made")
	}
}
