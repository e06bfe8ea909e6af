package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/penstock/penstock/format"
)

// parse times the way from a file in the page cache to Arrow records. Like PyArrow's
// streaming readers, it lets go of each record when it has the next.
func (j job) parse(ctx context.Context, w workload) (s sample, err error) {
	file, err := os.Open(filepath.Join(j.Data, w.path))
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	columns := make([]format.Column, len(w.columns))
	for i, c := range w.columns {
		columns[i] = format.Column{Name: c.Name, Type: c.Type}
	}
	start := time.Now()
	r, err := format.NewReader(ctx, file, w.format, columns, nil)
	if err != nil {
		return s, err
	}
	defer r.Release()
	var rows int64
	for r.Next() {
		rows += r.Record().NumRows()
	}
	if s.Seconds = time.Since(start).Seconds(); r.Err() == nil && rows != j.Rows {
		return s, fmt.Errorf("want %d rows, but the reader gave %d", j.Rows, rows)
	}
	return s, r.Err()
}
