package leaktest_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/leaktest"
)

const leakVariable = "PENSTOCK_TEST_LEAK"

func TestMain(m *testing.M) { leaktest.Main(m, "leaktest_test.waitSpared") }

func waitFor(end <-chan struct{}) { <-end }

func waitSpared() { select {} }

// recorder keeps a failure from the test.
type recorder struct {
	testing.TB
	said string
}

func (r *recorder) Error(args ...any) { r.said += fmt.Sprint(args...) }

func TestWatchFindsOnlyNewGoroutinesThatStay(t *testing.T) {
	endOld, endNew := make(chan struct{}), make(chan struct{})
	defer close(endOld)
	go waitFor(endOld)
	r := &recorder{TB: t}
	check := leaktest.Watch(r)

	go waitFor(endNew)
	check()
	if strings.Count(r.said, "leaktest_test.waitFor(") != 1 {
		t.Errorf("want the new goroutine alone, got %q", r.said)
	}

	r.said = ""
	close(endNew)
	check()
	if r.said != "" {
		t.Errorf("after its end, got %s", r.said)
	}
}

func TestALeakFailsItsPackage(t *testing.T) {
	if os.Getenv(leakVariable) != "" {
		go waitFor(nil)
		go waitSpared()
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), leakVariable+"=1")
	output, err := child.CombinedOutput()
	if said := string(output); err == nil || !strings.Contains(said, "waitFor") || strings.Contains(said, "waitSpared") {
		t.Errorf("got %v and %s", err, said)
	}
}
