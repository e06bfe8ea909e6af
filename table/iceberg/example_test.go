package iceberg_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/table"
	"github.com/penstock/penstock/table/iceberg"
)

func ExamplePublisher() {
	ctx := context.Background()
	dir := orExit(os.MkdirTemp("", "lake"))
	defer func() { _ = os.RemoveAll(dir) }()
	db := orExit(penstock.Open(ctx, dir, &penstock.Options{Iceberg: iceberg.Publisher{}}))
	defer func() { _ = db.Close() }()

	orders := orExit(db.CreateTable(ctx, "orders", []table.Column{{Name: "id", Type: format.Int}}, table.Options{Iceberg: true}))
	orExit(db.Exec(ctx, "INSERT INTO orders VALUES (1), (2)")).Release()

	published := orExit(orders.Publish(ctx))
	fmt.Println(strings.TrimPrefix(published.MetadataLocation, published.Location))
	// Output: /metadata/v1.metadata.json
}

func orExit[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
