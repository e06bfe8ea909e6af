// Package table is where rows land: typed columns, stored as immutable Parquet
// files that the catalog lists.
package table

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/lake"
)

// Table is a handle on one table. It is safe for concurrent use. Once the table
// is dropped its methods fail, even if another takes the name. CREATE OR REPLACE
// TABLE is no drop: the handle then has the new table.
type Table struct {
	accessor
	lake   *lake.Lake
	stored catalog.Table
}

// Name returns the table's name, without its database and schema where those
// are the default ones.
func (t *Table) Name() string { return t.stored.Name.String() }

// Columns returns the table's columns, each type in its one full spelling.
func (t *Table) Columns(ctx context.Context) ([]Column, error) {
	state, err := t.lake.Catalog.State(ctx, t.stored)
	if err != nil {
		return nil, err
	}
	columns := make([]Column, len(state.Definition.Columns))
	for i, c := range state.Definition.Columns {
		columns[i] = Column{Name: c.Name, Type: typeName(c), NotNull: c.NotNull, Default: c.Default, AutoIncrement: AutoIncrement(c.Identity), Exact: c.Exact}
	}
	return columns, nil
}

// ErrDeletedRows means that a keyed table's files have rows which are no longer in the table.
var ErrDeletedRows = errors.New("its files have deleted rows; compact it first, or read it as Iceberg")

// File is one of a table's Parquet files.
type File struct {
	Path string // absolute, or a URL; empty if the DB is in memory
	Rows int64
	Size int64
}

// Files returns the files that hold the table's rows now, in the order of those
// rows. Another engine must be given this list: the folder also has files that
// were removed from the table, or were never committed. Each file has the
// columns that the table had when it was written, so after a change of columns
// such an engine must match them by field id. Where over 1,000 columns that
// [Options.Evolve] added are NULL in all of a file's rows, the file may lack them.
// If a load has widened a column, Files first rewrites the files that have its former field id.
// A read-only DB cannot, and gives penstock.ErrReadOnly until another DB has done so.
//
// A keyed table gives [ErrDeletedRows] from an update or a deletion until the next [Table.Compact].
func (t *Table) Files(ctx context.Context) ([]File, error) {
	live, err := change.ConvertedFiles(ctx, t.lake, t.stored)
	if err != nil {
		return nil, err
	}
	files := make([]File, len(live.Files))
	for i, f := range live.Files {
		if f.HasDeleted() {
			return nil, fmt.Errorf("table %q: %w", t.Name(), ErrDeletedRows)
		}
		files[i] = File{Path: t.lake.Locate(f.Path), Rows: f.Rows, Size: f.Size}
	}
	return files, nil
}

// Size is how much a table holds.
type Size struct {
	Rows  int64
	Files int
	Bytes int64 // of those files
}

// Size counts the table's rows and data files. It reads only the catalog.
func (t *Table) Size(ctx context.Context) (Size, error) {
	_, files, err := t.lake.Catalog.Snapshot(ctx, t.stored)
	if err != nil {
		return Size{}, err
	}
	size := Size{Files: len(files)}
	for _, f := range files {
		size.Rows += f.LiveRows()
		size.Bytes += f.Size
	}
	return size, nil
}

// Compact merges neighbouring small files, so that scans are quick again after
// many small commits. It also deletes the rows that have expired under
// [Options.ExpireBy], and rewrites every file that holds a deleted row or a dropped column.
// Rows keep their order, and loads and scans may go on meanwhile.
// penstock.DB.Run does this in the background.
func (t *Table) Compact(ctx context.Context) error { return change.Compact(ctx, t.lake, t.stored) }

// Truncate removes every row, and the table's load metadata with them, so that
// the same files load again. Pipes and channels keep their places.
func (t *Table) Truncate(ctx context.Context) error { return change.Truncate(ctx, t.lake, t.stored) }

// Drop removes the table, with its load metadata, its channels, the files of
// its own stage, and what was published of it.
func (t *Table) Drop(ctx context.Context) error { return change.Drop(ctx, t.lake, t.stored) }
