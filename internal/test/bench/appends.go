package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/parquet-go/parquet-go"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/table"
)

// appendWorkloads send rows from memory through one Named channel. Their peer is parquet-go's
// GenericWriter, which writes the same rows as structs to one synced file. The rows are made
// before the clock starts, and would be most of the peak memory, so none is reported.
var appendWorkloads = []workload{
	{name: "structs", fullRows: 3_000_000, columns: clickColumns, appends: asStructs},
	{name: "arrow", fullRows: 3_000_000, columns: clickColumns, appends: asRecords},
}

const (
	structsPerCall = 1000
	rowsPerRecord  = 10_000
)

type click struct {
	ID     int64     `json:"event_id" parquet:"event_id"`
	Time   time.Time `json:"event_ts" parquet:"event_ts,timestamp(microsecond)"`
	UserID int64     `json:"user_id"  parquet:"user_id"`
	Kind   string    `json:"kind"     parquet:"kind"`
	Amount float64   `json:"amount"   parquet:"amount"`
	OK     bool      `json:"ok"       parquet:"ok"`
	URL    string    `json:"url"      parquet:"url"`
}

var clickColumns = []table.Column{
	{Name: "event_id", Type: format.Int},
	{Name: "event_ts", Type: format.Timestamp},
	{Name: "user_id", Type: format.Int},
	{Name: "kind", Type: format.Varchar},
	{Name: "amount", Type: format.Float},
	{Name: "ok", Type: format.Boolean},
	{Name: "url", Type: format.Varchar},
}

func makeClicks(n int64) []click {
	s, first := newSource(), date(2025, time.January, 1)
	clicks := make([]click, n)
	for id := range n {
		clicks[id] = click{
			ID:     id,
			Time:   first.Add(time.Duration(id*250+s.Int64N(5000)) * time.Millisecond),
			UserID: int64(s.between(1, 1_000_000)),
			Kind:   s.pick("view", "view", "view", "click", "click", "search", "add_to_cart", "purchase"),
			Amount: s.price(),
			OK:     !s.oneIn(20),
			URL:    "https://example.com/" + s.word() + "/" + s.word(),
		}
	}
	return clicks
}

func asStructs(clicks []click) (appends []channel.Rows) {
	for some := range slices.Chunk(clicks, structsPerCall) {
		appends = append(appends, channel.Structs(some...))
	}
	return appends
}

func asRecords(clicks []click) (appends []channel.Rows) {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "event_id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "event_ts", Type: &arrow.TimestampType{Unit: arrow.Microsecond}},
		{Name: "user_id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "kind", Type: arrow.BinaryTypes.String},
		{Name: "amount", Type: arrow.PrimitiveTypes.Float64},
		{Name: "ok", Type: arrow.FixedWidthTypes.Boolean},
		{Name: "url", Type: arrow.BinaryTypes.String},
	}, nil))
	defer builder.Release()
	for some := range slices.Chunk(clicks, rowsPerRecord) {
		for _, c := range some {
			builder.Field(0).(*array.Int64Builder).Append(c.ID)
			builder.Field(1).(*array.TimestampBuilder).Append(arrow.Timestamp(c.Time.UnixMicro()))
			builder.Field(2).(*array.Int64Builder).Append(c.UserID)
			builder.Field(3).(*array.StringBuilder).Append(c.Kind)
			builder.Field(4).(*array.Float64Builder).Append(c.Amount)
			builder.Field(5).(*array.BooleanBuilder).Append(c.OK)
			builder.Field(6).(*array.StringBuilder).Append(c.URL)
		}
		appends = append(appends, channel.Record(builder.NewRecord()))
	}
	return appends
}

// runAppends is job.run for one side of an append workload.
func (j job) runAppends(ctx context.Context, w workload) (s sample, err error) {
	clicks := makeClicks(j.Rows)
	var stored int64
	if j.ParquetGo {
		s, stored, err = timeParquetGo(filepath.Join(j.Lake, "clicks.parquet"), clicks)
	} else {
		s, stored, err = j.timeAppends(ctx, w, w.appends(clicks))
	}
	if err == nil && stored != j.Rows {
		return s, fmt.Errorf("want %d rows, but %d are stored", j.Rows, stored)
	}
	return s, err
}

func (j job) timeAppends(ctx context.Context, w workload, appends []channel.Rows) (s sample, stored int64, err error) {
	runtime.GC() // or the making of the rows could leave a collection to the timed part
	start := time.Now()
	if err := j.appendAll(ctx, w, appends); err != nil {
		return s, 0, err
	}
	s.Seconds = time.Since(start).Seconds()

	db, err := penstock.Open(ctx, j.Lake, nil)
	if err != nil {
		return s, 0, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	t, err := db.Table(ctx, w.name)
	if err != nil {
		return s, 0, err
	}
	files, err := t.Files(ctx)
	for _, f := range files {
		stored += f.Rows
		s.OutputBytes += f.Size
	}
	return s, stored, err
}

// appendAll is all that the clock covers.
func (j job) appendAll(ctx context.Context, w workload, appends []channel.Rows) (err error) {
	db, err := penstock.Open(ctx, j.Lake, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	t, err := db.CreateTable(ctx, w.name, w.columns)
	if err != nil {
		return err
	}
	c, err := db.OpenChannel(ctx, t, "bench")
	if err != nil {
		return err
	}
	for i, rows := range appends {
		if err := c.Append(ctx, strconv.Itoa(i), rows); err != nil {
			return err
		}
	}
	return c.Close(ctx)
}

func timeParquetGo(path string, clicks []click) (s sample, stored int64, err error) {
	runtime.GC()
	start := time.Now()
	if err := writeWithParquetGo(path, clicks); err != nil {
		return s, 0, err
	}
	s.Seconds = time.Since(start).Seconds()

	written, err := os.ReadFile(path)
	if err != nil {
		return s, 0, err
	}
	s.OutputBytes = int64(len(written))
	file, err := parquet.OpenFile(bytes.NewReader(written), s.OutputBytes)
	if err != nil {
		return s, 0, err
	}
	return s, file.NumRows(), nil
}

func writeWithParquetGo(path string, clicks []click) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	writer := parquet.NewGenericWriter[click](file, parquet.Compression(&parquet.Snappy))
	for some := range slices.Chunk(clicks, structsPerCall) {
		if _, err := writer.Write(some); err != nil {
			return err
		}
	}
	if err := writer.Close(); err != nil {
		return err
	}
	return file.Sync()
}
