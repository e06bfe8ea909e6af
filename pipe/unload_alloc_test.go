// The race detector makes a sync.Pool drop what it is given, at random.

//go:build !race

package pipe_test

import (
	"math/rand/v2"
	"testing"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/pipe"
)

func TestUnloadAllocatesNothingForAValue(t *testing.T) {
	const rows = 4000
	l := laketest.New(t, "unused INT")
	record, _ := awkward{rand.New(rand.NewPCG(1, 2))}.record(t, everyType, rows)
	for _, f := range []format.Format{format.CSV{DateFormat: "DD MON YYYY"}, format.JSON{}} {
		allocations := testing.AllocsPerRun(1, func() { unload(t, l, pipe.Unload{Rows: readerOf(t, record), Format: f, Overwrite: true}) })
		if allocations > rows/2 {
			t.Errorf("%T: %v allocations for %d rows", f, allocations, rows)
		}
	}
}
