package main

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/testenv"
)

func runSQL(t *testing.T, script string, args ...string) (stdout string, err error) {
	stdout, _, err = tool(t, script, append([]string{"sql"}, args...)...)
	return stdout, err
}

func TestTheOutputOfStatements(t *testing.T) {
	const script = `SELECT 1.50 AS n, NULL AS "a b", PARSE_JSON('{"k": [1]}') AS v, CURRENT_TIMESTAMP AS t; SELECT 'x'::INT; SELECT 2`
	got, err := runSQL(t, script, "-json", "-now", "2026-03-01T09:00:00+01:00")
	const want = `{"columns":["N","a b","V","T"],"rows":[[1.5,null,{"k":[1]},"2026-03-01T08:00:00Z"]]}` + "\n" + `{"error":"`
	if err == nil || !strings.HasPrefix(got, want) || !strings.HasSuffix(got, `,"code":"100038"}`+"\n") || strings.Count(got, "\n") != 2 {
		t.Errorf("got %s%v", got, err)
	}
	if got, err := runSQL(t, "SELECT 'long text' AS a, 'x\\ny' AS b"); got != "A          B\nlong text  \"x\\ny\"\n\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAPipeThatCannotLoadAtTheEndIsAnError(t *testing.T) {
	dir, inbox := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(inbox, "a.csv"), []byte("1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	script := "CREATE TABLE t (n INT); CREATE STAGE s URL = 'file://" + inbox + "/'; CREATE PIPE p AS COPY INTO t FROM @s; INSERT INTO t VALUES (0)"
	if _, err := runSQL(t, script, "-dir", dir); err != nil {
		t.Fatal(err)
	}
	// A file in place of the table's folder fails each load.
	folders, err := filepath.Glob(filepath.Join(dir, "data", "*"))
	if err != nil || len(folders) != 1 {
		t.Fatal(folders, err)
	}
	if err := errors.Join(os.RemoveAll(folders[0]), os.WriteFile(folders[0], nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := runSQL(t, "ALTER PIPE p REFRESH", "-dir", dir); err == nil || !strings.Contains(err.Error(), "a pipe that cannot load") {
		t.Errorf("got %v", err)
	}
	if _, err := runSQL(t, "SELECT 1; DROP PIPE p", "-dir", dir); err != nil {
		t.Errorf("a script that removes the pipe got %v", err)
	}
}

func TestPostgresCatalog(t *testing.T) {
	catalog := testenv.PostgresURL(t) + "&search_path=" + url.PathEscape(testenv.Schema(t))
	args := []string{"-json", "-dir", t.TempDir(), "-catalog", catalog}
	for _, want := range []string{"[[1]]", "[[2]]"} {
		got, err := runSQL(t, "CREATE TABLE IF NOT EXISTS t (n INT); INSERT INTO t VALUES (7); SELECT COUNT(*) FROM t", args...)
		if !strings.HasSuffix(got, want+"}\n") || err != nil {
			t.Errorf("got %s%v", got, err)
		}
	}
	if _, err := runSQL(t, "SELECT 1", "-catalog", catalog); err == nil || !strings.Contains(err.Error(), "needs -dir") {
		t.Errorf("with no -dir: %v", err)
	}
}

func TestIcebergIsLinkedIn(t *testing.T) {
	got, err := runSQL(t, "CREATE ICEBERG TABLE t (n LONG); INSERT INTO t VALUES (7); SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('t')", "-dir", t.TempDir())
	if !strings.Contains(got, `/metadata/v1.metadata.json"`) || err != nil {
		t.Errorf("got %s%v", got, err)
	}
}

func TestTheSampleScript(t *testing.T) {
	t.Chdir(testenv.Root(t))
	got, err := runSQL(t, "", "-json", "examples/sample/orders.sql")
	if want := `"rows":[["LISBON",2,57.4]]}` + "\n"; !strings.HasSuffix(got, want) || err != nil {
		t.Errorf("got %s%v", got, err)
	}
}

// Each statement whose comment gives a result is listed with a part of that result, in order.
func TestSharedScripts(t *testing.T) {
	for name, parts := range map[string][]string{
		"bulk.sql": {
			`"inbox/day1/parcels.csv_0_0_0.csv.gz"`, `[["day1/parcels.csv_0_0_0.csv.gz",`, `[["north, dock 2",1],["south",2]]`, `"conversion",100038,`,
			`"PARTIALLY_LOADED",2,1,`, `heavy`, `0 files processed`, `"LOADED",2,2,`, `deleted"],"rows":[[2]]`, `[[2,30]]`, `"Loaded"`, `"Loaded"`,
		},
		"pipe.sql": {
			`[[2,1.25]]`, `"rows":[[8,"2026-03-01T08:05:00Z",`, `[["a.json","Loaded"],["broken.json","Load failed"]]`, `"broken.json"`, `100069`,
			`PAUSED`, `pendingFileCount\":1`, `"Status"],"rows":[]`, `[[3]]`, `b.json","SENT"`, `[[4]]`, `[[10,2]]`, `[[2,3.25]]`,
		},
	} {
		got, err := runSQL(t, sharedScript(t, name), "-json", "-dir", t.TempDir())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		wantInOrder(t, got, parts...)
	}
}

func sharedScript(t *testing.T, name string) string {
	t.Helper()
	script, err := os.ReadFile(filepath.Join(testenv.Scripts(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(script)
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		_, after, found := strings.Cut(text, part)
		if !found {
			t.Fatalf("no %s in:\n%s", part, text)
		}
		text = after
	}
}
