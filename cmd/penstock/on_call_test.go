package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
)

// incident is a lake whose pipe P has loaded good.csv and part of part.csv into the table T, and has failed on bad.csv.
type incident struct {
	t          *testing.T
	dir, inbox string
	flags      []string
}

func newIncident(t *testing.T, flags ...string) *incident {
	in := &incident{t: t, dir: filepath.Join(t.TempDir(), "lake")}
	in.inbox = folder(t, "good.csv", "1,Rome\n", "part.csv", "2,Oslo\n3,Amsterdam\n", "bad.csv", "\x1b[2Jfour,Bern\n", "notes.txt", "")
	in.flags = append([]string{"-dir", in.dir}, flags...)
	in.sql(`CREATE TABLE t (id INT, city VARCHAR(4), origin STRING); CREATE STAGE s URL = 'file://` + in.inbox + `/';
		CREATE PIPE p AS COPY INTO t FROM (SELECT $1, $2, METADATA$FILENAME FROM @s) PATTERN = '.*[.]csv' ON_ERROR = CONTINUE;
		ALTER PIPE p REFRESH`)
	return in
}

func (in *incident) args(command string, more ...string) []string {
	return append(append([]string{command}, in.flags...), more...)
}

func (in *incident) run(command string, more ...string) string {
	in.t.Helper()
	stdout := output(in.t, in.args(command, more...)...)
	wantNoControls(in.t, stdout)
	return stdout
}

func (in *incident) fails(cause, command string, more ...string) string {
	in.t.Helper()
	stdout, _, err := tool(in.t, "", in.args(command, more...)...)
	laketest.Says(in.t, err, cause)
	return stdout
}

func (in *incident) sql(script string) string {
	in.t.Helper()
	stdout, err := runSQL(in.t, script, append([]string{"-json"}, in.flags...)...)
	laketest.Check(in.t, err)
	return stdout
}

func (in *incident) wantIDs(want string) {
	in.t.Helper()
	laketest.Equal(in.t, in.sql("SELECT id FROM t ORDER BY id"), `{"columns":["ID"],"rows":`+want+"}\n")
}

// stream sends T a good row by an Elastic channel, and a good and a bad row by the channel web.
func (in *incident) stream() {
	ctx := in.t.Context()
	db := must(penstock.Open(ctx, in.dir, nil))
	target := must(db.Table(ctx, "t"))
	rows := channel.NDJSON([]byte(`{"id":5}` + "\n" + `{"id":6,"city":"Zagreb"}`))
	laketest.Check(in.t, must(db.OpenChannel(ctx, target, "web")).Append(ctx, "17", rows))
	must(must(db.OpenElastic(ctx, target)).Append(ctx, channel.NDJSON([]byte(`{"id":7}`))))
	laketest.Check(in.t, db.Close())
}

func TestAMistypedFolderIsAnErrorAndCreatesNothing(t *testing.T) {
	for _, args := range [][]string{
		{"status"}, {"why", "p", "a.csv"}, {"retry", "p", "a.csv"}, {"retry", "-replace", "p", "a.csv"}, {"rejects"}, {"rejects", "-replay", "t"},
		{"erase", "-text", "x"}, {"verify"}, {"compact"}, {"backup", "copy"}, {"sql", "-read-only"},
	} {
		empty := t.TempDir()
		t.Chdir(empty)
		for _, dir := range []string{empty, filepath.Join(empty, "typo"), ""} {
			stdout, _, err := tool(t, "", append([]string{args[0], "-dir", dir}, args[1:]...)...)
			laketest.Says(t, err, "lake")
			laketest.Equal(t, stdout, "")
			laketest.Equal(t, len(must(os.ReadDir(empty))), 0)
		}
	}
}

func TestStatusShowsATableThatALoadHasWidened(t *testing.T) {
	in := &incident{t: t, flags: []string{"-dir", filepath.Join(t.TempDir(), "lake")}}
	in.run("load", "-table", "t", folder(t, "1.csv", "id,amount\n1,5\n"))
	in.sql(`CREATE STAGE s URL = 'file://` + folder(t, "2.csv", "id,amount\n2,2.5\n") + `/';
		COPY INTO t FROM @s FILE_FORMAT = (PARSE_HEADER = TRUE) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE`)
	wantInOrder(t, strings.Join(strings.Fields(in.run("status")), " "), "t 2 2 ")
}

func TestStatus(t *testing.T) {
	in := newIncident(t)
	in.stream()
	write(t, in.inbox, "late.csv", "8,Kiel\n")
	db := must(penstock.Open(t.Context(), in.dir, nil))
	must(must(db.Pipe(t.Context(), "p")).InsertFiles(t.Context(), "late.csv"))
	laketest.Check(t, db.Close())

	screen := strings.Join(strings.Fields(in.run("status")), " ")
	wantInOrder(t, screen, "T 4 ", "s ago, part.csv", "P T RUNNING 0 1 ", "web T 1 1 ", "ago 17", "(elastic) T 1 0 ",
		"WAITING pipe P no process runs the pipe, which has 1 file queued", "LAST ERRORS pipe P", `"part.csv"`, "channel web of T", "Zagreb")

	var status struct {
		Tables, Pipes, Channels []map[string]any
	}
	laketest.Check(t, json.Unmarshal([]byte(in.run("status", "-json")), &status))
	p := status.Pipes[0]
	laketest.Equal(t, fmt.Sprintln(status.Tables[0]["rows"], p["state"], p["backlog"], status.Channels[0]["offsetToken"]), "4 RUNNING 1 17\n")
	wantInOrder(t, fmt.Sprint(p["lastError"]), "Amsterdam", "path:part.csv")
}

func TestStatusShowsWhyAPipeCannotLoad(t *testing.T) {
	in := newIncident(t)
	in.sql("ALTER PIPE p SET PIPE_EXECUTION_PAUSED = TRUE")
	wantInOrder(t, in.run("status"), "PAUSED", "it is paused")
	in.sql("ALTER PIPE p SET PIPE_EXECUTION_PAUSED = FALSE; DROP TABLE t")
	wantInOrder(t, in.run("status"), "STOPPED_MISSING_TABLE", "it cannot load: ")
}

func TestWhy(t *testing.T) {
	in := newIncident(t)
	write(t, in.inbox, "late.csv", "8,Kiel\n")
	for path, verdict := range map[string]pipe.Verdict{
		"good.csv": pipe.VerdictLoaded, "bad.csv": pipe.VerdictFailed, "notes.txt": pipe.VerdictNotMatching, "late.csv": pipe.VerdictNeverAnnounced,
	} {
		wantInOrder(t, in.run("why", "p", path), path+": "+string(verdict)+": ")
		wantInOrder(t, in.run("why", "-json", "p", path), `"verdict":"`+string(verdict)+`"`)
	}
	in.fails("nowhere", "why", "nowhere", "good.csv")
}

func TestRetry(t *testing.T) {
	in := newIncident(t)
	wantInOrder(t, in.fails("1 file did not load", "retry", "p", "bad.csv"), "bad.csv: LOAD_FAILED")
	write(t, in.inbox, "bad.csv", "4,Bern\n")
	wantInOrder(t, in.run("retry", "-json", "p", "bad.csv"), `{"path":"bad.csv","status":"LOADED","rowsLoaded":1,`)
	in.fails("double", "retry", "p", "bad.csv")
	in.wantIDs("[[1],[2],[4]]")

	write(t, in.inbox, "part.csv", "20,Oslo\n30,Gent\n")
	laketest.Equal(t, in.run("retry", "-replace", "p", "part.csv"), "part.csv: LOADED, 2 rows\n")
	in.wantIDs("[[1],[4],[20],[30]]")
}

func TestRetryLeavesFilesQueuedInAPipeThatItCannotRun(t *testing.T) {
	in := newIncident(t)
	write(t, in.inbox, "bad.csv", "4,Bern\n")
	in.sql("ALTER PIPE p SET PIPE_EXECUTION_PAUSED = TRUE")
	laketest.Equal(t, in.run("retry", "p", "bad.csv"), "bad.csv: QUEUED\n")
	in.sql("ALTER PIPE p SET PIPE_EXECUTION_PAUSED = FALSE")
	in.wantIDs("[[1],[2],[4]]")
}

func TestRejectsAreListedAndReplayed(t *testing.T) {
	in := newIncident(t)
	in.stream()
	wantInOrder(t, in.run("rejects"), `T: file "bad.csv"`, `T: file "part.csv", line 2`, "\n    3,Amsterdam\n", "T, channel web: ", "Zagreb")
	wantInOrder(t, in.run("rejects", "-json", "-since", "1h", "t"), `"file":"part.csv","line":2,"column":"CITY"`, `"channel":"web","offsetToken":"17"`)
	laketest.Equal(t, in.run("rejects", "-since", "1ns"), "")
	in.fails("needs the name", "rejects", "-replay")

	in.sql("ALTER TABLE t ALTER COLUMN city SET DATA TYPE VARCHAR(20)")
	laketest.Equal(t, in.run("rejects", "-replay", "t"), "T: loaded 2 rows, and kept 1 reject\n")
	wantInOrder(t, in.run("rejects", "-replay", "-json", "t"), `"rowsLoaded":0,"rowsKept":1`)
	in.wantIDs("[[1],[2],[3],[5],[6],[7]]")
}

func TestErase(t *testing.T) {
	const name = "O'Hare"
	in := newIncident(t)
	write(t, in.inbox, "more.csv", "8,"+name+"\n")
	in.sql(`ALTER PIPE p REFRESH; CREATE ICEBERG TABLE airports (name STRING); INSERT INTO airports VALUES ('Orly'), ('O''Hare')`)
	in.fails("must not be empty", "erase", "-table", "airports", "-where", "TRUE", "-text", "")

	report := in.run("erase", "-table", "airports", "-where", "name = ?", "-arg", name, "-text", name)
	wantInOrder(t, report, "Erased 1 row, 1 reject, ", "Not reached: ", "stage", "Not reached: backups")
	laketest.Equal(t, strings.Contains(report, name), false)
	laketest.Equal(t, fmt.Sprint(must(laketest.FilesWith(in.dir, name))), "[]")
	wantInOrder(t, in.sql("SELECT * FROM airports"), `[["Orly"]]`)
	wantInOrder(t, in.run("erase", "-json", "-text", name), `{"rows":0,"rejects":0,"messages":0,`, `"unreached":["`)
}

func TestCompactBackUpAndVerify(t *testing.T) {
	in := newIncident(t)
	in.sql("INSERT INTO t (id) VALUES (8); INSERT INTO t (id) VALUES (9)")
	in.fails("nowhere", "compact", "t", "nowhere")
	laketest.Equal(t, in.run("compact"), "T: 3 files, now 1\n")
	laketest.Equal(t, in.run("compact", "-json", "t"), `{"table":"T","filesBefore":1,"filesAfter":1}`+"\n")

	restored := &incident{t: t, dir: filepath.Join(t.TempDir(), "copy")}
	restored.flags = []string{"-dir", restored.dir}
	wantInOrder(t, in.run("backup", restored.dir), restored.dir)
	in.fails("empty", "backup", restored.dir)
	for _, path := range must(filepath.Glob(filepath.Join(in.dir, "data", "*", "*.parquet"))) {
		laketest.Check(t, os.Remove(path))
	}
	wantInOrder(t, in.fails("missing", "verify"), "missing file", "Checked ")
	wantInOrder(t, in.fails("missing", "verify", "-json"), `{"ok":false,`, `"kind":"missing file"`)
	wantInOrder(t, restored.run("verify"), "found 0 problems")
	restored.wantIDs("[[1],[2],[8],[9]]")
}

func TestReadOnlyStatementsChangeAndDrainNothing(t *testing.T) {
	in := newIncident(t)
	write(t, in.inbox, "late.csv", "8,Kiel\n")
	db := must(penstock.Open(t.Context(), in.dir, nil))
	must(must(db.Pipe(t.Context(), "p")).InsertFiles(t.Context(), "late.csv"))
	laketest.Check(t, db.Close())

	stdout, stderr, err := tool(t, "SELECT 1; SELECT COUNT(*) AS n FROM t; DELETE FROM t", in.args("sql", "-read-only")...)
	laketest.Is(t, err, penstock.ErrReadOnly)
	wantInOrder(t, stdout, "N\n2\n")
	laketest.Equal(t, stderr, "")
}

func TestOnCallWithAPostgresCatalog(t *testing.T) {
	catalog := testenv.PostgresURL(t) + "&search_path="
	in := newIncident(t, "-catalog", catalog+url.PathEscape(testenv.Schema(t)))
	write(t, in.inbox, "bad.csv", "4,Bern\n")
	wantInOrder(t, in.run("retry", "p", "bad.csv"), "LOADED")
	wantInOrder(t, in.run("load", "-table", "more", filepath.Join(folder(t, "a.csv", "n\n1\n"), "a.csv")), "has 1 row")
	wantInOrder(t, in.run("status"), "more", "RUNNING")
	wantInOrder(t, in.run("verify"), "found 0 problems")
	in.fails("PostgreSQL", "backup", t.TempDir())
	in.fails("lake", "compact", "-catalog", catalog+url.PathEscape(testenv.Schema(t)))
}
