// Bench times the whole job of loading rows into a committed table, alone or
// beside other loaders, and prints Markdown tables. The script .ci/compare
// installs the other loaders and runs the headline workloads.
//
//	go run ./internal/test/bench -data DIR [-runs N] [-scale F] [-python PYTHON]
//		[-one-core] [-parse] [-chart FILE] [-cpuprofile FILE] [WORKLOAD...]
//
// The workloads are lineitem, reviews, events, nested, gzip, tiny, reorder, paths and
// computed, and with PYTHON also parquet, orc and avro; the default is all of those.
// The workloads structs and arrow append rows from memory. Input that DIR lacks is
// generated, the same rows each time. The word "variations" stands for the workloads in
// variations.go, each of which has the clean load for its peer. The word "headline"
// stands for those of docs/performance.md, with their peers.
//
// Each run is a process of its own that loads into a new lake with default
// options. The clock covers Open, CreateTable, CreateStage, Copy and Close. The
// lake is in the temporary folder, which must be on a disk for syncs to count.
// Peak memory is measured on Linux only.
//
// With PYTHON, each of our runs is followed by a run of each of the workload's peers,
// also in a process of its own. testdata/outside.py says how they are timed. It needs
// pyarrow, and as the workloads require, duckdb, polars, fastavro, cramjam, and Node.js
// with the package chdb on NODE_PATH. A missing peer is an error before anything is timed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
)

type config struct {
	data       string
	runs       int
	scale      float64
	python     string
	oneCore    bool
	chart      string
	cpuProfile string
	workloads  []workload
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if encoded := os.Getenv(jobVariable); encoded != "" {
		err = serveJob(ctx, encoded, os.Stdout)
	} else {
		err = run(ctx, os.Args[1:], os.Stdout)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	c, err := parseArgs(args)
	if err != nil {
		return err
	}
	peerVersions, err := c.outsideVersions(ctx)
	if err != nil {
		return err
	}
	if err := prepareData(ctx, c); err != nil {
		return err
	}
	var results []result
	for _, w := range c.workloads {
		log.Printf("timing %s (%s)", w.name, w.section())
		r, err := measure(ctx, c, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		results = append(results, r)
	}
	versions := append(c.goVersions(), peerVersions...)
	if _, err = io.WriteString(out, report(c, results, versions)); err != nil || c.chart == "" {
		return err
	}
	return os.WriteFile(c.chart, []byte(chart(results)), 0o644)
}

func parseArgs(args []string) (config, error) {
	var c config
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&c.data, "data", "", "the `folder` of the input, which is generated if missing (required)")
	flags.IntVar(&c.runs, "runs", 5, "timed runs of each workload")
	flags.Float64Var(&c.scale, "scale", 1, "the size of the input, as a multiple of the standard one")
	flags.StringVar(&c.python, "python", "", "a Python `program` to time the peers, and to write Parquet, ORC and Avro")
	flags.BoolVar(&c.oneCore, "one-core", false, "compare with our own load under GOMAXPROCS=1")
	parse := flags.Bool("parse", false, "time only the way from the file to Arrow, on one core, with PyArrow for the peer")
	flags.StringVar(&c.chart, "chart", "", "draw the times of bulk COPY and of appends in this SVG `file`")
	flags.StringVar(&c.cpuProfile, "cpuprofile", "", "write a profile of one more, untimed run to this `file`")
	if err := flags.Parse(args); err != nil {
		return c, err
	}
	for _, name := range flags.Args() {
		named, err := findWorkloads(name)
		if err != nil {
			return c, err
		}
		c.workloads = append(c.workloads, named...)
	}
	if c.workloads == nil {
		c.workloads = slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool { return w.origin != nil && c.python == "" })
	}
	if *parse {
		for i, w := range c.workloads {
			if !w.canBeParsedAlone() {
				return c, fmt.Errorf("-parse needs workloads of one file of CSV or flat JSON, which %s is not", w.name)
			}
			c.workloads[i] = w.parsed()
		}
	}
	switch {
	case c.data == "":
		return c, errors.New("-data must name a folder for the input")
	case c.runs < 1:
		return c, errors.New("-runs must be at least 1")
	case !(c.scale > 0 && c.scale <= 1000):
		return c, errors.New("-scale must be above 0 and at most 1000")
	case *parse && c.oneCore:
		return c, errors.New("-parse excludes -one-core")
	case c.python == "" && slices.Contains(flags.Args(), "headline"):
		return c, errors.New("headline needs -python, to time the peers")
	case c.chart != "" && !slices.ContainsFunc(c.workloads, workload.isCharted):
		return c, errors.New("-chart needs a workload of bulk COPY or of appends")
	case c.cpuProfile != "" && len(c.workloads) != 1:
		return c, errors.New("-cpuprofile needs exactly one workload")
	}
	return c, nil
}
