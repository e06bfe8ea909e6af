// Package model plays random histories on a lake and on a reference, which is
// written from the docs, and compares the two as they go. A history that
// parts them is shrunk. The seed is fixed; for a longer run on a random one:
//
//	go -C internal/test/outside test ./model -rapid.seed 0 -rapid.checks 2000
package model

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and overrides these.
	for name, value := range map[string]string{"seed": "1", "checks": "30", "steps": "50", "shrinktime": "0", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
	}
	m.Run()
}

func TestLakeAgreesWithReference(t *testing.T) {
	met := map[string]int{}
	var report string // rapid plays a failing history again, and it need be shrunk only once
	rapid.Check(t, func(rt *rapid.T) {
		h := histories.Draw(rt, "history")
		if report == "" && h.play(t, met) != nil {
			h = h.shrink(func(h history) bool { return h.play(t, map[string]int{}) != nil })
			report = fmt.Sprintf("%v\nin the history\n%v", h.play(t, met), h)
		}
		if report != "" {
			rt.Fatal(report)
		}
	})
	for _, name := range slices.Sorted(maps.Keys(met)) {
		t.Logf("%6d %s", met[name], name)
	}
}
