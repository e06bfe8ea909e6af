// Orders lands JSON order events in a VARIANT table through an auto-ingest pipe,
// and reports on them after each of four files. It runs in memory:
//
//	go run ./examples/orders
//
// A pipe loads each file once, but knows nothing of orders. An order that is sent
// twice, or makes no sense, is for the report to deal with.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock"
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

var files = []struct{ path, content string }{
	{"orders_1.json", `{"order_id": 1001, "amount": 100.00}
{"order_id": 1002, "amount": 200.00}
{"order_id": 1003, "amount": 50.00}`},
	{"orders_2.json", `{"order_id": 1002, "amount": 200.00}
{"order_id": 1004, "amount": 75.00}`},
	{"orders_3.json", `{"order_id": 1005, "amount": "ninety"}`},
	{"orders_4.json", `{"order_id": 1006, "amount": }`},
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// declare is safe to call at every start. The location is the stage's: a folder,
// a URL, or "" for one that the lake holds.
func declare(ctx context.Context, db *penstock.DB, location string) (*pipe.Pipe, error) {
	if _, err := db.CreateTable(ctx, "raw_orders", []table.Column{{Name: "event", Type: format.Variant}}); err != nil {
		return nil, err
	}
	if _, err := db.CreateStage(ctx, "landing", location); err != nil {
		return nil, err
	}
	load := pipe.Copy{Into: "raw_orders", From: "landing", Format: format.JSON{}}
	return db.CreatePipe(ctx, "orders", load, pipe.Options{AutoIngest: true})
}

func run(ctx context.Context, out io.Writer) (err error) {
	db, err := penstock.Open(ctx, "", nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	orders, err := declare(ctx, db, "")
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return db.Run(ctx) })
	group.Go(func() error {
		defer stop() // a service would stop on a signal
		return sendFiles(ctx, db, orders, out)
	})
	return group.Wait()
}

func sendFiles(ctx context.Context, db *penstock.DB, orders *pipe.Pipe, out io.Writer) error {
	landing, err := db.Stage(ctx, "landing")
	if err != nil {
		return err
	}
	for _, file := range files {
		if _, err := landing.Put(ctx, file.path, strings.NewReader(file.content)); err != nil {
			return err
		}
		outcomes, err := orders.Wait(ctx, file.path)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s: %s\n", file.path, outcomes[0].Status)
		if cause := outcomes[0].FirstError; cause != nil {
			fmt.Fprintf(out, "  skipped: %v\n", cause)
		}
		r, err := buildReport(ctx, db)
		if err != nil {
			return err
		}
		r.print(out)
	}
	return nil
}
