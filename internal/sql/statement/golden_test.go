package statement_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

var update = flag.Bool("update", false, "rewrite the results in testdata/statements")

// volatile is what differs from run to run.
var volatile = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// TestGoldenScripts runs each script in a lake of its own, on one connection,
// and drains the running pipes after each statement. A statement ends with a semicolon
// at the end of a line, and the lines that start with "-->" are its result.
// Three comments act too: "--put STAGE PATH TEXT", with \n for a line end,
// "--advance DURATION" and "--reopen".
func TestGoldenScripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/statements/*.sql")
	if len(paths) == 0 {
		t.Fatal("there are no scripts")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) {
			want, err := os.ReadFile(path)
			laketest.Check(t, err)
			got := runGolden(t, string(want))
			if *update {
				laketest.Check(t, os.WriteFile(path, []byte(got), 0o600))
				return
			}
			wanted := strings.Split(string(want), "\n")
			for i, line := range strings.Split(got, "\n") {
				if i >= len(wanted) || line != wanted[i] {
					t.Fatalf("%s:%d:\n got %s\nwant %s", path, i+1, line, wanted[min(i, len(wanted)-1)])
				}
			}
			laketest.Equal(t, len(got), len(want))
		})
	}
}

func runGolden(t *testing.T, script string) string {
	dir := ""
	if strings.Contains(script, "\n--reopen") {
		dir = t.TempDir()
	}
	l := laketest.Open(t, dir, penstock.Options{})
	// This drops temporary objects, so it must come before a reopened lake's catalog is closed.
	defer func() { laketest.Check(t, l.Close()) }()
	run := l.NewSession().Script
	var out, pending strings.Builder
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, "-->") {
			continue
		}
		out.WriteString(line)
		switch words := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 4); {
		case words[0] == "--put":
			to, err := l.Stage(t.Context(), words[1])
			laketest.Check(t, err)
			laketest.Check(t, laketest.Err(to.Put(t.Context(), words[2], strings.NewReader(strings.ReplaceAll(words[3], `\n`, "\n")))))
		case words[0] == "--advance":
			span, err := time.ParseDuration(words[1])
			laketest.Check(t, err)
			l.Advance(span)
		case words[0] == "--reopen":
			l.Reopen(penstock.Options{})
			run = l.NewSession().Script
		case pending.Len() == 0 && (strings.HasPrefix(line, "--") || words[0] == ""):
			continue
		case !strings.HasSuffix(strings.TrimSpace(line), ";"):
			pending.WriteString(line)
			continue
		default:
			for rows, err := range run(t.Context(), pending.String()+line) {
				for _, shown := range showResult(rows, err) {
					shown = strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(volatile.ReplaceAllString(shown, "<id>"))
					fmt.Fprintln(&out, strings.TrimRight("--> "+shown, " "))
				}
			}
			pending.Reset()
		}
		if err := l.Drain(t.Context()); !errors.Is(err, pipe.ErrNotRunning) {
			laketest.Check(t, err)
		}
	}
	return out.String()
}

func showResult(rows *penstock.Rows, err error) (lines []string) {
	if err == nil {
		var names []string
		for _, field := range rows.Schema().Fields() {
			names = append(names, field.Name)
		}
		if header := strings.Join(names, "|"); header != "status" {
			lines = append(lines, header)
		}
		for rows.Next() {
			lines = append(lines, laketest.Render(rows.Record())...)
		}
		for _, notice := range rows.Notices() {
			lines = append(lines, "notice: "+notice)
		}
		err = rows.Err()
	}
	if fault, ok := errors.AsType[*penstock.StatementError](err); ok {
		lines = append(lines, fmt.Sprintf("error %s: %v", fault.Code, fault))
	} else if err != nil {
		lines = append(lines, "unclassified error: "+err.Error())
	}
	return lines
}

func TestResultScanNeverGivesPartOfAResult(t *testing.T) {
	l := laketest.Open(t, "", penstock.Options{})
	const scan = "SELECT COUNT(*) FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))"
	wantRefusal := func(lines []string) {
		t.Helper()
		if !strings.Contains(lines[0], "read to its end and is within 1 MiB") {
			t.Errorf("got %q, want a refusal", lines)
		}
	}
	wantRefusal(showResult(l.Exec(t.Context(), "SELECT 'x' UNION ALL SELECT RPAD('x', 2000000, 'x'); "+scan)))

	session := l.NewSession()
	rows, err := session.Exec(t.Context(), "SELECT 1 UNION ALL SELECT 2")
	laketest.Check(t, err)
	rows.Next()
	rows.Release()
	wantRefusal(showResult(session.Exec(t.Context(), scan)))
}
