// Package leaktest finds goroutines that outlive the code which started them.
package leaktest

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// signalLoop is started by the first signal.Notify, and never ends.
const signalLoop = "os/signal.loop"

// Main runs a package's tests, and fails them if they leave a goroutine. It
// spares those whose stack holds one of the given function names.
func Main(m *testing.M, spared ...string) {
	if code := m.Run(); code != 0 {
		os.Exit(code)
	}
	if err := Find(spared...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Find reports every goroutine but the caller, and those that it spares as Main does.
func Find(spared ...string) error { return awaitEnd(nil, spared) }

// Watch returns a function that fails the test if a goroutine which started
// after the call of Watch is still there.
func Watch(t testing.TB) (check func()) {
	before := others()
	return func() {
		t.Helper()
		if err := awaitEnd(before, nil); err != nil {
			t.Error(err)
		}
	}
}

// awaitEnd looks several times, for half a second in all, since a goroutine
// tells its owner that it is done a moment before it ends.
func awaitEnd(before map[string]string, spared []string) error {
	var leaked []string
	for pause := time.Microsecond; pause < 500*time.Millisecond; pause *= 2 {
		running := others()
		maps.DeleteFunc(running, func(id, stack string) bool {
			holds := func(function string) bool { return strings.Contains(stack, function) }
			return before[id] != "" || holds(signalLoop) || slices.ContainsFunc(spared, holds)
		})
		if len(running) == 0 {
			return nil
		}
		leaked = slices.Sorted(maps.Values(running))
		time.Sleep(pause)
	}
	return fmt.Errorf("these goroutines have not ended:\n\n%s", strings.Join(leaked, "\n\n"))
}

// others returns the stack of each goroutine but the caller, by its id.
func others() map[string]string {
	stacks := map[string]string{}
	for _, stack := range strings.Split(allStacks(), "\n\n")[1:] { // the caller's comes first
		id, _, _ := strings.Cut(strings.TrimPrefix(stack, "goroutine "), " ")
		stacks[id] = stack
	}
	return stacks
}

func allStacks() string {
	for size := 64 << 10; ; size *= 2 {
		buffer := make([]byte, size)
		if n := runtime.Stack(buffer, true); n < size {
			return string(buffer[:n])
		}
	}
}
