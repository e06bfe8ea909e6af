// Orders loads JSON order events through two auto-ingest pipes, and reports on
// them after each of four files. It runs in memory:
//
//	go run ./examples/orders
//
// The table raw_orders keeps every event as it came. The keyed table orders has one
// row for each order, however often the order is sent, and rejects what is no order.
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
func declare(ctx context.Context, db *penstock.DB, location string) (events, orders *pipe.Pipe, err error) {
	if _, err := db.CreateStage(ctx, "landing", location); err != nil {
		return nil, nil, err
	}
	events, err = declareEvents(ctx, db)
	if err != nil {
		return nil, nil, err
	}
	orders, err = declareOrders(ctx, db)
	return events, orders, err
}

func declareEvents(ctx context.Context, db *penstock.DB) (*pipe.Pipe, error) {
	if _, err := db.CreateTable(ctx, "raw_orders", []table.Column{{Name: "event", Type: format.Variant}}); err != nil {
		return nil, err
	}
	load := pipe.Copy{Into: "raw_orders", From: "landing", Format: format.JSON{}}
	return db.CreatePipe(ctx, "events", load, pipe.Options{AutoIngest: true})
}

func declareOrders(ctx context.Context, db *penstock.DB) (*pipe.Pipe, error) {
	columns := []table.Column{{Name: "order_id", Type: format.Int}, {Name: "amount", Type: "NUMBER(10,2)", NotNull: true}}
	byID := table.Options{Upsert: &table.Upsert{Key: []string{"order_id"}}}
	if _, err := db.CreateTable(ctx, "orders", columns, byID); err != nil {
		return nil, err
	}
	load := pipe.Copy{Into: "orders", From: "landing", Format: format.JSON{}, OnError: pipe.Continue}
	return db.CreatePipe(ctx, "orders", load, pipe.Options{AutoIngest: true})
}

func run(ctx context.Context, out io.Writer) (err error) {
	db, err := penstock.Open(ctx, "", nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	events, orders, err := declare(ctx, db, "")
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return db.Run(ctx) })
	group.Go(func() error {
		defer stop() // a service would stop on a signal
		return sendFiles(ctx, db, events, orders, out)
	})
	return group.Wait()
}

func sendFiles(ctx context.Context, db *penstock.DB, events, orders *pipe.Pipe, out io.Writer) error {
	landing, err := db.Stage(ctx, "landing")
	if err != nil {
		return err
	}
	for _, file := range files {
		if _, err := landing.Put(ctx, file.path, strings.NewReader(file.content)); err != nil {
			return err
		}
		if _, err := events.Wait(ctx, file.path); err != nil {
			return err
		}
		outcomes, err := orders.Wait(ctx, file.path)
		if err != nil {
			return err
		}
		outcome := outcomes[0]
		fmt.Fprintf(out, "%s: %s, %d inserted, %d updated\n", file.path, outcome.Status, outcome.Upserts.Inserted, outcome.Upserts.Updated)
		if cause := outcome.FirstError; cause != nil {
			fmt.Fprintf(out, "  error: %v\n", cause)
		}
		r, err := buildReport(ctx, db)
		if err != nil {
			return err
		}
		r.print(out)
	}
	return nil
}
