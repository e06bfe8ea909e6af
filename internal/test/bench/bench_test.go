package main

import (
	"context"
	"encoding/xml"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/testenv"
)

func TestMain(m *testing.M) {
	if os.Getenv(jobVariable) != "" { // spawn has started the test binary
		main()
		return
	}
	os.Exit(m.Run())
}

func prepared(t *testing.T, args ...string) config {
	t.Helper()
	c, err := parseArgs(args)
	if err == nil {
		err = prepareData(t.Context(), c)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryWorkloadLoads(t *testing.T) {
	dir := t.TempDir()
	c := prepared(t, "-data", dir, "-scale", "0.001")
	rows := map[string]int64{"lineitem": 2000, "reviews": 750, "events": 1100, "nested": 580, "gzip": 2000, "tiny": 200, "reorder": 2000, "paths": 580, "computed": 2000}
	if len(c.workloads) != len(rows) {
		t.Errorf("%d workloads need no Python, want %d", len(c.workloads), len(rows))
	}
	for _, w := range c.workloads {
		s, err := job{Workload: w.name, Data: dir, Rows: rows[w.name]}.spawn(t.Context())
		if err != nil || s.OutputBytes == 0 {
			t.Errorf("%s: got %+v, %v", w.name, s, err)
		}
	}

	_, err := job{Workload: "tiny", Data: dir, Rows: 201, Lake: t.TempDir()}.run(t.Context())
	if err == nil || !strings.Contains(err.Error(), "want 201 rows") {
		t.Errorf("a missing row: got %v", err)
	}
	c.workloads = workloads
	if err = prepareData(t.Context(), c); err == nil || !strings.Contains(err.Error(), "needs -python") {
		t.Errorf("no Python: got %v", err)
	}
	c.scale *= 2
	err = prepareData(t.Context(), c)
	if err == nil || !strings.Contains(err.Error(), "holds data of scale") {
		t.Errorf("another scale: got %v", err)
	}
}

func TestInputOfOutsideWritersLoads(t *testing.T) {
	c := prepared(t, "-data", t.TempDir(), "-scale", "0.001", "-python", testenv.Python(t), "parquet", "orc", "avro")
	for _, w := range c.workloads {
		if _, err := (job{Workload: w.name, Data: c.data, Rows: 2000}).spawn(t.Context()); err != nil {
			t.Errorf("%s: %v", w.name, err)
		}
	}
	r := result{peers: map[string][]sample{}}
	if err := r.runPeers(t.Context(), c.peersOf(c.workloads[0])); err != nil || len(r.peers["duckdb"]) != 1 {
		t.Errorf("got the peers %v, %v", r.peers, err)
	}
}

func TestEveryVariationLoads(t *testing.T) {
	c := prepared(t, "-data", t.TempDir(), "-scale", "0.001", "variations")
	for _, w := range c.workloads {
		if _, err := (job{Workload: w.name, Data: c.data, Rows: w.rows(c.scale), Lake: t.TempDir()}).run(t.Context()); err != nil {
			t.Errorf("%s: %v", w.name, err)
		}
	}
}

func TestParsingAloneIsTimedBesidePyArrow(t *testing.T) {
	c := prepared(t, "-data", t.TempDir(), "-scale", "0.001", "-python", testenv.Python(t), "-parse", "reviews", "events")
	for _, w := range c.workloads {
		r := result{peers: map[string][]sample{}}
		_, err := job{Workload: w.name, Data: c.data, Rows: w.rows(c.scale), ParseOnly: true}.run(t.Context())
		if err := errors.Join(err, r.runPeers(t.Context(), c.peersOf(w))); err != nil || len(r.peers) != 2 {
			t.Errorf("%s: got the peers %v, %v", w.name, r.peers, err)
		}
	}
}

func TestInterruptedInputIsNotKept(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	dir := t.TempDir()
	for _, w := range workloads {
		if err := generate(ctx, config{data: dir, scale: 0.001, python: "python"}, w); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", w.name, err)
		}
		if _, err := os.Stat(filepath.Join(dir, w.path)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s was left behind: %v", w.path, err)
		}
	}
}

func TestReportComparesWithTheFastestPeer(t *testing.T) {
	r := result{workload: "events", peers: map[string][]sample{}}
	for _, seconds := range []float64{9, 1, 2} {
		r.ours = append(r.ours, sample{Seconds: seconds, OutputBytes: 1 << 20, PeakBytes: int64(seconds) << 20})
	}
	for _, output := range []string{"duckdb 7 2097152\npolars 4 1\n", "duckdb 5 2097152\npolars 6 1\n"} {
		if err := r.addPeers(output); err != nil {
			t.Fatal(err)
		}
	}
	const want = "| events | 2.000 | 6.000 | 5.000 | 2.50× | 0.50 | 9 | 1.0 |\n"
	if got := report(config{}, []result{r}); !strings.Contains(got, want) {
		t.Errorf("got\n%swant the row\n%s", got, want)
	}
	if got := chart([]result{r}); !strings.Contains(got, `width="53.3" height="13" fill="#0969da"`) || xml.Unmarshal([]byte(got), new(struct{})) != nil {
		t.Errorf("our bar is not a third of the longest, in\n%s", got)
	}
	if err := r.addPeers("duckdb failed\n"); err == nil {
		t.Error("a line with no figures was accepted")
	}
}
