package main

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/table"
)

// newKeyedLake has a table t with the keys 2, 3 and 4. Its first file also has the deleted rows of 1, 3 and 5.
func newKeyedLake(t *testing.T) *incident {
	in := &incident{t: t, dir: filepath.Join(t.TempDir(), "lake")}
	in.flags = []string{"-dir", in.dir}
	db := must(penstock.Open(t.Context(), in.dir, nil))
	options := table.Options{Upsert: &table.Upsert{Key: []string{"ID"}, SequenceBy: "SEQ"}}
	must(db.CreateTable(t.Context(), "t", laketest.Columns("ID INT, SEQ INT"), options))
	laketest.Check(t, db.Close())
	in.sql(`INSERT INTO t VALUES (1, 1), (2, 1), (3, 1), (4, 1), (5, 1); INSERT INTO t VALUES (3, 2); DELETE FROM t WHERE id IN (1, 5)`)
	return in
}

func TestCommandsLeaveOutDeletedRows(t *testing.T) {
	in := newKeyedLake(t)
	wantInOrder(t, in.run("status", "-json"), `"rows":3,"files":2,`)
	wantInOrder(t, in.run("verify"), "with 3 rows", "0 problems")

	shown := in.run("load", "-table", "t", folder(t, "1.csv", "id,seq\n2,2\n6,2\n"))
	wantInOrder(t, shown, "has 4 rows", "penstock compact")
	laketest.Equal(t, strings.Contains(shown, "read_parquet"), false)

	wantInOrder(t, in.run("compact"), "3 files, now 1")
	wantInOrder(t, in.run("load", "-table", "t", folder(t, "2.csv", "id,seq\n7,1\n")), "has 5 rows", "read_parquet")
}

func TestStatementsLeaveOutDeletedRows(t *testing.T) {
	in := newKeyedLake(t)
	out := t.TempDir()
	wantInOrder(t, in.sql(`
		SELECT COUNT(*) FROM t;
		SELECT MIN(id), MAX(id) FROM t;
		SELECT COUNT(*) FROM t WHERE id > 0;
		SELECT id FROM t LIMIT 2;
		SHOW TABLES;
		SELECT "rows" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
		SELECT row_count FROM information_schema.tables WHERE table_name ILIKE 't';
		CREATE STAGE s URL = 'file://`+out+`/';
		COPY INTO @s/rows.csv FROM t FILE_FORMAT = (COMPRESSION = NONE) SINGLE = TRUE`),
		"[[3]]", "[[2,4]]", "[[3]]", "[[2],[4]]", "[[3]]", "[[3]]")
	laketest.Equal(t, string(must(os.ReadFile(filepath.Join(out, "rows.csv")))), "2,1\n4,1\n3,2\n")
}

func TestVerifyFindsADamagedListOfDeletedRows(t *testing.T) {
	in := newKeyedLake(t)
	catalog := must(sql.Open("sqlite", filepath.Join(in.dir, "catalog.db")))
	must(catalog.ExecContext(t.Context(), `UPDATE deleted_rows SET positions = substr(positions, 1, 6)`))
	laketest.Check(t, catalog.Close())
	wantInOrder(t, in.fails("deleted rows", "verify"), "damaged catalog")
}
