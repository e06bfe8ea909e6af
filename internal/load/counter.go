package load

import (
	"context"
	"fmt"
	"math/big"
	"strconv"
	"sync"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/types"
)

// counter hands out a column's AUTOINCREMENT values. They are unique, but a load
// that is rejected, retried or of many files leaves gaps.
type counter struct {
	plan   *Plan
	column types.Column

	mu        sync.Mutex
	next, end int64 // the range that is reserved
	trips     int   // to the catalog
}

// take reserves nothing if it is a trial, and so gives values that may come again.
func (c *counter) take(ctx context.Context, n int, trial bool) (*column.Vector, error) {
	first, err := c.reserve(ctx, int64(n), trial)
	if err != nil {
		return nil, err
	}
	start, step := c.column.Identity.Start, c.column.Identity.Step
	last := new(big.Int).Mul(big.NewInt(first+int64(n)), big.NewInt(step))
	if !last.Add(last, big.NewInt(start)).IsInt64() {
		return nil, fmt.Errorf("column %q has run out of AUTOINCREMENT values", c.column.Name)
	}
	values, err := expr.Cast(spellNumbers(n, func(i int) int64 { return start + (first+int64(i))*step }), c.column.Type, nil)
	if err != nil {
		return nil, fmt.Errorf("the AUTOINCREMENT of column %q: %w", c.column.Name, err)
	}
	return values, nil
}

func (c *counter) reserve(ctx context.Context, n int64, trial bool) (first int64, err error) {
	const exactTrips, ahead = 64, 1 << 12 // a load of many files must not make a transaction for each
	c.mu.Lock()
	defer c.mu.Unlock()
	if trial {
		return c.plan.lake.Catalog.TakeNumbers(ctx, c.plan.state.Table, c.column.FirstID(), 0)
	}
	if c.next+n > c.end {
		size := n
		c.trips++
		if c.trips > exactTrips {
			size = max(n, ahead)
		}
		first, err = c.plan.lake.Catalog.TakeNumbers(ctx, c.plan.state.Table, c.column.FirstID(), size)
		if err != nil {
			return 0, err
		}
		c.next, c.end = first, first+size
	}
	c.next += n
	return c.next - n, nil
}

func spellNumbers(n int, number func(i int) int64) [][]byte {
	texts, digits := make([][]byte, n), make([]byte, 0, 10*n)
	for i := range texts {
		start := len(digits)
		digits = strconv.AppendInt(digits, number(i), 10)
		texts[i] = digits[start:]
	}
	return texts
}
