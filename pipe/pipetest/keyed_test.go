package pipetest_test

import (
	"testing"
	"time"

	"github.com/penstock/penstock/pipe/pipetest"
)

func TestAKeyedTableShowsOnlyItsCurrentRows(t *testing.T) {
	lake := pipetest.New(t)
	lake.Exec(`
		CREATE TABLE orders (id INT, version INT, op STRING)
			UPSERT_KEY = (id) SEQUENCE_BY = version DELETE_WHEN = 'op = ''delete''' REMEMBER_DELETES = '1 day';
		CREATE STAGE landing URL = 's3://shop/orders/';
		CREATE PIPE orders AUTO_INGEST = TRUE AS COPY INTO orders FROM @landing`)
	send := func(path, content string) {
		lake.Put("landing", path, content)
		lake.Drain()
	}
	send("a.csv", "1,1,new\n2,1,new\n3,1,new\n")
	send("b.csv", "1,2,edit\n2,2,delete\n")
	send("c.csv", "2,1,new\n")
	lake.WantRows("orders", "id | op \n 1 | edit \n 3 | new")
	type order struct{ ID, Version int }
	pipetest.WantStructs(lake, "orders", order{1, 2}, order{3, 1})

	lake.Advance(25 * time.Hour) // the deleted key is forgotten
	send("d.csv", "2,1,new\n")
	lake.WantQuery("SELECT id FROM orders ORDER BY id", "id \n 1 \n 2 \n 3")
	lake.WantFiles("orders", `
		file  | rows | inserted | updated | deleted | late
		a.csv | 3    | 3        | 0       | 0       | 0
		b.csv | 2    | 0        | 1       | 1       | 0
		c.csv | 1    | 0        | 0       | 0       | 1
		d.csv | 1    | 1        | 0       | 0       | 0`)

	web := openChannel(t, lake, "web")
	web("1", `{"id": 1, "version": 1}`)
	web("2", `{"id": 3, "version": 2, "op": "delete"}`)
	lake.Drain()
	lake.WantRows("orders", "id | version \n 1 | 2 \n 2 | 1")
	lake.WantChannels("orders", `
		channel | rows | inserted | updated | deleted | late
		web     | 2    | 0        | 0       | 1       | 1`)
}
