package definitions

import (
	"fmt"
	"sync"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
)

// race runs the statements at once, and counts those that succeed.
func race(t *testing.T, l *laketest.Lake, statements ...string) (succeeded int) {
	results := make([]error, len(statements))
	var all sync.WaitGroup
	for i, statement := range statements {
		all.Go(func() { results[i] = exec(t.Context(), l, statement) })
	}
	all.Wait()
	for _, err := range results {
		if err == nil {
			succeeded++
		}
	}
	return succeeded
}

func TestRacingDefinitionsActAsIfInTurn(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	for round := range 10 {
		both := func(first, second string) int {
			return race(t, l, fmt.Sprintf(first, round), fmt.Sprintf(second, round))
		}
		twice := func(statement string) int { return both(statement, statement) }

		laketest.Equal(t, both(`CREATE STAGE s%d URL = 'test://a/'`, `CREATE STAGE s%d URL = 'test://b/'`), 1)
		laketest.Equal(t, both(`CREATE FILE FORMAT f%d TYPE = JSON`, `CREATE FILE FORMAT f%d TYPE = CSV`), 1)
		laketest.Equal(t, twice(`CREATE PIPE p%d AS COPY INTO t FROM @"in"`), 1)
		laketest.Equal(t, twice(`CREATE TABLE once%d AS SELECT 1 AS id`), 1)
		laketest.Equal(t, twice(`ALTER TABLE t ADD COLUMN IF NOT EXISTS c%d INT`), 2)
		laketest.Equal(t, twice(`CREATE TABLE IF NOT EXISTS either%d AS SELECT 1 AS id`), 2)
		laketest.Equal(t, twice(`CREATE OR REPLACE TABLE replaced%d AS SELECT 1 AS id`), 2)
		laketest.Equal(t, twice(`CREATE OR REPLACE STAGE replaced%d`), 2)
		laketest.Equal(t, both(`ALTER STAGE s%d SET COMMENT = 'kept'`, `ALTER STAGE s%d SET URL = 'test://c/'`), 2)

		laketest.Equal(t, query(t, l, fmt.Sprintf(`SELECT COUNT(*) FROM either%d`, round)), "1")
		laketest.Equal(t, query(t, l, fmt.Sprintf(`SELECT COUNT(*) FROM replaced%d`, round)), "1")
		laketest.Equal(t, query(t, l, fmt.Sprintf(`SHOW STAGES LIKE 's%d'; SELECT "url", "comment" FROM TABLE(RESULT_SCAN(-1))`, round)), "test://c/|kept")
	}
}

func TestReadersNeverMissATableThatIsReplaced(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	query(t, l, `INSERT INTO t VALUES (0)`)
	const rounds = 20
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < rounds && err == nil; i++ {
			err = exec(t.Context(), l, `CREATE OR REPLACE TABLE t AS SELECT id + 1 AS id FROM t`)
		}
		done <- err
	}()
	for len(done) == 0 {
		laketest.Equal(t, query(t, l, `SELECT COUNT(*) FROM t`), "1")
	}
	laketest.Check(t, <-done)
	laketest.Equal(t, l.Rows(), fmt.Sprint(rounds))
}

// openWithHook returns a lake whose function HOOK runs a statement in another
// session, the first time that it is called.
func openWithHook(t *testing.T, statement string) *laketest.Lake {
	var l *laketest.Lake
	var once sync.Once
	hook := func(id int64) (_ int64, err error) {
		once.Do(func() { err = exec(t.Context(), l, statement) })
		return id, err
	}
	options := penstock.Options{Functions: map[string]any{"hook": hook}, MemoryLimit: 512 << 20}
	l = laketest.Open(t, t.TempDir(), options).Define("id INT")
	return l
}

func TestAReplacementKeepsRowsThatCameWhileItRead(t *testing.T) {
	l := openWithHook(t, `INSERT INTO t VALUES (2)`)
	query(t, l, `INSERT INTO t VALUES (1); CREATE OR REPLACE TABLE t AS SELECT HOOK(id) * 10 AS id FROM t`)
	laketest.Equal(t, l.Rows(), "10 20")
}

func TestAReplacementNeverDiscardsRowsUnseen(t *testing.T) {
	l := openWithHook(t, `INSERT INTO t VALUES (2)`)
	err := exec(t.Context(), l, `CREATE TABLE other AS SELECT 1 AS id; CREATE OR REPLACE TABLE t AS SELECT HOOK(id) AS id FROM other`)
	laketest.Says(t, err, "was not replaced")
	laketest.Equal(t, l.Rows(), "2")
}

func TestAReplacementStartsAfresh(t *testing.T) {
	l := laketest.OnDisk(t, "id INT, secret VARCHAR")
	l.Put("a.csv", "1,old\n")
	put(t, l.DB, "%t", "own.csv", "2,old\n")
	query(t, l, `COPY INTO t FROM @"in"`)
	channel, err := l.OpenChannel(t.Context(), l.T, "c")
	laketest.Check(t, err)
	laketest.Check(t, channel.Close(t.Context()))

	query(t, l, `CREATE OR REPLACE TABLE t (id INT PRIMARY KEY, secret VARCHAR)`)
	laketest.Equal(t, l.Rows(), "")
	laketest.Equal(t, query(t, l, `LIST @%t`), "")
	laketest.Equal(t, query(t, l, `SHOW CHANNELS`), "")
	laketest.Equal(t, query(t, l, `COPY INTO t FROM @"in"; SELECT * FROM t`), "1|old")
	laketest.Equal(t, query(t, l, `DESCRIBE TABLE t; SELECT "name" FROM TABLE(RESULT_SCAN(-1)) WHERE "primary key" = 'Y'`), "ID")
}

func TestAnAddedPrimaryKeyRefusesNulls(t *testing.T) {
	l := laketest.OnDisk(t, "id INT")
	query(t, l, `INSERT INTO t VALUES (1), (NULL)`)
	laketest.Says(t, exec(t.Context(), l, `ALTER TABLE t ADD PRIMARY KEY (id)`), `column "id" has a NULL`)
	query(t, l, `DELETE FROM t WHERE id IS NULL; ALTER TABLE t ADD PRIMARY KEY (id)`)
	laketest.Says(t, exec(t.Context(), l, `INSERT INTO t VALUES (NULL)`), "NULL")
	query(t, l, `INSERT INTO t VALUES (2)`)
	laketest.Check(t, l.T.Compact(t.Context()))
	laketest.Equal(t, l.Rows(), "1 2")
}
