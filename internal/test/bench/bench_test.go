package main

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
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
}

// The tests' Python has neither Polars nor ClickHouse. The script checks each peer's rows and codec.
func TestDuckDBAndPyArrowConvertTheirWorkloads(t *testing.T) {
	c := prepared(t, "-data", t.TempDir(), "-scale", "0.001", "-python", testenv.Python(t),
		"reviews", "events", "nested", "gzip", "tiny", "paths", "parquet", "orc")
	for _, w := range c.workloads {
		for _, peer := range w.peers {
			if peer != duckDB && peer != pyArrow {
				continue
			}
			if s, err := c.timePeer(t.Context(), w, peer); err != nil || s.Seconds <= 0 || s.OutputBytes == 0 {
				t.Errorf("%s by %s: got %+v, %v", w.name, peer, s, err)
			}
		}
	}
	c.scale *= 2
	if _, err := c.timePeer(t.Context(), reviews, duckDB); err == nil || !strings.Contains(err.Error(), "want 1500 rows") {
		t.Errorf("missing rows: got %v", err)
	}
}

func TestMissingPeerIsAnErrorBeforeAnyWork(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data")
	if _, err := parseArgs([]string{"-data", data, "headline"}); err == nil || !strings.Contains(err.Error(), "needs -python") {
		t.Errorf("no Python: got %v", err)
	}
	python, err := exec.LookPath(testenv.Python(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", t.TempDir()) // which has no Node.js
	err = run(t.Context(), []string{"-data", data, "-python", python, "nested"}, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "ClickHouse is missing") || !strings.Contains(err.Error(), "'node'") {
		t.Errorf("no Node.js: got %v", err)
	}
	if _, err := os.Stat(data); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the input was generated first: %v", err)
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
		if _, err := (job{Workload: w.name, Data: c.data, Rows: w.rows(c.scale), ParseOnly: true}).run(t.Context()); err != nil {
			t.Errorf("%s: %v", w.name, err)
		}
		for _, peer := range []string{pyArrowStreaming, pyArrowWhole} {
			if s, err := c.timePeer(t.Context(), w, peer); err != nil || s.Seconds <= 0 {
				t.Errorf("%s by %s: got %+v, %v", w.name, peer, s, err)
			}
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
	loaded := result{workload: events, peers: map[string][]sample{
		duckDB: {{Seconds: 7, OutputBytes: 2 << 20}, {Seconds: 5, OutputBytes: 2 << 20}},
		polars: {{Seconds: 4, OutputBytes: 1}, {Seconds: 6, OutputBytes: 1}},
	}}
	for _, seconds := range []float64{9, 1, 2} {
		loaded.ours = append(loaded.ours, sample{Seconds: seconds, OutputBytes: 1 << 20, PeakBytes: int64(seconds) << 20})
	}
	parsed := result{workload: reviews.parsed(), ours: []sample{{Seconds: 2}}, peers: map[string][]sample{pyArrowWhole: {{Seconds: 1}}}}
	results := []result{parsed, loaded}

	const want = `## Bulk COPY

| Workload | Penstock | DuckDB | Polars | Speed-up | Size ÷ DuckDB's | Peak MiB | Output MiB |
|---|--:|--:|--:|--:|--:|--:|--:|
| events | 2.000 | 6.000 | 5.000 | 2.50× | 0.50 | 9 | 1.0 |

## Parsing alone, on one core

| Workload | Penstock | PyArrow, whole table | Speed-up |
|---|--:|--:|--:|
| reviews | 2.000 | 1.000 | 0.50× |
`
	if got := report(config{}, results, nil); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	got := chart(results)
	if !strings.Contains(got, `width="53.3" height="13" fill="#0969da"`) || xml.Unmarshal([]byte(got), new(struct{})) != nil {
		t.Errorf("our bar is not a third of the longest, in\n%s", got)
	}
	if strings.Contains(got, "reviews") {
		t.Errorf("parsing alone is drawn as a load, in\n%s", got)
	}
}
