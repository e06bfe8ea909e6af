package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/penstock/penstock/internal/test/laketest"
)

// The test binary is the tool too, so that it gets real signals and a real terminal.
func TestMain(m *testing.M) {
	if os.Getenv("PENSTOCK_BE_THE_TOOL") != "" {
		main()
		return
	}
	m.Run()
}

// process returns the tool as a process that has not started.
func process(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), args...)
	cmd.Env = append(os.Environ(), "PENSTOCK_BE_THE_TOOL=1")
	return cmd
}

// tool runs a command in this process.
func tool(t *testing.T, stdin string, args ...string) (stdout, stderr string, err error) {
	var out, errs strings.Builder
	err = run(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return out.String(), errs.String(), err
}

// output runs a command that must succeed.
func output(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, err := tool(t, "", args...)
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", args[0], err, stdout, stderr)
	}
	return stdout
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantNoControls(t *testing.T, text string) {
	t.Helper()
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
		t.Errorf("a control character in %q", text)
	}
}

func TestEveryCommandHasHelpAndAnExampleThatParses(t *testing.T) {
	list := output(t, "help")
	for _, c := range commands() {
		wantInOrder(t, list, "\n  "+c.name+" ")
		help := output(t, "help", c.name)
		wantInOrder(t, help, "usage: penstock "+c.name, "Flags:\n  -", "Example:\n  penstock "+c.name+" ")
		laketest.Equal(t, output(t, c.name, "-h"), help)

		flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
		c.define(flags)
		laketest.Check(t, c.parse(flags, strings.Fields(c.example)))
		flags.VisitAll(func(f *flag.Flag) { wantInOrder(t, c.usage, "-"+f.Name) })
	}
}

func TestAnErrorGoesToStandardErrorAndExitsWith1(t *testing.T) {
	lake := filepath.Join(t.TempDir(), "lake")
	stdout, err := process(t, "load", "-dir", lake, "no\x1b[2Jfile").Output()
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok || exit.ExitCode() != 1 || len(stdout) > 0 {
		t.Fatalf("got %q, %v", stdout, err)
	}
	wantInOrder(t, string(exit.Stderr), "penstock: ", `no\x1b[2Jfile`)
	laketest.Is(t, laketest.Err(os.Stat(lake)), os.ErrNotExist)
}

func TestBadCommandLinesShowNoSecret(t *testing.T) {
	const url = "postgres://user:hunter2@127.0.0.1/lakes"
	for cause, args := range map[string][]string{
		"no command":            nil,
		"one of those commands": {"-catalog=" + url, "verify"},
		"must follow -catalog":  {"sql", url},
		"must come before":      {"compact", "orders", "-catalog=" + url},
		"only with -catalog":    {"verify", "-dir", url},
		"PostgreSQL URL":        {"verify", "-catalog", url + "?sslmode=perhaps"},
		"not defined":           {"verify", "-catalogue=" + url},
		"too many":              {"verify", "lake"},
		"is missing":            {"load"},
	} {
		stdout, stderr, err := tool(t, "", args...)
		laketest.Says(t, err, cause)
		if stdout != "" || strings.Contains(stderr+err.Error(), "hunter2") {
			t.Errorf("%q: got %q, %q, %v", args, stdout, stderr, err)
		}
	}
}

func TestAFilesTextCannotActOnTheTerminal(t *testing.T) {
	const controls = "\x1b[2J\u009b\x7f"
	dir := folder(t, "a"+controls+".csv", "id,b"+controls+"\n1,x"+controls+"\n2\n")
	for _, more := range [][]string{{dir}, {"-print", dir}} {
		lake := filepath.Join(t.TempDir(), controls)
		stdout, stderr, err := load(t, append([]string{"-dir", lake, "-table", "t", "-on-error", "continue"}, more...)...)
		laketest.Check(t, err)
		wantInOrder(t, stdout, "x", "[2J", `\u009b`)
		wantNoControls(t, stdout+stderr+must(runSQL(t, "SELECT * FROM t", "-dir", lake))+must(runSQL(t, "SELECT * FROM t", "-dir", lake, "-json")))
	}
}

func TestVersion(t *testing.T) {
	wantInOrder(t, output(t, "version"), "penstock ", " go1.")
	wantInOrder(t, output(t, "version", "-json"), `{"version":"`, `"go":"go1.`)
}
