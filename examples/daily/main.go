// Daily is a nightly job that loads fifty stores' sales, in five dialects, with
// one loop. It runs in memory:
//
//	go run ./examples/daily
//
// A control table, itself loaded from sources.csv, says where each source's files
// are and how to read them, so a new source is a new row. Every row of sales keeps
// its lineage. Bad rows are reported, the rest load, and a rerun loads nothing.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var salesColumns = []table.Column{
	{Name: "id", Type: format.Int, NotNull: true},
	{Name: "day", Type: format.Date},
	{Name: "amount", Type: format.Number(12, 2)},
	{Name: "source_file", Type: format.Varchar},
	{Name: "source_row", Type: format.Int},
	{Name: "loaded_at", Type: format.TimestampLTZ},
}

var lineage = map[string]pipe.Metadata{
	"source_file": pipe.FileName, "source_row": pipe.FileRowNumber, "loaded_at": pipe.StartScanTime,
}

func main() {
	ctx := context.Background()
	db, err := penstock.Open(ctx, "", nil)
	if err != nil {
		log.Fatal(err)
	}
	err = run(ctx, db, os.Stdout)
	if err := errors.Join(err, db.Close()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, db *penstock.DB, out io.Writer) error {
	landing, err := db.CreateStage(ctx, "landing", "")
	if err != nil {
		return err
	}
	if err := loadControlTable(ctx, db); err != nil {
		return err
	}
	sources, err := readSources(ctx, db)
	if err != nil {
		return err
	}
	if err := putSamples(ctx, landing, sources); err != nil {
		return err
	}
	for _, title := range []string{"First run", "Rerun"} {
		fmt.Fprintln(out, title)
		if err := loadSales(ctx, db, sources, out); err != nil {
			return err
		}
	}
	return nil
}

// loadSales runs a COPY for each source, and reports what each rejected.
func loadSales(ctx context.Context, db *penstock.DB, sources []source, out io.Writer) error {
	sales, err := db.CreateTable(ctx, "sales", salesColumns)
	if err != nil {
		return err
	}
	var loaded, rejected int64
	for _, s := range sources {
		f, err := s.format()
		if err != nil {
			return err
		}
		result, err := db.Copy(ctx, pipe.Copy{
			Into: "sales", From: "landing", Prefix: s.Prefix, Format: f,
			IncludeMetadata: lineage, OnError: pipe.Continue,
		})
		if err != nil {
			return fmt.Errorf("source %q: %w", s.Name, err)
		}
		loaded, rejected = loaded+result.RowsLoaded, rejected+result.RowsRejected
		if result.ErrorsSeen == 0 {
			continue
		}
		for reject, err := range db.LoadMetadata(sales).Rejects(ctx, result.LoadID) {
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "  rejected from %s: %v\n", s.Name, reject)
		}
	}
	fmt.Fprintf(out, "  %d sources: %d rows loaded, %d rejected\n", len(sources), loaded, rejected)
	return nil
}
