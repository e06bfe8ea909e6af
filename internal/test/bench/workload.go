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
	format      format.Format
	columns     []table.Column
	writeRow    rowWriter
	origin      *workload // if set, an outside writer makes the input from that one's
	selects     []string
	plain       *workload // if set, our own load of that is the peer

	appends func([]click) []channel.Rows // if set, the input is those, and no file
}

var (
	lineitem = workload{name: "lineitem", path: "lineitem.csv", fullRows: 2_000_000, format: format.CSV{}, columns: lineitemColumns, writeRow: writeLineitem}
	reviews  = workload{name: "reviews", path: "reviews.csv", fullRows: 750_000, format: format.CSV{}, columns: reviewColumns, writeRow: writeReview}
	events   = workload{name: "events", path: "events.ndjson", fullRows: 1_100_000, format: format.JSON{}, columns: eventColumns, writeRow: writeEvent}
)

var workloads = []workload{
	lineitem,
	reviews,
	events,
	{name: "nested", path: "nested.ndjson", fullRows: 580_000, format: format.JSON{}, columns: nestedColumns, writeRow: writeNested},
	{name: "gzip", path: "lineitem.csv.gz", fullRows: 2_000_000, format: format.CSV{}, columns: lineitemColumns, writeRow: writeLineitem},
	{name: "tiny", path: "tiny", fullRows: 200_000, rowsPerFile: 20, format: format.CSV{}, columns: lineitemColumns, writeRow: writeLineitem},
	reordered(),
	{name: "paths", path: "nested.ndjson", fullRows: 580_000, format: format.JSON{}, writeRow: writeNested, columns: pathColumns, selects: paths},
	computed(),
	lineitem.as("parquet", format.Parquet{}),
	lineitem.as("orc", format.ORC{}),
	lineitem.as("avro", format.Avro{}),
}

// testdata/outside.py has the same paths for DuckDB.
var (
	paths = []string{
		"$1:id::INT", "$1:placed::TIMESTAMP", "$1:customer.name::VARCHAR", "$1:customer.address.lat::FLOAT",
		"$1:items[0].price::NUMBER(15,2)", "$1:tags[0]::VARCHAR",
	}
	pathColumns = []table.Column{
		{Name: "id", Type: format.Int}, {Name: "placed", Type: format.Timestamp}, {Name: "name", Type: format.Varchar},
		{Name: "lat", Type: format.Float}, {Name: "price", Type: money}, {Name: "tag", Type: format.Varchar},
	}
)

// reordered is lineitem with its columns backwards, each by a cast.
func reordered() workload {
	w := lineitem
	w.name, w.columns, w.plain = "reorder", nil, &lineitem
	for i, c := range slices.Backward(lineitem.columns) {
		w.columns, w.selects = append(w.columns, c), append(w.selects, fmt.Sprintf("$%d::%s", i+1, c.Type))
	}
	return w
}

// computed is lineitem with expressions that cost more than parsing does.
func computed() workload {
	w := lineitem
	w.name, w.plain = "computed", &lineitem
	for i := range w.columns {
		w.selects = append(w.selects, fmt.Sprintf("$%d", i+1))
	}
	w.selects[len(w.selects)-1] = "MD5(UPPER($16))"
	return w
}

// as is the workload of the same rows in a format whose name is also its extension.
func (w workload) as(name string, f format.Format) workload {
	return workload{name: name, path: w.name + "." + name, fullRows: w.fullRows, format: f, columns: w.columns, origin: &w}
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
