package definitions

import (
	"database/sql"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
)

func TestTemporaryTablesBelongToTheirConnection(t *testing.T) {
	l, ctx := laketest.OnDisk(t, "id INT"), t.Context()
	pool := sql.OpenDB(l.Connector())
	var conns [2]*sql.Conn
	for i := range conns {
		var err error
		conns[i], err = pool.Conn(ctx)
		laketest.Check(t, err)
		laketest.Check(t, laketest.Err(conns[i].ExecContext(ctx, `CREATE OR REPLACE TEMPORARY TABLE w (id INT); INSERT INTO w VALUES (?)`, i)))
	}
	laketest.Is(t, laketest.Err(l.Table(ctx, "w")), penstock.ErrNotFound)
	for i, conn := range conns {
		var id int
		laketest.Check(t, conn.QueryRowContext(ctx, `SELECT MAX(id) FROM w`).Scan(&id))
		laketest.Equal(t, id, i)
		laketest.Check(t, conn.Close())
	}
	laketest.Check(t, pool.Close())
	laketest.Equal(t, storedAfterSweep(t, l), 0)
}

func storedAfterSweep(t *testing.T, l *laketest.Lake) int {
	l.Advance(2 * time.Hour)
	laketest.Check(t, l.Sweep(t.Context()))
	return l.Stored()
}

func TestATemporaryObjectOnlyHidesAPermanentOne(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	query(t, l, `INSERT INTO t VALUES (1); CREATE FILE FORMAT f SKIP_HEADER = 1; CREATE STAGE s`)
	put(t, l.DB, "s", "kept.csv", "id\n2\n")

	session := l.NewSession()
	query(t, session, `
		CREATE OR REPLACE TEMPORARY TABLE t AS SELECT id + 10 AS id FROM t;
		CREATE OR REPLACE TEMPORARY FILE FORMAT f SKIP_HEADER = 0;
		CREATE OR REPLACE TEMPORARY STAGE s;
		COPY INTO @s FROM t FILE_FORMAT = f;
		COPY INTO t FROM @s FILE_FORMAT = f`)
	laketest.Equal(t, query(t, session, `SELECT * FROM t`), "11 11")
	laketest.Equal(t, query(t, l, `COPY INTO t FROM @s FILE_FORMAT = f; SELECT * FROM t`), "1 2")
	laketest.Equal(t, query(t, session, `DROP TABLE t; SELECT * FROM t`), "1 2")

	query(t, session, `CREATE TEMPORARY TABLE u (a INT); CREATE TABLE IF NOT EXISTS u (b INT)`)
	laketest.Check(t, session.Close())
	laketest.Equal(t, query(t, l, `SELECT COUNT(b) FROM u`), "0")
}

func TestAScriptEndsItsTemporaryObjects(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	const script = `CREATE TEMPORARY TABLE w AS SELECT 1 AS id; CREATE TEMPORARY STAGE s; COPY INTO @s FROM w; SELECT $1 FROM @s`
	laketest.Equal(t, query(t, l, script), "1")
	laketest.Says(t, exec(t.Context(), l, script+`; SELECT * FROM missing`), "does not exist")
	for _, err := range l.Script(t.Context(), script) {
		laketest.Check(t, err)
	}
	laketest.Equal(t, storedAfterSweep(t, l), 0)

	query(t, l.NewSession(), script)
	l.Reopen(penstock.Options{})
	laketest.Equal(t, storedAfterSweep(t, l), 0)
}

func TestASweptSessionCannotReachWhatItHid(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	session, peer := l.NewSession(), l.Peer(penstock.Options{})
	query(t, session, `CREATE TEMPORARY TABLE t AS SELECT 1 AS id`)
	for range 3 {
		l.Advance(20 * time.Hour)
		laketest.Check(t, peer.Sweep(t.Context()))
		laketest.Equal(t, query(t, session, `SELECT * FROM t`), "1")
	}
	l.Advance(25 * time.Hour)
	laketest.Check(t, peer.Sweep(t.Context()))
	laketest.Says(t, exec(t.Context(), session, `DROP TABLE t`), "idle for over a day")
	laketest.Equal(t, storedAfterSweep(t, l), 0)
}

func TestWhatOutlivesASessionCannotBeTemporary(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	for script, refusal := range map[string]string{
		`CREATE TEMPORARY TABLE t (id INT); CREATE PIPE p AS COPY INTO t FROM @"in"`:              `the temporary table "T"`,
		`CREATE TEMPORARY STAGE s; CREATE PIPE p AS COPY INTO t FROM @s`:                          `the temporary stage "S"`,
		`CREATE TEMPORARY FILE FORMAT f; CREATE PIPE p AS COPY INTO t FROM @"in" FILE_FORMAT = f`: `the temporary file format "F"`,
		`CREATE TEMPORARY TABLE w (id INT); ALTER TABLE w SET CATALOG = 'SNOWFLAKE'`:              "cannot be published",
	} {
		laketest.Says(t, exec(t.Context(), l, script), refusal)
	}
}

func TestASessionWithNothingToLoseOutlastsASweep(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	session := l.NewSession()
	query(t, session, `CREATE TEMPORARY TABLE w (id INT); DROP TABLE w`)
	l.Advance(7 * laketest.Day)
	laketest.Check(t, l.Sweep(t.Context()))
	laketest.Equal(t, query(t, session, `SELECT COUNT(*) FROM t`), "0")
}

func TestAPoolReplacesAConnectionThatWasSwept(t *testing.T) {
	l, ctx := laketest.OnDisk(t, "id INT"), t.Context()
	pool := sql.OpenDB(l.Connector())
	defer func() { laketest.Check(t, pool.Close()) }()
	laketest.Check(t, laketest.Err(pool.ExecContext(ctx, `CREATE TEMPORARY TABLE w (id INT)`)))
	l.Advance(2 * laketest.Day)
	laketest.Check(t, l.Sweep(ctx))

	const insert = `INSERT INTO t VALUES (1)`
	laketest.Says(t, laketest.Err(pool.ExecContext(ctx, insert)), "idle for over a day")
	laketest.Check(t, laketest.Err(pool.ExecContext(ctx, insert)))
	laketest.Equal(t, l.Rows(), "1")
}
