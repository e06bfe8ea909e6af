package laketest

import (
	"context"
	"fmt"

	"github.com/penstock/penstock/table"
)

// ApplyChanges brings the copy of a keyed table up to date. A change that does not fit the copy is an error.
func ApplyChanges[Key, Row comparable](ctx context.Context, changes *table.Changes, rows map[Key]Row, keyOf func(Row) Key) error {
	for c, err := range table.ChangedStructs[Row](ctx, changes) {
		if err != nil {
			return err
		}
		key := keyOf(c.New)
		if c.Action == table.Delete {
			key = keyOf(c.Old)
		}
		old, hasRow := rows[key]
		if hasRow == (c.Action == table.Insert) || old != c.Old {
			return fmt.Errorf("the change %+v does not fit the copy's row %+v", c, old)
		}
		rows[key] = c.New
		if c.Action == table.Delete {
			delete(rows, key)
		}
	}
	return nil
}
