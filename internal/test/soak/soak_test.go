// Package soak shows that a lake under steady, mixed load stops growing.
//
//	go test ./internal/test/soak -v -timeout 0 -soak 30m
package soak

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
)

var lasting = flag.Duration("soak", 0, "how long TestNothingGrows runs: 25m or more")

const (
	pace  = 300 * time.Millisecond // of a round
	parts = 5                      // of a run: the first warms up, and the last is compared with the second
	// warmUp covers the longest retention, and the grace period after it.
	warmUp = 64*laketest.Day + gracePeriod
)

func TestRowsStayRight(t *testing.T) {
	laketest.SQLiteOnly(t)
	w := start(t)
	for range 2 * checkEvery {
		w.play()
	}
	w.verify()
	if got := measure(t, w.dir)["rows of file_loads"]; got == 0 {
		t.Error("the gauges saw no load in the catalog")
	}
}

func TestNothingGrows(t *testing.T) {
	if *lasting == 0 {
		t.Skip("this is a measurement, which -soak 30m starts")
	}
	laketest.SQLiteOnly(t)
	w := start(t)
	ticker := time.NewTicker(pace)
	defer ticker.Stop()
	var means [parts]gauges
	for part := range means {
		means[part] = gauges{}
		samples := 0
		for end := time.Now().Add(*lasting / parts); time.Now().Before(end) && !t.Failed(); <-ticker.C {
			if w.play(); w.round%sampleEvery == 0 {
				samples++
				means[part].include(measure(t, w.dir), samples)
			}
		}
		t.Logf("part %d ends in round %d, on day %d", part+1, w.round, w.elapsed()/laketest.Day)
		if t.Failed() {
			return
		}
		if part == 0 && w.elapsed() < warmUp {
			t.Fatalf("the warm-up must reach day %d: run for longer", warmUp/laketest.Day)
		}
	}
	w.verify()
	early, late := means[1], means[parts-1]
	t.Log("the mean in each part:")
	for _, name := range slices.Sorted(maps.Keys(late)) {
		line := fmt.Sprintf("%-24s", name)
		for _, mean := range means {
			line += fmt.Sprintf("%10.1f", mean[name])
		}
		t.Log(line)
		// A tenth covers the noise of a large figure, and three that of a small one.
		if late[name] > 1.1*early[name]+3 {
			t.Errorf("growth in %s", name)
		}
	}
}
