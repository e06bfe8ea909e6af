package statement_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// textResult runs a script whose last result is one string.
func textResult(t *testing.T, l *laketest.Lake, script string, args ...any) string {
	t.Helper()
	rows, err := l.Exec(t.Context(), script, args...)
	laketest.Check(t, err)
	defer rows.Release()
	if !rows.Next() {
		t.Fatalf("%s gave no row: %v", script, rows.Err())
	}
	return strings.Clone(rows.Record().Column(0).(*array.String).Value(0))
}

func TestTheDDLOfADatabaseMakesItAgain(t *testing.T) {
	first, second := laketest.Open(t, "", penstock.Options{}), laketest.Open(t, "", penstock.Options{})
	textResult(t, first, `
		CREATE DATABASE shop COMMENT = 'it''s ours';
		CREATE TRANSIENT SCHEMA "Raw data";
		CREATE FILE FORMAT "my fmt" FIELD_DELIMITER = "|" NULL_IF = ('\\N', '') COMMENT = 'bars';
		CREATE STAGE s FILE_FORMAT = "my fmt" COPY_OPTIONS = (ON_ERROR = CONTINUE) COMMENT = 'in';
		CREATE STAGE far URL = 'test://bucket/in/';
		CREATE TABLE "par ent" ("Id" INT PRIMARY KEY);
		ALTER TABLE "par ent" ALTER COLUMN "Id" DROP NOT NULL;
		CREATE TRANSIENT TABLE t (
			id INT EXACT AUTOINCREMENT (5, 2), "select" VARCHAR(9) NOT NULL DEFAULT 'a''b' COMMENT 'x\ny', "PRIMARY" TIMESTAMP_TZ(3),
			parent INT REFERENCES "par ent" ("Id"), CONSTRAINT "u 1" UNIQUE (parent, id)
		) CLUSTER BY (id) ENABLE_SCHEMA_EVOLUTION = TRUE ERROR_LOGGING = FALSE STAGE_FILE_FORMAT = (TYPE = JSON) COMMENT = 'all';
		CREATE VIEW z (n COMMENT 'number') COMMENT = 'inner' AS SELECT id FROM t;
		CREATE SECURE VIEW public.a AS SELECT n FROM "Raw data".z;
		ALTER SESSION SET TIMEZONE = 'Asia/Tokyo';
		CREATE PIPE p AUTO_INGEST = TRUE COMMENT = 'a''b' AS COPY INTO t FROM @s`)

	const ddl = `SELECT GET_DDL('DATABASE', 'shop')`
	text := textResult(t, first, `CREATE TEMPORARY TABLE shop.public.scratch (n INT); `+ddl)
	laketest.Equal(t, strings.Contains(text, "SCRATCH"), false)
	textResult(t, second, text)
	laketest.Equal(t, textResult(t, second, ddl), text)
	for _, inquiry := range []string{
		`SHOW DATABASES`, `SHOW SCHEMAS`, `SHOW TABLES`, `SHOW VIEWS IN DATABASE`, `SHOW STAGES`, `SHOW FILE FORMATS`, `SHOW PIPES`,
		`DESCRIBE TABLE t`, `DESCRIBE TABLE "par ent"`, `DESCRIBE VIEW z`, `DESCRIBE STAGE s`,
	} {
		script := `USE SCHEMA shop."Raw data"; ` + inquiry
		want := showResult(first.Exec(t.Context(), script))
		laketest.Equal(t, strings.HasPrefix(want[0], "error"), false)
		laketest.Equal(t, fmt.Sprint(showResult(second.Exec(t.Context(), script))), fmt.Sprint(want))
	}
	made, err := second.Table(t.Context(), "shop.Raw data.t")
	laketest.Check(t, err)
	columns, err := made.Columns(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, columns[0].Exact, true)
	laketest.Equal(t, copyOfPipe(t, second, "shop.Raw data.p").TimeZone, "Asia/Tokyo")
}

func copyOfPipe(t *testing.T, l *laketest.Lake, name string) pipe.Copy {
	t.Helper()
	p, err := l.Pipe(t.Context(), name)
	laketest.Check(t, err)
	c, _, err := p.Definition(t.Context())
	laketest.Check(t, err)
	return c
}

func TestAPipeMadeInGoHasADefinitionThatLoadsTheSameRows(t *testing.T) {
	for name, test := range map[string]struct {
		load       pipe.Copy
		file, want string
	}{
		"defaults": {pipe.Copy{}, "1,\"a,b\"\n2,\\N\n", `1|a,b 2|\N`},
		"header":   {pipe.Copy{Format: format.CSV{Header: true, FieldDelimiter: `\t`}, Pattern: `.*\.txt`}, "name\\tid\nx\\t1\n", "1|x"},
		"select":   {pipe.Copy{Columns: []string{"name", "id"}, Select: []string{"UPPER($2) -- loud", "$1"}, Prefix: "in put/"}, "1,x\n", "1|X"},
		"json":     {pipe.Copy{Format: format.JSON{StripOuterArray: true}, OnError: pipe.SkipFileAbove(10)}, `[{"id":1,"name":"x"}]`, "1|x"},
		"auto":     {pipe.Copy{Format: format.Auto{Numbers: format.EitherMark}}, "id;name\n1;x\n", "1|x"},
		"dump": {pipe.Copy{Format: format.CSV{
			Header: true, RowNames: true, Backslashes: true, SkipRepeatedHeaders: true, SkipTrailingEmptyRows: true,
			ColumnNumbers: map[string]format.Numbers{"id": format.DecimalComma}, ColumnDateOrder: map[string]format.DateOrder{"id": ""},
		}, Match: format.ByName}, "id,name\nr,1.000,a\\'b\nid,name\n,,\n", "1000|a'b"},
		"records":  {pipe.Copy{Format: format.JSON{RecordsKey: "r", AllowNaN: true}}, `{"r":[{"id":1,"name":NaN}]}`, "1|NaN"},
		"metadata": {pipe.Copy{IncludeMetadata: map[string]pipe.Metadata{"name": pipe.FileRowNumber}}, "7\n", "7|1"},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.Open(t, "", penstock.Options{})
			textResult(t, l, `CREATE TABLE t (id INT, name STRING); CREATE STAGE "my stage"`)
			test.load.Into, test.load.From = "t", "my stage"
			laketest.Check(t, laketest.Err(l.CreatePipe(t.Context(), "p", test.load)))
			definition := textResult(t, l, `SHOW PIPES; SELECT "definition" FROM TABLE(RESULT_SCAN(-1))`)
			ddl := textResult(t, l, `SELECT GET_DDL('PIPE', 'p')`)
			laketest.Equal(t, ddl, `CREATE OR REPLACE PIPE "p" AS `+definition+";")

			from, err := l.Stage(t.Context(), "my stage")
			laketest.Check(t, err)
			laketest.Check(t, laketest.Err(from.Put(t.Context(), "in put/a.txt", strings.NewReader(test.file))))
			textResult(t, l, "DROP PIPE p; "+ddl+" ALTER PIPE p REFRESH")
			laketest.Check(t, l.Drain(t.Context()))
			laketest.Equal(t, strings.Join(showResult(l.Exec(t.Context(), "SELECT * FROM t"))[1:], " "), test.want)
		})
	}
}

func TestTheDDLOfAStreamingPipeMadeInGoRuns(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{})
	textResult(t, l, `CREATE TABLE t (id INT)`)
	for _, selected := range [][]string{nil, {"$1:id"}} {
		laketest.Check(t, laketest.Err(l.CreatePipe(t.Context(), "p", pipe.Copy{Into: "t", From: pipe.Streaming, Select: selected})))
		textResult(t, l, "DROP PIPE p; "+textResult(t, l, `SELECT GET_DDL('PIPE', 'p')`))
		c := copyOfPipe(t, l, "p")
		laketest.Equal(t, fmt.Sprint(c.From, c.Select), fmt.Sprint(pipe.Streaming, selected))
		textResult(t, l, "DROP PIPE p")
	}
}

func TestGetDDLRefusesWhatOnlyGoCanSet(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{})
	laketest.Check(t, laketest.Err(l.CreateTable(t.Context(), "t", laketest.Columns("id INT"), table.Options{Compression: table.Zstd})))
	laketest.Says(t, laketest.Err(l.Exec(t.Context(), `SELECT GET_DDL('TABLE', 't')`)), "its Compression")

	laketest.Check(t, laketest.Err(l.CreatePipe(t.Context(), "polls", pipe.Copy{Into: "t"}, pipe.Options{Poll: time.Minute})))
	laketest.Says(t, laketest.Err(l.Exec(t.Context(), `SELECT GET_DDL('PIPE', 'polls')`)), "pipe.Options")

	// A statement's pipe would take the stage's copy options, and a pipe of Go does not.
	textResult(t, l, `CREATE STAGE s COPY_OPTIONS = (TRUNCATECOLUMNS = TRUE)`)
	laketest.Check(t, laketest.Err(l.CreatePipe(t.Context(), "p", pipe.Copy{Into: "t", From: "s"})))
	laketest.Says(t, laketest.Err(l.Exec(t.Context(), `SELECT GET_DDL('PIPE', 'p')`)), "pipe.Copy")
}
