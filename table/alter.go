package table

import (
	"context"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/change"
)

// AddColumn adds a column after the others. The rows already there have its
// default, which must then be a constant, or else NULL. No data file is rewritten,
// until a default has to be published for Iceberg.
func (t *Table) AddColumn(ctx context.Context, column Column) error {
	added := change.Declaration{Columns: []change.Column{column.declared()}}
	return t.alter(ctx, func(d *change.Draft) error { return d.Add(added) })
}

// RenameColumn renames a column, in the rows already there too. Keys and CLUSTER BY follow it.
func (t *Table) RenameColumn(ctx context.Context, from, to string) error {
	return t.alter(ctx, func(d *change.Draft) error { return d.RenameColumn(from, to) })
}

// DropColumn removes a column. A new column of the same name does not get its
// values. [Table.Compact] and penstock.DB.Run rewrite the data files that hold
// them, and the old files are deleted after the grace period. The keys that the
// column is part of go with it, but a column that CLUSTER BY or [Options.ExpireBy] uses is refused.
func (t *Table) DropColumn(ctx context.Context, name string) error {
	return t.alter(ctx, func(d *change.Draft) error { return d.DropColumn(name) })
}

// WidenColumn gives a column a type that holds every value of its present type: longer
// text or binary, more digits before or after the point, a finer time, or for an INT a
// NUMBER with at least 19 digits before the point. Any other type is refused.
//
// An INT that becomes a NUMBER, and a NUMBER that gets a larger scale, have the data
// files rewritten under a new field id, while loads go on. The other changes rewrite nothing.
func (t *Table) WidenColumn(ctx context.Context, name string, to format.Type) error {
	return t.alter(ctx, func(d *change.Draft) error { return d.WidenColumn(name, string(to)) })
}

// Options returns the table's options, with the defaults filled in.
func (t *Table) Options(ctx context.Context) (Options, error) {
	state, err := t.lake.Catalog.State(ctx, t.stored)
	return optionsOf(state.Definition), err
}

// SetOptions replaces all of the table's options, for loads from now on.
func (t *Table) SetOptions(ctx context.Context, options Options) error {
	return t.alter(ctx, func(d *change.Draft) error { return d.SetOptions(options.declared()) })
}

func (t *Table) alter(ctx context.Context, edit change.Edit) error {
	return change.Alter(ctx, t.lake, t.stored, edit)
}

// Evolution is a change that a load made to a column, under [Options.Evolve].
type Evolution struct {
	Column string
	Change Change
	Time   time.Time
	// LoadID is that of the commit. File or Channel has the first rows that
	// needed the change; neither is set for an Elastic channel. Pipe is set if a
	// pipe loaded the file.
	LoadID, Pipe, File, Channel string
}

// Change is what a load did to a column, in Snowflake's words.
type Change string

// The changes.
const (
	ColumnAdded    Change = "ADD_COLUMN"
	NotNullDropped Change = "DROP_NOT_NULL"
)

// Evolutions returns the changes that loads have made, in the order of the
// columns. Renaming a column clears its record.
func (t *Table) Evolutions(ctx context.Context) (all []Evolution, err error) {
	state, err := t.lake.Catalog.State(ctx, t.stored)
	for _, c := range state.Definition.Columns {
		if e := c.Evolution; e != nil {
			what := NotNullDropped
			if e.Added {
				what = ColumnAdded
			}
			all = append(all, Evolution{c.Name, what, e.Time, e.LoadID, e.Pipe, e.File, e.Channel})
		}
	}
	return all, err
}
