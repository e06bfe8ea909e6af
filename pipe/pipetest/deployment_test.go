package pipetest_test

import (
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/pipe/pipetest"
	"github.com/penstock/penstock/table"
)

func TestADeploymentAndItsRollback(t *testing.T) {
	ctx, lake := t.Context(), pipetest.New(t)
	start := func(columns string) {
		laketest.Check(t, laketest.Err(lake.DB.CreateTable(ctx, "orders", laketest.Columns(columns), table.Options{Additive: true})))
		laketest.Check(t, laketest.Err(lake.DB.CreateStage(ctx, "landing", "s3://bucket/orders/")))
		load := pipe.Copy{Into: "orders", From: "landing", Format: format.Auto{}}
		laketest.Check(t, laketest.Err(lake.DB.CreatePipe(ctx, "orders", load, pipe.Options{AutoIngest: true})))
	}
	const version1 = "id INT NOT NULL, amount INT"
	start(version1)
	lake.Put("landing", "1.csv", "1,10\n")
	lake.Drain()
	start("id INT NOT NULL, amount NUMBER(21,2), region TEXT NOT NULL DEFAULT 'eu'")
	lake.Put("landing", "2.csv", "2,2.5,us\n")
	start(version1)
	lake.Put("landing", "3.csv", "3,30\n")
	lake.Put("landing", "4.csv", "amount,id\n40,4\n")
	lake.Drain()

	lake.WantRows("orders", `
		id | amount | region
		1  | 10     | eu
		2  | 2.5    | us
		3  | 30     | eu
		4  | 40     | eu`)
}
