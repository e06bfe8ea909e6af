// Bench times the whole job of loading a file into a committed table, alone or
// beside other loaders, and prints a Markdown table.
//
//	go run ./internal/test/bench -data DIR [-runs N] [-scale F] [-peers COMMAND] [-python PYTHON]
//		[-one-core] [-parse] [-chart FILE] [-cpuprofile FILE] [WORKLOAD...]
//
// The workloads are lineitem, reviews, events, nested, gzip, tiny, reorder and paths, and with
// PYTHON also parquet, orc and avro; the default is all of them. Input that DIR
// lacks is generated, the same rows each time. The word "variations" stands for
// those in variations.go, each of which has the clean load for its peer.
//
// Each run is a process of its own that loads into a new lake with default
// options. The clock covers Open, CreateTable, CreateStage, Copy and Close. The
// lake is in the temporary folder, which must be on a disk for syncs to count.
// Peak memory is measured on Linux only.
//
// COMMAND is split at spaces and run, with DIR and the workload's name appended,
// after each of our runs. It prints a line "peer seconds output_bytes" for each
// loader that it timed.
//
// For parquet, orc and avro, PYTHON runs testdata/outside.py, which writes the
// input and takes COMMAND's place, as it does for paths. The peer of reorder is
// our own plain COPY. The script needs pyarrow, duckdb, fastavro and cramjam,
// and to time the peer of avro, Node.js with the package chdb on NODE_PATH.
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
	"strings"
)

type config struct {
	data           string
	runs           int
	scale          float64
	peers          []string // a program and its arguments
	python         string
	oneCore, parse bool
	chart          string
	cpuProfile     string
	workloads      []workload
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
	if err := prepareData(ctx, c); err != nil {
		return err
	}
	var results []result
	for _, w := range c.workloads {
		log.Printf("timing %s", w.name)
		r, err := measure(ctx, c, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		results = append(results, r)
	}
	if _, err = io.WriteString(out, report(c, results)); err != nil || c.chart == "" {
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
	peers := flags.String("peers", "", "a `command` that times other loaders")
	flags.StringVar(&c.python, "python", "", "a Python `program` to write Parquet, ORC and Avro, and time their peers")
	flags.BoolVar(&c.oneCore, "one-core", false, "compare with our own load under GOMAXPROCS=1")
	flags.BoolVar(&c.parse, "parse", false, "time only the way from the file to Arrow, on one core, beside PyArrow")
	flags.StringVar(&c.chart, "chart", "", "draw the times in this SVG `file`")
	flags.StringVar(&c.cpuProfile, "cpuprofile", "", "write a profile of one more, untimed run to this `file`")
	if err := flags.Parse(args); err != nil {
		return c, err
	}
	c.peers = strings.Fields(*peers)
	for _, name := range flags.Args() {
		if name == "variations" {
			c.workloads = append(c.workloads, variations...)
			continue
		}
		w, err := findWorkload(name)
		if err != nil {
			return c, err
		}
		c.workloads = append(c.workloads, w)
	}
	if c.workloads == nil {
		c.workloads = slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool { return w.origin != nil && c.python == "" })
	}
	switch {
	case c.data == "":
		return c, errors.New("-data must name a folder for the input")
	case c.runs < 1:
		return c, errors.New("-runs must be at least 1")
	case !(c.scale > 0 && c.scale <= 1000):
		return c, errors.New("-scale must be above 0 and at most 1000")
	case c.parse && (c.python == "" || c.oneCore || len(c.peers) > 0 || flags.NArg() == 0):
		return c, errors.New("-parse needs -python and workloads of CSV or flat JSON, and excludes -one-core and -peers")
	case c.cpuProfile != "" && len(c.workloads) != 1:
		return c, errors.New("-cpuprofile needs exactly one workload")
	}
	return c, nil
}
