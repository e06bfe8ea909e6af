package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/datafile"
)

// FilesWithDroppedColumns returns the table with those of its live files that
// hold a column which it no longer has. Each file's bounds have an entry for each
// of its columns, so no data file is read. The files come without their bounds.
func (c *Catalog) FilesWithDroppedColumns(ctx context.Context, table Table) (s TableState, files []datafile.File, err error) {
	err = c.read(ctx, func(t tx) error {
		files = nil
		s, err = t.state(table)
		if err != nil || !s.Definition.hasDroppedColumns() {
			return err
		}
		found := TableFiles{TableState: s}
		found.Files, err = t.filesWithDroppedColumns(s.Table)
		if err != nil {
			return err
		}
		err = t.addDeleted(&found)
		files = found.Files
		return err
	})
	return s, files, err
}

// hasDroppedColumns relies on ids counting from 1, and never being used again.
func (d *TableDefinition) hasDroppedColumns() bool { return d.LastColumnID > len(d.Columns) }

func (t tx) filesWithDroppedColumns(table Table) (files []datafile.File, err error) {
	live := make(map[int]bool, len(table.Definition.Columns))
	for _, c := range table.Definition.Columns {
		live[c.ID] = true
	}
	isDropped := func(s datafile.Stats) bool { return !live[s.FieldID] }
	keepIfDropped := func(row scanner) error {
		var f datafile.File
		var bounds []byte
		if err := row.Scan(&f.Path, &f.Rows, &f.Size, &f.Checksum, &bounds); err != nil {
			return err
		}
		var columns []datafile.Stats
		if err := json.Unmarshal(bounds, &columns); err != nil {
			return fmt.Errorf("the bounds of data file %s: %w", f.Path, err)
		}
		if slices.ContainsFunc(columns, isDropped) {
			files = append(files, f)
		}
		return nil
	}
	err = t.forEachRow(keepIfDropped, `
		SELECT path, row_count, size, checksum, bounds FROM data_files
		WHERE ledger_id = $1 AND content = $2 AND removed_at IS NULL ORDER BY order_seq, ordinal`, table.ID, tableRows)
	return files, err
}
