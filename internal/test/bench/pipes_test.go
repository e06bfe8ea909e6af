package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/stage"
)

// Each iteration of these benchmarks times every side in turn, so that noise
// falls on all. The figures are medians, and ratios of medians:
//
//	go test ./internal/test/bench -run '^$' -bench 'Backlog|History' -benchtime 7x -timeout 1h
//	go test ./internal/test/bench -run '^$' -bench Rename -benchtime 101x

// BenchmarkBacklog loads the 10,000 tiny files into a new lake, by bulk COPY and
// by pipes. "drain" and "run" start with the files queued, which "insert" times.
// "auto" includes making the pipe, and so listing and queueing.
func BenchmarkBacklog(b *testing.B) {
	ctx, w, data := b.Context(), tiny(b), b.TempDir()
	laketest.Check(b, prepareData(ctx, config{data: data, scale: 1, workloads: []workload{w}}))
	laketest.Check(b, warmUp(ctx, job{Workload: w.name, Data: data, Rows: w.fullRows}, w))
	var paths, some []string
	for file, err := range stage.New("input", data, stage.Local(data, nil)).List(ctx, w.path+"/") {
		laketest.Check(b, err)
		// To wait for every file would time the reading of 10,000 outcomes.
		if paths = append(paths, file.Path); len(paths)%100 == 0 {
			some = append(some, file.Path)
		}
	}

	took := timings{}
	queued := func(l benchLake) *pipe.Pipe {
		p := l.pipe(pipe.Options{})
		took.add(b, "insert", func() error { return laketest.Err(p.InsertFiles(ctx, paths...)) })
		return p
	}
	sides := []func(benchLake){
		func(l benchLake) {
			took.add(b, "copy", func() error { return laketest.Err(l.Copy(ctx, l.load)) })
		},
		func(l benchLake) {
			p := queued(l)
			took.add(b, "drain", func() error { return p.Drain(ctx) })
		},
		func(l benchLake) {
			p := queued(l)
			took.add(b, "run", func() error {
				l.run()
				return laketest.Err(p.Wait(ctx, some...))
			})
		},
		func(l benchLake) {
			took.add(b, "auto", func() error { return l.pipe(pipe.Options{AutoIngest: true, LoadExisting: true}).Drain(ctx) })
		},
	}
	for b.Loop() {
		for _, side := range sides {
			l := newBenchLake(b, data)
			side(l)
			l.mustHave(w.name, w.fullRows)
			l.close()
		}
	}
	took.report(b, "copy", "drain", "run", "insert", "auto")
}

// BenchmarkHistory queues and drains new files, 1,000 together and one alone, in
// a pipe that remembers 10,000 files and in one that remembers a million. The
// stage is in memory, so that reading hides none of the history's cost. The
// pipes load their own histories, which takes minutes.
func BenchmarkHistory(b *testing.B) {
	const small, large, together = 10_000, 1_000_000, 1000
	if testing.Short() {
		b.Skip("filling the large history takes minutes")
	}
	sides := map[string]*veteran{"small": newVeteran(b, small), "large": newVeteran(b, large)}
	rows := tiny(b).rowsPerFile
	took := timings{}
	for b.Loop() {
		for name, v := range sides {
			took.add(b, name+"-1000", v.stageNew(together, rows))
		}
		for range 10 {
			for name, v := range sides {
				took.add(b, name+"-1", v.stageNew(1, rows))
			}
		}
	}
	for _, v := range sides {
		v.mustHave(v.load.Into, v.rows)
	}
	took.report(b, "small-1000", "large-1000")
	took.report(b, "small-1", "large-1")
}

// BenchmarkRename times one tiny file from its rename into a watched folder to
// the return of Wait, and then a bulk COPY of it into another table. It is
// written just before, under a hidden name "inside" that folder, or "outside".
func BenchmarkRename(b *testing.B) {
	for _, from := range []string{"inside", "outside"} {
		b.Run(from, func(b *testing.B) {
			ctx, w, data := b.Context(), tiny(b), b.TempDir()
			watched := filepath.Join(data, w.path)
			laketest.Check(b, os.Mkdir(watched, 0o755))
			scratch := watched
			if from == "outside" {
				scratch = b.TempDir()
			}
			l := newBenchLake(b, data)
			laketest.Check(b, laketest.Err(l.CreateTable(ctx, "bulk", w.columns)))
			p := l.pipe(pipe.Options{AutoIngest: true})
			l.run()

			s, files := newSource(), int64(0)
			arrive := func(took timings) {
				files++
				name := fmt.Sprint(files, ".csv")
				temporary, path := filepath.Join(scratch, "."+name), w.path+"/"+name
				laketest.Check(b, os.WriteFile(temporary, lineitems(b, s, w.rowsPerFile), 0o600))
				took.add(b, "pipe", func() error {
					laketest.Check(b, os.Rename(temporary, filepath.Join(watched, name)))
					return laketest.Err(p.Wait(ctx, path))
				})
				took.add(b, "copy", func() error {
					return laketest.Err(l.Copy(ctx, pipe.Copy{Into: "bulk", From: l.load.From, Files: []string{path}}))
				})
			}
			arrive(timings{}) // the watch has begun once a file has loaded
			took := timings{}
			for b.Loop() {
				arrive(took)
			}
			l.mustHave(w.name, files*w.rowsPerFile)
			l.mustHave("bulk", files*w.rowsPerFile)
			took.report(b, "copy", "pipe")
		})
	}
}

// timings are the samples of each side of a comparison.
type timings map[string][]sample

func (t timings) add(b *testing.B, side string, work func() error) {
	b.Helper()
	start := time.Now()
	laketest.Check(b, work())
	t[side] = append(t[side], sample{Seconds: time.Since(start).Seconds()})
}

func (t timings) report(b *testing.B, baseline string, sides ...string) {
	base := summarize(t[baseline]).Seconds
	b.ReportMetric(0, "ns/op") // it would be the sum of the sides
	b.ReportMetric(1000*base, baseline+"-ms")
	for _, side := range sides {
		b.ReportMetric(summarize(t[side]).Seconds/base, side+"/"+baseline)
	}
}

func tiny(b *testing.B) workload {
	w, err := findWorkload("tiny")
	laketest.Check(b, err)
	return w
}

func lineitems(b *testing.B, s *source, rows int64) []byte {
	var text bytes.Buffer
	out := bufio.NewWriterSize(&text, 256)
	for id := range rows {
		writeLineitem(out, s, id+1)
	}
	laketest.Check(b, out.Flush())
	return text.Bytes()
}

// benchLake is a lake on disk, with the table of the tiny workload and a stage.
type benchLake struct {
	*penstock.DB
	b       *testing.B
	load    pipe.Copy
	input   *stage.Stage
	running *errgroup.Group
	close   func()
}

func newBenchLake(b *testing.B, location string) benchLake {
	ctx, w := b.Context(), tiny(b)
	db, err := penstock.Open(ctx, b.TempDir(), &penstock.Options{Backends: []stage.Opener{stage.Mount("memory", stage.Memory(nil))}})
	laketest.Check(b, err)
	l := benchLake{DB: db, b: b, load: w.copyFrom("input"), running: new(errgroup.Group)}
	l.close = sync.OnceFunc(func() {
		laketest.Check(b, db.Close())
		laketest.Check(b, l.running.Wait())
	})
	b.Cleanup(l.close)
	laketest.Check(b, laketest.Err(db.CreateTable(ctx, w.name, w.columns)))
	l.input, err = db.CreateStage(ctx, l.load.From, location)
	laketest.Check(b, err)
	return l
}

func (l benchLake) pipe(options pipe.Options) *pipe.Pipe {
	p, err := l.CreatePipe(l.b.Context(), "pipe", l.load, options)
	laketest.Check(l.b, err)
	return p
}

// run works the pipes until the lake is closed.
func (l benchLake) run() {
	l.running.Go(func() error { return l.Run(context.WithoutCancel(l.b.Context())) })
}

func (l benchLake) mustHave(table string, rows int64) {
	l.b.Helper()
	t, err := l.Table(l.b.Context(), table)
	laketest.Check(l.b, err)
	files, err := t.Files(l.b.Context())
	laketest.Check(l.b, err)
	var stored int64
	for _, f := range files {
		stored += f.Rows
	}
	laketest.Equal(l.b, stored, rows)
}

// veteran is a pipe with a history, of files whose names and digests are in no order.
type veteran struct {
	benchLake
	p      *pipe.Pipe
	source *source
	staged []string
	rows   int64
}

func newVeteran(b *testing.B, entries int) *veteran {
	v := &veteran{benchLake: newBenchLake(b, "memory://"), source: newSource()}
	v.p = v.pipe(pipe.Options{})
	const step = 10_000
	for range entries / step {
		laketest.Check(b, v.stageNew(step, 1)())
	}
	return v
}

// stageNew replaces the staged files with n new ones, and returns what loads those.
func (v *veteran) stageNew(n int, rowsEach int64) (load func() error) {
	ctx, s := v.b.Context(), v.source
	for _, path := range v.staged {
		laketest.Check(v.b, v.input.Remove(ctx, path))
	}
	v.staged, v.rows = make([]string, n), v.rows+int64(n)*rowsEach
	for i := range v.staged {
		v.staged[i] = fmt.Sprintf("%s%s/%016x%016x.csv", v.load.Prefix, strings.ToLower(s.country()), s.Uint64(), s.Uint64())
		laketest.Check(v.b, laketest.Err(v.input.Put(ctx, v.staged[i], bytes.NewReader(lineitems(v.b, s, rowsEach)))))
	}
	return func() error {
		laketest.Check(v.b, laketest.Err(v.p.InsertFiles(ctx, v.staged...)))
		return v.p.Drain(ctx)
	}
}
