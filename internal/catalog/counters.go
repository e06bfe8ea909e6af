package catalog

import "context"

// A table's ledger has a counter for each AUTOINCREMENT column, and a pipe's ledger for each count of Upserts.
const addToCounter = `
	INSERT INTO counters (ledger_id, column_id, taken) VALUES ($1, $2, $3)
	ON CONFLICT (ledger_id, column_id) DO UPDATE SET taken = counters.taken + $3`

// TakeNumbers reserves the next n of a column's AUTOINCREMENT values, whether or
// not a commit follows. It returns how many were taken before.
func (c *Catalog) TakeNumbers(ctx context.Context, table Table, columnID int, n int64) (before int64, err error) {
	var taken int64
	err = c.write(ctx, func(t tx) error {
		return t.row(addToCounter+` RETURNING taken`, table.ID, columnID, n).Scan(&taken)
	})
	if err != nil {
		return 0, err
	}
	return taken - n, nil
}
