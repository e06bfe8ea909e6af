package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/pprof"
	"time"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/pipe"
)

// jobVariable, in the environment, makes this program run one job and exit.
const jobVariable = "PENSTOCK_BENCH_JOB"

// A job is one load of a workload. It crosses to a child process as JSON.
type job struct {
	Workload   string
	Data       string
	Rows       int64 // that the input has
	CPUProfile string
	OneCore    bool
	ParseOnly  bool
	ParquetGo  bool   // it is the peer of an append workload
	Lake       string // set by spawn
}

// A sample is what one run of one loader measured.
type sample struct {
	Seconds     float64
	OutputBytes int64
	PeakBytes   int64 // zero if unknown
}

// spawn runs the job on a new lake, in a process whose memory is the job's alone.
func (j job) spawn(ctx context.Context) (s sample, err error) {
	self, err := os.Executable()
	if err != nil {
		return s, err
	}
	if j.Lake, err = os.MkdirTemp("", "penstock-bench-"); err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(j.Lake)) }()

	encoded, err := json.Marshal(j)
	if err != nil {
		return s, err
	}
	child := command(ctx, j.OneCore, self)
	child.Env = append(os.Environ(), jobVariable+"="+string(encoded))
	if j.OneCore {
		child.Env = append(child.Env, "GOMAXPROCS=1")
	}
	child.Stderr = os.Stderr
	out, err := child.Output()
	if err != nil {
		return s, fmt.Errorf("the load failed: %w", err)
	}
	err = json.Unmarshal(out, &s)
	return s, err
}

// command confines a process to one core if it is asked to, and the system has taskset. A library's own
// setting is not enough: PyArrow reads on a second thread even when it is told to use none.
func command(ctx context.Context, oneCore bool, program string, arguments ...string) *exec.Cmd {
	taskset, err := exec.LookPath("taskset")
	if !oneCore || err != nil {
		return exec.CommandContext(ctx, program, arguments...)
	}
	return exec.CommandContext(ctx, taskset, append([]string{"--cpu-list", "0", program}, arguments...)...)
}

// serveJob is the child's side of spawn.
func serveJob(ctx context.Context, encoded string, out io.Writer) (err error) {
	var j job
	if err := json.Unmarshal([]byte(encoded), &j); err != nil {
		return fmt.Errorf("%s: %w", jobVariable, err)
	}
	if j.CPUProfile != "" {
		var file *os.File
		if file, err = os.Create(j.CPUProfile); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	s, err := j.run(ctx)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(s)
}

func (j job) run(ctx context.Context) (s sample, err error) {
	w, err := findWorkload(j.Workload)
	if err != nil {
		return s, err
	}
	if w.appends != nil {
		return j.runAppends(ctx, w)
	}
	if j.ParseOnly {
		return j.parse(ctx, w)
	}
	start := time.Now()
	loaded, err := j.load(ctx, w)
	s.Seconds = time.Since(start).Seconds()
	if err != nil {
		return s, err
	}
	if s.PeakBytes, err = peakMemory(); err != nil {
		return s, err
	}
	s.OutputBytes, err = j.verify(ctx, w, loaded)
	return s, err
}

// load is all that the clock covers.
func (j job) load(ctx context.Context, w workload) (_ *pipe.Result, err error) {
	db, err := penstock.Open(ctx, j.Lake, nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	if _, err := db.CreateTable(ctx, w.name, w.columns); err != nil {
		return nil, err
	}
	if _, err := db.CreateStage(ctx, "input", j.Data); err != nil {
		return nil, err
	}
	return db.Copy(ctx, w.copyFrom("input"))
}

// verify checks that the load left nothing out, and returns the size of the
// data files that the reopened lake lists.
func (j job) verify(ctx context.Context, w workload, loaded *pipe.Result) (size int64, err error) {
	var bad int64
	if w.badEvery > 0 {
		bad = j.Rows / w.badEvery
	}
	if loaded.ErrorsSeen != bad {
		return 0, errors.Join(fmt.Errorf("want %d bad rows, but COPY saw %d", bad, loaded.ErrorsSeen), loaded.Err())
	}
	for _, f := range loaded.Files {
		if len(f.Warnings) > 0 {
			return 0, fmt.Errorf("%s was not kept whole: %s", f.Path, f.Warnings[0])
		}
	}
	db, err := penstock.Open(ctx, j.Lake, nil)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	t, err := db.Table(ctx, j.Workload)
	if err != nil {
		return 0, err
	}
	files, err := t.Files(ctx)
	if err != nil {
		return 0, err
	}
	var stored int64
	for _, f := range files {
		stored += f.Rows
		size += f.Size
	}
	if good := j.Rows - bad; loaded.RowsLoaded != good || stored != good {
		return 0, fmt.Errorf("want %d rows, but COPY loaded %d and the table has %d", good, loaded.RowsLoaded, stored)
	}
	return size, nil
}
