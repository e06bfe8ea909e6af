package statement_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
)

// fuzzedObjects have the names that the golden scripts use most.
const fuzzedObjects = `
	CREATE TABLE t (id INT, name VARCHAR, v VARIANT);
	INSERT INTO t SELECT 1, 'ann', {'a': [1, {'b': 2}]} UNION ALL SELECT 2, NULL, [1, 'x'];
	CREATE VIEW v AS SELECT id, name FROM t;
	CREATE FILE FORMAT f TYPE = CSV;
	CREATE STAGE s;
	CREATE PIPE p AS COPY INTO t FROM @s`

// openFuzzedLake has no folder and no backend, so statements reach nothing but its memory.
func openFuzzedLake(t *testing.T) *penstock.DB {
	db, err := penstock.Open(t.Context(), "", &penstock.Options{Workers: 1})
	laketest.Check(t, err)
	rows, err := db.Exec(t.Context(), fuzzedObjects)
	laketest.Check(t, err)
	rows.Release()
	s, err := db.Stage(t.Context(), "s")
	laketest.Check(t, err)
	for path, text := range map[string]string{"good.csv": "3,cy,{}\nx,dee,\n", "in/a.json": `{"id":4,"more":[1]}`} {
		laketest.Check(t, laketest.Err(s.Put(t.Context(), path, strings.NewReader(text))))
	}
	return db
}

func goldenStatements(f *testing.F) (all []string) {
	paths, _ := filepath.Glob("testdata/statements/*.sql")
	comment := regexp.MustCompile(`(?m)^--.*\n`)
	for _, path := range paths {
		script, err := os.ReadFile(path)
		laketest.Check(f, err)
		all = append(all, strings.Split(comment.ReplaceAllString(string(script), ""), ";\n")...)
	}
	return all
}

// A script gives rows or a StatementError, and leaves a lake that can be read.
func FuzzStatements(f *testing.F) {
	f.Add("SELECT id, COUNT(*), MAX(f.key) FROM t, LATERAL FLATTEN(v, RECURSIVE => TRUE) f GROUP BY ALL ORDER BY 2 DESC LIMIT 3")
	f.Add("COPY INTO t FROM @s ON_ERROR = CONTINUE; SELECT * FROM TABLE(VALIDATE(t, JOB_ID => '_last'))")
	f.Add("ALTER PIPE p REFRESH; ALTER TABLE t ADD COLUMN n NUMBER(5,2) DEFAULT 1.5; COPY INTO @s/out/ FROM t FILE_FORMAT = (TYPE = PARQUET)")
	if flag.Lookup("test.fuzz").Value.String() != "" { // TestGoldenScripts runs them otherwise
		for _, statement := range goldenStatements(f) {
			f.Add(statement)
		}
	}
	fuzzScripts(f)
}

// The seeds of FuzzStatements are so many that a short search seldom reaches these forms.
func FuzzSpellingsAndDefinitions(f *testing.F) {
	for _, script := range []string{
		`CREATE FILE FORMAT g TYPE = "CSV" FIELD_DELIMITER = "|" RECORD_DELIMITER = "\r\n" NULL_IF = ("", "a""b"); SELECT GET_DDL('FILE_FORMAT', 'g')`,
		`CREATE PIPE q AS COPY INTO t FROM @s PATTERN = ".*" FILE_FORMAT = (ESCAPE = "\\"); SELECT GET_DDL('PIPE', 'q'); SHOW PIPES`,
		`CREATE TABLE "a""b" (k INT PRIMARY KEY, s TEXT DEFAULT 'x' COMMENT 'y'); SELECT GET_DDL('TABLE', '"a""b"', TRUE)`,
		`SELECT GET_DDL('SCHEMA', 'public'), GET_DDL('VIEW', 'v'), GET_DDL('DATABASE', 'penstock', TRUE)`,
		`SELECT x.*, METADATA$FILENAME FROM @s (PATTERN => ".*csv") x`, `SELECT x."$1" FROM @s/good.csv x`, `LIST @"PUBLIC"."%T" PATTERN = "a.*"`,
		`SHOW COLUMNS LIKE 'i%' IN TABLE t`, `SHOW PRIMARY KEYS IN SCHEMA public`, `SHOW TERSE TABLES STARTS WITH 'T' LIMIT 1 FROM 'A'`,
		`SELECT * FROM INFORMATION_SCHEMA.PIPES`, `SELECT * FROM INFORMATION_SCHEMA.STAGES`, `SELECT * FROM SNOWFLAKE.ACCOUNT_USAGE.PIPE_USAGE_HISTORY`,
		`SELECT SHA2(name, 384), HASH(id, v), CONCAT_WS('-', id, name), TRUNC(id, -1), DATE_FROM_PARTS(2024, id, 31), ARRAY_TO_STRING([id], ',') FROM t`,
	} {
		f.Add(script)
	}
	fuzzScripts(f)
}

func fuzzScripts(f *testing.F) {
	// A new lake costs far more than a statement, so one serves until it is changed.
	var db *penstock.DB
	f.Cleanup(func() {
		if db != nil {
			laketest.Check(f, db.Close())
		}
	})
	onlyReads := regexp.MustCompile(`^\s*(SELECT|WITH|SHOW|DESC|LIST)[^;$]*$`)
	f.Fuzz(func(t *testing.T, script string) {
		if len(script) > 4<<10 || strings.Contains(strings.ToLower(script), "file:") { // a path is looked up before it is refused
			return
		}
		if db == nil {
			db = openFuzzedLake(t)
		}
		var done int
		if used := testenv.Allocated(func() { done = runFuzzed(t, db, script) }); used > 2<<30 {
			t.Fatalf("it took %d MiB", used>>20)
		}
		if done == 0 || onlyReads.MatchString(script) {
			return
		}
		changed := db
		db = nil
		_ = changed.Drain(t.Context()) // a pipe may have lost its table
		rows, err := changed.Exec(t.Context(), "SELECT * FROM t")
		if err == nil {
			for rows.Next() {
			}
			err = rows.Err()
			rows.Release()
		}
		if err != nil && !errors.Is(err, penstock.ErrNotFound) && !strings.Contains(strings.ToUpper(script), "VIEW") {
			t.Errorf("afterwards: %v", err)
		}
		laketest.Check(t, changed.Close())
	})
}

// runFuzzed returns how many statements ran.
func runFuzzed(t *testing.T, db *penstock.DB, script string) (done int) {
	for rows, err := range db.Script(t.Context(), script) {
		if err == nil {
			done++
			for read := int64(0); rows.Next(); {
				if read += rows.Record().NumRows(); read > 10_000 {
					return done
				}
				laketest.Render(rows.Record())
			}
			err = rows.Err()
		}
		if err == nil {
			continue
		}
		fault, ok := errors.AsType[*penstock.StatementError](err)
		if !ok || fault.Code == "" || strings.Contains(err.Error(), "%!") && !strings.Contains(script, "%") || strings.Contains(err.Error(), "SQL logic error") {
			t.Fatalf("%T: %v", err, err)
		}
	}
	return done
}
