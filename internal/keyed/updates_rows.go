package keyed

import (
	"cmp"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/types"
)

// EachRow hands take the whole row of each key whose last change was an update, as a batch
// of one row that lasts until the next, and the origin of that update.
func (u *Updates) EachRow(ctx context.Context, take func(row *column.Batch, origin int) error) error {
	columns := u.table.stored.Definition.Columns
	whole := column.NewBatch(columns)
	complete := func(key int, stored *column.Batch, row int) error {
		whole.Truncate(0)
		whole.Rows = 1
		cells := u.states[key].cells
		for position := range whole.Vectors {
			if len(cells) > 0 && int(cells[0].column) == position {
				u.appendCell(&whole.Vectors[position], cells[0])
				cells = cells[1:]
			} else {
				whole.Vectors[position].Append(&stored.Vectors[position], row, row+1)
			}
		}
		return take(whole, u.states[key].origin)
	}
	isUpdated := func(key int) bool { return u.states[key].origin != noOrigin }
	fromTable := u.keysWhere(func(key int) bool { return isUpdated(key) && !u.states[key].isReplaced })
	if err := u.eachStored(ctx, fromTable, columns, complete); err != nil {
		return err
	}
	fromLoad := u.keysWhere(func(key int) bool { return isUpdated(key) && u.states[key].isReplaced })
	slices.SortStableFunc(fromLoad, func(a, b int) int { return u.states[a].origin - u.states[b].origin })
	for _, key := range fromLoad {
		if err := complete(key, nil, 0); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lookup) keysWhere(holds func(key int) bool) (keys []int) {
	for key := range l.keys {
		if holds(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// eachStored reads some columns of the table's rows for keys that have one, in the table's order.
func (l *Lookup) eachStored(ctx context.Context, keys []int, columns []types.Column, visit func(key int, stored *column.Batch, row int) error) error {
	slices.SortFunc(keys, func(a, b int) int {
		return cmp.Or(cmp.Compare(l.rows[a].file, l.rows[b].file), cmp.Compare(l.rows[a].position, l.rows[b].position))
	})
	for batch, err := range scan.Files(l.table.lake, l.filesWithOnly(keys), columns).Batches(ctx) {
		if err != nil {
			return l.explain(ctx, l.snapshot, err)
		}
		for row, key := range keys[:batch.Rows] {
			if err := visit(key, batch, row); err != nil {
				return err
			}
		}
		keys = keys[batch.Rows:]
	}
	return nil
}

// filesWithOnly returns files whose live rows are those of some keys, which are in the table's order.
func (l *Lookup) filesWithOnly(keys []int) (files []datafile.File) {
	for len(keys) > 0 {
		file, positions := l.rows[keys[0]].file, roaring.New()
		for ; len(keys) > 0 && l.rows[keys[0]].file == file; keys = keys[1:] {
			positions.Add(l.rows[keys[0]].position)
		}
		files = append(files, l.snapshot.Files[file].Only(positions))
	}
	return files
}
