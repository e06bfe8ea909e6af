package pipetest_test

import (
	"testing"

	"github.com/penstock/penstock/pipe/pipetest"
)

func ExampleNew() {
	// This is the body of a TestXxx function in your package.
	_ = func(t *testing.T) {
		lake := pipetest.New(t)
		lake.Exec(`
			CREATE TABLE orders (id INT, amount NUMBER(10,2));
			CREATE STAGE landing URL = 's3://bucket/orders/';
			CREATE PIPE orders AUTO_INGEST = TRUE AS COPY INTO orders FROM @landing ON_ERROR = CONTINUE`)
		lake.Put("landing", "day1.csv", "1,19.99\n2,lots\n")
		lake.Drain()

		lake.WantRows("orders", `
			id | amount
			1  | 19.99`)
		lake.WantRejects("orders", `
			file     | line | column
			day1.csv | 2    | AMOUNT`)
	}
}
