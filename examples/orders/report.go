package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/penstock/penstock"
)

// total keeps money as exact text, never as a float.
type total struct {
	Count int
	Worth string
}

type order struct {
	ID     int64
	Amount string
}

type report struct {
	events  total // counts an order as often as it was sent
	current total
	orders  []order
	rejects []string // records that are no order
}

func buildReport(ctx context.Context, db *penstock.DB) (r report, err error) {
	r.events, err = queryTotal(ctx, db, `SELECT COUNT(*) AS count, SUM(TRY_TO_NUMBER(event:amount::STRING, 10, 2)) AS worth FROM raw_orders`)
	if err != nil {
		return r, err
	}
	r.current, err = queryTotal(ctx, db, `SELECT COUNT(*) AS count, SUM(amount) AS worth FROM orders`)
	if err != nil {
		return r, err
	}
	for o, err := range penstock.Query[order](ctx, db, `SELECT order_id AS id, amount FROM orders ORDER BY id`) {
		if err != nil {
			return r, err
		}
		r.orders = append(r.orders, o)
	}
	r.rejects, err = rejectedOrders(ctx, db)
	return r, err
}

func queryTotal(ctx context.Context, db *penstock.DB, query string) (total, error) {
	for t, err := range penstock.Query[total](ctx, db, query) {
		return t, err
	}
	return total{}, nil
}

func rejectedOrders(ctx context.Context, db *penstock.DB) (records []string, err error) {
	orders, err := db.Table(ctx, "orders")
	if err != nil {
		return nil, err
	}
	for reject, err := range db.LoadMetadata(orders).Errors(ctx, time.Time{}, time.Time{}) {
		if err != nil {
			return nil, err
		}
		records = append(records, strings.TrimSpace(reject.Record))
	}
	return records, nil
}

func (r report) print(out io.Writer) {
	fmt.Fprintf(out, "  raw_orders: %d events worth %s\n", r.events.Count, r.events.Worth)
	fmt.Fprintf(out, "  orders:     %d current orders worth %s\n", r.current.Count, r.current.Worth)
	for _, o := range r.orders {
		fmt.Fprintf(out, "    %d  %6s\n", o.ID, o.Amount)
	}
	for _, record := range r.rejects {
		fmt.Fprintf(out, "  rejected: %s\n", record)
	}
}
