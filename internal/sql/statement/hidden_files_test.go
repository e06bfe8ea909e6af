package statement_test

import (
	"os"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
)

func TestAnUnloadMakesNoFolderThatALoadSkips(t *testing.T) {
	f := newFileScript(t, map[string]string{"ok/.keep": ""})
	f.rows(`CREATE STAGE s URL = 'file://{dir}/ok/';
		CREATE TABLE t AS SELECT * FROM VALUES (1, '.NET'), (2, 'v=a.tmp/b~'), (3, '_temporary'), (4, 'v=a.b_c') v (id, kind);
		CREATE TABLE back LIKE t;
		COPY INTO @s FROM t PARTITION BY kind;
		COPY INTO back FROM @s`)
	laketest.Equal(t, f.rows("SELECT id FROM back ORDER BY id"), "1 2 3 4")
	for _, folder := range []string{"%2ENET", "v=a%2Etmp/b%7E", "%5Ftemporary", "v=a.b_c"} {
		laketest.Check(t, laketest.Err(os.Stat(f.path("ok/"+folder))))
	}
}

func jobOutput(t *testing.T) *fileScript {
	f := newFileScript(t, map[string]string{
		"ok/part-0.csv": "1", "ok/_temporary/0/part-0.csv": "2", "ok/_SUCCESS": "", "ok/.part-0.csv.crc": "crc", "ok/b.csv.part": "3",
	})
	f.link("ok/newest.csv", "ok/part-0.csv")
	f.link("ok/newer.csv", "ok/part-0.csv")
	f.rows("CREATE STAGE s URL = 'file://{dir}/ok/'; CREATE TABLE t (id INT)")
	return f
}

func TestAQueryReadsTheFilesThatACopyWould(t *testing.T) {
	f := jobOutput(t)
	for source, want := range map[string]string{
		"@s":                          "1",
		"@s/new":                      "1",
		"@s/_temporary/":              "2",
		"@s (PATTERN => '.*[.]part')": "3",
	} {
		laketest.Equal(t, f.rows("SELECT $1 FROM "+source), want)
	}
	laketest.Equal(t, f.rows("SELECT COUNT(*) FROM DIRECTORY(@s)"), "7")
}

func TestAFileThatIsNoDataCountsAsNoError(t *testing.T) {
	f := jobOutput(t)
	got := f.rows(`COPY INTO t FROM @s; SELECT COUNT(*), SUM("errors_seen") FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))`)
	laketest.Equal(t, got, "7|0")
}
