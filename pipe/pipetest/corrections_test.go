package pipetest_test

import (
	"testing"
	"time"

	"github.com/penstock/penstock/pipe/pipetest"
)

func TestRowsExpireByTheLakesClock(t *testing.T) {
	lake := pipetest.New(t)
	lake.Exec(`
		CREATE TABLE visits (id INT);
		CREATE OR REPLACE TABLE visits (id INT, day DATE) EXPIRE_BY = day EXPIRE_AFTER = '2 days';
		INSERT INTO visits VALUES (1, '2024-12-31'), (2, '2025-01-01')`)
	lake.Advance(47 * time.Hour)
	lake.Drain()
	lake.WantRows("visits", "id \n 1 \n 2")
	lake.Advance(time.Hour)
	lake.Drain()
	lake.WantRows("visits", "id \n 2")
}

func TestACorrectedFileReplacesItsRows(t *testing.T) {
	lake := pipetest.New(t)
	lake.Exec(`
		CREATE TABLE prices (price INT, origin VARCHAR);
		CREATE STAGE landing URL = 's3://bucket/prices/';
		CREATE PIPE prices AUTO_INGEST = TRUE ON_CHANGE = REPLACE_ROWS AS
			COPY INTO prices FROM (SELECT $1, METADATA$FILENAME FROM @landing)`)
	for _, price := range []string{"10", "12", "10"} {
		lake.Put("landing", "a.csv", price)
		lake.Drain()
		lake.WantRows("prices", "price | origin \n "+price+" | a.csv")
	}
}
