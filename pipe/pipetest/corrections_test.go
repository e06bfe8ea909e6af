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
