// The race detector makes a sync.Pool drop what it is given, at random.

//go:build !race

package channel_test

import (
	"testing"

	"github.com/penstock/penstock/channel"
	"github.com/penstock/penstock/internal/test/laketest"
)

func TestAnAppendOfOneStructDoesNotAllocate(t *testing.T) {
	type event struct {
		ID   int64
		Name string
	}
	r := rigOf(t, laketest.New(t, "id INT, name TEXT"))
	c := r.open("a")
	if n := testing.AllocsPerRun(1000, func() { r.ok(c.Append(r.ctx, "", channel.Structs(event{1, "name"}))) }); n > 0 {
		t.Errorf("%v allocations for each append", n)
	}
}
