package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/penstock/penstock/pipe/pipetest"
)

type figures struct {
	events, current total
	rejects         int
}

func TestTheReportAfterEachFile(t *testing.T) {
	lake := pipetest.New(t)
	if _, _, err := declare(t.Context(), lake.DB, "s3://shop/orders/"); err != nil {
		t.Fatal(err)
	}
	for i, want := range []figures{
		{total{3, "350.00"}, total{3, "350.00"}, 0},
		{total{5, "625.00"}, total{4, "425.00"}, 0},
		{total{6, "625.00"}, total{4, "425.00"}, 1},
		{total{6, "625.00"}, total{4, "425.00"}, 2},
	} {
		lake.Put("landing", files[i].path, files[i].content)
		lake.Drain()
		lake.RepeatEvent("landing", files[i].path) // as a cloud queue may
		lake.Drain()
		r, err := buildReport(t.Context(), lake.DB)
		if err != nil {
			t.Fatal(err)
		}
		got := figures{r.events, r.current, len(r.rejects)}
		if got != want {
			t.Errorf("after %s: got %+v, want %+v", files[i].path, got, want)
		}
	}

	lake.WantRows("orders", `
		order_id | amount
		1001     | 100
		1002     | 200
		1003     | 50
		1004     | 75`)
	lake.WantFiles("orders", `
		file          | status      | inserted | updated
		orders_1.json | LOADED      | 3        | 0
		orders_2.json | LOADED      | 1        | 1
		orders_3.json | LOAD_FAILED | 0        | 0
		orders_4.json | LOAD_FAILED | 0        | 0`)
	lake.WantRows("raw_orders", `
		event
		{"order_id":1001,"amount":100.00}
		{"order_id":1002,"amount":200.00}
		{"order_id":1003,"amount":50.00}
		{"order_id":1002,"amount":200.00}
		{"order_id":1004,"amount":75.00}
		{"order_id":1005,"amount":"ninety"}`)
	lake.WantFiles("raw_orders", `
		file          | status      | rows
		orders_1.json | LOADED      | 3
		orders_2.json | LOADED      | 2
		orders_3.json | LOADED      | 1
		orders_4.json | LOAD_FAILED | 0`)
	lake.WantRejects("raw_orders", `
		file          | line | code
		orders_4.json | 1    | 100069`)
	var notified []string
	for _, n := range lake.Notifications() {
		notified = append(notified, n.Messages[0].FileName)
	}
	if want := []string{"orders_3.json", "orders_4.json", "orders_4.json"}; !slices.Equal(notified, want) {
		t.Errorf("the notifications are for %q, want %q", notified, want)
	}
}

func TestTheProgramShowsTheBrokenFile(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	_, last, _ := strings.Cut(out.String(), "orders_4.json: LOAD_FAILED")
	for _, want := range []string{`error: file "orders_4.json", line 1`, "6 events worth 625.00", "4 current orders worth 425.00", "1002  200.00", `"ninety"`} {
		if !strings.Contains(last, want) {
			t.Errorf("no %q after the last file in:\n%s", want, &out)
		}
	}
}
