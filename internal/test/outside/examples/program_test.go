// Package examples_test builds the tool and the example programs, and runs them against emulators.
package examples_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/testenv"
)

// build compiles the program in a folder of the checkout, and returns its path.
// Go's test cache does not see that folder, so test a changed example with -count 1.
func build(t *testing.T, folder string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program.exe") // Windows needs the extension
	command := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program)
	command.Dir = filepath.Join(testenv.Root(t), folder)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	return program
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
