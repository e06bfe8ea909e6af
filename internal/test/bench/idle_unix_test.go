//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

// BenchmarkIdlePipes gives the share of one core that Run takes over a minute, when each
// of many pipes has a table and a folder of its own, and nothing to load:
//
//	go test ./internal/test/bench -run '^$' -bench IdlePipes -benchtime 1x -timeout 1h
func BenchmarkIdlePipes(b *testing.B) {
	kinds := []struct {
		name    string
		options pipe.Options
	}{
		{"named", pipe.Options{}},
		{"watching", pipe.Options{AutoIngest: true}},
		{"polling", pipe.Options{Poll: time.Minute}},
	}
	for _, kind := range kinds {
		for _, pipes := range []int{500, 5000} {
			b.Run(fmt.Sprint(kind.name, "/", pipes), func(b *testing.B) { measureIdlePipes(b, pipes, kind.options) })
		}
	}
}

func measureIdlePipes(b *testing.B, pipes int, options pipe.Options) {
	const startUp, span = 15 * time.Second, time.Minute
	ctx, folder := b.Context(), b.TempDir()
	l := newBenchLake(b, folder)
	var last *pipe.Pipe
	for i := range pipes {
		load := l.load
		load.Into = fmt.Sprint("t", i)
		load.Prefix = load.Into + "/"
		laketest.Check(b, os.Mkdir(filepath.Join(folder, load.Into), 0o700))
		laketest.Check(b, laketest.Err(l.CreateTable(ctx, load.Into, tiny(b).columns)))
		p, err := l.CreatePipe(ctx, load.Into, load, options)
		laketest.Check(b, err)
		last = p
	}
	l.run()
	time.Sleep(startUp)
	before := processorTime(b)
	for b.Loop() {
		time.Sleep(span)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*(processorTime(b)-before).Seconds()/b.Elapsed().Seconds(), "%-of-a-core")
	b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines")

	// The pipes must have been idle, and not dead.
	path := fmt.Sprint("t", pipes-1, "/a.csv")
	laketest.Check(b, laketest.Err(l.input.Put(ctx, path, bytes.NewReader(lineitems(b, newSource(), 1)))))
	if options == (pipe.Options{}) {
		laketest.Check(b, laketest.Err(last.InsertFiles(ctx, path)))
	}
	laketest.Check(b, laketest.Err(last.Wait(ctx, path)))
	l.mustHave(last.Name(), 1)
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	laketest.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
