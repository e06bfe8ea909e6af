package pipetest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/penstock/penstock/pipe/pipetest"
)

type sale struct {
	SaleID int
	Price  string
	At     *time.Time
	Extra  map[string]any
}

func TestComparisons(t *testing.T) {
	type lake = *pipetest.Lake
	at := time.Date(2026, 1, 1, 12, 0, 0, 0, time.FixedZone("", 7200))
	first := sale{SaleID: 1, Price: "1.5", At: &at, Extra: map[string]any{"n": 2.5, "s": "1.0"}}
	second := sale{SaleID: 2, Price: "100"}
	const descending = "SELECT * FROM sales ORDER BY sale_id DESC"
	for _, c := range []struct {
		failure string // empty if the comparison passes
		compare func(lake)
	}{
		{"", func(l lake) { l.WantRows("sales", "sale_id | price | ratio \n 1.0 | 1.500 | .10 \n +2 | 1e2 | 1e+30") }},
		{"", func(l lake) { l.WantRows("sales", "extra \n NULL \n"+`{"n":2.500,"s":"1.0"}`) }},
		{"1 of 2", func(l lake) { l.WantRows("sales", "extra \n NULL \n"+`{"n":2.5,"s":"1"}`) }},
		{"- 1.501", func(l lake) { l.WantRows("sales", "price \n 1.501 \n 100") }},
		{"- 3/2", func(l lake) { l.WantRows("sales", "price \n 3/2 \n 100") }},
		{"+ 1.50", func(l lake) { l.WantRows("sales", "code \n 1.5 \n b") }},

		{"", func(l lake) { l.WantQuery(descending, "sale_id \n 2 \n 1") }},
		{"another order (-want +got):\n  sale_id\n- 1\n+ 2\nthat is row 1 of 2", func(l lake) { l.WantQuery(descending, "sale_id \n 1 \n 2") }},
		{"", func(l lake) { l.WantQuery("SELECT * FROM ("+descending+") -- ORDER BY", "sale_id \n 1 \n 2") }},
		{"", func(l lake) { l.WantQuery(descending+"; SELECT * FROM sales", "sale_id \n 2 \n 1") }},
		{"", func(l lake) { l.WantQuery("SELECT * FROM sales WHERE sale_id IN (?)", "code \n b", []int{2, 3}) }},

		{"", func(l lake) { pipetest.WantStructs(l, "sales", second, first) }},
		{"", func(l lake) { pipetest.WantStructs(l, descending, &second, &first) }},
		{"another order", func(l lake) { pipetest.WantStructs(l, descending, first, second) }},
		{"+ 2       | 100   | NULL | NULL\n1 of 1", func(l lake) { pipetest.WantStructs(l, "sales", first) }},
		{"0 of 0", func(l lake) { pipetest.WantStructs[sale](l, "sales") }},
		{"field Price has no column", func(l lake) { pipetest.WantStructs(l, "SELECT sale_id FROM sales", first) }},
	} {
		got := record(t, func(t testing.TB) {
			l := pipetest.New(t)
			l.Exec(`CREATE TABLE sales (sale_id INT, price NUMBER(10,2), ratio FLOAT, code VARCHAR, at TIMESTAMP_LTZ, extra VARIANT);
				INSERT INTO sales SELECT 1, 1.5, 0.1, '1.50', '2026-01-01 10:00:00Z', PARSE_JSON('{"n":2.50,"s":"1.0"}');
				INSERT INTO sales SELECT 2, 100, 1e30, 'b', NULL, NULL`)
			c.compare(l)
		})
		if c.failure == "" && len(got) == 0 {
			continue
		}
		if c.failure == "" || len(got) != 1 || !strings.Contains(got[0].message, c.failure) || !strings.HasSuffix(got[0].file, "compare_test.go") {
			t.Errorf("got %+v, want %q", got, c.failure)
		}
	}
}
