package pipetest_test

import (
	"strings"
	"testing"

	"github.com/penstock/penstock/pipe/pipetest"
)

// withConsumer has a keyed table "orders" with a consumer "copy", for which two rows are unread.
func withConsumer(t testing.TB) *pipetest.Lake {
	t.Helper()
	lake := pipetest.New(t)
	lake.Exec(`CREATE TABLE orders (id INT, amount NUMBER(10,2)) UPSERT_KEY = (id)`)
	orders, err := lake.DB.Table(t.Context(), "orders")
	check(t, err)
	_, err = orders.CreateConsumer(t.Context(), "copy")
	check(t, err)
	lake.Exec(`INSERT INTO orders VALUES (1, 19.9), (2, 5)`)
	return lake
}

func TestWantChanges(t *testing.T) {
	lake := withConsumer(t)
	lake.WantChanges("orders", "copy", `
		$action | id | amount
		INSERT  | 1  | 19.9
		INSERT  | 2  | 5`)
	lake.WantChanges("orders", "copy", "")
	lake.WantChanges("orders", "copy", "$action | id")

	lake.Exec(`INSERT INTO orders VALUES (1, 25); DELETE FROM orders WHERE id = 2`)
	lake.WantChanges("orders", "copy", `
		$action | amount
		OLD     | 19.9
		NEW     | 25
		DELETE  | 5`)
}

func TestWantChangesFails(t *testing.T) {
	for consumer, says := range map[string]string{"copy": `for consumer "copy" differ`, "other": `has no consumer "other"`} {
		failures := record(t, func(t testing.TB) { withConsumer(t).WantChanges("orders", consumer, "") })
		if len(failures) != 1 || !strings.Contains(failures[0].message, says) {
			t.Errorf("got %v, want one failure that says %q", failures, says)
		}
	}
}
