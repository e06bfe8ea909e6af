package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// A workload is some input and the table that it loads into.
type workload struct {
	name        string
	path        string // within the data folder
	fullRows    int64  // at scale 1
	rowsPerFile int64  // if set, path is a folder of such files
	badEvery    int64  // if set, every such row is bad, and the load goes on
	multiline   bool   // some values have line breaks
	format      format.Format
	columns     []table.Column
	writeRow    rowWriter
	origin      *workload // if set, an outside writer makes the input from that one's
	selects     []string
	jsonPaths   []string  // if set, what selects reach, as the peers are told it
	plain       *workload // if set, our own load of that is the peer
	peers       []string  // the other programs that are timed on it
	parseOnly   bool      // the job ends at Arrow records, and has one core

	appends func([]click) []channel.Rows // if set, the input is those, and no file
}

var (
	lineitem = workload{
		name: "lineitem", path: "lineitem.csv", fullRows: 2_000_000,
		format: format.CSV{}, columns: lineitemColumns, writeRow: writeLineitem, peers: everyLoader,
	}
	reviews = workload{
		name: "reviews", path: "reviews.csv", fullRows: 750_000, multiline: true,
		format: format.CSV{}, columns: reviewColumns, writeRow: writeReview, peers: everyLoader,
	}
	events = workload{
		name: "events", path: "events.ndjson", fullRows: 1_100_000,
		format: format.JSON{}, columns: eventColumns, writeRow: writeEvent, peers: everyLoader,
	}
	// Polars and PyArrow have no reader that keeps each document whole.
	nested = workload{
		name: "nested", path: "nested.ndjson", fullRows: 580_000,
		format: format.JSON{}, columns: nestedColumns, writeRow: writeNested, peers: []string{duckDB, clickHouse},
	}
	gzipped = workload{
		name: "gzip", path: "lineitem.csv.gz", fullRows: 2_000_000,
		format: format.CSV{}, columns: lineitemColumns, writeRow: writeLineitem, peers: everyLoader,
	}
	tinyFiles = workload{
		name: "tiny", path: "tiny", fullRows: 200_000, rowsPerFile: 20,
		format: format.CSV{}, columns: lineitemColumns, writeRow: writeLineitem, peers: everyLoader,
	}
)

var workloads = []workload{
	lineitem, reviews, events, nested, gzipped, tinyFiles,
	reordered(), paths(), computed(),
	lineitem.as("parquet", format.Parquet{}, duckDB),
	lineitem.as("orc", format.ORC{}, pyArrow),
	lineitem.as("avro", format.Avro{}, clickHouse),
}

// headline is the workloads of docs/performance.md.
var headline = slices.Concat(
	[]workload{lineitem, reviews, events, nested, gzipped, tinyFiles},
	appendWorkloads,
	[]workload{paths(), lineitem.parsed(), reviews.parsed(), events.parsed()},
)

// paths casts six values out of nested's documents.
func paths() workload {
	w := nested
	w.name = "paths"
	w.columns = nil
	w.peers = []string{duckDB}
	for _, c := range []requestedColumn{
		{"id", format.Int, "id"},
		{"placed", format.Timestamp, "placed"},
		{"name", format.Varchar, "customer.name"},
		{"lat", format.Float, "customer.address.lat"},
		{"price", money, "items[0].price"},
		{"tag", format.Varchar, "tags[0]"},
	} {
		w.columns = append(w.columns, table.Column{Name: c.Name, Type: c.Type})
		w.selects = append(w.selects, fmt.Sprintf("$1:%s::%s", c.Path, c.Type))
		w.jsonPaths = append(w.jsonPaths, c.Path)
	}
	return w
}

// reordered is lineitem with its columns backwards, each by a cast.
func reordered() workload {
	w := lineitem
	w.name = "reorder"
	w.columns = nil
	w.plain = &lineitem
	w.peers = nil
	for i, c := range slices.Backward(lineitem.columns) {
		w.columns, w.selects = append(w.columns, c), append(w.selects, fmt.Sprintf("$%d::%s", i+1, c.Type))
	}
	return w
}

// computed is lineitem with expressions that cost more than parsing does.
func computed() workload {
	w := lineitem
	w.name = "computed"
	w.plain = &lineitem
	w.peers = nil
	for i := range w.columns {
		w.selects = append(w.selects, fmt.Sprintf("$%d", i+1))
	}
	w.selects[len(w.selects)-1] = "MD5(UPPER($16))"
	return w
}

// as is the workload of the same rows in a format whose name is also its extension.
func (w workload) as(name string, f format.Format, peer string) workload {
	return workload{name: name, path: w.name + "." + name, fullRows: w.fullRows, format: f, columns: w.columns, origin: &w, peers: []string{peer}}
}

// parsed is the workload of only parsing the same input.
func (w workload) parsed() workload {
	w.parseOnly = true
	w.plain = nil
	w.peers = []string{pyArrowStreaming, pyArrowWhole}
	return w
}

// canBeParsedAlone reports whether the input is one file of good, flat rows of text, which need no transformation.
func (w workload) canBeParsedAlone() bool {
	return w.writeRow != nil && w.rowsPerFile == 0 && w.badEvery == 0 && w.selects == nil && w.name != nested.name
}

// findWorkloads returns what a word of the command line stands for.
func findWorkloads(name string) ([]workload, error) {
	switch name {
	case "headline":
		return headline, nil
	case "variations":
		return variations, nil
	}
	w, err := findWorkload(name)
	return []workload{w}, err
}

func findWorkload(name string) (workload, error) {
	var names []string
	for _, w := range slices.Concat(workloads, appendWorkloads, variations) {
		if w.name == name {
			return w, nil
		}
		names = append(names, w.name)
	}
	return workload{}, fmt.Errorf("no workload %q: choose from %s, after any flags", name, strings.Join(names, ", "))
}

// rows is how many rows the input has at a scale: never none, and no part of a file.
func (w workload) rows(scale float64) int64 {
	unit := max(1, w.rowsPerFile)
	return unit * max(1, int64(math.Round(float64(w.fullRows/unit)*scale)))
}

// copyFrom is the COPY of the workload from a stage on the data folder.
func (w workload) copyFrom(stage string) pipe.Copy {
	c := pipe.Copy{Into: w.name, From: stage, Format: w.format, Select: w.selects}
	if w.badEvery > 0 {
		c.OnError = pipe.Continue
	}
	if w.rowsPerFile > 0 {
		c.Prefix = w.path + "/"
	} else {
		c.Files = []string{w.path} // as a prefix, lineitem.csv would select its gzip too
	}
	return c
}
