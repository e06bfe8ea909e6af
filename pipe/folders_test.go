package pipe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var detected = pipe.Copy{Format: format.Auto{}, OnError: pipe.Continue}

func declaration(columns []table.Column) string {
	var all []string
	for _, c := range columns {
		all = append(all, fmt.Sprint(c.Name, " ", strings.Split(string(c.Type), "(")[0]))
	}
	return strings.Join(all, ", ")
}

func TestFoldersBecomeColumns(t *testing.T) {
	fill := func(l *laketest.Lake) {
		l.Put("year=2025/month=01/city=S%C3%A3o%20Paulo%2FSP/a.csv", "id,n\n1,5\n")
		l.Put("year=2026/month=10/city=__HIVE_DEFAULT_PARTITION__/b.json", `{"id":2,"n":6}`)
		l.Put("year=2027/month=11/city=50%/YQ==/c.json", `{"id":3,"n":7}`)
		putParquet(t, l, "year=__HIVE_DEFAULT_PARTITION__/month=12/city=/d", `SELECT 4::NUMBER(9) "id", 8::NUMBER(9) "n"`)
	}
	const columns = "id INT, n INT, year INT, month VARCHAR, city VARCHAR"
	const rows = "1|5|2025|01|São Paulo/SP 2|6|2026|10|NULL 3|7|2027|11|50% 4|8|NULL|12|"

	l := laketest.New(t, columns)
	fill(l)
	schema, err := l.Infer(t.Context(), laketest.FromIn(detected), 0)
	laketest.Check(t, err)
	laketest.Equal(t, declaration(table.ColumnsOf(schema)), columns)
	l.Load(detected)
	laketest.Equal(t, l.Rows(), rows)

	l = withColumns(t, laketest.Columns("id INT"), table.Options{Evolve: true})
	fill(l)
	l.Load(detected)
	evolved, err := l.T.Columns(t.Context())
	laketest.Check(t, err)
	laketest.Equal(t, declaration(evolved), columns)
	laketest.Equal(t, l.Rows(), rows)
}

func TestAFieldComesBeforeAFolderAndAFolderBeforeADefault(t *testing.T) {
	l := withColumns(t, []table.Column{{Name: "id", Type: format.Int}, {Name: "year", Type: format.Int, NotNull: true, Default: "1999"}})
	l.Put("a.json", `{"id":1}`)
	l.Put("year=2025/b.json", `{"id":2} {"id":3,"year":2024} {"id":4}`)
	l.Put("year=soon/c.csv", "id,year\n5,2027\n")
	l.Load(detected)
	laketest.Equal(t, l.Rows(), "1|1999 2|2025 3|2024 4|2025 5|2027")
}

func TestAFolderThatCannotLoadFailsItsFile(t *testing.T) {
	for path, cause := range map[string]string{
		"yeer=2025/a":                       `folder "yeer" (is it meant for "year"?)`,
		"year=soon/a":                       `"soon"`,
		"year=__HIVE_DEFAULT_PARTITION__/a": "NULL",
		"year=2025/year=2026/a":             "another value",
		"year=2025/city=%FF/a":              "not valid text",
	} {
		columns := "id INT, city VARCHAR, year INT NOT NULL"
		if strings.HasPrefix(path, "yeer") {
			columns = "id INT, year INT"
		}
		l := laketest.New(t, columns)
		l.Put(path, `{"id":1}`)
		outcome := l.Load(detected).Files[0]
		laketest.Equal(t, outcome.Status, loadmeta.Failed)
		laketest.Says(t, outcome.FirstError, cause)
	}
}

func TestWaysToLeaveAFolderOut(t *testing.T) {
	for name, load := range map[string]pipe.Copy{
		"ByName":        {Format: format.Auto{}, Match: format.ByName},
		"a column list": {Format: format.Auto{}, Columns: []string{"id"}},
		"a format":      {Format: format.JSON{}},
	} {
		t.Run(name, func(t *testing.T) {
			l := laketest.New(t, "id INT")
			l.Put("year=2025/a", `{"id":1}`)
			l.Load(load)
			laketest.Equal(t, l.Rows(), "1")
		})
	}
	l := laketest.New(t, "v VARIANT")
	l.Put("year=2025/a", `{"id":1}`)
	l.Load(detected)
	laketest.Equal(t, l.Rows(), `{"id":1}`)
}

func TestFilesMatchedByPositionMayLackTheirFoldersColumns(t *testing.T) {
	l := laketest.New(t, "id INT, year INT, n INT")
	l.Put("year=2025/a", "1,5\n2,6\n")
	l.Put("year=2026/b", "3,2020,7\n")
	l.Load(detected)
	laketest.Equal(t, l.Rows(), "1|2025|5 2|2025|6 3|2020|7")

	l = withColumns(t, laketest.Columns("id INT, n INT"), table.Options{Evolve: true})
	l.Put("year=2025/a", "1,5\n2,6\n")
	l.Load(detected)
	laketest.Equal(t, l.Rows(), "1|5|2025 2|6|2025")
}

func TestFoldersAboveTheStageAreNoColumns(t *testing.T) {
	l := laketest.OnDisk(t, "id INT, year INT, month INT")
	above := filepath.Join(t.TempDir(), "year=2025")
	laketest.Check(t, os.MkdirAll(filepath.Join(above, "month=7"), 0o700))
	laketest.Check(t, os.WriteFile(filepath.Join(above, "month=7", "a"), []byte(`{"id":1}`), 0o600))
	_, err := l.Copy(t.Context(), pipe.Copy{Into: "t", From: "file://" + above, Prefix: "month=7/", Format: format.Auto{}})
	laketest.Check(t, err)
	laketest.Equal(t, l.Rows(), "1|NULL|7")
}

func TestAPartitionedUnloadLoadsBackEqual(t *testing.T) {
	const rows = "1|a%20b/c 2|NULL"
	for _, f := range []format.Format{format.Parquet{}, format.JSON{}, format.CSV{Header: true}} {
		for _, by := range []string{"'city=' || city", "'half=' || (id / 2)"} {
			l := withColumns(t, laketest.Columns("id INT, city VARCHAR"), table.Options{Evolve: true})
			runScript(t, l, "INSERT INTO t VALUES (1, 'a%20b/c'), (2, NULL)")
			_, err := l.Unload(t.Context(), pipe.Unload{From: "t", Into: "in", Format: f, PartitionBy: by})
			laketest.Check(t, err)
			laketest.Check(t, l.T.Truncate(t.Context()))
			l.Load(detected)
			got := strings.Fields(l.Rows())
			laketest.Equal(t, len(got), 2)
			laketest.Equal(t, min(got[0], got[1])+" "+max(got[0], got[1]), rows)
		}
	}
}

func TestStatementsReadFolders(t *testing.T) {
	l := laketest.New(t, "id INT")
	l.Put("year=2025/a.json", `{"id":1}`)
	runScript(t, l, `CREATE FILE FORMAT any_kind TYPE = AUTO;
		CREATE OR REPLACE TABLE t USING TEMPLATE (
		  SELECT ARRAY_AGG(OBJECT_CONSTRUCT(*)) FROM TABLE(INFER_SCHEMA(LOCATION => '@"in"', FILE_FORMAT => 'any_kind')));
		COPY INTO t FROM @"in" FILE_FORMAT = any_kind`)
	laketest.Equal(t, l.Rows("id", "year"), "1|2025")

	_, err := l.Exec(t.Context(), `CREATE TABLE u (id INT); COPY INTO u FROM @"in" FILE_FORMAT = any_kind`)
	laketest.Says(t, err, "set MATCH_BY_COLUMN_NAME to CASE_INSENSITIVE to leave the folder out")
}

func TestAPipeReadsFolders(t *testing.T) {
	l := laketest.New(t, "id INT, day DATE")
	p, err := l.CreatePipe(t.Context(), "p", laketest.FromIn(detected))
	laketest.Check(t, err)
	l.Put("day=2026-01-31/a", `{"id":1}`)
	laketest.Check(t, laketest.Err(p.InsertFiles(t.Context(), "day=2026-01-31/a")))
	laketest.Check(t, p.Drain(t.Context()))
	laketest.Equal(t, l.Rows(), "1|2026-01-31")
}
