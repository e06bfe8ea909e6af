//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/testenv"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

var knownFiles = flag.Int("known", 200_000, "how many files BenchmarkOneNewFile starts with")

// BenchmarkOneNewFile loads one new file from a local folder whose other files are
// known. Each step has a process of its own, and is reported as a ratio of CPU time
// to a listing of the folder, and by its peak memory. The figures are medians, but
// for "first", the first step after the folder became known, and for "day-later", a
// COPY that must renew every record. The files became known "by" a COPY, by a polling
// pipe that loaded them, or by being there before that pipe. The time of a PostgreSQL
// server is not counted.
//
//	go test ./internal/test/bench -run '^$' -bench OneNewFile -benchtime 5x -timeout 1h
func BenchmarkOneNewFile(b *testing.B) {
	if testing.Short() {
		b.Skip("loading the known files takes minutes")
	}
	folder := &growingFolder{b: b, dir: b.TempDir()}
	folder.add(*knownFiles)
	cases := []struct {
		name, setUp string
		steps       []string
	}{
		{"by=copy", "copy", []string{"copy", "statement", "infer"}},
		{"by=pipe", "create-loading-pipe", []string{"poll"}},
		{"by=pipe/then=copy", "create-loading-pipe", []string{"copy", "statement"}},
		{"by=age", "create-pipe", []string{"poll"}},
	}
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			folder.b = b
			folder.awaitStrongVersions()
			lake := knownLake{Dir: b.TempDir(), Folder: folder.dir}
			if testenv.OnPostgres() {
				laketest.SchemaOf(b, lake.Dir) // which must outlast the child processes
			}
			lake.spawn(b, c.setUp)

			costs := stepCosts{}
			measure := func(name, step string) {
				newFiles := 1
				if step == "list" || step == "infer" {
					newFiles = 0
				}
				folder.add(newFiles)
				cost := lake.spawn(b, step)
				laketest.Equal(b, cost.RowsAdded, int64(newFiles))
				costs[name] = append(costs[name], cost)
			}
			measure("first", c.steps[0])
			for b.Loop() {
				measure("list", "list")
				for _, step := range c.steps {
					measure(step, step)
				}
			}
			if c.steps[0] == "copy" {
				lake.Ahead = 25 * time.Hour
				measure("day-later", "copy")
			}
			costs.report(b)
		})
	}
}

// growingFolder holds files of one row, whose names are in no order.
type growingFolder struct {
	b     *testing.B
	dir   string
	files int
	last  string
}

func (f *growingFolder) add(n int) {
	for range n {
		f.files++
		f.last = fmt.Sprintf("orders-%08x.csv", uint32(f.files)*2654435761)
		path := filepath.Join(f.dir, f.last)
		laketest.Check(f.b, os.WriteFile(path, fmt.Appendln(nil, f.files), 0o600))
		// A pipe waits for a file that looks freshly written.
		written := time.Now().Add(-time.Minute)
		laketest.Check(f.b, os.Chtimes(path, written, written))
	}
}

// awaitStrongVersions waits, since a file that loads with a weak version must be read once more.
func (f *growingFolder) awaitStrongVersions() {
	for {
		weak, err := findWeakFile(f.b.Context(), f.dir, f.last)
		laketest.Check(f.b, err)
		if weak == "" {
			return
		}
	}
}

// stepVariable, in the environment, is the knownLake whose step TestKnownLakeStep takes.
const stepVariable = "PENSTOCK_BENCH_STEP"

// knownLake is a lake with a table "t" and a stage "s". It crosses to a child process as JSON.
type knownLake struct {
	Dir    string
	Folder string
	Ahead  time.Duration // of the lake's clock
	Step   string
}

// stepCost is what a step's process measured of itself.
type stepCost struct {
	CPUSeconds float64
	PeakBytes  int64
	RowsAdded  int64
}

func (l knownLake) spawn(b *testing.B, step string) (cost stepCost) {
	l.Step = step
	encoded, err := json.Marshal(l)
	laketest.Check(b, err)
	self, err := os.Executable()
	laketest.Check(b, err)
	child := exec.CommandContext(b.Context(), self, "-test.run=^TestKnownLakeStep$")
	child.Env = append(os.Environ(), stepVariable+"="+string(encoded))
	out, err := child.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", step, err, out)
	}
	firstLine, _, _ := strings.Cut(string(out), "\n")
	laketest.Check(b, json.Unmarshal([]byte(firstLine), &cost))
	return cost
}

// TestKnownLakeStep is the child's side of spawn.
func TestKnownLakeStep(t *testing.T) {
	encoded := os.Getenv(stepVariable)
	if encoded == "" {
		t.Skip("only BenchmarkOneNewFile starts it")
	}
	var l knownLake
	laketest.Check(t, json.Unmarshal([]byte(encoded), &l))
	ctx := t.Context()
	db, err := laketest.OpenDB(t, l.Dir, penstock.Options{Now: func() time.Time { return time.Now().Add(l.Ahead) }})
	laketest.Check(t, err)
	defer func() { laketest.Check(t, db.Close()) }()
	table, err := db.CreateTable(ctx, "t", laketest.Columns("id INT"))
	laketest.Check(t, err)
	from, err := db.CreateStage(ctx, "s", l.Folder)
	laketest.Check(t, err)
	countRows := func() (rows int64) {
		files, err := table.Files(ctx)
		laketest.Check(t, err)
		for _, file := range files {
			rows += file.Rows
		}
		return rows
	}

	rowsBefore := countRows()
	start := cpuTime(t)
	laketest.Check(t, l.takeStep(t, db, from))
	cost := stepCost{CPUSeconds: (cpuTime(t) - start).Seconds(), RowsAdded: countRows() - rowsBefore}
	cost.PeakBytes, err = peakMemory()
	laketest.Check(t, err)
	laketest.Check(t, json.NewEncoder(os.Stdout).Encode(cost))
}

func (l knownLake) takeStep(t *testing.T, db *penstock.DB, from *stage.Stage) error {
	ctx := t.Context()
	load := pipe.Copy{Into: "t", From: "s"}
	switch l.Step {
	case "list":
		for _, err := range from.List(ctx, "") {
			if err != nil {
				return err
			}
		}
		return nil
	case "copy":
		return laketest.Err(db.Copy(ctx, load))
	case "statement":
		return execute(t, db, `COPY INTO t FROM @s`)
	case "infer":
		return execute(t, db, `CREATE OR REPLACE FILE FORMAT f TYPE = CSV;
			SELECT * FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'f', MAX_FILE_COUNT => 1))`)
	case "create-pipe", "create-loading-pipe":
		options := pipe.Options{AutoIngest: true, Poll: time.Hour, LoadExisting: l.Step == "create-loading-pipe"}
		p, err := db.CreatePipe(ctx, "p", load, options)
		laketest.Check(t, err)
		return p.Drain(ctx)
	case "poll":
		p, err := db.Pipe(ctx, "p")
		laketest.Check(t, err)
		return p.Drain(ctx)
	default:
		return fmt.Errorf("unknown step %q", l.Step)
	}
}

func execute(t *testing.T, db *penstock.DB, script string) error {
	rows, err := db.Exec(t.Context(), script)
	if err != nil {
		return err
	}
	laketest.Drain(t, rows)
	return nil
}

func cpuTime(t *testing.T) time.Duration {
	var usage syscall.Rusage
	laketest.Check(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// stepCosts are the runs of each step, by its name.
type stepCosts map[string][]stepCost

func (c stepCosts) report(b *testing.B) {
	listing := c.median("list").CPUSeconds
	b.ReportMetric(0, "ns/op") // it would be the sum of the steps
	b.ReportMetric(1000*listing, "list-cpu-ms")
	for name := range c {
		cost := c.median(name)
		b.ReportMetric(float64(cost.PeakBytes>>20), name+"-MiB")
		if name != "list" {
			b.ReportMetric(cost.CPUSeconds/listing, name+"/list")
		}
	}
}

// median has the median time, and the highest peak.
func (c stepCosts) median(name string) (cost stepCost) {
	var seconds []float64
	for _, run := range c[name] {
		seconds = append(seconds, run.CPUSeconds)
		cost.PeakBytes = max(cost.PeakBytes, run.PeakBytes)
	}
	slices.Sort(seconds)
	cost.CPUSeconds = seconds[len(seconds)/2]
	return cost
}
