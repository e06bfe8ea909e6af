package penstock_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// must keeps the examples short. A program would handle the error.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleDB_Infer() {
	ctx := context.Background()
	db := must(penstock.Open(ctx, "", nil))
	defer db.Close() //nolint:errcheck // every commit is durable already
	landing := must(db.CreateStage(ctx, "landing", ""))
	must(landing.Put(ctx, "monday.csv", strings.NewReader("id;zip;day\n1;00501;2026-03-02\n")))

	load := pipe.Copy{Into: "orders", From: "landing", Format: format.Auto{}}
	schema := must(db.Infer(ctx, load, 0))
	for _, c := range schema.Columns() {
		fmt.Println(c.Name, c.Type)
	}
	must(db.CreateTable(ctx, "orders", table.ColumnsOf(schema)))
	load.Match = schema.Match()
	fmt.Println(must(db.Copy(ctx, load)).RowsLoaded)
	// Output:
	// id INT
	// zip VARCHAR
	// day DATE
	// 1
}

func Example_schemaEvolution() {
	ctx := context.Background()
	db := must(penstock.Open(ctx, "", nil))
	defer db.Close() //nolint:errcheck // every commit is durable already
	orders := must(db.CreateTable(ctx, "orders", []table.Column{
		{Name: "id", Type: format.Int},
		{Name: "item", Type: format.Varchar, NotNull: true},
	}, table.Options{Evolve: true}))
	landing := must(db.CreateStage(ctx, "landing", ""))
	must(landing.Put(ctx, "monday.json", strings.NewReader(`{"id": 1, "paid": true}`)))

	must(db.Copy(ctx, pipe.Copy{Into: "orders", From: "landing", Format: format.JSON{}}))
	for _, e := range must(orders.Evolutions(ctx)) {
		fmt.Println(e.Change, e.Column, e.File)
	}
	// Output:
	// DROP_NOT_NULL item monday.json
	// ADD_COLUMN paid monday.json
}

func ExampleDB_Unload() {
	ctx := context.Background()
	db := must(penstock.Open(ctx, "", nil))
	defer db.Close() //nolint:errcheck // every commit is durable already
	must(db.CreateTable(ctx, "orders", []table.Column{{Name: "id", Type: format.Int}}))
	files := must(db.CreateStage(ctx, "files", ""))
	must(files.Put(ctx, "monday.csv", strings.NewReader("1\n2\n")))
	must(db.Copy(ctx, pipe.Copy{Into: "orders", From: "files"}))

	result := must(db.Unload(ctx, pipe.Unload{From: "orders", Into: "files", Prefix: "out/", Format: format.CSV{Header: true}}))
	for _, file := range result.Files {
		fmt.Println(file.Path, file.Rows)
	}
	// Output:
	// out/data_0_0_0.csv.gz 2
}
